//! Holding the ops of a `gpu.module` against the chips that its `#nvvm.target`s name.

use laneflow_ir::dialects::gpu;
use laneflow_ir::{BodyId, Context, Custom, Diagnostic, Module, OpRef, Record, Result};

use crate::attrs::TARGET;
use crate::{Instruction, Sm, ops};

/// The chip of a `#nvvm.target` that names none.
pub const DEFAULT_CHIP: &str = "sm_50";
/// The first chip that NVVM knows.
const OLDEST: u16 = 20;

pub(crate) fn verify_module(cx: &Context, module: &Module) -> Result<()> {
    module.bodies(module.top()).into_iter().try_for_each(|id| match module.root(cx, id) {
        root if root.is(&gpu::MODULE) => verify(cx, module, id),
        root => crate::launch_bounds::verify_parameters(root),
    })
}

fn verify(cx: &Context, module: &Module, scope: BodyId) -> Result<()> {
    let root = module.root(cx, scope);
    let targets = cx.items(root.prop("targets")).iter().filter_map(|&target| cx.attr_as::<Record>(target));
    for target in targets.filter(|target| target.name() == TARGET && target.text(cx, "verifyTarget") != Some("false")) {
        let chip = target.text(cx, "chip").unwrap_or(DEFAULT_CHIP);
        let number = number(chip).filter(|&number| number >= OLDEST);
        let number = number.ok_or_else(|| root.error(format_args!("names `{chip}`, which is no chip of NVIDIA's")))?;
        module.map_each(&module.bodies(scope), |_, body| {
            let ops = body.walk().map(|op| body.op(cx, op));
            ops.filter(|op| op.def().dialect() == "nvvm").try_for_each(|op| has_op(chip, number, op))
        })?;
    }
    Ok(())
}

/// The 90 of `sm_90a`.
fn number(chip: &str) -> Option<u16> {
    chip.strip_prefix("sm_")?.trim_end_matches(|suffix: char| suffix.is_ascii_alphabetic()).parse().ok()
}

fn has_op(chip: &str, number: u16, op: OpRef<'_>) -> Result<()> {
    let needs = Instruction::select(op)?.needs;
    let has_it = match Sm::ALL.iter().find(|known| known.name() == chip) {
        Some(&known) => needs.admits(known),
        // What a chip outside the table has is not recorded, so only an op of a later generation is refused.
        None if op.is(&ops::REDUX_SYNC) && number < 80 => false,
        None => needs.chips().next().is_some_and(|first| first.number_and_suffix().0 <= number.max(80)),
    };
    if has_it {
        return Ok(());
    }
    let error = Diagnostic::error(op.loc(), format!("{chip} does not have this form of `{}`", op.name()));
    Err(error.help(format!("it needs {}", needs.describe_chips())))
}
