//! The `vector` dialect.

mod contract;
mod dims;
mod memory;
mod reduce;
mod shape;
mod transfer;

pub use contract::*;
pub use memory::*;
pub use reduce::*;
pub use shape::*;
pub use transfer::*;

use crate::Dialect;

pub(super) static DIALECT: Dialect =
    Dialect::new("vector", &[shape::OPS, memory::OPS, reduce::OPS, contract::OPS, transfer::OPS]).enums(&[
        &COMBINING_KIND,
        &PUNCTUATION,
        &ITERATOR_TYPE,
    ]);
