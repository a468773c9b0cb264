//! The dialect's enumerations, and `#llvm.memory_effects`.

use crate::dialects::arith::Overflow;
use crate::row::{Effects, EnumDef, EnumSpelling, FloatPredicate, Prop};
use crate::text::{Parser, Printer, write_list};
use crate::{Attr, Context, Custom, NewOp, OpRef, Result, Syntax, Type, keywords};

/// What a floating-point op may assume or approximate.
pub static FASTMATH: EnumDef = EnumDef::new(
    EnumSpelling::Angled("llvm", "fastmath"),
    &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"],
)
.flags(", ")
.all("fast");
/// Which overflows of an integer op are poison.
pub static OVERFLOW: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I32), Overflow::KEYWORDS).flags(", ");
/// [`OVERFLOW`] as an attribute of its own, which the generic form takes too.
pub(crate) static OVERFLOW_ATTR: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "overflow"), Overflow::KEYWORDS).flags(", ");
keywords! {
    /// What a `getelementptr` promises. The keyword `inbounds` is [`NoWrap::InboundsFlag`] with [`NoWrap::Nusw`].
    pub enum NoWrap { InboundsFlag("inbounds_flag"), Nusw("nusw"), Nuw("nuw") }
}
/// How the text writes a [`NoWrap`].
pub static NO_WRAP: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I32), NoWrap::KEYWORDS).flags("|");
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
keywords! {
    /// Who else may see and define a symbol.
    pub enum Linkage {
        External("external"), AvailableExternally("available_externally"), LinkOnce("linkonce"),
        LinkOnceOdr("linkonce_odr"), Weak("weak"), WeakOdr("weak_odr"), Appending("appending"), Internal("internal"),
        Private("private"), ExternWeak("extern_weak"), Common("common"),
    }
}
/// How the text writes a [`Linkage`].
pub static LINKAGE: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "linkage"), Linkage::KEYWORDS).first_is_default();
keywords! {
    /// Whether a symbol is seen outside its shared object.
    pub enum Visibility { Default("default"), Hidden("hidden"), Protected("protected") }
}
/// How the text writes a [`Visibility`].
pub static VISIBILITY: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I64), Visibility::KEYWORDS).first_is_default();
keywords! {
    /// Whether the address of a symbol matters.
    pub enum UnnamedAddr { Named("named"), Local("local_unnamed_addr"), Global("unnamed_addr") }
}
/// How the text writes an [`UnnamedAddr`].
pub static UNNAMED_ADDR: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), UnnamedAddr::KEYWORDS);
keywords! {
    /// Whether a call is, or must not be, a tail call.
    pub enum TailCall { None("none"), Tail("tail"), MustTail("musttail"), NoTail("notail") }
}
/// How the text writes a [`TailCall`].
pub static TAIL_CALL: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "tailcallkind"), TailCall::KEYWORDS).first_is_default();
keywords! {
    /// How an atomic access is ordered with others.
    pub enum AtomicOrdering {
        NotAtomic("not_atomic"), Unordered("unordered"), Monotonic("monotonic"), Acquire("acquire") = 4,
        Release("release"), AcqRel("acq_rel"), SeqCst("seq_cst"),
    }
}
/// How the text writes an [`AtomicOrdering`].
pub static ORDERING: EnumDef =
    EnumDef::new(EnumSpelling::Integer(Type::I64), AtomicOrdering::KEYWORDS).first_is_default();
keywords! {
    /// How `llvm.atomicrmw` combines the old value with its own.
    pub enum AtomicOp {
        Xchg("xchg"), Add("add"), Sub("sub"), And("_and"), Nand("nand"), Or("_or"), Xor("_xor"), Max("max"), Min("min"),
        UMax("umax"), UMin("umin"), FAdd("fadd"), FSub("fsub"), FMax("fmax"), FMin("fmin"), UincWrap("uinc_wrap"),
        UdecWrap("udec_wrap"), UsubCond("usub_cond"), UsubSat("usub_sat"), FMaximum("fmaximum"), FMinimum("fminimum"),
    }
}
/// How the text writes an [`AtomicOp`].
pub static ATOMIC_OP: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), AtomicOp::KEYWORDS);
keywords! {
    /// How arguments are passed. A variant's number is LLVM's.
    pub enum CallingConvention {
        C("ccc") = 0, Fast("fastcc") = 8, Cold("coldcc") = 9, Cc10("cc_10") = 10, Cc11("cc_11") = 11,
        Anyreg("anyregcc") = 13, PreserveMost("preserve_mostcc") = 14, PreserveAll("preserve_allcc") = 15,
        Swift("swiftcc") = 16, CxxFastTls("cxx_fast_tlscc") = 17, Tail("tailcc") = 18,
        CfguardCheck("cfguard_checkcc") = 19, Swifttail("swifttailcc") = 20, X86Stdcall("x86_stdcallcc") = 64,
        X86Fastcall("x86_fastcallcc") = 65, ArmApcs("arm_apcscc") = 66, ArmAapcs("arm_aapcscc") = 67,
        ArmAapcsVfp("arm_aapcs_vfpcc") = 68, Msp430Intr("msp430_intrcc") = 69, X86Thiscall("x86_thiscallcc") = 70,
        PtxKernel("ptx_kernelcc") = 71, PtxDevice("ptx_devicecc") = 72, SpirFunc("spir_funccc") = 75,
        SpirKernel("spir_kernelcc") = 76, IntelOclBi("intel_ocl_bicc") = 77, X8664Sysv("x86_64_sysvcc") = 78,
        Win64("win64cc") = 79, X86Vectorcall("x86_vectorcallcc") = 80, Hhvm("hhvmcc") = 81, HhvmC("hhvm_ccc") = 82,
        X86Intr("x86_intrcc") = 83, AvrIntr("avr_intrcc") = 84, AvrBuiltin("avr_builtincc") = 86,
        AmdgpuVs("amdgpu_vscc") = 87, AmdgpuGs("amdgpu_gscc") = 88, AmdgpuCs("amdgpu_cscc") = 90,
        AmdgpuKernel("amdgpu_kernelcc") = 91, X86Regcall("x86_regcallcc") = 92, AmdgpuHs("amdgpu_hscc") = 93,
        Msp430Builtin("msp430_builtincc") = 94, AmdgpuLs("amdgpu_lscc") = 95, AmdgpuEs("amdgpu_escc") = 96,
        Aarch64Vectorcall("aarch64_vectorcallcc") = 97, Aarch64SveVectorcall("aarch64_sve_vectorcallcc") = 98,
        WasmEmscriptenInvoke("wasm_emscripten_invokecc") = 99, AmdgpuGfx("amdgpu_gfxcc") = 100,
        M68kIntr("m68k_intrcc") = 101,
    }
}
/// How the text writes a [`CallingConvention`].
pub static CALLING_CONVENTION: EnumDef =
    EnumDef::new(EnumSpelling::Angled("llvm", "cconv"), CallingConvention::KEYWORDS).first_is_default();

/// The optional `fastmathFlags` property.
pub(crate) const FASTMATH_PROP: Prop = Prop::case("fastmathFlags", &FASTMATH).optional();
pub(super) const CONVENTION_PROP: Prop = Prop::case("CConv", &CALLING_CONVENTION).optional();
pub(super) const MEMORY_EFFECTS_PROP: Prop = Prop::custom("memory_effects", "#llvm.memory_effects").optional();
pub(super) const DEREFERENCEABLE: Prop = Prop::custom("dereferenceable", "#llvm.dereferenceable").optional();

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
    let start = p.offset();
    let mut accesses = [None; 6];
    p.list("<", ">", |p| {
        let at = p.offset();
        let location = one_of(p, &LOCATIONS)?;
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
