//! `scf` loops and choices. A value that these leave unused is removed with the other dead ones.

use laneflow_ir::dialects::scf;
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::Control;
use laneflow_ir::{Block, Body, NewOp, Op, Point, Value};

use super::arithmetic::negated;
use super::edit::Edit;
use crate::fold::is_number;
use crate::simplify::decided::trip_count;

pub(super) fn rewrite(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    match rewriter.body.def(op).control {
        Control::For => counted(rewriter, op),
        Control::While => conditional(rewriter, op),
        _ => choose_results(rewriter, op)
            .or_else(|| drop_empty_else(rewriter.body, op))
            .or_else(|| swap_arms(rewriter, op))
            .or_else(|| join_next(rewriter, op)),
    }
}

/// The block of an op's region, and its terminator.
fn arm(body: &Body, op: Op, region: usize) -> Option<(Block, Op)> {
    let block = body.region_entry(op, region)?;
    Some((block, body.last_op(block)?))
}

/// Replaces the first of each pair by the second. `None` if none had a use.
fn forward(rewriter: &mut Rewriter<'_>, mut pairs: Vec<(Value, Value)>) -> Option<()> {
    pairs.retain(|&(old, _)| rewriter.body.is_used(old));
    pairs.iter().for_each(|&(old, new)| rewriter.replace_uses(old, new));
    (!pairs.is_empty()).then_some(())
}

/// Carried values that never change, and results that the last trip gives from outside the loop.
fn counted(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    let body = &*rewriter.body;
    let (block, end) = arm(body, op, 0)?;
    let mut pairs = Vec::new();
    let runs = trip_count(body.op(rewriter.cx, op)).is_some_and(|trips| trips > 0);
    for (position, result) in body.results(op).enumerate() {
        let init = body.operands(op)[3 + position];
        let argument = body.arguments(block)[1 + position];
        let next = body.operands(end)[position];
        if next == argument || next == init {
            pairs.extend([(argument, init), (result, init)]);
        } else if runs && body.defining_block(next) != Some(block) {
            pairs.push((result, next));
        }
    }
    forward(rewriter, pairs)
}

/// The same for `scf.while`.
fn conditional(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    let body = &*rewriter.body;
    let (before, condition) = arm(body, op, 0)?;
    let (after, end) = arm(body, op, 1)?;
    let mut pairs = Vec::new();
    let passed = &body.operands(condition)[1..];
    for ((&value, &argument), result) in passed.iter().zip(body.arguments(after)).zip(body.results(op)) {
        if body.defining_block(value) != Some(before) {
            pairs.extend([(argument, value), (result, value)]);
        }
    }
    for ((&argument, &init), &next) in body.arguments(before).iter().zip(body.operands(op)).zip(body.operands(end)) {
        let is_handed_on = body.defining_op(next).is_none() && body.defining_block(next) == Some(after);
        if next == init || is_handed_on && passed[body.position(next)] == argument {
            pairs.push((argument, init));
        }
    }
    forward(rewriter, pairs)
}

/// A result that both arms take from outside is a `select`.
fn choose_results(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    let cx = rewriter.cx;
    let mut pairs = Vec::new();
    let arms = [arm(rewriter.body, op, 0)?, arm(rewriter.body, op, 1)?];
    for (position, result) in rewriter.body.results(op).enumerate() {
        let body = &*rewriter.body;
        let outside =
            |(block, end)| Some(body.operands(end)[position]).filter(|&v| body.defining_block(v) != Some(block));
        let ([Some(a), Some(b)], true) = (arms.map(outside), body.is_used(result)) else { continue };
        let ty = body.ty(result);
        let condition = body.operands(op)[0];
        if a == b {
            pairs.push((result, a));
        } else if is_number(cx, if cx.vector_shape(ty).is_some() { cx.element(ty) } else { ty }) {
            pairs.push((result, rewriter.select(condition, a, b)));
        }
    }
    forward(rewriter, pairs)
}

fn drop_empty_else(body: &mut Body, op: Op) -> Option<()> {
    let (block, end) = arm(body, op, 1)?;
    (body.results(op).len() == 0 && body.first_op(block) == Some(end))
        .then(|| body.retain_blocks(body.regions(op)[1], |_| false))
}

fn swap_arms(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let opposite = negated(op, op.operand(0)).filter(|_| op.body.region_entry(id, 1).is_some())?;
    let new = NewOp::like(op.body, id).operand(opposite);
    let regions = [1, 0].map(|index| op.body.regions(id)[index]);
    let [then, otherwise] = regions.map(|region| rewriter.body.take_region(region));
    Edit::instead(rewriter.body.op(rewriter.cx, id), new.region(then).region(otherwise)).apply(rewriter, id);
    Some(())
}

/// Takes in the following `scf.if` on the same condition, if neither has results or an `else`.
fn join_next(rewriter: &mut Rewriter<'_>, op: Op) -> Option<()> {
    let body = &mut *rewriter.body;
    let next = body.next_op(op)?;
    let is_plain = |op| body.is(op, &scf::IF) && body.region_entry(op, 1).is_none() && body.attrs(op).is_none();
    (is_plain(op) && is_plain(next) && body.operands(op) == body.operands(next)).then_some(())?;
    let ((_, end), (block, last)) = (arm(body, op, 0)?, arm(body, next, 0)?);
    while let Some(inner) = body.first_op(block).filter(|&inner| inner != last) {
        body.place(inner, Point::Before(end));
    }
    rewriter.erase(next);
    rewriter.revisit(op);
    Some(())
}
