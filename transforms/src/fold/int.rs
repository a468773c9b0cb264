//! Integer arithmetic on bit patterns of 1 to 128 bits, held zero-extended.

use laneflow_analysis::int::{Predicate, Wrap};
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

    pub fn compare(self, predicate: IntPredicate, a: u128, b: u128) -> bool {
        Predicate::from(predicate).evaluate_wide(a, b, self.0)
    }

    /// `None` where the result is undefined or poison whatever the op's flags are.
    pub fn binary(self, meaning: Scalar, a: u128, b: u128) -> Option<u128> {
        match meaning {
            Scalar::PowI => self.power(a, b),
            // The quotient overflows, which leaves the remainder undefined too.
            Scalar::RemS if a == self.sign_bit() && b == self.ones() => None,
            _ => meaning.as_binary(|| Wrap::Allowed)?.evaluate_wide(a, b, self.0),
        }
    }

    fn power(self, base: u128, exponent: u128) -> Option<u128> {
        let result = match (self.signed(base), self.signed(exponent)) {
            (_, 0..) => base.wrapping_pow(exponent.try_into().ok()?),
            (0, _) => return None,
            (1 | -1, _) => base.wrapping_pow((exponent & 1) as u32),
            _ => 0,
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
