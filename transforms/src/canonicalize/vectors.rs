//! The `vector` ops that only move elements.

use laneflow_ir::dialects::vector::*;
use laneflow_ir::row::{Mixed, MixedList, Values, split_mixed};
use laneflow_ir::{OpRef, Shape, Type, TypeKind, Value};

use super::edit::{CHAIN_LIMIT, Edit, made_by, number};
use crate::fold::{constant_value, element, is_number, uniform_bits};

/// The most elements of a constant that a rewrite writes out one by one.
const CONSTANT_LIMIT: i64 = 256;

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    match op.def() {
        def if def == &EXTRACT => fixed_extract(op).or_else(|| of_splat(op)).or_else(|| extract(op)),
        def if def == &INSERT => fixed_insert(op).or_else(|| insert(op)),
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
    Some(Broadcast::of(op.definition(vector)?)?.source)
        .filter(|&scalar| op.cx.vector_shape(op.body.ty(scalar)).is_none())
}

/// Moving equal elements changes only the shape.
fn of_splat(op: OpRef<'_>) -> Option<Edit> {
    if let Some(bits) = uniform_bits(op.cx, op.body, op.operand(0)) {
        return Some(Edit::Constant(op.cx.splat_attr(bits, op.result_type())));
    }
    let scalar = broadcast_scalar(op, op.operand(0))?;
    Some(match op.cx.vector_shape(op.result_type()) {
        Some(_) => Edit::instead(op, Broadcast::new(scalar).op(op.cx)),
        None => Edit::value(scalar),
    })
}

/// The constant of the op's result type that has these elements.
fn constant(op: OpRef<'_>, at: impl Fn(usize) -> Option<u128>) -> Option<Edit> {
    let cx = op.cx;
    let ty = op.result_type();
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

/// A position in a vector with more of its indices as numbers, if some are constants within bounds.
fn fixed_position(op: OpRef<'_>, vector: Value, position: MixedList) -> Option<(Values, Shape)> {
    let shape = op.cx.vector_shape(op.body.ty(vector))?;
    let mut fixed = position.clone();
    for (entry, &size) in fixed.iter_mut().zip(shape) {
        let known = entry.value().and_then(|value| number(op, value)).filter(|index| (0..size).contains(index));
        *entry = known.map_or(*entry, Mixed::Constant);
    }
    (fixed != position).then(|| split_mixed(&fixed))
}

fn fixed_extract(op: OpRef<'_>) -> Option<Edit> {
    let old = Extract::of(op).filter(|extract| !extract.dynamic_position.is_empty())?;
    let (dynamic_position, static_position) = fixed_position(op, old.source, old.position())?;
    let new = Extract { dynamic_position, static_position, ..old };
    Some(Edit::instead(op, new.op(op.cx).attrs(op.body.attrs(op.id))))
}

fn fixed_insert(op: OpRef<'_>) -> Option<Edit> {
    let old = Insert::of(op).filter(|insert| !insert.dynamic_position.is_empty())?;
    let (dynamic_position, static_position) = fixed_position(op, old.dest, old.position())?;
    let new = Insert { dynamic_position, static_position, ..old };
    Some(Edit::instead(op, new.op(op.cx).attrs(op.body.attrs(op.id))))
}

/// Whether each index of a position is a number, and none is poison.
fn is_known(position: &[i64]) -> bool {
    position.iter().all(|&index| index >= 0)
}

/// The row-major place of the first element at a position.
fn offset(shape: &[i64], position: &[i64]) -> Option<usize> {
    let indices = position.iter().chain(std::iter::repeat(&0));
    let step = |place: i64, (&size, &index): (&i64, &i64)| place.checked_mul(size)?.checked_add(index);
    shape.iter().zip(indices).try_fold(0, step).map(|place| place as usize)
}

fn extract(op: OpRef<'_>) -> Option<Edit> {
    let Extract { mut source, static_position: wanted, .. } = Extract::of(op)?;
    is_known(&wanted).then_some(())?;
    let extract_from = |vector, position: &[i64]| {
        if op.body.ty(vector) == op.result_type() {
            return Edit::value(vector);
        }
        Edit::instead(op, Extract::new(vector, [], position.into()).op(op.cx))
    };
    for _ in 0..CHAIN_LIMIT {
        let Some(insert) = op.definition(source).and_then(Insert::of) else { break };
        let written = &insert.static_position;
        is_known(written).then_some(())?;
        if written.iter().zip(&wanted).all(|(a, b)| a == b) {
            return wanted.get(written.len()..).map(|rest| extract_from(insert.value, rest));
        }
        source = insert.dest;
    }
    let first = offset(fixed_shape(op, op.body.ty(source))?, &wanted)?;
    if let Some(known) = constant_value(op.cx, op.body, source) {
        return constant(op, |position| element(op.cx, known, first + position));
    }
    let is_scalar = op.cx.vector_shape(op.result_type()).is_none();
    let Some(inner) = op.definition(source) else { return unchanged(op) };
    match inner.def() {
        def if def == &EXTRACT => {
            let outer = Extract::of(inner).filter(|outer| is_known(&outer.static_position))?;
            Some(extract_from(outer.source, &[&outer.static_position[..], &wanted].concat()))
        }
        def if def == &FROM_ELEMENTS && is_scalar => inner.operands().get(first).copied().map(Edit::value),
        def if def == &SHAPE_CAST && is_scalar => {
            made_by(op, ShapeCast::of(inner)?.source, &FROM_ELEMENTS)?.operands().get(first).copied().map(Edit::value)
        }
        def if def == &STEP => constant(op, |position| Some((first + position) as u128)),
        _ => match Broadcast::of(inner) {
            Some(Broadcast { source }) if op.body.ty(source) == op.result_type() => Some(Edit::value(source)),
            _ => unchanged(op),
        },
    }
}

fn insert(op: OpRef<'_>) -> Option<Edit> {
    let Insert { value, dest, static_position: written, .. } = Insert::of(op)?;
    is_known(&written).then_some(())?;
    let is_put_back = |taken: Extract| taken.source == dest && taken.static_position == written;
    if op.definition(value).and_then(Extract::of).is_some_and(is_put_back) {
        return Some(Edit::value(dest));
    }
    unchanged(op).or_else(|| {
        let part = constant_value(op.cx, op.body, value)?;
        let rest = constant_value(op.cx, op.body, dest)?;
        let first = offset(fixed_shape(op, op.result_type())?, &written)?;
        let range = first..first + op.cx.element_count(op.body.ty(value)).unwrap_or(1) as usize;
        constant(op, |at| if range.contains(&at) { element(op.cx, part, at - first) } else { element(op.cx, rest, at) })
    })
}

fn transpose(op: OpRef<'_>) -> Option<Edit> {
    let outer = Transpose::of(op)?;
    if outer.permutation.is_sorted() {
        return Some(Edit::value(outer.vector));
    }
    let inner = Transpose::of(op.definition(outer.vector)?)?;
    let both = outer.permutation.iter().map(|&dim| inner.permutation[dim as usize]).collect();
    Some(Edit::instead(op, Transpose::new(inner.vector, both).op(op.cx)))
}

/// A slice that has just been inserted.
fn slice(op: OpRef<'_>) -> Option<Edit> {
    let extract = ExtractStridedSlice::of(op)?;
    let insert = InsertStridedSlice::of(op.definition(extract.source)?)?;
    let is_same = op.body.ty(insert.value) == op.result_type() && insert.offsets == extract.offsets;
    is_same.then(|| Edit::value(insert.value))
}

fn shuffle(op: OpRef<'_>) -> Option<Edit> {
    let Shuffle { v1, v2, mask } = Shuffle::of(op)?;
    let first_length = *fixed_shape(op, op.body.ty(v1))?.first()?;
    let takes_all = |&(vector, start): &(Value, i64)| {
        op.body.ty(vector) == op.result_type() && mask.iter().zip(start..).all(|(&taken, next)| taken == next)
    };
    [(v1, 0), (v2, first_length)].into_iter().find(takes_all).map(|(vector, _)| Edit::value(vector))
}

fn from_elements(op: OpRef<'_>) -> Option<Edit> {
    let elements = op.operands();
    let first = *elements.first()?;
    let whole = made_by(op, first, &TO_ELEMENTS).filter(|parts| parts.results().eq(elements.iter().copied()));
    if let Some(whole) = whole.filter(|whole| whole.operand_type(0) == op.result_type()) {
        return Some(Edit::value(whole.operand(0)));
    }
    constant(op, |position| uniform_bits(op.cx, op.body, elements[position])).or_else(|| {
        elements.iter().all(|&other| other == first).then(|| Edit::instead(op, Broadcast::new(first).op(op.cx)))
    })
}

fn to_elements(op: OpRef<'_>) -> Option<Edit> {
    if let Some(scalar) = broadcast_scalar(op, op.operand(0)) {
        return Some(Edit::Values(op.results().map(|_| scalar).collect()));
    }
    let inner = op.definition(op.operand(0))?;
    if inner.is(&SHAPE_CAST) {
        return Some(Edit::Operand(0, inner.operand(0)));
    }
    inner.is(&FROM_ELEMENTS).then(|| Edit::Values(Values::from_slice(inner.operands())))
}
