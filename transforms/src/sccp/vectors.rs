//! The ops that only move elements, on constants.

use laneflow_analysis::int::IntOp;
use laneflow_ir::dialects::{llvm, vector};
use laneflow_ir::flow::int_op;
use laneflow_ir::{Attr, AttrKind, OpRef};

use crate::fold::{element, is_number};

/// The result of such an op on these operands.
pub(super) fn evaluate(op: OpRef<'_>, operands: &[Attr]) -> Option<Attr> {
    let cx = op.cx;
    let ty = op.result_type();
    let Some(IntOp::Rearrange(count)) = int_op(op).filter(|_| is_number(cx, cx.element(ty))) else { return None };
    let (sources, positions) = operands.split_at_checked(count as usize)?;
    let (&first, length) = (sources.first()?, usize::try_from(cx.element_count(ty).unwrap_or(1)).ok()?);
    let splat =
        |source: Attr| if let AttrKind::Dense(dense) = &cx[source] { dense.splat() } else { element(cx, source, 0) };
    if let Some(bits) = splat(first).filter(|&bits| sources.iter().all(|&source| splat(source) == Some(bits))) {
        return Some(cx.splat_attr(bits, ty));
    }
    let elements: Option<Vec<u128>> = if op.is(&vector::FROM_ELEMENTS) {
        sources.iter().map(|&source| element(cx, source, 0)).collect()
    } else {
        let start = if op.is(&vector::SHAPE_CAST) { 0 } else { extracted_part(op, positions)? * length };
        (start..start + length).map(|position| element(cx, first, position)).collect()
    };
    let elements = elements?;
    Some(if let [bits] = elements[..] { cx.splat_attr(bits, ty) } else { cx.dense_attr(ty, elements) })
}

/// Which of its source's equal parts an extraction gives, in row-major order. `None` for a position out of bounds.
fn extracted_part(op: OpRef<'_>, dynamic: &[Attr]) -> Option<usize> {
    let mut dynamic = dynamic.iter().map(|&position| op.cx.as_int(position));
    let positions: Vec<i64> = if let Some(extract) = vector::Extract::of(op) {
        extract
            .position()
            .iter()
            .map(|position| position.constant().or_else(|| dynamic.next()?))
            .collect::<Option<_>>()?
    } else {
        op.is(&llvm::EXTRACTELEMENT).then(|| dynamic.collect::<Option<_>>())??
    };
    let mut levels = positions.iter().zip(op.cx.shape(op.operand_type(0))?);
    let part =
        levels.try_fold(0, |part, (position, &size)| (0..size).contains(position).then(|| part * size + position));
    usize::try_from(part?).ok()
}
