//! The common dialects, which every [`Context`](crate::Context) knows.

pub mod arith;
pub mod builtin;
pub mod cf;
pub mod func;
pub mod scf;

use crate::Dialect;

pub(crate) static COMMON: &[&Dialect] =
    &[&builtin::DIALECT, &func::DIALECT, &arith::DIALECT, &cf::DIALECT, &scf::DIALECT];
