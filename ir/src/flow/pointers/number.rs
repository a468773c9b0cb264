//! What an address, an offset, a size or a stride is a multiple of.

use std::fmt;

use laneflow_analysis::Lattice;

use crate::DYNAMIC;

/// No power of two above this one fits in an `i64`.
const MOST_ZEROS: u32 = 62;

/// An integer as far as alignment is concerned. Arithmetic wraps, which keeps the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// It is never computed.
    Never,
    /// It is this constant.
    Exactly(i64),
    /// At least this many of its lowest bits are zero.
    LowZeros(u32),
}

impl Number {
    /// Any integer.
    pub const ANY: Self = Self::LowZeros(0);

    /// Any multiple of `factor`, as far as that is a power of two.
    pub fn multiple_of(factor: i64) -> Self {
        Self::with_zeros(factor.trailing_zeros())
    }

    /// The greatest power of two that it is known to be a multiple of.
    pub fn multiple(self) -> i64 {
        1 << self.zeros()
    }

    /// Its value, if it has only one.
    pub fn as_constant(self) -> Option<i64> {
        if let Self::Exactly(number) = self { Some(number) } else { None }
    }

    /// A size, stride or offset of a memref's type.
    pub(super) fn stated(number: i64) -> Self {
        if number == DYNAMIC { Self::ANY } else { Self::Exactly(number) }
    }

    fn with_zeros(zeros: u32) -> Self {
        Self::LowZeros(zeros.min(MOST_ZEROS))
    }

    fn zeros(self) -> u32 {
        match self {
            Self::Never => MOST_ZEROS,
            Self::Exactly(number) => number.trailing_zeros().min(MOST_ZEROS),
            Self::LowZeros(zeros) => zeros,
        }
    }

    /// The result of an op that is `exact` on constants, and otherwise leaves this many `zeros`.
    fn combine(self, other: Self, exact: fn(i64, i64) -> i64, zeros: u32) -> Self {
        match (self, other) {
            (Self::Never, _) | (_, Self::Never) => Self::Never,
            (Self::Exactly(left), Self::Exactly(right)) => Self::Exactly(exact(left, right)),
            _ => Self::with_zeros(zeros),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_add, self.zeros().min(other.zeros()))
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_sub, self.zeros().min(other.zeros()))
    }

    pub(super) fn times(self, other: Self) -> Self {
        self.combine(other, i64::wrapping_mul, self.zeros() + other.zeros())
    }

    pub(super) fn masked(self, other: Self) -> Self {
        self.combine(other, |left, right| left & right, self.zeros().max(other.zeros()))
    }

    /// The result of an op each of whose bits is that of one operand or the other, or zero where both are.
    pub(super) fn mixed(self, other: Self) -> Self {
        Self::with_zeros(self.zeros().min(other.zeros()))
    }

    pub(super) fn shifted_left(self, amount: Self) -> Self {
        match amount {
            Self::Exactly(amount @ 0..63) => self.times(Self::Exactly(1 << amount)),
            _ => Self::with_zeros(self.zeros()),
        }
    }

    /// What is known of a value that both describe.
    pub(super) fn and_also(self, other: Self) -> Self {
        match (self, other) {
            (Self::LowZeros(ours), Self::LowZeros(theirs)) => Self::LowZeros(ours.max(theirs)),
            (Self::Never, _) | (_, Self::Never) => Self::Never,
            (_, Self::Exactly(_)) => other,
            (Self::Exactly(_), _) => self,
        }
    }

    /// The same bits in an integer of `width` bits. A constant stays only if it reads the same signed and unsigned.
    pub(super) fn within(self, width: u32) -> Self {
        match self {
            Self::Exactly(number) if width != 64 && (number < 0 || number >> (width - 1).min(63) != 0) => {
                Self::with_zeros(self.zeros())
            }
            _ => self,
        }
    }
}

impl Lattice for Number {
    fn bottom() -> Self {
        Self::Never
    }

    fn join(&mut self, other: &Self) -> bool {
        let joined = match (*self, *other) {
            (Self::Never, only) | (only, Self::Never) => only,
            (ours, theirs) if ours == theirs => ours,
            (ours, theirs) => ours.mixed(theirs),
        };
        std::mem::replace(self, joined) != joined
    }
}

impl fmt::Display for Number {
    /// Such as `24`, `8n` or `?`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never => f.write_str("never"),
            Self::Exactly(number) => write!(f, "{number}"),
            Self::LowZeros(0) => f.write_str("?"),
            Self::LowZeros(_) => write!(f, "{}n", self.multiple()),
        }
    }
}
