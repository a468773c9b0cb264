//! The special registers that tell a thread where it stands, and the time.

use laneflow_ir::dialects::llvm::{ConstantRange, RANGE_PROP};
use laneflow_ir::flow::IntRange;
use laneflow_ir::row::{Effects, Id, Speculation, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Signedness, Type, TypeKind, Value};

use crate::{Instruction, Needs};

const PLAIN: OpDef = OpDef::new("-> res: int", "attr-dict `:` type($res)").pure();
const CONSTANT: OpDef = PLAIN.with(Traits::UNIFORM);
const LANE_MASK: OpDef = PLAIN.with(Traits::PER_LANE);
/// No two reads are the same, and none may move past other work.
const TIMER: OpDef = OpDef::new(PLAIN.signature, "attr-dict `:` type($res)");
const REGISTER: OpDef = PLAIN.syntax("(`range` $range^)? attr-dict `:` type($res)").props(&[RANGE_PROP]);

/// A register that all lanes share, and that the hardware keeps from `MIN` to `MAX`, both included.
const fn within<const MIN: u64, const MAX: u64>() -> OpDef {
    REGISTER.range(range::<MIN, MAX>).with(Traits::UNIFORM)
}

/// A register that counts along the lanes, from 0 to `MAX`.
const fn lane_index<const MAX: u64>() -> OpDef {
    REGISTER.range(range::<0, MAX>).with(Traits::LANE_INDEX)
}

const MAX_THREADS: u64 = 1024;
const MAX_THREADS_Z: u64 = 64;
const MAX_BLOCKS_X: u64 = i32::MAX as u64;
const MAX_BLOCKS: u64 = 65535;

const UNBOUNDED: OpDef = within::<0, { u64::MAX }>();
/// It changes when a thread is preempted and goes on elsewhere.
const VOLATILE: OpDef = UNBOUNDED.effects(Effects::READ).speculation(Speculation::Never);

instructions! {
    LANEID = "nvvm.read.ptx.sreg.laneid" lane_index::<31>() => word;
    WARPSIZE = "nvvm.read.ptx.sreg.warpsize" within::<32, 32>() => word;
    WARPID = "nvvm.read.ptx.sreg.warpid" VOLATILE => word;
    NWARPID = "nvvm.read.ptx.sreg.nwarpid" UNBOUNDED => word;
    SMID = "nvvm.read.ptx.sreg.smid" VOLATILE => word;
    NSMID = "nvvm.read.ptx.sreg.nsmid" UNBOUNDED => word;
    GRIDID = "nvvm.read.ptx.sreg.gridid" UNBOUNDED => word;
    TID_X = "nvvm.read.ptx.sreg.tid.x" lane_index::<{ MAX_THREADS - 1 }>().reads(Id::Thread).along(0) => word;
    TID_Y = "nvvm.read.ptx.sreg.tid.y" within::<0, { MAX_THREADS - 1 }>().reads(Id::Thread).along(1) => word;
    TID_Z = "nvvm.read.ptx.sreg.tid.z" within::<0, { MAX_THREADS_Z - 1 }>().reads(Id::Thread).along(2) => word;
    NTID_X = "nvvm.read.ptx.sreg.ntid.x" within::<1, MAX_THREADS>() => word;
    NTID_Y = "nvvm.read.ptx.sreg.ntid.y" within::<1, MAX_THREADS>() => word;
    NTID_Z = "nvvm.read.ptx.sreg.ntid.z" within::<1, MAX_THREADS_Z>() => word;
    CTAID_X = "nvvm.read.ptx.sreg.ctaid.x" within::<0, { MAX_BLOCKS_X - 1 }>() => word;
    CTAID_Y = "nvvm.read.ptx.sreg.ctaid.y" within::<0, { MAX_BLOCKS - 1 }>() => word;
    CTAID_Z = "nvvm.read.ptx.sreg.ctaid.z" within::<0, { MAX_BLOCKS - 1 }>() => word;
    NCTAID_X = "nvvm.read.ptx.sreg.nctaid.x" within::<1, MAX_BLOCKS_X>() => word;
    NCTAID_Y = "nvvm.read.ptx.sreg.nctaid.y" within::<1, MAX_BLOCKS>() => word;
    NCTAID_Z = "nvvm.read.ptx.sreg.nctaid.z" within::<1, MAX_BLOCKS>() => word;
    CLUSTERID_X = "nvvm.read.ptx.sreg.clusterid.x" UNBOUNDED => of_cluster;
    CLUSTERID_Y = "nvvm.read.ptx.sreg.clusterid.y" UNBOUNDED => of_cluster;
    CLUSTERID_Z = "nvvm.read.ptx.sreg.clusterid.z" UNBOUNDED => of_cluster;
    NCLUSTERID_X = "nvvm.read.ptx.sreg.nclusterid.x" UNBOUNDED => of_cluster;
    NCLUSTERID_Y = "nvvm.read.ptx.sreg.nclusterid.y" UNBOUNDED => of_cluster;
    NCLUSTERID_Z = "nvvm.read.ptx.sreg.nclusterid.z" UNBOUNDED => of_cluster;
    CLUSTER_CTAID_X = "nvvm.read.ptx.sreg.cluster.ctaid.x" UNBOUNDED => of_cluster;
    CLUSTER_CTAID_Y = "nvvm.read.ptx.sreg.cluster.ctaid.y" UNBOUNDED => of_cluster;
    CLUSTER_CTAID_Z = "nvvm.read.ptx.sreg.cluster.ctaid.z" UNBOUNDED => of_cluster;
    CLUSTER_NCTAID_X = "nvvm.read.ptx.sreg.cluster.nctaid.x" UNBOUNDED => of_cluster;
    CLUSTER_NCTAID_Y = "nvvm.read.ptx.sreg.cluster.nctaid.y" UNBOUNDED => of_cluster;
    CLUSTER_NCTAID_Z = "nvvm.read.ptx.sreg.cluster.nctaid.z" UNBOUNDED => of_cluster;
    CLUSTER_CTARANK = "nvvm.read.ptx.sreg.cluster.ctarank" UNBOUNDED => of_cluster;
    CLUSTER_NCTARANK = "nvvm.read.ptx.sreg.cluster.nctarank" UNBOUNDED => of_cluster;
    LANEMASK_EQ = "nvvm.read.ptx.sreg.lanemask.eq" LANE_MASK => word;
    LANEMASK_LE = "nvvm.read.ptx.sreg.lanemask.le" LANE_MASK => word;
    LANEMASK_LT = "nvvm.read.ptx.sreg.lanemask.lt" LANE_MASK => word;
    LANEMASK_GE = "nvvm.read.ptx.sreg.lanemask.ge" LANE_MASK => word;
    LANEMASK_GT = "nvvm.read.ptx.sreg.lanemask.gt" LANE_MASK => word;
    CLOCK = "nvvm.read.ptx.sreg.clock" TIMER => word;
    CLOCK64 = "nvvm.read.ptx.sreg.clock64" TIMER => double_word;
    GLOBALTIMER = "nvvm.read.ptx.sreg.globaltimer" TIMER => double_word;
    GLOBALTIMER_LO = "nvvm.read.ptx.sreg.globaltimer.lo" TIMER => word;
    TOTAL_SMEM_SIZE = "nvvm.read.ptx.sreg.total.smem.size" CONSTANT => word;
    DYNAMIC_SMEM_SIZE = "nvvm.read.ptx.sreg.dynamic.smem.size" CONSTANT => word;
    AGGR_SMEM_SIZE = "nvvm.read.ptx.sreg.aggr.smem.size" CONSTANT => |op| Ok(word(op)?.needing(Needs::since(90, 81)));
    ENVREG0 = "nvvm.read.ptx.sreg.envreg0" CONSTANT => word;
    ENVREG1 = "nvvm.read.ptx.sreg.envreg1" CONSTANT => word;
    ENVREG2 = "nvvm.read.ptx.sreg.envreg2" CONSTANT => word;
    ENVREG3 = "nvvm.read.ptx.sreg.envreg3" CONSTANT => word;
    ENVREG4 = "nvvm.read.ptx.sreg.envreg4" CONSTANT => word;
    ENVREG5 = "nvvm.read.ptx.sreg.envreg5" CONSTANT => word;
    ENVREG6 = "nvvm.read.ptx.sreg.envreg6" CONSTANT => word;
    ENVREG7 = "nvvm.read.ptx.sreg.envreg7" CONSTANT => word;
    ENVREG8 = "nvvm.read.ptx.sreg.envreg8" CONSTANT => word;
    ENVREG9 = "nvvm.read.ptx.sreg.envreg9" CONSTANT => word;
    ENVREG10 = "nvvm.read.ptx.sreg.envreg10" CONSTANT => word;
    ENVREG11 = "nvvm.read.ptx.sreg.envreg11" CONSTANT => word;
    ENVREG12 = "nvvm.read.ptx.sreg.envreg12" CONSTANT => word;
    ENVREG13 = "nvvm.read.ptx.sreg.envreg13" CONSTANT => word;
    ENVREG14 = "nvvm.read.ptx.sreg.envreg14" CONSTANT => word;
    ENVREG15 = "nvvm.read.ptx.sreg.envreg15" CONSTANT => word;
    ENVREG16 = "nvvm.read.ptx.sreg.envreg16" CONSTANT => word;
    ENVREG17 = "nvvm.read.ptx.sreg.envreg17" CONSTANT => word;
    ENVREG18 = "nvvm.read.ptx.sreg.envreg18" CONSTANT => word;
    ENVREG19 = "nvvm.read.ptx.sreg.envreg19" CONSTANT => word;
    ENVREG20 = "nvvm.read.ptx.sreg.envreg20" CONSTANT => word;
    ENVREG21 = "nvvm.read.ptx.sreg.envreg21" CONSTANT => word;
    ENVREG22 = "nvvm.read.ptx.sreg.envreg22" CONSTANT => word;
    ENVREG23 = "nvvm.read.ptx.sreg.envreg23" CONSTANT => word;
    ENVREG24 = "nvvm.read.ptx.sreg.envreg24" CONSTANT => word;
    ENVREG25 = "nvvm.read.ptx.sreg.envreg25" CONSTANT => word;
    ENVREG26 = "nvvm.read.ptx.sreg.envreg26" CONSTANT => word;
    ENVREG27 = "nvvm.read.ptx.sreg.envreg27" CONSTANT => word;
    ENVREG28 = "nvvm.read.ptx.sreg.envreg28" CONSTANT => word;
    ENVREG29 = "nvvm.read.ptx.sreg.envreg29" CONSTANT => word;
    ENVREG30 = "nvvm.read.ptx.sreg.envreg30" CONSTANT => word;
    ENVREG31 = "nvvm.read.ptx.sreg.envreg31" CONSTANT => word;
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

/// Reads a register of type `ty`. The op may ask for it at another width.
fn read(op: OpRef<'_>, ty: Type) -> Result<Instruction> {
    let is_valid = |range: ConstantRange| range.lower != range.upper || matches!(range.lower, 0 | -1);
    op.ensure(stated(op).is_none_or(is_valid), "has a `range` with equal ends, which must then be 0 or -1")?;
    let is_signless = matches!(op.cx[op.result_type()], TypeKind::Int(_, Signedness::Signless));
    op.ensure(is_signless, "gives a signless integer")?;
    let name = op.name().trim_start_matches("nvvm.").replace(".smem.size", "_smem_size");
    Ok(Instruction::call(name).returning(ty))
}

fn word(op: OpRef<'_>) -> Result<Instruction> {
    read(op, Type::I32)
}

fn double_word(op: OpRef<'_>) -> Result<Instruction> {
    read(op, Type::I64)
}

fn of_cluster(op: OpRef<'_>) -> Result<Instruction> {
    Ok(word(op)?.needing(Needs::CLUSTERS))
}
