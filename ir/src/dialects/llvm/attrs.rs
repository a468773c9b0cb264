//! The dialect's enumerations, and `#llvm.memory_effects`.

use crate::row::{Effects, EnumDef, EnumSpelling, FloatPredicate, Prop};
use crate::text::{Parser, Printer, write_list};
use crate::{Attr, Context, Custom, NewOp, OpRef, Result, Syntax, Type};

/// What a floating-point op may assume or approximate.
pub static FASTMATH: EnumDef = EnumDef::new(
    EnumSpelling::Angled("llvm", "fastmath"),
    &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"],
)
.flags(", ")
.all("fast");
/// Which overflows of an integer op are poison.
pub static OVERFLOW: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I32), &["nsw", "nuw"]).flags(", ");
/// [`OVERFLOW`] as an attribute of its own, which the generic form takes too.
pub(crate) static OVERFLOW_ATTR: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "overflow"), &["nsw", "nuw"]).flags(", ");
/// What a `getelementptr` promises. The keyword `inbounds` is [`INBOUNDS`].
pub static NO_WRAP: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I32), &["inbounds_flag", "nusw", "nuw"]).flags("|");
/// The value of [`NO_WRAP`] that is written `inbounds`.
pub const INBOUNDS: u64 = 3;
/// See [`FloatPredicate`].
pub static FLOAT_PREDICATE: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I64),
    &const {
        let mut names = *FloatPredicate::NAMES.first_chunk::<16>().unwrap();
        (names[0], names[15]) = ("_false", "_true");
        names
    },
);
/// Who else may see and define a symbol.
pub static LINKAGE: EnumDef = EnumDef::new(
    EnumSpelling::Angled("llvm", "linkage"),
    &[
        "external",
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "appending",
        "internal",
        "private",
        "extern_weak",
        "common",
    ],
)
.first_is_default();
/// Whether a symbol is seen outside its shared object.
pub static VISIBILITY: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I64), &["default", "hidden", "protected"]).first_is_default();
/// Whether the address of a symbol matters.
pub static UNNAMED_ADDR: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I64), &["named", "local_unnamed_addr", "unnamed_addr"]);
/// Whether a call is, or must not be, a tail call.
pub static TAIL_CALL: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "tailcallkind"), &["none", "tail", "musttail", "notail"])
        .first_is_default();
/// How an atomic access is ordered with others.
pub static ORDERING: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I64),
    &["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"],
)
.first_is_default();
/// How `llvm.atomicrmw` combines the old value with its own.
pub static ATOMIC_OP: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I64),
    &[
        "xchg",
        "add",
        "sub",
        "_and",
        "nand",
        "_or",
        "_xor",
        "max",
        "min",
        "umax",
        "umin",
        "fadd",
        "fsub",
        "fmax",
        "fmin",
        "uinc_wrap",
        "udec_wrap",
        "usub_cond",
        "usub_sat",
        "fmaximum",
        "fminimum",
    ],
);
/// How arguments are passed. A case's value is LLVM's number for it.
pub static CALLING_CONVENTION: EnumDef = EnumDef::new(
    EnumSpelling::Angled("llvm", "cconv"),
    &const {
        let (mut names, mut next) = ([""; 102], 0);
        while next < CONVENTIONS.len() {
            names[CONVENTIONS[next].0] = CONVENTIONS[next].1;
            next += 1;
        }
        names
    },
)
.first_is_default();

#[rustfmt::skip]
const CONVENTIONS: &[(usize, &str)] = &[
    (0, "ccc"), (8, "fastcc"), (9, "coldcc"), (10, "cc_10"), (11, "cc_11"), (13, "anyregcc"), (14, "preserve_mostcc"),
    (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"), (18, "tailcc"), (19, "cfguard_checkcc"),
    (20, "swifttailcc"), (64, "x86_stdcallcc"), (65, "x86_fastcallcc"), (66, "arm_apcscc"), (67, "arm_aapcscc"),
    (68, "arm_aapcs_vfpcc"), (69, "msp430_intrcc"), (70, "x86_thiscallcc"), (71, "ptx_kernelcc"),
    (72, "ptx_devicecc"), (75, "spir_funccc"), (76, "spir_kernelcc"), (77, "intel_ocl_bicc"), (78, "x86_64_sysvcc"),
    (79, "win64cc"), (80, "x86_vectorcallcc"), (81, "hhvmcc"), (82, "hhvm_ccc"), (83, "x86_intrcc"),
    (84, "avr_intrcc"), (86, "avr_builtincc"), (87, "amdgpu_vscc"), (88, "amdgpu_gscc"), (90, "amdgpu_cscc"),
    (91, "amdgpu_kernelcc"), (92, "x86_regcallcc"), (93, "amdgpu_hscc"), (94, "msp430_builtincc"),
    (95, "amdgpu_lscc"), (96, "amdgpu_escc"), (97, "aarch64_vectorcallcc"), (98, "aarch64_sve_vectorcallcc"),
    (99, "wasm_emscripten_invokecc"), (100, "amdgpu_gfxcc"), (101, "m68k_intrcc"),
];

/// The optional `fastmathFlags` property.
pub(crate) const FASTMATH_PROP: Prop = Prop::case("fastmathFlags", &FASTMATH).optional();
pub(super) const CONVENTION_PROP: Prop = Prop::case("CConv", &CALLING_CONVENTION).optional();
pub(super) const MEMORY_EFFECTS_PROP: Prop = Prop::custom("memory_effects", "#llvm.memory_effects").optional();
pub(super) const ALIGNMENT_PROP: Prop = Prop::int("alignment", Type::I64).optional();
pub(super) const ARG_ATTRS_PROP: Prop = Prop::array("arg_attrs").optional();
pub(super) const RES_ATTRS_PROP: Prop = Prop::array("res_attrs").optional();

/// Reads the keyword of an enumeration into a property, if one is next.
pub(super) fn parse_keyword(p: &mut Parser<'_>, op: &mut NewOp, prop: &str, def: &'static EnumDef) {
    if let Some(value) = def.value(p.peek_word()).filter(|_| p.word().is_ok()) {
        op.set_prop(prop, def.attr(p.cx, value));
    }
}

/// Writes the keyword of each of these properties, unless it is the first of its enumeration.
pub(super) fn print_keywords(p: &mut Printer<'_>, op: OpRef<'_>, props: &[&str]) {
    for keyword in props.iter().filter(|prop| op.enum_value(prop) != Some(0)).filter_map(|prop| op.case(prop)) {
        p.text(" ").text(keyword);
    }
}

/// A part of memory that [`MemoryEffects`] tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryLocation {
    /// All memory that no other location covers.
    Other,
    /// What pointer arguments point to.
    Argument,
    /// What the module cannot address.
    Inaccessible,
    /// C's `errno`.
    Errno,
    /// State that the target defines.
    Target0,
    /// More state that the target defines.
    Target1,
}

impl MemoryLocation {
    /// Every location.
    pub const ALL: &[Self] =
        &[Self::Other, Self::Argument, Self::Inaccessible, Self::Errno, Self::Target0, Self::Target1];
}

/// `#llvm.memory_effects`: what a function or call may read and write, by location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects([u8; 6]);

const LOCATIONS: [&str; 6] = ["other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"];
/// Indexed by the bits of [`Effects::READ`] and [`Effects::WRITE`].
const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];

impl MemoryEffects {
    /// Touches no memory.
    pub const NONE: Self = Self([0; 6]);

    /// May read and write all memory.
    pub const ANY: Self = Self([Effects::READ.union(Effects::WRITE).bits(); 6]);

    /// The effects that both allow.
    pub fn intersection(self, other: Self) -> Self {
        Self(std::array::from_fn(|location| self.0[location] & other.0[location]))
    }

    /// These effects, and the reads and writes of `access` at one location.
    pub const fn with(mut self, location: MemoryLocation, access: Effects) -> Self {
        self.0[location as usize] |= access.intersection(Effects::READ.union(Effects::WRITE)).bits();
        self
    }

    /// The effects at one location.
    pub fn at(self, location: MemoryLocation) -> Effects {
        Effects::from_bits_truncate(self.0[location as usize])
    }

    /// The effects at one location as MLIR and LLVM spell them, such as `readwrite`.
    pub fn keyword_at(self, location: MemoryLocation) -> &'static str {
        ACCESSES[usize::from(self.0[location as usize])]
    }

    /// The effects at any location.
    pub fn anywhere(self) -> Effects {
        self.0.into_iter().map(Effects::from_bits_truncate).collect()
    }

    /// The `memory_effects` of a function or call.
    pub fn of(op: OpRef<'_>) -> Option<Self> {
        op.cx.attr_as(op.attr("memory_effects")?).copied()
    }
}

impl Custom for MemoryEffects {
    fn name(&self) -> &'static str {
        "#llvm.memory_effects"
    }

    fn print(&self, _: &Context, out: &mut String) {
        out.push('<');
        write_list(out, LOCATIONS.into_iter().zip(self.0), |out, (location, access)| {
            out.extend([location, " = ", ACCESSES[usize::from(access)]]);
        });
        out.push('>');
    }
}

pub(super) const ATTRS: &[Syntax<Attr>] = &[
    Syntax { mnemonic: "memory_effects", parse: parse_memory_effects },
    Syntax { mnemonic: "constant_range", parse: super::range::parse_range },
];

fn parse_memory_effects(p: &mut Parser<'_>) -> Result<Attr> {
    fn one_of(p: &mut Parser<'_>, words: &[&str]) -> Result<usize> {
        words.iter().position(|word| p.eat(word)).ok_or_else(|| p.expected(&format!("one of {}", words.join(", "))))
    }
    let (start, mut accesses) = (p.offset(), [None; 6]);
    p.list("<", ">", |p| {
        let (at, location) = (p.offset(), one_of(p, &LOCATIONS)?);
        p.expect("=")?;
        match accesses[location].replace(one_of(p, &ACCESSES)? as u8) {
            Some(_) => Err(p.error_at(at, format!("`{}` is given twice", LOCATIONS[location]))),
            None => Ok(()),
        }
    })?;
    match accesses.iter().position(Option::is_none) {
        Some(missing) => Err(p.error_at(start, format!("the effects on `{}` are not given", LOCATIONS[missing]))),
        None => Ok(p.cx.custom_attr(MemoryEffects(accesses.map(Option::unwrap_or_default)))),
    }
}
