//! From the `xegpu` ops of lane code to a target's ops and accesses through LLVM pointers.

mod atomic;
mod scattered;
mod selector;

use laneflow_ir::dialects::{llvm, memref};
use laneflow_ir::rewrite::remove_dead_ops;
use laneflow_ir::{Body, Context, OpRef, Result, Value};
use laneflow_xegpu::{MemDesc, ops, own_ops};

pub use self::selector::{
    Memory, Selector, convert_sums, not_lane_code, replace_each, select_portably, stored, wide_sums,
};
use crate::build::SHARED;
use crate::target::Target;

/// Leaves no `xegpu` op in a function of lane code.
pub(crate) fn select(cx: &Context, body: &mut Body, target: &dyn Target) -> Result<()> {
    let is_xegpu = |op: OpRef<'_>| op.def().dialect() == "xegpu";
    let is_access = |op: OpRef<'_>| is_xegpu(op) && !op.def().effects.is_empty() || op.is(&ops::DPAS);
    replace_each(
        cx,
        body,
        |op| {
            is_access(op)
                || [&memref::ATOMIC_RMW, &ops::CREATE_MEM_DESC, &own_ops::SUBGROUP_BARRIER].contains(&op.def())
        },
        |s, op| match op.def() {
            def if def == &ops::LOAD || def == &ops::STORE => s.scattered(op),
            def if def == &ops::LOAD_MATRIX || def == &ops::STORE_MATRIX => s.matrix(op),
            def if def == &ops::CREATE_MEM_DESC => Ok(Some(s.whole(op.operand(0)).pointer)),
            def if def == &ops::PREFETCH => s.prefetch(op, target),
            def if def == &ops::ATOMIC_RMW || def == &memref::ATOMIC_RMW => s.atomic(op, target).map(Some),
            _ => target.select(s, op),
        },
    )?;
    // A matrix descriptor is its address, which loops and branches can hand on.
    for value in (0..body.value_count() as u32).map(Value::from_u32) {
        if MemDesc::of(cx, body.ty(value)).is_some() {
            body.set_type(value, llvm::ptr_type(cx, SHARED));
        }
    }
    remove_dead_ops(cx, body);
    body.walk().map(|op| body.op(cx, op)).find(|&op| is_xegpu(op)).map_or(Ok(()), |op| Err(not_lane_code(op)))
}
