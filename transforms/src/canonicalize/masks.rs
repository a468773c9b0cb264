//! Masks that are known, and the accesses that they guard.

use laneflow_ir::dialects::{arith, vector};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::{Op, OpRef, Shape, Value};

use super::edit::{Edit, number};
use super::vectors::fixed_shape;
use crate::fold::uniform_bits;
use crate::simplify::decided::run_once;

/// Whether all of a mask is set, or none of it.
fn known(op: OpRef<'_>, mask: Value) -> Option<bool> {
    let Some(constant) = op.definition(mask).and_then(vector::ConstantMask::of) else {
        return uniform_bits(op.cx, op.body, mask).map(|bits| bits != 0);
    };
    let sizes = constant.mask_dim_sizes;
    if sizes.contains(&0) { Some(false) } else { (*fixed_shape(op, op.body.ty(mask))? == *sizes).then_some(true) }
}

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    if op.is(&vector::CREATE_MASK) {
        return constant_mask(op);
    }
    if let Some(gather) = vector::Gather::of(op) {
        return (!known(op, gather.mask)?).then(|| Edit::value(gather.pass_thru));
    }
    if let Some(scatter) = vector::Scatter::of(op) {
        // Into a tensor, it gives the tensor.
        let unchanged = op.results().map(|_| scatter.base).collect();
        return (!known(op, scatter.mask)?).then_some(Edit::Values(unchanged));
    }
    if let Some(vector::MaskedLoad { base, indices, mask, pass_thru, alignment }) = vector::MaskedLoad::of(op) {
        if !known(op, mask)? {
            return Some(Edit::value(pass_thru));
        }
        let load = vector::Load { alignment, ..vector::Load::new(base, indices) };
        return has_dense_rows(op, base).then(|| Edit::instead(op, load.op(op.cx)));
    }
    let vector::MaskedStore { base, indices, mask, value, alignment } = vector::MaskedStore::of(op)?;
    if !known(op, mask)? {
        return Some(Edit::erase());
    }
    let store = vector::Store { alignment, ..vector::Store::new(value, base, indices) };
    has_dense_rows(op, base).then(|| Edit::instead(op, store.op(op.cx)))
}

/// Whether a memref's neighbouring elements are consecutive, as an access with no mask needs.
fn has_dense_rows(near: OpRef<'_>, memref: Value) -> bool {
    near.cx.strides(near.body.ty(memref)).is_some_and(|(strides, _)| strides.last() == Some(&1))
}

fn constant_mask(op: OpRef<'_>) -> Option<Edit> {
    let shape = fixed_shape(op, op.result_type()).filter(|shape| !shape.is_empty())?;
    let clamped = op.operands().iter().zip(shape).map(|(&bound, &size)| Some(number(op, bound)?.clamp(0, size)));
    let mut sizes: Shape = clamped.collect::<Option<_>>()?;
    if sizes.contains(&0) {
        sizes.fill(0);
    }
    Some(Edit::instead(op, vector::ConstantMask::new(sizes).op(op.cx)))
}

/// A `vector.mask` that lets everything through, or holds no op.
pub(super) fn unwrap(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let vector::Mask { mask, passthru } = vector::Mask::of(op)?;
    let block = op.body.region_entry(id, 0)?;
    let end = op.body.last_op(block)?;
    let is_empty = op.body.first_op(block) == Some(end);
    if known(op, mask) == Some(true) || is_empty && passthru.is_none() {
        let results = run_once(rewriter, block, &[], id);
        rewriter.replace(id, &results);
    } else {
        let passthru =
            passthru.filter(|&rest| is_empty && op.cx.shape(op.body.ty(rest)) == op.cx.shape(op.body.ty(mask)))?;
        let select = arith::Select::new(mask, op.body.operands(end)[0], passthru).op(op.cx);
        Edit::instead(op, select).apply(rewriter, id);
    }
    Some(())
}
