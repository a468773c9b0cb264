//! Where the subgroups of a workgroup must wait for each other.

use laneflow_ir::dialects::{arith, gpu};
use laneflow_ir::{Body, Context, NewOp, Value};

use crate::order::{self, Touch};
use crate::plan::Plan;
use crate::{access, blocks, edges, ops};

/// The kernel parameter or attribution that a descriptor, view or address leads back to.
fn buffer(cx: &Context, body: &Body, mut memory: Value) -> Option<Value> {
    const MOST_STEPS: usize = 32;
    for _ in 0..MOST_STEPS {
        let Some(op) = body.defining_op(memory) else {
            return (body.defining_block(memory) == body.entry()
                && gpu::is_kernel(body.op(cx, body.root()))
                && cx.shape(body.ty(memory)).is_some())
            .then_some(memory);
        };
        let def = body.def(op);
        let is_derived = def.effects.is_empty()
            && (["xegpu", "memref"].contains(&def.dialect()) || [&arith::ADDI, &arith::INDEX_CAST].contains(&def));
        memory = *body.operands(op).first().filter(|_| is_derived)?;
    }
    None
}

/// Different parameters are taken to be different buffers: a barrier among subgroups is too dear to add on a guess.
pub(super) fn insert_barriers(plan: &Plan<'_>, body: &mut Body) {
    let cx = plan.rules.cx;
    // Two accesses of the same tile in the same layout leave each element with one subgroup.
    let place = |touch: Touch| {
        let op = body.op(cx, touch.op);
        let tile = op.group("value").first().copied().or(op.results().next());
        let (layout, shape) =
            plan.tile(tile.filter(|_| blocks::block_access(op).is_some() && edges::loop_depth(body, op.id) == 0)?);
        (!layout.has_copies()).then(|| (touch.memory, layout.digits().to_vec(), access::offsets(op, shape.len())))
    };
    let may_meet = |earlier: Touch, later: Touch| {
        let [first, second] = [earlier, later].map(|touch| touch.memory.and_then(|memory| buffer(cx, body, memory)));
        let are_atomic = body.is(earlier.op, &ops::ATOMIC_RMW) && earlier.op == later.op;
        first.zip(second).is_none_or(|(first, second)| first == second)
            && !are_atomic
            && place(earlier).is_none_or(|own| Some(own) != place(later))
    };
    let found = order::hazards(cx, body, may_meet);
    order::insert_before(cx, body, &found, &NewOp::new(&gpu::BARRIER));
}
