//! The `memref` dialect.

mod access;
mod dma;
mod global;
mod storage;
mod view;

pub use access::*;
pub use dma::*;
pub use global::*;
pub use storage::*;
pub use view::*;

use crate::Dialect;

pub(super) static DIALECT: Dialect =
    Dialect::new("memref", &[access::OPS, storage::OPS, view::OPS, dma::OPS, global::OPS]);
