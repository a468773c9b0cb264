//! The keywords and attributes of instructions, parameters and functions. Each is written with a space before it.

use std::fmt::Write;

use inkwell::attributes::Attribute;
use laneflow_ir::dialects::llvm::{self, MemoryEffects};
use laneflow_ir::row::PropKind;
use laneflow_ir::{Attr, AttrKind, Context, OpRef, Shape, Type};

use super::Triple;
use super::spelling::{Quoted, Ty, list};
use crate::intrinsics;

/// Writes the keyword of each attribute that the op has.
pub(super) fn flags(out: &mut String, op: OpRef<'_>, keywords: &[(&str, &str)]) {
    out.extend(keywords.iter().filter(|(attr, _)| op.attr(attr).is_some()).flat_map(|(_, keyword)| [" ", keyword]));
}

/// Writes the case of an enumeration, unless it is the first.
pub(super) fn keyword(out: &mut String, op: OpRef<'_>, prop: &str) {
    if let Some(keyword) = op.case(prop).filter(|_| op.enum_value(prop) != Some(0)) {
        out.extend([" ", keyword]);
    }
}

/// Writes the flags that let an instruction assume something: overflow, fast-math, exactness and the like.
pub(super) fn assumptions(out: &mut String, op: OpRef<'_>) {
    let takes_fastmath = || {
        let value = if op.is(&llvm::FCMP) { Some(op.operand(0)) } else { op.results().next() };
        value.is_some_and(|value| op.cx.float_format(op.cx.element(op.body.ty(value))).is_some())
    };
    for (prop, _) in op.def().props.iter().zip(op.body.props(op.id)).filter(|(_, value)| value.is_some()) {
        match (prop.name, prop.kind) {
            ("isExact", _) => out.push_str(" exact"),
            ("isDisjoint", _) => out.push_str(" disjoint"),
            ("inalloca", _) => out.push_str(" inalloca"),
            ("nonNeg", _) => out.push_str(" nneg"),
            ("fastmathFlags", _) if !takes_fastmath() => {}
            ("fastmathFlags" | "overflowFlags" | "noWrapFlags", PropKind::Enum(def)) => {
                let set = def.cases().filter(|flag| op.has_flag(prop.name, flag));
                out.extend(set.flat_map(|flag| [" ", flag.trim_end_matches("_flag")]));
            }
            _ => {}
        }
    }
}

pub(super) fn alignment(out: &mut String, op: OpRef<'_>) {
    if let Some(bytes @ 1..) = op.int("alignment") {
        _ = write!(out, ", align {bytes}");
    }
}

/// Writes the calling convention of a function or a call.
pub(super) fn convention(out: &mut String, op: OpRef<'_>, triple: Triple) {
    let stated = op.case("CConv").filter(|name| !["ccc", "spir_funccc", "ptx_devicecc"].contains(name));
    match (triple, llvm::is_kernel(op), stated.and(op.enum_value("CConv"))) {
        _ if op.str("sym_name").is_some_and(|name| name.starts_with("llvm.")) => {}
        (Triple::Stated, ..) if op.attr("nvvm.kernel").is_some() => out.push_str(" ptx_kernel"),
        (Triple::Stated, ..) => _ = write!(out, " cc {}", op.enum_value("CConv").unwrap_or(0)),
        (Triple::Nvptx, true, _) => out.push_str(" ptx_kernel"),
        (Triple::Spirv, true, _) => out.push_str(" spir_kernel"),
        (_, _, Some(number)) => _ = write!(out, " cc {number}"),
        (Triple::Spirv, ..) => out.push_str(" spir_func"),
        (Triple::Nvptx, ..) => {}
    }
}

/// Writes `range(...)` for a `#llvm.constant_range`, at the width of `ty`.
pub(super) fn range(out: &mut String, cx: &Context, range: Attr, ty: Type) {
    if let Some((_, bounds)) = cx.attr_text(range).trim_end_matches('>').split_once(',') {
        _ = write!(out, " range({}{bounds})", Ty(cx, cx.element(ty)));
    }
}

/// Writes what `arg_attrs` or `res_attrs` says about one parameter or result, which is of type `ty`.
pub(super) fn parameter(out: &mut String, op: OpRef<'_>, prop: &str, position: usize, ty: Type) {
    let cx = op.cx;
    for &(name, value) in cx.entries(cx.items(op.attr(prop)).get(position).copied()) {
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

const FUNCTION_FLAGS: &[(&str, &str)] = &[
    ("convergent", "convergent"),
    ("no_unwind", "nounwind"),
    ("will_return", "willreturn"),
    ("no_inline", "noinline"),
    ("always_inline", "alwaysinline"),
    ("inline_hint", "inlinehint"),
    ("optimize_none", "optnone"),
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
    flags(out, op, &[("nvvm.blocksareclusters", "\"nvvm.blocksareclusters\"")]);
}

/// Writes the metadata that gives the sizes of an OpenCL kernel.
pub(super) fn opencl_sizes(out: &mut String, op: OpRef<'_>) {
    for name in ["intel_reqd_sub_group_size", "reqd_work_group_size", "work_group_size_hint"] {
        if let Some(sizes) = numbers(op, name) {
            _ = write!(out, " !{name} !{{{}}}", list(sizes.iter().map(|size| format!("i32 {size}"))));
        }
    }
}
