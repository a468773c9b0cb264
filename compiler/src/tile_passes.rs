//! The steps from tiles to lanes, as passes. Each function is compiled for the chip that its `gpu.module` names.

use crate::Chip;
use crate::ir::pass::{Options, Pass, PassError, PassInfo, WholeModule, defined_functions};
use crate::ir::{BodyId, Context, Module, Result, refuse_unknown_properties};
use crate::lowering::target_or_default;
use crate::xegpu::{self, Target};

type TileStep = fn(&Context, &mut Module, &[BodyId], &dyn Target) -> Result<()>;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo { name: "xegpu-propagate-layout", summary: "Give every tile a layout", create: propagation },
    PassInfo {
        name: "xegpu-wg-to-sg-distribute",
        summary: "Turn a workgroup's tile code into each subgroup's",
        create: |_| pass(xegpu::split_over_subgroups),
    },
    PassInfo {
        name: "xegpu-blocking",
        summary: "Cut tile ops to the size of one instruction",
        create: |_| pass(xegpu::cut_to_instructions),
    },
    PassInfo {
        name: "xegpu-wrap-in-warp-op",
        summary: "Attach layouts, and move each kernel's body into gpu.warp_execute_on_lane_0",
        create: |_| pass(xegpu::wrap_in_warp_op),
    },
    PassInfo {
        name: "xegpu-subgroup-distribute",
        summary: "Turn tile code into each lane's code",
        create: |_| pass(xegpu::distribute_to_lanes),
    },
    PassInfo {
        name: "xegpu-legalize",
        summary: "Turn the block accesses that the chip cannot do into masked ones",
        create: |_| pass(xegpu::legalize_accesses),
    },
];

fn propagation(options: &mut Options<'_>) -> Result<Box<dyn Pass>, PassError> {
    let prints_only = options.flag("print-analysis-only", false)?;
    match options.take::<String>("layout-kind")?.as_deref() {
        None | Some("lane" | "inst" | "subgroup") if prints_only => Ok(Box::new(PrintLayouts)),
        None | Some("lane") => pass(xegpu::propagate_layouts),
        Some("inst") => pass(xegpu::infer_instruction_sizes),
        Some("subgroup") => pass(xegpu::propagate_subgroup_layouts),
        Some(other) => Err(PassError(format!("`layout-kind` is lane, inst or subgroup, not `{other}`"))),
    }
}

fn pass(step: TileStep) -> Result<Box<dyn Pass>, PassError> {
    Ok(Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        refuse_unknown_properties(cx, module, scopes)?;
        by_chip(cx, module, scopes)?
            .into_iter()
            .try_for_each(|(chip, functions)| step(cx, module, &functions, chip.target()))
    })))
}

/// Reports the layouts that propagation would give, and changes nothing.
struct PrintLayouts;

impl Pass for PrintLayouts {
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], report: &mut String) -> Result<()> {
        *report += &crate::report::layouts_in(cx, module, scopes)?.render(crate::report::Format::Text);
        Ok(())
    }
}

/// The functions in `scopes`, by chip.
pub(crate) fn by_chip(cx: &Context, module: &Module, scopes: &[BodyId]) -> Result<Vec<(Chip, Vec<BodyId>)>> {
    let mut groups: Vec<(Chip, Vec<BodyId>)> = Vec::new();
    for functions in defined_functions(module, scopes).chunk_by(|&a, &b| module.parent(a) == module.parent(b)) {
        let chip = Chip::new(target_or_default(cx, module, functions[0])?);
        match groups.iter_mut().find(|group| group.0 == chip) {
            Some(group) => group.1.extend(functions),
            None => groups.push((chip, functions.to_vec())),
        }
    }
    Ok(groups)
}
