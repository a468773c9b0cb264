//! Loads and stores, split into the accesses that a vendor has.

use laneflow_ir::dialects::keys;
use laneflow_ir::{OpRef, Result, Type, Value};

use super::converter::Converter;
use super::memref::extents;
use super::reg::{Reg, parts};
use super::vector::coordinates;
use crate::build::{Llvm, several};

impl<'a> Converter<'a> {
    /// The type in memory of each element of `ty`. A truth value takes a byte.
    pub(super) fn stored(&self, ty: Type) -> Type {
        Some(self.element(ty)).filter(|&element| element != Type::I1).unwrap_or(Type::I8)
    }

    pub(super) fn bytes(&self, stored: Type) -> u64 {
        u64::from(self.width(stored) / 8)
    }

    pub(super) fn element_address(&mut self, memref: Type, pointer: Reg, index: Reg) -> Value {
        let pointer = self.pointer(pointer, self.pointer_type(memref));
        let index = self.scalar(index, Type::I64);
        self.b.gep(pointer, self.stored(memref), index)
    }

    /// The address and alignment of each row of a value of type `ty` that `op` accesses.
    fn rows(&mut self, op: OpRef<'a>, source: Value, indices: &[Value], ty: Type) -> Vec<(Value, u64)> {
        let fields = self.regs(source);
        let memref = op.body.ty(source);
        let indices: Vec<_> = indices.iter().map(|&index| self.regs(index)[0]).collect();
        let first = self.linear(&fields, &indices);
        let outer = self.cx.vector_shape(ty).and_then(|shape| shape.split_last()).map_or(&[][..], |(_, outer)| outer);
        let strides = extents(&fields).1;
        let strides = &strides[strides.len().saturating_sub(outer.len() + 1)..];
        let natural = self.bytes(self.stored(ty));
        let row = |row| {
            let steps = coordinates(outer, row).zip(strides);
            let index = steps.fold(first, |sum, (at, &stride)| self.multiply_add(Reg::Bits(at as u64), stride, sum));
            let promised = op.get(keys::ALIGNMENT).filter(|_| row == 0);
            (self.element_address(memref, fields[0], index), promised.map_or(natural, |bytes| bytes as u64))
        };
        (0..outer.iter().product::<i64>() as usize).map(row).collect()
    }

    pub(super) fn load_element(&mut self, op: OpRef<'a>, memref: Value, indices: &[Value]) -> Result<()> {
        let ty = op.result_type();
        let rows = self.rows(op, memref, indices, ty);
        let length = self.count(ty) / rows.len();
        let regs: Vec<_> =
            rows.into_iter().flat_map(|(pointer, alignment)| self.read(pointer, alignment, ty, length)).collect();
        self.define(op.result(), regs)
    }

    pub(super) fn store_element(
        &mut self,
        op: OpRef<'a>,
        value: Value,
        memref: Value,
        indices: &[Value],
    ) -> Result<()> {
        let regs = self.regs(value);
        let ty = op.body.ty(value);
        let rows = self.rows(op, memref, indices, ty);
        for (regs, (pointer, alignment)) in regs.chunks(regs.len() / rows.len()).zip(rows) {
            self.write(pointer, alignment, ty, regs);
        }
        Ok(())
    }

    /// Splits `count` consecutive elements into accesses that the vendor has: their elements, address and alignment.
    fn accesses(
        &mut self,
        pointer: Value,
        alignment: u64,
        ty: Type,
        count: usize,
    ) -> Vec<(std::ops::Range<usize>, Value, u64)> {
        let stored = self.stored(ty);
        let mut found = Vec::new();
        let mut start = 0;
        while start < count {
            let alignment = 1 << (alignment.max(1) | (start as u64 * self.bytes(stored))).trailing_zeros();
            let most = self.unit.target.access_elements(self.bytes(stored), alignment);
            let length = 1 << most.clamp(1, count - start).ilog2();
            let index = self.b.bits(start as u64, Type::I64);
            found.push((start..start + length, self.b.gep(pointer, stored, index), alignment));
            start += length;
        }
        found
    }

    /// Loads `count` consecutive elements of `ty`.
    pub(super) fn read(&mut self, pointer: Value, alignment: u64, ty: Type, count: usize) -> Vec<Reg> {
        let stored = self.stored(ty);
        let mut regs = Vec::with_capacity(count);
        for (range, address, alignment) in self.accesses(pointer, alignment, ty, count) {
            regs.extend(parts(self.b.load(address, several(self.cx, range.len(), stored), alignment), range.len()));
        }
        self.resize_each(&regs, stored, self.element(ty))
    }

    /// Stores consecutive elements of `ty`.
    pub(super) fn write(&mut self, pointer: Value, alignment: u64, ty: Type, regs: &[Reg]) {
        let stored = self.stored(ty);
        let regs = self.resize_each(regs, self.element(ty), stored);
        for (range, address, alignment) in self.accesses(pointer, alignment, ty, regs.len()) {
            let value = self.pack(&regs[range], stored);
            self.b.store(value, address, alignment);
        }
    }

    /// Truncates or zero-extends integer registers.
    pub(super) fn resize_each(&mut self, regs: &[Reg], from: Type, to: Type) -> Vec<Reg> {
        let resize = |&reg| {
            let value = self.scalar(reg, from);
            Reg::from(self.b.resize(value, to, false))
        };
        if from == to { regs.to_vec() } else { regs.iter().map(resize).collect() }
    }
}
