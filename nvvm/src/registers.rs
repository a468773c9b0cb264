//! The special registers that tell a thread where it stands.

use laneflow_ir::dialects::llvm::{ConstantRange, RANGE_PROP};
use laneflow_ir::flow::IntRange;
use laneflow_ir::row::{Effects, Speculation};
use laneflow_ir::{OpDef, OpRef, Result, Value, ops};

const REGISTER: OpDef = OpDef::new("-> res: int", "(`range` $range^)? attr-dict `:` type($res)")
    .props(&[RANGE_PROP])
    .pure()
    .verify(verify_range);

/// A register that the hardware keeps from `MIN` to `MAX`, both included.
const fn within<const MIN: u64, const MAX: u64>() -> OpDef {
    REGISTER.range(range::<MIN, MAX>)
}

const MAX_THREADS: u64 = 1024;
const MAX_THREADS_Z: u64 = 64;
const MAX_BLOCKS_X: u64 = i32::MAX as u64;
const MAX_BLOCKS: u64 = 65535;

const UNBOUNDED: OpDef = within::<0, { u64::MAX }>();
/// It changes when a thread is preempted and goes on elsewhere.
const VOLATILE: OpDef = UNBOUNDED.effects(Effects::READ).speculation(Speculation::Never);

ops! {
    pub(crate) REGISTER_OPS;
    LANEID = "nvvm.read.ptx.sreg.laneid" within::<0, 31>();
    WARPSIZE = "nvvm.read.ptx.sreg.warpsize" within::<32, 32>();
    WARPID = "nvvm.read.ptx.sreg.warpid" VOLATILE;
    NWARPID = "nvvm.read.ptx.sreg.nwarpid" UNBOUNDED;
    SMID = "nvvm.read.ptx.sreg.smid" VOLATILE;
    NSMID = "nvvm.read.ptx.sreg.nsmid" UNBOUNDED;
    GRIDID = "nvvm.read.ptx.sreg.gridid" UNBOUNDED;
    TID_X = "nvvm.read.ptx.sreg.tid.x" within::<0, { MAX_THREADS - 1 }>();
    TID_Y = "nvvm.read.ptx.sreg.tid.y" within::<0, { MAX_THREADS - 1 }>();
    TID_Z = "nvvm.read.ptx.sreg.tid.z" within::<0, { MAX_THREADS_Z - 1 }>();
    NTID_X = "nvvm.read.ptx.sreg.ntid.x" within::<1, MAX_THREADS>();
    NTID_Y = "nvvm.read.ptx.sreg.ntid.y" within::<1, MAX_THREADS>();
    NTID_Z = "nvvm.read.ptx.sreg.ntid.z" within::<1, MAX_THREADS_Z>();
    CTAID_X = "nvvm.read.ptx.sreg.ctaid.x" within::<0, { MAX_BLOCKS_X - 1 }>();
    CTAID_Y = "nvvm.read.ptx.sreg.ctaid.y" within::<0, { MAX_BLOCKS - 1 }>();
    CTAID_Z = "nvvm.read.ptx.sreg.ctaid.z" within::<0, { MAX_BLOCKS - 1 }>();
    NCTAID_X = "nvvm.read.ptx.sreg.nctaid.x" within::<1, MAX_BLOCKS_X>();
    NCTAID_Y = "nvvm.read.ptx.sreg.nctaid.y" within::<1, MAX_BLOCKS>();
    NCTAID_Z = "nvvm.read.ptx.sreg.nctaid.z" within::<1, MAX_BLOCKS>();
    CLUSTERID_X = "nvvm.read.ptx.sreg.clusterid.x" UNBOUNDED;
    CLUSTERID_Y = "nvvm.read.ptx.sreg.clusterid.y" UNBOUNDED;
    CLUSTERID_Z = "nvvm.read.ptx.sreg.clusterid.z" UNBOUNDED;
    NCLUSTERID_X = "nvvm.read.ptx.sreg.nclusterid.x" UNBOUNDED;
    NCLUSTERID_Y = "nvvm.read.ptx.sreg.nclusterid.y" UNBOUNDED;
    NCLUSTERID_Z = "nvvm.read.ptx.sreg.nclusterid.z" UNBOUNDED;
    CLUSTER_CTAID_X = "nvvm.read.ptx.sreg.cluster.ctaid.x" UNBOUNDED;
    CLUSTER_CTAID_Y = "nvvm.read.ptx.sreg.cluster.ctaid.y" UNBOUNDED;
    CLUSTER_CTAID_Z = "nvvm.read.ptx.sreg.cluster.ctaid.z" UNBOUNDED;
    CLUSTER_NCTAID_X = "nvvm.read.ptx.sreg.cluster.nctaid.x" UNBOUNDED;
    CLUSTER_NCTAID_Y = "nvvm.read.ptx.sreg.cluster.nctaid.y" UNBOUNDED;
    CLUSTER_NCTAID_Z = "nvvm.read.ptx.sreg.cluster.nctaid.z" UNBOUNDED;
    CLUSTER_CTARANK = "nvvm.read.ptx.sreg.cluster.ctarank" UNBOUNDED;
    CLUSTER_NCTARANK = "nvvm.read.ptx.sreg.cluster.nctarank" UNBOUNDED;
}

fn stated(op: OpRef<'_>) -> Option<ConstantRange> {
    op.cx.attr_as(op.prop("range")?).copied()
}

/// The op's own range, or else the hardware's.
fn range<const MIN: u64, const MAX: u64>(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    let width = op.cx.int_width(op.result_type())?;
    let hardware = || Some(IntRange::from_unsigned(MIN, MAX, 64)?.resize_unsigned(width));
    stated(op).map_or_else(hardware, |range| range.at_width(width))
}

fn verify_range(op: OpRef<'_>) -> Result<()> {
    let is_valid = |range: ConstantRange| range.lower != range.upper || matches!(range.lower, 0 | -1);
    op.ensure(stated(op).is_none_or(is_valid), "has a `range` with equal ends, which must then be 0 or -1")
}
