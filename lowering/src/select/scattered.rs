//! Accesses in which each lane has an address of its own.

use laneflow_ir::dialects::{arith, llvm, scf, vector};
use laneflow_ir::{AttrKind, NewOp, OpRef, Result, Type, Value};
use laneflow_xegpu::{MemDesc, ops};

use super::selector::{Selector, not_lane_code, stored};
use crate::build::{GLOBAL, Llvm, SHARED};
use crate::target::Target;

impl Selector<'_> {
    /// A scalar, or the only element of a vector.
    pub(super) fn only(&mut self, op: OpRef<'_>, value: Value) -> Result<Value> {
        let (cx, ty) = (op.cx, self.b.ty(value));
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
        let (mut source, mut offsets) = (op.group("memory")[0], op.group("offsets").to_vec());
        while let Some(step) = op.body.defining_op(source).map(|step| op.body.op(op.cx, step))
            && (step.is(&ops::CREATE_TDESC) || step.is(&ops::UPDATE_OFFSET))
        {
            source = step.operand(0);
            offsets.push(step.operand(1));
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
        let mask = self.only(op, op.group("mask")[0])?;
        let (b, result) = (&mut self.b, op.results().next().map(|result| op.body.ty(result)));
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

    pub(super) fn prefetch(&mut self, op: OpRef<'_>, target: &dyn Target) -> Result<Option<Value>> {
        let element = match op.int("offset_align_byte") {
            Some(bytes) => llvm::array_type(op.cx, bytes as u64, Type::I8),
            None => stored(op, op.cx.element(op.operand_type(0)))?,
        };
        let pointer = self.lane_address(op, element)?;
        if llvm::address_space(op.cx, self.b.ty(pointer)) == Some(GLOBAL) {
            target.prefetch(&mut self.b, op, pointer);
        }
        Ok(None)
    }

    /// A `load_matrix` or `store_matrix` of one element, or of a run of them along the last dimension.
    pub(super) fn matrix(&mut self, op: OpRef<'_>) -> Result<Option<Value>> {
        let (cx, memory) = (op.cx, op.group("memory")[0]);
        let matrix = MemDesc::of(cx, op.body.ty(memory)).ok_or_else(|| not_lane_code(op))?;
        let (length, rows) = cx.vector_shape(data_type(op)).and_then(<[i64]>::split_last).unwrap_or((&1, &[]));
        if op.prop("subgroup_block_io").is_some()
            || rows.iter().any(|&size| size != 1)
            || *length > matrix.contiguous_run()
        {
            return Err(not_lane_code(op));
        }
        let (element, coordinates) = (stored(op, matrix.element)?, self.offsets(op));
        let offset = matrix.linear_offset(&mut self.b, &coordinates);
        self.b.body.set_type(memory, llvm::ptr_type(cx, SHARED));
        let pointer = self.advance(memory, element, offset);
        Ok(transfer(&mut self.b, op, pointer, element))
    }
}

/// The type of what a load gives or a store takes.
fn data_type(op: OpRef<'_>) -> Type {
    op.body.ty(op.results().next().unwrap_or_else(|| op.operand(0)))
}

/// Loads the op's result from `pointer`, or stores its first operand there.
fn transfer(b: &mut laneflow_ir::Builder<'_>, op: OpRef<'_>, pointer: Value, element: Type) -> Option<Value> {
    let (cx, ty) = (op.cx, data_type(op));
    let flat = cx.element_count(ty).map_or(element, |count| cx.vector_type(&[count], element));
    let natural = u64::from(cx.bit_width(element).unwrap_or(8) / 8);
    let alignment =
        op.int("alignment").map(|bytes| bytes as u64).filter(|bytes| bytes.is_power_of_two()).unwrap_or(natural);
    let is_truth = cx.element(ty) == Type::I1;
    if op.results().len() == 0 {
        let value =
            if is_truth { b.unary(&arith::EXTUI, op.operand(0), cx.with_element(ty, element)) } else { op.operand(0) };
        let value = b.reinterpret(value, flat);
        b.store(value, pointer, alignment);
        return None;
    }
    let value = b.load(pointer, flat, alignment);
    let value = b.reinterpret(value, if is_truth { cx.with_element(ty, element) } else { ty });
    Some(if is_truth { b.unary(&arith::TRUNCI, value, ty) } else { value })
}
