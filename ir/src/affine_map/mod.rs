//! `affine_map<...>`, which is a builtin attribute: a memref's type may hold one.

mod map;
mod syntax;

pub use map::{AffineExpr, AffineMap, AffineOp, Node};
pub(crate) use syntax::{parse_bare_map, parse_map};
