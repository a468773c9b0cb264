//! The common dialects, which every [`Context`] knows.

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

use crate::{Context, Dialect};

static COMMON: &[&Dialect] = &[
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

impl Context {
    /// A context that knows the common dialects.
    pub fn new() -> Self {
        let mut cx = Self::empty();
        for dialect in COMMON {
            cx.register(dialect);
        }
        cx
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}
