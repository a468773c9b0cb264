//! Finding out which functions a step has work in.

use laneflow_ir::{Body, BodyId, Context, Module, Op, Result};

use crate::CodeLevel;
use crate::code_level::{Evidence, separate, survey};
use crate::own_ops::{TILE_CODE, TileCode};

/// A function, and what is known of its level.
pub(super) type Surveyed = (BodyId, Evidence);

pub(crate) fn is_tile_code(level: CodeLevel) -> bool {
    matches!(level, CodeLevel::Subgroup | CodeLevel::Workgroup(_))
}

pub(super) fn is_workgroup_code(level: CodeLevel) -> bool {
    matches!(level, CodeLevel::Workgroup(_))
}

pub(super) fn ids(functions: &[Surveyed]) -> Vec<BodyId> {
    functions.iter().map(|&(id, _)| id).collect()
}

pub(super) fn edit_all(module: &mut Module, functions: &[BodyId], edit: impl Fn(&mut Body) + Sync) -> Result<()> {
    let infallible = |_, body: &mut Body| {
        edit(body);
        Ok(())
    };
    module.edit_each(functions, infallible).map(drop)
}

/// The `laneflow.tile_code` of a function that has been prepared.
pub(super) fn declaration(body: &Body) -> Option<Op> {
    body.ops(body.entry()?).find(|&op| body.is(op, &TILE_CODE))
}

/// Lets a declaration overrule the other ops. Those of a subgroup's share may look like lane code, or like no XeGPU.
pub(super) fn as_declared(cx: &Context, module: &Module, (id, mut evidence): Surveyed, declaration: Op) -> Surveyed {
    let site = Some((id, declaration));
    let is_per_lane = module[id].op(cx, declaration).is_set(TileCode::is_per_lane);
    evidence.lane = None;
    evidence.tile = evidence.tile.or(site);
    evidence.lane_id = evidence.lane_id.or(site.filter(|_| is_per_lane));
    (id, evidence)
}

fn those_at_level(
    cx: &Context,
    module: &Module,
    functions: Vec<Surveyed>,
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<Surveyed>> {
    let declarations = module.map_each(&ids(&functions), |_, body| Ok(declaration(body)))?;
    let overruled = functions.into_iter().zip(declarations).map(|(function, declaration)| match declaration {
        Some(declaration) => as_declared(cx, module, function, declaration),
        None => function,
    });
    Ok(overruled.filter(|(_, evidence)| is_wanted(evidence.level())).collect())
}

/// The functions whose level `is_wanted`.
pub(crate) fn at_level(
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<Surveyed>> {
    let surveyed = functions.iter().copied().zip(survey(cx, module, functions)?).collect();
    those_at_level(cx, module, surveyed, is_wanted)
}

/// Like [`at_level`], once each helper has been given a single level.
pub(super) fn separated_at_level(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<Surveyed>> {
    let surveyed = separate(cx, module, functions)?;
    those_at_level(cx, module, surveyed, is_wanted)
}
