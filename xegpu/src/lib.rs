//! The XeGPU tile dialect, its layouts, and distribution of tile code to lane code.
//!
//! This crate does not know which vendor it serves: it asks a [`Target`].

mod dialect;
mod layout;
mod surface;
mod target;

pub use dialect::{DIALECT, LayoutAttr, MemDesc, MemLayout, SliceAttr, TensorDesc, ops};
pub use layout::{Coords, Digit, Layout, Level};
pub use surface::{Extent, Surface};
pub use target::{Access, BlockForm, BlockInstruction, MatrixInstruction, SurfaceRules, Target};
