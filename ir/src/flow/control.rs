//! Describes each kind of control op to the engine, as jumps.

use laneflow_analysis::{Bounds, Control as Flow, Target, Trip, When};

use super::ids::ids;
use crate::dialects::{keys, scf};
use crate::row::Control;
use crate::{Attr, AttrKind, BodyId, OpRef, Value};

/// `followed_callee` gives the function that a call runs, if the engine is to follow it.
#[inline]
pub(super) fn describe(op: OpRef<'_>, flow: &mut Flow, followed_callee: impl FnOnce() -> Option<BodyId>) {
    let followed = match op.def().control {
        Control::None | Control::Function | Control::Unreachable => None,
        Control::Call => followed_callee().map(|callee| flow.call(callee.into())),
        Control::Return => (op.body.parent(op.id) == Some(op.body.root())).then(|| flow.returns()),
        Control::Branch | Control::CondBranch | Control::Switch => return branch(op, flow),
        Control::For | Control::If | Control::While | Control::IndexSwitch | Control::Execute => {
            return enter(op, flow);
        }
        Control::Yield | Control::Condition => leave(op, flow),
    };
    if followed.is_none() {
        for &entry in op.body.regions(op.id).iter().filter_map(|&region| op.body.blocks(region).first()) {
            flow.may_enter(entry.into());
        }
        op.body.successor_ranges(op.id).for_each(|(block, _)| flow.may_enter(block.into()));
    }
}

/// The condition of the default, then of each case. Cases that cannot be read leave every way open.
fn switch_conditions(op: OpRef<'_>, cases: Option<Attr>) -> impl Iterator<Item = When> {
    let selector = op.operand(0).into();
    let cases: Option<Vec<u64>> = match cases.map(|attr| (attr, &op.cx[attr])) {
        Some((_, AttrKind::Dense(dense))) => {
            Some((0..op.body.successors(op.id).len().saturating_sub(1)).map(|case| dense.bits(case) as u64).collect())
        }
        Some((attr, _)) => op.cx.as_ints(attr).map(|cases| cases.iter().map(|&case| case as u64).collect()),
        None => None,
    };
    let cases = cases.into_iter().flatten().map(move |case| When::Case(selector, case));
    std::iter::once(When::Default(selector)).chain(cases).chain(std::iter::repeat(When::Default(selector)))
}

fn branch(op: OpRef<'_>, flow: &mut Flow) {
    let mut jump = |conditions: &mut dyn Iterator<Item = When>| {
        for ((block, arguments), when) in op.body.successors(op.id).zip(conditions) {
            flow.jump(Target::Block(block.into()), when, ids(arguments));
        }
    };
    match op.def().control {
        Control::CondBranch => jump(&mut either_way(op).into_iter()),
        Control::Switch => jump(&mut switch_conditions(op, op.get(keys::CASE_VALUES))),
        _ => jump(&mut std::iter::once(When::Always)),
    }
}

fn either_way(op: OpRef<'_>) -> [When; 2] {
    [When::True(op.operand(0).into()), When::False(op.operand(0).into())]
}

/// The start of a region, or what follows the op if the region is empty.
fn region(op: OpRef<'_>, index: usize) -> Target {
    op.body.region_entry(op.id, index).map_or(Target::After(op.id.into()), |block| Target::Block(block.into()))
}

fn counted(op: OpRef<'_>, trip: Trip) -> When {
    let [lower, upper, step] = [0, 1, 2].map(|index| op.operand(index).into());
    When::Counted(trip, Bounds { lower, upper, step, signed: !op.is_set(scf::For::is_unsigned) })
}

fn enter(op: OpRef<'_>, flow: &mut Flow) {
    let mut jump = |target, when, arguments: &[Value]| flow.jump(target, when, ids(arguments));
    match op.def().control {
        Control::For => {
            jump(region(op, 0), counted(op, Trip::First), &op.operands()[3..]);
            jump(Target::After(op.id.into()), counted(op, Trip::Skip), &op.operands()[3..]);
        }
        Control::If => {
            either_way(op).into_iter().enumerate().for_each(|(index, when)| jump(region(op, index), when, &[]))
        }
        Control::IndexSwitch => {
            let regions =
                (0..op.body.regions(op.id).len()).zip(switch_conditions(op, op.get_attr(scf::IndexSwitch::cases)));
            regions.for_each(|(index, when)| jump(region(op, index), when, &[]));
        }
        _ => jump(region(op, 0), When::Always, op.operands()),
    }
}

/// `None` within an op that the engine does not follow.
fn leave(op: OpRef<'_>, flow: &mut Flow) -> Option<()> {
    let parent = op.parent()?;
    let after = Target::After(parent.id.into());
    let mut jump = |target, when, arguments: &[Value]| flow.jump(target, when, ids(arguments));
    match (parent.def().control, op.def().control) {
        (Control::While, Control::Condition) => {
            let [holds, fails] = either_way(op);
            jump(region(parent, 1), holds, &op.operands()[1..]);
            jump(after, fails, &op.operands()[1..]);
        }
        (Control::While, _) => jump(region(parent, 0), When::Always, op.operands()),
        (Control::For, _) => {
            jump(region(parent, 0), counted(parent, Trip::Next), op.operands());
            jump(after, When::Always, op.operands());
        }
        (Control::If | Control::IndexSwitch | Control::Execute, _) => jump(after, When::Always, op.operands()),
        _ => return None,
    }
    Some(())
}
