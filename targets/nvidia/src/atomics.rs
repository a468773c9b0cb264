//! Fences for ordered atomics. LLVM 22 writes every `atomicrmw` as a relaxed `atom`, whatever its ordering.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Body, Builder, Context, NewOp};

use laneflow_lowering::build::{SHARED, with_case};

/// Puts a fence before each `llvm.atomicrmw` that releases, and after each that acquires.
pub(super) fn fence(cx: &Context, body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let updates: Vec<_> = body.walk().filter(|&op| body.is(op, &llvm::ATOMICRMW)).collect();
    let mut b = Builder::new(cx, body, entry);
    for update in updates {
        let op = b.before(update).body.op(cx, update);
        let (before, after) = match op.case("ordering") {
            Some("acquire") => (None, Some("acq_rel")),
            Some("release") => (Some("acq_rel"), None),
            Some("acq_rel") => (Some("acq_rel"), Some("acq_rel")),
            Some("seq_cst") => (Some("seq_cst"), Some("acq_rel")),
            _ => continue,
        };
        // Only the threads of one block can meet in its shared memory.
        let is_shared = llvm::address_space(cx, op.operand_type(0)) == Some(SHARED);
        let scope = if is_shared { Some(cx.str_attr("block")) } else { op.prop("syncscope") };
        for (ordering, point) in [(before, b.point), (after, b.body.after(update))] {
            if ordering.is_some() {
                b.point = point;
                b.op(with_case(cx, NewOp::new(&llvm::FENCE), "ordering", ordering).prop("syncscope", scope));
            }
        }
    }
}
