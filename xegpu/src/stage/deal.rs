//! Dealing each copy of a tile to the lanes of the workgroup.

use laneflow_ir::dialects::gpu;
use laneflow_ir::{Body, Builder, Context, Op, Result, Type, Value};

use super::copier::Copier;
use crate::Target;
use crate::own_ops::{self, CopyTile, lane_copy};

/// The subgroups of a prepared kernel that stages tiles.
pub(super) fn subgroups(cx: &Context, body: &Body, target: &dyn Target) -> Result<i64> {
    let function = body.op(cx, body.root());
    let lanes = u64::from(target.lanes());
    let suits = |threads: &u64| threads.is_multiple_of(lanes) && (1..=u32::MAX.into()).contains(threads);
    let threads = gpu::block_size(function)?.map(gpu::block_threads).filter(suits);
    let threads = threads.ok_or_else(|| function.error("stages tiles, so it needs a block size of whole subgroups"))?;
    Ok((threads / lanes) as i64)
}

/// Replaces each `laneflow.copy_tile` of a function with what one lane does of it.
pub(crate) fn deal_copies(cx: &Context, body: &mut Body, target: &dyn Target) -> Result<()> {
    let copies: Vec<Op> = body.walk().filter(|&op| body.is(op, &own_ops::COPY_TILE)).collect();
    let Some(entry) = body.entry().filter(|_| !copies.is_empty()) else { return Ok(()) };
    let subgroups = subgroups(cx, body, target)?;
    let lanes = i64::from(target.lanes());
    let mut b = Builder::new(cx, body, entry);
    let thread = thread(&mut b, subgroups, lanes);
    for op in copies {
        let view = b.before(op).body.op(cx, op);
        let Some(copy) = CopyTile::of(view) else { continue };
        let unit = copy.bytes.map(|bytes| lane_copy(view, bytes, target.copy_instructions())).transpose()?;
        let mut copier = Copier::new(&mut b, op, copy, thread, lanes * subgroups)?;
        match unit {
            Some(unit) => copier.in_units(unit.bytes.into()),
            None => copier.in_elements()?,
        }
        b.body.erase(op);
    }
    Ok(())
}

/// Builds the lane's number in the workgroup, at the start of the function.
fn thread(b: &mut Builder<'_>, subgroups: i64, lanes: i64) -> Value {
    let id = |b: &mut Builder<'_>, def, bound| {
        b.value(gpu::SubgroupId { upper_bound: Some(bound) }.op_of(b.cx, def).result(Type::INDEX))
    };
    let entry = b.body.entry().expect("a function with a copy has a body");
    // The builder keeps its constants at the very start, before this.
    b.point = b.body.start(entry);
    b.loc = b.body.loc(b.body.root());
    let subgroup = id(b, &gpu::SUBGROUP_ID, subgroups);
    let lane = id(b, &gpu::LANE_ID, lanes);
    let first = b.mul_int(subgroup, lanes);
    b.add(first, lane)
}
