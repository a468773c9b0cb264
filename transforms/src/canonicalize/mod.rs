//! Canonical forms: the folds of [`simplify`](crate::simplify), and rewrites that make new ops.

mod aggregates;
mod arithmetic;
mod branches;
mod edit;
mod masks;
mod memory;
mod structured;
mod vectors;

use laneflow_ir::pass::{Options, Pass, PassError, PassInfo, WholeModule, defined_functions};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Context, Module, Op, Result};

use crate::simplify::{DEFAULT_ROUNDS, blocks, simplify_with};

pub(crate) const PASS: PassInfo =
    PassInfo { name: "canonicalize", summary: "Fold ops and bring them into canonical forms", create };

fn create(options: &mut Options<'_>) -> Result<Box<dyn Pass>, PassError> {
    let rounds = options.take::<i64>("max-iterations")?.and_then(|rounds| usize::try_from(rounds).ok());
    let tidies_blocks = match options.take::<String>("region-simplify")?.as_deref() {
        None | Some("normal" | "aggressive") => true,
        Some("disabled") => false,
        Some(other) => {
            return Err(PassError(format!("`region-simplify` is disabled, normal or aggressive, not `{other}`")));
        }
    };
    // These steer mlir-opt's driver, and mean nothing to this one.
    options.flag("top-down", true)?;
    options.flag("test-convergence", false)?;
    options.take::<i64>("max-num-rewrites")?;
    options.take::<String>("disable-patterns")?;
    options.take::<String>("enable-patterns")?;
    let settings = Settings { rounds: rounds.unwrap_or(DEFAULT_ROUNDS), tidies_blocks };
    Ok(Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        settings.run(cx, module, scopes)
    })))
}

/// Folds ops, brings them into canonical forms, straightens control flow, and drops the values that it carries in vain.
pub fn canonicalize(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    Settings { rounds: DEFAULT_ROUNDS, tidies_blocks: true }.run(cx, module, scopes)
}

#[derive(Clone, Copy)]
struct Settings {
    rounds: usize,
    tidies_blocks: bool,
}

impl Settings {
    fn run(self, cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
        let tidy = |cx: &Context, body: &mut Body| self.tidies_blocks && branches::tidy(body) | blocks::tidy(cx, body);
        let rewrite = |body: &mut Body| simplify_with(cx, body, self.rounds, pattern, tidy);
        crate::edit_bodies(module, scopes, rewrite)?;
        let mut functions = defined_functions(module, scopes);
        for _ in 0..self.rounds {
            functions.retain(|&id| self.tidies_blocks && carries_values(&module[id]));
            if functions.is_empty() {
                break;
            }
            functions = crate::dead_values::remove_within(cx, module, &functions)?;
            crate::edit_bodies(module, &functions, rewrite)?;
        }
        Ok(())
    }
}

/// Whether a branch or a region hands on any value, which may then be dead although it has a use.
fn carries_values(body: &Body) -> bool {
    body.walk().any(|op| match body.def(op).control {
        Control::Yield | Control::Condition => !body.operands(op).is_empty(),
        _ => body.successors(op).any(|(_, passed)| !passed.is_empty()),
    })
}

fn pattern(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let edit = match (op.def().meaning, op.def().control) {
        (Some(meaning), _) => return arithmetic::rewrite(rewriter, id, meaning),
        (_, Control::For | Control::If | Control::While) => return structured::rewrite(rewriter, id),
        (_, Control::CondBranch | Control::Switch) => return branches::rewrite(rewriter, id),
        _ => match op.def().dialect() {
            "vector" => vectors::edit(op).or_else(|| masks::edit(op)).or_else(|| memory::past_cast(op)),
            "memref" => memory::edit(op),
            "llvm" => aggregates::edit(op),
            "cf" | "func" | "builtin" => branches::edit(op),
            _ => None,
        },
    };
    match edit {
        Some(edit) => edit.apply(rewriter, id),
        None => masks::unwrap(rewriter, id).or_else(|| memory::allocation(rewriter, id))?,
    }
    Some(())
}
