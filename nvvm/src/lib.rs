//! The NVVM dialect, in MLIR 22's syntax, and the table of NVIDIA's chips.
//!
//! Each op is a row with one function, which selects its instruction. That function is the verifier, says which
//! chips and PTX version the op [`Needs`], and describes its lowering.
//!
//! This crate knows no tiles and does not link LLVM.

mod assembly;
mod attrs;
mod chips;
mod instruction;
mod launch_bounds;
mod mma;
mod needs;
pub mod ops;
mod query;
mod target;

pub use chips::{PtxVersion, Sm};
#[doc(hidden)]
pub use instruction::{Argument, Form, Instruction};
#[doc(hidden)]
pub use mma::Mma;
pub use needs::Needs;
pub use ops::DIALECT;
#[doc(hidden)]
pub use target::DEFAULT_CHIP;
