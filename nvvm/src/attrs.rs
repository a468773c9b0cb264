//! The attributes of the dialect.

use laneflow_ir::row::{EnumDef, EnumSpelling};
use laneflow_ir::{Context, Field, Record, Syntax};

/// A case's position is its number in MLIR, and in LLVM's intrinsics where they take one.
macro_rules! enums {
    ($($(#[$doc:meta])* $ident:ident = $spelling:ident $mnemonic:literal $cases:expr;)*) => {
        $($(#[$doc])* pub static $ident: EnumDef = EnumDef::new(EnumSpelling::$spelling("nvvm", $mnemonic), &$cases);)*
        pub(crate) static ENUMS: &[&EnumDef] = &[$(&$ident),*];
    };
}

enums! {
    /// The address spaces, by name.
    MEMORY_SPACE = Angled "memory_space" ["generic", "global", "", "shared", "constant", "local", "tensor", "shared_cluster"];
    /// The threads for which memory accesses are ordered.
    MEM_SCOPE = Angled "mem_scope" ["cta", "cluster", "gpu", "sys"];
    /// How memory accesses are ordered.
    MEM_ORDER = Angled "mem_order" ["weak", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio", "volatile"];
    /// A way of reaching memory that needs a fence against the others.
    PROXY = Angled "proxy_kind" ["alias", "async", "async.global", "async.shared", "tensormap", "generic"];
    /// Whose shared memory is meant.
    SHARED_SPACE = Angled "shared_space" ["cta", "cluster"];
    /// The cache that a prefetch fills.
    CACHE_LEVEL = Bare "prefetch_cache_level" ["L1", "L2"];
    /// How soon a line leaves the cache.
    EVICTION = Bare "cache_eviction_priority" ["evict_normal", "evict_first", "evict_last", "evict_unchanged", "no_allocate"];
    /// The caches that a load goes through.
    CACHE_MODIFIER = Bare "load_cache_modifier" ["ca", "cg", "cs", "lu", "cv"];
    /// What a barrier computes of its threads' predicates.
    BARRIER_REDUCTION = Angled "reduction" ["popc", "and", "or"];
    /// The lane that a shuffle reads.
    SHUFFLE_KIND = Bare "shfl_kind" ["bfly", "up", "down", "idx"];
    /// What a vote asks.
    VOTE_KIND = Bare "vote_sync_kind" ["any", "all", "ballot", "uni"];
    /// What a match asks.
    MATCH_KIND = Bare "match_sync_kind" ["any", "all"];
    /// A reduction over a warp.
    REDUX_KIND = Bare "redux_kind" ["", "add", "and", "max", "min", "or", "umax", "umin", "xor", "fmin", "fmax"];
    /// Whether a warp takes registers or gives them up.
    REGISTER_ACTION = Bare "action" ["increase", "decrease"];
    /// What a grid does about the grids that depend on it, or that it depends on.
    GRID_ACTION = Bare "grid_dep_action" ["wait", "launch_dependents"];
    /// What is asked of the answer to a request to cancel a cluster.
    CANCEL_QUERY = Bare "cluster_launch_control_query_type"
        ["is_canceled", "get_first_cta_id_x", "get_first_cta_id_y", "get_first_cta_id_z"];
    /// How a tensor copy reads global memory.
    TMA_LOAD_MODE = Angled "tma_load_mode" ["tile", "im2col", "im2col_w", "im2col_w_128", "tile_gather4"];
    /// How a tensor copy writes global memory.
    TMA_STORE_MODE = Angled "tma_store_mode" ["tile", "im2col", "tile_scatter4"];
    /// How a tensor copy combines with what is there.
    TMA_REDUCTION = Angled "tma_redux_kind" ["add", "min", "max", "inc", "dec", "and", "or", "xor"];
    /// Whether one block works, or a pair.
    CTA_GROUP = Angled "cta_group" ["cta_1", "cta_2"];

    /// Whether a matrix is held by rows or by columns.
    MMA_LAYOUT = Angled "mma_layout" ["row", "col"];
    /// PTX's name for the elements of a matrix.
    MMA_TYPE = Angled "mma_type"
        ["f16", "f32", "tf32", "u8", "s8", "s32", "b1", "u4", "s4", "bf16", "f64", "e4m3", "e5m2", "e3m2", "e2m3", "e2m1"];
    /// What an integer product does when it overflows.
    MMA_OVERFLOW = Angled "mma_int_overflow" ["wrapped", "satfinite"];
    /// How single bits are multiplied and summed.
    MMA_BIT_OP = Angled "mma_b1op" ["none", "xor_popc", "and_popc"];
    /// One of the matrices of a product.
    MMA_FRAGMENT = Angled "mma_frag" ["a", "b", "c"];
    /// A product of narrow floats that each take a byte.
    MMA_KIND = Angled "mma_kind" ["f8f6f4"];
    /// The inputs of a block-scaled product.
    BLOCK_SCALE_KIND = Angled "block_scale_kind" ["mxf8f6f4", "mxf4", "mxf4nvf4"];
    /// The type of a block's scale.
    BLOCK_SCALE_FORMAT = Angled "block_scale_format" ["ue8m0", "ue4m3"];
    /// How many scales a row has.
    SCALE_COUNT = Angled "scale_vec_size" ["x1", "x2", "x4"];
    /// The elements that `ldmatrix` and `stmatrix` move.
    MATRIX_ELEMENT = Angled "ld_st_matrix_elt_type" ["b16", "b8", "b8x16.b6x16_p32", "b8x16.b4x16_p64"];
    /// The elements of a warpgroup's product.
    WGMMA_TYPE = Angled "wgmma_type" ["f16", "tf32", "u8", "s8", "b1", "bf16", "e4m3", "e5m2", "f32", "s32"];
    /// Whether an input of a warpgroup's product is negated.
    WGMMA_SCALE_IN = Angled "wgmma_scale_in" ["one", "neg"];
    /// Whether a warpgroup's product starts from its sums.
    WGMMA_SCALE_OUT = Angled "wgmma_scale_out" ["zero", "one"];

    /// The side of a barrier that a fence stands on.
    TCGEN05_FENCE_KIND = Angled "tcgen05_fence" ["before", "after"];
    /// The accesses to tensor memory that are waited for.
    TCGEN05_WAIT_KIND = Angled "tcgen05_wait" ["load", "store"];
    /// The lanes and bits that a load or store of tensor memory moves at a time.
    TCGEN05_ACCESS_SHAPE = Angled "tcgen05_ldst_shape"
        ["shape_16x64b", "shape_16x128b", "shape_16x256b", "shape_32x32b", "shape_16x32bx2"];
    /// The lanes and bits that a copy into tensor memory moves.
    TCGEN05_COPY_SHAPE = Angled "tcgen05_cp_shape"
        ["shape_128x256b", "shape_4x256b", "shape_128x128b", "shape_64x128b", "shape_32x128b"];
    /// The warps that get the same data from a copy.
    TCGEN05_MULTICAST = Angled "tcgen05_cp_multicast" ["none", "warpx2_02_13", "warpx2_01_23", "warpx4"];
    /// The packed elements that a copy widens to bytes.
    TCGEN05_SOURCE_FORMAT = Angled "tcgen05_cp_src_fmt" ["b6x16_p32", "b4x16_p64"];
    /// The inputs of a product in tensor memory.
    TCGEN05_MMA_KIND = Angled "tcgen05_mma_kind" ["f16", "tf32", "f8f6f4", "i8"];
    /// What a product does with the buffer that keeps a matrix for the next.
    TCGEN05_COLLECTOR_OP = Angled "tcgen05_mma_collectorop" ["discard", "lastuse", "fill", "use"];
    /// The buffer that keeps B.
    TCGEN05_COLLECTOR_BUFFER = Angled "tcgen05_mma_collectorb" ["b0", "b1", "b2", "b3"];
    /// How many elements share a scale.
    TCGEN05_BLOCK_SIZE = Angled "tcgen05_mma_block_scale" ["default", "block16", "block32"];

    /// How a conversion rounds.
    ROUNDING = Angled "fp_rnd_mode" ["none", "rn", "rm", "rp", "rz", "rna", "rs"];
    /// Whether a conversion clamps to the finite numbers.
    SATURATION = Angled "sat_mode" ["none", "satfinite"];
    /// How a selector picks bytes.
    PERMUTE_MODE = Angled "permute_mode" ["default", "f4e", "b4e", "rc8", "ecl", "ecr", "rc16"];
    /// How a dot product extends its inputs.
    DOT_SIGN = Angled "dot_accumulate_type" ["unsigned", "signed"];
}

/// The attribute that says which chip a `gpu.module` is for.
pub const TARGET: &str = "#nvvm.target";
pub(crate) const SHAPE: &str = "#nvvm.shape";
pub(crate) const MATRIX_SHAPE: &str = "#nvvm.ld_st_matrix_shape";

/// The `shape` of an `ldmatrix` or `stmatrix`.
pub fn matrix_shape(cx: &Context, m: i64, n: i64) -> laneflow_ir::Attr {
    Record::attr(cx, MATRIX_SHAPE, [("m", Field::Int(m)), ("n", Field::Int(n))])
}

pub(crate) static RECORDS: &[Syntax<laneflow_ir::Attr>] = &[
    Syntax { mnemonic: "shape", parse: |p| Record::parse(p, SHAPE, &["m", "n", "k"], 3) },
    Syntax { mnemonic: "ld_st_matrix_shape", parse: |p| Record::parse(p, MATRIX_SHAPE, &["m", "n"], 2) },
    Syntax { mnemonic: "target", parse: parse_target },
];

fn parse_target(p: &mut laneflow_ir::text::Parser<'_>) -> laneflow_ir::Result<laneflow_ir::Attr> {
    let start = p.offset();
    let attr = Record::parse(p, TARGET, &["O", "triple", "chip", "features", "flags", "link", "verifyTarget"], 0)?;
    let flaw = p.cx.attr_as::<Record>(attr).and_then(|target| crate::target::flaw(p.cx, target));
    flaw.map_or(Ok(attr), |flaw| Err(p.error_at(start, flaw)))
}
