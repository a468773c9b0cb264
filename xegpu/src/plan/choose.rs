//! Choosing one layout for each tile.
//!
//! A forward pass decides the tiles that stem from a fixed layout, weighing what their operands offer against what
//! their users demand. The rest, such as loads, constants and what is computed from those alone, can be made in any
//! layout: a backward pass gives each the one that its most frequent user needs.

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_ir::dialects::vector;
use laneflow_ir::{Body, Op, OpRef, Result, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::classify::{Rule, is_tile, tile_operands};
use super::demands::{Demand, DemandSet};
use super::owners::Cost;
use super::rules::Rules;
use super::tiles::{Plan, Tiles};
use crate::{Layout, edges};

/// A second pass lets a loop's arguments follow what it yields, and a third those of the loops around it.
const MAX_PASSES: usize = 3;
/// How many of the layouts already chosen a broadcast considers growing into.
const REMEMBERED: usize = 8;

type Layouts = SmallVec<[Layout; 4]>;

/// A tile that control hands on.
struct Arrival {
    edge: Use,
    layout: Layout,
    frequency: Cost,
}

/// What the most frequent user of an undecided tile needs.
#[derive(Clone, Copy)]
struct Wish {
    layout: Layout,
    frequency: Cost,
}

/// A loop is taken to run eight times.
fn frequency(loop_depth: u8) -> Cost {
    1 << (3 * loop_depth)
}

fn frequency_of(op: OpRef<'_>) -> Cost {
    frequency(edges::loop_depth(op.body, op.id))
}

struct Chooser<'a, 'b> {
    rules: &'b Rules<'a>,
    body: &'b Body,
    demands: &'b [DemandSet],
    /// By representative.
    chosen: SecondaryMap<Value, Option<Layout>>,
    /// What control hands on to each representative.
    arriving: FxHashMap<Value, SmallVec<[Arrival; 2]>>,
    recent: Vec<Layout>,
    wanted: FxHashMap<Value, Wish>,
}

/// The layout and type of each tile if there is nothing to choose, as after an earlier propagation.
pub(super) fn fixed_layouts(rules: &Rules<'_>, body: &Body) -> Option<Tiles> {
    let mut tiles = Tiles::new();
    for op in std::iter::once(body.root()).chain(body.walk()).map(|op| body.op(rules.cx, op)) {
        let rule = rules.rule(op);
        if rule == Rule::Scalar {
            continue;
        }
        if ties_results(rules, op, rule) {
            return None;
        }
        for tile in edges::defined_values(body, op.id).filter(|&value| is_tile(op, value)) {
            let result = Some(edges::representative(body, tile)).filter(|&value| body.defining_op(value).is_some())?;
            let layout = rules.fixed(op, rule, result)?;
            tiles.resize(body.value_count());
            tiles[tile] = Some((layout, body.ty(tile)));
        }
    }
    Some(tiles)
}

/// Whether an op cannot give each of its results in any layout, even a written one.
fn ties_results(rules: &Rules<'_>, op: OpRef<'_>, rule: Rule) -> bool {
    rule == Rule::Local && (op.results().len() > 1 || rules.declared(op.id).is_some())
}

pub(super) fn layouts<'a>(rules: Rules<'a>, body: &Body, demands: &[DemandSet]) -> Result<Plan<'a>> {
    let all = std::iter::once(body.root()).chain(body.walk());
    let ops: Vec<Op> = all.filter(|&op| rules.rule(body.op(rules.cx, op)) != Rule::Scalar).collect();
    let mut chooser = Chooser {
        rules: &rules,
        body,
        demands,
        chosen: SecondaryMap::with_capacity(body.value_count()),
        arriving: FxHashMap::default(),
        recent: Vec::new(),
        wanted: FxHashMap::default(),
    };
    chooser.chosen.resize(body.value_count());
    for _ in 0..MAX_PASSES {
        if !ops.iter().fold(false, |again, &op| chooser.decide(body.op(rules.cx, op)) | again) {
            break;
        }
    }
    ops.iter().rev().for_each(|&op| chooser.complete(body.op(rules.cx, op)));
    let mut tiles = Tiles::with_capacity(body.value_count());
    tiles.resize(body.value_count());
    for value in ops.iter().flat_map(|&op| edges::defined_values(body, op)) {
        tiles[value] = chooser.shape(value).map(|_| (chooser.settle(value), body.ty(value)));
    }
    Plan::new(rules, tiles, body)
}

impl<'a, 'b> Chooser<'a, 'b> {
    fn shape(&self, value: Value) -> Option<&'a [i64]> {
        self.rules.cx.vector_shape(self.body.ty(value))
    }

    fn tile_shape(&self, tile: Value) -> &'a [i64] {
        self.shape(tile).expect("a tile is a vector")
    }

    fn layout(&self, value: Value) -> Option<Layout> {
        self.chosen[edges::representative(self.body, value)]
    }

    /// The demands on a representative, and on the loop argument that it stands for.
    fn demands_on(&self, value: Value) -> impl Iterator<Item = &'b Demand> + Clone + use<'b> {
        let Self { body, demands, .. } = *self;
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
        let shape = self.shape(value)?;
        let demands = self.demands_on(value);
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
            return tile_operands(op).fold(false, |again, (operand, value)| self.arrive(op, operand, value) | again);
        }
        // The blocks after a function's first are reached by branches, which decide their arguments.
        let arguments = self.body.regions(op.id).iter().flat_map(|&region| self.body.blocks(region).first());
        for value in arguments.flat_map(|&entry| op.body.arguments(entry)).copied().chain(op.results()) {
            if self.shape(value).is_some() {
                self.chosen[value] = self.rules.fixed(op, rule, value).or_else(|| self.derive(op, rule, value));
                self.remember(self.chosen[value]);
            }
        }
        if ties_results(self.rules, op, rule) {
            self.tie(op);
        }
        false
    }

    /// Gives the results of an op that [ties](ties_results) them the layouts that go with that of its main tile.
    fn tie(&mut self, op: OpRef<'b>) {
        let main = op.results().find(|&result| is_tile(op, result)).and_then(|main| self.chosen[main]);
        for (position, result) in op.results().enumerate().filter(|&(_, result)| is_tile(op, result)) {
            self.chosen[result] = main.and_then(|main| self.rules.gives(op, position, main));
        }
    }

    fn remember(&mut self, layout: Option<Layout>) {
        let is_new = |layout: &Layout| !layout.has_copies() && !self.recent.contains(layout) && layout.is_simple();
        if let Some(layout) = layout.filter(is_new) {
            self.recent.truncate(REMEMBERED - 1);
            self.recent.insert(0, layout);
        }
    }

    fn arrive(&mut self, op: OpRef<'b>, operand: usize, value: Value) -> bool {
        let Some(receiver) = edges::receiver(self.body, op.id, operand) else { return false };
        let edge = self.body.operand_use(op.id, operand);
        let arrival = self.layout(value).map(|layout| Arrival { edge, layout, frequency: frequency_of(op) });
        let arriving = self.arriving.entry(receiver).or_default();
        arriving.retain(|earlier| earlier.edge != edge);
        arriving.extend(arrival);

        let arriving = &self.arriving[&receiver];
        let shape = self.tile_shape(value);
        let offered: Layouts = arriving.iter().map(|arrival| arrival.layout).collect();
        let making = |to: &Layout| {
            let cost = |from: &Arrival| from.frequency * self.rules.owners.conversion_cost(shape, &from.layout, to);
            arriving.iter().map(cost).sum()
        };
        let is_free = offered.is_empty() && self.demands_on(receiver).all(|demand| !demand.is_firm);
        let layout = self.rules.written.values[receiver]
            .or_else(|| if is_free { None } else { self.cheapest(receiver, &offered, making) });
        std::mem::replace(&mut self.chosen[receiver], layout) != layout && self.body.regions(op.id).is_empty()
    }

    /// The layout of an operand as the forward pass sees it. A reduction cannot leave that of its source open.
    fn given(&self, rule: Rule, operand: usize, value: Value) -> Option<Layout> {
        let assumed = || match self.demands_on(value).find(|demand| demand.is_firm) {
            Some(demand) => demand.layout,
            None => self.rules.owners.default_layout(self.tile_shape(value)),
        };
        self.layout(value).or_else(|| (rule == Rule::Reduce && operand == 0).then(assumed))
    }

    /// The layout of a result that follows from the operands that are decided, if any is.
    fn derive(&self, op: OpRef<'b>, rule: Rule, value: Value) -> Option<Layout> {
        let rules = self.rules;
        let shape = self.shape(value)?;
        let given = tile_operands(op).filter_map(|(operand, value)| Some((operand, self.given(rule, operand, value)?)));
        let given: SmallVec<[_; 3]> = given.collect();
        if given.is_empty() {
            return None;
        }
        let mut offered: Layouts =
            given.iter().filter_map(|&(operand, layout)| rules.offers(op, rule, operand, layout)).collect();
        // An operand says nothing of the dimensions that it lacks.
        let may_grow = op.is(&vector::BROADCAST) || rules.declared(op.id).is_some();
        if may_grow || offered.is_empty() {
            offered.extend(self.recent.iter().filter(|layout| layout.fits(shape)).map(|layout| layout.fitted(shape)));
            offered.push(rules.owners.default_layout(shape));
        }
        let feeding = |to: &Layout, operand: usize, from: &Layout| match rules.needs(op, rule, operand, Some(*to)) {
            Some(needed) => rules.owners.conversion_cost(self.tile_shape(op.operand(operand)), from, &needed),
            None => {
                // The op converts for itself.
                let made = rules.offers(op, rule, operand, *from).unwrap_or(rules.everywhere);
                rules.owners.conversion_cost(shape, &made, to)
            }
        };
        let often = frequency_of(op);
        self.cheapest(value, &offered, |to| {
            let operands: Cost = given.iter().map(|(operand, from)| feeding(to, *operand, from)).sum();
            often * (to.registers(shape) as Cost + operands)
        })
    }

    /// The layout of a tile, decided now if it is still open.
    fn settle(&mut self, value: Value) -> Layout {
        let value = edges::representative(self.body, value);
        let layout = self.chosen[value]
            .or_else(|| self.wanted.get(&value).map(|wish| wish.layout))
            .or_else(|| self.cheapest(value, &[], |_| 0))
            .unwrap_or_else(|| self.rules.owners.default_layout(self.tile_shape(value)));
        *self.chosen[value].insert(layout)
    }

    /// The layout in which an op has its main tile, if that is a result or the op is a scattered access.
    fn settle_main(&mut self, op: OpRef<'b>, rule: Rule) -> Option<Layout> {
        let main = self.rules.main_tile(op)?;
        if rule == Rule::Scattered {
            if self.demands_on(main).next().is_none() {
                self.wanted.entry(main).or_insert(Wish { layout: self.rules.prefers(op, rule, main), frequency: 0 });
            }
            return Some(self.rules.written.operand(op.id, 0).unwrap_or_else(|| self.settle(main)));
        }
        if self.body.defining_op(main) != Some(op.id) {
            return None;
        }
        if ties_results(self.rules, op, rule) {
            self.settle(main);
            self.tie(op);
        }
        Some(self.settle(main))
    }

    /// The backward step.
    fn complete(&mut self, op: OpRef<'b>) {
        let rule = self.rules.rule(op);
        let main = self.settle_main(op, rule);
        for (operand, value) in tile_operands(op) {
            let needed = match edges::receiver(self.body, op.id, operand) {
                Some(receiver) => Some(self.settle(receiver)),
                None if self.layout(value).is_some() => None,
                None => self.rules.needs(op, rule, operand, main).or_else(|| self.given(rule, operand, value)),
            };
            if let Some(layout) = needed.filter(|_| self.layout(value).is_none()) {
                let wish = Wish { layout, frequency: frequency_of(op) };
                let strongest = self.wanted.entry(edges::representative(self.body, value)).or_insert(wish);
                if wish.frequency >= strongest.frequency {
                    *strongest = wish;
                }
            }
        }
    }
}
