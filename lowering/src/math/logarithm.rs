//! Logarithms, and the inverse hyperbolic functions that are made from them.

use std::f64::consts::LN_2;

use super::machine::Table;
use super::pair::Pair;
use super::tables;
use super::term::Real;

/// Beyond this, x² ± 1 is x² in both formats; up to it, x² is finite in both.
const HUGE: f64 = (1_u64 << 60) as f64;

/// ln x = e ln 2 + f + rest, for a finite positive x: gives e, f and the rest.
fn terms(x: Real) -> (Real, Real, Real) {
    let (significand, exponent) = x.split();
    let f = significand - 1.0;
    (exponent.to_real(), f, f * f * f.polynomial(&tables::LOG))
}

/// `usual` if x is finite and positive, and otherwise what every logarithm of x is.
pub fn with_special_cases<'a>(x: Real<'a>, usual: Real<'a>) -> Real<'a> {
    let if_positive = x.lt(f64::INFINITY).select(usual, x);
    x.gt(0.0).select(if_positive, x.equals(0.0).select(f64::NEG_INFINITY, f64::NAN))
}

/// ln x + correction
fn corrected_log<'a>(x: Real<'a>, correction: Option<Real<'a>>) -> Real<'a> {
    let ((e, f, rest), ln_2) = (terms(x), Pair::constant(x, &tables::LN_2));
    let rest = correction.map_or(rest, |correction| rest + correction);
    with_special_cases(x, e.fma(ln_2.high, f + e.fma(ln_2.low, rest)))
}

pub fn log(x: Real) -> Real {
    corrected_log(x, None)
}

pub fn log1p(x: Real) -> Real {
    let sum = Pair::sum(x.literal(1.0), x);
    corrected_log(sum.high, Some(sum.low / sum.high)).copysign(x)
}

fn scaled_log<'a>(x: Real<'a>, factor: &Table) -> Real<'a> {
    let (e, f, rest) = terms(x);
    let natural = Pair::constant(x, &tables::LN_2).times(e).plus(f).plus_small(rest);
    with_special_cases(x, natural.times_pair(Pair::constant(x, factor)).rounded())
}

pub fn log2(x: Real) -> Real {
    scaled_log(x, &tables::LOG2_E)
}

pub fn log10(x: Real) -> Real {
    scaled_log(x, &tables::LOG10_E)
}

/// ln x with some ten more bits than the format has, for a finite positive x.
pub fn precise_log(x: Real) -> Pair {
    // The significand is (1 + s) / (1 - s).
    let (significand, exponent) = x.split();
    let above = significand - 1.0;
    let below = Pair::ordered_sum(x.literal(1.0), significand);
    let inverse = 1.0 / below.high;
    let high = above * inverse;
    let s = Pair { high, low: (-high).fma(below.low, (-high).fma(below.high, above)) * inverse };

    let square = s.times_pair(s);
    let series = square.high * square.high.polynomial(&tables::LOG_RATIO);
    let cubic = square.times_pair(s).times_pair(Pair::constant(x, &tables::TWO_THIRDS).plus(series));
    let octaves = Pair::constant(x, &tables::LN_2).times(exponent.to_real());
    octaves.plus(s.high * 2.0).plus(cubic.high).plus_small(s.low.fma(2.0, cubic.low)).normalized()
}

/// ln(1 + usual), or ln 2x where x is so large that `usual` may have overflowed.
fn log1p_or_doubled<'a>(x: Real<'a>, usual: Real<'a>) -> Real<'a> {
    let is_huge = x.gt(HUGE);
    log1p(is_huge.select(x, usual)) + is_huge.select(LN_2, 0.0)
}

pub fn asinh(x: Real) -> Real {
    let a = x.abs();
    log1p_or_doubled(a, a.fma(a / (a.fma(a, 1.0).sqrt() + 1.0), a)).copysign(x)
}

pub fn acosh(x: Real) -> Real {
    let t = x - 1.0;
    x.lt(1.0).select(f64::NAN, log1p_or_doubled(x, t + t.fma(t, t + t).sqrt()))
}

pub fn atanh(x: Real) -> Real {
    let a = x.abs();
    (log1p((a + a) / (1.0 - a)) * 0.5).copysign(x)
}
