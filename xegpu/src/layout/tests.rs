//! The algebra against tables that are dealt out by brute force.

use laneflow_ir::{Context, Shape};
use proptest::prelude::*;

use super::{Coords, Digit, Layout, Level, all_coords, delinearize, linearize};

/// A shape and digits that suit it, before [`Layout::new`] has tidied them.
fn tiles() -> impl Strategy<Value = (Shape, Vec<Digit>)> {
    let dims = prop::collection::vec((1u32..=3, 1u32..=3, 1i64..=2), 1..=3);
    let with_digits = |(dims, copies): (Vec<(u32, u32, i64)>, u32)| {
        let shape: Shape = dims.iter().map(|&(size, stride, rounds)| i64::from(size * stride) * rounds).collect();
        let digits = dims.iter().enumerate().map(|(dim, &(size, stride, _))| Digit::along(dim, size, stride));
        (Just(shape), Just(digits.chain([Digit::copies(copies)]).collect::<Vec<_>>()).prop_shuffle())
    };
    (dims, 1u32..=2).prop_flat_map(with_digits)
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
        let (layout, dealt) = (Layout::new(digits.clone()), deal(&shape, &digits));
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
    fn reshapes_keep_owners((shape, digits) in tiles(), outer in 1i64..7, inner in 1i64..7) {
        let count: i64 = shape.iter().product();
        let inner = super::reshape::gcd(count, inner);
        let outer = super::reshape::gcd(count / inner, outer);
        let to = [outer, count / inner / outer, inner];
        let layout = Layout::new(digits.clone());
        prop_assert_eq!(layout.reshaped(&shape, &shape), Some(layout));
        if let Some(reshaped) = layout.reshaped(&shape, &to) {
            let renumber = |coords: &Coords| vec![delinearize(linearize(coords, &shape), &to)];
            prop_assert_eq!(table(&reshaped, &to), renamed(deal(&shape, &digits), renumber));
        }
    }

    #[test]
    fn bitcasts_keep_owners((shape, digits) in tiles()) {
        let (last, layout) = (shape.len() - 1, Layout::new(digits.clone()));
        let with_last = |coords: &Coords, value| coords[..last].iter().copied().chain([value]).collect::<Coords>();
        let halves = layout.rescaled(last, shape[last], 2 * shape[last]).unwrap();
        let split = |coords: &Coords| vec![with_last(coords, 2 * coords[last]), with_last(coords, 2 * coords[last] + 1)];
        prop_assert_eq!(table(&halves, &with_last(&shape, 2 * shape[last])), renamed(deal(&shape, &digits), split));
        prop_assert_eq!(halves.rescaled(last, 2 * shape[last], shape[last]), Some(layout));
    }

    #[test]
    fn attributes_read_back((shape, digits) in tiles()) {
        let (cx, layout) = (Context::new(), Layout::new(digits));
        for level in [Level::Lanes, Level::Subgroups] {
            prop_assert_eq!(Layout::from_attr(&cx, layout.to_attr(&cx, level, &shape), level, &shape), Ok(Some(layout)));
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
