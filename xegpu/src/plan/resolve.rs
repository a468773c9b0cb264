//! Giving a user the layout that it needs, when the value has another.
//!
//! The second version of a value is made right after the first. So it is made as seldom, and a repeated load sees the
//! same memory.

use laneflow_ir::{Body, Def, NewOp, Op, Point, Value};
use rustc_hash::FxHashMap;

use super::classify::Rule;
use super::owners::Cost;
use super::tiles::Plan;
use super::written::result_attr_name;
use crate::{Access, Layout, edges, ops};

/// How far back along its operands a value is recomputed.
const RECOMPUTE_DEPTH: u32 = 6;

/// A second version of a value, and the first op that needed it.
pub(crate) struct Version {
    pub of: Value,
    pub user: Op,
    pub layout: Layout,
    pub is_recomputed: bool,
    pub cost: Cost,
}

struct Resolver<'a, 'b> {
    plan: &'b mut Plan<'a>,
    body: &'b mut Body,
    versions: FxHashMap<(Value, Layout), Value>,
    made: Vec<Version>,
}

impl Plan<'_> {
    /// Rewrites the function so that every op gets its operands in the layouts that it needs.
    pub fn resolve_conflicts(&mut self, body: &mut Body) -> Vec<Version> {
        let ops: Vec<Op> = body.walk().collect();
        let mut resolver = Resolver { plan: self, body, versions: FxHashMap::default(), made: Vec::new() };
        ops.into_iter().for_each(|op| resolver.feed(op, RECOMPUTE_DEPTH));
        let Resolver { versions, made, .. } = resolver;
        let mut replaced: Vec<Op> = versions.keys().filter_map(|&(value, _)| body.defining_op(value)).collect();
        replaced.sort_unstable();
        for &op in replaced.iter().rev() {
            if body.block_of(op).is_some() && laneflow_ir::rewrite::is_dead(self.rules.cx, body, op) {
                body.erase(op);
            }
        }
        made
    }
}

impl Resolver<'_, '_> {
    /// The layout that an op needs an operand in, if its main tile has `main`.
    fn needed(&self, op: Op, operand: usize, main: Option<Layout>) -> Option<Layout> {
        let rules = &self.plan.rules;
        let view = self.body.op(rules.cx, op);
        self.plan.layout(view.operand(operand))?;
        match rules.rule(view) {
            Rule::Control => self.plan.layout(edges::receiver(self.body, op, operand)?),
            rule => rules.needs(view, rule, operand, main),
        }
    }

    fn feed(&mut self, op: Op, depth: u32) {
        let cx = self.plan.rules.cx;
        if self.plan.rules.rule(self.body.op(cx, op)) == Rule::Scalar {
            return;
        }
        for operand in 0..self.body.operands(op).len() {
            let value = self.body.operands(op)[operand];
            let Some(given) = self.plan.layout(value) else { continue };
            let main = self.plan.rules.main_tile(self.body.op(cx, op)).and_then(|main| self.plan.layout(main));
            if let Some(needed) = self.needed(op, operand, main).filter(|needed| !needed.agrees_with(&given)) {
                let version = self.version(value, needed, op, depth);
                self.body.set_operand(op, operand, version);
            }
        }
    }

    fn conversion_cost(&self, value: Value, to: &Layout) -> Cost {
        let (from, shape) = self.plan.tile(value);
        if self.versions.contains_key(&(value, *to)) {
            0
        } else {
            self.plan.rules.owners.conversion_cost(shape, &from, to)
        }
    }

    /// What it costs to run a value's op again for another layout, if that is possible.
    fn recompute_cost(&self, value: Value, to: &Layout, depth: u32) -> Option<Cost> {
        let rules = &self.plan.rules;
        let shape = self.plan.shape(value);
        let op = self.body.op(rules.cx, self.body.defining_op(value).filter(|_| depth > 0)?);
        let own = match rules.rule(op) {
            Rule::Source => 0,
            Rule::Load if rules.written.values[value].is_none() => rules.owners.access_cost(
                Access::Load,
                rules.cx.bit_width(rules.cx.element(op.result_type()))?,
                shape,
                to,
            ),
            Rule::Reindex | Rule::Bitcast if rules.needs(op, rules.rule(op), 0, Some(*to)).is_some() => 0,
            Rule::Local if op.results().len() == 1 && rules.declared(op.id).is_none() => to.registers(shape) as Cost,
            _ => return None,
        };
        let feeding = |(operand, &source): (usize, &Value)| {
            let needed = self.needed(op.id, operand, Some(*to))?;
            let converted = Some(self.conversion_cost(source, &needed)).filter(|&cost| cost > 0)?;
            Some(
                self.recompute_cost(source, &needed, depth - 1)
                    .map_or(converted, |recomputed| recomputed.min(converted)),
            )
        };
        Some(own + op.operands().iter().enumerate().filter_map(feeding).sum::<Cost>())
    }

    fn version(&mut self, value: Value, to: Layout, user: Op, depth: u32) -> Value {
        if let Some(&known) = self.versions.get(&(value, to)) {
            return known;
        }
        let cx = self.plan.rules.cx;
        let ty = self.body.ty(value);
        let (from, shape) = self.plan.tile(value);
        let converting = self.conversion_cost(value, &to);
        let recomputing = self.recompute_cost(value, &to, depth).filter(|&cost| cost <= converting);
        let recomputes = recomputing.is_some();
        let cost = recomputing.unwrap_or(converting);
        self.made.push(Version { of: value, user, layout: to, is_recomputed: recomputes, cost });
        let attr = |layout: Layout| layout.to_attr(cx, self.plan.rules.owners.level(), shape);
        let new = match self.body.defining_op(value).filter(|_| recomputes) {
            Some(op) => {
                let attrs = cx.with_entry(self.body.attrs(op), &result_attr_name(0), None);
                NewOp::mapped(self.body, op, |operand| operand).attrs(attrs)
            }
            None => ops::ConvertLayout::new(value, attr(from), attr(to)).op(cx),
        };
        let point: Point = match self.body.value_def(value) {
            Def::Result(op) => self.body.after(op),
            Def::Argument(block) => self.body.start(block),
        };
        let op = self.body.create(&new.result(ty), self.body.value_loc(value));
        self.body.place(op, point);
        let version = self.body.result(op, 0);
        self.body.set_name(version, self.body.name(value));
        self.plan.set(version, to, ty);
        self.versions.insert((value, to), version);
        if recomputes {
            self.feed(op, depth - 1);
        }
        version
    }
}
