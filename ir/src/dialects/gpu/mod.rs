//! The `gpu` dialect.

mod function;
mod host;
mod ids;
mod lanes;

pub use function::*;
pub use host::*;
pub use ids::*;
pub use lanes::*;

use crate::Dialect;
use crate::row::{EnumDef, EnumSpelling};

/// The memory spaces of a memref.
pub static ADDRESS_SPACE: EnumDef =
    EnumDef::new(EnumSpelling::Angled("gpu", "address_space"), &["", "global", "workgroup", "private"]);

pub(super) static DIALECT: Dialect = Dialect::new("gpu", &[function::OPS, host::OPS, ids::OPS, lanes::OPS]).enums(&[
    &ADDRESS_SPACE,
    &DIMENSION,
    &SHUFFLE_MODE,
    &ALL_REDUCE_OP,
    &BROADCAST_TYPE,
]);
