//! Integer analyses for any host that maps its ops onto [`IntOp`].
//!
//! # The rules
//!
//! - An integer is a pattern of 1 to 64 bits, held zero-extended in a `u64`. `index` has 64 bits. A wider integer
//!   has only a signed interval, a [`WideRange`], and only while its ends fit in 128 bits.
//! - A vector has one fact, which holds for each element.
//! - A fact describes the values that are not poison, in runs without undefined behaviour. So overflow flags are
//!   believed, shift amounts are below the width, and divisors are not zero. An op that can only give poison gets the
//!   full range. Ops that turn poison into a value, such as `freeze`, must not be mapped.

mod arithmetic;
mod bits;
mod compare;
mod constants;
mod derived;
mod division;
mod op;
mod range;
mod ranges;
mod reduce;
mod wide;
mod wide_facts;

pub use constants::Constants;
pub use op::{Binary, IntOp, Predicate, Wrap};
pub use range::IntRange;
pub use ranges::{IntFact, Ranges};
pub use wide::WideRange;

use crate::{Facts, Func, Host, Op, Value};

/// A host whose integer ops are mapped onto the shared vocabulary.
pub trait IntHost: Host {
    /// The width of an integer, or of the elements of a vector of integers.
    fn int_width(&self, func: Func, value: Value) -> Option<u32>;

    /// What an op with one integer result computes.
    fn int_op(&self, func: Func, op: Op) -> Option<IntOp>;

    /// What the host knows of a value that nothing else explains: a range attribute, a thread id, a vector constant,
    /// or a constant that no op defines. The range has the value's width.
    fn seed(&self, _func: Func, _value: Value) -> Option<IntRange> {
        None
    }

    /// The same for a value of more than 64 bits. This is the only way to state such a constant.
    fn wide_seed(&self, _func: Func, _value: Value) -> Option<WideRange> {
        None
    }

    /// Computes the ranges of an op outside the vocabulary. Results that are not set fall back on [`Self::seed`].
    fn other_ranges(&self, _func: Func, _op: Op, _cx: &mut Facts<'_, IntFact>) {}
}

/// The width of a value, if the analyses track it.
fn tracked_width(host: &impl IntHost, func: Func, value: Value) -> Option<u32> {
    host.int_width(func, value).filter(|width| (1..=64).contains(width))
}

fn result_width(host: &impl IntHost, func: Func, op: Op) -> Option<u32> {
    tracked_width(host, func, host.results(func, op).next()?)
}

/// The pattern with all `width` bits set.
#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// Reads the low `width` bits as a signed number.
#[inline]
fn signed(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

/// The greatest signed number of a width.
#[inline]
fn signed_max(width: u32) -> i64 {
    (mask(width) >> 1) as i64
}

/// The greatest common divisor, where everything divides zero.
#[inline]
fn gcd(mut a: u64, mut b: u64) -> u64 {
    if a == 1 {
        return 1;
    }
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}
