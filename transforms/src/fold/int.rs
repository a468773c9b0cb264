//! Integer arithmetic on bit patterns of 1 to 128 bits, held zero-extended.

use laneflow_ir::row::{IntPredicate, Scalar};
use laneflow_ir::{Context, OpRef, Type};

/// The number of bits of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Width(u32);

impl Width {
    /// The width of an integer type, or of a vector's elements.
    #[inline]
    pub fn of(cx: &Context, ty: Type) -> Option<Self> {
        cx.int_width(ty).or_else(|| cx.int_width(cx.element(ty))).filter(|bits| (1..=128).contains(bits)).map(Self)
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    /// All ones: the greatest unsigned number, and -1.
    pub fn ones(self) -> u128 {
        u128::MAX >> (128 - self.0)
    }

    /// The least signed number.
    pub fn sign_bit(self) -> u128 {
        1 << (self.0 - 1)
    }

    pub fn wrap(self, bits: u128) -> u128 {
        bits & self.ones()
    }

    pub fn signed(self, bits: u128) -> i128 {
        (bits as i128) << (128 - self.0) >> (128 - self.0)
    }

    pub fn holds_signed(self, number: i128) -> bool {
        self.signed(number as u128) == number
    }

    pub fn compare(self, predicate: IntPredicate, a: u128, b: u128) -> bool {
        let (x, y) = (self.signed(a), self.signed(b));
        match predicate {
            IntPredicate::Eq => a == b,
            IntPredicate::Ne => a != b,
            IntPredicate::Slt => x < y,
            IntPredicate::Sle => x <= y,
            IntPredicate::Sgt => x > y,
            IntPredicate::Sge => x >= y,
            IntPredicate::Ult => a < b,
            IntPredicate::Ule => a <= b,
            IntPredicate::Ugt => a > b,
            IntPredicate::Uge => a >= b,
        }
    }

    /// `None` where the result is undefined or poison whatever the op's flags are.
    pub fn binary(self, meaning: Scalar, a: u128, b: u128) -> Option<u128> {
        let (x, y) = (self.signed(a), self.signed(b));
        let shift = || u32::try_from(b).ok().filter(|&amount| amount < self.0);
        let quotient = || x.checked_div(y).filter(|&quotient| self.holds_signed(quotient));
        let result = match meaning {
            Scalar::AddI => a.wrapping_add(b),
            Scalar::SubI => a.wrapping_sub(b),
            Scalar::MulI => a.wrapping_mul(b),
            Scalar::DivU => a.checked_div(b)?,
            Scalar::RemU => a.checked_rem(b)?,
            Scalar::CeilDivU => (b != 0).then(|| a.div_ceil(b))?,
            Scalar::DivS => quotient()? as u128,
            Scalar::RemS => quotient().map(|_| x % y)? as u128,
            Scalar::CeilDivS => (quotient()? + i128::from(x % y != 0 && (x < 0) == (y < 0))) as u128,
            Scalar::FloorDivS => (quotient()? - i128::from(x % y != 0 && (x < 0) != (y < 0))) as u128,
            Scalar::And => a & b,
            Scalar::Or => a | b,
            Scalar::Xor => a ^ b,
            Scalar::Shl => a << shift()?,
            Scalar::ShrU => a >> shift()?,
            Scalar::ShrS => (x >> shift()?) as u128,
            Scalar::MinS => x.min(y) as u128,
            Scalar::MaxS => x.max(y) as u128,
            Scalar::MinU => a.min(b),
            Scalar::MaxU => a.max(b),
            Scalar::PowI if y < 0 => match x {
                0 => return None,
                1 | -1 => a.wrapping_pow((b & 1) as u32),
                _ => 0,
            },
            Scalar::PowI => a.wrapping_pow(b.try_into().ok()?),
            _ => return None,
        };
        Some(self.wrap(result))
    }

    /// The low part, and the carry or high part.
    pub(super) fn extended(self, meaning: Scalar, a: u128, b: u128) -> Option<[u128; 2]> {
        if meaning == Scalar::AddCarry {
            let sum = self.wrap(a.wrapping_add(b));
            return Some([sum, (sum < a).into()]);
        }
        let (low, high) = a.carrying_mul(b, 0);
        let mut high = low.unbounded_shr(self.0) | high << (128 - self.0);
        if meaning == Scalar::MulWideS {
            let correction = |negative: u128, other: u128| if self.signed(negative) < 0 { other } else { 0 };
            high = high.wrapping_sub(correction(a, b)).wrapping_sub(correction(b, a));
        }
        Some([self.wrap(low), self.wrap(high)])
    }
}

pub(super) fn evaluate(op: OpRef<'_>, meaning: Scalar, from: Width, to: Width, operands: &[u128]) -> Option<u128> {
    let result = match (meaning, operands) {
        (Scalar::CmpI, &[a, b]) => from.compare(IntPredicate::of(op)?, a, b).into(),
        (Scalar::CastS, &[a]) => from.signed(a) as u128,
        (Scalar::CastU, &[a]) => a,
        (Scalar::AbsI, &[a]) => from.signed(a).unsigned_abs(),
        (Scalar::CountOnes, &[a]) => a.count_ones().into(),
        (Scalar::LeadingZeros, &[a]) => (a.leading_zeros() - (128 - from.0)).into(),
        (Scalar::TrailingZeros, &[a]) => a.trailing_zeros().min(from.0).into(),
        (_, &[a, b]) => from.binary(meaning, a, b)?,
        _ => return None,
    };
    Some(to.wrap(result))
}
