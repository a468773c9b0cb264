//! Pipelining: the factors of a workgroup's products go from global to shared memory, and from there into registers.
//!
//! All lanes of the workgroup copy a tile together, once, however many subgroups need it. That is *staging*. In a loop
//! the copies run some steps ahead of the products, through a ring of buffers, which is a *pipeline*. Both are
//! optimizations: a load that does not qualify, or does not fit, becomes a plain one again.
//!
//! Three steps have a hand in it, and speak through the ops of [`own_ops`](crate::own_ops):
//!
//! 1. The split gives each subgroup its [parts] of a factor, and keeps on each load which tile it is a part of.
//! 2. Pipelining gathers them into [tiles](tile), gives those room in the scratch buffer, and arranges copies, waits and
//!    barriers: in a [ring](pipeline), or [one by one](stager). It knows no instruction but by its size.
//! 3. Distribution deals each copy to the lanes, in [units] or in [elements], and loads fragments from the buffer.
//!
//! Take a loop of 3 steps or more in which four subgroups each multiply 32 rows of a 128x32 tile of `f16`, which is
//! 8,192 bytes. The split leaves this:
//!
//! ```text
//! for k:
//!   a = load_part A[y + 32 * subgroup, k] in [128, 32] at [y, k]
//!   sum = dpas a, b, sum
//! ```
//!
//! With room for three buffers, pipelining makes this of it:
//!
//! ```text
//! barrier                                            whoever used the scratch buffer is done
//! copy_tile A[y, 0]  to scratch[0]     if step 0 exists;  commit
//! copy_tile A[y, 32] to scratch[8192]  if step 1 exists;  commit
//! for k, reading = 0, writing = 16384:
//!   wait 1                                           the lane's share of this step has arrived
//!   barrier                                          so has everyone's, and nobody still reads `writing`
//!   a = load_matrix chunked(scratch[reading])[32 * subgroup, 0]
//!   sum = dpas a, b, sum
//!   copy_tile A[y, k + 64] to scratch[writing]  if that step exists;  commit
//!   next: reading = the buffer after it, writing = reading
//! wait 0
//! ```
//!
//! The offsets of a later step come from a copy of the ops that compute them, which runs [ahead]. Where the alignment
//! that a fast copy needs is not proved, a test chooses between it and a copy of single elements, and the rest of the
//! loop is shared. Last, the end of each product is put off to [overlap] with the next step's first loads.

mod ahead;
mod chunks;
mod copier;
mod deal;
mod elements;
mod overlap;
mod parts;
mod pipeline;
mod stager;
mod tile;
mod units;

use laneflow_ir::dialects::{gpu, scf};
use laneflow_ir::{Body, BodyId, Builder, Context, Module, Op, Result};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::chunks::{Chunks, mark_aligned_loads};
pub(crate) use self::deal::deal_copies;
pub(crate) use self::parts::{Candidates, Load, load_directly};
use self::stager::Stager;
use self::tile::Tile;
use crate::Target;
use crate::needs::{MemoryFacts, Settler, Unproved};
use crate::scratch::{self, Scratch, aligned, declared_bytes};

/// Stages what fits of the tiles whose parts some functions load. Afterwards they have no `laneflow.load_part`.
pub(crate) fn functions(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
    unproved: Unproved<'_>,
) -> Result<()> {
    let gathered = module.edit_each(functions, |id, body| Ok((id, tile::gather(cx, body)?)))?;
    let gathered: Vec<_> = gathered.into_iter().filter(|(_, loads)| !loads.is_empty()).collect();
    if gathered.is_empty() {
        return Ok(());
    }
    let functions: Vec<BodyId> = gathered.iter().map(|&(id, _)| id).collect();
    let gathered: FxHashMap<_, _> = gathered.into_iter().collect();
    let memory = &MemoryFacts::solve(cx, module, &functions)?;
    let in_helpers = bytes_of_helpers(cx, module, &functions);
    let stage = |function: BodyId, body: &mut Body| {
        let settler = Settler { function, memory, unproved };
        let subgroups = deal::subgroups(cx, body, target)?;
        let tiles =
            gathered[&function].iter().filter_map(|whole| Tile::new(cx, body, whole, subgroups, target, &settler));
        let tiles: Vec<Tile> = tiles.collect();
        gathered[&function].iter().for_each(|whole| body.erase(whole.load));

        let mut scratch = Scratch::of(cx, body);
        let declared = declared_bytes(cx, body) - aligned(scratch.bytes()) + in_helpers;
        let room = i64::from(target.shared_bytes()) - declared;
        let entry = body.entry().expect("a function with a load has a body");
        arrange(&mut Stager { b: Builder::new(cx, body, entry), scratch: &mut scratch, target, room }, &tiles)?;
        scratch.finish(cx, body);
        scratch::declare(cx, body);
        load_directly(cx, body);
        laneflow_ir::rewrite::remove_dead_ops(cx, body);
        Ok(())
    };
    module.edit_each(&functions, stage).map(drop)
}

/// The shared memory that the helpers beside some kernels declare.
fn bytes_of_helpers(cx: &Context, module: &Module, kernels: &[BodyId]) -> i64 {
    let scopes: FxHashSet<BodyId> = kernels.iter().filter_map(|&id| module.parent(id)).collect();
    let functions = scopes.into_iter().flat_map(|scope| module.children(scope));
    let helpers = functions.filter(|&id| !gpu::is_kernel(module.root(cx, id)));
    helpers.map(|id| declared_bytes(cx, &module[id])).fold(0, i64::saturating_add)
}

/// Gives each innermost loop a pipeline, and stages alone the other tiles that several subgroups need.
fn arrange(stager: &mut Stager<'_>, tiles: &[Tile]) -> Result<()> {
    let body = &*stager.b.body;
    let loops_around = |tile: &Tile| {
        let parents = std::iter::successors(body.parent(tile.first_load()), |&op| body.parent(op));
        parents.filter(|&op| body.is(op, &scf::FOR))
    };
    // Innermost loops run most often, and need not then share the room.
    let outer: FxHashSet<Op> = tiles.iter().flat_map(|tile| loops_around(tile).skip(1)).collect();
    let innermost: Vec<Option<Op>> = tiles.iter().map(|tile| loops_around(tile).next()).collect();
    let mut by_loop: Vec<(Op, Vec<&Tile>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (tile, &repeated) in tiles.iter().zip(&innermost) {
        let is_in_every_step = |op: &Op| body.parent(tile.first_load()) == Some(*op) && !outer.contains(op);
        let Some(repeated) = repeated.filter(is_in_every_step) else { continue };
        let position = *positions.entry(repeated).or_insert_with(|| {
            by_loop.push((repeated, Vec::new()));
            by_loop.len() - 1
        });
        by_loop[position].1.push(tile);
    }
    let pipelines: Vec<_> =
        by_loop.iter().filter_map(|(repeated, tiles)| stager.plan_pipeline(*repeated, tiles)).collect();

    let ends: FxHashMap<Op, i64> = pipelines.iter().map(|pipeline| (pipeline.repeated, pipeline.end())).collect();
    let pipelined = pipelines.iter().flat_map(|pipeline| &pipeline.tiles);
    let pipelined: FxHashSet<Op> = pipelined.map(|tile| tile.first_load()).collect();
    for (tile, repeated) in tiles.iter().zip(innermost) {
        if tile.has_copies && !pipelined.contains(&tile.first_load()) {
            let ring_end = repeated.and_then(|op| ends.get(&op).copied());
            stager.alone(tile, ring_end.unwrap_or(0))?;
        }
    }
    pipelines.iter().try_for_each(|pipeline| stager.pipeline(pipeline))
}
