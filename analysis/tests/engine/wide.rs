//! The intervals of wide integers against concrete results. Their rules hold at any width, so four bits try them all.

use laneflow_analysis::int::{Binary, Predicate, WideRange, Wrap};
use proptest::prelude::*;

use crate::programs::{binaries, signed};

pub fn every_interval() -> impl Iterator<Item = WideRange> {
    (-8..8).flat_map(|min| (min..8).map(move |max| WideRange::new(min, max, 4).unwrap()))
}

fn patterns(range: WideRange) -> impl Iterator<Item = u64> {
    (range.ends().0..=range.ends().1).map(|number| number as u64 & 15)
}

fn holds(range: WideRange, number: i128) -> bool {
    (range.ends().0..=range.ends().1).contains(&number)
}

fn has(range: WideRange, pattern: u64) -> bool {
    holds(range, signed(pattern, range.width()).into())
}

#[test]
fn every_pair_of_intervals_is_sound() {
    let binaries = binaries();
    for (a, b) in every_interval().flat_map(|a| every_interval().map(move |b| (a, b))) {
        let pairs = || patterns(a).flat_map(|x| patterns(b).map(move |y| (x, y)));
        for (op, result) in binaries.iter().filter_map(|&op| Some((op, a.binary(op, &b)?))) {
            let inside = pairs().filter_map(|(x, y)| op.evaluate(x, y, 4)).all(|pattern| has(result, pattern));
            assert!(inside, "{op:?} of {a} and {b} is not {result}");
        }
        for predicate in Predicate::ALL {
            let outcome = a.compare(predicate, &b);
            let refined = a.assuming(predicate, &b);
            for (x, y) in pairs() {
                let holds = predicate.evaluate(x, y, 4);
                let kept = !holds || refined.is_some_and(|(a, b)| has(a, x) && has(b, y));
                assert!(outcome != Some(!holds) && kept, "{predicate:?} of {x} in {a} and {y} in {b}");
            }
        }
    }
}

#[test]
fn every_interval_is_resized_soundly() {
    for (a, width) in every_interval().flat_map(|a| (1..7).map(move |width| (a, width))) {
        for x in patterns(a) {
            assert!(a.resize(false, width).is_none_or(|resized| has(resized, x)), "{x} in {a} to u{width}");
            assert!(a.resize(true, width).is_none_or(|resized| has(resized, signed(x, 4) as u64)), "{a} to s{width}");
            assert!(a.truncated(width.min(4)).contains(x), "{x} in {a} to i{width}");
        }
    }
}

fn near_a_power() -> impl Strategy<Value = i128> {
    (0..128u32, -2..3i128, any::<bool>())
        .prop_map(|(bit, offset, flip)| (1i128 << bit).wrapping_add(offset) ^ -i128::from(flip))
}

proptest! {
    #[test]
    fn nothing_overflows_at_128_bits(ends in prop::array::uniform4(near_a_power())) {
        let [a, b] = [0, 2].map(|i| WideRange::new(ends[i].min(ends[i + 1]), ends[i].max(ends[i + 1]), 128).unwrap());
        let x = ends[0];
        let y = ends[2];
        let shift = u32::try_from(y).ok();
        for op in binaries() {
            let concrete = match op {
                Binary::Add(Wrap::Allowed) => Some(x.wrapping_add(y)),
                Binary::Mul(Wrap::Allowed) => Some(x.wrapping_mul(y)),
                Binary::Shl(Wrap::Allowed) => shift.and_then(|amount| x.checked_shl(amount)),
                Binary::ShrU => shift.and_then(|amount| (x as u128).checked_shr(amount)).map(|bits| bits as i128),
                Binary::DivS => x.checked_div(y),
                Binary::RemS => x.checked_rem(y),
                _ => None,
            };
            prop_assert!(a.binary(op, &b).zip(concrete).is_none_or(|(range, number)| holds(range, number)), "{:?}", op);
        }
        prop_assert_ne!(a.compare(Predicate::Ult, &b), Some(x as u128 >= y as u128));
    }
}

#[test]
fn single_numbers_overflow_at_128_bits_as_they_do_at_8() {
    let ends = [0, 1, 2, -1, -2, i8::MIN, i8::MIN + 1, i8::MAX];
    let widen = |number: i8| match number {
        ..-100 => (i128::MIN + i128::from(number - i8::MIN)) as u128,
        i8::MAX => i128::MAX as u128,
        _ => i128::from(number) as u128,
    };
    for (a, b) in ends.into_iter().flat_map(|a| ends.map(|b| (a, b))) {
        for op in binaries() {
            let narrow = op.evaluate((a as u8).into(), (b as u8).into(), 8);
            let wide = op.evaluate_wide(widen(a), widen(b), 128);
            assert_eq!(narrow.map(|bits| bits >> 7), wide.map(|bits| (bits >> 127) as u64), "{op:?} of {a} and {b}");
        }
    }
    assert_eq!(Binary::Mul(Wrap::Allowed).evaluate_wide(1 << 100, 6, 102), Some(1 << 101));
}
