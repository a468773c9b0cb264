//! Copies the functions of a verified module out of LLVM.

use inkwell::llvm_sys::LLVMOpcode;
use inkwell::module::{Linkage, Module};
use laneflow_analysis::int::IntRange;
use laneflow_analysis::{Block, Func, Value, When};
use laneflow_ir::Loc;
use rustc_hash::FxHashMap;

use super::listing::{self, Listed};
use super::raw::Raw;
use super::{Action, BasicBlock, Function, Instruction, Line, ValueData, meaning};

/// What a call needs to know of the function that it names.
struct Callee<'t> {
    id: Func,
    header: &'t str,
    /// Whether the body that is here is the one that runs, and shows all that it does with its parameters.
    is_exact: bool,
}

/// `text` is the module as LLVM prints it.
pub(super) fn functions(module: &Module<'_>, text: &str) -> Result<Vec<Function>, String> {
    let sources: Vec<_> = module.get_functions().collect();
    let listed = listing::functions(text);
    if sources.len() != listed.len() {
        return Err("cannot find its functions in LLVM's own listing".into());
    }
    let is_local = |linkage| matches!(linkage, Linkage::Internal | Linkage::Private);
    let callees = sources.iter().zip(&listed).zip(0..).map(|((&source, listed), id)| {
        let is_final = is_local(source.get_linkage()) || source.get_linkage() == Linkage::External;
        let is_exact =
            is_final && source.count_basic_blocks() > 0 && !Raw::from(source).has_function_attribute("naked");
        (Raw::from(source), Callee { id: Func(id), header: listed.header, is_exact })
    });
    let callees = callees.collect();
    let copy = |(&source, listed)| Copier::new(&callees).function(Raw::from(source), listed);
    let mut functions = sources.iter().zip(&listed).map(copy).collect::<Result<Vec<_>, _>>()?;
    let mut calls = vec![0; functions.len()];
    for op in functions.iter().flat_map(|function| &function.ops) {
        if let Action::Call(callee) = op.action {
            calls[callee.0 as usize] += 1;
        }
    }
    for ((function, source), calls) in functions.iter_mut().zip(sources).zip(calls) {
        function.is_open = !is_local(source.get_linkage()) || Raw::from(source).use_count() != calls;
    }
    Ok(functions)
}

struct Copier<'a, 'm> {
    callees: &'a FxHashMap<Raw<'m>, Callee<'a>>,
    function: Function,
    values: FxHashMap<Raw<'m>, Value>,
    blocks: FxHashMap<Raw<'m>, Block>,
    /// What the phis of the second block take from the first.
    passed: FxHashMap<(Raw<'m>, Raw<'m>), Vec<Raw<'m>>>,
}

impl<'a, 'm> Copier<'a, 'm> {
    fn new(callees: &'a FxHashMap<Raw<'m>, Callee<'a>>) -> Self {
        let (function, values, blocks, passed) = Default::default();
        Self { callees, function, values, blocks, passed }
    }

    fn function(mut self, source: Raw<'m>, listed: &Listed<'_>) -> Result<Function, String> {
        self.function.name = source.name();
        let blocks = source.blocks();
        let parameters = source.parameters();
        let texts = listing::parameters(listed.header);
        let instructions: Vec<_> = blocks.iter().flat_map(|(_, instructions)| instructions).copied().collect();
        if instructions.len() != listed.instructions.len() || texts.len() < parameters.len() {
            return Err(format!("cannot find the parts of `@{}` in LLVM's own listing", self.function.name));
        }
        if blocks.is_empty() {
            return Ok(self.function);
        }
        self.function.blocks.resize_with(blocks.len(), BasicBlock::default);
        for (parameter, text) in parameters.into_iter().zip(texts) {
            let seed = tracked_width(parameter).and_then(|width| listing::range_attribute(text, width));
            let value = self.define(parameter, listing::parameter_name(text), seed, None);
            self.function.blocks[0].parameters.push(value);
        }
        for (line, (&instruction, &text)) in instructions.iter().zip(&listed.instructions).enumerate() {
            self.function.lines.push(Line { text: text.into(), loc: Loc::UNKNOWN });
            if !instruction.is_void() {
                self.define(instruction, listing::result_name(text), self.stated_range(instruction, text), Some(line));
            }
        }
        self.function.defined_count = self.function.values.len();
        blocks
            .iter()
            .zip(0..)
            .for_each(|((block, instructions), id)| self.declare_block(*block, instructions, Block(id)));
        let mut lines = 0..;
        for (id, (block, instructions)) in blocks.iter().enumerate() {
            let first = self.function.ops.len() as u32;
            instructions.iter().zip(&mut lines).for_each(|(&instruction, line)| self.copy(*block, instruction, line));
            self.function.blocks[id].ops = first..self.function.ops.len() as u32;
        }
        Ok(self.function)
    }

    /// All that attributes, metadata and the kind of intrinsic say of a result.
    fn stated_range(&self, instruction: Raw<'m>, text: &str) -> Option<IntRange> {
        let width = tracked_width(instruction)?;
        let callee = instruction.callee();
        let ranges = [
            meaning::metadata_range(instruction, width),
            listing::range_attribute(text, width),
            callee.and_then(|callee| listing::range_attribute(self.callees.get(&callee)?.header, width)),
            callee.and_then(|callee| meaning::intrinsic_range(&callee.name(), width)),
        ];
        ranges.into_iter().flatten().reduce(|a, b| a.intersection(&b).unwrap_or(a))
    }

    fn define(&mut self, raw: Raw<'m>, name: &str, seed: Option<IntRange>, line: Option<usize>) -> Value {
        let value = Value(self.function.values.len() as u32);
        let width = raw.width();
        let wide_seed = meaning::wide_constant(raw);
        self.function.values.push(ValueData { name: name.into(), width, seed, wide_seed, line });
        // Each use of `undef` may see another value, so a test of one says nothing of the next.
        if !raw.is_undefined() {
            self.values.insert(raw, value);
        }
        value
    }

    fn value(&mut self, raw: Raw<'m>) -> Value {
        self.values.get(&raw).copied().unwrap_or_else(|| {
            let seed = tracked_width(raw).and_then(|width| meaning::constant_range(raw, width));
            let number = seed.filter(|seed| seed.as_constant().is_some());
            self.define(raw, &number.map_or("constant".into(), |number| number.to_string()), seed, None)
        })
    }

    fn declare_block(&mut self, block: Raw<'m>, instructions: &[Raw<'m>], id: Block) {
        self.blocks.insert(block, id);
        let phis = instructions.iter().take_while(|instruction| instruction.opcode() == Some(LLVMOpcode::LLVMPHI));
        for (slot, phi) in phis.enumerate() {
            self.function.blocks[id.0 as usize].parameters.push(self.values[phi]);
            for (from, value) in phi.incoming() {
                // A phi lists a block once for each of its edges.
                self.passed.entry((from, block)).or_default().resize(slot + 1, value);
            }
        }
    }

    fn copy(&mut self, block: Raw<'m>, instruction: Raw<'m>, line: usize) {
        if instruction.opcode() == Some(LLVMOpcode::LLVMPHI) {
            return;
        }
        let mut operands = instruction.operands();
        operands.retain(|operand| !operand.is_block());
        let callee = instruction.callee().inspect(|_| _ = operands.pop()).and_then(|callee| self.callees.get(&callee));
        let mut operands: Vec<Value> = operands.into_iter().map(|operand| self.value(operand)).collect();
        let conditions = conditions(instruction, operands.first().copied());
        if conditions.is_none() {
            let action = match callee.filter(|callee| callee.is_exact) {
                Some(callee) => Action::Call(callee.id),
                None if instruction.opcode() == Some(LLVMOpcode::LLVMRet) => Action::Return,
                None => meaning::action(instruction),
            };
            let operands = std::mem::take(&mut operands);
            let result = self.values.get(&instruction).copied();
            self.function.ops.push(Instruction { action, operands, result, line });
        }
        let conditions = conditions.into_iter().flatten().chain(std::iter::repeat(When::Always));
        let jump = |(to, when)| {
            let passed = self.passed.get(&(block, to)).cloned().unwrap_or_default();
            (self.blocks[&to], when, passed.into_iter().map(|value| self.value(value)).collect())
        };
        let jumps: Vec<_> = instruction.successors().into_iter().zip(conditions).map(jump).collect();
        if !jumps.is_empty() {
            self.function.ops.push(Instruction { action: Action::Jump(jumps), operands, result: None, line });
        }
    }
}

/// The conditions of the successors, if the instruction does nothing but choose one.
fn conditions(instruction: Raw<'_>, selector: Option<Value>) -> Option<Vec<When>> {
    match (instruction.opcode()?, selector) {
        (LLVMOpcode::LLVMBr, None) => Some(vec![When::Always]),
        (LLVMOpcode::LLVMBr, Some(condition)) => Some(vec![When::True(condition), When::False(condition)]),
        (LLVMOpcode::LLVMSwitch, Some(selector)) => {
            let cases = instruction.cases()?.into_iter().map(|case| When::Case(selector, case));
            Some(std::iter::once(When::Default(selector)).chain(cases).collect())
        }
        _ => None,
    }
}

fn tracked_width(value: Raw<'_>) -> Option<u32> {
    value.width().filter(|&width| width <= 64)
}
