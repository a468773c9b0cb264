//! The transfer functions of quotients and remainders. A divisor of zero adds nothing to a result.

use super::bits::Bits;
use super::numbers::{corners, gcd};
use super::reduce::Draft;
use super::{Binary, IntRange};

/// The stride of the quotients, when a constant divides the dividend's stride and all round the same way.
fn quotient_stride(a: &IntRange, b: &IntRange) -> u64 {
    let divisor = b.smin.unsigned_abs();
    let even = b.stride == 0 && divisor != 0 && a.stride >= divisor && a.stride.is_multiple_of(divisor);
    let one_way = || a.smin >= 0 || a.smax <= 0 || a.smin.unsigned_abs().is_multiple_of(divisor);
    if even && one_way() { a.stride / divisor } else { 1 }
}

pub(super) fn signed_quotient(a: &IntRange, b: &IntRange, op: Binary) -> Draft {
    let divisors = b.sign_parts().map(|(min, max)| (if min == 0 { 1 } else { min }, max)).filter(|&(_, max)| max != 0);
    let dividends = (a.smin.into(), a.smax.into());
    // With the divisor's sign fixed, the quotient is monotone in each operand.
    let ends = divisors.map(|(min, max)| corners(dividends, (min.into(), max.into()), |x, y| op.quotient(x, y)));
    match ends.reduce(|p, q| (p.0.min(q.0), p.1.max(q.1))) {
        Some((min, max)) => Draft::full(a.width).signed_results(min, max, quotient_stride(a, b), true),
        None => Draft::full(a.width),
    }
}

pub(super) fn unsigned_quotient(a: &IntRange, b: &IntRange, op: Binary) -> Draft {
    let divide = |x: u64, y: u64| if op == Binary::CeilDivU { x.div_ceil(y.max(1)) } else { x / y.max(1) };
    let min = divide(a.umin, b.umax);
    let max = divide(a.umax, b.umin);
    let stride = if a.smin >= 0 && b.smin >= 0 { quotient_stride(a, b) } else { 1 };
    Draft::full(a.width).unsigned(min, max).stride(min as i64, stride)
}

/// A remainder is its dividend less a multiple of the divisor, and so of whatever divides every divisor.
fn congruent_remainder(a: &IntRange, b: &IntRange, as_signed: bool) -> Draft {
    let low_bits = b.bits.possible().trailing_zeros().min(a.width);
    let draft = Draft::full(a.width).bits(Bits::new(a.bits.ones, a.bits.unknown | u64::MAX.unbounded_shl(low_bits)));
    let divisor = gcd(b.stride, b.smin.unsigned_abs());
    if as_signed && divisor != 0 { draft.stride(a.smin, gcd(a.stride, divisor)) } else { draft }
}

pub(super) fn unsigned_remainder(a: &IntRange, b: &IntRange) -> Draft {
    if a.umax < b.umin {
        return Draft::of(a);
    }
    let draft = congruent_remainder(a, b, a.smin >= 0 && b.smin >= 0);
    match b.as_constant() {
        Some(divisor) if divisor != 0 && a.umax - a.umin < divisor && a.umin % divisor <= a.umax % divisor => {
            draft.unsigned(a.umin % divisor, a.umax % divisor)
        }
        _ => draft.unsigned(0, a.umax.min(b.umax.wrapping_sub(1))),
    }
}

pub(super) fn signed_remainder(a: &IntRange, b: &IntRange) -> Draft {
    if a.smin >= 0 && b.smin >= 0 {
        return unsigned_remainder(a, b);
    }
    let draft = congruent_remainder(a, b, true);
    if b.stride == 0 && b.smin > 0 && a.smin / b.smin == a.smax / b.smin {
        return draft.signed(a.smin % b.smin, a.smax % b.smin);
    }
    let greatest = b.smin.unsigned_abs().max(b.smax.unsigned_abs()).saturating_sub(1) as i64;
    draft.signed(a.smin.clamp(-greatest, 0), a.smax.clamp(0, greatest))
}
