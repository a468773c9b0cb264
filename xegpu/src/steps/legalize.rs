//! The steps that fit the block accesses of lane code to a target.

use laneflow_ir::{BodyId, Context, Module, Result};

use super::levels::{at_level, edit_all, ids};
use crate::legalize::{self, Surfaces};
use crate::needs::Unproved;
use crate::{Assumptions, CheckedTarget, CodeLevel, Target, normalize, order};

/// Makes the block accesses of lane code legal for the target and for their surfaces. A function that is left with block
/// instructions only then loses its barriers among lanes.
pub fn legalize_accesses(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    legalize_accesses_assuming(cx, module, functions, target, None)
}

/// Like [`legalize_accesses`]. What the fast accesses need of a kernel's arguments is tested as it runs, unless there
/// is a place to note that it was `assumed`.
pub fn legalize_accesses_assuming(
    cx: &Context,
    module: &mut Module,
    functions: &[BodyId],
    target: &dyn Target,
    assumed: Option<&Assumptions>,
) -> Result<()> {
    let unproved = assumed.map_or(Unproved::Tested, Unproved::Assumed);
    run(cx, module, functions, target, Surfaces::Checked(unproved))?;
    edit_all(module, functions, |body| order::drop_needless(cx, body))
}

/// Like [`legalize_accesses`], but an access that names one of the target's instructions stays, whatever its surface.
pub fn expand_accesses(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target) -> Result<()> {
    let functions = ids(&at_level(cx, module, functions, |level| level == CodeLevel::Lane)?);
    run(cx, module, &functions, target, Surfaces::Trusted)
}

fn run(cx: &Context, module: &mut Module, functions: &[BodyId], target: &dyn Target, how: Surfaces<'_>) -> Result<()> {
    let target = &CheckedTarget::new(cx, target)?;
    module.edit_each(functions, |_, body| normalize::accesses(cx, body))?;
    legalize::functions(cx, module, functions, target, how)
}
