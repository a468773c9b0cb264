//! Layouts against tables that are dealt out element by element.

use laneflow_ir::{Context, Shape};
use proptest::prelude::*;

use crate::layout::{Axis, Coords, Digit, Layout, LayoutError, Level, all_coords, delinearize, gcd, linearize};

/// Digits that suit a shape, in any order and before [`Layout::new`] has tidied them.
fn digits_for(shape: Shape) -> impl Strategy<Value = Vec<Digit>> {
    let choices = prop::collection::vec((1i64..=4, 1i64..=4), 2 * shape.len());
    let deal_out = move |(choices, copies): (Vec<(i64, i64)>, u32)| {
        let mut digits = vec![Digit::copies(copies)];
        for (dim, (&size, choices)) in shape.iter().zip(choices.chunks(2)).enumerate() {
            let mut filled = 1;
            for &(gap, sharers) in choices {
                let stride = filled * gcd(size / filled, gap);
                let sharers = gcd(size / stride, sharers);
                digits.push(Digit::new(Some(dim), sharers, stride));
                filled = stride * sharers;
            }
        }
        Just(digits).prop_shuffle()
    };
    (choices, 1u32..=2).prop_flat_map(deal_out)
}

fn shapes() -> impl Strategy<Value = Shape> {
    let sizes = prop::collection::vec(prop::sample::select(vec![1, 2, 3, 4, 6, 8, 12, 16, 24]), 1..=3);
    sizes.prop_filter("small", |sizes| sizes.iter().product::<i64>() <= 200).prop_map(Shape::from)
}

fn tiles() -> impl Strategy<Value = (Shape, Vec<Digit>)> {
    shapes().prop_flat_map(|shape| (Just(shape.clone()), digits_for(shape)))
}

/// A shape, a layout of it, and one of its first owner's share or else of the same shape.
fn pairs(is_nested: bool) -> impl Strategy<Value = (Shape, Layout, Layout)> {
    tiles().prop_flat_map(move |(shape, digits)| {
        let first = Layout::new(digits);
        let second = digits_for(if is_nested { first.local_shape(&shape) } else { shape.clone() });
        (Just(shape), Just(first), second.prop_map(Layout::new))
    })
}

/// The layout that has this table, if any does. Each digit goes on for as long as the owners move by equal steps.
fn layout_of(dealt: &[Vec<Coords>], shape: &[i64]) -> Option<Layout> {
    let mut digits = Vec::new();
    let mut place = 1;
    while place < dealt.len() {
        let step = &dealt[place][0];
        let is_in_line = |value: &usize| {
            let expected: Coords = step.iter().map(|step| step * *value as i64).collect();
            dealt.get(place * value).is_some_and(|share| share[0] == expected)
        };
        let size = (0..).take_while(is_in_line).count();
        let dim = step.iter().position(|&step| step != 0);
        digits.push(Digit::new(dim, size as i64, dim.map_or(0, |dim| step[dim])));
        place *= size;
    }
    Layout::try_new(digits).ok().filter(|layout| layout.fits(shape) && table(layout, shape) == dealt)
}

/// Each owner's elements: it is offered every element in row-major order, and keeps those that are its turn.
fn deal(shape: &[i64], digits: &[Digit]) -> Vec<Vec<Coords>> {
    let sizes: Shape = digits.iter().rev().map(|digit| digit.size()).collect();
    let is_turn = |values: &Coords, coords: &Coords| {
        let turn = |digit: &Digit| digit.dim().map(|dim| coords[dim] / digit.stride() % digit.size());
        digits.iter().rev().zip(values).all(|(digit, &value)| turn(digit).is_none_or(|turn| turn == value))
    };
    all_coords(&sizes).map(|values| all_coords(shape).filter(|coords| is_turn(&values, coords)).collect()).collect()
}

fn table(layout: &Layout, shape: &[i64]) -> Vec<Vec<Coords>> {
    let share = |owner| (0..layout.registers(shape)).map(|register| layout.element(shape, owner, register)).collect();
    (0..layout.owners()).map(share).collect()
}

/// The table with each element renamed, and each owner's share in row-major order again.
fn renamed(table: Vec<Vec<Coords>>, rename: impl Fn(&Coords) -> Vec<Coords>) -> Vec<Vec<Coords>> {
    let share =
        |share: Vec<Coords>| Vec::from_iter(share.iter().flat_map(&rename).collect::<std::collections::BTreeSet<_>>());
    table.into_iter().map(share).collect()
}

proptest! {
    #[test]
    fn elements_registers_and_owners_match_the_table((shape, digits) in tiles()) {
        let layout = Layout::new(digits.clone());
        let dealt = deal(&shape, &digits);
        prop_assert_eq!(&table(&layout, &shape), &dealt);
        for (owner, share) in (0..).zip(&dealt) {
            for (register, coords) in share.iter().enumerate() {
                prop_assert_eq!((layout.register(&shape, coords), layout.owner(coords, owner)), (register, owner));
                prop_assert_eq!(&dealt[layout.owner(coords, 0) as usize][register], coords);
            }
        }
    }

    #[test]
    fn transposes_and_reductions_keep_owners((shape, digits) in tiles(), dropped in 0usize..4) {
        let kept: Vec<usize> = (0..shape.len()).rev().filter(|&dim| dim != dropped).collect();
        let pick = |sizes: &Coords| kept.iter().map(|&dim| sizes[dim]).collect::<Coords>();
        let layout = Layout::new(digits.clone()).map_dims(|dim| kept.iter().position(|&other| other == dim));
        prop_assert_eq!(table(&layout, &pick(&shape)), renamed(deal(&shape, &digits), |coords| vec![pick(coords)]));
    }

    #[test]
    fn equal_dealings_are_equal_layouts((shape, digits) in tiles()) {
        prop_assert_eq!(layout_of(&deal(&shape, &digits), &shape), Some(Layout::new(digits)));
    }

    #[test]
    fn a_reshape_keeps_owners_whenever_a_layout_can((shape, digits) in tiles(), outer in 1i64..7, inner in 1i64..7) {
        let count: i64 = shape.iter().product();
        let inner = gcd(count, inner);
        let outer = gcd(count / inner, outer);
        let layout = Layout::new(digits.clone());
        for to in [&[outer, count / inner / outer, inner][..], &[count], &shape] {
            let renumber = |coords: &Coords| vec![delinearize(linearize(coords, &shape), to)];
            let reshaped = layout.reshaped(&shape, to);
            prop_assert_eq!(reshaped, layout_of(&renamed(deal(&shape, &digits), renumber), to));
            prop_assert!(reshaped.is_none_or(|reshaped| reshaped.reshaped(to, &shape) == Some(layout)));
        }
        prop_assert!(layout.reshaped(&shape, &[count]).is_some());
    }

    #[test]
    fn the_map_and_its_inverse_match_the_table((shape, digits) in tiles()) {
        let layout = Layout::new(digits.clone());
        let map = layout.map(&shape).unwrap();
        let inverse = map.invert().unwrap();
        prop_assert_eq!(Layout::from_map(&map), Ok(layout));
        for (owner, share) in (0..).zip(deal(&shape, &digits)) {
            for (register, coords) in (0..).zip(share) {
                let place = [(Axis::Owner, owner), (Axis::Register, register)];
                let element: Vec<(Axis, i64)> = (0..).map(Axis::Dim).zip(coords.iter().copied()).collect();
                prop_assert!(element.iter().all(|&(dim, coord)| map.apply(&place, dim) == coord));
                prop_assert_eq!(inverse.apply(&element, Axis::Owner), i64::from(layout.owner(&coords, 0)));
                prop_assert_eq!(inverse.apply(&element, Axis::Register), register);
            }
        }
    }

    #[test]
    fn conversions_find_each_element((shape, from, to) in pairs(false)) {
        let Ok(conversion) = to.map(&shape).unwrap().compose(&from.map(&shape).unwrap().invert().unwrap()) else {
            prop_assert!(shape.iter().any(|size| size % 3 == 0), "powers of two always compose");
            return Ok(());
        };
        let held = table(&from, &shape);
        for (owner, share) in (0..).zip(table(&to, &shape)) {
            for (register, coords) in (0..).zip(share) {
                let source = |axis| conversion.apply(&[(Axis::Owner, owner), (Axis::Register, register)], axis) as usize;
                prop_assert_eq!(&held[source(Axis::Owner)][source(Axis::Register)], &coords);
            }
        }
    }

    #[test]
    fn a_product_deals_twice_and_divides_again((shape, subgroups, lanes) in pairs(true)) {
        let local = subgroups.local_shape(&shape);
        let mut twice = Vec::new();
        for share in table(&subgroups, &shape) {
            let in_tile = |coords: &Coords| vec![share[linearize(coords, &local) as usize].clone()];
            twice.extend(renamed(table(&lanes, &local), in_tile));
        }
        let Ok(threads) = Layout::product(&subgroups, &lanes) else {
            prop_assert_eq!(layout_of(&twice, &shape), None);
            return Ok(());
        };
        prop_assert_eq!(table(&threads, &shape), twice);
        prop_assert_eq!(threads.divide(lanes.owners()), Ok((subgroups, lanes)));
    }

    #[test]
    fn a_quotient_multiplies_back((_, digits) in tiles(), lanes in 0u32..9) {
        let threads = Layout::new(digits);
        if let Ok((subgroups, quotient)) = threads.divide(lanes) {
            prop_assert_eq!(quotient.owners(), lanes);
            prop_assert_eq!(Layout::product(&subgroups, &quotient), Ok(threads));
        }
    }

    #[test]
    fn any_numbers_give_those_digits_or_an_error(
        numbers in prop::collection::vec((0usize..300, 0u32..32, 0u32..32, any::<bool>()), 0..4),
    ) {
        let number = |bits: u32, is_one_less: bool| (1u32 << bits) - u32::from(is_one_less);
        let numbers = numbers.iter().map(|&(dim, size, stride, less)| (dim, number(size, less), number(stride, less)));
        let numbers: Vec<_> = numbers.collect();
        let digits = numbers.iter().map(|&(dim, size, stride)| Digit::along(dim, size, stride));
        let layout = Layout::new(digits.clone());
        match Layout::try_new(digits) {
            Ok(checked) => {
                prop_assert_eq!(checked, layout);
                prop_assert_eq!(layout.owners(), numbers.iter().map(|number| number.1).product::<u32>());
                for &(dim, size, stride) in numbers.iter().filter(|number| number.1 > 1) {
                    prop_assert_eq!(layout.period(dim) % (i64::from(size) * i64::from(stride)), 0);
                }
            }
            Err(flaw) => prop_assert_eq!(layout.map_dims(Some).fitted(&[1]).check(&[1]), Err(flaw)),
        }
        _ = (Layout::product(&layout, &layout), layout.divide(32));
    }

    #[test]
    fn bitcasts_keep_owners((shape, digits) in tiles()) {
        let last = shape.len() - 1;
        let layout = Layout::new(digits.clone());
        let with_last = |coords: &Coords, value| coords[..last].iter().copied().chain([value]).collect::<Coords>();
        let halves = layout.rescaled(last, shape[last], 2 * shape[last]).unwrap();
        let split = |coords: &Coords| vec![with_last(coords, 2 * coords[last]), with_last(coords, 2 * coords[last] + 1)];
        prop_assert_eq!(table(&halves, &with_last(&shape, 2 * shape[last])), renamed(deal(&shape, &digits), split));
        prop_assert_eq!(halves.rescaled(last, 2 * shape[last], shape[last]), Some(layout));
    }

    #[test]
    fn attributes_read_back((shape, digits) in tiles()) {
        let cx = Context::new();
        let layout = Layout::new(digits);
        prop_assume!(layout.owners() <= crate::layout::MAX_OWNERS);
        for level in [Level::Lanes, Level::Subgroups] {
            let read = Layout::from_attr(&cx, layout.to_attr(&cx, level, &shape), level, &shape);
            prop_assert_eq!(read, Ok(layout.is_simple().then_some(layout)));
        }
    }

    #[test]
    fn defaults_and_fitted_layouts_cover_any_shape((_, digits) in tiles(), shape in prop::collection::vec(1i64..13, 3), run in 1i64..5) {
        let given = Layout::new(digits);
        for layout in [given.fitted(&shape), Layout::along_rows(&shape, given.owners(), run), Layout::in_bands(&shape, given.owners())] {
            prop_assert!(layout.fits(&shape) && layout.owners() == given.owners());
            let held: std::collections::BTreeSet<Coords> = table(&layout, &shape).into_iter().flatten().collect();
            prop_assert_eq!(Vec::from_iter(held), Vec::from_iter(all_coords(&shape)));
        }
    }
}

#[test]
fn reshaping_ignores_what_the_old_shape_does_not_have() {
    let rows = Layout::new([Digit::along(0, 16, 1)]);
    assert_eq!(rows.packed(1, 2).reshaped(&[128], &[32, 4]), rows.reshaped(&[128], &[32, 4]));
    assert_eq!(Layout::new([Digit::along(1, 16, 1)]).reshaped(&[128], &[32, 4]), None);
}

#[test]
fn digits_that_make_no_layout_name_their_flaw() {
    let flaw = |digits: &[Digit]| Layout::try_new(digits.iter().copied()).err();
    assert_eq!(Layout::new([Digit::along(0, 256, 1)]).owners(), 256);
    assert_eq!(flaw(&[Digit::along(0, 1 << 16, 1)]), Some(LayoutError::TooManyOwners));
    assert_eq!(flaw(&[Digit::along(256, 2, 1)]), Some(LayoutError::OutOfRange));
    assert_eq!(flaw(&[Digit::along(0, 2, 0)]), Some(LayoutError::OutOfRange));
    assert_eq!(flaw(&[Digit::copies(0)]), Some(LayoutError::OutOfRange));
    assert_eq!(flaw(&[Digit::along(0, 4, 1), Digit::along(0, 2, 2)]), Some(LayoutError::Overlap));
    assert_eq!(flaw(&[Digit::copies(256), Digit::along(0, 256, 1)]), Some(LayoutError::TooManyOwners));
    let bits = |count: usize| (0..count).map(|dim| Digit::along(dim, 2, 1)).collect::<Vec<_>>();
    assert_eq!(flaw(&bits(10)), None);
    assert_eq!(flaw(&bits(11)), Some(LayoutError::TooManyOwners));
}

#[test]
fn a_shape_whose_elements_cannot_be_counted_fits_no_layout() {
    let huge = [4, 1 << 62];
    let last = [3, (1 << 62) - 1];
    for layout in [Layout::replicated(4), Layout::new([Digit::along(0, 2, 1)]), Layout::new([Digit::along(1, 16, 2)])] {
        for shape in [huge, [-4, 32]] {
            assert_eq!(layout.check(&shape), Err(LayoutError::OutOfRange));
            assert_eq!(layout.registers(&shape), usize::MAX);
            assert_eq!(layout.map(&shape), Err(LayoutError::OutOfRange));
            assert_eq!(layout.reshaped(&shape, &shape), None);
        }
        assert!(layout.register(&huge, &last) >= 1 << 59);
        assert_eq!(layout.element(&huge, 0, 1)[..], [0, 1]);
    }
    assert!(crate::layout::MemoryLayout::row_major(&huge, 16).is_err());
    assert!(crate::layout::MemoryLayout::in_strips(huge, 64, 16).is_err());
}

#[test]
fn a_layout_fills_one_cache_line() {
    assert_eq!(size_of::<Option<Layout>>(), 64);
}

/// Warp `w` of four holds rows `16w` to `16w + 15` of the sum, as `mma.m16n8` fragments side by side.
#[test]
fn the_sum_of_wgmma_is_bands_of_fragments() {
    let warps = Layout::new([Digit::along(0, 4, 16)]);
    let fragment = Layout::new([Digit::along(1, 4, 2), Digit::along(0, 8, 1)]);
    let threads = Layout::product(&warps, &fragment).unwrap();
    for (thread, share) in (0..).zip(table(&threads, &[64, 24])) {
        let lane = thread % 32;
        let place = |at: Coords| {
            Coords::from_slice(&[16 * (thread / 32) + 8 * at[0] + lane / 4, 8 * at[1] + 2 * (lane % 4) + at[2]])
        };
        assert_eq!(share, all_coords(&[2, 3, 2]).map(place).collect::<Vec<_>>());
    }
    assert_eq!(threads.owners(), 128);
    assert_eq!(threads.divide(32), Ok((warps, fragment)));

    let whole_block = Layout::new([Digit::along(0, 8, 16), Digit::along(1, 4, 64)]);
    assert_eq!(Layout::product(&whole_block, &fragment).map(|threads| threads.owners()), Ok(1024));
}
