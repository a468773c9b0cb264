use laneflow_ir::{Context, ErrorKind, Type};

use super::*;
use crate::{Digit, Layout};

#[derive(Clone, Default)]
struct Tables {
    lanes: u32,
    products: Vec<MatrixInstruction>,
    blocks: Vec<BlockInstruction>,
    copies: Vec<CopyInstruction>,
    fragments: Vec<FragmentInstruction>,
}

impl Target for Tables {
    fn lanes(&self) -> u32 {
        self.lanes
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &self.products
    }

    fn block_instructions(&self) -> &[BlockInstruction] {
        &self.blocks
    }

    fn copy_instructions(&self) -> &[CopyInstruction] {
        &self.copies
    }

    fn fragment_instructions(&self) -> &[FragmentInstruction] {
        &self.fragments
    }
}

fn warp() -> Tables {
    Tables { lanes: 32, ..Tables::default() }
}

fn fragment(dim: usize) -> Layout {
    Layout::new([Digit::along(dim, 4, 2), Digit::along(1 - dim, 8, 1)])
}

fn mma_sync() -> MatrixInstruction {
    MatrixInstruction::new([16, 8, 16], Type::F16, Type::F32, [fragment(1), fragment(0), fragment(1)])
}

/// Lines along K, under the 128-byte swizzle.
fn swizzled(k_dim: usize) -> Place {
    Place::Shared(SharedLayout::swizzled(k_dim, 1024, 128))
}

/// Warp `w` holds rows `16w` to `16w + 15`, as fragments of `mma.sync` side by side.
fn warpgroup_registers() -> Place {
    Place::Registers { subgroups: Layout::new([Digit::along(0, 4, 16)]), lanes: fragment(1) }
}

fn wgmma(left: Place) -> MatrixInstruction {
    MatrixInstruction::placed([64, 256, 16], Type::F16, Type::F32, [left, swizzled(0), warpgroup_registers()])
        .issued_by(Scope::Subgroups(4), Completion::Groups)
}

fn tcgen05() -> MatrixInstruction {
    let sum = Place::Tensor {
        subgroups: Layout::new([Digit::along(0, 4, 32)]),
        lanes: Layout::new([Digit::along(0, 32, 1)]),
    };
    MatrixInstruction::placed([128, 256, 16], Type::F16, Type::F32, [swizzled(1), swizzled(0), sum])
        .issued_by(Scope::Lane, Completion::Barrier)
}

fn tma() -> CopyInstruction {
    CopyInstruction::of_box(128, 128, 16, swizzled(1)).issued_by(Scope::Lane, Completion::Barrier)
}

#[test]
fn asynchronous_instructions_are_atoms_that_are_never_chosen() {
    let prefetch = CopyInstruction::of_box(8, 64, 16, Place::Cache).issued_by(Scope::Subgroup, Completion::AtOnce);
    let target = Tables {
        products: vec![wgmma(swizzled(1)), wgmma(warpgroup_registers()), tcgen05(), mma_sync()],
        copies: vec![tma(), prefetch, CopyInstruction::of_lane(32), CopyInstruction::of_lane(16)],
        ..warp()
    };
    let checked = CheckedTarget::new(&Context::new(), &target).unwrap();
    assert_eq!(checked.matrix_instructions(), [mma_sync()]);
    assert_eq!(checked.copy_instructions(), [CopyInstruction::of_lane(16)]);
}

#[test]
fn a_warpgroup_atom_says_who_holds_each_sum() {
    let atom = wgmma(swizzled(1));
    let Operand { shape, place: Place::Registers { subgroups, lanes }, .. } = atom.operands(32)[2] else {
        panic!("the sum is in registers")
    };
    // Lane 5 of warp 1 starts at row 17 and column 2, and has 128 sums in all.
    let share = subgroups.local_shape(&shape);
    let within = lanes.element(&share, 5, 0);
    let register = (within[0] * share[1] + within[1]) as usize;
    assert_eq!(subgroups.element(&shape, 1, register)[..], [17, 2]);
    assert_eq!(lanes.registers(&share), 128);
    assert_eq!(atom.lane_lengths(), None);
    assert_eq!(mma_sync().lane_lengths(), Some([8, 4, 4]));
}

#[test]
fn a_row_that_makes_no_sense_is_an_error() {
    let product = |row| Tables { products: vec![mma_sync(), row], ..warp() };
    let block = |row| Tables { blocks: vec![row], ..warp() };
    let copy = |row| Tables { copies: vec![row], ..warp() };
    let fragments = |row| Tables { fragments: vec![row], ..warp() };
    let load = |form, bits, shape, count| BlockInstruction::new(Access::Load, form, bits, shape, count);
    let reshaped = |shape| MatrixInstruction::new(shape, Type::F16, Type::F32, mma_sync().layouts);
    let cases = [
        (Tables { lanes: 0, ..warp() }, "0 lanes"),
        (Tables { lanes: 48, ..warp() }, "48 lanes"),
        (
            Tables { lanes: 16, ..product(mma_sync()) },
            "instruction 0 has an operand 0 that is dealt to 32 lanes, not 16",
        ),
        (product(reshaped([16, 0, 16])), "instruction 1 has an operand 1 that is 16x0"),
        (product(reshaped([i64::MAX, 8, -16])), "a side is from 1 to"),
        (product(reshaped([12, 8, 16])), "does not fit [12, 16]"),
        (product(MatrixInstruction::new([16, 8, 16], Type::NONE, Type::F32, mma_sync().layouts)), "hold numbers"),
        (product(mma_sync().issued_by(Scope::Subgroups(4), Completion::Groups)), "dealt to 1 subgroups, not 4"),
        (product(mma_sync().issued_by(Scope::Subgroups(0), Completion::Groups)), "issued by 0 subgroups"),
        (product(mma_sync().issued_by(Scope::Lane, Completion::AtOnce)), "one lane issues it"),
        (product(mma_sync().issued_by(Scope::Subgroup, Completion::Barrier)), "writes registers"),
        (product(wgmma(Place::Shared(SharedLayout::swizzled(1, 1024, 96)))), "swizzle of 96 bytes"),
        (block(load(BlockForm::Plain, 0, [8, 32], 1)), "0 bits"),
        (block(load(BlockForm::Plain, 16, [8, 0], 1)), "cannot be dealt"),
        (block(load(BlockForm::Plain, 16, [8, 1 << 40], 1)), "cannot be dealt"),
        (block(load(BlockForm::Plain, 16, [8, 12], 1)), "24 lanes"),
        (
            product(MatrixInstruction::new([16, 8, 16], Type::F16, Type::F32, [Layout::replicated(1 << 20); 3])),
            "too many owners",
        ),
        (block(load(BlockForm::Plain, 16, [8, 32], 0)), "0 blocks"),
        (block(load(BlockForm::Plain, 16, [8, 32], 1).for_narrower(32)), "whole words"),
        (block(load(BlockForm::Plain, 16, [8, 32], 1).for_narrower(0)), "0 bits"),
        (block(load(BlockForm::Packed, 64, [8, 32], 1)), "cannot pack"),
        (block(load(BlockForm::Linear, 32, [2, 32], 1)), "not one run"),
        (copy(CopyInstruction::of_lane(0)), "is 1x0"),
        (copy(CopyInstruction::of_lane(12)), "alignment of 12 bytes"),
        (copy(CopyInstruction::of_box(1, 16, 16, warpgroup_registers())), "neither"),
        (fragments(FragmentInstruction::new(16, [8, 8], fragment(1), 8)), "more rows"),
        (fragments(FragmentInstruction::new(16, [8, 8], fragment(1), 3)), "3 fragments"),
        (fragments(FragmentInstruction::new(32, [8, 4], fragment(1), 1)), "does not fit"),
    ];
    let cx = Context::new();
    for (target, expected) in cases {
        let error = CheckedTarget::new(&cx, &target).err().unwrap_or_else(|| panic!("no error of `{expected}`"));
        assert!(error.message().contains(expected), "{}", error.message());
        assert_eq!(error.kind(), ErrorKind::Usage);
    }
}
