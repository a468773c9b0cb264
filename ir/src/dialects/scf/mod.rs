//! The `scf` dialect.

mod parallel;
mod sequential;

pub use parallel::*;
pub use sequential::*;

use crate::Dialect;

pub(super) static DIALECT: Dialect = Dialect::new("scf", &[SEQUENTIAL_OPS, parallel::OPS]);
