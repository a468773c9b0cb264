//! The NVVM dialect, in MLIR 22's syntax, and the table of NVIDIA's chips.
//!
//! Each op is a row with one function, which selects its instruction. That function is the verifier, says which
//! chips and PTX version the op [`Needs`], and describes its lowering. The ops that a back end builds or the simulator
//! reads have a generated type in [`ops`], such as [`ops::CpAsync`].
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

use laneflow_ir::Dialect;

pub use chips::{PtxVersion, Sm};
pub use instruction::{Argument, Form, Instruction};
pub use mma::Mma;
pub use needs::Needs;
pub use target::DEFAULT_CHIP;

/// The `nvvm` dialect.
pub static DIALECT: Dialect = Dialect::new("nvvm", ops::TABLES)
    .enums(attrs::ENUMS)
    .attrs(attrs::RECORDS)
    .verify_attribute(launch_bounds::verify_attribute)
    .verify(target::verify_module);
