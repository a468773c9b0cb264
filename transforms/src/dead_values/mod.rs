//! Removing the values that liveness finds dead: ops, parameters, results, carried values and block arguments.

mod prune;
mod signature;

use laneflow_analysis::{Host, Liveness, Solution};
use laneflow_ir::flow::{FollowedCalls, Program};
use laneflow_ir::pass::{PassInfo, WholeModule, defined_functions};
use laneflow_ir::rewrite::remove_dead_ops;
use laneflow_ir::{Body, BodyId, Context, Module, Op, Result, Value};
use rustc_hash::FxHashMap;

use self::prune::{Kept, Pruner};
use self::signature::Signature;
use crate::simplify::blocks;

/// Liveness counts every condition as needed, so a branch that a round empties frees its condition for the next.
const MAX_ROUNDS: usize = 4;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "remove-dead-values",
    summary: "Remove dead ops, parameters, results, loop-carried values and block arguments",
    create: |options| {
        options.flag("canonicalize", true)?;
        Ok(Box::new(WholeModule(remove_dead_values)))
    },
};

/// Removes every value that no effect depends on. Only a function whose callers are all in `scopes` changes its type.
pub fn remove_dead_values(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    let functions = defined_functions(module, scopes);
    crate::edit_bodies(module, scopes, |body| {
        blocks::remove_unreachable(body);
        remove_dead_ops(cx, body);
    })?;
    for _ in 0..MAX_ROUNDS {
        let program = Program::within(cx, module, scopes)?.following(FollowedCalls::ToClosedFunctions);
        let liveness = program.backward(&Liveness);
        let (signatures, calls) = signatures(&program, &functions, &liveness);
        let changed = module.edit_each(&functions, |id, body| {
            let mut pruner = Pruner::new(cx, body, |value| is_live(&liveness, id, value));
            for (call, callee) in calls.get(&id).into_iter().flatten() {
                signatures[callee].apply_to_call(&mut pruner, *call);
            }
            if let Some(signature) = signatures.get(&id) {
                signature.apply_to_function(&mut pruner);
            }
            Ok(pruner.finish())
        })?;
        if !changed.contains(&true) {
            break;
        }
    }
    Ok(())
}

/// Removes the dead values within some functions, each on its own. Returns those that had any.
pub(crate) fn remove_within(cx: &Context, module: &mut Module, functions: &[BodyId]) -> Result<Vec<BodyId>> {
    let liveness = Program::new(cx, module)?.following(FollowedCalls::None).only(functions).backward(&Liveness);
    let prune =
        |id, body: &mut Body| Ok(Pruner::new(cx, body, |value| is_live(&liveness, id, value)).finish().then_some(id));
    Ok(module.edit_each(functions, prune)?.into_iter().flatten().collect())
}

fn is_live(liveness: &Solution<bool>, function: BodyId, value: Value) -> bool {
    *liveness.fact(function.into(), value.into())
}

/// By caller: each call of a closed function, with that function.
type Calls = FxHashMap<BodyId, Vec<(Op, BodyId)>>;

/// What stays of each closed function's type, and the calls that have to follow.
fn signatures(
    program: &Program<'_>,
    functions: &[BodyId],
    liveness: &Solution<bool>,
) -> (FxHashMap<BodyId, Signature>, Calls) {
    let closed = functions.iter().filter(|&&id| !program.is_open(id.into()));
    let unused = |&id: &BodyId| {
        Some((id, Signature::uncalled(program.module.root(program.cx, id), |value| is_live(liveness, id, value))?))
    };
    let mut signatures: FxHashMap<_, _> = closed.filter_map(unused).collect();
    let mut calls = Calls::default();
    for &id in functions {
        let body = &program.module[id];
        for call in body.walk() {
            let Some(callee) = program.direct_callee(id, body.op(program.cx, call)) else { continue };
            let Some(signature) = signatures.get_mut(&callee) else { continue };
            signature.keep_results(body.results(call).map(|result| is_live(liveness, id, result)).collect::<Kept>());
            calls.entry(id).or_default().push((call, callee));
        }
    }
    (signatures, calls)
}
