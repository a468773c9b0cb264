//! The steps from tile code to lane code. Each takes functions with bodies, and leaves alone those it has no work in.

use std::sync::Mutex;

use laneflow_ir::{Body, BodyId, Context, Module, Result};
use rustc_hash::FxHashMap;

use crate::code_level::{Evidence, survey};
use crate::plan::{self, Owners, Plan, annotate};
use crate::{CodeLevel, Target, distribute, legalize, normalize, order};

/// The functions whose level `is_wanted`.
fn at_level(
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<(BodyId, Evidence)>> {
    Ok(functions
        .iter()
        .copied()
        .zip(survey(cx, module, functions)?)
        .filter(|(_, evidence)| is_wanted(evidence.level()))
        .collect())
}

fn ids(functions: &[(BodyId, Evidence)]) -> Vec<BodyId> {
    functions.iter().map(|&(id, _)| id).collect()
}

fn owners<'a>(evidence: &Evidence, target: &'a dyn Target) -> Owners<'a> {
    if let CodeLevel::Workgroup(count) = evidence.level() { Owners::Subgroups(count) } else { Owners::Lanes(target) }
}

/// Normalizes and plans tile functions, resolves their conflicts, and hands each with its plan to `finish`.
fn with_plans<'a>(
    cx: &'a Context,
    module: &mut Module,
    functions: &[(BodyId, Evidence)],
    target: &'a dyn Target,
    finish: impl Fn(&mut Plan<'a>, &mut Body, &Evidence) -> Result<()> + Sync,
) -> Result<()> {
    let (ids, evidence) = (ids(functions), functions.iter().copied().collect::<FxHashMap<_, _>>());
    module.edit_each(&ids, |id, body| {
        normalize::tile_code(cx, body)?;
        if evidence[&id].workgroup.is_none() { normalize::fit_products(cx, body, target) } else { Ok(()) }
    })?;
    let owners: Vec<_> = functions.iter().map(|(id, evidence)| (*id, owners(evidence, target))).collect();
    let plans = plan::plan(cx, module, &owners)?.plans.into_iter().map(|plan| Mutex::new(Some(plan)));
    let plans: FxHashMap<_, _> = ids.iter().copied().zip(plans).collect();
    let run = |id: BodyId, body: &mut Body| {
        let Some(mut plan) = plans[&id].lock().ok().and_then(|mut plan| plan.take()) else { return Ok(()) };
        plan.resolve_conflicts(body);
        finish(&mut plan, body, &evidence[&id])
    };
    module.edit_each(&ids, run).map(drop)
}

fn is_tile_code(level: CodeLevel) -> bool {
    matches!(level, CodeLevel::Subgroup | CodeLevel::Workgroup(_))
}

/// Gives every tile a layout, as an attribute: over subgroups in workgroup code, and over lanes in subgroup code.
/// Where users disagree, the value is computed twice or converted.
pub fn propagate_layouts(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = at_level(cx, module, functions, is_tile_code)?;
    with_plans(cx, module, &functions, target, |plan, body, _| {
        annotate::write(plan, body);
        Ok(())
    })
}

/// Turns tile code into each lane's code. Layouts that the text lacks are inferred.
pub fn distribute_to_lanes(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = at_level(cx, module, functions, is_tile_code)?;
    if let Some(((id, op), _)) = functions.iter().find_map(|(_, evidence)| evidence.workgroup) {
        return Err(module[id].op(cx, op).error("is workgroup-level code, which cannot be distributed yet"));
    }
    with_plans(cx, module, &functions, target, |plan, body, evidence| {
        distribute::function(plan, body, target, evidence.lane_id.is_none())
    })
}

/// Makes the block accesses of lane code legal for the target and for their surfaces.
pub fn legalize_accesses(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    module.edit_each(functions, |_, body| normalize::accesses(cx, body))?;
    legalize::functions(cx, module, functions, target)
}

/// Refuses code that is written for Intel's 16 lanes, on a target that has others.
fn check_lane_count(cx: &Context, module: &Module, evidence: &Evidence, target: &dyn Target) -> Result<()> {
    let lanes = target.lanes();
    match (evidence.lane, evidence.tile.and(evidence.lane_id)) {
        _ if target.runs_xe_lane_code() => Ok(()),
        (Some((id, op)), _) => Err(module[id]
            .op(cx, op)
            .error(format_args!("is lane-level code, which assumes Intel's 16 lanes, but this target has {lanes}"))
            .help("write it on whole tiles, and the compiler deals them to the lanes")),
        (_, Some((id, op))) => Err(module[id]
            .op(cx, op)
            .error(format_args!("makes this tile code assume Intel's 16 lanes, but this target has {lanes}"))
            .help("place each subgroup's tile with `gpu.subgroup_id` and `gpu.block_id` instead")),
        _ => Ok(()),
    }
}

/// Takes every function in `scope`, whatever its level, to legal lane code.
pub fn lower_to_lanes(cx: &Context, module: &mut Module, scope: BodyId, target: &dyn Target) -> Result<()> {
    let all = laneflow_ir::pass::defined_functions(module, &[scope]);
    let with_xegpu = at_level(cx, module, &all, |level| level != CodeLevel::Plain)?;
    with_xegpu.iter().try_for_each(|(_, evidence)| check_lane_count(cx, module, evidence, target))?;
    let tiles: Vec<BodyId> =
        with_xegpu.iter().filter(|(_, evidence)| is_tile_code(evidence.level())).map(|&(id, _)| id).collect();
    module.edit_each(&tiles, |_, body| Ok(order::among_lanes(cx, body)))?;
    distribute_to_lanes(cx, module, &tiles, target)?;
    legalize_accesses(cx, module, &all, target)?;
    module.edit_each(&tiles, |_, body| Ok(order::drop_needless(cx, body))).map(drop)
}
