//! Masks that are known, and the accesses that they guard.

use laneflow_ir::dialects::{arith, vector};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::{NewOp, Op, OpRef, Shape, Value};

use super::vectors::fixed_shape;
use super::{Edit, made_by, number};
use crate::fold::uniform_bits;
use crate::simplify::decided::run_once;

/// Whether all of a mask is set, or none of it.
fn known(op: OpRef<'_>, mask: Value) -> Option<bool> {
    let Some(constant) = made_by(op, mask, &vector::CONSTANT_MASK) else {
        return uniform_bits(op.cx, op.body, mask).map(|bits| bits != 0);
    };
    let sizes = constant.ints("mask_dim_sizes")?;
    if sizes.contains(&0) { Some(false) } else { (*fixed_shape(op, op.body.ty(mask))? == *sizes).then_some(true) }
}

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    if op.is(&vector::CREATE_MASK) {
        return constant_mask(op);
    }
    let loads = [&vector::MASKEDLOAD, &vector::EXPANDLOAD, &vector::GATHER].contains(&op.def());
    let stores = [&vector::MASKEDSTORE, &vector::COMPRESSSTORE, &vector::SCATTER].contains(&op.def());
    let (&base, &data) = op.operands().first().zip(op.operands().last()).filter(|_| loads || stores)?;
    if !known(op, op.group("mask")[0])? {
        let result = op.results().next().map(|_| if loads { data } else { base });
        return Some(Edit::Values(result.into_iter().collect()));
    }
    // A plain access needs consecutive elements.
    let (strides, _) = op.cx.strides(op.body.ty(base))?;
    if op.is(&vector::GATHER) || op.is(&vector::SCATTER) || strides.last() != Some(&1) {
        return None;
    }
    let new = if loads { NewOp::new(&vector::LOAD) } else { NewOp::new(&vector::STORE).operand(data) };
    let new = new.operand(base).group(op.group("indices").iter().copied());
    Some(Edit::instead(op, new.prop("alignment", op.prop("alignment"))))
}

fn constant_mask(op: OpRef<'_>) -> Option<Edit> {
    let shape = fixed_shape(op, op.result_type()).filter(|shape| !shape.is_empty())?;
    let clamped = op.operands().iter().zip(shape).map(|(&bound, &size)| Some(number(op, bound)?.clamp(0, size)));
    let mut sizes: Shape = clamped.collect::<Option<_>>()?;
    if sizes.contains(&0) {
        sizes.fill(0);
    }
    Some(Edit::instead(op, NewOp::new(&vector::CONSTANT_MASK).prop("mask_dim_sizes", op.cx.i64s_attr(&sizes))))
}

/// A `vector.mask` that lets everything through, or holds no op.
pub(super) fn unwrap(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = Some(rewriter.body.op(rewriter.cx, id)).filter(|op| op.is(&vector::MASK))?;
    let (mask, block) = (op.operand(0), op.body.region_entry(id, 0)?);
    let (end, passthru) = (op.body.last_op(block)?, op.group("passthru").first().copied());
    let is_empty = op.body.first_op(block) == Some(end);
    if known(op, mask) == Some(true) || is_empty && passthru.is_none() {
        let results = run_once(rewriter, block, &[], id);
        rewriter.replace(id, &results);
    } else {
        let passthru =
            passthru.filter(|&rest| is_empty && op.cx.shape(op.body.ty(rest)) == op.cx.shape(op.operand_type(0)))?;
        let select = NewOp::new(&arith::SELECT).operands([mask, op.body.operands(end)[0], passthru]);
        Edit::instead(op, select).apply(rewriter, id);
    }
    Some(())
}
