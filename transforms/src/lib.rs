//! Optimizations of Laneflow's IR, under the names of `mlir-opt`'s passes.
//!
//! This crate knows no GPU vendor and does not link LLVM.

pub mod fold;
mod licm;
mod ranges;
mod sccp;
mod simplify;
mod substitute;

use laneflow_ir::pass::PassInfo;

pub use licm::hoist_loop_invariants;
pub use ranges::{narrow_integers, optimize_with_ranges, prefer_unsigned};
pub use sccp::{AllConstants, propagate_constants};
pub use simplify::simplify;

/// Every pass of this crate.
pub const PASSES: &[PassInfo] = &[ranges::OPTIMIZE, ranges::UNSIGNED, ranges::NARROW, sccp::PASS, licm::PASS];
