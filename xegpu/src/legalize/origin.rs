//! What the surface of an access is computed from, and so how early it can be tested.

use laneflow_ir::dialects::{gpu, memref, scf};
use laneflow_ir::row::Traits;
use laneflow_ir::{Body, Builder, Context, Def, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::{can_speculate, speculate};

/// A surface that takes more values than this to compute is tested where it is used.
const MOST_VALUES: usize = 256;

pub(super) struct Origin {
    /// The ops that compute the descriptor, and could run anywhere.
    movable: FxHashSet<Op>,
    /// What those start from: arguments of blocks, and results of other ops.
    pub inputs: Vec<Value>,
}

impl Origin {
    pub fn of(cx: &Context, body: &Body, descriptor: Value) -> Option<Self> {
        let mut origin = Self { movable: FxHashSet::default(), inputs: Vec::new() };
        let mut pending = vec![descriptor];
        while let Some(value) = pending.pop() {
            match body.defining_op(value).filter(|&op| can_speculate(body.op(cx, op))) {
                Some(op) if origin.movable.insert(op) => pending.extend(body.operands(op)),
                Some(_) => {}
                None => origin.inputs.push(value),
            }
            if origin.movable.len() + origin.inputs.len() > MOST_VALUES {
                return None;
            }
        }
        Some(origin)
    }

    /// Builds `value` again from the inputs. `copies` holds what has been built so far.
    pub fn rebuild(&self, b: &mut Builder<'_>, value: Value, copies: &mut FxHashMap<Value, Value>) -> Value {
        let Some(op) = b.body.defining_op(value).filter(|op| self.movable.contains(op)) else { return value };
        if !copies.contains_key(&value) {
            for operand in b.body.operands(op).to_vec() {
                self.rebuild(b, operand, copies);
            }
            speculate(b, op, copies);
        }
        copies[&value]
    }
}

/// Whether a value is plainly the same in all subgroups of a workgroup.
pub(super) fn is_same_in_workgroup(cx: &Context, body: &Body, value: Value) -> bool {
    let kernel = body.op(cx, body.root());
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let owner = body.defining_block(value).and_then(|block| body.block_owner(block));
        let sources = match body.value_def(value) {
            _ if seen.len() > MOST_VALUES => return false,
            Def::Argument(_) if body.defining_block(value) == body.entry() => {
                let is_private = gpu::attributions(kernel).1.contains(&value);
                (gpu::is_kernel(kernel) && !is_private).then_some(&[][..])
            }
            Def::Argument(_) => {
                let counted = owner.filter(|&owner| body.is(owner, &scf::FOR) && body.position(value) == 0);
                counted.map(|counted| &body.operands(counted)[..3])
            }
            Def::Result(op) => follows_from_operands(body, op).then(|| body.operands(op)),
        };
        let Some(sources) = sources else { return false };
        pending.extend(sources);
    }
    true
}

/// Whether subgroups that give an op the same operands get the same results.
fn follows_from_operands(body: &Body, op: Op) -> bool {
    let def = body.def(op);
    let computes = def.effects.is_empty() && body.regions(op).is_empty() && !body.operands(op).is_empty();
    // A load that differs between subgroups would race with a store.
    computes || def.has(Traits::CONSTANT) || [&memref::LOAD, &gpu::BLOCK_ID, &gpu::GRID_DIM].contains(&def)
}
