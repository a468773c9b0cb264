//! The dialect's attributes on functions, their parameters, and whatever else carries one.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Attr, AttrKind, OpRef, Result, Type};

const KERNEL: &str = "nvvm.kernel";
const GRID_CONSTANT: &str = "nvvm.grid_constant";

pub(crate) fn verify_attribute(op: OpRef<'_>, name: &str, value: Attr) -> Result<()> {
    match name {
        KERNEL => op.ensure(op.is(&llvm::FUNC), format_args!("is no `llvm.func`, so it cannot have `{name}`")),
        "nvvm.reqntid" | "nvvm.maxntid" | "nvvm.cluster_dim" => op.ensure(
            matches!(&op.cx[value], AttrKind::DenseArray(sizes, Type::I32) if (1..=3).contains(&sizes.len())),
            format_args!("needs `{name}` to be an `array<i32: ...>` of one to three sizes"),
        ),
        "nvvm.minctasm" | "nvvm.maxnreg" | "nvvm.cluster_max_blocks" => op.ensure(
            matches!(op.cx[value], AttrKind::Int(..)),
            format_args!("needs `{name}` to be an integer that is not negative"),
        ),
        "nvvm.blocksareclusters" => op.ensure(
            op.attr("nvvm.reqntid").is_some() && op.attr("nvvm.cluster_dim").is_some(),
            format_args!("needs `nvvm.reqntid` and `nvvm.cluster_dim` with `{name}`"),
        ),
        _ => Ok(()),
    }
}

pub(crate) fn verify_parameters(function: OpRef<'_>) -> Result<()> {
    for &parameter in function.cx.items(function.prop("arg_attrs")) {
        let entry = |name| function.cx.entry(Some(parameter), name);
        let fits = |mark| mark == Attr::UNIT && function.attr(KERNEL).is_some() && entry("llvm.byval").is_some();
        function.ensure(
            entry(GRID_CONSTANT).is_none_or(fits),
            format_args!("may have `{GRID_CONSTANT}` only as a unit attribute on a kernel's `llvm.byval` parameter"),
        )?;
    }
    Ok(())
}
