//! A function: its parameters, blocks, phis and branches.

use cranelift_entity::SecondaryMap;
use laneflow_ir::dialects::{cf, keys, llvm};
use laneflow_ir::{Attr, Block, Body, Context, OpRef, Result, Type, Value};
use rspirv::dr::Operand::{self, IdRef};
use rspirv::dr::{self, Instruction};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, Word};
use rustc_hash::FxHashMap;

use super::assembly::{Assembly, check_length, ids, statement};
use super::lines::Lines;
use super::linkage::{self, Symbols, Uses};
use super::outcome::{Outcome, required, unsupported};
use crate::cfg::{Cfg, Label};

/// The most cases of one `OpSwitch`, by the specification's universal limits.
const MAX_CASES: usize = 16_383;

/// A SPIR-V value, with its type in the `llvm` dialect.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub id: Word,
    pub ty: Type,
}

pub(super) struct Writer<'a, 'w> {
    pub cx: &'a Context,
    pub body: &'a Body,
    pub out: &'w mut Assembly<'a>,
    pub symbols: &'w mut Symbols<'a>,
    pub uses: Uses,
    /// The `OpVariable`s, which must open the first block.
    pub variables: Vec<Instruction>,
    /// The block being written.
    pub code: Vec<Instruction>,
    values: SecondaryMap<Value, Word>,
    labels: FxHashMap<Label, Word>,
    lines: Lines<'a>,
}

pub(super) fn write<'a>(out: &mut Assembly<'a>, symbols: &mut Symbols<'a>, op: OpRef<'a>) -> Result<()> {
    let cx = op.cx;
    let body = op.body;
    let at_function = |complaint| op.error(complaint);
    let Some(cfg) = body.entry().map(|entry| Cfg::new(body, entry, MAX_CASES)) else { return Ok(()) };
    let id = symbols.get(linkage::name(op)).map_err(at_function)?.id;
    let mut function = out.parameter_types(op).and_then(|types| out.function(op, id, &types)).map_err(at_function)?;
    let mut writer = Writer {
        cx,
        body,
        out,
        symbols,
        uses: Uses::default(),
        variables: Vec::new(),
        code: Vec::new(),
        values: SecondaryMap::new(),
        labels: FxHashMap::default(),
        lines: Lines::new(op),
    };
    writer.parameters(op, body.arguments(cfg.order[0]), &function.parameters).map_err(at_function)?;
    let mut positions = Vec::new();
    for &block in &cfg.order {
        positions.push(function.blocks.len());
        writer.block(&cfg, block, &mut function.blocks)?;
    }
    for (&block, position) in cfg.order.iter().zip(positions).skip(1) {
        let phis = writer.phis(&cfg, block).map_err(at_function)?;
        function.blocks[position].instructions.splice(0..0, phis);
    }
    function.blocks[0].instructions.splice(0..0, writer.variables);
    writer.symbols.uses.insert(id, writer.uses);
    out.module.functions.push(function);
    Ok(())
}

impl Writer<'_, '_> {
    pub fn value(&self, value: Value) -> Typed {
        Typed { id: self.values[value], ty: self.body.ty(value) }
    }

    pub fn operand(&self, op: OpRef<'_>, position: usize) -> Typed {
        self.value(op.operand(position))
    }

    /// The value of an integer constant.
    pub fn known(&self, value: Value) -> Option<i64> {
        let is_zero = self.body.defining_op(value).is_some_and(|op| self.body.is(op, &llvm::ZERO));
        if is_zero { Some(0) } else { self.cx.as_int(self.body.constant(value)?) }
    }

    /// Adds an instruction whose result has a SPIR-V type.
    pub fn emit_as(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.out.id();
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> Outcome<Typed> {
        check_length(operands.len())?;
        let id = self.out.ty(ty)?;
        Ok(Typed { id: self.emit_as(op, id, operands), ty })
    }

    /// Adds an instruction whose operands are all values.
    pub fn apply(&mut self, op: Op, ty: Type, operands: &[Typed]) -> Outcome<Typed> {
        self.emit(op, ty, ids(operands.iter().map(|operand| operand.id)))
    }

    pub fn splat(&mut self, bits: u128, ty: Type) -> Outcome<Typed> {
        Ok(Typed { id: self.out.splat(bits, ty)?, ty })
    }

    fn label(&mut self, label: Label) -> Word {
        *self.labels.entry(label).or_insert_with(|| self.out.id())
    }

    fn parameters(&mut self, function: OpRef<'_>, values: &[Value], parameters: &[Instruction]) -> Outcome<()> {
        let cx = self.cx;
        let is_kernel = llvm::is_kernel(function);
        if is_kernel && llvm::signature(function).is_some_and(|ty| ty.result.is_some()) {
            return Err("is a kernel, so it cannot return a value".into());
        }
        for (position, (&value, id)) in values.iter().zip(parameters.iter().filter_map(|one| one.result_id)).enumerate()
        {
            let ty = self.body.ty(value);
            let attrs = cx.items(function.get(keys::ARG_ATTRS)).get(position).copied();
            self.values[value] = id;
            match llvm::address_space(cx, ty) {
                Some(0 | 4) if is_kernel => {
                    return Err("is a kernel, so its pointers need address space 1, 2 or 3".into());
                }
                Some(_) => self.pointer_attributes(id, attrs)?,
                None if is_kernel && ty == Type::I1 => {
                    self.values[value] = self.low_bit(Typed { id, ty: Type::I8 })?.id
                }
                None => {}
            }
        }
        Ok(())
    }

    fn pointer_attributes(&mut self, id: Word, attrs: Option<Attr>) -> Outcome<()> {
        let cx = self.cx;
        self.out.align(id, cx.entry(attrs, "llvm.align").and_then(|bytes| cx.as_int(bytes)));
        if cx.entry(attrs, "llvm.noalias").is_some() {
            self.out.decorate(id, Decoration::FuncParamAttr, [FunctionParameterAttribute::NoAlias.into()]);
        }
        cx.entry(attrs, "llvm.byval").map_or(Ok(()), |_| Err("takes a `byval` pointer; pass the value itself".into()))
    }

    fn block(&mut self, cfg: &Cfg<'_>, block: Block, blocks: &mut Vec<dr::Block>) -> Result<()> {
        let body = self.body;
        if block != cfg.order[0] {
            body.arguments(block).iter().for_each(|&phi| self.values[phi] = self.out.id());
        }
        let mut later_cases = Vec::new();
        for op in body.ops(block).map(|id| body.op(self.cx, id)) {
            let start = self.code.len();
            let outcome = match body.next_op(op.id) {
                Some(_) => self.op(op),
                None if op.is(&llvm::SWITCH) => {
                    self.switch(op, block, cfg.targets(block)).map(|rest| later_cases = rest)
                }
                None => self.terminator(op, cfg.targets(block)),
            };
            outcome.and_then(|()| self.mark_line(op, start)).map_err(|complaint| op.error(complaint))?;
        }
        blocks.push(self.end_block(Label::Block(block)));
        for (switch, part) in later_cases.into_iter().zip(1..) {
            self.code.push(switch);
            blocks.push(self.end_block(Label::Cases(block, part)));
        }
        for (edge, target) in cfg.edge_blocks(body, block) {
            let target = self.label(target);
            self.code.push(statement(Op::Branch, ids([target])));
            blocks.push(self.end_block(edge));
        }
        Ok(())
    }

    /// Gives the instructions from `start` on, if there are any, the line of `op`.
    fn mark_line(&mut self, op: OpRef<'_>, start: usize) -> Outcome<()> {
        if start < self.code.len() {
            self.code.splice(start..start, self.lines.mark(self.out, op)?);
        }
        Ok(())
    }

    fn end_block(&mut self, label: Label) -> dr::Block {
        self.lines.end_block();
        let label = Instruction::new(Op::Label, None, Some(self.label(label)), Vec::new());
        dr::Block { label: Some(label), instructions: std::mem::take(&mut self.code) }
    }

    /// The phis of a block, once every value has its id.
    fn phis(&mut self, cfg: &Cfg<'_>, block: Block) -> Outcome<Vec<Instruction>> {
        let body = self.body;
        let edges = cfg.incoming(block);
        let phi = |(position, &phi): (usize, &Value)| {
            check_length(edges.len() * 2)?;
            let inputs = ids(edges.iter().flat_map(|edge| [self.values[edge.values[position]], self.label(edge.from)]));
            Ok(Instruction::new(Op::Phi, Some(self.out.ty(body.ty(phi))?), Some(self.values[phi]), inputs))
        };
        body.arguments(block).iter().enumerate().map(phi).collect()
    }

    /// Adds the `OpSwitch` of the first cases, and gives that of each later part.
    fn switch(&mut self, op: OpRef<'_>, block: Block, targets: &[Label]) -> Outcome<Vec<Instruction>> {
        let selector = self.widen_boolean(self.operand(op, 0), false)?;
        let mut cases = cf::case_values(op).zip(&targets[1..]);
        let count = (targets.len() - 1).div_ceil(MAX_CASES).max(1);
        let part = |next| {
            let default = self.label(if next < count { Label::Cases(block, next) } else { targets[0] });
            let mut operands = ids([selector.id, default]);
            for (bits, &target) in cases.by_ref().take(MAX_CASES) {
                operands.extend([self.out.literal(bits, selector.ty), IdRef(self.label(target))]);
            }
            statement(Op::Switch, operands)
        };
        let mut parts: Vec<_> = (1..=count).map(part).collect();
        self.code.push(parts.remove(0));
        Ok(parts)
    }

    fn terminator(&mut self, op: OpRef<'_>, targets: &[Label]) -> Outcome<()> {
        let own = ids(self.body.own_operands(op.id).iter().map(|&value| self.values[value]));
        let labels = ids(targets.iter().map(|&target| self.label(target)));
        let (code, operands) = match op.name() {
            "llvm.return" => (if own.is_empty() { Op::Return } else { Op::ReturnValue }, own),
            "llvm.unreachable" => (Op::Unreachable, own),
            "llvm.br" => (Op::Branch, labels),
            "llvm.cond_br" => (Op::BranchConditional, [own, labels].concat()),
            _ => return unsupported(),
        };
        self.code.push(statement(code, operands));
        Ok(())
    }

    fn op(&mut self, op: OpRef<'_>) -> Outcome<()> {
        let name = op.name().strip_prefix("llvm.").ok_or("must be lowered to the `llvm` dialect first")?;
        let result = match name {
            "call" => self.call(op)?,
            _ if op.results().len() == 0 => return self.effect(op, name),
            "mlir.constant" => Some(self.out.constant(required(op, llvm::Constant::value)?, op.result_type())?),
            "mlir.undef" | "mlir.poison" => Some(self.out.undefined(op.result_type())?),
            "mlir.zero" => Some(self.out.splat(0, op.result_type())?),
            "mlir.addressof" => Some(self.address_of(op)?),
            "alloca" => Some(self.alloca(op)?),
            "getelementptr" => Some(self.element_address(op)?),
            _ => Some(self.computation(op, name)?.id),
        };
        op.results().zip(result).for_each(|(value, id)| self.values[value] = id);
        Ok(())
    }

    fn computation(&mut self, op: OpRef<'_>, name: &str) -> Outcome<Typed> {
        match name {
            "freeze" | "intr.expect" | "intr.ssa.copy" => Ok(self.operand(op, 0)),
            "load" => self.load(op),
            "atomicrmw" => self.read_modify_write(op),
            "cmpxchg" => self.compare_exchange(op),
            "bitcast" => self.bitcast(self.operand(op, 0), op.result_type()),
            "extractelement" | "insertelement" => self.element(op),
            "extractvalue" | "insertvalue" => self.member(op, &required(op, llvm::ExtractValue::position)?),
            "shufflevector" => self.shuffle(op),
            _ => self.each_element(op, name),
        }
    }
}
