//! Layout propagation: the backward analysis from anchors to the values that feed them.

use laneflow_analysis::{self as engine, Backward, Demands, Func, Lattice};
use laneflow_ir::flow::{LoneFunction, Program};
use laneflow_ir::{BodyId, Op, OpRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::classify::{Rule, tile_operands};
use super::rules::Rules;
use crate::{Layout, edges};

/// An anchor's wish for the layout of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demand {
    /// The layout.
    pub layout: Layout,
    /// Whether another layout needs a conversion. If not, it only makes a memory access slower.
    pub is_firm: bool,
    /// How many loops are around the anchor.
    pub loop_depth: u8,
    /// The function and the op that ask.
    pub anchor: (BodyId, Op),
}

impl Demand {
    /// A total order, so that no join depends on the order of visits.
    fn strength(&self) -> impl Ord + use<> {
        (self.is_firm, self.loop_depth, std::cmp::Reverse(self.anchor))
    }
}

/// Every layout that is asked of a value, each with its strongest demand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DemandSet(SmallVec<[Demand; 1]>);

impl DemandSet {
    /// The demands, in the order of their layouts.
    pub fn demands(&self) -> &[Demand] {
        &self.0
    }

    pub(super) fn strongest(&self) -> Option<Layout> {
        self.0.iter().max_by_key(|demand| demand.strength()).map(|demand| demand.layout)
    }

    fn insert(&mut self, demand: Demand) -> bool {
        match self.0.binary_search_by(|known| known.layout.cmp(&demand.layout)) {
            Err(position) if position == self.0.len() => self.0.push(demand),
            Ok(position) if self.0[position].strength() >= demand.strength() => return false,
            Ok(position) => self.0[position] = demand,
            Err(position) => self.0.insert(position, demand),
        }
        true
    }
}

impl Lattice for DemandSet {
    fn bottom() -> Self {
        Self::default()
    }

    fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |grew, &demand| self.insert(demand) | grew)
    }
}

pub(super) struct Propagation<'a> {
    pub rules: &'a [Rules<'a>],
    pub positions: &'a FxHashMap<BodyId, usize>,
}

impl Backward<Program<'_>> for Propagation<'_> {
    type Fact = DemandSet;

    fn unknown(&self, _: &Program<'_>, _: Func, _: engine::Value) -> DemandSet {
        DemandSet::bottom()
    }

    fn transfer(&self, program: &Program<'_>, func: Func, op: engine::Op, cx: &mut Demands<'_, DemandSet>) {
        self.rules[self.positions[&func.into()]].make_demands(func, program.op(func, op), cx);
    }
}

impl Backward<LoneFunction<'_>> for Rules<'_> {
    type Fact = DemandSet;

    fn unknown(&self, _: &LoneFunction<'_>, _: Func, _: engine::Value) -> DemandSet {
        DemandSet::bottom()
    }

    fn transfer(&self, function: &LoneFunction<'_>, func: Func, op: engine::Op, cx: &mut Demands<'_, DemandSet>) {
        self.make_demands(func, function.op(op), cx);
    }
}

impl Rules<'_> {
    fn make_demands(&self, func: Func, op: OpRef<'_>, cx: &mut Demands<'_, DemandSet>) {
        let rule = self.rule(op);
        if matches!(rule, Rule::Scalar | Rule::Source | Rule::Load) {
            return;
        }
        let Some(main) = self.main_tile(op) else { return };
        let loop_depth = edges::loop_depth(op.body, op.id);
        let own = |layout, is_firm| Demand { layout, is_firm, loop_depth, anchor: (func.into(), op.id) };

        // What is asked of the main tile, by the op itself or by those after it.
        let as_result = op.results().position(|result| result == main);
        let fixed = self
            .fixed(op, rule, main)
            .filter(|_| as_result.is_some())
            .or_else(|| self.written.operand(op.id, 0).filter(|_| rule == Rule::Scattered));
        let of_users = as_result.filter(|_| fixed.is_none()).and_then(|position| cx.results().nth(position));
        let mut asked = of_users.cloned().unwrap_or_else(DemandSet::bottom);
        if let Some(layout) = fixed {
            asked.insert(own(layout, true));
        } else if matches!(rule, Rule::Store | Rule::Scattered) {
            asked.insert(own(self.prefers(op, rule, main), false));
        }

        for (operand, value) in tile_operands(op) {
            let mut set = DemandSet::bottom();
            if let Some(layout) = self.needs(op, rule, operand, None) {
                set.insert(own(layout, true));
            } else {
                for demand in asked.demands() {
                    let layout = if value == main {
                        Some(demand.layout)
                    } else {
                        self.needs(op, rule, operand, Some(demand.layout))
                    };
                    layout.into_iter().for_each(|layout| _ = set.insert(Demand { layout, ..*demand }));
                }
            }
            cx.demand(operand, set);
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::Digit;

    #[test]
    fn demand_sets_are_a_lattice() {
        let demands = [(0, false, 0, 0), (0, true, 0, 1), (0, true, 0, 2), (1, false, 2, 3), (1, true, 1, 3)];
        let demands = demands.map(|(dim, is_firm, loop_depth, op)| {
            let layout = Layout::new([Digit::along(dim, 16, 1)]);
            DemandSet([Demand { layout, is_firm, loop_depth, anchor: (BodyId::new(0), Op::new(op)) }].into())
        });
        assert_eq!(engine::check_laws(&demands), Ok(()));
    }
}
