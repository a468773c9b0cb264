//! How a tile is dealt to its owners.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use laneflow_ir::Shape;

use super::coords::element_count;
use super::{Axis, Coords, Digit, DigitMap, LayoutError, Mode, delinearize};

/// Each digit at least doubles the number of owners, so these are enough for the 1,024 threads of a workgroup.
const MAX_DIGITS: usize = 10;

/// How a tile is dealt to its owners, round-robin along each dimension.
///
/// It is the list of digits of an owner's id, from the least significant. Those along one dimension nest: each stride is
/// a multiple of the periods of the digits with shorter ones. A layout suits every shape whose sizes are multiples of
/// the digits' periods. An owner keeps its elements in row-major order, so two layouts with the same digits never need
/// a conversion.
#[derive(Clone, Copy)]
pub struct Layout {
    /// None has one value, and no two neighbours could be one digit. So equal dealings have equal digits.
    digits: [Digit; MAX_DIGITS],
    length: u8,
    /// A dimension with no digit, and how many of its neighbouring elements an instruction wants in one register.
    packing: (u8, u8),
    /// A layout with a flaw has no digits.
    flaw: Option<LayoutError>,
}

const NO_PACKING: (u8, u8) = (0, 0);

impl Layout {
    /// The layout with these digits, from the least significant.
    pub fn try_new(digits: impl IntoIterator<Item = Digit>) -> Result<Self, LayoutError> {
        let mut layout = Self::default();
        let mut owners = 1;
        for digit in digits {
            if digit.check()?.size() == 1 {
                continue;
            }
            owners *= digit.size();
            if owners > u16::MAX.into() {
                return Err(LayoutError::TooManyOwners);
            }
            layout.push(digit)?;
        }
        Ok(layout)
    }

    /// Like [`Self::try_new`], for tables of instructions. Digits that make no layout give one that [fits](Self::fits)
    /// no shape and keeps the error for [`Self::check`], so the compiler refuses it at the op that would use it.
    pub fn new(digits: impl IntoIterator<Item = Digit>) -> Self {
        Self::try_new(digits).unwrap_or_else(|flaw| Self { flaw: Some(flaw), ..Self::default() })
    }

    /// A layout that is made from this one, and so has its flaw.
    pub(super) fn with_digits(&self, digits: impl IntoIterator<Item = Digit>) -> Self {
        if self.flaw.is_some() { *self } else { Self::new(digits) }
    }

    fn push(&mut self, digit: Digit) -> Result<(), LayoutError> {
        let nests = |other: &Digit| {
            digit.dim().is_none()
                || digit.dim() != other.dim()
                || digit.stride() % other.period() == 0
                || other.stride() % digit.period() == 0
        };
        if !self.digits().iter().all(nests) {
            return Err(LayoutError::Overlap);
        }
        match self.digits[..self.length.into()].last_mut() {
            Some(last) if last.dim() == digit.dim() && last.period() == digit.stride() => {
                *last = last.resized(last.size() * digit.size());
            }
            _ => {
                *self.digits.get_mut(usize::from(self.length)).ok_or(LayoutError::TooManyOwners)? = digit;
                self.length += 1;
            }
        }
        Ok(())
    }

    /// Every owner holds the whole tile.
    pub fn replicated(owners: u32) -> Self {
        Self::new([Digit::copies(owners)])
    }

    /// Asks for `count` neighbours along `dim` to share a register. This guides the choice of loads and moves nothing,
    /// so it is passed over if owners share that dimension or no register is that wide.
    pub fn packed(self, dim: usize, count: u32) -> Self {
        let packing = u8::try_from(dim).ok().zip(u8::try_from(count).ok());
        let packing = packing.filter(|_| count > 1 && self.digit(dim).is_none());
        Self { packing: packing.unwrap_or(NO_PACKING), ..self }
    }

    pub(super) fn with_packing(self, packing: Option<(usize, i64)>) -> Self {
        packing.map_or(self, |(dim, count)| self.packed(dim, u32::try_from(count).unwrap_or(u32::MAX)))
    }

    /// What [`Self::packed`] asked for.
    pub fn packing(&self) -> Option<(usize, i64)> {
        let (dim, count) = self.packing;
        (self.packing != NO_PACKING).then_some((dim.into(), count.into()))
    }

    /// The digits, from the least significant.
    #[inline]
    pub fn digits(&self) -> &[Digit] {
        &self.digits[..self.length.into()]
    }

    /// Each digit with the step in owner ids that adds one to it.
    pub fn places(&self) -> impl Iterator<Item = (Digit, i64)> {
        self.digits().iter().scan(1, |place, &digit| Some((digit, std::mem::replace(place, *place * digit.size()))))
    }

    /// The digit with the shortest stride of those that move along a dimension.
    pub fn digit(&self, dim: usize) -> Option<Digit> {
        self.digit_above(dim, 0)
    }

    fn digit_above(&self, dim: usize, stride: i64) -> Option<Digit> {
        let above = self.digits().iter().copied().filter(|digit| digit.dim() == Some(dim) && digit.stride() > stride);
        above.min_by_key(|digit| digit.stride())
    }

    /// The digits that move along a dimension, from the shortest stride.
    pub fn along(&self, dim: usize) -> impl Iterator<Item = Digit> {
        std::iter::successors(self.digit(dim), move |digit| self.digit_above(dim, digit.stride()))
    }

    /// How many owners there are.
    pub fn owners(&self) -> u32 {
        self.digits().iter().map(|digit| digit.size() as u32).product()
    }

    /// Into how many shares a dimension is cut.
    pub fn sharers(&self, dim: usize) -> i64 {
        self.digits().iter().filter(|digit| digit.dim() == Some(dim)).map(|digit| digit.size()).product()
    }

    /// After how many elements along a dimension the owners repeat.
    pub fn period(&self, dim: usize) -> i64 {
        self.along(dim).last().map_or(1, Digit::period)
    }

    /// Whether some element has more than one owner.
    pub fn has_copies(&self) -> bool {
        self.digits().iter().any(|digit| digit.dim().is_none())
    }

    /// Whether every owner holds the whole tile.
    pub(crate) fn is_replicated(&self) -> bool {
        self.digits().iter().all(|digit| digit.dim().is_none())
    }

    /// Whether no dimension has more than one digit. XeGPU's attributes can say only such layouts.
    pub fn is_simple(&self) -> bool {
        let digits = self.digits();
        let is_first = |(position, digit): (usize, &Digit)| {
            digit.dim().is_none() || digits[..position].iter().all(|earlier| earlier.dim() != digit.dim())
        };
        self.flaw.is_none() && digits.iter().enumerate().all(is_first)
    }

    /// Whether both give every owner the same elements.
    #[inline]
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.digits() == other.digits() && self.flaw == other.flaw
    }

    /// Whether every owner holds all that it would hold in the other.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.places().all(|place| place.0.dim().is_none() || other.places().any(|own| own == place))
    }

    /// Why the layout does not suit a shape, if it does not.
    pub fn check(&self, shape: &[i64]) -> Result<(), LayoutError> {
        let divides =
            |digit: &Digit| digit.dim().is_none_or(|dim| shape.get(dim).is_some_and(|size| size % digit.period() == 0));
        self.well_formed()?;
        element_count(shape).ok_or(LayoutError::OutOfRange)?;
        if self.digits().iter().all(divides) { Ok(()) } else { Err(LayoutError::Indivisible) }
    }

    pub(super) fn well_formed(&self) -> Result<(), LayoutError> {
        self.flaw.map_or(Ok(()), Err)
    }

    /// Whether the layout suits a shape. None suits one with a negative size, or more elements than an `i64` counts.
    pub fn fits(&self, shape: &[i64]) -> bool {
        self.check(shape).is_ok()
    }

    /// The shape of one owner's share.
    pub fn local_shape(&self, shape: &[i64]) -> Shape {
        shape.iter().enumerate().map(|(dim, size)| size / self.sharers(dim)).collect()
    }

    /// How many elements one owner holds, or `usize::MAX` if those of the shape cannot be counted.
    pub fn registers(&self, shape: &[i64]) -> usize {
        let sharers: i64 =
            self.digits().iter().filter(|digit| digit.dim().is_some()).map(|digit| digit.size()).product();
        element_count(shape).map_or(usize::MAX, |count| (count / sharers) as usize)
    }

    /// How many of an owner's registers at a time are neighbours in a row of the tile.
    pub(crate) fn row_run(&self, shape: &[i64]) -> i64 {
        shape.len().checked_sub(1).map_or(1, |last| self.digit(last).map_or(shape[last], Digit::stride))
    }

    /// Where along `dim` the first owner's element number `local` lies.
    pub fn spread(&self, dim: usize, local: i64) -> i64 {
        let make_room = |position, digit: Digit| position / digit.stride() * digit.period() + position % digit.stride();
        self.along(dim).fold(local, make_room)
    }

    /// The number that an element at `position` along `dim` has among its owner's.
    pub fn gather(&self, dim: usize, mut position: i64) -> i64 {
        let mut sharers = 1;
        for digit in self.along(dim) {
            let stride = digit.stride() / sharers;
            position = position / (stride * digit.size()) * stride + position % stride;
            sharers *= digit.size();
        }
        position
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
        let next = |register: i64, dim| {
            register.saturating_mul(shape[dim] / self.sharers(dim)).saturating_add(self.gather(dim, coords[dim]))
        };
        (0..shape.len()).fold(0, next) as usize
    }

    /// The owner of an element. Of several, the one that is the same copy as `near`, so `near` itself if it holds it.
    pub fn owner(&self, coords: &[i64], near: u32) -> u32 {
        let value =
            |digit: Digit, place: i64| digit.dim().map_or(i64::from(near) / place, |dim| coords[dim] / digit.stride());
        self.places().map(|(digit, place)| value(digit, place) % digit.size() * place).sum::<i64>() as u32
    }

    /// The layout of a tile as a map from [`Axis::Owner`] and [`Axis::Register`] to the tile's dimensions.
    pub fn map(&self, shape: &[i64]) -> Result<DigitMap, LayoutError> {
        self.map_from(shape, |_| Axis::Register)
    }

    /// Like [`Self::map`], from the axis that `register` names for what an owner holds along each dimension.
    pub(super) fn map_from(&self, shape: &[i64], register: impl Fn(usize) -> Axis) -> Result<DigitMap, LayoutError> {
        self.check(shape)?;
        let of_owner = |digit: &Digit| match digit.dim() {
            Some(dim) => Mode::new(Axis::Owner, digit.size(), Axis::Dim(dim), digit.stride()),
            None => Mode::ignored(Axis::Owner, digit.size()),
        };
        let mut modes: smallvec::SmallVec<[Mode; 12]> = self.digits().iter().map(of_owner).collect();
        // Registers fill the gaps that the owners' digits leave.
        for (dim, &size) in shape.iter().enumerate().rev() {
            let mut filled = 1;
            for digit in self.along(dim) {
                modes.push(Mode::new(register(dim), digit.stride() / filled, Axis::Dim(dim), filled));
                filled = digit.period();
            }
            modes.push(Mode::new(register(dim), size / filled, Axis::Dim(dim), filled));
        }
        DigitMap::new(modes)
    }

    /// The layout whose owners are those of a map from [`Axis::Owner`] to a tile's dimensions. It keeps its own order of
    /// registers, whatever the map's is.
    pub fn from_map(map: &DigitMap) -> Result<Self, LayoutError> {
        let digit = |mode: &Mode| match mode.to {
            Some((Axis::Dim(dim), stride)) => Digit::new(Some(dim), mode.size, stride),
            Some(_) => Digit::INVALID,
            None => Digit::new(None, mode.size, 0),
        };
        Self::try_new(map.modes().iter().filter(|mode| mode.from == Axis::Owner).map(digit))
    }

    #[inline]
    fn key(&self) -> (&[Digit], (u8, u8), Option<LayoutError>) {
        (self.digits(), self.packing, self.flaw)
    }
}

impl Default for Layout {
    /// One owner holds the whole tile.
    fn default() -> Self {
        Self { digits: [Digit::INVALID; MAX_DIGITS], length: 0, packing: NO_PACKING, flaw: None }
    }
}

// Most layouts have one or two digits, so these leave the unused ones out.

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Layout {}

impl PartialOrd for Layout {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Layout {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digits().hash(state);
    }
}

impl fmt::Display for Layout {
    /// Such as `4 along dim 1 by 2, 8 copies`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(flaw) = self.flaw {
            return write!(f, "no layout, since {flaw}");
        }
        let Some((first, rest)) = self.digits().split_first() else { return f.write_str("one owner") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|digit| write!(f, ", {digit}"))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        self.packing().map_or(Ok(()), |(dim, count)| write!(f, ", {count} packed along dim {dim}"))
    }
}
