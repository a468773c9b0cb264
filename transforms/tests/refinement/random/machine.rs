//! Runs integer programs, and records what they pass to functions without a body.

use laneflow_ir::dialects::{llvm, ub};
use laneflow_ir::row::Control;
use laneflow_ir::{AttrKind, Block, BodyId, Context, Module, OpRef, Symbols};

use super::scalars::{self, ones, signed};

/// A zero-extended pattern, or `None` for poison.
pub type Number = Option<u128>;

/// Why a run did not end.
#[derive(Debug)]
pub enum Stop {
    Undefined,
    OutOfFuel,
}

type Run<T = Vec<Number>> = Result<T, Stop>;

pub struct Machine<'a> {
    cx: &'a Context,
    module: &'a Module,
    symbols: Symbols,
    fuel: u32,
    seen: Vec<Number>,
}

struct Frame {
    function: BodyId,
    values: Vec<Number>,
}

impl<'a> Machine<'a> {
    /// A machine that gives up after `fuel` ops.
    pub fn new(cx: &'a Context, module: &'a Module, fuel: u32) -> Self {
        let symbols = Symbols::new(cx, module).unwrap();
        Self { cx, module, symbols, fuel, seen: Vec::new() }
    }

    /// What `@main` shows for these arguments.
    pub fn run(mut self, arguments: [Number; 3]) -> Run {
        let is_main = |&id: &BodyId| self.module.root(self.cx, id).str("sym_name") == Some("main");
        let main = self.module.functions(self.module.top()).into_iter().find(is_main).unwrap();
        let results = self.call(main, arguments.to_vec())?;
        Ok([self.seen, results].concat())
    }

    fn call(&mut self, function: BodyId, arguments: Vec<Number>) -> Run {
        let body = &self.module[function];
        let Some(entry) = body.entry() else {
            self.seen.extend(arguments);
            return Ok(Vec::new());
        };
        self.region(&mut Frame { function, values: vec![None; body.value_count()] }, entry, arguments)
    }

    /// Runs up to the op that leaves the region, and gives its operands.
    fn region(&mut self, frame: &mut Frame, mut block: Block, mut passed: Vec<Number>) -> Run {
        let body = &self.module[frame.function];
        loop {
            body.arguments(block).iter().zip(&passed).for_each(|(v, &n)| frame.values[v.as_u32() as usize] = n);
            for op in body.ops(block).map(|op| body.op(self.cx, op)).collect::<Vec<_>>() {
                self.fuel = self.fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
                let operands: Vec<Number> = op.operands().iter().map(|v| frame.values[v.as_u32() as usize]).collect();
                let successor = match op.def().control {
                    Control::Return | Control::Yield | Control::Condition => return Ok(operands),
                    Control::Branch => 0,
                    Control::CondBranch => usize::from(steering(operands[0])? == 0),
                    _ => {
                        let results = self.results(frame, op, operands)?;
                        op.results().zip(results).for_each(|(v, n)| frame.values[v.as_u32() as usize] = n);
                        continue;
                    }
                };
                let (target, positions) = body.successor_ranges(op.id).nth(successor).unwrap();
                (block, passed) = (target, operands[positions].to_vec());
            }
        }
    }

    fn results(&mut self, frame: &mut Frame, op: OpRef<'_>, operands: Vec<Number>) -> Run {
        let function = frame.function;
        let entry = |index| op.body.region_entry(op.id, index);
        match (op.def().control, op.def().meaning) {
            (_, Some(meaning)) => Ok(vec![scalars::evaluate(op, meaning, &operands)?]),
            (Control::Call, _) => {
                self.call(self.symbols.callee(self.cx, self.module, function, op.id).unwrap(), operands)
            }
            (Control::If, _) => {
                let taken = entry(usize::from(steering(operands[0])? == 0));
                taken.map_or(Ok(Vec::new()), |block| self.region(frame, block, Vec::new()))
            }
            (Control::Execute, _) => self.region(frame, entry(0).unwrap(), Vec::new()),
            (Control::For, _) => self.count(frame, op, operands),
            (Control::While, _) => self.repeat(frame, [0, 1].map(|index| entry(index).unwrap()), operands),
            _ if op.is(&llvm::FREEZE) => Ok(vec![operands[0].or(Some(0))]),
            _ if op.is(&ub::POISON) => Ok(vec![None]),
            _ => match op.body.constant(op.result()).map(|constant| &self.cx[constant]) {
                Some(&AttrKind::Int(n, ty)) => Ok(vec![Some(n as u128 & ones(self.cx.int_width(ty).unwrap()))]),
                _ => panic!("cannot run {}", op.name()),
            },
        }
    }

    fn count(&mut self, frame: &mut Frame, op: OpRef<'_>, operands: Vec<Number>) -> Run {
        let width = self.cx.int_width(op.operand_type(0)).unwrap();
        let block = op.body.region_entry(op.id, 0).unwrap();
        let lower = steering(operands[0])?;
        let upper = steering(operands[1])?;
        let step = steering(operands[2])?;
        if signed(step, width) <= 0 {
            return Err(Stop::Undefined);
        }
        // Flipping the sign bit turns the signed order into the unsigned one.
        let flip = if op.prop("unsignedCmp").is_some() { 0 } else { 1 << (width - 1) };
        let mut counters = (lower ^ flip..upper ^ flip).step_by(step as usize);
        counters.try_fold(operands[3..].to_vec(), |carried, counter| {
            self.region(frame, block, [vec![Some(counter ^ flip)], carried].concat())
        })
    }

    fn repeat(&mut self, frame: &mut Frame, [before, after]: [Block; 2], mut carried: Vec<Number>) -> Run {
        loop {
            let mut passed = self.region(frame, before, carried)?;
            if steering(passed.remove(0))? == 0 {
                return Ok(passed);
            }
            carried = self.region(frame, after, passed)?;
        }
    }
}

/// A branch on poison is undefined.
fn steering(number: Number) -> Run<u128> {
    number.ok_or(Stop::Undefined)
}
