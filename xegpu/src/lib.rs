//! The XeGPU tile dialect, its layouts, and distribution of tile code to lane code.
//!
//! This crate does not know which vendor it serves: it asks a [`Target`].

mod access;
mod blocks;
mod build;
mod code_level;
mod dialect;
mod distribute;
mod edges;
mod layout;
mod legalize;
mod normalize;
mod order;
mod plan;
mod reindex;
mod steps;
mod surface;
mod target;

pub use code_level::{CodeLevel, code_levels};
pub use dialect::{DIALECT, LayoutAttr, MemDesc, MemLayout, SliceAttr, TensorDesc, ops};
pub use layout::{Coords, Digit, Layout, Level};
pub use plan::{Demand, DemandSet};
pub use steps::{distribute_to_lanes, legalize_accesses, lower_to_lanes, propagate_layouts};
pub use surface::{Extent, Surface};
pub use target::{Access, BlockForm, BlockInstruction, MatrixInstruction, SurfaceRules, Target};
