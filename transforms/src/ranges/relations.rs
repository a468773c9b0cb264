//! Comparisons that the way from one operand to the other decides, though their ranges overlap.

use laneflow_analysis::int::{Binary, IntOp, Predicate};
use laneflow_ir::dialects::scf;
use laneflow_ir::flow::int_op;
use laneflow_ir::row::Control;
use laneflow_ir::{Def, Op, OpRef, Value};

use super::FunctionRanges;

/// How many definitions are followed from the two operands together.
const DEPTH: u8 = 3;

/// The outcome of a comparison, if one operand is a bound of the other.
pub(super) fn decide(compare: OpRef<'_>, predicate: Predicate, ranges: FunctionRanges<'_>) -> Option<bool> {
    use Predicate::*;
    let a = compare.operand(0);
    let b = compare.operand(1);
    // Against a constant, ranges have said all that there is to say.
    let varying = |index| ranges.operand(compare.id, index).filter(|range| range.as_constant().is_none());
    let are_natural = varying(0)?.signed_min().min(varying(1)?.signed_min()) >= 0;
    let gap = |signed, low, high| Order { compare, ranges, signed }.gap(low, high, DEPTH);
    let at_least = |signed: bool, low, high, wanted: i128| {
        let holds = |signed| gap(signed, low, high).is_some_and(|gap| gap >= wanted);
        holds(signed) || (are_natural && holds(!signed))
    };
    let less =
        |signed, a, b| at_least(signed, a, b, 1).then_some(true).or_else(|| at_least(signed, b, a, 0).then_some(false));
    match predicate {
        Eq | Ne => {
            let differ = |signed| [(a, b), (b, a)].into_iter().any(|(low, high)| gap(signed, low, high) >= Some(1));
            (differ(true) || differ(false)).then_some(predicate == Ne)
        }
        Slt | Ult => less(predicate == Slt, a, b),
        Sgt | Ugt => less(predicate == Sgt, b, a),
        Sge | Uge => less(predicate == Sge, a, b).map(|less| !less),
        Sle | Ule => less(predicate == Sle, b, a).map(|greater| !greater),
    }
}

/// The signed or the unsigned order of values, where a comparison stands.
#[derive(Clone, Copy)]
struct Order<'a> {
    compare: OpRef<'a>,
    ranges: FunctionRanges<'a>,
    signed: bool,
}

/// Which way a bound lies from a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Above,
    Below,
}

/// A value, and the least distance to it. A negative distance allows it to lie that far on the other side.
type Bound = (Value, i128);

impl Order<'_> {
    /// A number that `high - low` is never below.
    fn gap(self, low: Value, high: Value, depth: u8) -> Option<i128> {
        if low == high {
            return Some(0);
        }
        let depth = depth.checked_sub(1)?;
        let upward = self.bounds(low, Side::Above).into_iter().flatten().map(|(bound, gap)| (bound, high, gap));
        let downward = self.bounds(high, Side::Below).into_iter().flatten().map(|(bound, gap)| (low, bound, gap));
        upward.chain(downward).filter_map(|(low, high, gap)| Some(gap + self.gap(low, high, depth)?)).max()
    }

    fn bounds(self, value: Value, side: Side) -> [Option<Bound>; 2] {
        let body = self.compare.body;
        match body.defining_op(value) {
            Some(id) if body.operands(id).len() == 2 => [0, 1].map(|index| self.operand_bound(id, index, side)),
            Some(_) => [None; 2],
            None => [self.loop_bound(value, side), None],
        }
    }

    fn loop_bound(self, counter: Value, side: Side) -> Option<Bound> {
        let body = self.compare.body;
        let Def::Argument(block) = body.value_def(counter) else { return None };
        let op = OpRef { id: body.block_owner(block)?, ..self.compare };
        if op.def().control != Control::For || body.arguments(block)[0] != counter {
            return None;
        }
        let is_natural = |index| self.ranges.operand(op.id, index).is_some_and(|range| range.signed_min() >= 0);
        let is_signed = !op.is_set(scf::For::is_unsigned);
        // A loop that runs has an upper bound above the lower one.
        let applies = self.signed == is_signed || is_natural(usize::from(!is_signed));
        applies.then(|| if side == Side::Above { (op.operand(1), 1) } else { (op.operand(0), 0) })
    }

    /// An operand of a binary op as a bound of its result.
    fn operand_bound(self, id: Op, index: usize, side: Side) -> Option<Bound> {
        let op = OpRef { id, ..self.compare };
        let (IntOp::Binary(binary), value) = (int_op(op)?, op.operand(index)) else { return None };
        let range = |index| self.ranges.before(self.compare.id, op.operand(index));
        let own = range(index)?;
        let other = range(1 - index)?;
        let (least, most): (i128, i128) = match self.signed {
            true => (other.signed_min().into(), other.signed_max().into()),
            false => (other.unsigned_min().into(), other.unsigned_max().into()),
        };
        let is_natural = !self.signed || own.signed_min() >= 0;
        let distance = match (binary, side) {
            (Binary::Add(wrap), _) => {
                let promised = if self.signed { wrap.nsw() } else { wrap.nuw() };
                (promised || own.adds_exactly(&other, self.signed)).then_some(if side == Side::Above {
                    -most
                } else {
                    least
                })?
            }
            (Binary::Sub(wrap), _) if index == 0 => {
                let promised = if self.signed { wrap.nsw() } else { wrap.nuw() };
                let is_exact = if self.signed { is_natural && least >= 0 } else { most <= own.unsigned_min().into() };
                (promised || is_exact).then_some(if side == Side::Above { least } else { -most })?
            }
            (Binary::MinS, Side::Above) | (Binary::MaxS, Side::Below) if self.signed => 0,
            (Binary::MinU | Binary::And, Side::Above) if is_natural => 0,
            (Binary::MaxU | Binary::Or, Side::Below) if !self.signed || least >= 0 && binary == Binary::Or => 0,
            (Binary::RemU, Side::Above) if is_natural => index as i128,
            (Binary::RemS, Side::Above) if self.signed && is_natural => index as i128,
            (Binary::DivU | Binary::ShrU, Side::Above) if index == 0 && is_natural => 0,
            (Binary::DivS | Binary::ShrS, Side::Above) if index == 0 && self.signed && is_natural => 0,
            _ => return None,
        };
        Some((value, distance))
    }
}
