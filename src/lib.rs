//! A dataflow framework and GPU tile compiler.
//!
//! [`compile`] turns MLIR text into SPIR-V or PTX. The crates that it is made of are here too: the dataflow engine in
//! [`analysis`], the IR and its text in [`ir`], tiles and layouts in [`xegpu`], and the way to a chip in [`lowering`].
//!
//! This package also builds the command line. `laneflow-compiler` is the same library without what that needs.

pub use laneflow_compiler::*;
pub use laneflow_nvvm as nvvm;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
