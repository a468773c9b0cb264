//! Accesses in which each lane has an address of its own.

use laneflow_ir::dialects::{arith, keys, llvm, scf, vector};
use laneflow_ir::{AttrKind, NewOp, OpRef, Result, Type, Value};
use laneflow_xegpu::{MemDesc, ops};

use super::selector::{Selector, not_lane_code, stored};
use crate::build::{GLOBAL, Llvm, SHARED};
use crate::target::Target;

impl Selector<'_> {
    /// A scalar, or the only element of a vector.
    pub(super) fn only(&mut self, op: OpRef<'_>, value: Value) -> Result<Value> {
        let cx = op.cx;
        let ty = self.b.ty(value);
        let Some(shape) = cx.vector_shape(ty) else { return Ok(value) };
        if shape.iter().any(|&size| size != 1) {
            return Err(not_lane_code(op));
        }
        if let Some(AttrKind::Dense(dense)) = self.b.body.constant(value).map(|constant| &cx[constant]) {
            return Ok(self.b.constant(cx.splat_attr(dense.bits(0), cx.element(ty))));
        }
        Ok(self.b.value(NewOp::new(&vector::TO_ELEMENTS).operand(value).result(cx.element(ty))))
    }

    /// The lane's address in a gather, scatter, prefetch or atomic on elements of this type in memory.
    pub(super) fn lane_address(&mut self, op: OpRef<'_>, element: Type) -> Result<Value> {
        let mut source = ops::memory(op).ok_or_else(|| not_lane_code(op))?;
        let mut offsets = Vec::from_iter(ops::scattered_offsets(op));
        while let Some(step) = op.body.defining_op(source).map(|step| op.body.op(op.cx, step)) {
            if let Some(create) = ops::CreateTdesc::of(step) {
                source = create.source;
                offsets.push(create.offsets);
            } else if let Some(update) = ops::UpdateOffset::of(step) {
                source = update.memory;
                offsets.push(update.offsets);
            } else {
                break;
            }
        }
        if laneflow_xegpu::TensorDesc::of(op.cx, op.body.ty(source)).is_some() {
            return Err(op.error("needs a descriptor that comes straight from `xegpu.create_tdesc`"));
        }
        offsets.into_iter().try_fold(self.whole(source).pointer, |pointer, offset| {
            let offset = self.only(op, offset)?;
            Ok(self.advance(pointer, element, offset))
        })
    }

    /// Builds `access` for the lanes that the op's mask lets through. The others get zero for its result.
    pub(super) fn masked(
        &mut self,
        op: OpRef<'_>,
        access: impl FnOnce(&mut laneflow_ir::Builder<'_>) -> Option<Value>,
    ) -> Result<Option<Value>> {
        let mask = self.only(op, ops::mask(op).ok_or_else(|| not_lane_code(op))?)?;
        let b = &mut self.b;
        let result = op.results().next().map(|result| op.body.ty(result));
        match b.as_int(mask) {
            Some(0) => return Ok(result.map(|ty| b.zero(ty))),
            Some(_) => return Ok(access(b)),
            None => {}
        }
        let then = b.region(&[], |b, _| {
            let value = access(b);
            b.op(NewOp::new(&scf::YIELD).group(value));
            Result::<()>::Ok(())
        })?;
        let otherwise = match result.map(|ty| b.zero(ty)) {
            Some(zero) => b.region(&[], |b, _| Result::<()>::Ok(_ = b.op(NewOp::new(&scf::YIELD).operand(zero))))?,
            None => b.body.new_region(),
        };
        let choice = b.op(NewOp::new(&scf::IF).operand(mask).results(result).region(then).region(otherwise));
        Ok(b.body.results(choice).next())
    }

    pub(super) fn scattered(&mut self, op: OpRef<'_>) -> Result<Option<Value>> {
        let element = stored(op, op.cx.element(data_type(op)))?;
        let pointer = self.lane_address(op, element)?;
        self.masked(op, |b| transfer(b, op, pointer, element))
    }

    pub(super) fn prefetch(
        &mut self,
        op: OpRef<'_>,
        parts: &ops::Prefetch,
        target: &dyn Target,
    ) -> Result<Option<Value>> {
        let element = match parts.offset_align_byte {
            Some(bytes) => llvm::array_type(op.cx, bytes as u64, Type::I8),
            None => stored(op, op.cx.element(op.body.ty(parts.memory)))?,
        };
        let pointer = self.lane_address(op, element)?;
        if llvm::address_space(op.cx, self.b.ty(pointer)) == Some(GLOBAL) {
            target.prefetch(&mut self.b, op, pointer);
        }
        Ok(None)
    }

    /// A `load_matrix` or `store_matrix` of one element, or of a run of them along the last dimension.
    pub(super) fn matrix(&mut self, op: OpRef<'_>) -> Result<Option<Value>> {
        let cx = op.cx;
        let memory = ops::memory(op).ok_or_else(|| not_lane_code(op))?;
        let matrix = MemDesc::of(cx, op.body.ty(memory)).ok_or_else(|| not_lane_code(op))?;
        let (length, rows) = cx.vector_shape(data_type(op)).and_then(<[i64]>::split_last).unwrap_or((&1, &[]));
        if op.is_set(ops::LoadMatrix::subgroup_block_io)
            || rows.iter().any(|&size| size != 1)
            || *length > matrix.contiguous_run()
        {
            return Err(not_lane_code(op));
        }
        let element = stored(op, matrix.element)?;
        let coordinates = self.offsets(op);
        let offset = matrix.linear_offset(&mut self.b, &coordinates);
        self.b.body.set_type(memory, llvm::ptr_type(cx, SHARED));
        let pointer = self.advance(memory, element, offset);
        Ok(transfer(&mut self.b, op, pointer, element))
    }
}

/// The type of what a load gives or a store takes.
fn data_type(op: OpRef<'_>) -> Type {
    op.body.ty(ops::stored_value(op).unwrap_or_else(|| op.result()))
}

/// Loads the op's result from `pointer`, or stores its value there.
fn transfer(b: &mut laneflow_ir::Builder<'_>, op: OpRef<'_>, pointer: Value, element: Type) -> Option<Value> {
    let cx = op.cx;
    let ty = data_type(op);
    let flat = cx.element_count(ty).map_or(element, |count| cx.vector_type(&[count], element));
    let natural = u64::from(cx.bit_width(element).unwrap_or(8) / 8);
    let alignment =
        op.get(keys::ALIGNMENT).map(|bytes| bytes as u64).filter(|bytes| bytes.is_power_of_two()).unwrap_or(natural);
    let is_truth = cx.element(ty) == Type::I1;
    if let Some(value) = ops::stored_value(op) {
        let value = if is_truth { b.unary(&arith::EXTUI, value, cx.with_element(ty, element)) } else { value };
        let value = b.reinterpret(value, flat);
        b.store(value, pointer, alignment);
        return None;
    }
    let value = b.load(pointer, flat, alignment);
    let value = b.reinterpret(value, if is_truth { cx.with_element(ty, element) } else { ty });
    Some(if is_truth { b.unary(&arith::TRUNCI, value, ty) } else { value })
}
