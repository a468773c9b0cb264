//! Tells the uniformity analysis which ops differ from lane to lane.
//!
//! An op's row speaks of a block whose rows of threads are whole subgroups. [`Rows`] corrects that for other blocks.

use laneflow_analysis::uniformity::{LaneHost, LaneOp};
use laneflow_analysis::{self as engine, Func};

use super::Program;
use super::rows::Rows;
use crate::dialects::{gpu, llvm};
use crate::row::{Effects, Traits};
use crate::{Attr, Context, OpRef, Type, TypeKind};

/// The numbers that NVIDIA and AMD give to shared and to private memory.
const SHARED_SPACE: u64 = 3;
const PRIVATE_SPACE: u64 = 5;
/// The place of `thread_id x` among the arguments of a `gpu.launch`.
const LAUNCH_THREAD_X: usize = 3;
/// What a row can say itself, the more precise first.
const STATED: [(Traits, LaneOp); 3] = [
    (Traits::LANE_INDEX, LaneOp::LaneIndex),
    (Traits::PER_LANE, LaneOp::Divergent),
    (Traits::UNIFORM, LaneOp::Uniform),
];

impl LaneHost for Program<'_> {
    fn lane_op(&self, func: Func, op: engine::Op) -> LaneOp {
        let op = self.op(func, op);
        let def = op.def();
        let effects = op.own_effects();
        if let Some(name) = def.name.strip_prefix("gpu.") {
            return gpu_op(op, name);
        }
        if let Some(&(_, stated)) = STATED.iter().find(|&&(traits, _)| def.has(traits)) {
            return stated;
        }
        if op.results().any(|result| space(self.cx, op.body.ty(result)) == Some(PRIVATE_SPACE)) {
            return LaneOp::Divergent;
        }
        if effects == Effects::ALLOCATE {
            let is_shared = op.results().all(|result| space(self.cx, op.body.ty(result)) == Some(SHARED_SPACE));
            return if is_shared { LaneOp::Follows } else { LaneOp::Divergent };
        }
        // Without operands, another dialect's op may well read a register of the lane.
        let is_common = matches!(def.dialect(), "arith" | "index" | "vector" | "memref" | "affine" | "ub" | "llvm");
        let reads_lane = op.operands().is_empty() && !is_common && !def.has(Traits::CONSTANT);
        // Even a call that touches no memory may read a register of the lane.
        let is_call = op.is(&llvm::CALL) || op.is(&llvm::CALL_INTRINSIC);
        let is_opaque = is_call || effects.contains(Effects::WRITE) || !op.body.regions(op.id).is_empty();
        if reads_lane || is_opaque || op.is_convergent() { LaneOp::Divergent } else { LaneOp::Follows }
    }

    fn lane_op_among(&self, func: Func, op: engine::Op, lanes: u32) -> LaneOp {
        let rows = self.rows.get_or_init(|| Rows::of_functions(self.cx, self.module, self.symbols()))[func.into()];
        rows.irregular(self.op(func, op), lanes).unwrap_or_else(|| self.lane_op(func, op))
    }

    fn is_kernel(&self, func: Func) -> bool {
        let root = self.module.root(self.cx, func.into());
        root.attr("gpu.kernel").is_some()
            || root.attr("nvvm.kernel").is_some()
            || matches!(root.case("CConv"), Some("spir_kernelcc" | "ptx_kernelcc"))
    }

    fn lane_value(&self, func: Func, value: engine::Value) -> LaneOp {
        let body = self.body(func);
        let value = value.into();
        match body.defining_block(value).and_then(|block| body.block_owner(block)) {
            _ if space(self.cx, body.ty(value)) == Some(PRIVATE_SPACE) => LaneOp::Divergent,
            Some(owner) if body.is(owner, &gpu::LAUNCH) && body.position(value) == LAUNCH_THREAD_X => LaneOp::LaneIndex,
            Some(owner) if owner == body.root() || body.is(owner, &gpu::LAUNCH) => LaneOp::Uniform,
            _ => LaneOp::Divergent,
        }
    }
}

fn gpu_op(op: OpRef<'_>, name: &str) -> LaneOp {
    let along_x = op.case("dimension") == Some("x");
    match name {
        "lane_id" => LaneOp::LaneIndex,
        "thread_id" | "global_id" if along_x => LaneOp::LaneIndex,
        "block_dim" if along_x => LaneOp::WholeSubgroups,
        "subgroup_size" => LaneOp::WholeSubgroups,
        "thread_id" | "global_id" | "block_id" | "block_dim" | "grid_dim" | "subgroup_id" | "num_subgroups" => {
            LaneOp::Uniform
        }
        "cluster_id" | "cluster_dim" | "cluster_dim_blocks" | "cluster_block_id" => LaneOp::Uniform,
        "launch" | "dynamic_shared_memory" | "subgroup_broadcast" | "all_reduce" => LaneOp::Uniform,
        "subgroup_reduce" if op.prop("cluster_size").is_none() => LaneOp::Uniform,
        _ => LaneOp::Divergent,
    }
}

/// The number of the address space that a memref or pointer lies in.
fn space(cx: &Context, ty: Type) -> Option<u64> {
    let named = |space: Attr| match gpu::ADDRESS_SPACE.keyword(gpu::ADDRESS_SPACE.read(cx, space)?)? {
        "workgroup" => Some(SHARED_SPACE),
        "private" => Some(PRIVATE_SPACE),
        _ => None,
    };
    match cx[ty] {
        TypeKind::MemRef { space, .. } => cx.as_int(space?).map(|number| number as u64).or_else(|| named(space?)),
        _ => llvm::address_space(cx, ty).map(u64::from),
    }
}
