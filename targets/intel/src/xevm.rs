//! The `xevm` dialect: Intel's subgroup instructions, on LLVM pointers and flat vectors.

use laneflow_ir::dialects::llvm::{ConstantRange, RANGE_PROP};
use laneflow_ir::row::{Effects, EnumDef, EnumSpelling, Prop, Traits};
use laneflow_ir::{Dialect, OpDef, Record, Syntax, Type, ops};

/// What each cache does with a load: `uc` uncached, `c` cached, `s` streaming, `ir` invalidate after the read.
#[rustfmt::skip]
pub static LOAD_CACHE_CONTROL: EnumDef = EnumDef::new(EnumSpelling::Angled("xevm", "load_cache_control"), &[
    "",
    "L1uc_L2uc_L3uc", "L1uc_L2uc_L3c", "L1uc_L2c_L3uc", "L1uc_L2c_L3c",
    "L1c_L2uc_L3uc", "L1c_L2uc_L3c", "L1c_L2c_L3uc", "L1c_L2c_L3c",
    "L1s_L2uc_L3uc", "L1s_L2uc_L3c", "L1s_L2c_L3uc", "L1s_L2c_L3c",
    "ir",
]);
/// What each cache does with a store: `uc` uncached, `wt` write through, `s` streaming, `wb` write back.
#[rustfmt::skip]
pub static STORE_CACHE_CONTROL: EnumDef = EnumDef::new(EnumSpelling::Angled("xevm", "store_cache_control"), &[
    "",
    "L1uc_L2uc_L3uc", "L1uc_L2uc_L3wb", "L1uc_L2wb_L3uc", "L1uc_L2wb_L3wb",
    "L1wt_L2uc_L3uc", "L1wt_L2uc_L3wb", "L1wt_L2wb_L3uc", "L1wt_L2wb_L3wb",
    "L1s_L2uc_L3uc", "L1s_L2uc_L3wb", "L1s_L2wb_L3uc", "L1s_L2wb_L3wb",
    "L1wb_L2uc_L3uc", "L1wb_L2wb_L3uc", "L1wb_L2uc_L3wb",
]);
/// The lanes for which a fence orders memory.
pub static MEM_SCOPE: EnumDef = EnumDef::new(
    EnumSpelling::Angled("xevm", "mem_scope"),
    &["lane", "subgroup", "workgroup", "cluster", "device", "system"],
);
/// The memory that a fence orders.
pub static ADDR_SPACE: EnumDef =
    EnumDef::new(EnumSpelling::Angled("xevm", "addr_space"), &["private", "global", "constant", "shared", "generic"]);

/// The attribute that says which chip a `gpu.module` is for.
pub const TARGET: &str = "#xevm.target";
pub(super) const MMA_SHAPE: &str = "#xevm.mma_shape";
pub(super) const MMA_TYPES: &str = "#xevm.mma_types";

const LOAD_CACHING: Prop = Prop::case("cache_control", &LOAD_CACHE_CONTROL).optional();
const STORE_CACHING: Prop = Prop::case("cache_control", &STORE_CACHE_CONTROL).optional();
const ELEMENT_BITS: Prop = Prop::int("elem_size_in_bits", Type::I32);
const WIDTH: Prop = Prop::int("tile_width", Type::I32);
const HEIGHT: Prop = Prop::int("tile_height", Type::I32);
const BLOCKS: Prop = Prop::int("v_blocks", Type::I32);

const ID: OpDef = OpDef::new("-> res: i32|i64", "(`range` $range^)? attr-dict `:` type($res)")
    .props(&[RANGE_PROP])
    .range(|op, _| op.cx.attr_as::<ConstantRange>(op.prop("range")?)?.at_width(op.cx.int_width(op.result_type())?))
    .pure();
const UNIFORM_ID: OpDef = ID.with(Traits::UNIFORM);

const fn reads(signature: &'static str) -> OpDef {
    OpDef::new(signature, "operands prop-dict attr-dict `:` functional-type(operands, results)")
        .effects(Effects::READ)
        .with(Traits::CONVERGENT)
}

const fn acts(signature: &'static str) -> OpDef {
    OpDef::new(signature, "operands prop-dict attr-dict `:` `(` type(operands) `)`").with(Traits::CONVERGENT)
}

ops! {
    OPS;
    /// Reads consecutive elements, which are dealt to the lanes in turn.
    BLOCKLOAD = "xevm.blockload" reads("ptr: !llvm.ptr -> res: ints").props(&[LOAD_CACHING]);
    /// Writes consecutive elements, which the lanes give in turn.
    BLOCKSTORE = "xevm.blockstore" acts("ptr: !llvm.ptr, val: ints ->").props(&[STORE_CACHING]);
    /// Reads a block of a surface whose width and pitch are in bytes. What lies outside the surface is zero.
    BLOCKLOAD2D = "xevm.blockload2d"
        reads("ptr: !llvm.ptr, base_width: i32, base_height: i32, base_pitch: i32, x: i32, y: i32 -> res: vector")
        .props(&[
            ELEMENT_BITS, WIDTH, HEIGHT, BLOCKS,
            Prop::int("transpose", Type::I1), Prop::int("pack_register", Type::I1), LOAD_CACHING,
        ]);
    /// Writes the part of a block that lies within a surface.
    BLOCKSTORE2D = "xevm.blockstore2d"
        acts("ptr: !llvm.ptr, base_width: i32, base_height: i32, base_pitch: i32, x: i32, y: i32, stored_val: vector ->")
        .props(&[ELEMENT_BITS, WIDTH, HEIGHT, STORE_CACHING]);
    /// Brings a block of a surface into the caches.
    BLOCKPREFETCH2D = "xevm.blockprefetch2d"
        acts("ptr: !llvm.ptr, base_width: i32, base_height: i32, base_pitch: i32, x: i32, y: i32 ->")
        .props(&[ELEMENT_BITS, WIDTH, HEIGHT, BLOCKS, LOAD_CACHING]);
    /// Brings the line at each lane's address into the caches.
    PREFETCH = "xevm.prefetch" acts("ptr: !llvm.ptr ->").props(&[LOAD_CACHING]);
    /// Orders a lane's earlier accesses before its later ones.
    MEMFENCE = "xevm.memfence" OpDef::new("->", "prop-dict attr-dict")
        .props(&[Prop::case("scope", &MEM_SCOPE), Prop::case("addrspace", &ADDR_SPACE).optional()]);
    /// `a * b + c` on matrices that are spread over the lanes of a subgroup.
    MMA = "xevm.mma" OpDef::new(
            "a: vector, b: vector, c: vector? -> d: vector",
            "$a `,` $b (`,` $c^)? ` ` `{` `shape` `=` $shape `,` `types` `=` $types `}` attr-dict `:` functional-type(operands, results)",
        )
        .props(&[Prop::custom("shape", MMA_SHAPE), Prop::custom("types", MMA_TYPES)])
        .effects(Effects::empty())
        .with(Traits::CONVERGENT);

    LOCAL_ID_X = "xevm.local_id.x" ID.with(Traits::PER_LANE);
    LOCAL_ID_Y = "xevm.local_id.y" ID.with(Traits::PER_LANE);
    LOCAL_ID_Z = "xevm.local_id.z" ID.with(Traits::PER_LANE);
    LOCAL_SIZE_X = "xevm.local_size.x" UNIFORM_ID;
    LOCAL_SIZE_Y = "xevm.local_size.y" UNIFORM_ID;
    LOCAL_SIZE_Z = "xevm.local_size.z" UNIFORM_ID;
    GROUP_ID_X = "xevm.group_id.x" UNIFORM_ID;
    GROUP_ID_Y = "xevm.group_id.y" UNIFORM_ID;
    GROUP_ID_Z = "xevm.group_id.z" UNIFORM_ID;
    GROUP_COUNT_X = "xevm.group_count.x" UNIFORM_ID;
    GROUP_COUNT_Y = "xevm.group_count.y" UNIFORM_ID;
    GROUP_COUNT_Z = "xevm.group_count.z" UNIFORM_ID;
    LANE_ID = "xevm.lane_id" ID.with(Traits::LANE_INDEX);
    SUBGROUP_ID = "xevm.subgroup_id" UNIFORM_ID;
    SUBGROUP_SIZE = "xevm.subgroup_size" UNIFORM_ID;
}

/// The `xevm` dialect.
pub static DIALECT: Dialect =
    Dialect::new("xevm", &[OPS]).enums(&[&LOAD_CACHE_CONTROL, &STORE_CACHE_CONTROL, &MEM_SCOPE, &ADDR_SPACE]).attrs(&[
        Syntax { mnemonic: "mma_shape", parse: |p| Record::parse(p, MMA_SHAPE, &["m", "n", "k"], 3) },
        Syntax { mnemonic: "mma_types", parse: |p| Record::parse(p, MMA_TYPES, &["d", "a", "b", "c"], 3) },
        Syntax {
            mnemonic: "target",
            parse: |p| Record::parse(p, TARGET, &["O", "triple", "chip", "flags", "linkFiles"], 0),
        },
    ]);
