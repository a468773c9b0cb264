//! The layout algebra: which owner holds which element of a tile, and in which register.
//!
//! An owner is a lane of a subgroup, or a subgroup of a workgroup. The two levels use the same algebra, one after the
//! other: a subgroup's share of a workgroup's tile is itself a tile, which its lanes share.

mod attr;
mod reshape;
#[cfg(test)]
mod tests;

use std::fmt;

use laneflow_ir::Shape;

pub use attr::Level;
pub(crate) use reshape::gcd;

/// The position of an element along each dimension of its tile.
pub type Coords = Shape;

/// The most owners that a layout can have.
pub(crate) const MAX_OWNERS: u32 = 64;
/// Each digit at least doubles the number of owners.
const MAX_DIGITS: usize = MAX_OWNERS.ilog2() as usize;

/// One digit of an owner's id, written in mixed radix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digit {
    stride: u32,
    size: u8,
    dim: Option<u8>,
}

impl Digit {
    /// A digit with `size` values, each of which is `stride` elements further along dimension `dim`.
    pub const fn along(dim: usize, size: u32, stride: u32) -> Self {
        Self { stride, size: size as u8, dim: Some(dim as u8) }
    }

    /// A digit with `size` values that makes no difference: its owners hold copies.
    pub const fn copies(size: u32) -> Self {
        Self { stride: 0, size: size as u8, dim: None }
    }

    /// How many values it has.
    pub fn size(self) -> i64 {
        self.size.into()
    }

    /// The dimension that it moves along; `None` for copies.
    pub fn dim(self) -> Option<usize> {
        self.dim.map(usize::from)
    }

    /// How many neighbouring elements an owner is dealt at a time.
    pub fn stride(self) -> i64 {
        self.stride.into()
    }

    /// After how many elements each owner has had its turn.
    pub fn period(self) -> i64 {
        self.size() * self.stride()
    }

    fn as_copies(self) -> Self {
        Self::copies(self.size.into())
    }
}

/// How a tile is dealt to its owners, round-robin along each dimension.
///
/// It is the list of digits of an owner's id, from the least significant, with at most one digit for each dimension. A
/// layout suits every shape whose sizes are multiples of the digits' periods. An owner keeps its elements in row-major
/// order, so two layouts with the same digits never need a conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Layout {
    digits: [Digit; MAX_DIGITS],
    length: u8,
    /// A dimension with no digit, and how many of its neighbouring elements an instruction wants in one register.
    packing: Option<(u8, u8)>,
}

impl Layout {
    /// The layout with these digits, from the least significant.
    ///
    /// # Panics
    /// If they count more than 64 owners, or two move along one dimension.
    pub fn new(digits: impl IntoIterator<Item = Digit>) -> Self {
        let mut layout = Self::default();
        for digit in digits.into_iter().filter(|digit| digit.size > 1) {
            assert!(layout.owners() * u32::from(digit.size) <= MAX_OWNERS, "a layout has at most {MAX_OWNERS} owners");
            assert!(digit.dim().is_none_or(|dim| layout.digit(dim).is_none()), "a dimension has at most one digit");
            match layout.digits[..layout.length.into()].last_mut() {
                Some(last) if last.dim.is_none() && digit.dim.is_none() => last.size *= digit.size,
                _ => {
                    layout.digits[usize::from(layout.length)] = digit;
                    layout.length += 1;
                }
            }
        }
        layout
    }

    /// Every owner holds the whole tile.
    pub fn replicated(owners: u32) -> Self {
        Self::new([Digit::copies(owners)])
    }

    /// Asks for `count` neighbours along `dim` to share a register. This guides the choice of loads, and moves nothing.
    pub fn packed(self, dim: usize, count: u32) -> Self {
        let count = u8::try_from(count).ok().filter(|&count| count > 1 && self.digit(dim).is_none());
        Self { packing: count.map(|count| (dim as u8, count)), ..self }
    }

    /// What [`Self::packed`] asked for.
    pub fn packing(&self) -> Option<(usize, i64)> {
        self.packing.map(|(dim, count)| (dim.into(), count.into()))
    }

    /// The digits, from the least significant.
    pub fn digits(&self) -> &[Digit] {
        &self.digits[..self.length.into()]
    }

    /// Each digit with the step in owner ids that adds one to it.
    pub fn places(&self) -> impl Iterator<Item = (Digit, i64)> {
        self.digits().iter().scan(1, |place, &digit| Some((digit, std::mem::replace(place, *place * digit.size()))))
    }

    /// The digit that moves along a dimension.
    pub fn digit(&self, dim: usize) -> Option<Digit> {
        self.digits().iter().copied().find(|digit| digit.dim() == Some(dim))
    }

    /// How many owners there are.
    pub fn owners(&self) -> u32 {
        self.digits().iter().map(|digit| u32::from(digit.size)).product()
    }

    /// Whether some element has more than one owner.
    pub fn has_copies(&self) -> bool {
        self.digits().iter().any(|digit| digit.dim.is_none())
    }

    /// Whether every owner holds the whole tile.
    pub(crate) fn is_replicated(&self) -> bool {
        self.digits().iter().all(|digit| digit.dim.is_none())
    }

    /// Whether both give every owner the same elements.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.digits() == other.digits()
    }

    /// Whether every owner holds all that it would hold in the other.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.places().all(|place| place.0.dim().is_none() || other.places().any(|own| own == place))
    }

    /// Whether the layout suits a shape.
    pub fn fits(&self, shape: &[i64]) -> bool {
        self.digits()
            .iter()
            .all(|digit| digit.dim().is_none_or(|dim| shape.get(dim).is_some_and(|size| size % digit.period() == 0)))
    }

    /// The shape of one owner's share.
    pub fn local_shape(&self, shape: &[i64]) -> Shape {
        shape.iter().enumerate().map(|(dim, size)| size / self.digit(dim).map_or(1, Digit::size)).collect()
    }

    /// How many elements one owner holds.
    pub fn registers(&self, shape: &[i64]) -> usize {
        let sharers: i64 = self.digits().iter().filter(|digit| digit.dim.is_some()).map(|digit| digit.size()).product();
        (shape.iter().product::<i64>() / sharers) as usize
    }

    /// How many of an owner's registers at a time are neighbours in a row of the tile.
    pub(crate) fn row_run(&self, shape: &[i64]) -> i64 {
        shape.len().checked_sub(1).map_or(1, |last| self.digit(last).map_or(shape[last], Digit::stride))
    }

    /// Where along `dim` the first owner's element number `local` lies.
    pub fn spread(&self, dim: usize, local: i64) -> i64 {
        self.digit(dim).map_or(local, |digit| local / digit.stride() * digit.period() + local % digit.stride())
    }

    /// The number that an element at `position` along `dim` has among its owner's.
    pub fn gather(&self, dim: usize, position: i64) -> i64 {
        self.digit(dim).map_or(position, |digit| position / digit.period() * digit.stride() + position % digit.stride())
    }

    /// The element that an owner holds in a register.
    pub fn element(&self, shape: &[i64], owner: u32, register: usize) -> Coords {
        let mut coords = delinearize(register as i64, &self.local_shape(shape));
        coords.iter_mut().enumerate().for_each(|(dim, coord)| *coord = self.spread(dim, *coord));
        for (digit, place) in self.places() {
            if let Some(dim) = digit.dim() {
                coords[dim] += i64::from(owner) / place % digit.size() * digit.stride();
            }
        }
        coords
    }

    /// The register in which its owners hold an element.
    pub fn register(&self, shape: &[i64], coords: &[i64]) -> usize {
        let sharers = |dim| self.digit(dim).map_or(1, Digit::size);
        (0..shape.len()).fold(0, |register, dim| register * (shape[dim] / sharers(dim)) + self.gather(dim, coords[dim]))
            as usize
    }

    /// The owner of an element. Of several, the one that is the same copy as `near`, so `near` itself if it holds it.
    pub fn owner(&self, coords: &[i64], near: u32) -> u32 {
        let value =
            |digit: Digit, place: i64| digit.dim().map_or(i64::from(near) / place, |dim| coords[dim] / digit.stride());
        self.places().map(|(digit, place)| value(digit, place) % digit.size() * place).sum::<i64>() as u32
    }
}

/// The coordinates of the element at a row-major position.
pub(crate) fn delinearize(mut position: i64, shape: &[i64]) -> Coords {
    let mut coords = Coords::from_slice(shape);
    for coord in coords.iter_mut().rev() {
        (*coord, position) = (position % *coord, position / *coord);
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

impl fmt::Display for Layout {
    /// Such as `4 along dim 1 by 2, 8 copies`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |digit: &Digit| match digit.dim {
            Some(dim) if digit.stride == 1 => format!("{} along dim {dim}", digit.size),
            Some(dim) => format!("{} along dim {dim} by {}", digit.size, digit.stride),
            None => format!("{} copies", digit.size),
        };
        f.write_str(&if self.length == 0 {
            "one owner".into()
        } else {
            self.digits().iter().map(describe).collect::<Vec<_>>().join(", ")
        })
    }
}
