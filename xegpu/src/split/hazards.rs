//! Where the subgroups of a workgroup must wait for each other.

use laneflow_analysis::Solution;
use laneflow_ir::dialects::gpu;
use laneflow_ir::flow::Pointer;
use laneflow_ir::{BodyId, Context, Module, OpRef, Result};
use rustc_hash::FxHashMap;

use super::Parting;
use crate::order::{self, Among, Ownership, Share};
use crate::plan::Plan;
use crate::surface::{accessed_memory, accessed_value};
use crate::{access, blocks};

/// Adds the barriers that planned functions of workgroup code need.
pub(crate) fn insert_barriers(
    cx: &Context,
    module: &mut Module,
    plans: &FxHashMap<BodyId, Plan<'_>>,
    pointers: &Solution<Pointer>,
    parting: &Parting,
) -> Result<()> {
    let ownership = &|id: BodyId, op: OpRef<'_>| ownership(&plans[&id], op);
    let among = Among { barrier: &gpu::BARRIER, uniformity: parting.uniformity(), ownership, resumed: &[] };
    // A lone subgroup has nobody to wait for.
    let crowded = plans.iter().filter(|(_, plan)| plan.rules.owners.count() > 1);
    let mut functions: Vec<BodyId> = crowded.map(|(&id, _)| id).collect();
    functions.sort_unstable();
    order::insert_barriers(cx, module, &functions, pointers, &among)
}

fn ownership(plan: &Plan<'_>, op: OpRef<'_>) -> Ownership {
    let tile = accessed_value(op);
    let Some((layout, shape)) = tile.map(|tile| plan.tile(tile)).filter(|(layout, _)| !layout.is_replicated()) else {
        return Ownership::Unknown;
    };
    if blocks::block_access(op).is_none() || layout.has_copies() {
        return Ownership::InParts;
    }
    let descriptor = accessed_memory(op);
    let rank = op.cx.shape(op.body.ty(descriptor)).map_or(shape.len(), <[i64]>::len);
    Ownership::Exactly(Share { descriptor, offsets: access::offsets(op, rank), layout })
}
