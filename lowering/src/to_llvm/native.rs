//! Ops that are in the `llvm` dialect already, but may have vectors of any length.

use laneflow_ir::dialects::llvm::{self, AtomicOrdering};
use laneflow_ir::{NewOp, OpRef, Result, Type, Value};

use super::converter::Converter;
use super::reg::{Reg, parts};
use crate::build::{Llvm, several};

impl<'a> Converter<'a> {
    pub(super) fn native(&mut self, op: OpRef<'a>) -> Result<()> {
        let is_plain = |ty, is_volatile: bool, ordering: Option<AtomicOrdering>| {
            let is_atomic = ordering.is_some_and(|ordering| ordering != AtomicOrdering::NotAtomic);
            op.cx.bit_width(op.cx.element(ty)).is_some() && !is_volatile && !is_atomic
        };
        match op.def() {
            def if def == &llvm::BITCAST => self.reinterpret(op),
            def if def == &llvm::POISON || def == &llvm::UNDEF => self.define_each(op, |_, _| Reg::Poison),
            def if def == &llvm::INTTOPTR && op.operand_type(0) == Type::I64 => {
                let pointer = self.original_pointer(self.regs(op.operand(0))[0], op.result_type());
                self.define(op.result(), [pointer.into()])
            }
            _ if let Some(gep) = llvm::GetElementPtr::of(op) => {
                let base = self.address(gep.base);
                let element = if gep.elem_type == Type::BF16 { self.element(gep.elem_type) } else { gep.elem_type };
                let new = self.mapped(op, Some(base)).with(op.cx, llvm::GetElementPtr::elem_type, element);
                let address = self.b.value(new.result(self.b.ty(base)));
                self.define(op.result(), [address.into()])
            }
            _ if let Some(load) = llvm::Load::of(op)
                && is_plain(op.result_type(), load.is_volatile, load.ordering) =>
            {
                let ty = op.result_type();
                let pointer = self.address(load.addr);
                let regs = self.read(pointer, self.alignment(load.alignment, ty), ty, self.count(ty));
                self.define(op.result(), regs)
            }
            _ if let Some(store) = llvm::Store::of(op)
                && is_plain(op.body.ty(store.value), store.is_volatile, store.ordering) =>
            {
                let ty = op.body.ty(store.value);
                let pointer = self.address(store.addr);
                self.write(pointer, self.alignment(store.alignment, ty), ty, &self.regs(store.value));
                Ok(())
            }
            def if def == &llvm::ATOMICRMW || def == &llvm::CMPXCHG => {
                let pointer = self.address(op.operand(0));
                self.copy(op, Some(pointer))
            }
            def if def.meaning.is_some() => self.elementwise(op),
            _ => self.copy(op, None),
        }
    }

    fn alignment(&self, stated: Option<i64>, ty: Type) -> u64 {
        stated.map_or(self.bytes(self.stored(ty)), |bytes| bytes as u64)
    }

    fn address(&mut self, value: Value) -> Value {
        self.pointer(self.regs(value)[0], self.old.ty(value))
    }

    /// The pointer for an integer address. One that came from a pointer keeps its provenance and its address space.
    fn original_pointer(&mut self, address: Reg, ty: Type) -> Value {
        let body = &*self.b.body;
        let operands = |value, def| body.defining_op(value).filter(|&op| body.is(op, def)).map(|op| body.operands(op));
        if let Reg::Part(sum, 0) = address
            && let Some(&[a, b]) = operands(sum, &llvm::ADD)
            && let Some((base, bytes)) = [(a, b), (b, a)]
                .into_iter()
                .find_map(|(base, bytes)| Some((operands(base, &llvm::PTRTOINT)?[0], bytes)))
        {
            return self.b.gep(base, Type::I8, bytes);
        }
        self.pointer(address, ty)
    }

    /// The op on the converted operands, of which `first` is the first if it is given.
    fn mapped(&mut self, op: OpRef<'a>, mut first: Option<Value>) -> NewOp {
        NewOp::mapped(op.body, op.id, |operand| first.take().unwrap_or_else(|| self.whole(operand)))
    }

    fn copy(&mut self, op: OpRef<'a>, first: Option<Value>) -> Result<()> {
        let mut types = op.operands().iter().copied().chain(op.results()).map(|value| op.body.ty(value));
        if !op.body.regions(op.id).is_empty() {
            return Err(self.unsupported(op));
        }
        if let Some(odd) = types.find(|&ty| !matches!(self.count(ty), 1 | 2 | 4 | 8 | 16)) {
            let odd = op.cx.type_text(odd);
            return Err(self
                .unsupported(op)
                .help(format!("it has a {odd}: give it vectors of 1, 2, 4, 8 or 16 elements")));
        }
        let results = op.results().map(|result| op.body.ty(result));
        let results: Vec<_> = results.map(|ty| several(op.cx, self.count(ty), self.element(ty))).collect();
        let new = self.mapped(op, first).results(results);
        let new = self.b.op(new);
        op.results()
            .zip(self.b.body.results(new))
            .try_for_each(|(old, new)| self.define(old, parts(new, self.count(op.body.ty(old))).collect::<Vec<_>>()))
    }
}
