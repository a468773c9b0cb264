//! Where a tile's elements lie in memory.
//!
//! Addresses count bits, so that one description serves every element type.

use laneflow_ir::dialects::arith;
use laneflow_ir::{Builder, Value};

use super::map::MAX_POSITIONS;
use super::{Axis, DigitMap, LayoutError, Mode, gcd};

/// What one lane reads of a row at once: 16 bytes.
const CHUNK_BITS: i64 = 128;
/// The banks of shared memory are this many chunks wide.
const BANK_CHUNKS: i64 = 8;

/// A permutation of addresses that sends the same column of neighbouring rows to different banks.
///
/// Memory is cut into *units*, and `count` neighbouring units trade places: a unit's number is XORed with a turn that
/// goes up by one every `period` bits and wraps at `count`. With four units to a row, and a period of two rows:
///
/// ```text
/// rows 0-1   0 1 2 3
/// rows 2-3   1 0 3 2
/// rows 4-5   2 3 0 1
/// rows 6-7   3 2 1 0
/// ```
///
/// It is its own inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle {
    unit: i64,
    count: i64,
    period: i64,
}

impl Swizzle {
    /// The one that leaves everything where it is.
    pub const NONE: Self = Self { unit: 1, count: 1, period: 1 };

    /// `unit` and `period` are in bits. `unit` and `count` are powers of two, and their product divides `period`.
    pub fn new(unit: i64, count: i64, period: i64) -> Result<Self, LayoutError> {
        if [unit, count, period].iter().any(|number| !(1..=MAX_POSITIONS).contains(number)) {
            return Err(LayoutError::OutOfRange);
        }
        if unit.count_ones() != 1 || count.count_ones() != 1 || period % unit != 0 || period / unit % count != 0 {
            return Err(LayoutError::BadSwizzle);
        }
        Ok(if count == 1 { Self::NONE } else { Self { unit, count, period } })
    }

    /// The swizzle that puts the same 16 bytes of eight neighbouring rows into different banks, if each row is `pitch`
    /// bits after the one before.
    ///
    /// For rows of 32, 64 and 128 bytes these are the swizzles of that width in NVIDIA's tensor maps and descriptors.
    pub fn across_banks(pitch: i64) -> Result<Self, LayoutError> {
        if pitch % CHUNK_BITS != 0 {
            return Err(LayoutError::Indivisible);
        }
        // The length of a row already spreads rows over the other banks.
        let count = gcd(pitch / CHUNK_BITS, BANK_CHUNKS);
        Self::new(CHUNK_BITS, count, pitch.saturating_mul(BANK_CHUNKS / count))
    }

    /// The bits that stay together.
    pub fn unit(self) -> i64 {
        self.unit
    }

    /// How many neighbouring units trade places.
    pub fn count(self) -> i64 {
        self.count
    }

    /// After how many bits the units change places again.
    pub fn period(self) -> i64 {
        self.period
    }

    /// The bits within which units trade places.
    pub fn width(self) -> i64 {
        self.unit * self.count
    }

    /// Where the bit at an address goes.
    pub fn apply(self, address: i64) -> i64 {
        address ^ (address / self.period % self.count * self.unit)
    }
}

/// The address of each element of a tile, in bits from the start of its buffer: digits, and a [`Swizzle`] on top.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryLayout {
    map: DigitMap,
    element_bits: i64,
    swizzle: Swizzle,
}

impl MemoryLayout {
    /// The layout with this map from a tile's dimensions to [`Axis::Memory`]. No two elements may overlap.
    pub fn new(map: DigitMap, element_bits: u32) -> Result<Self, LayoutError> {
        let is_placed = |mode: &Mode| matches!((mode.from, mode.to), (Axis::Dim(_), Some((Axis::Memory, _))));
        if element_bits == 0 || !map.modes().iter().all(is_placed) {
            return Err(LayoutError::OutOfRange);
        }
        let mut modes = map.modes().to_vec();
        modes.sort_by_key(|mode| mode.stride_along(Axis::Memory));
        let mut filled = i64::from(element_bits);
        for mode in modes {
            let stride = mode.stride_along(Axis::Memory);
            if stride % i64::from(element_bits) != 0 {
                return Err(LayoutError::Indivisible);
            }
            if stride < filled {
                return Err(LayoutError::Overlap);
            }
            filled += stride * (mode.size - 1);
        }
        Ok(Self { map, element_bits: element_bits.into(), swizzle: Swizzle::NONE })
    }

    /// Row after row, with no gaps.
    pub fn row_major(shape: &[i64], element_bits: u32) -> Result<Self, LayoutError> {
        Self::new(DigitMap::row_major(shape, Axis::Memory, element_bits.into())?, element_bits)
    }

    /// A matrix as strips of `width` columns, each of them row-major and after the one to its left.
    pub fn in_strips([rows, columns]: [i64; 2], width: i64, element_bits: u32) -> Result<Self, LayoutError> {
        if width < 1 || columns % width != 0 {
            return Err(LayoutError::Indivisible);
        }
        let pitch = width.saturating_mul(element_bits.into());
        let map = DigitMap::new([
            Mode::new(Axis::Dim(1), width, Axis::Memory, element_bits.into()),
            Mode::new(Axis::Dim(0), rows, Axis::Memory, pitch),
            Mode::new(Axis::Dim(1), columns / width, Axis::Memory, pitch.saturating_mul(rows)),
        ]);
        Self::new(map?, element_bits)
    }

    /// The same with a swizzle on top, which must keep each element together.
    pub fn swizzled(self, swizzle: Swizzle) -> Result<Self, LayoutError> {
        if swizzle != Swizzle::NONE && swizzle.unit % self.element_bits != 0 {
            return Err(LayoutError::Indivisible);
        }
        Ok(Self { swizzle, ..self })
    }

    /// The addresses before the swizzle. A [`Layout`](super::Layout)'s map composes with it.
    pub fn map(&self) -> &DigitMap {
        &self.map
    }

    /// What is applied to the addresses of [`Self::map`].
    pub fn swizzle(&self) -> Swizzle {
        self.swizzle
    }

    /// The width of an element.
    pub fn element_bits(&self) -> i64 {
        self.element_bits
    }

    /// How many bits the buffer needs.
    pub fn bits(&self) -> i64 {
        let width = self.swizzle.width();
        let end = self.map.extent(Axis::Memory) - 1 + self.element_bits;
        (end + width - 1) / width * width
    }

    /// The address of an element.
    pub fn address(&self, coords: &[i64]) -> i64 {
        let along = |(dim, &coord): (usize, &i64)| self.map.apply(&[(Axis::Dim(dim), coord)], Axis::Memory);
        self.swizzle.apply(coords.iter().enumerate().map(along).sum())
    }

    /// Builds the column in which a `row` of a matrix keeps a `column`. Both are `index` values, and columns count
    /// `column_bits`.
    ///
    /// It is `None` unless the matrix is row-major and its swizzle moves whole columns, within their rows.
    pub fn build_column(&self, b: &mut Builder<'_>, row: Value, column: Value, column_bits: i64) -> Option<Value> {
        let Swizzle { unit, count, period } = self.swizzle;
        if count == 1 {
            return Some(column);
        }
        let shape = [0, 1].map(|dim| self.map.size(Axis::Dim(dim)));
        let is_row_major =
            DigitMap::row_major(&shape, Axis::Memory, self.element_bits).is_ok_and(|map| map == self.map);
        let pitch = shape[1].checked_mul(self.element_bits).filter(|_| is_row_major)?;
        let rows = period / pitch;
        let stays_in_row = pitch % self.swizzle.width() == 0 && period % pitch == 0 && rows.count_ones() == 1;
        if !stays_in_row || unit.checked_rem(column_bits) != Some(0) {
            return None;
        }
        let shift = b.index(rows.ilog2().into());
        let mask = b.index(count - 1);
        let band = b.binary(&arith::SHRUI, row, shift);
        let turn = b.binary(&arith::ANDI, band, mask);
        let flipped = b.mul_int(turn, unit / column_bits);
        Some(b.binary(&arith::XORI, column, flipped))
    }
}
