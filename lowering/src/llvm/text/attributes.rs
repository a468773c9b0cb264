//! The keywords and attributes of instructions, parameters and functions. Each is written with a space before it.

use std::fmt::Write;

use inkwell::attributes::Attribute;
use laneflow_ir::dialects::llvm::{self, CallingConvention, MemoryEffects};
use laneflow_ir::dialects::{arith, keys};
use laneflow_ir::row::{Flags, Key, Keyword};
use laneflow_ir::{Attr, AttrKind, Context, OpRef, Shape, Type};

use super::spelling::{Quoted, Ty, list};
use super::unit::Triple;
use crate::intrinsics;

/// Writes the keyword of each flag that the op has, as a property or in its dictionary.
pub(super) fn flags(out: &mut String, op: OpRef<'_>, keywords: &[(Key<()>, &str)]) {
    let present = keywords.iter().filter(|(key, _)| op.is_set(Key::<()>::attribute(key.prop())));
    out.extend(present.flat_map(|(_, keyword)| [" ", keyword]));
}

/// Writes the case of an enumeration, unless it is the first.
pub(super) fn keyword<K: Keyword>(out: &mut String, op: OpRef<'_>, key: Key<K>) {
    if let Some(case) = op.get(key).filter(|&case| case != K::ALL[0]) {
        out.extend([" ", case.keyword()]);
    }
}

/// Writes the flags that let an instruction assume something: overflow, fast-math, exactness and the like.
pub(super) fn assumptions(out: &mut String, op: OpRef<'_>) {
    const PROMISES: [(Key<()>, &str); 4] = [
        (arith::IS_EXACT, " exact"),
        (llvm::IS_DISJOINT, " disjoint"),
        (llvm::IS_NON_NEGATIVE, " nneg"),
        (llvm::Alloca::inalloca, " inalloca"),
    ];
    out.extend(PROMISES.into_iter().filter(|&(key, _)| op.is_set(key)).map(|(_, keyword)| keyword));
    let mut write = |keyword: &str| out.extend([" ", keyword]);
    op.overflow().iter().for_each(|flag| write(flag.keyword()));
    let no_wrap = op.get(llvm::GetElementPtr::no_wrap).unwrap_or(Flags::NONE);
    no_wrap.iter().for_each(|flag| write(flag.keyword().trim_end_matches("_flag")));
    let computed = llvm::FCmp::of(op).map(|compare| compare.lhs).or_else(|| op.results().next());
    if computed.is_some_and(|value| op.cx.float_format(op.cx.element(op.body.ty(value))).is_some()) {
        op.fastmath().iter().for_each(|flag| write(flag.keyword()));
    }
}

pub(super) fn alignment(out: &mut String, op: OpRef<'_>) {
    if let Some(bytes @ 1..) = op.get(keys::ALIGNMENT) {
        _ = write!(out, ", align {bytes}");
    }
}

/// Writes the section, the comdat and the alignment of a variable or a function.
pub(super) fn placement(line: &mut String, op: OpRef<'_>, separator: &str) {
    // A function has it in its dictionary.
    if let Some(section) = op.text(Key::<Attr>::attribute(llvm::Global::section.prop())) {
        _ = write!(line, "{separator} section {}", Quoted(section.as_bytes()));
    }
    if let Some(AttrKind::SymbolRef(path)) = op.get(llvm::Global::comdat).map(|comdat| &op.cx[comdat]) {
        path.last().inspect(|&&name| _ = write!(line, "{separator} comdat(${})", Quoted(op.cx[name].as_bytes())));
    }
    if let Some(bytes @ 1..) = op.get(keys::ALIGNMENT) {
        _ = write!(line, "{separator} align {bytes}");
    }
}

/// Writes the calling convention of a function or a call.
pub(super) fn convention(out: &mut String, op: OpRef<'_>, triple: Triple) {
    use CallingConvention::{C, PtxDevice, SpirFunc};
    let stated = op.get(llvm::Func::convention).unwrap_or(C);
    match (triple, llvm::is_kernel(op)) {
        _ if op.symbol_name().is_some_and(|name| name.starts_with("llvm.")) => {}
        (Triple::Stated, _) if op.attr("nvvm.kernel").is_some() => out.push_str(" ptx_kernel"),
        (Triple::Nvptx, true) => out.push_str(" ptx_kernel"),
        (Triple::Spirv, true) => out.push_str(" spir_kernel"),
        (Triple::Spirv, false) if matches!(stated, C | SpirFunc | PtxDevice) => out.push_str(" spir_func"),
        (Triple::Nvptx, false) if matches!(stated, C | SpirFunc | PtxDevice) => {}
        _ => _ = write!(out, " cc {}", stated as u32),
    }
}

/// Writes `range(...)` for a `#llvm.constant_range`, at the width of `ty`.
pub(super) fn range(out: &mut String, cx: &Context, range: Attr, ty: Type) {
    if let Some((_, bounds)) = cx.attr_text(range).trim_end_matches('>').split_once(',') {
        _ = write!(out, " range({}{bounds})", Ty(cx, cx.element(ty)));
    }
}

/// Writes what `arg_attrs` or `res_attrs` says about one parameter or result, which is of type `ty`.
pub(super) fn parameter(out: &mut String, op: OpRef<'_>, key: Key<Attr>, position: usize, ty: Type) {
    let cx = op.cx;
    for &(name, value) in cx.entries(cx.items(op.get(key)).get(position).copied()) {
        _ = match (cx[name].split_once('.'), &cx[value]) {
            (Some(("nvvm", "grid_constant")), _) => write!(out, " \"nvvm.grid_constant\""),
            (Some(("llvm", "align")), AttrKind::Int(bytes, _)) => write!(out, " align {bytes}"),
            (Some(("llvm", "range")), _) => {
                range(out, cx, value, ty);
                continue;
            }
            (Some(("llvm", name)), AttrKind::Unit) => write!(out, " {name}"),
            (Some(("llvm", name)), AttrKind::Int(number, _)) => write!(out, " {name}({number})"),
            (Some(("llvm", name)), AttrKind::Type(ty)) => write!(out, " {name}({})", Ty(cx, *ty)),
            _ => Ok(()),
        };
    }
}

const FUNCTION_FLAGS: &[(Key<()>, &str)] = &[
    (llvm::Func::convergent, "convergent"),
    (llvm::Func::no_unwind, "nounwind"),
    (llvm::Func::will_return, "willreturn"),
    (llvm::Func::no_inline, "noinline"),
    (llvm::Func::always_inline, "alwaysinline"),
    (llvm::Func::inline_hint, "inlinehint"),
    (llvm::Func::optimize_none, "optnone"),
];

/// Writes the attributes that follow the parameters of a function or a call.
pub(super) fn behaviour(out: &mut String, op: OpRef<'_>) {
    flags(out, op, FUNCTION_FLAGS);
    if let Some(effects) = MemoryEffects::of(op) {
        _ = write!(out, " {}", intrinsics::memory_attribute(effects));
    }
}

/// Writes a list of attributes, each a name or a name and a value. Those that are not LLVM's own go in quotes.
pub(super) fn passthrough(out: &mut String, op: OpRef<'_>, name: &str) {
    let text = |attr: &Attr| op.cx.as_str(*attr).unwrap_or_default();
    for attr in op.cx.items(op.attr(name)) {
        let (key, value) = match op.cx.items(Some(*attr)) {
            [key, value] => (text(key), Some(text(value))),
            _ => (text(attr), None),
        };
        _ = match (Attribute::get_named_enum_kind_id(key) != 0, value) {
            (true, None) => write!(out, " {key}"),
            (true, Some(value)) if value.parse::<u64>().is_ok() => write!(out, " {key}({value})"),
            (_, value) => write!(out, " {}={}", Quoted(key.as_bytes()), Quoted(value.unwrap_or_default().as_bytes())),
        };
    }
}

fn numbers(op: OpRef<'_>, name: &str) -> Option<Shape> {
    op.ints(name).or_else(|| Some([op.int(name)?].into_iter().collect()))
}

/// Writes what a kernel asks of its launch.
pub(super) fn launch_bounds(out: &mut String, op: OpRef<'_>) {
    for name in ["reqntid", "maxntid", "minctasm", "maxnreg", "cluster_dim", "cluster_max_blocks"] {
        if let Some(sizes) = numbers(op, &format!("nvvm.{name}")) {
            let name = if name == "cluster_max_blocks" { "maxclusterrank" } else { name };
            _ = write!(out, " \"nvvm.{name}\"=\"{}\"", list(&sizes).to_string().replace(' ', ""));
        }
    }
    op.attr("nvvm.blocksareclusters").inspect(|_| out.push_str(" \"nvvm.blocksareclusters\""));
}

/// Writes the metadata that gives the sizes of an OpenCL kernel.
pub(super) fn opencl_sizes(out: &mut String, op: OpRef<'_>) {
    use llvm::Func;
    for name in
        [Func::intel_reqd_sub_group_size.name(), Func::reqd_work_group_size.name(), Func::work_group_size_hint.name()]
    {
        if let Some(sizes) = numbers(op, name) {
            _ = write!(out, " !{name} !{{{}}}", list(sizes.iter().map(|size| format!("i32 {size}"))));
        }
    }
}
