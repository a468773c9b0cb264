//! The `llvm` dialect: LLVM IR as MLIR writes it. Nothing here links LLVM.
//!
//! A row's static is the op's name in upper case, without `mlir.`: `llvm.mlir.constant` is [`CONSTANT`] and
//! `llvm.intr.fma` is [`INTR_FMA`]. Metadata other than a [`DebugNode`], such as `tbaa` or a loop annotation, is kept as text.

mod aggregate;
mod arithmetic;
mod attrs;
mod branch;
mod call;
mod callee;
mod debug;
mod function;
mod global;
mod host;
mod intrinsics;
mod memory;
mod predicated;
mod range;
mod types;

pub use aggregate::*;
pub use arithmetic::*;
pub use attrs::*;
pub use branch::*;
pub use call::*;
pub use callee::*;
pub use debug::DebugNode;
pub use function::*;
pub use global::*;
pub use host::*;
pub use intrinsics::*;
pub use memory::*;
pub use predicated::*;
pub use range::*;
pub use types::*;

use crate::Dialect;

pub(super) static DIALECT: Dialect = Dialect::new(
    "llvm",
    &[
        AGGREGATE_OPS,
        ARITHMETIC_OPS,
        BRANCH_OPS,
        CALL_OPS,
        FUNCTION_OPS,
        GLOBAL_OPS,
        HOST_OPS,
        INTRINSIC_OPS,
        MEMORY_OPS,
        PREDICATED_OPS,
    ],
)
.enums(&[&FASTMATH, &LINKAGE, &CALLING_CONVENTION, &TAIL_CALL])
.types(TYPES)
.attrs(ATTRS);

pub(super) static DEBUG_INFO: Dialect = Dialect::new("llvm", &[]).attrs(debug::DEBUG_ATTRS);
