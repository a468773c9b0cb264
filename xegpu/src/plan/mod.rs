//! Giving every tile a layout, in three steps that are the same for subgroups and for lanes:
//!
//! 1. [`demands`] is a backward analysis. Its fact is the set of layouts that the anchors after a value ask of it.
//! 2. [`choose`] picks one layout for each value, by loop-weighted cost. Any choice is correct.
//! 3. [`resolve`] recomputes or converts a value wherever a user needs another layout.

pub(crate) mod annotate;
mod choose;
mod demands;
mod owners;
mod pins;
mod resolve;
mod rules;

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_analysis::{Func, Solution, Solver};
use laneflow_ir::flow::Program;
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Context, Module, Result, Type, Value};
use rustc_hash::FxHashMap;

pub use demands::{Demand, DemandSet};
pub(crate) use owners::{Owners, matrix_instruction};
pub(crate) use rules::{Rule, Rules};

use crate::Layout;

/// The layout of every tile of one function.
pub(crate) struct Plan<'a> {
    pub rules: Rules<'a>,
    /// With the type that the value had as a whole tile, which distribution changes.
    tiles: SecondaryMap<Value, Option<(Layout, Type)>>,
}

impl<'a> Plan<'a> {
    /// The layout of a tile; `None` for any other value.
    #[inline]
    pub fn layout(&self, value: Value) -> Option<Layout> {
        self.tiles[value].map(|(layout, _)| layout)
    }

    /// The layout and shape of a tile. A scalar counts as a tile with no dimensions that every owner has.
    pub fn tile(&self, value: Value) -> (Layout, &'a [i64]) {
        let shaped = |(layout, ty)| (layout, self.rules.cx.vector_shape(ty).unwrap_or_default());
        self.tiles[value].map_or_else(|| (self.rules.owners.replicated(), &[][..]), shaped)
    }

    pub fn set(&mut self, value: Value, layout: Layout, ty: Type) {
        self.tiles[value] = Some((layout, ty));
    }

    /// Rewrites the function so that every op gets its operands in the layouts that it needs.
    pub fn resolve_conflicts(&mut self, body: &mut Body) {
        resolve::conflicts(self, body);
    }
}

/// The plans of some functions, and the demands that they rest on.
pub(crate) struct Planned<'a> {
    pub plans: Vec<Plan<'a>>,
    pub demands: Solution<DemandSet>,
}

/// Plans some normalized functions, each for its own owners. Changes nothing.
pub(crate) fn plan<'a>(cx: &'a Context, module: &Module, functions: &[(BodyId, Owners<'a>)]) -> Result<Planned<'a>> {
    use rayon::prelude::*;
    let ids: Vec<BodyId> = functions.iter().map(|&(id, _)| id).collect();
    let positions: FxHashMap<BodyId, usize> = ids.iter().copied().zip(0..).collect();
    let mut rules = module.map_each(&ids, |id, body| Rules::new(cx, body, functions[positions[&id]].1))?;

    let program = Program::new(cx, module)?;
    let analysis = demands::Propagation { rules: &rules, positions: &positions };
    let solved: Vec<Func> = ids.iter().map(|&id| id.into()).collect();
    let demands = Solver::new(&program).only(&solved).backward(&analysis);
    fix_signatures(&program, &ids, &positions, &demands, &mut rules);

    let choose = |(rules, &id): (Rules<'a>, &BodyId)| choose::layouts(rules, &module[id], demands.facts(id.into()));
    Ok(Planned { plans: rules.into_par_iter().zip(&ids).map(choose).collect(), demands })
}

/// Decides the layouts in which private functions take and return tiles, so that each function can be planned alone.
fn fix_signatures(
    program: &Program<'_>,
    ids: &[BodyId],
    positions: &FxHashMap<BodyId, usize>,
    demands: &Solution<DemandSet>,
    rules: &mut [Rules<'_>],
) {
    use laneflow_analysis::Lattice;
    let (cx, module) = (program.cx, program.module);
    let mut calls = vec![Vec::new(); ids.len()];
    for (caller, &id) in ids.iter().enumerate() {
        for &call in &rules[caller].calls {
            let callee = program.symbols().callee(cx, module, id, call).and_then(|callee| positions.get(&callee));
            calls
                .get_mut(callee.copied().unwrap_or(usize::MAX))
                .into_iter()
                .for_each(|calls| calls.push((caller, call)));
        }
    }
    let fact = |position: usize, value: Value| {
        demands.facts(ids[position].into()).get(value.index()).cloned().unwrap_or_else(DemandSet::bottom)
    };
    for (callee, calls) in calls.iter().enumerate() {
        let (body, owners, root) = (&module[ids[callee]], rules[callee].owners, module.root(cx, ids[callee]));
        let Some((inputs, outputs)) = root.type_prop("function_type").and_then(|ty| cx.signature(ty)) else { continue };
        if root.str("sym_visibility") != Some("private")
            || inputs.iter().chain(outputs).all(|&ty| cx.vector_shape(ty).is_none())
        {
            continue;
        }
        let best = |ty: Type, set: DemandSet| {
            cx.vector_shape(ty).map(|shape| set.strongest().unwrap_or_else(|| owners.default_layout(shape)))
        };
        let parameters = body.entry().map_or(&[][..], |entry| body.arguments(entry));
        let taken: Vec<_> = inputs.iter().zip(parameters).map(|(&ty, &value)| best(ty, fact(callee, value))).collect();
        let returned = outputs.iter().enumerate().map(|(position, &ty)| {
            let mut all = DemandSet::bottom();
            calls
                .iter()
                .for_each(|&(caller, call)| _ = all.join(&fact(caller, module[ids[caller]].result(call, position))));
            best(ty, all)
        });
        let returned: Vec<_> = returned.collect();
        rules[callee].link(body.root(), [], parameters.iter().copied().zip(taken.iter().copied()));
        for op in body.walk().filter(|&op| body.def(op).control == Control::Return) {
            rules[callee].link(op, returned.iter().copied(), []);
        }
        for &(caller, call) in calls {
            rules[caller].link(
                call,
                taken.iter().copied(),
                module[ids[caller]].results(call).zip(returned.iter().copied()),
            );
        }
    }
}
