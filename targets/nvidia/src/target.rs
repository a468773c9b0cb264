//! The fragments of `mma.sync`, from the PTX ISA's section on warp-level matrix instructions.

use std::sync::LazyLock;

use laneflow_ir::Type;
use laneflow_xegpu::{Digit, Layout, MatrixInstruction, Staging, Target};

use crate::chips::{Cuda, LANES, MOST_THREADS};

/// Four neighbouring lanes share a line along `dim`, `run` elements at a time, and eight such groups take a line each.
pub(super) fn fragment(dim: usize, run: u32) -> Layout {
    Layout::new([Digit::along(dim, 4, run), Digit::along(1 - dim, 8, 1)])
}

static MATRIX: LazyLock<Vec<MatrixInstruction>> = LazyLock::new(|| {
    let kinds =
        [(Type::F16, Type::F32, 2), (Type::BF16, Type::F32, 2), (Type::I8, Type::I32, 4), (Type::TF32, Type::F32, 1)];
    let rows = |(factor, sum, per_register): (Type, Type, u32)| {
        let (left, right, k) = (fragment(1, per_register), fragment(0, per_register), i64::from(8 * per_register));
        [
            // The plain instruction comes first: its sum lies like a 16-bit left factor, so products chain for free.
            MatrixInstruction::new([16, 8, k], factor, sum, [left, right, fragment(1, 2)]),
            // The transposed product, for tiles of eight rows.
            MatrixInstruction::new([8, 16, k], factor, sum, [left, right, fragment(0, 2)]),
        ]
    };
    kinds.into_iter().flat_map(rows).collect()
});

impl Target for Cuda {
    fn lanes(&self) -> u32 {
        LANES
    }

    fn most_threads(&self) -> u32 {
        MOST_THREADS
    }

    fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &MATRIX
    }

    fn staging(&self) -> Option<&dyn Staging> {
        Some(self)
    }
}
