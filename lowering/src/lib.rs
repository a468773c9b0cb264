//! Intel and NVIDIA back ends for Laneflow's lane code.

pub mod nvidia;
