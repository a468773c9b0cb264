//! The steps from tile code to lane code. Each takes functions with bodies, and leaves alone those it has no work in.

use std::sync::Mutex;

use laneflow_ir::dialects::gpu;
use laneflow_ir::{Body, BodyId, Context, Module, Result};
use rustc_hash::FxHashMap;

use crate::code_level::{Evidence, separate, survey};
use crate::lane_count::{WrittenBlock, keep_xe_sizes};
use crate::needs::{Assumptions, Unproved};
use crate::plan::{self, Owners, Plan, Signatures, annotate};
use crate::{
    CodeLevel, Target, blocking, distribute, divergence, legalize, normalize, order, private, split, stage, warp,
};

/// The lane count that XeGPU's lane code, thread ids and block sizes are written for.
pub(crate) const XE_LANES: u32 = 16;

type Surveyed = (BodyId, Evidence);

/// The functions whose level `is_wanted`.
pub(crate) fn at_level(
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<Surveyed>> {
    Ok(functions
        .iter()
        .copied()
        .zip(survey(cx, module, functions)?)
        .filter(|(_, evidence)| is_wanted(evidence.level()))
        .collect())
}

/// Like [`at_level`], once each helper has been given a single level.
fn separated_at_level(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    is_wanted: impl Fn(CodeLevel) -> bool,
) -> Result<Vec<Surveyed>> {
    let mut surveyed = separate(cx, module, functions)?;
    surveyed.retain(|(_, evidence)| is_wanted(evidence.level()));
    Ok(surveyed)
}

pub(crate) fn is_tile_code(level: CodeLevel) -> bool {
    matches!(level, CodeLevel::Subgroup | CodeLevel::Workgroup(_))
}

fn is_workgroup_code(level: CodeLevel) -> bool {
    matches!(level, CodeLevel::Workgroup(_))
}

fn ids(functions: &[Surveyed]) -> Vec<BodyId> {
    functions.iter().map(|&(id, _)| id).collect()
}

fn edit_all(module: &mut Module, functions: &[BodyId], edit: impl Fn(&mut Body) + Sync) -> Result<()> {
    let infallible = |_, body: &mut Body| {
        edit(body);
        Ok(())
    };
    module.edit_each(functions, infallible).map(drop)
}

fn owners<'a>(evidence: &Evidence, target: &'a dyn Target) -> Owners<'a> {
    if let CodeLevel::Workgroup(count) = evidence.level() { Owners::Subgroups(count) } else { Owners::Lanes(target) }
}

fn normalize_tiles(cx: &Context, module: &mut Module, functions: &[Surveyed], target: &dyn Target) -> Result<()> {
    let evidence: FxHashMap<_, _> = functions.iter().copied().collect();
    module.edit_each(&ids(functions), |id, body| normalize_function(cx, body, &evidence[&id], target)).map(drop)
}

fn normalize_function(cx: &Context, body: &mut Body, evidence: &Evidence, target: &dyn Target) -> Result<()> {
    normalize::tile_code(cx, body)?;
    if evidence.workgroup.is_none() { normalize::fit_products(cx, body, target) } else { Ok(()) }
}

/// Normalizes and plans tile functions.
pub(crate) fn planned<'a>(
    cx: &'a Context,
    module: &mut Module,
    (functions, signatures): (&[Surveyed], &Signatures<'_>),
    target: &'a dyn Target,
) -> Result<plan::Planned<'a>> {
    normalize_tiles(cx, module, functions, target)?;
    let owners: Vec<_> = functions.iter().map(|(id, evidence)| (*id, owners(evidence, target))).collect();
    plan::plan(cx, module, &owners, signatures)
}

/// Plans tile functions, resolves their conflicts, and hands each with its plan to `finish`. Returns what that gives.
fn with_plans<'a, T: Send>(
    cx: &'a Context,
    module: &mut Module,
    (functions, signatures): (&[Surveyed], &Signatures<'_>),
    target: &'a dyn Target,
    finish: impl Fn(Plan<'a>, &mut Body, (BodyId, &Evidence)) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let stands_alone = |(id, evidence): &&Surveyed| {
        let is_private = module.root(cx, *id).str("sym_visibility") == Some("private");
        !evidence.has_calls && !is_private && !signatures.contains_key(id)
    };
    let (alone, linked): (Vec<Surveyed>, Vec<Surveyed>) = functions.iter().partition(stands_alone);
    // Such a function goes through every step while it is in the cache, and its tables are freed at once.
    let evidence: FxHashMap<_, _> = alone.iter().map(|(id, evidence)| (*id, evidence)).collect();
    let mut finished = module.edit_each(&ids(&alone), |id, body| {
        normalize_function(cx, body, evidence[&id], target)?;
        let mut plan = plan::plan_alone(cx, body, owners(evidence[&id], target))?;
        plan.resolve_conflicts(body);
        finish(plan, body, (id, evidence[&id]))
    })?;
    if linked.is_empty() {
        return Ok(finished);
    }
    let plans = planned(cx, module, (&linked, signatures), target)?.plans;
    let jobs: FxHashMap<_, _> =
        linked.iter().zip(plans).map(|((id, evidence), plan)| (*id, (evidence, Mutex::new(Some(plan))))).collect();
    let run = |id: BodyId, body: &mut Body| {
        let (evidence, plan) = &jobs[&id];
        let mut plan = plan.lock().ok().and_then(|mut plan| plan.take()).expect("each function is edited once");
        plan.resolve_conflicts(body);
        finish(plan, body, (id, evidence))
    };
    finished.extend(module.edit_each(&ids(&linked), run)?);
    Ok(finished)
}

fn annotate_layouts(cx: &Context, module: &mut Module, functions: &[Surveyed], target: &dyn Target) -> Result<()> {
    with_plans(cx, module, (functions, &Signatures::default()), target, |plan, body, _| {
        annotate::write(&plan, body);
        Ok(())
    })
    .map(drop)
}

/// Gives every tile a layout, as an attribute: over subgroups in workgroup code, and over lanes in subgroup code.
/// Where users disagree, the value is computed twice or converted.
pub fn propagate_layouts(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = separated_at_level(cx, module, functions, is_tile_code)?;
    annotate_layouts(cx, module, &functions, target)
}

/// [`propagate_layouts`] for workgroup code only.
pub fn propagate_subgroup_layouts(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
) -> Result<()> {
    let functions = separated_at_level(cx, module, functions, is_workgroup_code)?;
    annotate_layouts(cx, module, &functions, target)
}

/// Writes as `inst_data` the sizes that [`cut_to_instructions`] would use.
pub fn infer_instruction_sizes(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
) -> Result<()> {
    let functions = separated_at_level(cx, module, functions, is_tile_code)?;
    normalize_tiles(cx, module, &functions, target)?;
    edit_all(module, &ids(&functions), |body| blocking::annotate(cx, body, target))
}

/// Cuts the products, block accesses and elementwise ops of subgroup code to their `inst_data`, or else to the size of
/// the target's matrix instruction.
pub fn cut_to_instructions(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = separated_at_level(cx, module, functions, |level| level == CodeLevel::Subgroup)?;
    normalize_tiles(cx, module, &functions, target)?;
    module.edit_each(&ids(&functions), |_, body| blocking::function(cx, body, target)).map(drop)
}

/// Propagates layouts, and moves the body of each subgroup-level `gpu.func` into a `gpu.warp_execute_on_lane_0`.
pub fn wrap_in_warp_op(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let mut functions = separated_at_level(cx, module, functions, is_tile_code)?;
    split_workgroups(cx, module, &mut functions, target, None)?;
    annotate_layouts(cx, module, &functions, target)?;
    edit_all(module, &ids(&functions), |body| warp::wrap(cx, body, target.lanes()))
}

/// Turns workgroup code into each subgroup's code, and gives its kernels the block size that this needs.
pub fn split_over_subgroups(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
) -> Result<()> {
    let mut functions = separated_at_level(cx, module, functions, is_workgroup_code)?;
    split_workgroups(cx, module, &mut functions, target, None)
}

/// What [`split_workgroups`] does only for code that is to run.
#[derive(Clone, Copy)]
struct Hardware<'a> {
    unproved: Unproved<'a>,
    /// The functions that stand for the regions of warp ops.
    outlined: &'a [BodyId],
}

/// Splits those of some tile functions that are workgroup code, and notes that they no longer are.
///
/// For `hardware`, it also orders the accesses of the lanes in all of them. That comes before the split, whose own
/// accesses bring their barriers with them.
fn split_workgroups(
    cx: &Context,
    module: &mut Module,
    functions: &mut [Surveyed],
    target: &dyn Target,
    hardware: Option<Hardware<'_>>,
) -> Result<()> {
    let workgroups: Vec<Surveyed> =
        functions.iter().copied().filter(|(_, evidence)| evidence.workgroup.is_some()).collect();
    if functions.is_empty() || workgroups.is_empty() && hardware.is_none() {
        return Ok(());
    }
    let mut candidates = FxHashMap::default();
    // Staging adds barriers wherever a load is.
    let together: Vec<Surveyed> =
        workgroups.iter().copied().filter(|(_, evidence)| !evidence.tells_subgroups_apart()).collect();
    if let Some((staging, hardware)) = target.staging().zip(hardware).filter(|_| !together.is_empty()) {
        normalize_tiles(cx, module, &together, target)?;
        candidates = stage::candidates(cx, module, &ids(&together), (target, staging), hardware.unproved)?;
    }
    let plans = with_plans(cx, module, (&workgroups, &Signatures::default()), target, |plan, body, (id, _)| {
        require_block_size(cx, body, plan.rules.owners.count() * target.lanes())?;
        Ok((id, plan))
    })?;
    let plans: FxHashMap<BodyId, Plan<'_>> = plans.into_iter().collect();

    let parting = split::Parting::new(cx, module, &workgroups)?;
    let pointers = order::pointers(cx, module, &ids(functions))?;
    split::insert_barriers(cx, module, &plans, &pointers, &parting)?;
    if let Some(Hardware { outlined, .. }) = hardware {
        order::among_lanes(cx, module, functions, &pointers, (target.lanes(), outlined))?;
    }

    functions.iter_mut().for_each(|(_, evidence)| evidence.workgroup = None);
    let split = |id: BodyId, body: &mut Body| {
        split::function(&plans[&id], (id, body), candidates.get(&id).unwrap_or(&Default::default()), &parting)
    };
    module.edit_each(&ids(&workgroups), split).map(drop)
}

fn require_block_size(cx: &Context, body: &mut Body, threads: u32) -> Result<()> {
    let function = body.op(cx, body.root());
    match gpu::block_size(function)?.map(gpu::block_threads) {
        None if gpu::is_kernel(function) => gpu::set_block_size(cx, body, Some([threads, 1, 1])),
        Some(known) if known != threads.into() => {
            let complaint = format_args!("has a `known_block_size` of {known} threads, but its layouts need {threads}");
            return Err(function.error(complaint));
        }
        _ => {}
    }
    Ok(())
}

/// The threads of the subgroups that a block of this size has with Intel's lanes, if each has `lanes`.
fn whole_subgroups(size: [u32; 3], lanes: u32) -> [u32; 3] {
    // Any chip refuses a block of this many.
    const TOO_MANY_THREADS: u64 = 1 << 20;
    let threads = gpu::block_threads(size).min(TOO_MANY_THREADS) as u32;
    [threads.div_ceil(XE_LANES) * lanes, 1, 1]
}

/// Rounds the block sizes of tile code up to whole subgroups of Intel's lanes, all of which hold a share of a tile.
fn fill_subgroups(cx: &Context, module: &mut Module, functions: &[Surveyed]) -> Result<()> {
    for &(id, evidence) in functions {
        let function = module.root(cx, id);
        let Some(size) = gpu::block_size(function)? else { continue };
        let threads = gpu::block_threads(size);
        let is_on_tiles = is_tile_code(evidence.level());
        if threads.is_multiple_of(XE_LANES.into()) || !(is_on_tiles || evidence.collective.is_some()) {
            continue;
        }
        // More threads would each do their own part, which the program does not ask for.
        if !is_on_tiles || evidence.tells_lanes_apart() {
            let complaint = format_args!("has a block of {threads} threads, but its XeGPU ops need whole subgroups");
            return Err(function.error(complaint).help(format!("make the block size a multiple of {XE_LANES}")));
        }
        gpu::set_block_size(cx, &mut module[id], Some(whole_subgroups(size, XE_LANES)));
    }
    Ok(())
}

/// Refuses code that is written for Intel's lanes on a target that has others, and counts block sizes in its lanes.
fn adapt_lane_count(cx: &Context, module: &mut Module, functions: &[Surveyed], target: &dyn Target) -> Result<()> {
    if target.runs_xe_lane_code() {
        return fill_subgroups(cx, module, functions);
    }
    let lanes = target.lanes();
    let mut kernels = FxHashMap::default();
    for (id, evidence) in functions.iter().filter(|(id, _)| gpu::is_kernel(module.root(cx, *id))) {
        let needed = evidence.workgroup.map(|(_, subgroups)| subgroups as u64 * u64::from(lanes));
        kernels.insert(*id, WrittenBlock::of(gpu::block_size(module.root(cx, *id))?, needed));
    }
    let of_helpers = WrittenBlock::common(kernels.values().copied());
    for (id, evidence) in functions {
        let refuse = |(id, op): (BodyId, _), what: &str| {
            module[id].op(cx, op).error(format_args!("{what} Intel's {XE_LANES} lanes, but this target has {lanes}"))
        };
        if let Some(site) = evidence.lane {
            return Err(refuse(site, "is lane-level code, which assumes")
                .help("write it on whole tiles, and the compiler deals them to the lanes"));
        }
        if let Some(site) = evidence.lane_id {
            return Err(refuse(site, "reads a thread id, which makes tile code assume")
                .help("place each subgroup's tile with `gpu.subgroup_id` and `gpu.block_id` instead"));
        }
        let body = &mut module[*id];
        let written = kernels.get(id).copied().unwrap_or(of_helpers);
        keep_xe_sizes(cx, body, written, lanes)?;
        if let Some(size) = gpu::block_size(body.op(cx, body.root()))?.filter(|_| written != WrittenBlock::AsLaunched) {
            gpu::set_block_size(cx, body, Some(whole_subgroups(size, lanes)));
        }
    }
    Ok(())
}

/// Turns tile code, of a workgroup or a subgroup or in `gpu.warp_execute_on_lane_0`, into each lane's code. Layouts
/// that the text lacks are inferred.
pub fn distribute_to_lanes(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    distribute(cx, module, functions, target, None)
}

/// For `hardware`, also does what `mlir-opt`'s pass does not: checks the lane count, shares private tile buffers, and
/// orders the lanes' accesses.
fn distribute(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
    hardware: Option<Unproved<'_>>,
) -> Result<()> {
    let for_hardware = hardware.is_some();
    let with_warps = module.edit_each(functions, |id, body| {
        warp::unwrap(cx, body);
        Ok(body.walk().any(|op| body.is(op, &gpu::WARP_EXECUTE_ON_LANE_0)).then_some(id))
    })?;
    if for_hardware {
        let as_lane_code = |&id: &BodyId| (id, Evidence::of_lane_code((id, module[id].root())));
        let homes: Vec<Surveyed> = with_warps.iter().flatten().map(as_lane_code).collect();
        private::share(cx, module, &homes, target.lanes())?;
    }
    let mut outlined = Vec::new();
    for &id in with_warps.iter().flatten() {
        outlined.extend(warp::outline(cx, module, id, target.lanes())?);
    }
    let signatures: Signatures<'_> = outlined.iter().map(|warp| (warp.function, &warp.signature)).collect();
    let all: Vec<BodyId> = functions.iter().copied().chain(outlined.iter().map(|warp| warp.function)).collect();
    let mut surveyed = separate(cx, module, &all)?;
    for (id, evidence) in &mut surveyed[functions.len()..all.len()] {
        evidence.tile = evidence.tile.or(Some((*id, module[*id].root())));
    }
    surveyed.retain(|(_, evidence)| evidence.level() != CodeLevel::Plain);
    surveyed.iter().try_for_each(|(_, evidence)| evidence.check_one_level(cx, module))?;
    if for_hardware {
        adapt_lane_count(cx, module, &surveyed, target)?;
        private::share(cx, module, &surveyed, target.lanes())?;
    }
    surveyed.retain(|(_, evidence)| is_tile_code(evidence.level()));
    // What a warp op held is one lane's code, so nothing in it differs.
    let written = surveyed.iter().filter(|(id, _)| !signatures.contains_key(id));
    divergence::check(cx, module, written, target.lanes())?;
    let hardware = hardware.map(|unproved| Hardware { unproved, outlined: &all[functions.len()..] });
    split_workgroups(cx, module, &mut surveyed, target, hardware)?;
    if for_hardware && target.staging().is_some() {
        stage::mark_aligned_loads(cx, module, &ids(&surveyed))?;
    }
    with_plans(cx, module, (&surveyed, &signatures), target, |plan, body, (_, evidence)| {
        distribute::function(&plan, body, target, !evidence.tells_lanes_apart())
    })?;
    outlined.into_iter().rev().for_each(|warp| warp::put_back(cx, module, warp));
    Ok(())
}

/// Makes the block accesses of lane code legal for the target and for their surfaces.
pub fn legalize_accesses(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    legalize_with(cx, module, functions, target, Unproved::Tested)
}

fn legalize_with(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
    unproved: Unproved<'_>,
) -> Result<()> {
    module.edit_each(functions, |_, body| normalize::accesses(cx, body))?;
    legalize::functions(cx, module, functions, target, legalize::Surfaces::Checked(unproved))
}

/// Like [`legalize_accesses`], but an access that names one of the target's instructions stays, whatever its surface.
pub fn expand_accesses(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = ids(&at_level(cx, module, functions, |level| level == CodeLevel::Lane)?);
    module.edit_each(&functions, |_, body| normalize::accesses(cx, body))?;
    legalize::functions(cx, module, &functions, target, legalize::Surfaces::Trusted)
}

/// Takes every function in `scope`, whatever its level, to legal lane code.
pub fn lower_to_lanes(cx: &Context, module: &mut Module, scope: BodyId, target: &dyn Target) -> Result<()> {
    lower(cx, module, scope, target, Unproved::Tested)
}

/// Like [`lower_to_lanes`], with no test of what a kernel's arguments decide. Returns what they must then keep to.
pub fn lower_to_lanes_assuming_aligned(
    cx: &Context,
    module: &mut Module,
    scope: BodyId,
    target: &dyn Target,
) -> Result<Assumptions> {
    let assumptions = Assumptions::default();
    lower(cx, module, scope, target, Unproved::Assumed(&assumptions))?;
    Ok(assumptions)
}

fn lower(cx: &Context, module: &mut Module, scope: BodyId, target: &dyn Target, unproved: Unproved<'_>) -> Result<()> {
    let functions = |module: &Module| laneflow_ir::pass::defined_functions(module, &[scope]);
    let written = functions(module);
    if !written.iter().all(|&id| gpu::is_kernel(module.root(cx, id))) {
        separate(cx, module, &written)?;
        normalize::inline_where_needed(cx, module, &functions(module))?;
    }
    distribute(cx, module, &functions(module), target, Some(unproved))?;
    let all = functions(module);
    legalize_with(cx, module, &all, target, unproved)?;
    edit_all(module, &all, |body| order::drop_needless(cx, body))
}
