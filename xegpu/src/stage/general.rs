//! The copy that is right for any surface: a loop in which each lane moves one element at a time, and waits for it.
//!
//! It fills the same buffer, between the same barriers, as the fast copy that it stands in for. So the rest of a loop
//! is shared.

use laneflow_ir::dialects::arith;
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, Result, Type, Value};

use super::copy::{Placed, Transfer};
use super::{Stager, Swizzle};
use crate::build::{all_of, branch, guard, rolled_loop};

impl Stager<'_, '_> {
    pub(super) fn copy_elements(&mut self, transfer: &Transfer<'_>) -> Result<()> {
        let placed = self.place(transfer, false)?;
        let [rows, columns] = transfer.load.shape;
        let bytes = transfer.load.fit.facts.element_bytes;
        let staging = self.staging;
        let (thread, count) = (self.thread, rows * columns);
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
            let element = match is_inside(b, &placed, [row, column]) {
                Some(is_inside) => {
                    let arm = |b: &mut Builder<'_>, is_inside| {
                        Ok(vec![if is_inside { staging.load_global(b, from, bits) } else { b.zero(bits) }])
                    };
                    branch(b, is_inside, &[bits], arm)?[0]
                }
                None => staging.load_global(b, from, bits),
            };

            let swizzled = Swizzle::new(columns * bytes).column(b, row, column, bytes);
            let earlier_rows = b.mul_int(row, columns);
            let place = b.add(earlier_rows, swizzled);
            let distance = b.mul_int(place, bytes);
            let to = b.add(placed.to, distance);
            staging.store_shared(b, element, to);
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
