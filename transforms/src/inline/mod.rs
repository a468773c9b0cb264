//! Inlining.
//!
//! What to inline is decided first, from sizes alone. Then each function that stays is expanded from the top down, out
//! of the callees as they were written, so the cost is that of the output however deep the calls go.

mod expand;
mod plan;

use laneflow_ir::dialects::func;
use laneflow_ir::flow::Program;
use laneflow_ir::pass::{Options, Pass, PassError, PassInfo, WholeModule, defined_functions};
use laneflow_ir::{BodyId, Context, Module, Result};

use self::plan::{Plan, Policy};
use crate::canonicalize;

pub(crate) const PASS: PassInfo =
    PassInfo { name: "inline", summary: "Inline calls, and delete the private functions left uncalled", create };

fn create(options: &mut Options<'_>) -> Result<Box<dyn Pass>, PassError> {
    let canonicalizes = match options.take::<String>("default-pipeline")?.as_deref() {
        None | Some("canonicalize") => true,
        Some("") => false,
        Some(other) => {
            let advice = "give other passes after `inline`";
            return Err(PassError(format!("`default-pipeline` is `canonicalize` or empty, not `{other}`: {advice}")));
        }
    };
    options.take::<u32>("max-iterations")?;
    let threshold = options.take::<i64>("inlining-threshold")?.and_then(|percent| u64::try_from(percent).ok());
    let policy = Policy { allowance: 20_000, threshold, only: None };
    Ok(Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        inline(cx, module, scopes, policy)?;
        if canonicalizes { canonicalize(cx, module, scopes) } else { Ok(()) }
    })))
}

/// Inlines every `func.call` that is not recursive or marked `no_inline`, and deletes the private functions left
/// uncalled. It stops short only where the code would grow by more than 200,000 ops and four times its size.
pub fn inline_all(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    inline(cx, module, scopes, Policy { allowance: 200_000, threshold: None, only: Some(&func::CALL) })
}

fn inline(cx: &Context, module: &mut Module, scopes: &[BodyId], policy: Policy) -> Result<()> {
    let functions = defined_functions(module, scopes);
    let plan = Plan::new(&Program::within(cx, module, scopes)?, &functions, policy);
    let (staying, leaving): (Vec<_>, Vec<_>) = functions.iter().partition(|&&id| plan.stays(id));
    let expanded = module.map_each(&staying, |id, _| Ok(expand::function(cx, module, &plan, id)))?;
    for (id, body) in staying.into_iter().zip(expanded) {
        if let Some(body) = body {
            module[id] = body;
        }
    }
    leaving.into_iter().for_each(|id| module.remove(id));
    Ok(())
}
