//! Affine maps, and the ops of the `affine` dialect that apply them.

mod ops;
mod range;

pub use ops::*;
pub(crate) use range::range;

pub use crate::affine_map::{AffineExpr, AffineMap, AffineOp, Node};
