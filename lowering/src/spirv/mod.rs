//! SPIR-V 1.4 for OpenCL, from a module of `llvm` ops. It needs no LLVM.
//!
//! - A pointer is a pointer to bytes, cast at each use. Address spaces 0 to 4 are private, global, constant, local and
//!   generic memory.
//! - A vector that OpenCL lacks, of pointers or of a length other than 2, 3, 4, 8 and 16, is an array.
//! - `bf16` must arrive as `i16`.
//! - A call of `__spirv_ocl_NAME` is that instruction of `OpenCL.std`, one of `__spirv_BuiltInNAME` reads that
//!   variable, and one of `__spirv_NAME` is `OpNAME`. Their names may be mangled. Other declarations are imported.

mod arithmetic;
mod assembly;
mod call;
mod constants;
mod function;
mod lines;
mod linkage;
pub mod mangling;
mod memory;
mod outcome;
mod types;
mod vector;

use laneflow_ir::dialects::llvm;
use laneflow_ir::{BodyId, Context, Module, Result};
use rspirv::spirv::Word;

use assembly::Assembly;
pub use linkage::MOST_PARAMETERS;
use linkage::Symbols;

/// The `llvm` ops in the module-like body `scope` as a SPIR-V binary, in little-endian bytes.
pub fn binary(cx: &Context, module: &Module, scope: BodyId) -> Result<Vec<u8>> {
    let body = &module[scope];
    let mut out = Assembly::new(cx);
    let mut symbols = Symbols::default();
    let mut definitions = Vec::new();
    for id in body.entry().into_iter().flat_map(|block| body.ops(block)) {
        let op = body.nested(id).map_or(body.op(cx, id), |nested| module.root(cx, nested));
        symbols.add(&mut out, op).map_err(|complaint| op.error(complaint))?;
        if op.is(&llvm::FUNC) && op.body.entry().is_some() {
            definitions.push(op);
        }
    }
    for &definition in &definitions {
        function::write(&mut out, &mut symbols, definition)?;
    }
    for &definition in &definitions {
        symbols.publish(&mut out, definition).map_err(|complaint| definition.error(complaint))?;
    }
    Ok(out.finish().into_iter().flat_map(Word::to_le_bytes).collect())
}
