//! Which values a function's own ops may make poison. What it is passed, and what it loads, is taken to be defined.

use cranelift_entity::EntitySet;
use laneflow_analysis::int::{Binary, IntOp};
use laneflow_ir::dialects::{llvm, ub};
use laneflow_ir::flow::{IntRange, int_op};
use laneflow_ir::row::{Control, Scalar, Traits};
use laneflow_ir::{Body, Context, Op, OpRef, Value};

use crate::ranges::FunctionRanges;

/// The values that may be poison. `ranges` gives the facts that still hold at an op.
pub(super) fn may_be_poison<'a>(
    cx: &Context,
    body: &Body,
    ranges: impl Fn(Op) -> Option<FunctionRanges<'a>>,
) -> EntitySet<Value> {
    let sources = body.walk().filter(|&op| makes_poison(body.op(cx, op), ranges(op)));
    let mut pending: Vec<Value> = sources.flat_map(|op| body.results(op)).collect();
    let (mut poison, mut reached) = (EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        if !poison.insert(value) {
            continue;
        }
        for user in body.users(value).filter(|&user| !body.is(user, &llvm::FREEZE)) {
            let leaves = body.def(user).has(Traits::TERMINATOR) && body.successors(user).len() == 0;
            let op = body.parent(user).filter(|_| leaves).unwrap_or(user);
            if op != body.root() && reached.insert(op) {
                pending.extend(outputs(body, op));
            }
        }
    }
    poison
}

/// Every value that an operand of the op may flow into.
fn outputs(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    let entries = body.regions(op).iter().filter_map(|&region| body.blocks(region).first().copied());
    let blocks = entries.chain(body.successors(op).map(|(block, _)| block));
    let counters = usize::from(body.def(op).control == Control::For);
    body.results(op).chain(blocks.flat_map(move |block| body.arguments(block).iter().skip(counters).copied()))
}

/// Whether the op may give poison, or an undefined value, when no operand is one.
fn makes_poison(op: OpRef<'_>, ranges: Option<FunctionRanges<'_>>) -> bool {
    let operands = || ranges.and_then(|ranges| ranges.operand(op.id, 0).zip(ranges.operand(op.id, 1)));
    let promises = |name| op.prop(name).is_some_and(|value| op.cx.as_int(value) != Some(0));
    let has_flags = |name, flags: [&str; 2]| flags.iter().any(|flag| op.has_flag(name, flag));
    if ["isExact", "isDisjoint", "nonNeg", "is_zero_poison", "is_int_min_poison"].into_iter().any(promises) {
        return true;
    }
    if op.is(&llvm::CALL_INTRINSIC) {
        // A result with a range is a register that the hardware keeps within it.
        let is_defined = |call: llvm::Behaviour| call.never_makes_poison || call.range.is_some();
        return !llvm::Behaviour::of_call(op).is_some_and(is_defined) || has_flags("fastmathFlags", ["nnan", "ninf"]);
    }
    match (int_op(op), op.def().meaning) {
        (Some(IntOp::Binary(binary)), _) => !is_total(binary, operands(), constant_amount(op)),
        (_, Some(Scalar::FloatToSigned | Scalar::FloatToUnsigned)) => true,
        (_, Some(_)) => {
            has_flags("overflowFlags", ["nsw", "nuw"])
                || ["fastmath", "fastmathFlags"].into_iter().any(|name| has_flags(name, ["nnan", "ninf"]))
        }
        (Some(IntOp::Rearrange(sources)), _) => {
            let picks_nothing = |name| op.ints(name).is_some_and(|positions| positions.contains(&-1));
            op.operands().len() > sources as usize || picks_nothing("mask") || picks_nothing("static_position")
        }
        _ => op.is(&ub::POISON) || op.is(&llvm::POISON) || op.is(&llvm::UNDEF),
    }
}

/// Whether the second operand is a constant below the width.
fn constant_amount(op: OpRef<'_>) -> bool {
    let amount = op.operands().get(1).and_then(|&amount| op.cx.as_int(op.body.constant(amount)?));
    amount.is_some_and(|amount| op.cx.int_width(op.operand_type(1)).is_some_and(|w| (0..w.into()).contains(&amount)))
}

/// Whether an op gives no poison for any operands within the ranges.
fn is_total(op: Binary, operands: Option<(IntRange, IntRange)>, has_small_amount: bool) -> bool {
    let shifts_within = || has_small_amount || operands.is_some_and(|(a, b)| b.unsigned_max() < a.width().into());
    let wrap = match op {
        Binary::Shl(_) | Binary::ShrS | Binary::ShrU if !shifts_within() => return false,
        Binary::Add(wrap) | Binary::Sub(wrap) | Binary::Mul(wrap) | Binary::Shl(wrap) if wrap.nsw() || wrap.nuw() => {
            wrap
        }
        _ => return true,
    };
    // Each of these ops overflows first at the ends of the intervals.
    let ends = |range: IntRange| {
        let ones = u64::MAX >> (64 - range.width());
        let signed = [range.signed_min() as u64 & ones, range.signed_max() as u64 & ones];
        let unsigned = [range.unsigned_min(), range.unsigned_max()];
        signed.into_iter().filter(|_| wrap.nsw()).chain(unsigned.into_iter().filter(|_| wrap.nuw()))
    };
    operands.is_some_and(|(a, b)| ends(a).all(|x| ends(b).all(|y| op.evaluate(x, y, a.width()).is_some())))
}
