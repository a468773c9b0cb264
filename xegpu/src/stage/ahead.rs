//! Computing, in one step of an `scf.for`, the addresses that a later step will load from.

use laneflow_ir::dialects::{arith, scf};
use laneflow_ir::row::{IntPredicate, Speculation, Traits};
use laneflow_ir::{Block, Body, Builder, Context, Def, NewOp, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The parts of an `scf.for`.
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

    /// Adds carried values that start as `first`, and returns their arguments. [`Self::hand_on`] must follow.
    pub fn carry(&mut self, b: &mut Builder<'_>, first: &[Value]) -> Vec<Value> {
        let (old, region) = (self.op, b.body.take_region(b.body.regions(self.op)[0]));
        let (operands, types) = (b.body.operands(old), b.body.types(b.body.results(old).chain(first.iter().copied())));
        let new = NewOp::like(b.body, old).operands(operands[..3].iter().copied());
        let new = new.group(operands[3..].iter().chain(first).copied()).results(types).region(region);
        self.op = b.before(old).op(new);
        let results: Vec<Value> = b.body.results(self.op).take(b.body.results(old).len()).collect();
        b.body.replace(old, &results);
        first.iter().map(|&value| b.body.add_argument(self.block, b.ty(value), b.loc)).collect()
    }

    /// Gives the values that [`Self::carry`] added their next ones.
    pub fn hand_on(&mut self, b: &mut Builder<'_>, next: &[Value]) {
        let (old, new) =
            (self.end, NewOp::new(&scf::YIELD).group(b.body.operands(self.end).iter().chain(next).copied()));
        self.end = b.before(old).op(new);
        b.body.erase(old);
    }
}

fn can_run_ahead(cx: &Context, body: &Body, op: Op) -> bool {
    let divisor = || body.constant(body.operands(op)[1]).and_then(|divisor| cx.as_int(divisor));
    let def = body.def(op);
    let is_safe = match def.speculation {
        Speculation::Always => true,
        Speculation::UnsignedDivision | Speculation::SignedDivision => divisor() > Some(0),
        _ => false,
    };
    is_safe && def.effects.is_empty() && !def.has(Traits::CONVERGENT) && body.regions(op).is_empty()
}

impl Slice {
    /// The slice with what `values` depend on, if that can run ahead.
    pub fn with(&self, cx: &Context, body: &Body, repeated: &Loop, mut values: Vec<Value>) -> Option<Self> {
        let mut slice = self.clone();
        while let Some(value) = values.pop() {
            match body.value_def(value) {
                _ if body.defining_block(value) != Some(repeated.block) => {}
                Def::Result(op) if !can_run_ahead(cx, body, op) => return None,
                Def::Result(op) if slice.ops.insert(op) => values.extend(body.operands(op)),
                Def::Result(_) => {}
                Def::Argument(_) => {
                    if let Some(carried) =
                        body.position(value).checked_sub(1).filter(|new| !slice.carried.contains(new))
                    {
                        slice.carried.push(carried);
                        values.push(body.operands(repeated.end)[carried]);
                    }
                }
            }
        }
        Some(slice)
    }

    /// Builds the state of the loop's first step.
    pub fn start(&self, b: &mut Builder<'_>, repeated: &Loop) -> Ahead {
        let operands = b.body.operands(repeated.op).to_vec();
        let is_unsigned = b.body.prop(repeated.op, "unsignedCmp").is_some();
        let exists =
            b.compare(if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt }, operands[0], operands[1]);
        Ahead {
            exists,
            counter: operands[0],
            carried: self.carried.iter().map(|carried| operands[3 + carried]).collect(),
        }
    }

    /// Builds one step of the slice, and the state of the next.
    pub fn step(&self, b: &mut Builder<'_>, repeated: &Loop, now: &Ahead) -> (Step, Ahead) {
        let arguments = b.body.arguments(repeated.block);
        let carried = self.carried.iter().map(|carried| arguments[1 + carried]).zip(now.carried.iter().copied());
        let mut step = Step(carried.chain([(arguments[0], now.counter)]).collect());
        for op in b.body.ops(repeated.block).filter(|op| self.ops.contains(op)).collect::<Vec<_>>() {
            let mut new =
                NewOp::mapped(b.body, op, |operand| step.get(operand)).results(b.body.types(b.body.results(op)));
            // Past the last step, a promise that nothing overflows no longer holds.
            if b.body.def(op).prop_index("overflowFlags").is_some() {
                new.set_prop("overflowFlags", None);
            }
            let copy = b.op(new);
            step.0.extend(b.body.results(op).zip(b.body.results(copy)));
        }
        let (end, stride) = (b.body.operands(repeated.op)[1], b.body.operands(repeated.op)[2]);
        // The distance to the end is exact as an unsigned number, where the next counter might overflow.
        let left = b.binary(&arith::SUBI, end, now.counter);
        let goes_on = b.compare(IntPredicate::Ugt, left, stride);
        let next = Ahead {
            exists: b.binary(&arith::ANDI, now.exists, goes_on),
            counter: b.add(now.counter, stride),
            carried: self.carried.iter().map(|&carried| step.get(b.body.operands(repeated.end)[carried])).collect(),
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
