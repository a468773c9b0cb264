//! From `nvvm` to calls of LLVM's intrinsics.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Body, Context, OpRef, Result};
use laneflow_nvvm::{Mma, ops as nvvm};

use crate::build::Llvm;
use crate::select::replace_each;

/// Leaves no `nvvm` op in a function.
pub(crate) fn convert(cx: &Context, body: &mut Body) -> Result<()> {
    replace_each(
        cx,
        body,
        |op| op.def().dialect() == "nvvm",
        |s, op| {
            let name = intrinsic(op)?;
            if op.results().len() == 0 {
                s.b.void_intrinsic(&name, op.operands());
                return Ok(None);
            }
            Ok(Some(s.b.intrinsic(&name, op.operands(), op.result_type())))
        },
    )
}

/// The intrinsic that takes an op's operands as they are.
fn intrinsic(op: OpRef<'_>) -> Result<String> {
    Ok(match op.def() {
        def if def == &nvvm::MMA_SYNC => Mma::of(op)?.intrinsic(),
        def if def == &nvvm::BAR_WARP_SYNC => "llvm.nvvm.bar.warp.sync".into(),
        def if def == &nvvm::MEMORY_BARRIER => match op.case("scope") {
            Some("cta") => "llvm.nvvm.membar.cta".into(),
            Some("sys") => "llvm.nvvm.membar.sys".into(),
            // A cluster lies within the device, and this form needs no chip that has clusters.
            _ => "llvm.nvvm.membar.gl".into(),
        },
        def if def == &nvvm::PREFETCH => {
            let space = match llvm::address_space(op.cx, op.operand_type(0)) {
                Some(0) => "",
                Some(1) => "global.",
                Some(5) => "local.",
                _ => return Err(op.error("needs a generic, global or local pointer")),
            };
            format!("llvm.nvvm.prefetch.{space}{}", op.case("cacheLevel").unwrap_or("L2"))
        }
        def if def.name.starts_with("nvvm.read.ptx.sreg.") => format!("llvm.{}", def.name),
        _ => return Err(op.error("has no intrinsic")),
    })
}
