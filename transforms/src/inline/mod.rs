//! Inlining.
//!
//! What to inline is decided first, from sizes alone. Then each function that stays is expanded from the top down, out
//! of the callees as they were written, so the cost is that of the output however deep the calls go.

mod expand;
mod plan;

use laneflow_ir::flow::Program;
use laneflow_ir::pass::{
    Options, Pass, PassError, PassInfo, PassRegistry, Step, defined_functions, parse_pass_pipeline,
};
use laneflow_ir::{BodyId, Context, Module, Result};
use rustc_hash::FxHashSet;

use self::plan::Plan;

/// The pass, whose options may name the `known` ones.
pub(crate) fn create(options: &mut Options<'_>, known: &[PassInfo]) -> Result<Box<dyn Pass>, PassError> {
    let mut registry = PassRegistry::default();
    registry.register(known);
    let pipeline = |text: &str| parse_pass_pipeline(&registry, &format!("any({text})"));
    let by_default = pipeline(options.take::<String>("default-pipeline")?.as_deref().unwrap_or("canonicalize"))?;
    let by_op = pipeline(&options.list::<String>("op-pipelines")?.join(","))?;
    let threshold = options.take::<i64>("inlining-threshold")?.and_then(|percent| u64::try_from(percent).ok());
    // One round inlines all that there is to inline.
    options.take::<u32>("max-iterations")?;
    Ok(Box::new(Inliner { threshold, by_default, by_op }))
}

/// Inlining, and then passes on each function: those for its kind of op, or else the default ones.
struct Inliner {
    threshold: Option<u64>,
    by_default: Vec<Step>,
    by_op: Vec<Step>,
}

impl Pass for Inliner {
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], report: &mut String) -> Result<()> {
        inline(cx, module, scopes, self.threshold)?;
        let bodies: Vec<BodyId> = scopes.iter().flat_map(|&scope| module.bodies(scope)).collect();
        let served: FxHashSet<BodyId> = self.by_op.iter().flat_map(|step| step.scopes(module, &bodies)).collect();
        let mut others = defined_functions(module, scopes);
        others.retain(|id| !served.contains(id));
        for (steps, anchors) in [(&self.by_op, bodies), (&self.by_default, others)] {
            steps.iter().try_for_each(|step| step.pass().run(cx, module, &step.scopes(module, &anchors), report))?;
        }
        Ok(())
    }
}

/// Inlines the calls that are not recursive or marked `no_inline`, and deletes the private functions left uncalled.
///
/// It stops short where copies of large functions would add more than 20,000 ops and four times the code's size.
pub fn inline_calls(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    inline(cx, module, scopes, None)
}

fn inline(cx: &Context, module: &mut Module, scopes: &[BodyId], threshold: Option<u64>) -> Result<()> {
    let functions = defined_functions(module, scopes);
    let plan = Plan::new(&Program::within(cx, module, scopes)?, &functions, threshold);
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
