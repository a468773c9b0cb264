//! Computing, in one step of an `scf.for`, the addresses that a later step will load from.

use laneflow_ir::dialects::{arith, scf};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Block, Body, Builder, Context, Def, NewOp, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::{can_speculate, speculate};

/// The part of a loop that some values depend on. It can run any number of steps ahead, even past the last.
#[derive(Clone, Default)]
pub(super) struct Slice {
    ops: FxHashSet<Op>,
    /// The positions among the loop's carried values.
    carried: Vec<usize>,
}

/// Where the slice has got to.
#[derive(Clone)]
pub(super) struct Ahead {
    /// Whether the loop has such a step.
    pub exists: Value,
    counter: Value,
    carried: Vec<Value>,
}

/// What stands for each value of the slice in one step.
pub(super) struct Step(FxHashMap<Value, Value>);

impl Step {
    pub fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }
}

/// An `scf.for`, its block and its yield.
pub(super) struct Loop {
    pub op: Op,
    pub block: Block,
    pub end: Op,
}

impl Loop {
    pub fn of(body: &Body, op: Op) -> Option<Self> {
        let block = body.region_entry(op, 0)?;
        Some(Self { op, block, end: body.last_op(block)? })
    }

    pub fn bounds(&self, cx: &Context, body: &Body) -> scf::For {
        scf::For::of(body.op(cx, self.op)).expect("only counted loops are pipelined")
    }

    fn counter(&self, body: &Body) -> Value {
        body.arguments(self.block)[0]
    }

    /// The carried values as a step gets them.
    pub fn carried<'a>(&self, body: &'a Body) -> &'a [Value] {
        &body.arguments(self.block)[1..]
    }

    /// The carried values as a step hands them on.
    pub fn yielded<'a>(&self, body: &'a Body) -> &'a [Value] {
        body.operands(self.end)
    }

    /// Adds carried values that start as `first`, and returns their arguments. [`Self::hand_on`] must follow.
    pub fn carry(&mut self, b: &mut Builder<'_>, first: &[Value]) -> Vec<Value> {
        let old = self.op;
        let mut longer = self.bounds(b.cx, b.body);
        longer.inits.extend_from_slice(first);
        let region = b.body.take_region(b.body.regions(old)[0]);
        let types = b.body.types(longer.inits.iter().copied());
        let new = longer.op(b.cx).attrs(b.body.attrs(old)).results(types).region(region);
        self.op = b.before(old).op(new);
        let results: Vec<Value> = b.body.results(self.op).take(b.body.results(old).len()).collect();
        b.body.replace(old, &results);
        first.iter().map(|&value| b.body.add_argument(self.block, b.ty(value), b.loc)).collect()
    }

    /// Gives the values that [`Self::carry`] added their next ones.
    pub fn hand_on(&mut self, b: &mut Builder<'_>, next: &[Value]) {
        let old = self.end;
        let new = NewOp::new(&scf::YIELD).group(self.yielded(b.body).iter().chain(next).copied());
        self.end = b.before(old).op(new);
        b.body.erase(old);
    }
}

impl Slice {
    /// The slice with what `values` depend on, if that can run ahead.
    pub fn with(&self, cx: &Context, body: &Body, repeated: &Loop, mut values: Vec<Value>) -> Option<Self> {
        let mut slice = self.clone();
        while let Some(value) = values.pop() {
            match body.value_def(value) {
                _ if body.defining_block(value) != Some(repeated.block) => {}
                Def::Result(op) if !can_speculate(body.op(cx, op)) => return None,
                Def::Result(op) if slice.ops.insert(op) => values.extend(body.operands(op)),
                Def::Result(_) => {}
                Def::Argument(_) => {
                    let carried = body.position(value).checked_sub(1);
                    if let Some(carried) = carried.filter(|new| !slice.carried.contains(new)) {
                        slice.carried.push(carried);
                        values.push(repeated.yielded(body)[carried]);
                    }
                }
            }
        }
        Some(slice)
    }

    /// Builds the state of the loop's first step.
    pub fn start(&self, b: &mut Builder<'_>, repeated: &Loop) -> Ahead {
        let bounds = repeated.bounds(b.cx, b.body);
        Ahead {
            exists: b.compare(bounds.less_than(), bounds.lower, bounds.upper),
            counter: bounds.lower,
            carried: self.carried.iter().map(|&carried| bounds.inits[carried]).collect(),
        }
    }

    /// Builds one step of the slice, and the state of the next.
    pub fn step(&self, b: &mut Builder<'_>, repeated: &Loop, now: &Ahead) -> (Step, Ahead) {
        let arguments = self.carried.iter().map(|&carried| repeated.carried(b.body)[carried]);
        let carried = arguments.zip(now.carried.iter().copied());
        let mut step = Step(carried.chain([(repeated.counter(b.body), now.counter)]).collect());
        for op in b.body.ops(repeated.block).filter(|op| self.ops.contains(op)).collect::<Vec<_>>() {
            speculate(b, op, &mut step.0);
        }
        let scf::For { upper, step: stride, .. } = repeated.bounds(b.cx, b.body);
        // The distance to the end is exact as an unsigned number, where the next counter might overflow.
        let left = b.binary(&arith::SUBI, upper, now.counter);
        let goes_on = b.compare(IntPredicate::Ugt, left, stride);
        let next = Ahead {
            exists: b.binary(&arith::ANDI, now.exists, goes_on),
            counter: b.add(now.counter, stride),
            carried: self.carried.iter().map(|&carried| step.get(repeated.yielded(b.body)[carried])).collect(),
        };
        (step, next)
    }
}

impl Ahead {
    pub fn to_values(&self) -> Vec<Value> {
        [&[self.exists, self.counter], &self.carried[..]].concat()
    }

    pub fn from_values(values: &[Value]) -> Self {
        Self { exists: values[0], counter: values[1], carried: values[2..].to_vec() }
    }
}
