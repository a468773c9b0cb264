//! Intel and NVIDIA back ends for Laneflow's lane code.

pub mod nvidia;

mod cfg;
#[cfg(feature = "llvm")]
pub mod llvm;
