//! A set of integers, described in four ways at once.

use std::fmt;

use super::bits::Bits;
use super::reduce::Draft;
use super::{gcd, mask, signed, signed_max};

/// A non-empty set of integers of one width: those within a signed interval and an unsigned interval, with some bits
/// known, at multiples of a stride from the signed minimum.
///
/// Constructors panic unless the width is from 1 to 64.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntRange {
    pub(super) smin: i64,
    pub(super) smax: i64,
    pub(super) umin: u64,
    pub(super) umax: u64,
    pub(super) bits: Bits,
    /// Divides `smax - smin`, and is zero exactly for a constant.
    pub(super) stride: u64,
    pub(super) width: u32,
}

impl IntRange {
    /// Every integer of a width.
    #[inline]
    pub fn full(width: u32) -> Self {
        assert!((1..=64).contains(&width), "a range cannot have {width} bits");
        let (smax, umax) = (signed_max(width), mask(width));
        Self { smin: !smax, smax, umin: 0, umax, bits: Bits::new(0, umax), stride: 1, width }
    }

    /// One pattern, cut to the width.
    #[inline]
    pub fn constant(pattern: u64, width: u32) -> Self {
        let (pattern, number) = (pattern & Self::full(width).umax, signed(pattern, width));
        Self { smin: number, smax: number, umin: pattern, umax: pattern, bits: Bits::new(pattern, 0), stride: 0, width }
    }

    /// The signed numbers from `min` to `max`, both included, or `None` if the width holds none of them.
    pub fn from_signed(min: i64, max: i64, width: u32) -> Option<Self> {
        Draft::full(width).signed(min, max).finish()
    }

    /// The unsigned numbers from `min` to `max`, both included, or `None` if the width holds none of them.
    pub fn from_unsigned(min: u64, max: u64, width: u32) -> Option<Self> {
        Draft::full(width).unsigned(min, max).finish()
    }

    /// The patterns from `start` up to but without `end`, wrapping round if need be, as in LLVM's `range` attribute.
    /// Equal ends give the full range.
    pub fn from_half_open(start: u64, end: u64, width: u32) -> Self {
        let full = Self::full(width);
        let (first, last) = (start & full.umax, end.wrapping_sub(1) & full.umax);
        let (signed_first, signed_last) = (signed(first, width), signed(last, width));
        let mut draft = Draft::full(width);
        if first <= last {
            draft = draft.unsigned(first, last);
        }
        if signed_first <= signed_last {
            draft = draft.signed(signed_first, signed_last);
        }
        draft.finish().unwrap_or(full)
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// No member is less, as a signed number.
    pub fn signed_min(&self) -> i64 {
        self.smin
    }

    /// No member is greater, as a signed number.
    pub fn signed_max(&self) -> i64 {
        self.smax
    }

    /// No member is less, as an unsigned number.
    pub fn unsigned_min(&self) -> u64 {
        self.umin
    }

    /// No member is greater, as an unsigned number.
    pub fn unsigned_max(&self) -> u64 {
        self.umax
    }

    /// The bits that are set in every member.
    pub fn known_ones(&self) -> u64 {
        self.bits.ones
    }

    /// The bits that are clear in every member.
    pub fn known_zeros(&self) -> u64 {
        !self.bits.possible() & mask(self.width)
    }

    /// Members, as signed numbers, differ from [`Self::signed_min`] by multiples of this. Zero for a constant.
    pub fn stride(&self) -> u64 {
        self.stride
    }

    /// The only member, zero-extended.
    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    /// Whether a pattern, cut to the width, is a member.
    pub fn contains(&self, pattern: u64) -> bool {
        let (pattern, number) = (pattern & mask(self.width), signed(pattern, self.width));
        (self.umin..=self.umax).contains(&pattern)
            && (self.smin..=self.smax).contains(&number)
            && pattern & !self.bits.unknown == self.bits.ones
            && (self.stride == 1 || number.abs_diff(self.smin).is_multiple_of(self.stride))
    }

    /// The least range that covers two of the same width.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            bits: self.bits.join(other.bits),
            stride: gcd(gcd(self.stride, other.stride), self.smin.abs_diff(other.smin)),
            width: self.width,
        }
    }

    /// A range that covers what two of the same width share, or `None` if they are seen to share nothing.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let (sparse, dense) = if self.stride >= other.stride { (self, other) } else { (other, self) };
        if !self.smin.abs_diff(other.smin).is_multiple_of(gcd(dense.stride, sparse.stride)) {
            return None;
        }
        Draft::of(sparse).signed(dense.smin, dense.smax).unsigned(dense.umin, dense.umax).bits(dense.bits).finish()
    }

    /// The non-negative and the negative members, as signed intervals.
    pub(super) fn sign_parts(&self) -> impl Iterator<Item = (i64, i64)> + Clone + use<> {
        let non_negative = (self.smax >= 0).then_some((self.umin as i64, self.smax));
        non_negative.into_iter().chain((self.smin < 0).then(|| (self.smin, signed(self.umax, self.width))))
    }

    /// Moves each bound that has moved since `previous` to the next threshold, sign change or end of the width.
    pub(super) fn widened<'a>(&self, previous: &Self, thresholds: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let (full, thresholds) = (Self::full(self.width), thresholds.filter(|range| range.width == self.width));
        // A strict comparison stops a value one short of its bound.
        let highs = thresholds.clone().flat_map(|t| [t.smax.saturating_sub(1), t.smax]).chain([-1, full.smax]);
        let lows = thresholds.flat_map(|t| [t.smin.saturating_add(1), t.smin]).chain([0, full.smin]);
        let pattern = |number: i64| number as u64 & full.umax;
        let mut wide = *self;
        if self.smax > previous.smax {
            wide.smax = highs.clone().filter(|&high| high >= self.smax).min().unwrap_or(full.smax);
        }
        if self.umax > previous.umax {
            wide.umax = highs.map(pattern).filter(|&high| high >= self.umax).min().unwrap_or(full.umax);
        }
        if self.smin < previous.smin {
            wide.smin = lows.clone().filter(|&low| low <= self.smin).max().unwrap_or(full.smin);
        }
        if self.umin < previous.umin {
            wide.umin = lows.map(pattern).filter(|&low| low <= self.umin).max().unwrap_or(0);
        }
        // High bits would hold the intervals back; those that the intervals imply come back when reducing.
        let low_bits = Bits::low(self.bits.ones, self.bits.unknown.trailing_zeros());
        let bounds_moved = (self.umin, self.umax, self.smin, self.smax) != (wide.umin, wide.umax, wide.smin, wide.smax);
        let bits = if bounds_moved || self.bits != previous.bits { low_bits } else { self.bits };
        let draft = Draft::full(self.width).signed(wide.smin, wide.smax).unsigned(wide.umin, wide.umax);
        draft.bits(bits).stride(self.smin, self.stride).finish().map_or(full, |wide| wide.union(self))
    }
}

/// Shows the signed interval, then whatever else is known that does not follow from it.
impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_constant(), self.width) {
            (Some(bit), 1) => return write!(f, "{}", bit == 1),
            (None, 1) => return write!(f, "[false, true]"),
            (Some(_), _) => return write!(f, "{}", self.smin),
            (None, _) => write!(f, "[{}, {}]", self.smin, self.smax)?,
        }
        if self.stride > 1 {
            write!(f, " step {}", self.stride)?;
        }
        let strided = Draft::full(self.width).signed(self.smin, self.smax).stride(self.smin, self.stride);
        let implied = strided.finish().unwrap_or(*self);
        if (self.umin, self.umax) != (implied.umin, implied.umax) {
            write!(f, " unsigned [{}, {}]", self.umin, self.umax)?;
        }
        if implied.bits.unknown & !self.bits.unknown != 0 {
            write!(f, " bits {:#x} unknown {:#x}", self.bits.ones, self.bits.unknown)?;
        }
        Ok(())
    }
}

impl fmt::Debug for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width)
    }
}
