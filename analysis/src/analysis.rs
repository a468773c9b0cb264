//! What an analysis states: a lattice and a transfer function.

use crate::graph::Cell;
use crate::{Bounds, Func, Host, Lattice, Op, Trip, Value};

/// An analysis whose facts flow from operands to results.
///
/// Only [`unknown`](Self::unknown) and [`transfer`](Self::transfer) are needed. The other methods let the facts
/// decide which code can run, and sharpen facts under conditions.
pub trait Forward<H: Host>: Sync {
    /// What is known of a value.
    type Fact: Lattice;

    /// The fact of a value that comes from where the analysis cannot see.
    fn unknown(&self, host: &H, func: Func, value: Value) -> Self::Fact;

    /// Computes the facts of the results of an op that can run. A result that is not set is unknown.
    ///
    /// An operand may be bottom: it has not been seen to be computed.
    fn transfer(&self, host: &H, func: Func, op: Op, cx: &mut Facts<'_, Self::Fact>);

    /// What remains of an integer's fact where `test` holds, or `None` if it cannot hold.
    fn assume(&self, fact: &Self::Fact, _test: Test<'_>) -> Option<Self::Fact> {
        Some(fact.clone())
    }

    /// The part that an op with one result plays in conditions and loops.
    fn role(&self, _host: &H, _func: Func, _op: Op) -> Role {
        Role::Plain
    }

    /// Sharpens the operands of a [`Role::Test`] op, given that its result is within `result`.
    ///
    /// Here `cx.set(i, ..)` sets the fact of operand `i`. One that is not set stays as it is.
    fn refine(&self, _host: &H, _func: Func, _op: Op, _result: &Self::Fact, _cx: &mut Facts<'_, Self::Fact>) {}

    /// Whether a counted loop can make this move.
    fn may_take(&self, _trip: Trip, _bounds: Bounds<&Self::Fact>) -> bool {
        true
    }

    /// The fact of a loop's counter over all trips, or `None` if it is unknown.
    fn counter(&self, _bounds: Bounds<&Self::Fact>) -> Option<Self::Fact> {
        None
    }

    /// The fact of `initial` plus one addend for each trip so far, whenever a counted loop goes round again.
    ///
    /// It stands in for the result of a [`Role::Sum`] op that adds to a carried value, which then needs no widening.
    fn partial_sums(
        &self,
        _bounds: Bounds<&Self::Fact>,
        _initial: &Self::Fact,
        _addend: &Self::Fact,
    ) -> Option<Self::Fact> {
        None
    }
}

/// An analysis whose facts, called demands, flow from uses to definitions.
pub trait Backward<H: Host>: Sync {
    /// What the uses of a value ask of it.
    type Fact: Lattice;

    /// The demand of a use that the analysis cannot see: that of an open function's callers on what it returns.
    fn unknown(&self, host: &H, func: Func, value: Value) -> Self::Fact;

    /// Makes an op's demands on its operands. It runs at least once on every op that can run, with or without results.
    fn transfer(&self, host: &H, func: Func, op: Op, cx: &mut Demands<'_, Self::Fact>);

    /// The demand on a value that steers control: a condition, a selector or a loop's bound.
    fn condition(&self, host: &H, func: Func, value: Value) -> Self::Fact {
        self.unknown(host, func, value)
    }
}

/// What a branch learns about an integer. Numbers are cut to the integer's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Test<'a> {
    /// It is this number.
    Is(u64),
    /// It is none of these.
    IsNot(&'a [u64]),
}

/// The part that an op plays in conditions and loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// None.
    Plain,
    /// Its result is exact, so no condition sharpens it.
    Constant,
    /// Its result tells something about its operands: see [`Forward::refine`].
    Test,
    /// It gives operand 1 where operand 0 is not zero and operand 2 elsewhere. Each is refined by that condition,
    /// and may be bottom when it is never chosen.
    Select,
    /// It adds its two operands: see [`Forward::partial_sums`].
    Sum,
}

/// The inputs and outputs of a forward transfer function.
pub struct Facts<'a, F> {
    pub(crate) facts: &'a [F],
    pub(crate) operands: &'a [Cell],
    pub(crate) outputs: &'a mut [Option<F>],
}

impl<'a, F> Facts<'a, F> {
    /// The fact of an operand at this op.
    pub fn operand(&self, index: usize) -> &'a F {
        &self.facts[self.operands[index].index()]
    }

    /// The facts of all operands at this op.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = &'a F> + use<'a, F> {
        let facts = self.facts;
        self.operands.iter().map(move |cell| &facts[cell.index()])
    }

    /// The number of facts that can be set.
    pub fn result_count(&self) -> usize {
        self.outputs.len()
    }

    /// Sets the fact of a result.
    pub fn set(&mut self, index: usize, fact: F) {
        self.outputs[index] = Some(fact);
    }
}

/// The inputs and outputs of a backward transfer function.
pub struct Demands<'a, F> {
    pub(crate) facts: &'a [F],
    pub(crate) operands: &'a [Cell],
    pub(crate) results: &'a [Cell],
    pub(crate) demands: &'a mut Vec<(Cell, F)>,
}

impl<'a, F: Clone> Demands<'a, F> {
    /// The demand on a result so far.
    pub fn result(&self, index: usize) -> &'a F {
        &self.facts[self.results[index].index()]
    }

    /// The demands on all results so far.
    pub fn results(&self) -> impl ExactSizeIterator<Item = &'a F> + use<'a, F> {
        let facts = self.facts;
        self.results.iter().map(move |cell| &facts[cell.index()])
    }

    /// The number of operands.
    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// Adds to the demand on an operand.
    pub fn demand(&mut self, index: usize, fact: F) {
        self.demands.push((self.operands[index], fact));
    }

    /// Adds to the demand on every operand.
    pub fn demand_each(&mut self, fact: F) {
        self.demands.extend(self.operands.iter().map(|&cell| (cell, fact.clone())));
    }
}
