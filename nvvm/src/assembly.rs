//! Inline PTX, for the instructions that have no intrinsic and for those under a predicate.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{OpRef, Result, Type, Value};

use crate::query::SHARED;
use crate::{Argument, Form, Instruction};

/// Numbers the registers of one piece of PTX. Name those that it writes before those that it reads.
pub(crate) struct Assembly<'a> {
    op: OpRef<'a>,
    constraints: Vec<String>,
    arguments: Vec<Argument>,
}

impl<'a> Assembly<'a> {
    pub fn new(op: OpRef<'a>) -> Self {
        Self { op, constraints: Vec::new(), arguments: Vec::new() }
    }

    /// Adds results, and gives their places in the text: `$0, $1`.
    pub fn write(&mut self, types: &[Type]) -> Result<String> {
        self.add("=", types.iter().copied())
    }

    /// Has the first results start with these values.
    pub fn tie(&mut self, starts: impl IntoIterator<Item = Argument>) {
        for (result, start) in starts.into_iter().enumerate() {
            self.constraints.push(result.to_string());
            self.arguments.push(start);
        }
    }

    /// Adds operands, and gives their places in the text.
    pub fn read(&mut self, values: &[Value]) -> Result<String> {
        let body = self.op.body;
        self.arguments.extend(values.iter().copied().map(Argument::Value));
        self.add("", values.iter().map(|&value| body.ty(value)))
    }

    /// Adds an operand that must stand in the text as a number if it is a constant.
    pub fn read_number(&mut self, value: Value) -> Result<String> {
        let place = self.read(&[value])?;
        let is_number = self.op.body.constant(value).is_some_and(|attr| self.op.cx.as_int(attr).is_some());
        if let Some(constraint) = self.constraints.last_mut().filter(|last| is_number && *last != "b") {
            *constraint = "n".into();
        }
        Ok(place)
    }

    fn add(&mut self, prefix: &str, types: impl Iterator<Item = Type>) -> Result<String> {
        let mut places = Vec::new();
        for ty in types {
            places.push(format!("${}", self.constraints.len()));
            self.constraints.push(format!("{prefix}{}", self.register_class(ty)?));
        }
        Ok(places.join(", "))
    }

    fn register_class(&self, ty: Type) -> Result<char> {
        let cx = self.op.cx;
        let bits = match llvm::address_space(cx, ty) {
            Some(space) => Some(if space == SHARED { 32 } else { 64 }),
            None => {
                cx.bit_width(cx.element(ty)).and_then(|bits| cx.element_count(ty).unwrap_or(1).checked_mul(bits.into()))
            }
        };
        Ok(match (ty, bits) {
            (Type::F32, _) => 'f',
            (Type::F64, _) => 'd',
            (Type::I1, _) => 'b',
            (_, Some(16)) => 'h',
            (_, Some(32)) => 'r',
            (_, Some(64)) => 'l',
            (_, Some(128)) if cx.element(ty) == ty => 'q',
            _ => return Err(self.op.error(format_args!("has no PTX register for the type {}", cx.type_text(ty)))),
        })
    }

    /// The instruction with this text, under the op's `predicate` if it has one. It may read and write any memory.
    pub fn finish(mut self, text: &str) -> Result<Instruction> {
        let text = match self.op.group("predicate") {
            [] => text.to_owned(),
            predicate => format!("@{} {text}", self.read(predicate)?),
        };
        self.constraints.push("~{memory}".into());
        Ok(self.finish_hint(text))
    }

    /// The instruction with this text, which changes nothing that the program can see.
    pub fn finish_hint(self, text: String) -> Instruction {
        Instruction::new(Form::Assembly { text, constraints: self.constraints.join(",") }).with(self.arguments)
    }
}
