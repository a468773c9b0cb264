//! The back end for NVIDIA's chips.

mod atomics;
mod backend;
pub(crate) mod intrinsics;
mod launch;
pub(crate) mod math;
mod select;
mod staging;
mod target;
mod version;

pub use intrinsics::resolve_overwrites;
pub(crate) use launch::MOST_THREADS;
pub(crate) use target::Cuda;
pub use version::PtxFloor;
