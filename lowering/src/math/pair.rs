//! Numbers of twice the precision, each the sum of two floats.

use super::machine::Table;
use super::term::Real;

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub high: Real<'a>,
    pub low: Real<'a>,
}

impl<'a> Pair<'a> {
    /// The constant in a table, on the machine of `like`.
    pub fn constant(like: Real<'a>, table: &Table) -> Self {
        Self { high: like.entry(table, 0), low: like.entry(table, 1) }
    }

    /// The exact sum.
    pub fn sum(a: Real<'a>, b: Real<'a>) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// The exact sum, where `large` is zero or has at least the exponent of `small`.
    pub fn ordered_sum(large: Real<'a>, small: Real<'a>) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// The exact product.
    pub fn product(a: Real<'a>, b: Real<'a>) -> Self {
        let high = a * b;
        Self { high, low: a.fma(b, -high) }
    }

    pub fn plus(self, addend: Real<'a>) -> Self {
        Self::sum(self.high, addend).plus_small(self.low)
    }

    /// Adds what is far smaller than the sum.
    pub fn plus_small(self, addend: Real<'a>) -> Self {
        Self { low: self.low + addend, ..self }
    }

    pub fn times(self, factor: Real<'a>) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.fma(factor, low) }
    }

    pub fn times_pair(self, factor: Self) -> Self {
        let Self { high, low } = self.times(factor.high);
        Self { high, low: self.high.fma(factor.low, low) }
    }

    /// The same number, with `low` within the rounding error of `high`.
    pub fn normalized(self) -> Self {
        Self::ordered_sum(self.high, self.low)
    }

    pub fn rounded(self) -> Real<'a> {
        self.high + self.low
    }
}
