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
mod signatures;

use cranelift_entity::SecondaryMap;
use laneflow_analysis::{Func, Solution, Solver};
use laneflow_ir::flow::{LoneFunction, Program};
use laneflow_ir::{Body, BodyId, Context, Module, Result, Type, Value};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use demands::Demand;
pub(crate) use demands::DemandSet;
pub(crate) use owners::{MAX_REGISTERS, Owners, matrix_instruction};
pub(crate) use rules::{MAX_TILE, Rule, Rules};
pub(crate) use signatures::{Signature, Signatures};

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

    /// Layouts of a bitcast's source and result in which no element changes owner, as near to their own as can be.
    pub fn bitcast_layouts(&self, source: Value, result: Value) -> (Layout, Layout) {
        let ((given, from), (wanted, to)) = (self.tile(source), self.tile(result));
        let last = from.len() - 1;
        let rescale = |layout: Layout| Some((layout, layout.rescaled(last, from[last], to[last])?));
        let whole = self.rules.owners.replicated();
        rescale(given).or_else(|| rescale(wanted.rescaled(last, to[last], from[last])?)).unwrap_or((whole, whole))
    }

    pub fn set(&mut self, value: Value, layout: Layout, ty: Type) {
        self.tiles[value] = Some((layout, ty));
    }

    /// Rewrites the function so that every op gets its operands in the layouts that it needs.
    pub fn resolve_conflicts(&mut self, body: &mut Body) -> Vec<resolve::Version> {
        resolve::conflicts(self, body)
    }
}

/// The plans of some functions, and the demands that they rest on.
pub(crate) struct Planned<'a> {
    pub plans: Vec<Plan<'a>>,
    pub demands: Solution<DemandSet>,
}

/// Plans a normalized function that passes no tile to or from another.
pub(crate) fn plan_alone<'a>(cx: &'a Context, body: &Body, owners: Owners<'a>) -> Result<Plan<'a>> {
    let rules = Rules::new(cx, body, owners)?;
    if let Some(tiles) = choose::fixed_layouts(&rules, body) {
        return Ok(Plan { rules, tiles });
    }
    let demands = Solver::new(&LoneFunction { cx, body }).serial().backward(&rules);
    Ok(choose::layouts(rules, body, demands.facts(Func(0))))
}

/// Plans some normalized functions, each for its own owners. Changes nothing.
pub(crate) fn plan<'a>(
    cx: &'a Context,
    module: &Module,
    functions: &[(BodyId, Owners<'a>)],
    given: &Signatures<'_>,
) -> Result<Planned<'a>> {
    let ids: Vec<BodyId> = functions.iter().map(|&(id, _)| id).collect();
    let positions: FxHashMap<BodyId, usize> = ids.iter().copied().zip(0..).collect();
    let mut rules = module.map_each(&ids, |id, body| Rules::new(cx, body, functions[positions[&id]].1))?;

    let program = Program::new(cx, module)?;
    let analysis = demands::Propagation { rules: &rules, positions: &positions };
    let solved: Vec<Func> = ids.iter().map(|&id| id.into()).collect();
    let demands = Solver::new(&program).only(&solved).backward(&analysis);
    signatures::Linker { program: &program, ids: &ids, demands: &demands, given }.link(&positions, &mut rules);

    let choose = |(rules, &id): (Rules<'a>, &BodyId)| choose::layouts(rules, &module[id], demands.facts(id.into()));
    Ok(Planned { plans: rules.into_par_iter().zip(&ids).map(choose).collect(), demands })
}
