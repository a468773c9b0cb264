//! Control flow whose way is decided by constants.

use laneflow_ir::dialects::{cf, keys, llvm, scf};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::{Control, IntPredicate, Values};
use laneflow_ir::{Block, NewOp, Op, OpDef, OpRef, Point, Value};

use crate::fold::{Width, uniform_bits};

pub(super) fn resolve(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let known = |value| uniform_bits(op.cx, op.body, value);
    let region = match op.def().control {
        Control::CondBranch => return jump(rewriter, id, usize::from(known(op.operand(0))? == 0)),
        Control::Switch => {
            let selector = known(op.operand(0))?;
            let successor = cf::case_values(op).position(|case| case == selector).map_or(0, |case| case + 1);
            return jump(rewriter, id, successor);
        }
        Control::For => return resolve_for(rewriter, id),
        Control::While => return resolve_while(rewriter, id),
        Control::If => usize::from(known(op.operand(0))? == 0),
        Control::IndexSwitch => {
            let selector = known(op.operand(0))? as i64;
            op.get(scf::IndexSwitch::cases)?.iter().position(|&case| case == selector).map_or(0, |case| case + 1)
        }
        Control::Execute if !op.is_set(keys::NO_INLINE) => {
            let &[block] = op.body.blocks(op.body.regions(id)[0]) else { return None };
            (op.body.def(op.body.last_op(block)?).control == Control::Yield).then_some(0)?
        }
        _ => return None,
    };
    let yielded = rewriter.body.region_entry(id, region).map(|block| run_once(rewriter, block, &[], id));
    rewriter.replace(id, &yielded.unwrap_or_default());
    Some(())
}

/// The unconditional branch of the dialect of `like`.
pub(crate) fn branch_like(like: &OpDef) -> &'static OpDef {
    if like.dialect() == llvm::BR.dialect() { &llvm::BR } else { &cf::BR }
}

/// Replaces a terminator by a branch to one of its successors.
pub(crate) fn jump(rewriter: &mut Rewriter<'_>, op: Op, successor: usize) -> Option<()> {
    let (block, passed) = rewriter.body.successors(op).nth(successor)?;
    let branch = NewOp::new(branch_like(rewriter.body.def(op))).successor(block, passed.iter().copied());
    rewriter.op(branch);
    rewriter.erase(op);
    Some(())
}

/// Moves a block's ops, but for its terminator, before an op. Returns the terminator's operands.
pub(crate) fn run_once(rewriter: &mut Rewriter<'_>, block: Block, arguments: &[Value], before: Op) -> Values {
    for (position, &value) in arguments.iter().enumerate() {
        rewriter.replace_uses(rewriter.body.arguments(block)[position], value);
    }
    let body = &mut *rewriter.body;
    while let Some(op) = body.first_op(block).filter(|&op| body.next_op(op).is_some()) {
        body.place(op, Point::Before(before));
    }
    body.last_op(block).map(|last| Values::from_slice(body.operands(last))).unwrap_or_default()
}

/// How often a counted loop runs, where its operands tell.
pub(crate) fn trip_count(op: OpRef<'_>) -> Option<u128> {
    if op.operand(0) == op.operand(1) {
        return Some(0);
    }
    let known = |index| uniform_bits(op.cx, op.body, op.operand(index));
    let width = Width::of(op.cx, op.operand_type(0))?;
    let lower = known(0)?;
    let upper = known(1)?;
    let below = if op.is_set(scf::For::is_unsigned) { IntPredicate::Ult } else { IntPredicate::Slt };
    if !width.compare(below, lower, upper) {
        return Some(0);
    }
    let step = known(2).filter(|&step| width.compare(below, 0, step))?;
    Some(width.wrap(upper.wrapping_sub(lower)).div_ceil(step))
}

fn resolve_for(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let trips = trip_count(op).filter(|&trips| trips <= 1)?;
    let mut values = Values::from_slice(&op.operands()[3..]);
    if trips == 1 {
        values.insert(0, op.operand(0));
        values = run_once(rewriter, rewriter.body.region_entry(id, 0)?, &values, id);
    }
    rewriter.replace(id, &values);
    Some(())
}

fn resolve_while(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    let body = &*rewriter.body;
    let before = body.region_entry(op, 0)?;
    let inits = Values::from_slice(body.operands(op));
    let mut condition = *body.operands(body.last_op(before)?).first()?;
    if body.defining_op(condition).is_none() && body.defining_block(condition) == Some(before) {
        condition = inits[body.position(condition)];
    }
    uniform_bits(rewriter.cx, body, condition).filter(|&goes_on| goes_on == 0)?;
    let passed = run_once(rewriter, before, &inits, op);
    rewriter.replace(op, &passed[1..]);
    Some(())
}
