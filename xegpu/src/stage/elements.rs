//! The copy that is right for any surface: a loop in which each lane moves one element at a time, and waits for it.
//!
//! It fills the same buffer, between the same barriers, as the fast copy that it stands in for. So the rest of a loop
//! is shared.

use laneflow_ir::dialects::arith;
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, Result, Type, Value};

use super::copier::{Copier, Placed};
use crate::build::{all_of, branch, guard, rolled_loop};
use crate::own_ops::{LoadGlobal, StoreShared};

impl Copier<'_, '_> {
    pub fn in_elements(&mut self) -> Result<()> {
        if let Some(wanted) = self.copy.condition {
            self.b.point = guard(self.b, wanted);
        }
        let placed = self.place();
        let chunks = self.chunks();
        let Self { shape: [rows, columns], element_bytes: bytes, thread, .. } = *self;
        let count = rows * columns;
        let has_short_round = count % self.threads != 0;
        // All lanes go round equally often. Otherwise ptxas keeps none of the kernel's values in uniform registers.
        rolled_loop(self.b, count, self.threads, |b, first| {
            let index = b.add(first, thread);
            let end = b.point;
            if has_short_round {
                let count = b.index(count);
                let has_element = b.compare(IntPredicate::Ult, index, count);
                b.point = guard(b, has_element);
            }
            let width = b.index(columns);
            let row = b.binary(&arith::DIVUI, index, width);
            let column = b.binary(&arith::REMUI, index, width);
            let down = b.mul(row, placed.steps[0]);
            let across = b.mul(column, placed.steps[1]);
            let distance = b.add(down, across);
            let from = b.add(placed.from, distance);

            let bits = b.cx.int_type(8 * bytes as u32);
            let load = |b: &mut Builder<'_>| b.value(LoadGlobal::new(from).op(b.cx).result(bits));
            let element = match is_inside(b, &placed, [row, column]) {
                Some(is_inside) => {
                    let arm = |b: &mut Builder<'_>, is_inside| Ok(vec![if is_inside { load(b) } else { b.zero(bits) }]);
                    branch(b, is_inside, &[bits], arm)?[0]
                }
                None => load(b),
            };

            let swizzled = chunks.column(b, row, column, bytes);
            let earlier_rows = b.mul_int(row, columns);
            let place = b.add(earlier_rows, swizzled);
            let distance = b.mul_int(place, bytes);
            let to = b.add(placed.to, distance);
            b.op(StoreShared::new(element, to).op(b.cx));
            b.point = end;
            Ok(())
        })
    }
}

/// Builds whether a position in the tile lies in the surface; `None` if all do.
fn is_inside(b: &mut Builder<'_>, placed: &Placed, position: [Value; 2]) -> Option<Value> {
    let mut conditions = Vec::new();
    for (window, place) in placed.windows.into_iter().zip(position) {
        if let Some(window) = window {
            let place = b.cast_int(place, Type::I32);
            let place = window.relative(b, place);
            conditions.push(b.compare(IntPredicate::Ult, place, window.length));
        }
    }
    all_of(b, conditions)
}
