//! Removing and merging blocks.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Control;
use laneflow_ir::row::Values;
use laneflow_ir::{Block, Body, Context, NewOp, Op, Point, Region};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The edges into each block of a region: a terminator, and the position among its successors.
pub(crate) type Edges = FxHashMap<Block, SmallVec<[(Op, usize); 2]>>;

/// The regions that have more than one block, inner ones first.
pub(crate) fn branching_regions(body: &Body) -> Vec<Region> {
    if (0..body.region_count() as u32).all(|region| body.blocks(Region::from_u32(region)).len() <= 1) {
        return Vec::new();
    }
    let all = std::iter::once(body.root()).chain(body.walk()).flat_map(|op| body.regions(op));
    let mut found: Vec<Region> = all.copied().filter(|&region| body.blocks(region).len() > 1).collect();
    found.reverse();
    found
}

pub(crate) fn incoming_edges(body: &Body, region: Region) -> Edges {
    let mut edges = Edges::default();
    for last in body.blocks(region).iter().filter_map(|&block| body.last_op(block)) {
        for (position, (target, _)) in body.successors(last).enumerate() {
            edges.entry(target).or_default().push((last, position));
        }
    }
    edges
}

/// Whether a terminator does nothing with the values that it passes to blocks.
pub(crate) fn is_branch(body: &Body, op: Op) -> bool {
    matches!(body.def(op).control, Control::Branch | Control::CondBranch | Control::Switch)
}

/// Removes the unreachable blocks of a region, and lists the others after those that dominate them.
pub(crate) fn put_in_order(body: &mut Body, region: Region) {
    keep_reachable(body, region);
    let order = body.reachable_blocks(region);
    let reachable: FxHashSet<Block> = order.iter().copied().collect();
    let tagged = body.take_blocks(region).into_iter().filter(|block| !reachable.contains(block));
    order.into_iter().chain(tagged).for_each(|block| body.push_block(region, block));
}

/// Removes the blocks that no path reaches. Tells whether there were any.
pub(crate) fn remove_unreachable(body: &mut Body) -> bool {
    let regions = branching_regions(body);
    regions.into_iter().fold(false, |changed, region| changed | keep_reachable(body, region))
}

fn keep_reachable(body: &mut Body, region: Region) -> bool {
    let mut kept: FxHashSet<Block> = body.reachable_blocks(region).into_iter().collect();
    let unreachable: Vec<Block> = body.blocks(region).iter().copied().filter(|block| !kept.contains(block)).collect();
    kept.extend(unreachable.into_iter().filter_map(|block| holder_of_tags(body, region, block)).collect::<Vec<_>>());
    let changed = kept.len() < body.blocks(region).len();
    body.retain_blocks(region, |block| kept.contains(&block));
    changed
}

/// The tags by which `llvm.blockaddress` names a block.
fn tags(body: &Body, block: Block) -> impl Iterator<Item = Op> {
    body.ops(block).filter(|&op| body.is(op, &llvm::BLOCKTAG))
}

/// The address of an unreachable block may still be taken. Gives a block that holds its tags and nothing else.
fn holder_of_tags(body: &mut Body, region: Region, block: Block) -> Option<Block> {
    let tags: Vec<Op> = tags(body, block).collect();
    let loc = body.loc(*tags.first()?);
    if body.ops(block).all(|op| body.is(op, &llvm::BLOCKTAG) || body.is(op, &llvm::UNREACHABLE)) {
        return Some(block);
    }
    let holder = body.append_block(region, &[], loc);
    let end = body.create(&NewOp::new(&llvm::UNREACHABLE), loc);
    tags.into_iter().chain([end]).for_each(|op| body.place(op, Point::End(holder)));
    Some(holder)
}

/// Removes unreachable blocks, and merges each block into a predecessor that is its only way in and goes nowhere else.
pub(crate) fn tidy(_: &Context, body: &mut Body) -> bool {
    let regions = branching_regions(body);
    regions.into_iter().fold(false, |changed, region| changed | keep_reachable(body, region) | merge(body, region))
}

fn merge(body: &mut Body, region: Region) -> bool {
    let edges = incoming_edges(body, region);
    let mut merged = FxHashSet::default();
    // The head of a chain comes first and takes in the rest, so each op moves once.
    for block in body.reachable_blocks(region) {
        while let Some(branch) = body.last_op(block).filter(|&last| body.def(last).control == Control::Branch)
            && let Some((next, passed)) = only_successor(body, branch).filter(|(next, _)| edges[next].len() == 1)
            && tags(body, next).next().is_none()
        {
            body.erase(branch);
            for (position, value) in passed.into_iter().enumerate() {
                body.replace_uses(body.arguments(next)[position], value);
            }
            while let Some(op) = body.first_op(next) {
                body.place(op, Point::End(block));
            }
            merged.insert(next);
        }
    }
    body.retain_blocks(region, |block| !merged.contains(&block));
    !merged.is_empty()
}

/// Where an unconditional branch goes, and with what.
pub(crate) fn only_successor(body: &Body, branch: Op) -> Option<(Block, Values)> {
    body.successors(branch).next().map(|(block, passed)| (block, Values::from_slice(passed)))
}
