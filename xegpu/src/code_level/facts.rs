//! What the ops of one function say of its level.

use laneflow_ir::row::{Control, Id, Lanes, Traits};
use laneflow_ir::{Body, BodyId, Context, Diagnostic, ErrorKind, Module, Op, OpRef, Result, Value};

use super::written::written_layouts;
use crate::layout::MAX_OWNERS;
use crate::surface::accessed_value;
use crate::{Level, TensorDesc, blocks, ops};

/// Who executes a function's vector ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeLevel {
    /// Each thread on its own: it has no XeGPU ops.
    Plain,
    /// Each of Intel's 16 lanes, on its share of a tile.
    Lane,
    /// A subgroup, on whole tiles.
    Subgroup,
    /// A workgroup of this many subgroups, on whole tiles.
    Workgroup(u32),
}

/// An op, and the function that it is in.
pub(crate) type Site = (BodyId, Op);

/// What some functions' ops say of their level: the first op of each kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct LevelFacts {
    pub lane: Option<Site>,
    pub tile: Option<Site>,
    pub workgroup: Option<(Site, i64)>,
    /// A `gpu` op whose result differs from lane to lane, and so assumes a lane count.
    pub lane_id: Option<Site>,
    /// Whether one of the functions calls any.
    pub has_calls: bool,
    /// Whether a vendor's op tells the lanes apart.
    pub(super) reads_lane_register: bool,
    /// Whether an op may tell the subgroups of a workgroup apart, though not the lanes of one.
    pub(super) reads_subgroup_register: bool,
    /// An XeGPU op that needs all of a subgroup's lanes to exist.
    pub collective: Option<Site>,
    /// An op that no lane can run on its own. Lane code too may have a layout, or what looks like a small tile.
    pub(super) whole_tile: Option<Site>,
    /// An access to one element or one run, which is a lane's unless the code has whole tiles and no thread ids.
    pub(super) small_access: Option<Site>,
}

impl LevelFacts {
    /// Those of a function of lane code, of which no more is known.
    pub fn of_lane_code(site: Site) -> Self {
        Self { lane: Some(site), ..Self::default() }
    }

    pub fn level(&self) -> CodeLevel {
        match (self.lane, self.workgroup, self.tile) {
            (Some(_), ..) => CodeLevel::Lane,
            (_, Some((_, subgroups)), _) => CodeLevel::Workgroup(subgroups as u32),
            (.., Some(_)) => CodeLevel::Subgroup,
            _ => CodeLevel::Plain,
        }
    }

    pub fn tells_lanes_apart(&self) -> bool {
        self.lane_id.is_some() || self.reads_lane_register
    }

    pub fn tells_subgroups_apart(&self) -> bool {
        self.tells_lanes_apart() || self.reads_subgroup_register
    }

    /// These facts, once no more ops will be added: small accesses then decide the level if nothing else does.
    pub(super) fn settled(self) -> Self {
        let is_for_lanes = self.whole_tile.is_none() || self.tells_lanes_apart();
        Self { lane: self.lane.or(self.small_access.filter(|_| is_for_lanes)), ..self }
    }

    /// Refuses tile ops in lane code, which would be left undistributed.
    pub fn check_one_level(&self, cx: &Context, module: &Module) -> Result<()> {
        let (Some(lane), Some(tile)) = (self.lane, self.whole_tile) else { return Ok(()) };
        Err(module[tile.0]
            .op(cx, tile.1)
            .error("works on a whole tile, in code that is otherwise written for one lane")
            .note(module[lane.0].loc(lane.1), "this op works on one lane's share")
            .help("write both on whole tiles, or put the tile ops in a `gpu.warp_execute_on_lane_0`"))
    }

    pub(super) fn merge(&mut self, other: Self, module: &Module) -> Result<()> {
        if let (Some((first, count)), Some((second, other_count))) = (self.workgroup, other.workgroup)
            && count != other_count
        {
            return Err(Diagnostic::error(
                module[second.0].loc(second.1),
                format!("this layout has {other_count} subgroups, but the workgroup has {count}"),
            )
            .note(module[first.0].loc(first.1), format!("this op asks for {count}"))
            .help("give every `sg_layout` of a kernel the same product")
            .with_kind(ErrorKind::Invalid));
        }
        *self = Self {
            lane: self.lane.or(other.lane),
            tile: self.tile.or(other.tile),
            workgroup: self.workgroup.or(other.workgroup),
            lane_id: self.lane_id.or(other.lane_id),
            has_calls: self.has_calls || other.has_calls,
            reads_lane_register: self.reads_lane_register || other.reads_lane_register,
            reads_subgroup_register: self.reads_subgroup_register || other.reads_subgroup_register,
            collective: self.collective.or(other.collective),
            whole_tile: self.whole_tile.or(other.whole_tile),
            small_access: self.small_access.or(other.small_access),
        };
        Ok(())
    }
}

/// Whether an XeGPU op works on a whole tile; `None` if it does not show.
fn is_on_tile(op: OpRef<'_>) -> Option<bool> {
    let cx = op.cx;
    let count = |value: Value| cx.element_count(op.body.ty(value)).unwrap_or(1);
    if op.is(&ops::DPAS) {
        Some(cx.shape(op.result_type())?.len() > 1)
    } else if blocks::block_access(op).is_some() {
        Some(count(accessed_value(op)?) == TensorDesc::of(cx, op.body.ty(ops::memory(op)?))?.element_count())
    } else if op.is(&ops::LOAD_MATRIX) || op.is(&ops::STORE_MATRIX) {
        let value = accessed_value(op)?;
        let has_every_dimension =
            cx.shape(op.body.ty(value)).is_some_and(|shape| shape.len() == ops::offsets(op).len());
        Some(has_every_dimension && count(value) > 1)
    } else if op.is(&ops::PREFETCH) {
        (count(ops::scattered_offsets(op)?) > 1).then_some(true)
    } else {
        ops::mask(op).map(|mask| count(mask) > 1).or(op.is(&ops::CONVERT_LAYOUT).then_some(true))
    }
}

/// Whether an op that is not on a whole tile has a meaning for a subgroup too. A flat chunk under a vector mask has none.
fn also_suits_tile_code(op: OpRef<'_>) -> bool {
    let rank = |value: Value| op.cx.vector_shape(op.body.ty(value)).map_or(0, <[i64]>::len);
    let has_chunks = op.get(ops::CHUNK).is_some_and(|chunk| chunk > 1);
    let masked = ops::mask(op).zip(accessed_value(op));
    !op.def().has(Traits::CONVERGENT)
        && masked.is_none_or(|(mask, data)| rank(data) == rank(mask) + usize::from(has_chunks))
}

/// Whether an op reads a register of one chip, and so assumes no other chip's lane count.
fn is_vendors(op: OpRef<'_>) -> bool {
    op.def().traits.intersects(Traits::PER_LANE | Traits::UNIFORM)
}

/// The facts of one function's own ops, and its calls.
pub(super) fn gather(cx: &Context, module: &Module, id: BodyId, body: &Body) -> Result<(LevelFacts, Vec<Op>)> {
    let mut all = LevelFacts::default();
    let mut calls = Vec::new();
    let mut last_layout = None;
    for op in body.walk().map(|op| body.op(cx, op)) {
        let site = Some((id, op.id));
        let is_tile_op = op.def().lanes == Lanes::Tile;
        match is_tile_op.then(|| is_on_tile(op)).flatten() {
            Some(true) => {
                all.tile = all.tile.or(site);
                let is_sure = op.def().has(Traits::CONVERGENT) || ops::mask(op).is_some();
                all.whole_tile = all.whole_tile.or(site.filter(|_| is_sure));
            }
            Some(false) if also_suits_tile_code(op) => all.small_access = all.small_access.or(site),
            Some(false) => all.lane = all.lane.or(site),
            None if op.def().control == Control::Call => calls.push(op.id),
            None if op.def().id.is_some_and(Id::tells_lanes_apart) && !is_vendors(op) => {
                all.lane_id = all.lane_id.or(site)
            }
            None => {
                all.reads_lane_register |= op.def().has(Traits::PER_LANE);
                all.reads_subgroup_register |= op.def().id == Some(Id::Subgroup) || op.def().has(Traits::UNIFORM);
            }
        }
        if is_tile_op && op.def().has(Traits::CONVERGENT) && !op.is(&ops::FENCE) {
            all.collective = all.collective.or(site);
        }
        if !is_tile_op && body.attrs(op.id).is_none() {
            continue;
        }
        for attr in written_layouts(op).filter(|&attr| last_layout.replace(attr) != Some(attr)) {
            all.tile = all.tile.or(site.filter(|_| crate::LayoutAttr::flatten(cx, attr).is_some()));
            if let Some(count) = Level::Subgroups.owner_count(cx, attr) {
                op.ensure(
                    count <= MAX_OWNERS.into(),
                    format_args!("has {count} subgroups, but the limit is {MAX_OWNERS}"),
                )?;
                all.merge(LevelFacts { workgroup: Some(((id, op.id), count)), ..LevelFacts::default() }, module)?;
            }
        }
    }
    Ok((LevelFacts { has_calls: !calls.is_empty(), ..all }, calls))
}
