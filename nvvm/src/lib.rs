//! The NVVM dialect, in MLIR 22's syntax, and the table of NVIDIA's chips.
//!
//! This crate knows no tiles and does not link LLVM.

mod chips;
mod mma;
pub mod ops;
mod registers;

pub use chips::{PtxVersion, Sm};
pub use mma::Mma;
pub use ops::DIALECT;
