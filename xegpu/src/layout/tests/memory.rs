//! Memory layouts and swizzles, address by address.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::layout::{Axis, DigitMap, LayoutError, MemoryLayout, Mode, Swizzle, all_coords};

proptest! {
    #[test]
    fn a_swizzle_permutes_whole_units_and_undoes_itself(unit in 0..4, count in 0..4, widths in 1i64..6) {
        let swizzle = Swizzle::new(1i64 << unit, 1i64 << count, widths << (unit + count)).unwrap();
        let addresses = 0..swizzle.period() * swizzle.count() * 2;
        let moved: BTreeSet<i64> = addresses.clone().map(|address| swizzle.apply(address)).collect();
        prop_assert!(moved.into_iter().eq(addresses.clone()));
        for address in addresses {
            let within = address % swizzle.unit();
            prop_assert_eq!(swizzle.apply(swizzle.apply(address)), address);
            prop_assert_eq!(swizzle.apply(address - within) + within, swizzle.apply(address));
        }
    }

    #[test]
    fn elements_fill_their_buffer_once(rows in 1i64..20, strips in 1i64..4, chunks in 1i64..9, bits in 2u32..6) {
        let width = chunks * (128 >> bits);
        let shape = [rows, strips * width];
        let swizzle = Swizzle::across_banks(chunks * 128).unwrap();
        let layout = MemoryLayout::in_strips(shape, width, 1 << bits).unwrap().swizzled(swizzle).unwrap();
        let addresses: BTreeSet<i64> = all_coords(&shape).map(|coords| layout.address(&coords)).collect();
        prop_assert!(addresses.into_iter().eq((0..layout.bits()).step_by(1 << bits)));
    }
}

#[test]
fn eight_rows_of_any_length_meet_no_bank_twice() {
    for chunks in 1..40 {
        let swizzle = Swizzle::across_banks(chunks * 128).unwrap();
        let layout = MemoryLayout::row_major(&[16, chunks], 128).unwrap().swizzled(swizzle).unwrap();
        for start in all_coords(&[2, chunks]) {
            let bank = |row| layout.address(&[8 * start[0] + row, start[1]]) / 128 % 8;
            assert_eq!((0..8).map(bank).collect::<BTreeSet<_>>().len(), 8, "rows of {chunks} chunks");
        }
    }
}

/// NVIDIA's swizzle of width `W` acts on the address in bytes: `a ^= (a >> 3) & (W - 16)`.
#[test]
fn the_swizzles_of_tensor_maps() {
    for width in [32, 64, 128] {
        let swizzle = Swizzle::across_banks(8 * width).unwrap();
        let layout = MemoryLayout::in_strips([16, 256], width, 8).unwrap().swizzled(swizzle).unwrap();
        for coords in all_coords(&[16, 256]) {
            let plain = coords[0] * width + coords[1] % width + coords[1] / width * 16 * width;
            assert_eq!(layout.address(&coords), 8 * (plain ^ (plain >> 3) & (width - 16)));
        }
    }
}

#[test]
fn what_is_no_permutation_or_overlaps_is_an_error() {
    assert_eq!(Swizzle::new(128, 3, 384), Err(LayoutError::BadSwizzle));
    assert_eq!(Swizzle::new(128, 8, 512), Err(LayoutError::BadSwizzle));
    assert_eq!(Swizzle::across_banks(0), Err(LayoutError::OutOfRange));
    assert_eq!(Swizzle::across_banks(64), Err(LayoutError::Indivisible));
    let with_pitch = |pitch| {
        let modes = [Mode::new(Axis::Dim(1), 8, Axis::Memory, 16), Mode::new(Axis::Dim(0), 4, Axis::Memory, pitch)];
        MemoryLayout::new(DigitMap::new(modes)?, 16).map(|layout| layout.bits())
    };
    assert_eq!(with_pitch(144), Ok(3 * 144 + 128));
    assert_eq!(with_pitch(112), Err(LayoutError::Overlap));
}
