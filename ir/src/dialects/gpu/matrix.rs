//! Ops on a matrix that a subgroup holds in a layout of the hardware's choosing.

use crate::dialects::rules;
use crate::row::{Effects, EnumDef, EnumSpelling, Prop, Traits};
use crate::{OpDef, Type, ops};

/// What `gpu.subgroup_mma_elementwise` computes.
pub static MMA_ELEMENTWISE: EnumDef = EnumDef::new(
    EnumSpelling::Bare("gpu", "mma_element_wise"),
    &[
        "addf", "mulf", "subf", "maxf", "minf", "divf", "addi", "muli", "subi", "divs", "divu", "negatef", "negates",
        "extf", "truncf",
    ],
);

const ACCESS_PROPS: &[Prop] = &[Prop::int("leadDimension", Type::INDEX), Prop::unit("transpose")];

ops! {
    pub(super) OPS;
    SUBGROUP_MMA_LOAD_MATRIX = "gpu.subgroup_mma_load_matrix" OpDef::new(
            "srcMemref: memref, indices: index* -> res: !gpu.mma_matrix",
            "$srcMemref `[` $indices `]` attr-dict `:` type($srcMemref) `->` type($res)",
        )
        .props(ACCESS_PROPS).effects(Effects::READ).with(Traits::CONVERGENT).verify(|op| rules::indexes(op, "srcMemref", "indices"));
    SUBGROUP_MMA_STORE_MATRIX = "gpu.subgroup_mma_store_matrix" OpDef::new(
            "src: !gpu.mma_matrix, dstMemref: memref, indices: index* ->",
            "$src `,` $dstMemref `[` $indices `]` attr-dict `:` type($src) `,` type($dstMemref)",
        )
        .props(ACCESS_PROPS).effects(Effects::WRITE).with(Traits::CONVERGENT).verify(|op| rules::indexes(op, "dstMemref", "indices"));
    SUBGROUP_MMA_COMPUTE = "gpu.subgroup_mma_compute" OpDef::new(
            "opA: !gpu.mma_matrix, opB: !gpu.mma_matrix, opC: T -> res: T=!gpu.mma_matrix",
            "$opA `,` $opB `,` $opC attr-dict `:` type($opA) `,` type($opB) `->` type($res)",
        )
        .props(&[Prop::unit("a_transpose"), Prop::unit("b_transpose")]).effects(Effects::empty()).with(Traits::CONVERGENT);
    SUBGROUP_MMA_CONSTANT_MATRIX = "gpu.subgroup_mma_constant_matrix"
        OpDef::new("value: int|float -> res: !gpu.mma_matrix", "$value attr-dict `:` type($res)").pure();
    SUBGROUP_MMA_ELEMENTWISE = "gpu.subgroup_mma_elementwise"
        OpDef::new("args: !gpu.mma_matrix* -> res: !gpu.mma_matrix", "$opType $args attr-dict `:` functional-type($args, $res)")
        .props(&[Prop::case("opType", &MMA_ELEMENTWISE)]).effects(Effects::empty());
    SUBGROUP_MMA_EXTRACT_THREAD_LOCAL = "gpu.subgroup_mma_extract_thread_local" OpDef::new(
            "matrix: !gpu.mma_matrix, indices: index* -> res: int|float",
            "$matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($res)",
        )
        .pure();
    SUBGROUP_MMA_INSERT_THREAD_LOCAL = "gpu.subgroup_mma_insert_thread_local" OpDef::new(
            "value: int|float, matrix: !gpu.mma_matrix, indices: index* -> res: !gpu.mma_matrix",
            "$value `,` $matrix `[` $indices `]` attr-dict `:` type($value) `,` type($matrix) `->` type($res)",
        )
        .pure();
}
