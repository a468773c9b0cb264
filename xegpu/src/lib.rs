//! The XeGPU tile dialect, its layouts, and distribution of tile code to lane code.
//!
//! This crate does not know which vendor it serves: it asks a [`Target`].

mod access;
mod blocking;
mod blocks;
mod build;
mod code_level;
mod dialect;
mod distribute;
mod divergence;
mod edges;
pub mod explain;
mod lane_count;
pub mod layout;
mod legalize;
mod needs;
mod normalize;
mod order;
pub mod own_ops;
mod plan;
mod private;
mod reindex;
mod scratch;
mod split;
mod stage;
mod steps;
mod surface;
mod target;
mod warp;

pub use code_level::*;
pub use dialect::*;
pub use divergence::*;
pub use layout::*;
pub use needs::*;
pub use plan::*;
pub use split::*;
#[doc(hidden)]
pub use stage::Staging;
pub use steps::{
    cut_to_instructions, distribute_to_lanes, expand_accesses, infer_instruction_sizes, legalize_accesses,
    lower_to_lanes, lower_to_lanes_assuming_aligned, propagate_layouts, propagate_subgroup_layouts,
    split_over_subgroups, wrap_in_warp_op,
};
pub use surface::*;
pub use target::*;
