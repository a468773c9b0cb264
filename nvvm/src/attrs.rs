//! The attributes of the dialect.

use laneflow_ir::row::{EnumDef, EnumSpelling, PropKind, PropValue};
use laneflow_ir::{Attr, AttrKind, Context, Field, FloatFormat, Record, Signedness, Syntax, Type, TypeKind, keywords};

keywords! {
    /// The threads for which memory accesses are ordered.
    pub enum MemScope { Cta("cta"), Cluster("cluster"), Gpu("gpu"), Sys("sys") }
    /// The cache that a prefetch fills.
    pub enum CacheLevel { L1("L1"), L2("L2") }
    /// How soon a line leaves the cache.
    pub enum Eviction {
        EvictNormal("evict_normal"), EvictFirst("evict_first"), EvictLast("evict_last"),
        EvictUnchanged("evict_unchanged"), NoAllocate("no_allocate"),
    }
    /// The caches that a load goes through.
    pub enum CacheModifier { Ca("ca"), Cg("cg"), Cs("cs"), Lu("lu"), Cv("cv") }
    /// What a barrier computes of its threads' predicates.
    pub enum BarrierReduction { Popc("popc"), And("and"), Or("or") }
    /// The lane that a shuffle reads.
    pub enum ShuffleKind { Butterfly("bfly"), Up("up"), Down("down"), Idx("idx") }
    /// What a vote asks.
    pub enum VoteKind { Any("any"), All("all"), Ballot("ballot"), Uniform("uni") }
    /// Whether a matrix is held by rows or by columns.
    pub enum MmaLayout { Row("row"), Col("col") }
    /// PTX's name for the elements of a matrix.
    pub enum MmaType {
        F16("f16"), F32("f32"), TF32("tf32"), U8("u8"), S8("s8"), S32("s32"), B1("b1"), U4("u4"), S4("s4"),
        BF16("bf16"), F64("f64"), E4M3("e4m3"), E5M2("e5m2"), E3M2("e3m2"), E2M3("e2m3"), E2M1("e2m1"),
    }
    /// What an integer product does when it overflows.
    pub enum MmaOverflow { Wrapped("wrapped"), SatFinite("satfinite") }
    /// How single bits are multiplied and summed.
    pub enum MmaBitOp { None("none"), XorPopc("xor_popc"), AndPopc("and_popc") }
    /// The elements that `ldmatrix` and `stmatrix` move.
    pub enum MatrixElement { B16("b16"), B8("b8"), PackedB6("b8x16.b6x16_p32"), PackedB4("b8x16.b4x16_p64") }
}

/// PTX's name for a float, in the types of its instructions.
pub(crate) fn ptx_name(format: FloatFormat) -> &'static str {
    match format {
        FloatFormat::F8E4M3FN => "e4m3",
        FloatFormat::F8E5M2 => "e5m2",
        FloatFormat::F8E8M0Fnu => "ue8m0",
        FloatFormat::F6E2M3FN => "e2m3",
        FloatFormat::F6E3M2FN => "e3m2",
        FloatFormat::F4E2M1FN => "e2m1",
        _ => format.name(),
    }
}

impl MmaType {
    /// The one that is this scalar type, if any is. A signless integer is signed.
    pub fn of(cx: &Context, element: Type) -> Option<Self> {
        match cx[element] {
            TypeKind::Float(format) => Self::from_keyword(ptx_name(format)),
            TypeKind::Int(1, _) => Some(Self::B1),
            TypeKind::Int(bits, Signedness::Unsigned) => Self::from_keyword(&format!("u{bits}")),
            TypeKind::Int(bits, _) => Self::from_keyword(&format!("s{bits}")),
            _ => None,
        }
    }

    /// Whether it is a float of at most 8 bits.
    pub(crate) fn is_narrow_float(self) -> bool {
        self.keyword().starts_with('e')
    }
}

/// A case's position is its number in MLIR, and in LLVM's intrinsics where they take one.
macro_rules! enums {
    ($($(#[$doc:meta])* $ident:ident = $spelling:ident $mnemonic:literal $cases:expr;)*) => {
        $($(#[$doc])* pub static $ident: EnumDef = EnumDef::new(EnumSpelling::$spelling("nvvm", $mnemonic), $cases);)*
        pub(crate) static ENUMS: &[&EnumDef] = &[$(&$ident),*];
    };
}

enums! {
    /// The address spaces, by name.
    MEMORY_SPACE = Angled "memory_space" &["generic", "global", "", "shared", "constant", "local", "tensor", "shared_cluster"];
    /// The attribute for a [`MemScope`].
    MEM_SCOPE = Angled "mem_scope" MemScope::KEYWORDS;
    /// How memory accesses are ordered.
    MEM_ORDER = Angled "mem_order" &["weak", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio", "volatile"];
    /// A way of reaching memory that needs a fence against the others.
    PROXY = Angled "proxy_kind" &["alias", "async", "async.global", "async.shared", "tensormap", "generic"];
    /// Whose shared memory is meant.
    SHARED_SPACE = Angled "shared_space" &["cta", "cluster"];
    /// The attribute for a [`CacheLevel`].
    CACHE_LEVEL = Bare "prefetch_cache_level" CacheLevel::KEYWORDS;
    /// The attribute for a [`Eviction`].
    EVICTION = Bare "cache_eviction_priority" Eviction::KEYWORDS;
    /// The attribute for a [`CacheModifier`].
    CACHE_MODIFIER = Bare "load_cache_modifier" CacheModifier::KEYWORDS;
    /// The attribute for a [`BarrierReduction`].
    BARRIER_REDUCTION = Angled "reduction" BarrierReduction::KEYWORDS;
    /// The attribute for a [`ShuffleKind`].
    SHUFFLE_KIND = Bare "shfl_kind" ShuffleKind::KEYWORDS;
    /// The attribute for a [`VoteKind`].
    VOTE_KIND = Bare "vote_sync_kind" VoteKind::KEYWORDS;
    /// What a match asks.
    MATCH_KIND = Bare "match_sync_kind" &["any", "all"];
    /// A reduction over a warp.
    REDUX_KIND = Bare "redux_kind" &["", "add", "and", "max", "min", "or", "umax", "umin", "xor", "fmin", "fmax"];
    /// Whether a warp takes registers or gives them up.
    REGISTER_ACTION = Bare "action" &["increase", "decrease"];
    /// What a grid does about the grids that depend on it, or that it depends on.
    GRID_ACTION = Bare "grid_dep_action" &["wait", "launch_dependents"];
    /// What is asked of the answer to a request to cancel a cluster.
    CANCEL_QUERY = Bare "cluster_launch_control_query_type"
        &["is_canceled", "get_first_cta_id_x", "get_first_cta_id_y", "get_first_cta_id_z"];
    /// How a tensor copy reads global memory.
    TMA_LOAD_MODE = Angled "tma_load_mode" &["tile", "im2col", "im2col_w", "im2col_w_128", "tile_gather4"];
    /// How a tensor copy writes global memory.
    TMA_STORE_MODE = Angled "tma_store_mode" &["tile", "im2col", "tile_scatter4"];
    /// How a tensor copy combines with what is there.
    TMA_REDUCTION = Angled "tma_redux_kind" &["add", "min", "max", "inc", "dec", "and", "or", "xor"];
    /// Whether one block works, or a pair.
    CTA_GROUP = Angled "cta_group" &["cta_1", "cta_2"];

    /// The attribute for a [`MmaLayout`].
    MMA_LAYOUT = Angled "mma_layout" MmaLayout::KEYWORDS;
    /// The attribute for a [`MmaType`].
    MMA_TYPE = Angled "mma_type" MmaType::KEYWORDS;
    /// The attribute for a [`MmaOverflow`].
    MMA_OVERFLOW = Angled "mma_int_overflow" MmaOverflow::KEYWORDS;
    /// The attribute for a [`MmaBitOp`].
    MMA_BIT_OP = Angled "mma_b1op" MmaBitOp::KEYWORDS;
    /// One of the matrices of a product.
    MMA_FRAGMENT = Angled "mma_frag" &["a", "b", "c"];
    /// A product of narrow floats that each take a byte.
    MMA_KIND = Angled "mma_kind" &["f8f6f4"];
    /// The inputs of a block-scaled product.
    BLOCK_SCALE_KIND = Angled "block_scale_kind" &["mxf8f6f4", "mxf4", "mxf4nvf4"];
    /// The type of a block's scale.
    BLOCK_SCALE_FORMAT = Angled "block_scale_format" &["ue8m0", "ue4m3"];
    /// How many scales a row has.
    SCALE_COUNT = Angled "scale_vec_size" &["x1", "x2", "x4"];
    /// The attribute for a [`MatrixElement`].
    MATRIX_ELEMENT = Angled "ld_st_matrix_elt_type" MatrixElement::KEYWORDS;
    /// The elements of a warpgroup's product.
    WGMMA_TYPE = Angled "wgmma_type" &["f16", "tf32", "u8", "s8", "b1", "bf16", "e4m3", "e5m2", "f32", "s32"];
    /// Whether an input of a warpgroup's product is negated.
    WGMMA_SCALE_IN = Angled "wgmma_scale_in" &["one", "neg"];
    /// Whether a warpgroup's product starts from its sums.
    WGMMA_SCALE_OUT = Angled "wgmma_scale_out" &["zero", "one"];

    /// The side of a barrier that a fence stands on.
    TCGEN05_FENCE_KIND = Angled "tcgen05_fence" &["before", "after"];
    /// The accesses to tensor memory that are waited for.
    TCGEN05_WAIT_KIND = Angled "tcgen05_wait" &["load", "store"];
    /// The lanes and bits that a load or store of tensor memory moves at a time.
    TCGEN05_ACCESS_SHAPE = Angled "tcgen05_ldst_shape"
        &["shape_16x64b", "shape_16x128b", "shape_16x256b", "shape_32x32b", "shape_16x32bx2"];
    /// The lanes and bits that a copy into tensor memory moves.
    TCGEN05_COPY_SHAPE = Angled "tcgen05_cp_shape"
        &["shape_128x256b", "shape_4x256b", "shape_128x128b", "shape_64x128b", "shape_32x128b"];
    /// The warps that get the same data from a copy.
    TCGEN05_MULTICAST = Angled "tcgen05_cp_multicast" &["none", "warpx2_02_13", "warpx2_01_23", "warpx4"];
    /// The packed elements that a copy widens to bytes.
    TCGEN05_SOURCE_FORMAT = Angled "tcgen05_cp_src_fmt" &["b6x16_p32", "b4x16_p64"];
    /// The inputs of a product in tensor memory.
    TCGEN05_MMA_KIND = Angled "tcgen05_mma_kind" &["f16", "tf32", "f8f6f4", "i8"];
    /// What a product does with the buffer that keeps a matrix for the next.
    TCGEN05_COLLECTOR_OP = Angled "tcgen05_mma_collectorop" &["discard", "lastuse", "fill", "use"];
    /// The buffer that keeps B.
    TCGEN05_COLLECTOR_BUFFER = Angled "tcgen05_mma_collectorb" &["b0", "b1", "b2", "b3"];
    /// How many elements share a scale.
    TCGEN05_BLOCK_SIZE = Angled "tcgen05_mma_block_scale" &["default", "block16", "block32"];

    /// How a conversion rounds.
    ROUNDING = Angled "fp_rnd_mode" &["none", "rn", "rm", "rp", "rz", "rna", "rs"];
    /// Whether a conversion clamps to the finite numbers.
    SATURATION = Angled "sat_mode" &["none", "satfinite"];
    /// How a selector picks bytes.
    PERMUTE_MODE = Angled "permute_mode" &["default", "f4e", "b4e", "rc8", "ecl", "ecr", "rc16"];
    /// How a dot product extends its inputs.
    DOT_SIGN = Angled "dot_accumulate_type" &["unsigned", "signed"];
}

/// The attribute that says which chip a `gpu.module` is for.
pub const TARGET: &str = "#nvvm.target";
pub(crate) const SHAPE: &str = "#nvvm.shape";
pub(crate) const MATRIX_SHAPE: &str = "#nvvm.ld_st_matrix_shape";

/// The sizes of a product: A is `m` by `k`, and B is `k` by `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MmaShape {
    /// The rows of A.
    pub m: i64,
    /// The columns of B.
    pub n: i64,
    /// The terms of each sum.
    pub k: i64,
}

/// The sizes of a matrix that `ldmatrix` or `stmatrix` moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    /// The rows.
    pub m: i64,
    /// The columns.
    pub n: i64,
}

/// The fields of a record, with 0 for what is no integer.
fn sizes<const N: usize>(cx: &Context, attr: Attr, keys: [&str; N]) -> Option<[i64; N]> {
    let record = cx.attr_as::<Record>(attr)?;
    Some(keys.map(|key| record.int(key).unwrap_or(0)))
}

impl PropValue for MmaShape {
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        sizes(cx, attr, ["m", "n", "k"]).map(|[m, n, k]| Self { m, n, k })
    }

    fn to_attr(&self, cx: &Context, _: PropKind) -> Attr {
        Record::attr(cx, SHAPE, [("m", Field::Int(self.m)), ("n", Field::Int(self.n)), ("k", Field::Int(self.k))])
    }
}

impl PropValue for MatrixShape {
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        sizes(cx, attr, ["m", "n"]).map(|[m, n]| Self { m, n })
    }

    fn to_attr(&self, cx: &Context, _: PropKind) -> Attr {
        Record::attr(cx, MATRIX_SHAPE, [("m", Field::Int(self.m)), ("n", Field::Int(self.n))])
    }
}

pub(crate) static RECORDS: &[Syntax<Attr>] = &[
    Syntax { mnemonic: "shape", parse: |p| Record::parse(p, SHAPE, &["m", "n", "k"], 3) },
    Syntax { mnemonic: "ld_st_matrix_shape", parse: |p| Record::parse(p, MATRIX_SHAPE, &["m", "n"], 2) },
    Syntax { mnemonic: "target", parse: parse_target },
];

fn parse_target(p: &mut laneflow_ir::text::Parser<'_>) -> laneflow_ir::Result<Attr> {
    let start = p.offset();
    let attr = Record::parse(p, TARGET, &["O", "triple", "chip", "features", "flags", "link", "verifyTarget"], 0)?;
    let flaw = p.cx.attr_as::<Record>(attr).and_then(|target| flaw(p.cx, target));
    flaw.map_or(Ok(attr), |flaw| Err(p.error_at(start, flaw)))
}

/// What is wrong with the fields of a `#nvvm.target`, if anything.
fn flaw(cx: &Context, target: &Record) -> Option<&'static str> {
    let is_text = |key| match target.get(key) {
        None => true,
        Some(Field::Attr(attr)) => cx.as_str(attr).is_some_and(|text| key == "features" || !text.is_empty()),
        Some(_) => false,
    };
    let is_list_of_strings = |field| match field {
        Field::Attr(list) if let AttrKind::Array(items) = &cx[list] => {
            items.iter().all(|&item| cx.as_str(item).is_some())
        }
        _ => false,
    };
    if target.get("O").is_some() && !matches!(target.int("O"), Some(0..=3)) {
        Some("the optimization level `O` is 0, 1, 2 or 3")
    } else if !["triple", "chip", "features"].into_iter().all(is_text) {
        Some("`triple`, `chip` and `features` are strings, and the first two cannot be empty")
    } else if target.get("verifyTarget").is_some() && !matches!(target.text(cx, "verifyTarget"), Some("true" | "false"))
    {
        Some("`verifyTarget` is true or false")
    } else if !target.get("link").is_none_or(is_list_of_strings) {
        Some("`link` is a list of strings")
    } else if !target
        .get("flags")
        .is_none_or(|flags| matches!(flags, Field::Attr(it) if matches!(cx[it], AttrKind::Dict(_))))
    {
        Some("`flags` is a dictionary")
    } else {
        None
    }
}
