//! Which values control flow hands on to which.

use laneflow_ir::dialects::keys;
use laneflow_ir::row::Control;
use laneflow_ir::{Body, Def, Op, Value};

/// The value that stands for all those that must have one type: a loop's result for the argument that it ends as.
pub(crate) fn representative(body: &Body, value: Value) -> Value {
    let Def::Argument(block) = body.value_def(value) else { return value };
    let Some(owner) = body.block_owner(block) else { return value };
    match body.def(owner).control {
        Control::For => body.position(value).checked_sub(1).map_or(value, |position| body.result(owner, position)),
        Control::While if body.region_entry(owner, 1) == Some(block) => body.result(owner, body.position(value)),
        _ => value,
    }
}

/// The arguments of an op's regions and its results, which are all defined by what control hands on.
#[inline]
pub(crate) fn defined_values(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    let mut arguments = Vec::new();
    for &region in body.regions(op) {
        body.blocks(region).iter().for_each(|&block| arguments.extend_from_slice(body.arguments(block)));
    }
    arguments.into_iter().chain(body.results(op))
}

/// The [`representative`] of the value that an operand is handed on to, within its function.
pub(crate) fn receiver(body: &Body, op: Op, operand: usize) -> Option<Value> {
    let first_argument = |op: Op| body.arguments(body.region_entry(op, 0)?).get(operand).copied();
    let result = |op: Op, skipped: usize| body.results(op).nth(operand.checked_sub(skipped)?);
    match body.def(op).control {
        Control::For => result(op, 3),
        Control::While => first_argument(op),
        Control::Condition => result(body.parent(op)?, 1),
        Control::Yield => match body.parent(op).map(|parent| (parent, body.def(parent).control))? {
            (parent, Control::While) => first_argument(parent),
            (_, Control::None) => None,
            (parent, _) => result(parent, 0),
        },
        Control::Branch | Control::CondBranch | Control::Switch => {
            let (block, passed) = body.successor_ranges(op).find(|(_, passed)| passed.contains(&operand))?;
            Some(body.arguments(block)[operand - passed.start])
        }
        _ => None,
    }
}

/// How many loops are around an op, as far as it matters to a cost.
pub(crate) fn loop_depth(body: &Body, op: Op) -> u8 {
    const LEVELS_SEEN: usize = 16;
    const DEEPEST: usize = 6;
    let around = std::iter::successors(body.parent(op), |&outer| body.parent(outer)).take(LEVELS_SEEN);
    around.filter(|&outer| matches!(body.def(outer).control, Control::For | Control::While)).take(DEEPEST).count() as u8
}

/// Makes a function's type follow the types of its first block's arguments and of what it returns.
pub(crate) fn update_signature(cx: &laneflow_ir::Context, body: &mut Body) {
    let root = body.op(cx, body.root());
    let Some(((inputs, results), entry)) =
        root.get(keys::FUNCTION_TYPE).and_then(|ty| cx.signature(ty)).zip(body.entry())
    else {
        return;
    };
    let returned = body.walk().find(|&op| body.def(op).control == Control::Return);
    let results = returned.map_or_else(|| results.into(), |op| body.types(body.operands(op).iter().copied()));
    let ty = cx.function_type(&body.types(body.arguments(entry)[..inputs.len()].iter().copied()), &results);
    body.set(cx, body.root(), keys::FUNCTION_TYPE, ty);
}
