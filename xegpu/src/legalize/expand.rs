//! A block access as masked accesses of the lane's own elements, in runs as wide as their alignment allows.

use laneflow_ir::dialects::{arith, memref, vector};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, DYNAMIC, NewOp, Op, Result, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::facts::AccessFacts;
use crate::build::{extract, extract_slice, reshape};
use crate::distribute::LaneFunctions;
use crate::layout::gcd;
use crate::{Layout, access, ops};

const WIDEST_ACCESS_BYTES: i64 = 16;

/// The part of an address, and of a mask, that one dimension gives.
struct Axis {
    /// Where the lane's first element lies.
    first: Value,
    stride: Value,
    /// `None` if the block lies inside along this dimension.
    size: Option<Value>,
    /// Whether the element this far from the first is inside.
    inside: FxHashMap<i64, Value>,
}

impl Axis {
    fn is_inside(&mut self, b: &mut Builder<'_>, distance: i64) -> Option<Value> {
        let (first, size) = (self.first, self.size?);
        // As an unsigned number, a negative position is past any size.
        Some(*self.inside.entry(distance).or_insert_with(|| {
            let position = b.add_int(first, distance);
            b.compare(IntPredicate::Ult, position, size)
        }))
    }
}

/// Returns what a load gives.
pub(super) fn access(
    b: &mut Builder<'_>,
    lane: &mut LaneFunctions,
    id: Op,
    facts: &AccessFacts,
    layout: &Layout,
) -> Result<Vec<Value>> {
    let (cx, desc, shape) = (b.cx, &facts.desc, &facts.desc.shape);
    let (address, sizes, strides) = facts.surface.build(b);
    let source = if desc.is_shared { flat_buffer(b, id, facts.surface.source)? } else { address };
    let (mut axes, mut start) = (Vec::new(), b.index(0));
    for (dim, &offset) in facts.offsets.iter().enumerate() {
        let (offset, own) = (access::as_value(b, offset), lane.offset(b, layout, dim));
        let first = b.add(offset, own);
        let skipped = b.mul(first, strides[dim]);
        start = b.add(start, skipped);
        axes.push(Axis {
            first,
            stride: strides[dim],
            size: (!facts.is_inside(dim)).then_some(sizes[dim]),
            inside: FxHashMap::default(),
        });
    }

    let run = gcd(gcd(layout.row_run(shape), facts.aligned_run()), (WIDEST_ACCESS_BYTES / facts.element_bytes).max(1));
    let (per_block, result) = (layout.registers(shape) as i64, b.body.results(id).next().map(|result| b.ty(result)));
    let stored = b.body.group(id, "value").first().copied().map(|value| reshape(b, value, &[per_block]));
    let is_first = stored.and_then(|_| lane.is_first_copy(b, layout));
    let mut loaded = Vec::new();
    for register in (0..per_block * desc.array_length).step_by(run as usize) {
        let mut coords = layout.element(shape, 0, (register % per_block) as usize);
        coords[shape.len() - 1] += register / per_block * shape[shape.len() - 1];
        let (mut distance, mut mask) = (b.index(0), is_first);
        for (axis, &coord) in axes.iter_mut().zip(&coords) {
            let step = b.mul_int(axis.stride, coord);
            distance = b.add(distance, step);
            mask = mask
                .into_iter()
                .chain(axis.is_inside(b, coord))
                .reduce(|left, right| b.binary(&arith::ANDI, left, right));
        }
        let (offset, mask) = (b.add(start, distance), mask.unwrap_or_else(|| b.int(1, Type::I1)));
        let value = stored.map(|all| {
            if run == 1 { extract(b, all, &[register]) } else { extract_slice(b, all, &[register], &[run]) }
        });
        let mut new = NewOp::new(if value.is_some() { &ops::STORE } else { &ops::LOAD })
            .operands(value)
            .operands([source, offset, mask]);
        if run > 1 {
            let number = |number: i64| cx.int_attr(number.into(), Type::I64);
            new = new.prop("chunk_size", number(run)).attrs(cx.with_entry(
                None,
                "alignment",
                Some(number(run * facts.element_bytes)),
            ));
        }
        let new =
            new.results(result.map(|_| if run == 1 { desc.element } else { cx.vector_type(&[run], desc.element) }));
        let mut op = b.op(access::with_hints(b, id, new));
        if let Some(chunk) = b.body.results(op).next().filter(|_| run > 1) {
            op = b.op(NewOp::new(&vector::TO_ELEMENTS).operand(chunk).results((0..run).map(|_| desc.element)));
        }
        loaded.extend(b.body.results(op));
    }
    Ok(result.map(|ty| b.value(NewOp::new(&vector::FROM_ELEMENTS).group(loaded).result(ty))).into_iter().collect())
}

/// A memref of shared memory as one of one dimension that starts at the same element.
fn flat_buffer(b: &mut Builder<'_>, access: Op, buffer: Value) -> Result<Value> {
    let (cx, ty) = (b.cx, b.ty(buffer));
    let (TypeKind::MemRef { element, space, .. }, Some((_, offset))) =
        (&cx[ty], cx.strides(ty).filter(|&(_, offset)| offset != DYNAMIC))
    else {
        return Err(b
            .body
            .op(cx, access)
            .error("needs its shared memory at an offset that is known before the kernel runs"));
    };
    let length = cx.element_count(ty).unwrap_or(1);
    let layout = (offset != 0).then(|| cx.attr(laneflow_ir::AttrKind::Strided { strides: [1][..].into(), offset }));
    let flat = cx.ty(TypeKind::MemRef { shape: Some([length][..].into()), element: *element, layout, space: *space });
    let lists = [("static_offsets", offset), ("static_sizes", length), ("static_strides", 1)];
    Ok(b.value(
        lists
            .into_iter()
            .fold(NewOp::new(&memref::REINTERPRET_CAST).operand(buffer).result(flat), |new, (name, number)| {
                new.prop(name, cx.i64s_attr(&[number]))
            }),
    ))
}
