//! The rows of the dialect, and its attributes.

use laneflow_ir::row::{Effects, EnumDef, EnumSpelling, Prop, Traits};
use laneflow_ir::{Dialect, OpDef, Record, Syntax, ops};

use crate::mma;
pub use crate::registers::*;

/// Whether a matrix is held by rows or by columns.
pub static MMA_LAYOUT: EnumDef = EnumDef::new(EnumSpelling::Angled("nvvm", "mma_layout"), &["row", "col"]);
/// PTX's name for the elements of a matrix.
pub static MMA_TYPE: EnumDef = EnumDef::new(
    EnumSpelling::Angled("nvvm", "mma_type"),
    &["f16", "f32", "tf32", "u8", "s8", "s32", "b1", "u4", "s4", "bf16", "f64", "e4m3", "e5m2", "e3m2", "e2m3", "e2m1"],
);
/// What an integer product does when it overflows.
pub static MMA_OVERFLOW: EnumDef =
    EnumDef::new(EnumSpelling::Angled("nvvm", "mma_int_overflow"), &["wrapped", "satfinite"]);
/// The threads for which memory accesses are ordered.
pub static MEM_SCOPE: EnumDef =
    EnumDef::new(EnumSpelling::Angled("nvvm", "mem_scope"), &["cta", "cluster", "gpu", "sys"]);
/// The cache that a prefetch fills.
pub static CACHE_LEVEL: EnumDef = EnumDef::new(EnumSpelling::Bare("nvvm", "prefetch_cache_level"), &["L1", "L2"]);

/// The attribute that says which chip a `gpu.module` is for.
pub const TARGET: &str = "#nvvm.target";
pub(crate) const SHAPE: &str = "#nvvm.shape";

ops! {
    OPS;
    /// `A * B + C` on matrices that are spread over the lanes of a warp; see [`Mma`](crate::Mma).
    MMA_SYNC = "nvvm.mma.sync"
        OpDef::custom("operandA: any*, operandB: any*, operandC: any* -> res: !llvm.struct", mma::parse, mma::print)
        .props(&[
            Prop::custom("shape", SHAPE),
            Prop::case("intOverflowBehavior", &MMA_OVERFLOW).optional(),
            Prop::case("layoutA", &MMA_LAYOUT),
            Prop::case("layoutB", &MMA_LAYOUT),
            Prop::case("multiplicandAPtxType", &MMA_TYPE).optional(),
            Prop::case("multiplicandBPtxType", &MMA_TYPE).optional(),
        ])
        .effects(Effects::empty())
        .with(Traits::CONVERGENT)
        .verify(|op| mma::Mma::of(op).map(drop));
    /// Orders this thread's earlier accesses before its later ones, for the threads of a scope.
    MEMORY_BARRIER = "nvvm.memory.barrier" OpDef::new("->", "$scope attr-dict").props(&[Prop::case("scope", &MEM_SCOPE)]);
    /// Waits for the lanes of a mask, and orders their accesses to memory.
    BAR_WARP_SYNC = "nvvm.bar.warp.sync" OpDef::new("mask: i32 ->", "$mask attr-dict `:` type($mask)").with(Traits::CONVERGENT);
    /// Brings the line at an address into a cache.
    PREFETCH = "nvvm.prefetch" OpDef::new("addr: !llvm.ptr ->", "`level` `=` $cacheLevel `,` $addr attr-dict `:` type($addr)")
        .props(&[Prop::case("cacheLevel", &CACHE_LEVEL)]);
}

/// The `nvvm` dialect.
pub static DIALECT: Dialect = Dialect::new("nvvm", &[OPS, REGISTER_OPS])
    .enums(&[&MMA_LAYOUT, &MMA_TYPE, &MMA_OVERFLOW, &MEM_SCOPE, &CACHE_LEVEL])
    .attrs(&[
        Syntax { mnemonic: "shape", parse: |p| Record::parse(p, SHAPE, &["m", "n", "k"], 3) },
        Syntax {
            mnemonic: "target",
            parse: |p| {
                Record::parse(p, TARGET, &["O", "triple", "chip", "features", "flags", "link", "verifyTarget"], 0)
            },
        },
    ]);
