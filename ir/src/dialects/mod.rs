//! The common dialects, which every [`Context`](crate::Context) knows.

pub mod affine;
pub mod arith;
pub mod builtin;
pub mod cf;
pub mod func;
pub mod gpu;
pub mod index;
pub mod keys;
pub mod llvm;
pub mod math;
pub mod memref;
pub(crate) mod rules;
pub mod scf;
pub mod ub;
pub mod vector;

use crate::Dialect;

pub(crate) static COMMON: &[&Dialect] = &[
    &builtin::DIALECT,
    &func::DIALECT,
    &arith::DIALECT,
    &cf::DIALECT,
    &scf::DIALECT,
    &llvm::DIALECT,
    &llvm::DEBUG_INFO,
    &math::DIALECT,
    &index::DIALECT,
    &ub::DIALECT,
    &vector::DIALECT,
    &memref::DIALECT,
    &gpu::DIALECT,
    &affine::DIALECT,
];
