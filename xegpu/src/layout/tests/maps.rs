//! The laws of composition and inversion, point by point.

use proptest::prelude::*;

use crate::layout::{Axis, DigitMap, LayoutError, Mode, all_coords};

const AXES: [Axis; 2] = [Axis::Owner, Axis::Register];

type Point = [i64; 2];

/// The prime factors of a number.
fn factors(mut number: i64) -> Vec<i64> {
    let mut factors = Vec::new();
    while let Some(factor) = (2..=number).find(|factor| number % factor == 0) {
        factors.push(factor);
        number /= factor;
    }
    factors
}

/// A map from axes of these sizes. Its digits nest in any order, with some ignored and some gaps between them.
fn nested(sizes: Point) -> impl Strategy<Value = DigitMap> {
    let of_axis = |axis: usize| factors(sizes[axis]).into_iter().map(move |size| (AXES[axis], size));
    let digits: Vec<(Axis, i64)> = of_axis(0).chain(of_axis(1)).collect();
    let order = Just(Vec::from_iter(0..digits.len())).prop_shuffle();
    let choices = prop::collection::vec((0usize..9, 0..8), digits.len());
    (Just(digits).prop_shuffle(), order, choices).prop_map(|(digits, order, choices)| {
        let mut modes: Vec<Mode> = digits.iter().map(|&(from, size)| Mode::ignored(from, size)).collect();
        let mut filled = [1; 2];
        for (position, (to, gap)) in order.into_iter().zip(choices).filter(|(_, (to, _))| *to < 8) {
            let stride = filled[to % 2] * if gap == 0 { 2 } else { 1 };
            modes[position].to = Some((AXES[to % 2], stride));
            filled[to % 2] = stride * modes[position].size;
        }
        DigitMap::new(modes).unwrap()
    })
}

/// A map with any strides, so that its digits may overlap.
fn tangled() -> impl Strategy<Value = DigitMap> {
    let mode = |(from, size, to, stride): (usize, i64, usize, i64)| Mode::new(AXES[from], size, AXES[to], stride);
    let modes = prop::collection::vec((0usize..2, 1i64..5, 0usize..2, 1i64..7).prop_map(mode), 0..4);
    modes.prop_map(|modes| DigitMap::new(modes).unwrap())
}

fn first() -> impl Strategy<Value = DigitMap> {
    [1i64..10, 1i64..10].prop_flat_map(nested)
}

/// A map that takes all that a nested one gives.
fn after(map: &DigitMap) -> impl Strategy<Value = DigitMap> + use<> {
    let inverse = map.invert().unwrap();
    nested(sizes(&inverse))
}

fn chains() -> impl Strategy<Value = [DigitMap; 3]> {
    let two = first().prop_flat_map(|a| (after(&a), Just(a)));
    two.prop_flat_map(|(b, a)| (after(&b), Just(b), Just(a))).prop_map(|(c, b, a)| [a, b, c])
}

fn sizes(map: &DigitMap) -> Point {
    AXES.map(|axis| map.size(axis))
}

fn points(map: &DigitMap) -> impl Iterator<Item = Point> + use<> {
    all_coords(&sizes(map)).map(|coords| [coords[0], coords[1]])
}

fn apply(map: &DigitMap, point: Point) -> Point {
    AXES.map(|to| map.apply(&[(AXES[0], point[0]), (AXES[1], point[1])], to))
}

/// Whether `composed` is defined where `a` is, and gives what `b` makes of its outputs.
fn is_composition(composed: &DigitMap, a: &DigitMap, b: &DigitMap) -> bool {
    let agrees = |point: Point| {
        let middle = apply(a, point);
        (0..2).all(|axis| middle[axis] < sizes(b)[axis]) && apply(composed, point) == apply(b, middle)
    };
    sizes(composed) == sizes(a) && points(a).all(agrees)
}

proptest! {
    #[test]
    fn composition_applies_one_and_then_the_other([a, b, _] in chains()) {
        match a.compose(&b) {
            Ok(composed) => prop_assert!(is_composition(&composed, &a, &b)),
            Err(_) => prop_assert!(sizes(&a).iter().any(|size| size.count_ones() > 1), "powers of two always compose"),
        }
    }

    #[test]
    fn overlapping_digits_compose_rightly_or_not_at_all(a in tangled(), b in [1i64..40, 1i64..40].prop_flat_map(nested)) {
        prop_assert!(a.compose(&b).map_or(true, |composed| is_composition(&composed, &a, &b)));
        let undoes = |inverse: DigitMap| points(&a).all(|point| apply(&inverse, apply(&a, point)) == point);
        prop_assert!(a.invert().map_or(true, undoes));
    }

    #[test]
    fn composition_is_associative([a, b, c] in chains()) {
        let left = a.compose(&b).and_then(|ab| ab.compose(&c));
        let right = b.compose(&c).and_then(|bc| a.compose(&bc));
        if left.is_ok() && right.is_ok() || sizes(&a).iter().all(|size| size.count_ones() == 1) {
            prop_assert_eq!(left.unwrap(), right.unwrap());
        }
    }

    #[test]
    fn the_identity_changes_nothing(map in prop_oneof![first(), tangled()]) {
        let before = DigitMap::identity(AXES.map(|axis| (axis, map.size(axis)))).unwrap();
        let after = DigitMap::identity(AXES.map(|axis| (axis, map.extent(axis)))).unwrap();
        prop_assert_eq!(&before.compose(&map).unwrap(), &map);
        prop_assert_eq!(&map.compose(&after).unwrap(), &map);
    }

    #[test]
    fn the_inverse_gives_the_first_input_with_each_output(map in first()) {
        let inverse = map.invert().unwrap();
        for point in points(&map) {
            let output = apply(&map, point);
            prop_assert_eq!(Some(apply(&inverse, output)), points(&map).find(|&other| apply(&map, other) == output));
        }
        prop_assert_eq!(&map.compose(&inverse).unwrap().compose(&map).unwrap(), &map);
        if map.modes().iter().all(|mode| mode.to.is_some()) {
            prop_assert_eq!(map.compose(&inverse), DigitMap::identity(AXES.map(|axis| (axis, map.size(axis)))));
        }
    }
}

#[test]
fn numbers_out_of_range_are_errors() {
    let mode = |size, stride| Mode::new(Axis::Owner, size, Axis::Memory, stride);
    for modes in [[mode(0, 1), mode(2, 1)], [mode(2, -1), mode(2, 1)], [mode(i64::MAX, 1), mode(i64::MAX, i64::MAX)]] {
        assert_eq!(DigitMap::new(modes), Err(LayoutError::OutOfRange));
    }
    assert_eq!(DigitMap::row_major(&[i64::MAX; 3], Axis::Memory, 8), Err(LayoutError::OutOfRange));
}
