//! Ops that tell a thread where it stands.

use crate::flow::seeds;
use crate::row::{EnumDef, EnumSpelling, Prop};
use crate::{OpDef, Type, ops};

/// An axis of the grid.
pub static DIMENSION: EnumDef = EnumDef::new(EnumSpelling::Bare("gpu", "dim"), &["x", "y", "z"]);

const AXIS: Prop = Prop::case("dimension", &DIMENSION);
const UPPER_BOUND: Prop = Prop::int("upper_bound", Type::INDEX).optional();
const PER_AXIS: OpDef = OpDef::new("-> result: index", "$dimension (`upper_bound` $upper_bound^)? attr-dict")
    .props(&[AXIS, UPPER_BOUND])
    .range(seeds::launch)
    .pure();
const OF_SUBGROUP: OpDef = OpDef::new("-> result: index", "(`upper_bound` $upper_bound^)? attr-dict `:` type($result)")
    .props(&[UPPER_BOUND])
    .range(seeds::launch)
    .pure();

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
