//! Whether an op may run where the program would not have run it.

use cranelift_entity::{EntitySet, SecondaryMap};
use laneflow_analysis::int::IntFact;
use laneflow_ir::dialects::affine::{self, AffineOp, Node};
use laneflow_ir::dialects::llvm::Behaviour;
use laneflow_ir::dialects::memref;
use laneflow_ir::row::{Control, Scalar, Speculation, Traits};
use laneflow_ir::{AttrKind, Body, Context, Def, Footprint, Op, OpRef, Value};

use super::poison::may_be_poison;
use crate::ranges::FunctionRanges;

/// How an op may move, leaving aside what its regions hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mobility {
    /// To wherever its operands are defined.
    Free,
    /// It is a division that is safe only for some operands, or a call that reads memory.
    NeedsProof,
    /// It ends a region, and moves with it.
    WithParent,
    /// Neither it nor an op around it may move.
    Fixed,
}

/// What one walk over one body knows.
pub(super) struct Safety<'a> {
    cx: &'a Context,
    ranges: Option<FunctionRanges<'a>>,
    /// The facts of their results are void.
    moved: EntitySet<Op>,
    /// The values that may be poison where they stand.
    poison_in_place: Option<EntitySet<Value>>,
    /// The values that may be poison once they have left their guards.
    poison_anywhere: Option<EntitySet<Value>>,
    /// By parameter: whether anything could give it a range.
    is_tested: SecondaryMap<Value, Option<bool>>,
    wants_ranges: bool,
    /// By loop: the memory that the ops in it write.
    written: SecondaryMap<Op, Option<Footprint>>,
}

impl<'a> Safety<'a> {
    pub fn new(cx: &'a Context, ranges: Option<FunctionRanges<'a>>) -> Self {
        let (moved, is_tested) = (EntitySet::new(), SecondaryMap::new());
        Self {
            cx,
            ranges,
            moved,
            poison_in_place: None,
            poison_anywhere: None,
            is_tested,
            written: SecondaryMap::new(),
            wants_ranges: false,
        }
    }

    /// Whether a division stayed for want of a range that a new solve may find.
    pub fn wants_ranges(&self) -> bool {
        self.wants_ranges
    }

    pub fn note_moved(&mut self, op: Op) {
        if self.ranges.is_some() {
            self.moved.insert(op);
        }
    }

    pub fn mobility(&self, body: &Body, op: Op) -> Mobility {
        let op = body.op(self.cx, op);
        let def = op.def();
        if Behaviour::of_call(op).is_some_and(|call| call.is_speculatable) && !op.has_side_effect() {
            return if op.reads().is_empty() { Mobility::Free } else { Mobility::NeedsProof };
        }
        if op.is_convergent() || !op.own_effects().is_empty() {
            return Mobility::Fixed;
        }
        match (def.control, def.speculation) {
            (Control::Yield, _) => Mobility::WithParent,
            _ if def.has(Traits::TERMINATOR) => Mobility::Fixed,
            (Control::For, _) if surely_ends(op) => Mobility::Free,
            _ if op.is(&memref::DIM) && names_a_dimension(op) => Mobility::Free,
            _ if has_unsafe_affine_divisor(op) => Mobility::Fixed,
            (Control::IndexSwitch | Control::Execute, _) | (_, Speculation::Always) => Mobility::Free,
            (_, Speculation::UnsignedDivision | Speculation::SignedDivision) => {
                if has_safe_constant_divisor(op) {
                    Mobility::Free
                } else {
                    Mobility::NeedsProof
                }
            }
            _ => Mobility::Fixed,
        }
    }

    /// Whether no branch of the op, or of one in it, can be on poison.
    pub fn steers_safely(&mut self, body: &Body, op: Op) -> bool {
        let steering = |op: Op| match body.def(op).control {
            Control::For => &body.operands(op)[..3],
            Control::If | Control::IndexSwitch => body.operands(op),
            _ => &[],
        };
        body.regions(op).is_empty() || {
            let poison = self.poison_anywhere.get_or_insert_with(|| may_be_poison(self.cx, body, |_| None));
            !std::iter::once(op).chain(body.walk_within(op)).flat_map(steering).any(|&value| poison.contains(value))
        }
    }

    /// Whether an op that [needs proof](Mobility::NeedsProof) may run just before the loop `place`.
    pub fn is_proved(&mut self, body: &Body, op: Op, place: Op, is_defined: impl Fn(Value) -> bool) -> bool {
        let (cx, read) = (self.cx, body.op(self.cx, op).reads());
        if read.is_empty() {
            return self.divides_safely(body, op, place, is_defined);
        }
        let find = || body.walk_within(place).map(|inner| body.op(cx, inner).writes()).collect();
        !self.written[place].get_or_insert_with(find).intersects(read)
    }

    /// Whether a division is sure to be defined just before `place`.
    fn divides_safely(&mut self, body: &Body, division: Op, place: Op, is_defined: impl Fn(Value) -> bool) -> bool {
        let (dividend, divisor) = (body.operands(division)[0], body.operands(division)[1]);
        let mut range = |value| is_defined(value).then(|| self.range_before(body, place, value))?;
        let Some(divisor) = range(divisor).filter(|divisor| !may_be(divisor, |_| 0)) else { return false };
        body.def(division).speculation == Speculation::UnsignedDivision
            || !may_be(divisor, |_| -1)
            || range(dividend).is_some_and(|dividend| !may_be(dividend, |width| i128::MIN >> (128 - width.min(128))))
    }

    /// A range that holds of whatever the value is at `place`, so none if it may be poison.
    fn range_before(&mut self, body: &Body, place: Op, value: Value) -> Option<&'a IntFact> {
        let has_moved = body.defining_op(value).is_some_and(|op| self.moved.contains(op));
        match self.ranges.filter(|_| !has_moved) {
            Some(ranges) => Some(ranges.fact_before(place, value)).filter(|_| !self.may_be_poison(body, value)),
            None => {
                self.wants_ranges = self.wants_ranges || self.may_have_range(body, value);
                None
            }
        }
    }

    /// Only a test or an attribute can bound a parameter. Most divisors are parameters with neither.
    fn may_have_range(&mut self, body: &Body, value: Value) -> bool {
        let is_parameter = body.entry().is_some_and(|entry| body.value_def(value) == Def::Argument(entry));
        let tests = |op: Op| {
            let def = body.def(op);
            matches!(def.meaning, Some(Scalar::CmpI | Scalar::And | Scalar::Or | Scalar::Xor))
                || !matches!(def.control, Control::None | Control::For | Control::Call | Control::Return)
        };
        !is_parameter
            || body.prop(body.root(), "arg_attrs").is_some()
            || *self.is_tested[value].get_or_insert_with(|| body.users(value).any(tests))
    }

    fn may_be_poison(&mut self, body: &Body, value: Value) -> bool {
        let ranges = |op| self.ranges.filter(|_| !self.moved.contains(op));
        self.poison_in_place.get_or_insert_with(|| may_be_poison(self.cx, body, ranges)).contains(value)
    }
}

/// Whether the fact allows a signed number, which depends on the width.
fn may_be(fact: &IntFact, number: impl Fn(u32) -> i128) -> bool {
    match fact {
        IntFact::Within(range) => range.contains(number(range.width()) as u64),
        IntFact::Wide(range) => (range.ends().0..=range.ends().1).contains(&number(range.width())),
        _ => true,
    }
}

fn has_safe_constant_divisor(op: OpRef<'_>) -> bool {
    let ty = op.cx.element(op.result_type());
    let (Some(constant), Some(width @ 1..=128)) = (op.body.constant(op.operand(1)), op.cx.int_width(ty)) else {
        return false;
    };
    let (ones, is_signed) = (u128::MAX >> (128 - width), op.def().speculation == Speculation::SignedDivision);
    let is_safe = |bits: u128| bits & ones != 0 && !(is_signed && bits & ones == ones);
    match &op.cx[constant] {
        AttrKind::Int(number, _) => is_safe(*number as u128),
        AttrKind::Dense(dense) => dense.ty() == op.result_type() && dense.stored().all(is_safe),
        _ => false,
    }
}

/// Whether the index of a `memref.dim` is a constant below the rank.
fn names_a_dimension(op: OpRef<'_>) -> bool {
    let index = op.body.constant(op.operand(1)).and_then(|index| usize::try_from(op.cx.as_int(index)?).ok());
    index.zip(op.cx.shape(op.operand_type(0))).is_some_and(|(index, shape)| index < shape.len())
}

/// Whether the op applies an affine map that divides by anything but a positive number.
fn has_unsafe_affine_divisor(op: OpRef<'_>) -> bool {
    /// Whether an expression is a positive number, or `None` if it divides unsafely.
    fn is_positive(node: Node<Option<bool>>) -> Option<bool> {
        match node {
            Node::Constant(number) => Some(number > 0),
            Node::Dim(_) | Node::Symbol(_) => Some(false),
            Node::Negate(inner) => inner.map(|_| false),
            Node::Binary(AffineOp::Add | AffineOp::Sub | AffineOp::Mul, lhs, rhs) => lhs.and(rhs).map(|_| false),
            Node::Binary(_, lhs, rhs) => (rhs == Some(true)).then_some(lhs?).map(|_| false),
        }
    }
    let applies_map = op.is(&affine::APPLY) || op.is(&affine::MIN) || op.is(&affine::MAX);
    let map = applies_map.then(|| affine::map_of(op, "map")).flatten();
    map.is_some_and(|map| map.results().iter().any(|result| result.fold(is_positive).is_none()))
}

/// Whether a counted loop's counter is sure to reach the upper bound without wrapping.
fn surely_ends(op: OpRef<'_>) -> bool {
    let constant = |index| op.cx.as_int(op.body.constant(op.operand(index))?);
    let fits = |number: i128| op.cx.wrap(number, op.operand_type(0)) == number;
    match (constant(1), constant(2)) {
        (_, Some(1)) => true,
        (Some(upper @ 0..), Some(step @ 1..)) => fits(i128::from(upper) + i128::from(step)),
        _ => false,
    }
}
