//! The circular functions and their inverses.

use std::array;
use std::f64::consts::FRAC_2_PI;

use super::pair::Pair;
use super::tables;
use super::term::{Int, Real};

/// An angle as a number of quarter turns, and a rest of at most about π/4 either way.
struct Reduced<'a> {
    quarters: Int<'a>,
    rest: Real<'a>,
}

/// Reduces an angle that is not negative. Three floats of π/2 are enough for all but huge angles.
fn reduce(a: Real) -> Reduced {
    let (n, quarters) = a.nearest_multiple(FRAC_2_PI);
    let minus_n = -n;
    let rest = (0..3).fold(a, |rest, part| minus_n.fma(a.entry(&tables::HALF_PI, part), rest));
    let is_huge = a.gt(f64::from(a.format().pick(1 << 16, 1 << 30)));
    let exactly = || {
        let Reduced { quarters, rest } = reduce_huge(a);
        vec![quarters.handle, rest.handle]
    };
    let chosen = a.machine.branch(is_huge.handle, &exactly, &[quarters.handle, rest.handle]);
    Reduced { quarters: a.sibling(chosen[0]), rest: a.sibling(chosen[1]) }
}

/// Payne and Hanek's reduction: multiplies the significand by just those digits of 2/π that matter at its exponent.
fn reduce_huge(a: Real) -> Reduced {
    let format = a.format();
    let bits = a.bits();
    let width = format.width();
    let fraction_bits = format.fraction_bits();
    let significand = bits & ((1 << fraction_bits) - 1) | 1 << fraction_bits;
    // Digits before this one add only whole turns.
    let digits = digits_of_two_over_pi((bits >> fraction_bits) + (width - 2 - format.max_exponent() - fraction_bits));

    // The low three words of the product: two bits of quarter turns, then their fraction.
    let carried = significand.mul_high(digits[2]);
    let low = significand * digits[2];
    let middle = significand * digits[1] + carried;
    let high = significand * digits[0] + significand.mul_high(digits[1]) + middle.below(carried).select(1, 0);
    let quarters = (high + (1 << (width - 3))) >> (width - 2);
    let high = high - (quarters << (width - 2));

    // Half a word converts to a float exactly.
    let half = width / 2;
    let mask = (1 << (width / 2)) - 1;
    let weighted = |piece: Int<'_>, place: i64| (piece.to_real() * 2_f64.powi((2 - place * half) as i32)).handle;
    let first = Pair { high: a.sibling(weighted(high.shift_signed(half), 1)), low: a.literal(0.0) };
    let pieces = [high & mask, middle >> half, middle & mask, low >> half].into_iter().zip(2..);
    let fraction = pieces.fold(first, |sum, (piece, place)| sum.plus(a.sibling(weighted(piece, place))));
    let rest = fraction.times_pair(Pair::constant(a, &tables::HALF_PI)).rounded();
    Reduced { quarters, rest: a.lt(f64::INFINITY).select(rest, f64::NAN) }
}

/// Three words of the table, starting at any bit. Choosing among constants needs no memory.
fn digits_of_two_over_pi(start: Int) -> [Int; 3] {
    let table = tables::TWO_OVER_PI.entries(start.format());
    let width = start.format().width();
    let index = start >> i64::from(width.ilog2());
    let shift = start & (width - 1);
    let mut words: [Int; 4] = array::from_fn(|i| start.literal(table[i] as i64));
    for (at, window) in (0..).zip(table.windows(words.len())).skip(1) {
        let is_here = index.equals(at);
        words = array::from_fn(|i| is_here.select(window[i] as i64, words[i]));
    }
    let complement = start.literal(width - 1) - shift;
    array::from_fn(|i| words[i] << shift | words[i + 1] >> 1 >> complement)
}

impl<'a> Reduced<'a> {
    fn sine_and_cosine_of_rest(&self) -> (Real<'a>, Real<'a>) {
        let square = self.rest * self.rest;
        (self.rest.odd_polynomial(&tables::SIN), square.polynomial(&tables::COS).fma(square, 1.0))
    }

    fn sine(&self) -> Real<'a> {
        let (sine, cosine) = self.sine_and_cosine_of_rest();
        let magnitude = (self.quarters & 1).equals(0).select(sine, cosine);
        (self.quarters & 2).equals(0).select(magnitude, -magnitude)
    }
}

/// 1 with the sign of x, which may be a zero.
fn sign(x: Real) -> Real {
    x.literal(1.0).copysign(x)
}

pub fn sin(x: Real) -> Real {
    reduce(x.abs()).sine() * sign(x)
}

pub fn cos(x: Real) -> Real {
    let angle = reduce(x.abs());
    Reduced { quarters: angle.quarters + 1, ..angle }.sine()
}

pub fn tan(x: Real) -> Real {
    let angle = reduce(x.abs());
    let ((sine, cosine), is_even) = (angle.sine_and_cosine_of_rest(), (angle.quarters & 1).equals(0));
    is_even.select(sine, -cosine) / is_even.select(cosine, sine) * sign(x)
}

/// quarters · π/2 - angle
fn complement(quarters: f64, angle: Real) -> Real {
    let half_pi = Pair::constant(angle, &tables::HALF_PI);
    half_pi.high.fma(quarters, half_pi.low.fma(quarters, -angle))
}

/// asin |x| if |x| ≤ ½, and otherwise half of acos |x|.
fn reduced_asin(x: Real) -> Real {
    let a = x.abs();
    a.le(0.5).select(a, a.fma(-0.5, 0.5).sqrt()).odd_polynomial(&tables::ASIN)
}

pub fn asin(x: Real) -> Real {
    let angle = reduced_asin(x);
    x.abs().le(0.5).select(angle, complement(1.0, angle * 2.0)).copysign(x)
}

pub fn acos(x: Real) -> Real {
    let angle = reduced_asin(x);
    let outer = x.lt(0.0).select(complement(2.0, angle * 2.0), angle * 2.0);
    x.abs().le(0.5).select(complement(1.0, angle.copysign(x)), outer)
}

pub fn atan(x: Real) -> Real {
    let a = x.abs();
    let is_steep = a.gt(1.0);
    let angle = is_steep.select(1.0 / a, a).odd_polynomial(&tables::ATAN);
    is_steep.select(complement(1.0, angle), angle).copysign(x)
}

pub fn atan2<'a>(y: Real<'a>, x: Real<'a>) -> Real<'a> {
    let rise = y.abs();
    let run = x.abs();
    let is_steep = rise.gt(run);
    let slope = is_steep.select(run, rise) / is_steep.select(rise, run);
    // Two zeros or two infinities have no quotient.
    let slope = rise.equals(run).select(run.equals(0.0).select(0.0, 1.0), slope);
    let angle = slope.odd_polynomial(&tables::ATAN);
    let angle = is_steep.select(complement(1.0, angle), angle);
    sign(x).lt(0.0).select(complement(2.0, angle), angle).copysign(y)
}
