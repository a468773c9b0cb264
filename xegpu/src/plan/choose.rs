//! Choosing one layout for each tile.
//!
//! A forward pass decides the tiles that stem from a fixed layout, weighing what their operands offer against what
//! their users demand. The rest, such as loads, constants and what is computed from those alone, can be made in any
//! layout: a backward pass gives each the one that its most frequent user needs.

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_ir::dialects::vector;
use laneflow_ir::{Body, Op, OpRef, Type, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::owners::Cost;
use super::{Demand, DemandSet, Plan, Rule, Rules};
use crate::{Layout, edges};

/// A second pass lets a loop's arguments follow what it yields, and a third those of the loops around it.
const MAX_PASSES: usize = 3;
/// How many of the layouts already chosen a broadcast considers growing into.
const REMEMBERED: usize = 8;

type Layouts = SmallVec<[Layout; 4]>;
/// An edge of control flow, the layout that comes along it, and how often.
type Arrival = (Use, Layout, Cost);

/// A loop is taken to run eight times.
fn frequency(loop_depth: u8) -> Cost {
    1 << (3 * loop_depth)
}

struct Chooser<'a, 'b> {
    rules: &'b Rules<'a>,
    body: &'b Body,
    demands: &'b [DemandSet],
    /// By representative.
    chosen: SecondaryMap<Value, Option<Layout>>,
    /// What control hands on to each representative, and how often.
    arriving: FxHashMap<Value, SmallVec<[Arrival; 2]>>,
    recent: Vec<Layout>,
    /// What the users of an undecided tile need, and how urgently.
    wanted: FxHashMap<Value, (Cost, Layout)>,
}

/// The layout and type of each tile if there is nothing to choose, as after an earlier propagation.
pub(super) fn fixed_layouts(rules: &Rules<'_>, body: &Body) -> Option<SecondaryMap<Value, Option<(Layout, Type)>>> {
    let mut tiles = SecondaryMap::new();
    for op in std::iter::once(body.root()).chain(body.walk()).map(|op| body.op(rules.cx, op)) {
        let rule = rules.rule(op);
        if rule == Rule::Scalar {
            continue;
        }
        for tile in edges::defined_values(body, op.id).filter(|&value| rules.cx.vector_shape(body.ty(value)).is_some())
        {
            let result = Some(edges::representative(body, tile)).filter(|&value| body.defining_op(value).is_some())?;
            let layout = rules.fixed(op, rule, result)?;
            tiles.resize(body.value_count());
            tiles[tile] = Some((layout, body.ty(tile)));
        }
    }
    Some(tiles)
}

pub(super) fn layouts<'a>(rules: Rules<'a>, body: &Body, demands: &[DemandSet]) -> Plan<'a> {
    let all = std::iter::once(body.root()).chain(body.walk());
    let ops: Vec<Op> = all.filter(|&op| rules.rule(body.op(rules.cx, op)) != Rule::Scalar).collect();
    let (chosen, arriving, recent, wanted) =
        (SecondaryMap::with_capacity(body.value_count()), Default::default(), Vec::new(), Default::default());
    let mut chooser = Chooser { rules: &rules, body, demands, chosen, arriving, recent, wanted };
    chooser.chosen.resize(body.value_count());
    for _ in 0..MAX_PASSES {
        if !ops.iter().fold(false, |again, &op| chooser.decide(body.op(rules.cx, op)) | again) {
            break;
        }
    }
    ops.iter().rev().for_each(|&op| chooser.complete(body.op(rules.cx, op)));
    let mut tiles = SecondaryMap::with_capacity(body.value_count());
    tiles.resize(body.value_count());
    for value in ops.iter().flat_map(|&op| edges::defined_values(body, op)) {
        tiles[value] = chooser.shape(value).map(|_| (chooser.settle(value), body.ty(value)));
    }
    Plan { rules, tiles }
}

impl<'a, 'b> Chooser<'a, 'b> {
    fn shape(&self, value: Value) -> Option<&'a [i64]> {
        self.rules.cx.vector_shape(self.body.ty(value))
    }

    fn layout(&self, value: Value) -> Option<Layout> {
        self.chosen[edges::representative(self.body, value)]
    }

    fn tile_operands(&self, op: OpRef<'b>) -> impl Iterator<Item = (usize, Value)> + use<'b> {
        op.operands()
            .iter()
            .copied()
            .enumerate()
            .filter(move |&(_, value)| op.cx.vector_shape(op.body.ty(value)).is_some())
    }

    /// The demands on a representative, and on the loop argument that it stands for.
    fn demands_on(&self, value: Value) -> impl Iterator<Item = &'b Demand> + Clone + use<'b> {
        let (body, demands) = (self.body, self.demands);
        let argument = body.defining_op(value).filter(|&op| !body.regions(op).is_empty()).and_then(|op| {
            let arguments = body.arguments(body.region_entry(op, body.regions(op).len() - 1)?);
            let argument =
                *arguments.get((arguments.len() + body.position(value)).checked_sub(body.results(op).len())?)?;
            (edges::representative(body, argument) == value).then_some(argument)
        });
        std::iter::once(value)
            .chain(argument)
            .filter_map(move |value| demands.get(value.index()))
            .flat_map(DemandSet::demands)
    }

    /// The candidate, or the demanded layout, for which making a value and serving its users costs least.
    fn cheapest(&self, value: Value, candidates: &[Layout], making: impl Fn(&Layout) -> Cost) -> Option<Layout> {
        let (shape, demands) = (self.shape(value)?, self.demands_on(value));
        let serving =
            |layout: &Layout, demand: &Demand| match self.rules.owners.conversion_cost(shape, layout, &demand.layout) {
                0 => 0,
                conversion if demand.is_firm => conversion * frequency(demand.loop_depth),
                _ => layout.registers(shape) as Cost * frequency(demand.loop_depth),
            };
        // Demands come first, so that a tie keeps their packing.
        let all = demands.clone().map(|demand| demand.layout).chain(candidates.iter().copied());
        let first = all.clone().next()?;
        if all.clone().skip(1).all(|layout| layout == first) {
            return Some(first);
        }
        let cost =
            |layout: &Layout| making(layout) + demands.clone().map(|demand| serving(layout, demand)).sum::<Cost>();
        all.min_by_key(|layout| (!self.rules.owners.can_hold(shape, layout), cost(layout)))
    }

    /// The forward step. Returns whether it changed a layout that earlier ops may have seen.
    fn decide(&mut self, op: OpRef<'b>) -> bool {
        let rule = self.rules.rule(op);
        if rule == Rule::Control {
            return self
                .tile_operands(op)
                .fold(false, |again, (operand, value)| self.arrive(op, operand, value) | again);
        }
        // The blocks after a function's first are reached by branches, which decide their arguments.
        let arguments = self.body.regions(op.id).iter().flat_map(|&region| self.body.blocks(region).first());
        for value in arguments.flat_map(|&entry| op.body.arguments(entry)).copied().chain(op.results()) {
            if self.shape(value).is_some() {
                self.chosen[value] = self.rules.fixed(op, rule, value).or_else(|| self.derive(op, rule, value));
                self.remember(self.chosen[value]);
            }
        }
        false
    }

    fn remember(&mut self, layout: Option<Layout>) {
        if let Some(layout) = layout.filter(|layout| !layout.has_copies() && !self.recent.contains(layout)) {
            self.recent.truncate(REMEMBERED - 1);
            self.recent.insert(0, layout);
        }
    }

    fn arrive(&mut self, op: OpRef<'b>, operand: usize, value: Value) -> bool {
        let Some(receiver) = edges::receiver(self.body, op.id, operand) else { return false };
        let (used, layout) = (self.body.operand_use(op.id, operand), self.layout(value));
        let arriving = self.arriving.entry(receiver).or_default();
        arriving.retain(|edge| edge.0 != used);
        arriving.extend(layout.map(|layout| (used, layout, frequency(edges::loop_depth(op.body, op.id)))));
        let (arriving, shape) = (&self.arriving[&receiver], self.shape(value).unwrap_or_default());
        let offered: Layouts = arriving.iter().map(|edge| edge.1).collect();
        let making = |to: &Layout| {
            arriving.iter().map(|(_, from, often)| often * self.rules.owners.conversion_cost(shape, from, to)).sum()
        };
        let is_free = offered.is_empty() && self.demands_on(receiver).all(|demand| !demand.is_firm);
        let layout = self.rules.pins.values[receiver]
            .or_else(|| if is_free { None } else { self.cheapest(receiver, &offered, making) });
        std::mem::replace(&mut self.chosen[receiver], layout) != layout && self.body.regions(op.id).is_empty()
    }

    /// The layout of an operand as the forward pass sees it. A reduction cannot leave that of its source open.
    fn given(&self, rule: Rule, operand: usize, value: Value) -> Option<Layout> {
        let assumed = || {
            self.demands_on(value).find(|demand| demand.is_firm).map_or_else(
                || self.rules.owners.default_layout(self.shape(value).unwrap_or_default()),
                |demand| demand.layout,
            )
        };
        self.layout(value).or_else(|| (rule == Rule::Reduce && operand == 0).then(assumed))
    }

    fn derive(&self, op: OpRef<'b>, rule: Rule, value: Value) -> Option<Layout> {
        let (rules, shape) = (self.rules, self.shape(value)?);
        let given =
            self.tile_operands(op).filter_map(|(operand, value)| Some((operand, self.given(rule, operand, value)?)));
        let given: SmallVec<[_; 3]> = given.collect();
        if given.is_empty() {
            return None;
        }
        let mut offered: Layouts =
            given.iter().filter_map(|&(operand, layout)| rules.offers(op, rule, operand, layout)).collect();
        if op.is(&vector::BROADCAST) || offered.is_empty() {
            offered.extend(
                self.recent
                    .iter()
                    .copied()
                    .filter(|layout| layout.fits(shape))
                    .map(|layout| layout.fitted(shape))
                    .chain([rules.owners.default_layout(shape)]),
            );
        }
        let feeding = |to: &Layout, operand: usize, from: &Layout| match rules.needs(op, rule, operand, Some(*to)) {
            Some(needed) => {
                rules.owners.conversion_cost(self.shape(op.operand(operand)).unwrap_or_default(), from, &needed)
            }
            None => rules.owners.conversion_cost(
                shape,
                &rules.offers(op, rule, operand, *from).unwrap_or_else(|| rules.owners.replicated()),
                to,
            ),
        };
        let often = frequency(edges::loop_depth(op.body, op.id));
        self.cheapest(value, &offered, |to| {
            often
                * (to.registers(shape) as Cost
                    + given.iter().map(|(operand, from)| feeding(to, *operand, from)).sum::<Cost>())
        })
    }

    /// The layout of a tile, decided now if it is still open.
    fn settle(&mut self, value: Value) -> Layout {
        let value = edges::representative(self.body, value);
        let layout = self.chosen[value]
            .or_else(|| self.wanted.get(&value).map(|wanted| wanted.1))
            .or_else(|| self.cheapest(value, &[], |_| 0));
        *self.chosen[value].insert(layout.unwrap_or_else(|| {
            self.rules.owners.default_layout(self.rules.cx.vector_shape(self.body.ty(value)).unwrap_or_default())
        }))
    }

    /// The backward step.
    fn complete(&mut self, op: OpRef<'b>) {
        let rule = self.rules.rule(op);
        let has_lead = |lead: &Value| rule == Rule::Scattered || op.results().next() == Some(*lead);
        let lead = self.rules.lead(op).filter(has_lead).map(|lead| {
            let pinned = self.rules.pins.operands.get(&(op.id, 0)).copied().filter(|_| rule == Rule::Scattered);
            if rule == Rule::Scattered && self.demands_on(lead).next().is_none() {
                self.wanted.entry(lead).or_insert((0, self.rules.prefers(op, rule, lead)));
            }
            pinned.unwrap_or_else(|| self.settle(lead))
        });
        for (operand, value) in self.tile_operands(op) {
            let needed = match edges::receiver(self.body, op.id, operand) {
                Some(receiver) => Some(self.settle(receiver)),
                None if self.layout(value).is_some() => None,
                None => self.rules.needs(op, rule, operand, lead).or_else(|| self.given(rule, operand, value)),
            };
            if let Some(layout) = needed.filter(|_| self.layout(value).is_none()) {
                let often = frequency(edges::loop_depth(op.body, op.id));
                let wanted = self.wanted.entry(edges::representative(self.body, value)).or_insert((0, layout));
                *wanted = if often >= wanted.0 { (often, layout) } else { *wanted };
            }
        }
    }
}
