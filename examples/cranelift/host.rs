//! Cranelift IR as a host. Nothing is copied: the engine's ids are Cranelift's own.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, DataFlowGraph, Function, Inst, InstructionData, Opcode};
use laneflow_analysis::int::{Binary, IntHost, IntOp, IntRange, Predicate, Wrap};
use laneflow_analysis::{Block, Control, EffectHost, Func, Host, Op, Target, Value, When};

/// Functions that have passed Cranelift's verifier.
pub struct Program<'a> {
    functions: &'a [Function],
    /// By name. The engine has no tail calls, so what a function with one returns stays unknown.
    callees: HashMap<String, Func>,
}

impl<'a> Program<'a> {
    pub fn new(functions: &'a [Function]) -> Self {
        let has_tail_call = |function: &Function| {
            let insts = function.layout.blocks().filter_map(|block| function.layout.last_inst(block));
            insts.map(|inst| function.dfg.insts[inst].opcode()).any(|code| code.is_call() && code.is_return())
        };
        let followed = functions.iter().zip((0..).map(Func)).filter(|(function, _)| !has_tail_call(function));
        Self { functions, callees: followed.map(|(function, func)| (function.name.to_string(), func)).collect() }
    }

    fn dfg(&self, func: Func) -> &'a DataFlowGraph {
        &self.functions[func.index()].dfg
    }

    fn data(&self, func: Func, op: Op) -> &'a InstructionData {
        &self.dfg(func).insts[Inst::from_u32(op.0)]
    }

    fn id(&self, func: Func, value: ir::Value) -> Value {
        Value(self.dfg(func).resolve_aliases(value).as_u32())
    }

    fn callee(&self, caller: Func, reference: ir::FuncRef) -> Option<Func> {
        let dfg = self.dfg(caller);
        let names = &self.functions[caller.index()].params;
        let declared = &dfg.ext_funcs[reference];
        let callee = *self.callees.get(&declared.name.display(Some(names)).to_string())?;
        (dfg.signatures[declared.signature] == self.functions[callee.index()].signature).then_some(callee)
    }

    /// Cranelift takes a shift amount modulo the width, and of any type. The engine's is of the same type, and less.
    fn is_plain_shift(&self, func: Func, [shifted, amount]: [ir::Value; 2]) -> bool {
        let dfg = self.dfg(func);
        let ty = dfg.value_type(shifted);
        let definition = dfg.value_def(amount).inst().map(|inst| Op(inst.as_u32()));
        let is_small = |op| match self.data(func, op) {
            InstructionData::UnaryImm { imm, .. } => (0..ty.bits().into()).contains(&imm.bits()),
            _ => false,
        };
        dfg.value_type(amount) == ty && definition.is_some_and(is_small)
    }
}

impl Host for Program<'_> {
    fn function_count(&self) -> usize {
        self.functions.len()
    }

    fn entry(&self, func: Func) -> Option<Block> {
        self.functions[func.index()].layout.entry_block().map(|block| Block(block.as_u32()))
    }

    /// Linkage is not part of Cranelift IR.
    fn is_open(&self, _: Func) -> bool {
        true
    }

    fn parameters(&self, func: Func, block: Block) -> impl Iterator<Item = Value> {
        self.dfg(func).block_params(ir::Block::from_u32(block.0)).iter().map(|value| Value(value.as_u32()))
    }

    fn ops(&self, func: Func, block: Block) -> impl Iterator<Item = Op> {
        self.functions[func.index()].layout.block_insts(ir::Block::from_u32(block.0)).map(|inst| Op(inst.as_u32()))
    }

    fn operands(&self, func: Func, op: Op) -> impl Iterator<Item = Value> {
        self.dfg(func).inst_values(Inst::from_u32(op.0)).map(move |value| self.id(func, value))
    }

    fn results(&self, func: Func, op: Op) -> impl Iterator<Item = Value> {
        self.dfg(func).inst_results(Inst::from_u32(op.0)).iter().map(|value| Value(value.as_u32()))
    }

    fn control(&self, func: Func, op: Op, control: &mut Control) {
        let dfg = self.dfg(func);
        let data = self.data(func, op);
        for (way, index) in data.branch_destination(&dfg.jump_tables, &dfg.exception_tables).iter().zip(0..) {
            let block = Block(way.block(&dfg.value_lists).as_u32());
            let when = match *data {
                InstructionData::Jump { .. } => When::Always,
                InstructionData::Brif { arg, .. } if index == 0 => When::True(self.id(func, arg)),
                InstructionData::Brif { arg, .. } => When::False(self.id(func, arg)),
                InstructionData::BranchTable { arg, .. } if index == 0 => When::Default(self.id(func, arg)),
                InstructionData::BranchTable { arg, .. } => When::Case(self.id(func, arg), index - 1),
                // A `try_call` passes values that it makes itself.
                _ => {
                    control.may_enter(block);
                    continue;
                }
            };
            let arguments = way.args(&dfg.value_lists).filter_map(|argument| argument.as_value());
            control.jump(Target::Block(block), when, arguments.map(|value| self.id(func, value)));
        }
        match *data {
            InstructionData::MultiAry { opcode: Opcode::Return, .. } => control.returns(),
            InstructionData::Call { opcode: Opcode::Call, func_ref, .. } => {
                self.callee(func, func_ref).into_iter().for_each(|callee| control.call(callee));
            }
            _ => {}
        }
    }
}

impl IntHost for Program<'_> {
    /// Vectors are left out: Cranelift's compare to all ones, where the engine's compare to one.
    fn int_width(&self, func: Func, value: Value) -> Option<u32> {
        let ty = self.dfg(func).value_type(ir::Value::from_u32(value.0));
        ty.is_int().then(|| ty.bits())
    }

    fn int_op(&self, func: Func, op: Op) -> Option<IntOp> {
        self.int_width(func, self.results(func, op).next()?)?;
        let data = self.data(func, op);
        let is_plain_shift =
            || matches!(*data, InstructionData::Binary { args, .. } if self.is_plain_shift(func, args));
        Some(match (data.opcode(), data) {
            (Opcode::Iconst, InstructionData::UnaryImm { imm, .. }) => IntOp::Constant(imm.bits() as u64),
            (Opcode::Icmp, _) => IntOp::Compare(predicate(data.cond_code()?)),
            (Opcode::Select, _) => IntOp::Select,
            (Opcode::Sextend, _) => IntOp::ResizeSigned,
            (Opcode::Uextend | Opcode::Ireduce, _) => IntOp::ResizeUnsigned,
            (Opcode::Iabs, _) => IntOp::Abs,
            (Opcode::Ishl | Opcode::Sshr | Opcode::Ushr, _) if !is_plain_shift() => return None,
            (opcode, _) => IntOp::Binary(binary(opcode)?),
        })
    }

    fn seed(&self, func: Func, value: Value) -> Option<IntRange> {
        let dfg = self.dfg(func);
        let width = self.int_width(func, value)?;
        let greatest = match dfg.insts[dfg.value_def(ir::Value::from_u32(value.0)).inst()?].opcode() {
            Opcode::Popcnt | Opcode::Clz | Opcode::Ctz => width.into(),
            Opcode::Fcmp => 1,
            Opcode::Uload8 => u8::MAX.into(),
            Opcode::Uload16 => u16::MAX.into(),
            Opcode::Uload32 => u32::MAX.into(),
            _ => return None,
        };
        IntRange::from_unsigned(0, greatest, width)
    }
}

impl EffectHost for Program<'_> {
    /// A load may trap.
    fn has_effect(&self, func: Func, op: Op) -> bool {
        let code = self.data(func, op).opcode();
        let touches_memory = code.can_load() || code.can_store();
        touches_memory || code.is_call() || code.is_terminator() || code.can_trap() || code.other_side_effects()
    }
}

/// A division that the engine leaves undefined traps, so no code sees its result.
fn binary(opcode: Opcode) -> Option<Binary> {
    Some(match opcode {
        Opcode::Iadd => Binary::Add(Wrap::Allowed),
        Opcode::Isub => Binary::Sub(Wrap::Allowed),
        Opcode::Imul => Binary::Mul(Wrap::Allowed),
        Opcode::Ishl => Binary::Shl(Wrap::Allowed),
        Opcode::Sshr => Binary::ShrS,
        Opcode::Ushr => Binary::ShrU,
        Opcode::Sdiv => Binary::DivS,
        Opcode::Udiv => Binary::DivU,
        Opcode::Srem => Binary::RemS,
        Opcode::Urem => Binary::RemU,
        Opcode::Band => Binary::And,
        Opcode::Bor => Binary::Or,
        Opcode::Bxor => Binary::Xor,
        Opcode::Smin => Binary::MinS,
        Opcode::Umin => Binary::MinU,
        Opcode::Smax => Binary::MaxS,
        Opcode::Umax => Binary::MaxU,
        _ => return None,
    })
}

fn predicate(code: IntCC) -> Predicate {
    match code {
        IntCC::Equal => Predicate::Eq,
        IntCC::NotEqual => Predicate::Ne,
        IntCC::SignedLessThan => Predicate::Slt,
        IntCC::SignedLessThanOrEqual => Predicate::Sle,
        IntCC::SignedGreaterThan => Predicate::Sgt,
        IntCC::SignedGreaterThanOrEqual => Predicate::Sge,
        IntCC::UnsignedLessThan => Predicate::Ult,
        IntCC::UnsignedLessThanOrEqual => Predicate::Ule,
        IntCC::UnsignedGreaterThan => Predicate::Ugt,
        IntCC::UnsignedGreaterThanOrEqual => Predicate::Uge,
    }
}
