//! Known bits. Operations work on all 64 bits; the caller cuts the result to its width.

use super::numbers::signed;

/// The patterns that have `ones` set, anything in `unknown`, and zero elsewhere. The two do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits {
    pub ones: u64,
    pub unknown: u64,
}

impl Bits {
    pub const UNKNOWN: Self = Self { ones: 0, unknown: u64::MAX };

    pub fn new(pattern: u64, unknown: u64) -> Self {
        Self { ones: pattern & !unknown, unknown }
    }

    /// The patterns that agree with `pattern` in their `count` lowest bits.
    pub fn low(pattern: u64, count: u32) -> Self {
        Self::new(pattern, u64::MAX.unbounded_shl(count))
    }

    /// The bits that all numbers from `min` to `max` share.
    pub fn between(min: u64, max: u64) -> Self {
        Self::new(min, u64::MAX.unbounded_shr((min ^ max).leading_zeros()))
    }

    /// The bits that may be set.
    pub fn possible(self) -> u64 {
        self.ones | self.unknown
    }

    pub fn map(self, f: impl Fn(u64) -> u64) -> Self {
        Self { ones: f(self.ones), unknown: f(self.unknown) }
    }

    pub fn sign_extend(self, width: u32) -> Self {
        self.map(|bits| signed(bits, width) as u64)
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.ones, self.unknown | other.unknown | (self.ones ^ other.ones))
    }

    /// The patterns in both. Only bits in `mask` count.
    pub fn meet(self, other: Self, mask: u64) -> Option<Self> {
        let agree = (self.ones ^ other.ones) & !(self.unknown | other.unknown) & mask == 0;
        agree.then_some(Self { ones: (self.ones | other.ones) & mask, unknown: self.unknown & other.unknown & mask })
    }

    pub fn not(self) -> Self {
        Self::new(!self.ones, self.unknown)
    }

    pub fn and(self, other: Self) -> Self {
        let ones = self.ones & other.ones;
        Self { ones, unknown: self.possible() & other.possible() & !ones }
    }

    pub fn or(self, other: Self) -> Self {
        let ones = self.ones | other.ones;
        Self { ones, unknown: (self.unknown | other.unknown) & !ones }
    }

    pub fn xor(self, other: Self) -> Self {
        Self::new(self.ones ^ other.ones, self.unknown | other.unknown)
    }

    /// A carry is known where the least and the greatest sum agree on it.
    pub fn add(self, other: Self) -> Self {
        let least = self.ones.wrapping_add(other.ones);
        let greatest = self.possible().wrapping_add(other.possible());
        Self::new(least, (least ^ greatest) | self.unknown | other.unknown)
    }

    pub fn sub(self, other: Self) -> Self {
        self.not().add(other).not()
    }

    /// With `a = a0 + x` and `b = b0 + y`, the product differs from `a0 b0` by `x b + a0 y`.
    pub fn mul(self, other: Self) -> Self {
        let from_left = self.unknown.trailing_zeros() + other.possible().trailing_zeros();
        let from_right = self.ones.trailing_zeros() + other.unknown.trailing_zeros();
        Self::low(self.ones.wrapping_mul(other.ones), from_left.min(from_right))
    }
}
