//! The `memref` dialect.

mod access;
mod storage;
mod view;

pub use access::*;
pub use storage::*;
pub use view::*;

use crate::Dialect;

pub(super) static DIALECT: Dialect = Dialect::new("memref", &[access::OPS, storage::OPS, view::OPS]);
