//! How the ids of a block's threads differ within a subgroup.
//!
//! Threads count along x first, and a subgroup takes the next of them. So in a block of 8 x 2 threads, 16 lanes span two
//! lines along x: their y differs, and their x does not count them.

use cranelift_entity::SecondaryMap;
use laneflow_analysis::uniformity::LaneOp;

use crate::dialects::gpu;
use crate::row::Id;
use crate::{BodyId, Context, Module, OpRef, Symbols};

/// The largest subgroups, of a power of two lanes, that suit the blocks in which a function runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BlockShape {
    /// Those of which a line along x holds a whole number.
    whole: u32,
    /// For each axis, those in which a thread's id never wraps or, along y and z, changes.
    regular: [u32; 3],
}

impl Default for BlockShape {
    /// A block of no stated size is one line of whole subgroups.
    fn default() -> Self {
        Self { whole: u32::MAX, regular: [u32::MAX; 3] }
    }
}

impl BlockShape {
    fn of([x, y, z]: [u32; 3]) -> Self {
        let power_in = |size: u32| 1_u32 << size.trailing_zeros();
        let line = power_in(x);
        let layer = line.saturating_mul(power_in(y));
        let unless_single = |is_single, lanes| if is_single { u32::MAX } else { lanes };
        let regular =
            [unless_single(y == 1 && z == 1, line), unless_single(y == 1, line), unless_single(z == 1, layer)];
        Self { whole: line, regular }
    }

    fn common(self, other: Self) -> Self {
        let regular = std::array::from_fn(|axis| self.regular[axis].min(other.regular[axis]));
        Self { whole: self.whole.min(other.whole), regular }
    }

    /// The shape for each function: the one that it states, and those of every function that may call it.
    pub(super) fn of_functions(cx: &Context, module: &Module, symbols: &Symbols) -> SecondaryMap<BodyId, Self> {
        let mut all = SecondaryMap::new();
        let mut pending = Vec::new();
        for id in module.functions(module.top()) {
            if let Ok(Some(size)) = gpu::block_size(module.root(cx, id)) {
                all[id] = Self::of(size);
                pending.push(id);
            }
        }
        while let Some(caller) = pending.pop() {
            let ops = module[caller].walk();
            for callee in ops.filter_map(|op| symbols.callee(cx, module, caller, op)) {
                let common = all[caller].common(all[callee]);
                if common != all[callee] {
                    all[callee] = common;
                    pending.push(callee);
                }
            }
        }
        all
    }

    /// How an op differs between `lanes` lanes, if that is more than it does in one line of whole subgroups.
    pub(super) fn irregular(self, op: OpRef<'_>, lanes: u32) -> Option<LaneOp> {
        let id = op.def().id;
        let is_whole = lanes <= self.whole;
        match thread_axis(op) {
            Some(0) if id == Some(Id::GlobalThread) && !is_whole => Some(LaneOp::Divergent),
            Some(axis) => (lanes > self.regular[axis]).then_some(LaneOp::Divergent),
            None => (id == Some(Id::BlockSize) && !is_whole).then_some(LaneOp::Uniform),
        }
    }
}

/// The axis along which an op of any dialect gives a thread's id.
pub fn thread_axis(op: OpRef<'_>) -> Option<usize> {
    op.axis().filter(|_| matches!(op.def().id, Some(Id::Thread | Id::GlobalThread)))
}
