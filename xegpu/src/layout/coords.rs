//! Positions in a tile.

use laneflow_ir::Shape;

/// The position of an element along each dimension of its tile.
pub type Coords = Shape;

/// How many elements a shape has, if no size is negative and an `i64` can count them.
pub(super) fn element_count(shape: &[i64]) -> Option<i64> {
    shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0))
}

/// The coordinates of the element at a row-major position.
pub(crate) fn delinearize(mut position: i64, shape: &[i64]) -> Coords {
    let mut coords = Coords::from_slice(shape);
    for (coord, size) in coords.iter_mut().zip(shape).rev() {
        *coord = position % size;
        position /= size;
    }
    coords
}

/// The row-major position of an element.
pub(crate) fn linearize(coords: &[i64], shape: &[i64]) -> i64 {
    coords.iter().zip(shape).fold(0, |position, (coord, size)| position * size + coord)
}

/// Every coordinate of a shape, in row-major order.
pub(crate) fn all_coords(shape: &[i64]) -> impl Iterator<Item = Coords> + use<> {
    let shape = Shape::from_slice(shape);
    (0..shape.iter().product()).map(move |position| delinearize(position, &shape))
}

pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}
