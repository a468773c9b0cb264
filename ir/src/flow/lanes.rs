//! Tells the uniformity analysis which ops differ from lane to lane.
//!
//! An op's row speaks of a block whose lines of threads along x are whole subgroups. [`BlockShape`] corrects that for other blocks.

use laneflow_analysis::uniformity::{LaneHost, LaneOp};
use laneflow_analysis::{self as engine, Func};

use super::block_shape::BlockShape;
use super::{Program, Space};
use crate::dialects::{gpu, llvm};
use crate::row::{Effects, Id, Lanes, Traits};

/// The place of `thread_id x` among the arguments of a `gpu.launch`.
const LAUNCH_THREAD_X: usize = 3;
/// What a row's traits can say, the more precise first.
const STATED: [(Traits, LaneOp); 3] = [
    (Traits::LANE_INDEX, LaneOp::LaneIndex),
    (Traits::PER_LANE, LaneOp::Divergent),
    (Traits::UNIFORM, LaneOp::Uniform),
];

impl LaneHost for Program<'_> {
    fn lane_op(&self, func: Func, op: engine::Op) -> LaneOp {
        let op = self.op(func, op);
        let def = op.def();
        if let Some(&(_, stated)) = STATED.iter().find(|&&(traits, _)| def.has(traits)) {
            return stated;
        }
        if let Some(id) = def.id {
            return of_id(id, op.axis());
        }
        let mut spaces = op.results().map(|result| Space::named_by(self.cx, op.body.ty(result)));
        let effects = op.own_effects();
        match def.lanes {
            Lanes::SubgroupWide if op.is_set(gpu::SubgroupReduce::cluster_size) => LaneOp::Divergent,
            Lanes::SubgroupWide | Lanes::WorkgroupWide => LaneOp::Uniform,
            Lanes::Exchange => LaneOp::Divergent,
            _ if spaces.clone().any(|space| space == Some(Space::Private)) => LaneOp::Divergent,
            Lanes::Follows => LaneOp::Follows,
            _ if effects == Effects::ALLOCATE => {
                if spaces.all(|space| space == Some(Space::Shared)) {
                    LaneOp::Follows
                } else {
                    LaneOp::Divergent
                }
            }
            Lanes::Unstated | Lanes::Tile => {
                // Without operands an op may well read a register of the lane, and so may a call that has no effects.
                let may_read_lane =
                    op.operands().is_empty() && !def.has(Traits::CONSTANT) || llvm::Behaviour::of_call(op).is_some();
                let is_opaque = effects.contains(Effects::WRITE) || !op.body.regions(op.id).is_empty();
                if may_read_lane || is_opaque || op.is_convergent() { LaneOp::Divergent } else { LaneOp::Follows }
            }
        }
    }

    fn lane_op_among(&self, func: Func, op: engine::Op, lanes: u32) -> LaneOp {
        let shapes = self.block_shapes.get_or_init(|| BlockShape::of_functions(self.cx, self.module, self.symbols()));
        shapes[func.into()].irregular(self.op(func, op), lanes).unwrap_or_else(|| self.lane_op(func, op))
    }

    fn is_kernel(&self, func: Func) -> bool {
        let root = self.module.root(self.cx, func.into());
        llvm::is_kernel(root)
    }

    fn lane_value(&self, func: Func, value: engine::Value) -> LaneOp {
        let body = self.body(func);
        let value = value.into();
        match body.defining_block(value).and_then(|block| body.block_owner(block)) {
            _ if Space::named_by(self.cx, body.ty(value)) == Some(Space::Private) => LaneOp::Divergent,
            Some(owner) if body.is(owner, &gpu::LAUNCH) && body.position(value) == LAUNCH_THREAD_X => LaneOp::LaneIndex,
            Some(owner) if owner == body.root() || body.is(owner, &gpu::LAUNCH) => LaneOp::Uniform,
            _ => LaneOp::Divergent,
        }
    }
}

fn of_id(id: Id, axis: Option<usize>) -> LaneOp {
    match (id, axis) {
        (Id::Lane, _) | (Id::Thread | Id::GlobalThread, Some(0)) => LaneOp::LaneIndex,
        (Id::Thread | Id::GlobalThread, None) => LaneOp::Divergent,
        (Id::SubgroupSize, _) | (Id::BlockSize, Some(0)) => LaneOp::WholeSubgroups,
        _ => LaneOp::Uniform,
    }
}
