//! The code that is right for any surface: a loop that moves the lane's elements one at a time.
//!
//! It must be small, and must not take registers from the fast code beside it. A loop cannot name registers by number,
//! so the elements pass through a spool in the lane's private memory.

use laneflow_ir::dialects::{arith, memref, vector};
use laneflow_ir::{Builder, DYNAMIC, Result, Type, Value};

use super::choice::{Choice, Fast};
use super::elements::Elements;
use super::expand;
use crate::build::{all_of, reshape, rolled_loop};
use crate::distribute::LaneFunctions;
use crate::layout::gcd;
use crate::needs::AccessFacts;
use crate::{Layout, ops};

/// Up to this many elements, straight-line code is no larger than the loop.
const MOST_UNROLLED: i64 = 8;

const SPOOL_ALIGNMENT: i64 = 16;

/// The bytes that all of a function's general code uses in turn.
#[derive(Default)]
pub(super) struct Spool(Option<Value>);

impl Spool {
    /// Builds a view of `count` of the access's elements, and makes the spool long enough.
    fn view(&mut self, b: &mut Builder<'_>, lane: &LaneFunctions, facts: &AccessFacts, count: i64) -> Value {
        let cx = b.cx;
        let length = count * facts.element_bytes;
        let ty = cx.memref_type(&[length], Type::I8);
        let bytes = *self.0.get_or_insert_with(|| {
            let entry = b.body.entry().expect("a function with accesses has a body");
            let here = std::mem::replace(&mut b.point, lane.start_of(b.body, entry));
            let aligned = memref::Allocation { alignment: Some(SPOOL_ALIGNMENT), ..memref::Allocation::new([], []) };
            let bytes = b.value(aligned.op_of(cx, &memref::ALLOCA).result(ty));
            b.point = here;
            bytes
        });
        if cx.element_count(b.ty(bytes)) < Some(length) {
            b.body.set_type(bytes, ty);
        }
        let start = b.index(0);
        b.value(memref::View::new(bytes, start, []).op(cx).result(cx.memref_type(&[count], facts.desc.element)))
    }
}

/// Does the pieces of one tile, in their order. Returns what each load gives.
pub(super) fn accesses(
    b: &mut Builder<'_>,
    lane: &mut LaneFunctions,
    spool: &mut Spool,
    pieces: &[Choice],
) -> Result<Vec<Value>> {
    let cx = b.cx;
    let first = &pieces[0];
    let element = first.facts.desc.element;
    let share = first.share();
    let count = share * pieces.len() as i64;
    // LLVM would merge straight-line code with the fast runs beside it, and cut those up to do so.
    if count <= MOST_UNROLLED && !matches!(first.fast, Some(Fast::Runs(_))) {
        return Ok(expand::accesses(b, lane, pieces, 1));
    }
    let spool = spool.view(b, lane, &first.facts, count);
    let alignment = Some(gcd(share * first.facts.element_bytes, SPOOL_ALIGNMENT));
    let is_store = b.body.results(first.op).len() == 0;
    if is_store {
        for (piece, number) in pieces.iter().zip(0..) {
            let stored = ops::stored_value(b.body.op(cx, piece.op)).expect("the pieces of a tile are all stores");
            let stored = reshape(b, stored, &[share]);
            let start = b.index(number * share);
            b.op(vector::Store { alignment, ..vector::Store::new(stored, spool, [start]) }.op(cx));
        }
    }

    let elements = Elements::new(b, first.op, &first.facts);
    let is_first_copy = if is_store { lane.is_first_copy(b, &first.layout) } else { None };
    rolled_loop(b, count, 1, |b, index| {
        let mut offset = b.index(0);
        let mut conditions = Vec::from_iter(is_first_copy);
        for (dim, position) in position(b, lane, pieces, index).into_iter().enumerate() {
            let skipped = b.mul(position, elements.strides[dim]);
            offset = b.add(offset, skipped);
            if pieces.iter().any(|piece| !piece.facts.is_inside(dim)) {
                conditions.push(elements.contains(b, dim, position));
            }
        }
        let mask = all_of(b, conditions);
        if is_store {
            let value = b.value(memref::Load::new(spool, [index]).op(cx).result(element));
            elements.store(b, value, offset, mask, 1);
        } else {
            let value = elements.load(b, offset, mask, 1);
            b.op(memref::Store::new(value, spool, [index]).op(cx));
        }
        Ok(())
    })?;

    let loaded = |(piece, number): (&Choice, i64)| {
        let shape = cx.shape(b.ty(b.body.results(piece.op).next()?))?;
        let start = b.index(number * share);
        let load = vector::Load { alignment, ..vector::Load::new(spool, [start]) }.op(cx);
        let flat = b.value(load.result(cx.vector_type(&[share], element)));
        Some(reshape(b, flat, shape))
    };
    Ok(pieces.iter().zip(0..).filter_map(loaded).collect())
}

/// Builds where in the surface the element with this `index` in the spool lies.
fn position(b: &mut Builder<'_>, lane: &mut LaneFunctions, pieces: &[Choice], index: Value) -> Vec<Value> {
    let Choice { facts, layout, .. } = &pieces[0];
    let shape = &facts.desc.shape;
    // The index is a number in mixed radix: the piece, the block, and the place in the lane's share of that.
    let mut rest = index;
    let mut position = vec![index; shape.len()];
    for (dim, &size) in layout.local_shape(shape).iter().enumerate().rev() {
        let local;
        (rest, local) = divide(b, rest, size);
        position[dim] = spread(b, layout, dim, local);
    }
    let (piece, block) = divide(b, rest, facts.desc.array_length);
    let earlier_blocks = b.mul_int(block, shape[facts.last()]);
    position[facts.last()] = b.add(position[facts.last()], earlier_blocks);
    for (dim, position) in position.iter_mut().enumerate() {
        let own = lane.offset(b, layout, dim);
        let in_piece = b.add(*position, own);
        let start = piece_start(b, pieces, dim, piece);
        *position = b.add(start, in_piece);
    }
    position
}

/// The quotient and the remainder.
fn divide(b: &mut Builder<'_>, value: Value, divisor: i64) -> (Value, Value) {
    if divisor == 1 {
        return (value, b.index(0));
    }
    let divisor = b.index(divisor);
    (b.binary(&arith::DIVUI, value, divisor), b.binary(&arith::REMUI, value, divisor))
}

/// Builds [`Layout::spread`].
fn spread(b: &mut Builder<'_>, layout: &Layout, dim: usize, local: Value) -> Value {
    let Some(digit) = layout.digit(dim) else { return local };
    let (round, within) = divide(b, local, digit.stride());
    let earlier_rounds = b.mul_int(round, digit.period());
    b.add(earlier_rounds, within)
}

/// The offset along `dim` of the piece with this number.
fn piece_start(b: &mut Builder<'_>, pieces: &[Choice], dim: usize, piece: Value) -> Value {
    let starts: Vec<Value> = pieces.iter().map(|piece| b.mixed(piece.facts.offsets[dim])).collect();
    if starts.iter().all(|&start| start == starts[0]) {
        return starts[0];
    }
    let ty = b.cx.vector_type(&[starts.len() as i64], Type::INDEX);
    let table = b.value(vector::FromElements::new(starts).op(b.cx).result(ty));
    let entry = vector::Extract::new(table, [piece], [DYNAMIC][..].into());
    b.value(entry.op(b.cx).result(Type::INDEX))
}
