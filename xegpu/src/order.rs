//! Keeping the order of a tile program's memory accesses, once different owners make them.
//!
//! Tile code is sequential: a load sees the store before it. After distribution the two may fall to different lanes or
//! subgroups, so a barrier goes between every two accesses that may meet, one of which writes.

use laneflow_ir::dialects::gpu;
use laneflow_ir::row::{Control, Effects};
use laneflow_ir::{Attr, Block, Body, Builder, Context, NewOp, Op, OpRef, Value};

use crate::surface::is_shared;
use crate::{MemDesc, TensorDesc, ops};

/// An access since the last barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Touch {
    pub op: Op,
    pub writes: bool,
    /// The descriptor or memref; `None` for an op that may touch anything.
    pub memory: Option<Value>,
}

/// Past this many pending accesses they count as one that may touch anything, which keeps the pass linear.
const MOST_PENDING: usize = 32;

/// The unit attribute of an op that came with the barriers that it needs.
pub(crate) const ALREADY_ORDERED: &str = "ordered";

/// Whether anything inside an op may write to global memory.
pub(crate) fn writes_global_memory(cx: &Context, body: &Body, op: Op) -> bool {
    let touches = body.walk_within(op).filter_map(|inner| touch(body.op(cx, inner)));
    touches
        .filter(|touch| touch.writes)
        .any(|touch| touch.memory.is_none_or(|memory| !is_in_shared_memory(cx, body, memory)))
}

fn touch(op: OpRef<'_>) -> Option<Touch> {
    let effects = op.def().effects;
    let is_inert = [&ops::PREFETCH_ND, &ops::PREFETCH, &ops::FENCE, &gpu::BARRIER, &gpu::PRINTF].contains(&op.def());
    let is_collective = op.def().name.starts_with("gpu.") && op.def().has(laneflow_ir::row::Traits::CONVERGENT);
    if is_inert
        || is_collective
        || op.attr(ALREADY_ORDERED).is_some()
        || !effects.intersects(Effects::READ | Effects::WRITE)
    {
        return None;
    }
    let memref = || op.operands().iter().copied().find(|&value| op.cx.strides(op.body.ty(value)).is_some());
    let memory = op.group("memory").first().copied().or_else(memref).filter(|_| op.def().control != Control::Call);
    Some(Touch { op: op.id, writes: effects.contains(Effects::WRITE), memory })
}

/// Whether a descriptor or memref is of shared memory.
pub(crate) fn is_in_shared_memory(cx: &Context, body: &Body, memory: Value) -> bool {
    let ty = body.ty(memory);
    is_shared(cx, ty) || MemDesc::of(cx, ty).is_some() || TensorDesc::of(cx, ty).is_some_and(|desc| desc.is_shared)
}

struct Scan<'a, F> {
    cx: &'a Context,
    body: &'a Body,
    may_meet: F,
    /// The ops that need a barrier before them.
    found: Vec<Op>,
}

fn add(pending: &mut Vec<Touch>, touches: impl IntoIterator<Item = Touch>) {
    for touch in touches {
        if !pending.contains(&touch) {
            pending.push(touch);
        }
        if pending.len() > MOST_PENDING {
            *pending = vec![Touch { writes: pending.iter().any(|touch| touch.writes), memory: None, ..touch }];
        }
    }
}

impl<F: Fn(Touch, Touch) -> bool> Scan<'_, F> {
    fn touches_within(&self, op: Op) -> impl Iterator<Item = Touch> {
        self.body.walk_within(op).filter_map(|inner| touch(self.body.op(self.cx, inner)))
    }

    fn regions(&mut self, op: Op, pending: &mut Vec<Touch>) {
        let (body, mut after) = (self.body, pending.clone());
        let mut all = pending.clone();
        add(&mut all, self.touches_within(op));
        for &region in body.regions(op) {
            for (position, &block) in body.blocks(region).iter().enumerate() {
                // What runs more than once follows its own accesses.
                let runs_once = position == 0
                    && matches!(
                        body.def(op).control,
                        Control::Function | Control::If | Control::IndexSwitch | Control::Execute
                    );
                let mut inner = if runs_once { pending.clone() } else { all.clone() };
                if matches!(body.def(op).control, Control::For) {
                    inner = pending.clone();
                    add(&mut inner, self.since_last_barrier(block));
                }
                laneflow_ir::with_stack(|| self.block(block, &mut inner));
                add(&mut after, inner);
            }
        }
        *pending = after;
    }

    /// The accesses that the end of a block may follow with no workgroup barrier between.
    fn since_last_barrier(&self, block: Block) -> Vec<Touch> {
        let backward = std::iter::successors(self.body.last_op(block), |&op| self.body.previous_op(op));
        let ops = backward.take_while(|&op| !self.body.is(op, &gpu::BARRIER));
        ops.flat_map(|op| self.touches_within(op).chain(touch(self.body.op(self.cx, op)))).collect()
    }

    fn block(&mut self, block: Block, pending: &mut Vec<Touch>) {
        for op in self.body.ops(block) {
            if let Some(later) = touch(self.body.op(self.cx, op)) {
                if pending.iter().any(|&earlier| (earlier.writes || later.writes) && (self.may_meet)(earlier, later)) {
                    self.found.push(op);
                    pending.clear();
                }
                add(pending, [later]);
            } else if self.body.is(op, &gpu::BARRIER) {
                pending.clear();
            }
            if !self.body.regions(op).is_empty() {
                self.regions(op, pending);
            }
        }
    }
}

/// The ops that need a barrier before them, where `may_meet` says whether two accesses may touch the same memory
/// from different owners.
pub(crate) fn hazards(cx: &Context, body: &Body, may_meet: impl Fn(Touch, Touch) -> bool) -> Vec<Op> {
    let mut scan = Scan { cx, body, may_meet, found: Vec::new() };
    scan.regions(body.root(), &mut Vec::new());
    scan.found
}

pub(crate) fn insert_before(cx: &Context, body: &mut Body, ops: &[Op], barrier: &NewOp) {
    if let Some(entry) = body.entry() {
        let mut b = Builder::new(cx, body, entry);
        ops.iter().for_each(|&op| _ = b.before(op).op(barrier.clone()));
    }
}

/// Orders the accesses of a subgroup's lanes. The barrier is nearly free, so any two buffers are taken to overlap.
pub(crate) fn among_lanes(cx: &Context, body: &mut Body) {
    let space = |touch: Touch| touch.memory.map(|memory| is_in_shared_memory(cx, body, memory));
    let found = hazards(cx, body, |earlier, later| {
        space(earlier).zip(space(later)).is_none_or(|(earlier, later)| earlier == later)
    });
    let fence = NewOp::new(&ops::FENCE)
        .prop("memory_kind", ops::MEMORY_SPACE.case(cx, "global"))
        .prop("fence_scope", ops::FENCE_SCOPE.case(cx, "workgroup"));
    insert_before(cx, body, &found, &fence.attrs(cx.with_entry(None, ops::WITHIN_SUBGROUP, Some(Attr::UNIT))));
}

/// Drops the barriers among lanes from a function whose accesses are all block instructions, which are in order anyway.
pub(crate) fn drop_needless(cx: &Context, body: &mut Body) {
    let is_by_lane = |touch: Touch| crate::blocks::block_access(body.op(cx, touch.op)).is_none();
    if !body.walk().filter_map(|op| touch(body.op(cx, op))).any(is_by_lane) {
        let barriers: Vec<Op> = body
            .walk()
            .filter(|&op| body.is(op, &ops::FENCE) && body.op(cx, op).attr(ops::WITHIN_SUBGROUP).is_some())
            .collect();
        barriers.into_iter().for_each(|op| body.erase(op));
    }
}
