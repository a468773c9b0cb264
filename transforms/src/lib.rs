//! Optimizations of Laneflow's IR, under the names of `mlir-opt`'s passes.
//!
//! This crate knows no GPU vendor and does not link LLVM.

pub mod fold;
mod simplify;

use laneflow_ir::pass::PassInfo;

pub use simplify::simplify;

/// Every pass of this crate.
pub const PASSES: &[PassInfo] = &[];
