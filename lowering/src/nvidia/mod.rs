//! The back end for NVIDIA's chips.

pub mod math;
