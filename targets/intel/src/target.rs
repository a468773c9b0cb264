//! The instructions of Xe-HPC and Xe2, as the `cl_intel_subgroup*` extensions list them.

use std::sync::LazyLock;

use laneflow_ir::Type;
use laneflow_xegpu::{Access, BlockForm, BlockInstruction, Digit, Layout, MatrixInstruction, SurfaceRules, Target};

use crate::chips::{LANES, Xe};

static MATRIX: LazyLock<Vec<MatrixInstruction>> = LazyLock::new(|| {
    let columns = Layout::new([Digit::along(1, LANES, 1)]);
    let kinds = [
        (Type::F16, Type::F32, 16, columns, &[8, 4, 2, 1][..]),
        (Type::BF16, Type::F32, 16, columns, &[8, 4, 2, 1]),
        (Type::I8, Type::I32, 32, Layout::new([Digit::along(1, LANES, 2)]), &[8, 4, 2, 1]),
        // A row of eight is too short for the lanes, so the upper half take the next.
        (Type::TF32, Type::F32, 8, Layout::new([Digit::along(1, 8, 1), Digit::along(0, 2, 1)]), &[8, 4, 2]),
    ];
    let rows = |(factor, sum, k, left, heights): (Type, Type, i64, Layout, &'static [i64])| {
        let right = columns.packed(0, k as u32 / 8);
        heights.iter().map(move |&m| MatrixInstruction::new([m, LANES.into(), k], factor, sum, [left, right, columns]))
    };
    kinds.into_iter().flat_map(rows).collect()
});

/// Every combination of these heights and counts exists for a direction, form, element width and block width.
type BlockFamily = (&'static [Access], BlockForm, u32, i64, &'static [i64], &'static [i64]);

const READS: &[Access] = &[Access::Load, Access::Prefetch];
const ANY_HEIGHT: &[i64] = &[1, 2, 4, 8, 16, 32];
const STORE_HEIGHTS: &[i64] = &[1, 2, 4, 8];

const BLOCK_FAMILIES: &[BlockFamily] = &[
    (READS, BlockForm::Plain, 8, 32, ANY_HEIGHT, &[1, 2]),
    (READS, BlockForm::Plain, 8, 16, &[8, 16, 32], &[4]),
    (READS, BlockForm::Plain, 16, 16, ANY_HEIGHT, &[1, 2]),
    (READS, BlockForm::Plain, 32, 16, ANY_HEIGHT, &[1]),
    (READS, BlockForm::Plain, 32, 8, &[2, 4, 8, 16, 32], &[1, 2]),
    (&[Access::Prefetch], BlockForm::Plain, 8, 16, &[32], &[1, 2]),
    (&[Access::Load], BlockForm::Packed, 8, 16, &[32], &[1, 2, 4]),
    (&[Access::Load], BlockForm::Packed, 16, 16, &[16, 32], &[1, 2]),
    // The 32-row form exists too, but the extension and the hardware disagree on its order.
    (&[Access::Load], BlockForm::Transposed, 32, 8, &[16], &[1]),
    (&[Access::Store], BlockForm::Plain, 8, 32, STORE_HEIGHTS, &[1]),
    (&[Access::Store], BlockForm::Plain, 8, 16, STORE_HEIGHTS, &[1]),
    (&[Access::Store], BlockForm::Plain, 16, 16, STORE_HEIGHTS, &[1]),
    (&[Access::Store], BlockForm::Plain, 32, 16, STORE_HEIGHTS, &[1]),
];

static BLOCKS: LazyLock<Vec<BlockInstruction>> = LazyLock::new(|| {
    let mut rows = Vec::new();
    for &(accesses, form, bits, columns, heights, counts) in BLOCK_FAMILIES {
        for (&access, &height) in accesses.iter().flat_map(|access| heights.iter().map(move |height| (access, height)))
        {
            rows.extend(
                counts.iter().map(|&count| BlockInstruction::new(access, form, bits, [height, columns], count)),
            );
        }
    }
    // Narrow elements are transposed, or dealt several to a lane, as 32-bit words.
    let is_for_words = |row: &&BlockInstruction| {
        row.bits == 32 && row.access != Access::Prefetch && (row.form == BlockForm::Transposed || row.shape[1] == 16)
    };
    let as_words: Vec<_> =
        rows.iter().filter(is_for_words).flat_map(|row| [row.for_narrower(16), row.for_narrower(8)]).collect();
    rows.extend(as_words);
    for (access, bits) in
        [Access::Load, Access::Store].into_iter().flat_map(|access| [8, 16, 32, 64].map(|bits| (access, bits)))
    {
        rows.extend(
            [1, 2, 4, 8]
                .map(|each| BlockInstruction::new(access, BlockForm::Linear, bits, [1, each * i64::from(LANES)], 1)),
        );
    }
    rows
});

impl Target for Xe {
    fn lanes(&self) -> u32 {
        LANES
    }

    fn most_threads(&self) -> u32 {
        1024
    }

    fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &MATRIX
    }

    fn block_instructions(&self) -> &[BlockInstruction] {
        &BLOCKS
    }

    fn surface_rules(&self) -> SurfaceRules {
        let mut rules = SurfaceRules::default();
        rules.base_alignment = 64;
        rules.least_width = 64;
        rules.greatest_extent = 1 << 24;
        rules.pitch_multiple = 16;
        rules.column_multiple = 4;
        rules.linear_load_alignment = 4;
        rules.linear_store_alignment = 16;
        rules
    }

    fn runs_xe_lane_code(&self) -> bool {
        true
    }
}
