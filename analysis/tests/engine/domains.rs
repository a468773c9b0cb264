//! The integer transfer functions against concrete results, and the lattice laws.

use std::collections::HashSet;

use laneflow_analysis::int::{Binary, IntFact, IntRange, Predicate, WideRange, Wrap};
use laneflow_analysis::{Flat, Lattice, check_laws};
use proptest::prelude::*;

use crate::programs::{binaries, signed};
use crate::wide::every_interval;

fn numbers(x: u64, y: u64, width: u32) -> (i128, i128) {
    (signed(x, width).into(), signed(y, width).into())
}

fn clamp_signed(number: i128, width: u32) -> u64 {
    number.clamp(-1 << (width - 1), (1 << (width - 1)) - 1) as u64
}

fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// A name, a transfer function, and what it stands for on two patterns of a width.
type Derived = (&'static str, fn(&IntRange, &IntRange) -> IntRange, fn(u64, u64, u32) -> u64);

/// The functions of two ranges that are outside the vocabulary.
pub const DERIVED: [Derived; 9] = [
    ("high u*", |a, b| a.high_product(b, false), |x, y, w| ((u128::from(x) * u128::from(y)) >> w) as u64),
    ("high s*", |a, b| a.high_product(b, true), |x, y, w| ((numbers(x, y, w).0 * numbers(x, y, w).1) >> w) as u64),
    ("carry", |a, b| a.carry(b).resize_unsigned(a.width()), |x, y, w| (x > ones(w) - y).into()),
    ("sat u+", |a, b| a.saturating(b, false, false), |x, y, w| x.saturating_add(y).min(ones(w))),
    ("sat u-", |a, b| a.saturating(b, true, false), |x, y, _| x.saturating_sub(y)),
    ("sat s+", |a, b| a.saturating(b, false, true), |x, y, w| clamp_signed(numbers(x, y, w).0 + numbers(x, y, w).1, w)),
    ("sat s-", |a, b| a.saturating(b, true, true), |x, y, w| clamp_signed(numbers(x, y, w).0 - numbers(x, y, w).1, w)),
    ("ucmp", |a, b| a.ordering(b, false, a.width()), |x, y, _| x.cmp(&y) as u64),
    ("scmp", |a, b| a.ordering(b, true, a.width()), |x, y, w| signed(x, w).cmp(&signed(y, w)) as u64),
];

/// A range with some of its members.
pub type Sample = (IntRange, Vec<u64>);

fn hull(members: &[u64], width: u32) -> IntRange {
    members.iter().map(|&member| IntRange::constant(member, width)).reduce(|a, b| a.union(&b)).unwrap()
}

/// The hull of every set of integers of a width, with all its members.
pub fn every_range(width: u32) -> Vec<Sample> {
    let numbers = 0..1u64 << width;
    let mut seen = HashSet::new();
    let subset = |set: u32| numbers.clone().filter(|number| set >> number & 1 == 1).collect::<Vec<_>>();
    let ranges = (1..1 << numbers.end).map(|set| hull(&subset(set), width)).filter(|range| seen.insert(*range));
    ranges.map(|range| (range, numbers.clone().filter(|&number| range.contains(number)).collect())).collect()
}

fn check_pair((a, xs): &Sample, (b, ys): &Sample, binaries: &[Binary]) {
    let width = a.width();
    let pairs = || xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
    for &op in binaries {
        let result = a.binary(op, b);
        for (x, y) in pairs() {
            let inside = op.evaluate(x, y, width).is_none_or(|number| result.contains(number));
            assert!(inside, "{op:?} of {x} in {a:?} and {y} in {b:?} is not in {result:?}");
        }
    }
    for predicate in Predicate::ALL {
        let outcome = a.compare(predicate, b);
        let refined = a.assuming(predicate, b);
        for (x, y) in pairs() {
            let holds = predicate.evaluate(x, y, width);
            let kept = !holds || refined.is_some_and(|(a, b)| a.contains(x) && b.contains(y));
            assert!(outcome != Some(!holds) && kept, "{predicate:?} of {x} in {a:?} and {y} in {b:?}");
        }
    }
    for (x, y) in pairs() {
        for (name, abstracted, concrete) in DERIVED {
            assert!(abstracted(a, b).contains(concrete(x, y, width)), "{name} of {x} in {a:?} and {y} in {b:?}");
        }
    }
    let mut wide = IntFact::Within(a.union(b));
    wide.widen(&IntFact::Within(*a), &[&IntFact::Within(*b)]);
    assert!(wide.covers(&IntFact::Within(a.union(b))), "widening {a:?} by {b:?}");
}

fn check_single((a, xs): &Sample, widths: &[u32]) {
    let width = a.width();
    for &x in xs {
        assert!(a.abs().contains(signed(x, width).unsigned_abs()), "abs of {x} in {a:?}");
        for cases in (0..16).flat_map(|first| [vec![first], vec![first, first + 1], vec![first, 0, 7]]) {
            let is_removed = cases.iter().any(|case| case & ones(width) == x);
            assert!(is_removed || a.without(&cases).is_some_and(|rest| rest.contains(x)), "{x} in {a:?} but {cases:?}");
        }
        assert!(a.count_ones().contains(x.count_ones().into()), "ones of {x} in {a:?}");
        assert!(a.leading_zeros().contains((x.leading_zeros() + width - 64).into()), "leading zeros of {x} in {a:?}");
        assert!(a.trailing_zeros().contains(x.trailing_zeros().min(width).into()), "trailing zeros of {x} in {a:?}");
        for &to in widths {
            assert!(a.resize_unsigned(to).contains(x), "{x} in {a:?} to u{to}");
            assert!(a.resize_signed(to).contains(signed(x, width) as u64), "{x} in {a:?} to s{to}");
        }
    }
}

fn check_all_pairs(left: &[Sample], right: &[Sample]) {
    use rayon::prelude::*;
    let binaries = binaries();
    left.par_iter().for_each(|a| right.iter().for_each(|b| check_pair(a, b, &binaries)));
}

#[test]
fn every_range_of_up_to_four_bits_is_resized_soundly() {
    (1..=4).flat_map(every_range).for_each(|sample| check_single(&sample, &[1, 2, 3, 4, 5, 8, 64]));
}

#[test]
fn every_pair_of_ranges_of_up_to_three_bits_is_sound() {
    (1..=3).map(every_range).for_each(|ranges| check_all_pairs(&ranges, &ranges));
}

#[test]
fn concrete_results_agree_with_the_machine() {
    use Binary::*;
    for (a, b) in (0..=255u8).flat_map(|a| (0..=255u8).step_by(3).chain([1, 2, 7, 128]).map(move |b| (a, b))) {
        let sa = a as i8;
        let sb = b as i8;
        let shift = u32::from(b);
        let rounded =
            |round: fn(f64) -> f64| sa.checked_div(sb).map(|_| round(f64::from(sa) / f64::from(sb)) as i8 as u8);
        let expected = [
            (Add(Wrap::NotSigned), sa.checked_add(sb).map(|n| n as u8)),
            (Sub(Wrap::NotUnsigned), a.checked_sub(b)),
            (Mul(Wrap::Never), sa.checked_mul(sb).and(a.checked_mul(b))),
            (Mul(Wrap::Allowed), Some(a.wrapping_mul(b))),
            (Shl(Wrap::Allowed), a.checked_shl(shift)),
            (ShrS, sa.checked_shr(shift).map(|n| n as u8)),
            (DivS, rounded(f64::trunc)),
            (CeilDivS, rounded(f64::ceil)),
            (FloorDivS, rounded(f64::floor)),
            (RemS, (b != 0).then(|| sa.wrapping_rem(sb) as u8)),
        ];
        for (op, expected) in expected {
            assert_eq!(op.evaluate(a.into(), b.into(), 8), expected.map(u64::from), "{op:?} {a} {b}");
        }
    }
}

#[test]
fn half_open_ranges_may_wrap() {
    for (start, end) in (0..16u64).flat_map(|start| (0..16).map(move |end| (start, end))) {
        let range = IntRange::from_half_open(start, end, 4);
        let length = (end + 15 - start) % 16 + 1;
        assert!((0..length).all(|offset| range.contains(start + offset)), "{start}..{end}");
    }
    assert_eq!(IntRange::from_half_open(-1i64 as u64, 2, 8).to_string(), "[-1, 1]");
    assert_eq!(IntRange::from_half_open(0, 32, 32).to_string(), "[0, 31]");
}

/// Progressions that start near the ends of a width.
fn sample(width: u32) -> impl Strategy<Value = Sample> {
    let near = move || {
        let base = prop_oneof![Just(0), Just(1 << (width - 1)), (0..width).prop_map(|bit| 1u64 << bit), any::<u64>()];
        (base, -9..9i64).prop_map(|(base, offset)| base.wrapping_add_signed(offset))
    };
    (near(), near(), 1..5u64).prop_map(move |(start, step, count)| {
        let member = |index: u64| start.wrapping_add(step.wrapping_mul(index)) & (u64::MAX >> (64 - width));
        let members: Vec<u64> = (0..count).map(member).collect();
        (hull(&members, width), members)
    })
}

#[test]
fn every_lattice_keeps_the_laws() {
    check_laws(&[false, true]).unwrap();
    check_laws(&[Flat::Never, Flat::Exactly(1), Flat::Exactly(2), Flat::Varies]).unwrap();
    let constants =
        [(0, 1), (1, 1), (1, 8), (200, 8)].map(|(bits, width)| Flat::Exactly(IntRange::constant(bits, width)));
    check_laws(&constants.into_iter().chain([Flat::Never, Flat::Varies]).collect::<Vec<_>>()).unwrap();
    for width in 1..=3 {
        check_laws(&every_range(width).into_iter().map(|(range, _)| IntFact::Within(range)).collect::<Vec<_>>())
            .unwrap();
    }
    check_laws(&every_interval().map(IntFact::Wide).collect::<Vec<_>>()).unwrap();
    let ranges = every_range(4).into_iter().step_by(61).map(|(range, _)| IntFact::Within(range));
    let wide =
        [(0, 0), (-3, 7), (5, 1 << 100), (i128::MIN, -1)].map(|(min, max)| WideRange::new(min, max, 128).unwrap());
    check_laws(&ranges.chain(wide.map(IntFact::Wide)).chain([IntFact::Never, IntFact::Untracked]).collect::<Vec<_>>())
        .unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn wide_ranges_are_sound(
        (a, b) in prop::sample::select(vec![4, 8, 32, 63, 64]).prop_flat_map(|width| (sample(width), sample(width))),
    ) {
        check_pair(&a, &b, &binaries());
        check_single(&a, &[1, 8, 32, 63, 64]);
    }

    #[test]
    fn wide_ranges_keep_the_laws(samples in prop::array::uniform3(sample(64))) {
        check_laws(&samples.map(|(range, _)| IntFact::Within(range))).unwrap();
    }

    /// Each change frees an end, a low bit or a factor of the stride, so there are far fewer than numbers.
    #[test]
    fn widening_ends((start, _) in sample(64), (step, _) in sample(64), op in prop::sample::select(binaries())) {
        let mut range = start;
        let settles = (0..200).any(|_| {
            let previous = IntFact::Within(range);
            let mut fact = IntFact::Within(range.union(&range.binary(op, &step)));
            fact.widen(&previous, &[]);
            range = *fact.range().unwrap();
            fact == previous
        });
        prop_assert!(settles, "{:?}", range);
    }
}
