//! The products of matrices that are spread over the lanes of a warp.

use laneflow_ir::OpDef;
use laneflow_ir::row::{Effects, Prop, Traits};

use crate::attrs::*;
use crate::mma::{select, syntax};

const SIZES: Prop = Prop::custom("shape", SHAPE);
const OVERFLOW: Prop = Prop::case("intOverflowBehavior", &MMA_OVERFLOW).optional();
const A: Prop = Prop::case("multiplicandAPtxType", &MMA_TYPE).optional();
const B: Prop = Prop::case("multiplicandBPtxType", &MMA_TYPE).optional();
const ORDERED: Prop = Prop::unit("orderedMetadata");
const SPARSE_SCALED: &[Prop] = &[
    ORDERED,
    SIZES,
    A,
    B,
    Prop::case("scaleVecSize", &SCALE_COUNT),
    Prop::case("blockScaleFormat", &BLOCK_SCALE_FORMAT),
    Prop::case("kind", &BLOCK_SCALE_KIND),
];

/// A member of the family, by the operands that follow the matrices.
macro_rules! product {
    ($($operands:literal)?) => {
        OpDef::custom(
            concat!("operandA: any*, operandB: any*, operandC: any*, ", $($operands,)? " -> res: !llvm.struct"),
            syntax::parse,
            syntax::print,
        )
        .effects(Effects::empty())
        .with(Traits::CONVERGENT)
    };
}

instructions! {
    /// `A * B + C`; see [`Mma`](crate::Mma).
    MMA_SYNC = "nvvm.mma.sync" product!().props(&[
            SIZES, Prop::case("b1Op", &MMA_BIT_OP).optional(), OVERFLOW,
            Prop::case("layoutA", &MMA_LAYOUT), Prop::case("layoutB", &MMA_LAYOUT), A, B,
        ]) => select::dense;
    /// [`MMA_SYNC`] with an A of which half is zeros. The metadata says where the rest stands.
    MMA_SP_SYNC = "nvvm.mma.sp.sync" product!("sparseMetadata: i32, sparsitySelector: i32")
        .props(&[SIZES, OVERFLOW, A, B, ORDERED, Prop::case("kind", &MMA_KIND).optional()]) => select::sparse;
    /// [`MMA_SYNC`] with a scale for each block of A and of B.
    MMA_BLOCK_SCALE = "nvvm.mma.block_scale"
        product!("scaleAData: i32, byteIdA: i16, threadIdA: i16, scaleBData: i32, byteIdB: i16, threadIdB: i16")
        .props(SPARSE_SCALED.split_at(1).1) => select::block_scaled;
    /// [`MMA_BLOCK_SCALE`] with a sparse A.
    MMA_SP_BLOCK_SCALE = "nvvm.mma.sp.block_scale" product!(
            "sparseMetadata: i32, sparsitySelector: i32, \
             scaleAData: i32, byteIdA: i16, threadIdA: i16, scaleBData: i32, byteIdB: i16, threadIdB: i16"
        )
        .props(SPARSE_SCALED) => select::block_scaled;
}
