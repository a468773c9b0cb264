//! LLVM IR as a host of [`laneflow_analysis`]: ranges, constants and liveness, by mapping ops only.
//!
//! ```
//! use laneflow_analysis::{Func, forward, int::Ranges};
//! use laneflow_lowering::llvm::host::Program;
//!
//! let text = "define i32 @f(i32 %x) {\n  %low = and i32 %x, 7\n  ret i32 %low\n}";
//! let program = Program::read(&laneflow_ir::Context::new(), "f.ll", text.as_bytes()).unwrap();
//! let low = program.values(Func(0)).find(|&value| program.value_name(Func(0), value) == "%low").unwrap();
//! assert_eq!(forward(&program, &Ranges).fact(Func(0), low).to_string(), "[0, 7]");
//! ```

mod listing;
mod meaning;
mod raw;
mod read;
mod snapshot;

use laneflow_analysis::int::{IntHost, IntOp, IntRange, WideRange};
use laneflow_analysis::{Block, Control, EffectHost, Func, Host, Op, Target, Value, When};
use laneflow_ir::Loc;

/// A copy of an LLVM module, which holds on to nothing of LLVM's.
///
/// Phis are block parameters. An `invoke`, and any terminator whose condition cannot be stated, is two ops: its
/// effect, then its jumps.
pub struct Program {
    functions: Vec<Function>,
}

#[derive(Default)]
struct Function {
    name: String,
    loc: Option<Loc>,
    is_open: bool,
    blocks: Vec<BasicBlock>,
    ops: Vec<Instruction>,
    /// Parameters, then the results of instructions in order, then constants.
    values: Vec<ValueData>,
    defined_count: usize,
    /// Each instruction, phis included.
    lines: Vec<Line>,
}

#[derive(Default)]
struct BasicBlock {
    parameters: Vec<Value>,
    ops: std::ops::Range<u32>,
}

#[derive(Default)]
struct ValueData {
    name: String,
    width: Option<u32>,
    seed: Option<IntRange>,
    wide_seed: Option<WideRange>,
    line: Option<usize>,
}

struct Line {
    text: String,
    loc: Loc,
}

struct Instruction {
    action: Action,
    operands: Vec<Value>,
    result: Option<Value>,
    line: usize,
}

enum Action {
    Int(IntOp),
    Pure,
    Effect,
    Call(Func),
    Return,
    Jump(Vec<(Block, When, Vec<Value>)>),
}

impl Program {
    fn function(&self, func: Func) -> &Function {
        &self.functions[func.0 as usize]
    }

    fn op(&self, func: Func, op: Op) -> &Instruction {
        &self.function(func).ops[op.0 as usize]
    }

    fn value(&self, func: Func, value: Value) -> &ValueData {
        &self.function(func).values[value.0 as usize]
    }

    fn value_line(&self, func: Func, value: Value) -> Option<&Line> {
        self.value(func, value).line.map(|line| &self.function(func).lines[line])
    }

    /// A function's name, without its `@`.
    pub fn function_name(&self, func: Func) -> &str {
        &self.function(func).name
    }

    /// Where a function is defined. Places in a bitcode file are in its disassembly.
    pub fn function_loc(&self, func: Func) -> Loc {
        self.function(func).loc.unwrap_or(Loc::UNKNOWN)
    }

    /// The parameters of a function and the results of its instructions, in the order of the text.
    pub fn values(&self, func: Func) -> impl Iterator<Item = Value> + use<> {
        (0..self.function(func).defined_count as u32).map(Value)
    }

    /// The ops of a function, in the order of the text.
    pub fn all_ops(&self, func: Func) -> impl Iterator<Item = Op> + use<> {
        (0..self.function(func).ops.len() as u32).map(Op)
    }

    /// A value as operands spell it, such as `%sum` or `%7`. An integer constant is its number, and any other
    /// constant `constant`.
    pub fn value_name(&self, func: Func, value: Value) -> &str {
        &self.value(func, value).name
    }

    /// The first line of the instruction that defines a value. Parameters and constants have none.
    pub fn value_text(&self, func: Func, value: Value) -> Option<&str> {
        self.value_line(func, value).map(|line| line.text.as_str())
    }

    /// Where a value is defined. For a parameter or a constant, that is where its function is.
    pub fn value_loc(&self, func: Func, value: Value) -> Loc {
        self.value_line(func, value).map_or(self.function_loc(func), |line| line.loc)
    }

    /// The first line of an op's instruction.
    pub fn op_text(&self, func: Func, op: Op) -> &str {
        &self.function(func).lines[self.op(func, op).line].text
    }

    /// Where an op's instruction is.
    pub fn op_loc(&self, func: Func, op: Op) -> Loc {
        self.function(func).lines[self.op(func, op).line].loc
    }
}

impl Host for Program {
    fn function_count(&self) -> usize {
        self.functions.len()
    }

    fn entry(&self, func: Func) -> Option<Block> {
        self.function(func).blocks.first().map(|_| Block(0))
    }

    fn is_open(&self, func: Func) -> bool {
        self.function(func).is_open
    }

    fn parameters(&self, func: Func, block: Block) -> impl Iterator<Item = Value> {
        self.function(func).blocks[block.0 as usize].parameters.iter().copied()
    }

    fn ops(&self, func: Func, block: Block) -> impl Iterator<Item = Op> {
        self.function(func).blocks[block.0 as usize].ops.clone().map(Op)
    }

    fn operands(&self, func: Func, op: Op) -> impl Iterator<Item = Value> {
        self.op(func, op).operands.iter().copied()
    }

    fn results(&self, func: Func, op: Op) -> impl Iterator<Item = Value> {
        self.op(func, op).result.into_iter()
    }

    fn control(&self, func: Func, op: Op, control: &mut Control) {
        match &self.op(func, op).action {
            Action::Int(_) | Action::Pure | Action::Effect => {}
            Action::Call(callee) => control.call(*callee),
            Action::Return => control.returns(),
            Action::Jump(jumps) => {
                for (block, when, arguments) in jumps {
                    control.jump(Target::Block(*block), *when, arguments.iter().copied());
                }
            }
        }
    }

    fn size_hint(&self, func: Func) -> usize {
        self.function(func).ops.len()
    }
}

impl IntHost for Program {
    fn int_width(&self, func: Func, value: Value) -> Option<u32> {
        self.value(func, value).width
    }

    fn int_op(&self, func: Func, op: Op) -> Option<IntOp> {
        if let Action::Int(op) = self.op(func, op).action { Some(op) } else { None }
    }

    fn seed(&self, func: Func, value: Value) -> Option<IntRange> {
        self.value(func, value).seed
    }

    fn wide_seed(&self, func: Func, value: Value) -> Option<WideRange> {
        self.value(func, value).wide_seed
    }
}

impl EffectHost for Program {
    fn has_effect(&self, func: Func, op: Op) -> bool {
        !matches!(self.op(func, op).action, Action::Int(_) | Action::Pure)
    }
}
