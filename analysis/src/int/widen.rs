//! Widening a range.

use super::IntRange;
use super::bits::Bits;
use super::reduce::Draft;

impl IntRange {
    /// Moves each bound that has moved since `previous` to the next threshold, sign change or end of the width.
    pub(super) fn widened<'a>(&self, previous: &Self, thresholds: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let full = Self::full(self.width);
        let thresholds = thresholds.filter(|range| range.width == self.width);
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
