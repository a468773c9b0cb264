//! Vectors and aggregates, and the vectors that are written as arrays.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{OpRef, Type};
use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::assembly::{ids, statement};
use super::function::{Typed, Writer};
use super::outcome::{Outcome, parts};
use super::types::array_length;

impl Writer<'_, '_> {
    fn is_array(&self, ty: Type) -> bool {
        array_length(self.cx, ty).is_some()
    }

    fn length(&self, ty: Type) -> i64 {
        self.cx.element_count(ty).unwrap_or(1)
    }

    /// One element of a vector. A scalar stands for each.
    fn extract(&mut self, vector: Typed, position: i64) -> Outcome<Typed> {
        let element = self.cx.element(vector.ty);
        if element == vector.ty {
            return Ok(vector);
        }
        self.emit(Op::CompositeExtract, element, vec![IdRef(vector.id), LiteralBit32(position as u32)])
    }

    fn undefined(&mut self, ty: Type) -> Outcome<Typed> {
        Ok(Typed { id: self.out.undefined(ty)?, ty })
    }

    /// Inserts the members one by one: Khronos's reader takes those of an `OpCompositeConstruct` for constants.
    pub fn construct(&mut self, ty: Type, members: &[Typed]) -> Outcome<Typed> {
        members.iter().zip(0..).try_fold(self.undefined(ty)?, |whole, (member, position)| {
            self.emit(Op::CompositeInsert, ty, vec![IdRef(member.id), IdRef(whole.id), LiteralBit32(position)])
        })
    }

    /// Builds a vector of type `ty`, or the one scalar, from its elements.
    fn gather(&mut self, ty: Type, mut element: impl FnMut(&mut Self, i64) -> Outcome<Typed>) -> Outcome<Typed> {
        self.out.ty(ty)?;
        let elements = (0..self.length(ty)).map(|position| element(self, position)).collect::<Outcome<Vec<_>>>()?;
        if self.cx.element(ty) == ty { Ok(elements[0]) } else { self.construct(ty, &elements) }
    }

    /// An op on each element: at once where SPIR-V has the vectors, else one by one.
    pub fn each_element(&mut self, op: OpRef<'_>, name: &str) -> Outcome<Typed> {
        let ty = op.result_type();
        let operands = op.operands().iter().map(|&value| self.value(value));
        let operands: SmallVec<[Typed; 3]> = operands.collect();
        if name.starts_with("intr.vector.reduce.") {
            return self.reduce(op, name, &operands);
        }
        let needs_scalars = |operand: &Typed| self.is_array(operand.ty) || self.length(operand.ty) != self.length(ty);
        if self.cx.vector_shape(ty).is_none() || !self.is_array(ty) && !operands.iter().any(needs_scalars) {
            return self.arithmetic(op, name, &operands, ty);
        }
        self.gather(ty, |writer, position| {
            let scalars = operands.iter().map(|&operand| writer.extract(operand, position));
            let scalars = scalars.collect::<Outcome<SmallVec<[Typed; 3]>>>()?;
            writer.arithmetic(op, name, &scalars, writer.cx.element(ty))
        })
    }

    fn reduce(&mut self, op: OpRef<'_>, name: &str, operands: &[Typed]) -> Outcome<Typed> {
        let step = match name.trim_start_matches("intr.vector.reduce.") {
            "fmax" => "intr.maxnum".into(),
            "fmin" => "intr.minnum".into(),
            kind if kind.contains("max") || kind.contains("min") => format!("intr.{}", kind.trim_start_matches('f')),
            kind => kind.into(),
        };
        let vector = operands[operands.len() - 1];
        let has_start = operands.len() == 2;
        let start = self.extract(operands[0], 0)?;
        (i64::from(!has_start)..self.length(vector.ty)).try_fold(start, |total, position| {
            let element = self.extract(vector, position)?;
            self.arithmetic(op, &step, &[total, element], total.ty)
        })
    }

    /// Extracts or inserts at a fixed place. The op's operands are the container and then the new member, if any.
    pub fn member(&mut self, op: OpRef<'_>, path: &[i64]) -> Outcome<Typed> {
        let inserts = op.is(&llvm::INSERTVALUE) || op.is(&llvm::INSERTELEMENT);
        let values = op.operands()[..=usize::from(inserts)].iter().rev().map(|&value| IdRef(self.value(value).id));
        let operands = values.chain(path.iter().map(|&position| LiteralBit32(position as u32))).collect();
        self.emit(if inserts { Op::CompositeInsert } else { Op::CompositeExtract }, op.result_type(), operands)
    }

    pub fn element(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let vector = self.operand(op, 0);
        let index = op.operands()[op.operands().len() - 1];
        let ty = op.result_type();
        match self.known(index) {
            Some(position) if (0..self.length(vector.ty)).contains(&position) => return self.member(op, &[position]),
            Some(_) => return self.undefined(ty),
            None => {}
        }
        let index = self.widen_boolean(self.value(index), false)?;
        let new = op.is(&llvm::INSERTELEMENT).then(|| self.operand(op, 1));
        let choose = |writer: &mut Self, position: i64, there: Typed, elsewhere: Typed| {
            let position = writer.splat(position as u128, index.ty)?;
            let is_there = writer.apply(Op::IEqual, Type::I1, &[index, position])?;
            writer.apply(Op::Select, there.ty, &[is_there, there, elsewhere])
        };
        match (new, self.is_array(vector.ty)) {
            (None, false) => self.apply(Op::VectorExtractDynamic, ty, &[vector, index]),
            (Some(new), false) => self.apply(Op::VectorInsertDynamic, ty, &[vector, new, index]),
            (None, true) => (1..self.length(vector.ty)).try_fold(self.extract(vector, 0)?, |found, position| {
                self.extract(vector, position).and_then(|element| choose(self, position, element, found))
            }),
            (Some(new), true) => self.gather(ty, |writer, position| {
                writer.extract(vector, position).and_then(|old| choose(writer, position, new, old))
            }),
        }
    }

    pub fn shuffle(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let llvm::ShuffleVector { v1, v2, mask } = parts(llvm::ShuffleVector::of(op))?;
        let inputs = [self.value(v1), self.value(v2)];
        let ty = op.result_type();
        let length = self.length(inputs[0].ty);
        if !self.is_array(ty) && !self.is_array(inputs[0].ty) {
            let mask = mask.iter().map(|&entry| LiteralBit32(entry.max(-1) as u32));
            return self.emit(Op::VectorShuffle, ty, inputs.iter().map(|input| IdRef(input.id)).chain(mask).collect());
        }
        self.gather(ty, |writer, position| match mask[position as usize] {
            entry @ 0.. => writer.extract(inputs[(entry / length) as usize], entry % length),
            _ => writer.undefined(writer.cx.element(ty)),
        })
    }

    pub fn bitcast(&mut self, value: Typed, ty: Type) -> Outcome<Typed> {
        let cx = self.cx;
        let from = value.ty;
        if from == ty {
            Ok(value)
        } else if cx.element(from) == Type::I1 || cx.element(ty) == Type::I1 {
            Err("cannot pack or unpack i1 elements in SPIR-V".into())
        } else if !self.is_array(from) && !self.is_array(ty) {
            self.apply(Op::Bitcast, ty, &[value])
        } else if self.length(from) == self.length(ty) {
            self.gather(ty, |writer, at| writer.extract(value, at).and_then(|one| writer.bitcast(one, cx.element(ty))))
        } else {
            self.bitcast_in_memory(value, ty)
        }
    }

    /// `OpBitcast` takes no arrays. The driver's optimizer removes the variable.
    fn bitcast_in_memory(&mut self, value: Typed, ty: Type) -> Outcome<Typed> {
        let stored = self.out.ty(value.ty)?;
        let variable = self.variable(stored);
        self.out.align(variable, Some(128));
        self.code.push(statement(Op::Store, ids([variable, value.id])));
        let pointer = self.out.pointer_to(llvm::ptr_type(self.cx, 0), ty)?;
        let pointer = self.emit_as(Op::Bitcast, pointer, ids([variable]));
        self.emit(Op::Load, ty, ids([pointer]))
    }
}
