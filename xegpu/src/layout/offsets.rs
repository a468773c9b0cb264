//! Building where an owner's elements start, from its id.

use laneflow_ir::row::Mixed;
use laneflow_ir::{Builder, Value};

use super::{Axis, DigitMap, Layout, Mode};
use crate::access::{Offset, add};
use crate::build::digit_value;

/// Builds how far along `dim` the elements of the owner with the `index` `id` lie beyond those of the first owner.
pub(crate) fn owner_offset(b: &mut Builder<'_>, id: Value, layout: &Layout, dim: usize) -> Value {
    let along = layout.places().filter(|(digit, _)| digit.dim() == Some(dim));
    let modes =
        along.map(|(digit, place)| (Mode::new(Axis::Owner, digit.size(), Axis::Dim(dim), digit.stride()), place));
    let offset = sum_of_digits(b, id, layout.owners(), modes);
    b.mixed(offset)
}

/// The same along an axis of a map from [`Axis::Owner`].
pub(crate) fn mapped_offset(b: &mut Builder<'_>, id: Value, map: &DigitMap, axis: Axis) -> Offset {
    let along = map.places(Axis::Owner).filter(|(mode, _)| mode.stride_along(axis) > 0);
    sum_of_digits(b, id, map.size(Axis::Owner) as u32, along)
}

/// What some digits of an owner's id, each with its place, add to an output.
fn sum_of_digits(b: &mut Builder<'_>, id: Value, owners: u32, modes: impl Iterator<Item = (Mode, i64)>) -> Offset {
    let mut sum = Mixed::Constant(0);
    for (mode, place) in modes {
        let value = digit_value(b, id, place, mode.size, owners);
        let distance = b.mul_int(value, mode.to.map_or(0, |(_, stride)| stride));
        sum = add(b, sum, Mixed::Value(distance));
    }
    sum
}
