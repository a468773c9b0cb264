//! Deciding the layouts in which private functions take and return tiles, so that each function can be planned alone.

use cranelift_entity::EntityRef;
use laneflow_analysis::{Lattice, Solution};
use laneflow_ir::dialects::keys;
use laneflow_ir::flow::Program;
use laneflow_ir::row::Control;
use laneflow_ir::{BodyId, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::demands::DemandSet;
use super::owners::Owners;
use super::rules::Rules;
use crate::Layout;

/// The layouts in which a function takes and returns tiles; `None` for other values.
pub(crate) struct Signature {
    pub taken: Vec<Option<Layout>>,
    pub returned: Vec<Option<Layout>>,
}

/// The functions whose signatures are given.
pub(crate) type Signatures<'a> = FxHashMap<BodyId, &'a Signature>;

pub(super) struct Linker<'a> {
    pub program: &'a Program<'a>,
    pub ids: &'a [BodyId],
    pub demands: &'a Solution<DemandSet>,
    pub given: &'a Signatures<'a>,
}

/// A call, and the position of its function among those being planned.
type Call = (usize, Op);

impl Linker<'_> {
    pub fn link(&self, positions: &FxHashMap<BodyId, usize>, rules: &mut [Rules<'_>]) {
        let Program { cx, module, .. } = *self.program;
        let mut calls: Vec<Vec<Call>> = vec![Vec::new(); self.ids.len()];
        for (caller, &id) in self.ids.iter().enumerate() {
            for &call in &rules[caller].calls {
                if let Some(&callee) =
                    self.program.symbols().callee(cx, module, id, call).and_then(|callee| positions.get(&callee))
                {
                    calls[callee].push((caller, call));
                }
            }
        }
        for (callee, calls) in calls.iter().enumerate() {
            let body = &module[self.ids[callee]];
            let inferred = self.infer(callee, calls, rules[callee].owners);
            let Some(Signature { taken, returned }) = self.given.get(&self.ids[callee]).copied().or(inferred.as_ref())
            else {
                continue;
            };
            let parameters = body.entry().map_or(&[][..], |entry| body.arguments(entry));
            rules[callee].link(body.root(), [], parameters.iter().copied().zip(taken.iter().copied()));
            for op in body.walk().filter(|&op| body.def(op).control == Control::Return) {
                rules[callee].link(op, returned.iter().copied(), []);
            }
            for &(caller, call) in calls {
                rules[caller].link(
                    call,
                    taken.iter().copied(),
                    module[self.ids[caller]].results(call).zip(returned.iter().copied()),
                );
            }
        }
    }

    /// Each tile passes in the layout that is demanded of it most strongly. `None` if the signature must stay.
    fn infer(&self, callee: usize, calls: &[Call], owners: Owners<'_>) -> Option<Signature> {
        let Program { cx, module, .. } = *self.program;
        let root = module.root(cx, self.ids[callee]);
        let (inputs, outputs) = cx.signature(root.get(keys::FUNCTION_TYPE)?)?;
        if !root.is_private() || inputs.iter().chain(outputs).all(|&ty| cx.vector_shape(ty).is_none()) {
            return None;
        }
        let best = |ty: Type, values: &mut dyn Iterator<Item = (usize, Value)>| {
            let mut all = DemandSet::bottom();
            values
                .filter_map(|(function, value)| self.demands.facts(self.ids[function].into()).get(value.index()))
                .for_each(|set| _ = all.join(set));
            cx.vector_shape(ty).map(|shape| all.strongest().unwrap_or_else(|| owners.default_layout(shape)))
        };
        let parameters = root.body.arguments(root.body.entry()?);
        let results = |position| {
            calls.iter().map(move |&(caller, call)| (caller, module[self.ids[caller]].result(call, position)))
        };
        Some(Signature {
            taken: inputs
                .iter()
                .zip(parameters)
                .map(|(&ty, &value)| best(ty, &mut std::iter::once((callee, value))))
                .collect(),
            returned: outputs.iter().enumerate().map(|(position, &ty)| best(ty, &mut results(position))).collect(),
        })
    }
}
