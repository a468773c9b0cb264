//! Describes a GPU that Laneflow does not know, and distributes a kernel for it.
//!
//! The result is lane code: each `xegpu.dpas` is one of the target's instructions on one lane's registers, and each
//! access moves that lane's own elements. A back end of your own goes on from there.
//!
//! `cargo run --example target`

use std::error::Error;

use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{self, Type};
use laneflow::xegpu::{self, Digit, Layout, MatrixInstruction, Target};

/// 64 lanes, and one instruction for a 16x16x16 product.
struct Wave64([MatrixInstruction; 1]);

impl Wave64 {
    fn new() -> Self {
        // Sixteen neighbouring lanes take a line each, and four such groups share the lines, four elements at a time.
        let runs_along = |dim: usize| Layout::new([Digit::along(1 - dim, 16, 1), Digit::along(dim, 4, 4)]);
        let layouts = [runs_along(1), runs_along(0), runs_along(0)];
        Self([MatrixInstruction::new([16, 16, 16], Type::F16, Type::F32, layouts)])
    }
}

impl Target for Wave64 {
    fn lanes(&self) -> u32 {
        64
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &self.0
    }
}

fn lane_code() -> Result<String, Box<dyn Error>> {
    let cx = laneflow::context();
    let mut module = text::parse(&cx, cx.add_source("gemm.mlir", include_str!("kernels/gemm.mlir"))?)?;
    ir::verify(&cx, &module)?;
    let everything = module.top();
    xegpu::lower_to_lanes(&cx, &mut module, everything, &Wave64::new())?;
    ir::verify(&cx, &module)?;
    Ok(text::print(&cx, &module, PrintOptions::default()))
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", lane_code()?);
    Ok(())
}

#[test]
fn each_lane_holds_four_elements_of_each_matrix() {
    let code = lane_code().unwrap();
    assert_eq!(code.matches("xegpu.dpas").count(), 1, "{code}");
    assert!(code.contains("vector<4xf16>, vector<4xf16>, vector<4xf32> -> vector<4xf32>"), "{code}");
    assert!(!code.contains("xegpu.load_nd"), "{code}");
}
