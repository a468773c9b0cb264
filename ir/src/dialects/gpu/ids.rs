//! Ops that tell a thread where it stands.

use crate::flow::seeds;
use crate::row::{EnumDef, EnumSpelling, Key, Prop};
use crate::{OpDef, Type, families, keywords, ops};

keywords! {
    /// An axis of the grid.
    pub enum Dimension { X("x"), Y("y"), Z("z") }
}
/// How the text writes a [`Dimension`].
pub static DIMENSION: EnumDef = EnumDef::new(EnumSpelling::Bare("gpu", "dim"), Dimension::KEYWORDS);

const AXIS: Prop = Prop::case("dimension", &DIMENSION);
const UPPER_BOUND: Prop = Prop::int("upper_bound", Type::INDEX).optional();
/// What an id or a size is below, on any op that has such a bound.
pub const BOUND: Key<i64> = Key::new(UPPER_BOUND);

families! {
    /// An id or a size along one axis, such as `gpu.thread_id`.
    struct AxisId() -> "result: index";
        required { dimension: Dimension = AXIS }
        optional { upper_bound: i64 = UPPER_BOUND }
    /// `gpu.lane_id`, `gpu.subgroup_id`, `gpu.num_subgroups` and `gpu.subgroup_size`.
    struct SubgroupId() -> "result: index";
        optional { upper_bound: i64 = UPPER_BOUND }
}

const PER_AXIS: OpDef = AxisId::row("$dimension (`upper_bound` $upper_bound^)? attr-dict").range(seeds::launch).pure();
const OF_SUBGROUP: OpDef =
    SubgroupId::row("(`upper_bound` $upper_bound^)? attr-dict `:` type($result)").range(seeds::launch).pure();

ops! {
    pub(super) OPS;
    THREAD_ID = "gpu.thread_id" PER_AXIS;
    BLOCK_ID = "gpu.block_id" PER_AXIS;
    BLOCK_DIM = "gpu.block_dim" PER_AXIS;
    GRID_DIM = "gpu.grid_dim" PER_AXIS;
    GLOBAL_ID = "gpu.global_id" PER_AXIS;
    CLUSTER_ID = "gpu.cluster_id" PER_AXIS;
    CLUSTER_DIM = "gpu.cluster_dim" PER_AXIS;
    CLUSTER_DIM_BLOCKS = "gpu.cluster_dim_blocks" PER_AXIS;
    CLUSTER_BLOCK_ID = "gpu.cluster_block_id" PER_AXIS;
    LANE_ID = "gpu.lane_id" OF_SUBGROUP.syntax("(`upper_bound` $upper_bound^)? attr-dict");
    SUBGROUP_ID = "gpu.subgroup_id" OF_SUBGROUP;
    NUM_SUBGROUPS = "gpu.num_subgroups" OF_SUBGROUP;
    SUBGROUP_SIZE = "gpu.subgroup_size" OF_SUBGROUP;
}
