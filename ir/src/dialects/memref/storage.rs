//! Ops that allocate and free memory.

use crate::dialects::rules::{self, ALIGNMENT};
use crate::row::Effects;
use crate::{OpDef, OpRef, Result, ops};

const ALLOCATES: OpDef = OpDef::new(
    "dynamicSizes: index*, symbolOperands: index* -> memref: memref",
    "`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($memref)",
)
.props(&[ALIGNMENT])
.effects(Effects::ALLOCATE)
.verify(verify_allocation);

ops! {
    pub(super) OPS;
    ALLOC = "memref.alloc" ALLOCATES;
    ALLOCA = "memref.alloca" ALLOCATES;
    DEALLOC = "memref.dealloc" OpDef::new("memref: memref ->", "$memref attr-dict `:` type($memref)").effects(Effects::FREE);
}

pub(crate) fn verify_allocation(op: OpRef<'_>) -> Result<()> {
    rules::one_for_each_dynamic(op, "dynamicSizes", rules::ranked(op, op.result_type())?)?;
    rules::alignment(op)
}
