//! The code with which a running kernel tests what could not be proved.

use laneflow_ir::dialects::arith;
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, Type, Value};

use super::{AccessFacts, Need, Quantity};
use crate::Surface;
use crate::access::Offset;
use crate::build::all_of;

impl AccessFacts {
    /// Builds whether all `needs` hold; `None` if there are none.
    ///
    /// The surface and the offsets are the access's own, or what stands for them in a later step of its loop.
    pub fn test(&self, b: &mut Builder<'_>, needs: &[Need], surface: &Surface, offsets: &[Offset]) -> Option<Value> {
        if needs.is_empty() {
            return None;
        }
        let last = self.last();
        let (address, sizes, strides) = surface.build(b);
        let address = b.cast_int(address, Type::INDEX);
        let column = b.mixed(offsets[last]);
        let value_of = |quantity| match quantity {
            Quantity::Address => address,
            Quantity::Size(dim) => sizes[dim],
            Quantity::Stride(dim) => strides[dim],
            Quantity::Column => column,
        };
        // The needs of the surface are combined first, so that a loop which moves the block need not test them again.
        let (of_block, of_surface): (Vec<Need>, Vec<Need>) = needs.iter().partition(|need| need.is_of_block());
        let test = |need| match need {
            Need::MultipleOf(quantity, factor) => is_multiple(b, value_of(quantity), factor),
            Need::Within(quantity, least, most) => is_within(b, value_of(quantity), least, most),
            Need::ContiguousRows => is_within(b, strides[last], 1, 1),
            Need::RowsApart => b.compare(IntPredicate::Sle, sizes[1], strides[0]),
            Need::ColumnsInside => is_inside(b, column, self.extent(last), sizes[last]),
            Need::WholeRuns(run) => {
                let ends_between_runs = is_multiple(b, sizes[last], run);
                let ends_later = is_inside(b, column, self.extent(last), sizes[last]);
                b.binary(&arith::ORI, ends_between_runs, ends_later)
            }
        };
        let tests: Vec<Value> = of_surface.into_iter().chain(of_block).map(test).collect();
        all_of(b, tests)
    }
}

fn is_multiple(b: &mut Builder<'_>, value: Value, factor: i64) -> Value {
    let low_bits = b.index(factor - 1);
    let stray = b.binary(&arith::ANDI, value, low_bits);
    let zero = b.index(0);
    b.compare(IntPredicate::Eq, stray, zero)
}

fn is_within(b: &mut Builder<'_>, value: Value, least: i64, most: i64) -> Value {
    // As an unsigned number, a value below the least is past any span.
    let above_least = b.add_int(value, -least);
    let span = b.index(most - least);
    b.compare(IntPredicate::Ule, above_least, span)
}

/// Whether `extent` elements from `start` on lie below `size`. No step can overflow where its result counts.
fn is_inside(b: &mut Builder<'_>, start: Value, extent: i64, size: Value) -> Value {
    let extent = b.index(extent);
    let has_room = b.compare(IntPredicate::Sge, size, extent);
    let last_start = b.binary(&arith::SUBI, size, extent);
    let starts_inside = b.compare(IntPredicate::Ule, start, last_start);
    b.binary(&arith::ANDI, has_room, starts_inside)
}
