//! The dialect's ops and enumerations.
//!
//! Every op that touches memory calls its descriptor, memref or address `memory`, and what it reads or writes `value`.

use laneflow_ir::dialects::arith;
use laneflow_ir::row::{Effects, EnumDef, EnumSpelling, Prop, Traits};
use laneflow_ir::{OpDef, Type, ops};

use super::verify;

/// How a level of cache should treat an access.
pub static CACHE_HINT: EnumDef = EnumDef::new(
    EnumSpelling::Angled("xegpu", "cache_hint"),
    &["cached", "uncached", "streaming", "read_invalidate", "write_back", "write_through"],
);
/// Global or shared local memory.
pub static MEMORY_SPACE: EnumDef =
    EnumDef::new(EnumSpelling::Bare("xegpu", "memory_space"), &["global", "", "", "slm"]);
/// Who sees the accesses before a fence.
pub static FENCE_SCOPE: EnumDef = EnumDef::new(EnumSpelling::Bare("xegpu", "fence_scope"), &["workgroup", "gpu"]);

/// The properties that hold a [`CACHE_HINT`].
pub(crate) const CACHE_HINTS: [&str; 3] = [L1.name, L2.name, L3.name];

const L1: Prop = Prop::case("l1_hint", &CACHE_HINT).optional();
const L2: Prop = Prop::case("l2_hint", &CACHE_HINT).optional();
const L3: Prop = Prop::case("l3_hint", &CACHE_HINT).optional();
const CHUNK_SIZE: Prop = Prop::int("chunk_size", Type::I64).optional();
const LAYOUT: Prop = Prop::any("layout").optional();
const OFFSETS: Prop = Prop::ints("const_offsets", Type::I64);
/// A promise of MLIR 23, which is safe to make no use of.
const CONTIGUITY: Prop = Prop::any("contiguity").optional();
const GATHER_PROPS: &[Prop] = &[CHUNK_SIZE, L1, L2, L3, LAYOUT, CONTIGUITY];
const MATRIX_PROPS: &[Prop] = &[OFFSETS, Prop::unit("subgroup_block_io"), LAYOUT];

/// The family of ops that a subgroup executes together.
const fn collective(signature: &'static str, syntax: &'static str, effects: Effects) -> OpDef {
    OpDef::new(signature, syntax).effects(effects).with(Traits::CONVERGENT)
}

/// A prefetch changes nothing that a program can see, but must not be deleted for that.
const HINT: Effects = Effects::WRITE;
const ON_NAMED_BARRIER: OpDef =
    collective("nbarrier: !xegpu.nbarrier ->", "$nbarrier attr-dict `:` type($nbarrier)", Effects::all());

ops! {
    pub(super) OPS;
    /// Describes blocks of a surface, which is a memref or an address with a shape and strides.
    CREATE_ND_TDESC = "xegpu.create_nd_tdesc" OpDef::new(
            "source: memref|int, offsets: index*, shape: index*, strides: index* -> result: !xegpu.tensor_desc",
            "$source (mixed($offsets, $const_offsets)^)?
             (`,` `shape` `:` mixed($shape, $const_shape)^ `,` `strides` `:` mixed($strides, $const_strides))?
             attr-dict `:` type($source) `->` type($result)",
        )
        .props(&[OFFSETS.optional(), Prop::ints("const_shape", Type::I64).optional(), Prop::ints("const_strides", Type::I64).optional()])
        .pure().with(Traits::VIEW).verify(verify::create_nd_tdesc);
    /// Moves a block descriptor.
    UPDATE_ND_OFFSET = "xegpu.update_nd_offset" OpDef::new(
            "memory: T=!xegpu.tensor_desc, offsets: index* -> result: T",
            "$memory `,` mixed($offsets, $const_offsets) attr-dict `:` type($result)",
        )
        .props(&[OFFSETS]).pure().with(Traits::VIEW).verify(verify::update_nd_offset);
    /// Reads a block. What lies outside the surface reads as zero.
    LOAD_ND = "xegpu.load_nd" collective(
            "memory: !xegpu.tensor_desc, offsets: index* -> value: vector",
            "$memory (mixed($offsets, $const_offsets)^)? prop-dict attr-dict `:` type($memory) `->` type($value)",
            Effects::READ,
        )
        .props(&[OFFSETS.optional(), Prop::unit("packed"), Prop::ints("transpose", Type::I64).optional(), L1, L2, L3, LAYOUT])
        .verify(verify::load_nd);
    /// Writes a block. What lies outside the surface is dropped.
    STORE_ND = "xegpu.store_nd" collective(
            "value: vector, memory: !xegpu.tensor_desc, offsets: index* ->",
            "$value `,` $memory (mixed($offsets, $const_offsets)^)? prop-dict attr-dict `:` type($value) `,` type($memory)",
            Effects::WRITE,
        )
        .props(&[OFFSETS.optional(), L1, L2, L3, LAYOUT]).verify(verify::store_nd);
    /// Brings a block into the cache.
    PREFETCH_ND = "xegpu.prefetch_nd" collective(
            "memory: !xegpu.tensor_desc, offsets: index* ->",
            "$memory (mixed($offsets, $const_offsets)^)? prop-dict attr-dict `:` type($memory)",
            HINT,
        )
        .props(&[OFFSETS.optional(), L1, L2, L3, LAYOUT]).verify(verify::prefetch_nd);

    /// Describes scattered chunks by their offsets, in elements.
    CREATE_TDESC = "xegpu.create_tdesc" OpDef::new(
            "source: memref|int, offsets: vector -> result: !xegpu.tensor_desc",
            "$source `,` $offsets attr-dict `:` type($source) `,` type($offsets) `->` type($result)",
        )
        .pure().with(Traits::VIEW).verify(verify::scattered_descriptor);
    /// Moves each chunk of a scattered descriptor.
    UPDATE_OFFSET = "xegpu.update_offset" OpDef::new(
            "memory: T=!xegpu.tensor_desc, offsets: vector -> result: T",
            "$memory `,` $offsets attr-dict `:` type($memory) `,` type($offsets)",
        )
        .pure().with(Traits::VIEW).verify(verify::scattered_descriptor);
    /// Gathers a chunk from each offset that the mask lets through.
    LOAD = "xegpu.load" OpDef::new(
            "memory: !xegpu.tensor_desc|memref|int, offsets: vector|index?, mask: bools -> value: any",
            "$memory (`[` $offsets^ `]`)? `,` $mask prop-dict attr-dict `:` type(operands) `->` type($value)",
        )
        .props(GATHER_PROPS).effects(Effects::READ).verify(verify::scattered_access);
    /// Scatters a chunk to each offset that the mask lets through.
    STORE = "xegpu.store" OpDef::new(
            "value: any, memory: !xegpu.tensor_desc|memref|int, offsets: vector|index?, mask: bools ->",
            "$value `,` $memory (`[` $offsets^ `]`)? `,` $mask prop-dict attr-dict `:` type(operands)",
        )
        .props(GATHER_PROPS).effects(Effects::WRITE).verify(verify::scattered_access);
    /// Brings scattered chunks into the cache.
    PREFETCH = "xegpu.prefetch" OpDef::new(
            "memory: !xegpu.tensor_desc|memref|int, offsets: vector|index? ->",
            "$memory (`[` $offsets^ `]`)? prop-dict attr-dict `:` type(operands)",
        )
        .props(&[L1, L2, L3, Prop::int("offset_align_byte", Type::I64).optional(), LAYOUT])
        .effects(HINT).verify(verify::prefetch);
    /// Combines each element that the mask lets through with one in memory, and gives what was there.
    ATOMIC_RMW = "xegpu.atomic_rmw" OpDef::new(
            "memory: !xegpu.tensor_desc, mask: bools, value: T=vector -> result: T",
            "$kind $memory `,` $mask `,` $value attr-dict `:` type($memory) `,` type($mask) `,` type($value) `->` type($result)",
        )
        .props(&[Prop::case("kind", &arith::ATOMIC_KIND), LAYOUT])
        .effects(Effects::READ.union(Effects::WRITE)).verify(verify::atomic);

    /// Views a buffer of shared memory as a matrix.
    CREATE_MEM_DESC = "xegpu.create_mem_desc"
        OpDef::new("source: memref -> result: !xegpu.mem_desc", "$source attr-dict `:` type($source) `->` type($result)")
        .pure().with(Traits::VIEW).verify(verify::create_mem_desc);
    /// Reads a part of a matrix in shared memory.
    LOAD_MATRIX = "xegpu.load_matrix" OpDef::new(
            "memory: !xegpu.mem_desc, offsets: index* -> value: any",
            "$memory mixed($offsets, $const_offsets) prop-dict attr-dict `:` type(operands) `->` type($value)",
        )
        .props(MATRIX_PROPS).effects(Effects::READ).verify(verify::matrix_access);
    /// Writes a part of a matrix in shared memory.
    STORE_MATRIX = "xegpu.store_matrix" OpDef::new(
            "value: any, memory: !xegpu.mem_desc, offsets: index* ->",
            "$value `,` $memory mixed($offsets, $const_offsets) prop-dict attr-dict `:` type(operands)",
        )
        .props(MATRIX_PROPS).effects(Effects::WRITE).verify(verify::matrix_access);

    /// `lhs` times `rhs`, plus `acc`.
    DPAS = "xegpu.dpas" collective(
            "lhs: vector, rhs: vector, acc: T=vector? -> result: T=vector",
            "$lhs `,` $rhs (`,` $acc^)? attr-dict `:` type($lhs) `,` type($rhs) (`,` type($acc)^)? `->` type($result)",
            Effects::empty(),
        )
        .props(&[Prop::any("layout_a").optional(), Prop::any("layout_b").optional(), Prop::any("layout_cd").optional()])
        .verify(verify::dpas);
    /// The same tile in another layout.
    CONVERT_LAYOUT = "xegpu.convert_layout"
        collective("source: T=vector -> result: T", "$source prop-dict attr-dict `:` type($source)", Effects::empty())
        .props(&[Prop::any("input_layout"), Prop::any("target_layout")]).verify(verify::convert_layout);

    /// Orders the accesses before it with those after it.
    FENCE = "xegpu.fence" collective("->", "`memory_kind` `=` $memory_kind `,` `fence_scope` `=` $fence_scope attr-dict", Effects::all())
        .props(&[Prop::case("memory_kind", &MEMORY_SPACE), Prop::case("fence_scope", &FENCE_SCOPE)]);
    ALLOC_NBARRIER = "xegpu.alloc_nbarrier" OpDef::new("->", "$nbarrier_num attr-dict").props(&[Prop::int("nbarrier_num", Type::I64)]);
    INIT_NBARRIER = "xegpu.init_nbarrier" OpDef::new(
        "id: i8, participants: i8 -> result: !xegpu.nbarrier",
        "$id `,` $participants attr-dict `:` type($id) `,` type($participants) `->` type($result)",
    );
    NBARRIER_ARRIVE = "xegpu.nbarrier_arrive" ON_NAMED_BARRIER;
    NBARRIER_WAIT = "xegpu.nbarrier_wait" ON_NAMED_BARRIER;
}
