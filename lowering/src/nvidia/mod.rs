//! The back end for NVIDIA's chips.

mod backend;
pub(crate) mod intrinsics;
pub mod math;
mod select;
mod target;

pub use target::Cuda;
