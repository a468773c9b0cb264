//! The `vector` ops that only move elements.

use laneflow_ir::dialects::vector::*;
use laneflow_ir::{DYNAMIC, NewOp, OpRef, Shape, Type, TypeKind, Value};

use super::{CHAIN_LIMIT, Edit, definition, made_by, number};
use crate::fold::{constant_value, element, is_number, uniform_bits};
use crate::simplify::decided::Values;

/// The most elements of a constant that a rewrite writes out one by one.
const CONSTANT_LIMIT: i64 = 256;

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    match op.def() {
        def if def == &EXTRACT => fixed_position(op, 1).or_else(|| of_splat(op)).or_else(|| extract(op)),
        def if def == &INSERT => fixed_position(op, 2).or_else(|| insert(op)),
        def if def == &SHAPE_CAST => unchanged(op).or_else(|| of_splat(op)).or_else(|| reshape(op)),
        def if def == &BROADCAST => unchanged(op).or_else(|| of_splat(op)).or_else(|| chained(op)),
        def if def == &BITCAST => unchanged(op).or_else(|| chained(op)),
        def if def == &TRANSPOSE => of_splat(op).or_else(|| transpose(op)),
        def if def == &EXTRACT_STRIDED_SLICE => unchanged(op).or_else(|| of_splat(op)).or_else(|| slice(op)),
        def if def == &INSERT_STRIDED_SLICE => unchanged(op),
        def if def == &SHUFFLE => shuffle(op),
        def if def == &FROM_ELEMENTS => from_elements(op),
        def if def == &TO_ELEMENTS => to_elements(op),
        _ => None,
    }
}

/// The shape of a vector whose size does not depend on the machine.
pub(super) fn fixed_shape<'a>(op: OpRef<'a>, ty: Type) -> Option<&'a [i64]> {
    if let TypeKind::Vector { shape, scalable: 0, .. } = &op.cx[ty] { Some(shape) } else { None }
}

fn unchanged(op: OpRef<'_>) -> Option<Edit> {
    (op.operand_type(0) == op.result_type()).then(|| Edit::value(op.operand(0)))
}

/// The second of two like casts does the work of both.
fn chained(op: OpRef<'_>) -> Option<Edit> {
    Some(Edit::Operand(0, made_by(op, op.operand(0), op.def())?.operand(0)))
}

/// The scalar that a vector has in every element.
pub(super) fn broadcast_scalar(op: OpRef<'_>, vector: Value) -> Option<Value> {
    Some(made_by(op, vector, &BROADCAST)?.operand(0)).filter(|&scalar| op.cx.vector_shape(op.body.ty(scalar)).is_none())
}

/// Moving equal elements changes only the shape.
fn of_splat(op: OpRef<'_>) -> Option<Edit> {
    if let Some(bits) = uniform_bits(op.cx, op.body, op.operand(0)) {
        return Some(Edit::Constant(op.cx.splat_attr(bits, op.result_type())));
    }
    let scalar = broadcast_scalar(op, op.operand(0))?;
    Some(match op.cx.vector_shape(op.result_type()) {
        Some(_) => Edit::instead(op, NewOp::new(&BROADCAST).operand(scalar)),
        None => Edit::value(scalar),
    })
}

/// The constant of the op's result type that has these elements.
fn constant(op: OpRef<'_>, at: impl Fn(usize) -> Option<u128>) -> Option<Edit> {
    let (cx, ty) = (op.cx, op.result_type());
    is_number(cx, cx.element(ty)).then_some(())?;
    if cx.vector_shape(ty).is_none() {
        return Some(Edit::Constant(cx.splat_attr(at(0)?, ty)));
    }
    let count = fixed_shape(op, ty).and(cx.element_count(ty)).filter(|&count| count <= CONSTANT_LIMIT)?;
    Some(Edit::Constant(cx.dense_attr(ty, (0..count as usize).map(at).collect::<Option<Vec<_>>>()?)))
}

fn reshape(op: OpRef<'_>) -> Option<Edit> {
    chained(op).or_else(|| {
        let source = constant_value(op.cx, op.body, op.operand(0))?;
        constant(op, |position| element(op.cx, source, position))
    })
}

/// Positions that are constants within bounds go into the property. The vector is the last of `fixed` operands.
fn fixed_position(op: OpRef<'_>, fixed: usize) -> Option<Edit> {
    op.operands().get(fixed)?;
    let shape = op.cx.vector_shape(op.operand_type(fixed - 1))?;
    let entries = op.mixed("dynamic_position", "static_position").into_iter().zip(shape);
    let known = |(entry, &size): (Result<i64, Value>, &i64)| {
        entry.or_else(|value| number(op, value).filter(|position| (0..size).contains(position)).ok_or(value))
    };
    let entries: Vec<_> = entries.map(known).collect();
    let dynamic: Values = entries.iter().filter_map(|entry| entry.err()).collect();
    let position: Shape = entries.iter().map(|entry| entry.unwrap_or(DYNAMIC)).collect();
    (fixed + dynamic.len() < op.operands().len()).then(|| {
        let new = NewOp::like(op.body, op.id).operands(op.operands()[..fixed].iter().copied()).group(dynamic);
        Edit::instead(op, new.prop("static_position", op.cx.i64s_attr(&position)))
    })
}

fn position(op: OpRef<'_>) -> Option<Shape> {
    op.ints("static_position").filter(|position| position.iter().all(|&index| index >= 0))
}

/// The row-major place of the first element at a position.
fn offset(shape: &[i64], position: &[i64]) -> Option<usize> {
    let indices = position.iter().chain(std::iter::repeat(&0));
    let step = |place: i64, (&size, &index): (&i64, &i64)| place.checked_mul(size)?.checked_add(index);
    shape.iter().zip(indices).try_fold(0, step).map(|place| place as usize)
}

fn extract(op: OpRef<'_>) -> Option<Edit> {
    let (wanted, mut source) = (position(op)?, op.operand(0));
    let extract_from = |vector, position: &[i64]| {
        if op.body.ty(vector) == op.result_type() {
            return Edit::value(vector);
        }
        Edit::instead(op, NewOp::new(&EXTRACT).operand(vector).prop("static_position", op.cx.i64s_attr(position)))
    };
    for _ in 0..CHAIN_LIMIT {
        let Some(insert) = made_by(op, source, &INSERT) else { break };
        let written = position(insert)?;
        if written.iter().zip(&wanted).all(|(a, b)| a == b) {
            return wanted.get(written.len()..).map(|rest| extract_from(insert.operand(0), rest));
        }
        source = insert.operand(1);
    }
    let first = offset(fixed_shape(op, op.body.ty(source))?, &wanted)?;
    if let Some(known) = constant_value(op.cx, op.body, source) {
        return constant(op, |position| element(op.cx, known, first + position));
    }
    let is_scalar = op.cx.vector_shape(op.result_type()).is_none();
    let Some(inner) = definition(op, source) else { return unchanged(op) };
    match inner.def() {
        def if def == &EXTRACT => Some(extract_from(inner.operand(0), &[&position(inner)?[..], &wanted].concat())),
        def if def == &FROM_ELEMENTS && is_scalar => inner.operands().get(first).copied().map(Edit::value),
        def if def == &SHAPE_CAST && is_scalar => {
            made_by(op, inner.operand(0), &FROM_ELEMENTS)?.operands().get(first).copied().map(Edit::value)
        }
        def if def == &STEP => constant(op, |position| Some((first + position) as u128)),
        def if def == &BROADCAST && inner.operand_type(0) == op.result_type() => Some(Edit::value(inner.operand(0))),
        _ => unchanged(op),
    }
}

fn insert(op: OpRef<'_>) -> Option<Edit> {
    let (written, value, dest) = (position(op)?, op.operand(0), op.operand(1));
    let is_put_back = |taken: OpRef<'_>| taken.operand(0) == dest && position(taken).as_ref() == Some(&written);
    if made_by(op, value, &EXTRACT).is_some_and(is_put_back) {
        return Some(Edit::value(dest));
    }
    unchanged(op).or_else(|| {
        let [part, rest] = [value, dest].map(|value| constant_value(op.cx, op.body, value));
        let (part, rest, first) = (part?, rest?, offset(fixed_shape(op, op.result_type())?, &written)?);
        let range = first..first + op.cx.element_count(op.operand_type(0)).unwrap_or(1) as usize;
        constant(op, |at| if range.contains(&at) { element(op.cx, part, at - first) } else { element(op.cx, rest, at) })
    })
}

fn transpose(op: OpRef<'_>) -> Option<Edit> {
    let order = op.ints("permutation")?;
    if order.is_sorted() {
        return Some(Edit::value(op.operand(0)));
    }
    let inner = made_by(op, op.operand(0), &TRANSPOSE)?;
    let first = inner.ints("permutation")?;
    let both: Shape = order.iter().map(|&dim| first[dim as usize]).collect();
    Some(Edit::instead(
        op,
        NewOp::new(&TRANSPOSE).operand(inner.operand(0)).prop("permutation", op.cx.i64s_attr(&both)),
    ))
}

/// A slice that has just been inserted.
fn slice(op: OpRef<'_>) -> Option<Edit> {
    let insert = made_by(op, op.operand(0), &INSERT_STRIDED_SLICE)?;
    let is_same = insert.operand_type(0) == op.result_type() && insert.ints("offsets") == op.ints("offsets");
    is_same.then(|| Edit::value(insert.operand(0)))
}

fn shuffle(op: OpRef<'_>) -> Option<Edit> {
    let (mask, first_length) = (op.ints("mask")?, *fixed_shape(op, op.operand_type(0))?.first()?);
    let takes_all = |&(index, start): &(usize, i64)| {
        op.operand_type(index) == op.result_type() && mask.iter().zip(start..).all(|(&taken, next)| taken == next)
    };
    [(0, 0), (1, first_length)].into_iter().find(takes_all).map(|(index, _)| Edit::value(op.operand(index)))
}

fn from_elements(op: OpRef<'_>) -> Option<Edit> {
    let (elements, first) = (op.operands(), *op.operands().first()?);
    let whole = made_by(op, first, &TO_ELEMENTS).filter(|parts| parts.results().eq(elements.iter().copied()));
    if let Some(whole) = whole.filter(|whole| whole.operand_type(0) == op.result_type()) {
        return Some(Edit::value(whole.operand(0)));
    }
    constant(op, |position| uniform_bits(op.cx, op.body, elements[position])).or_else(|| {
        elements.iter().all(|&other| other == first).then(|| Edit::instead(op, NewOp::new(&BROADCAST).operand(first)))
    })
}

fn to_elements(op: OpRef<'_>) -> Option<Edit> {
    if let Some(scalar) = broadcast_scalar(op, op.operand(0)) {
        return Some(Edit::Values(op.results().map(|_| scalar).collect()));
    }
    let inner = definition(op, op.operand(0))?;
    if inner.is(&SHAPE_CAST) {
        return Some(Edit::Operand(0, inner.operand(0)));
    }
    inner.is(&FROM_ELEMENTS).then(|| Edit::Values(Values::from_slice(inner.operands())))
}
