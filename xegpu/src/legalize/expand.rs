//! A block access as straight-line, masked accesses of the lane's own elements, a run at a time.

use laneflow_ir::dialects::vector;
use laneflow_ir::{Builder, Value};
use rustc_hash::FxHashMap;

use super::choice::Choice;
use super::elements::Elements;
use crate::build::{all_of, extract, extract_slice, reshape};
use crate::distribute::LaneFunctions;
use crate::ops;

/// Each `run` must be contiguous, aligned to its size, and wholly inside the surface or wholly outside.
/// Returns what each load gives.
pub(super) fn accesses(b: &mut Builder<'_>, lane: &mut LaneFunctions, pieces: &[Choice], run: i64) -> Vec<Value> {
    pieces.iter().filter_map(|piece| access(b, lane, piece, run)).collect()
}

fn access(b: &mut Builder<'_>, lane: &mut LaneFunctions, choice: &Choice, run: i64) -> Option<Value> {
    let Choice { op, facts, layout, .. } = choice;
    let shape = &facts.desc.shape;
    let last = facts.last();
    let mut elements = Elements::new(b, *op, facts);
    if run > 1 {
        elements.strides[last] = b.index(1);
    }
    // Where the lane's first element lies, along each dimension and in all.
    let mut firsts = Vec::new();
    let mut start = b.index(0);
    for (dim, &offset) in facts.offsets.iter().enumerate() {
        let offset = b.mixed(offset);
        let own = lane.offset(b, layout, dim);
        firsts.push(b.add(offset, own));
        let skipped = b.mul(firsts[dim], elements.strides[dim]);
        start = b.add(start, skipped);
    }

    let per_block = layout.registers(shape) as i64;
    let stored = ops::stored_value(b.body.op(b.cx, *op)).map(|value| reshape(b, value, &[per_block]));
    let is_first_copy = stored.and_then(|_| lane.is_first_copy(b, layout));
    // Whether the element this far from the first, along a dimension, is inside.
    let mut inside: FxHashMap<(usize, i64), Value> = FxHashMap::default();
    let mut loaded = Vec::new();
    for register in (0..choice.share()).step_by(run as usize) {
        let mut coords = layout.element(shape, 0, (register % per_block) as usize);
        coords[last] += register / per_block * shape[last];
        let mut distance = b.index(0);
        let mut conditions = Vec::from_iter(is_first_copy);
        for (dim, &coord) in coords.iter().enumerate() {
            let step = b.mul_int(elements.strides[dim], coord);
            distance = b.add(distance, step);
            if !facts.is_inside(dim) {
                conditions.push(*inside.entry((dim, coord)).or_insert_with(|| {
                    let position = b.add_int(firsts[dim], coord);
                    elements.contains(b, dim, position)
                }));
            }
        }
        let mask = all_of(b, conditions);
        let offset = b.add(start, distance);
        match stored {
            Some(all) => {
                let value =
                    if run == 1 { extract(b, all, &[register]) } else { extract_slice(b, all, &[register], &[run]) };
                elements.store(b, value, offset, mask, run);
            }
            None if run == 1 => loaded.push(elements.load(b, offset, mask, run)),
            None => {
                let chunk = elements.load(b, offset, mask, run);
                let scalars = vector::ToElements::new(chunk).op(b.cx).results((0..run).map(|_| facts.desc.element));
                let scalars = b.op(scalars);
                loaded.extend(b.body.results(scalars));
            }
        }
    }
    let ty = b.ty(b.body.results(*op).next()?);
    Some(b.value(vector::FromElements::new(loaded).op(b.cx).result(ty)))
}
