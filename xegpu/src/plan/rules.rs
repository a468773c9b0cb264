//! How each op relates the layouts of its operands and results.

use laneflow_ir::dialects::{arith, ub, vector};
use laneflow_ir::row::{Control, Traits};
use laneflow_ir::{Body, Context, Op, OpRef, Result, Signedness, TypeKind, Value};
use rustc_hash::FxHashSet;

use super::Owners;
use super::pins::Pins;
use crate::reindex::{Reindex, kept_dims, reduced_layout};
use crate::{Layout, edges, ops};

/// The most elements in a tile.
pub(crate) const MAX_TILE: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// It has no tile as an operand or a result.
    Scalar,
    /// It makes a tile from scalars, in any layout.
    Source,
    Elementwise,
    /// See [`Reindex`].
    Reindex,
    Bitcast,
    Reduce,
    Product,
    Convert,
    /// It reads a block, into any layout.
    Load,
    /// It writes a block, from any layout.
    Store,
    /// It touches a chunk at each of a tile of offsets.
    Scattered,
    /// It hands tiles on to values of the same function.
    Control,
    /// It is a function, or a call or return, that takes or gives each owner's share only.
    Linked,
    /// Nothing is known of it, so each owner runs it on whole tiles.
    Opaque,
}

/// The rules of one function.
pub(crate) struct Rules<'a> {
    pub cx: &'a Context,
    pub owners: Owners<'a>,
    pub(super) pins: Pins,
    pub(super) calls: Vec<Op>,
    /// By op, for those that there were at the start.
    known: Vec<Rule>,
    linked: FxHashSet<Op>,
}

fn classify(op: OpRef<'_>) -> Rule {
    let (def, body) = (op.def(), op.body);
    let is_tile = |value: Value| op.cx.vector_shape(body.ty(value)).is_some();
    let any_of = |rows: &[&laneflow_ir::OpDef]| rows.contains(&def);
    let takes_tiles = op.operands().iter().copied().any(is_tile);
    if !takes_tiles && !edges::defined_values(body, op.id).any(is_tile) {
        Rule::Scalar
    } else if def.has(Traits::ELEMENTWISE) || def == &vector::FMA {
        Rule::Elementwise
    } else if def == &ops::DPAS {
        Rule::Product
    } else if any_of(&[&ops::LOAD_ND, &ops::LOAD_MATRIX]) {
        Rule::Load
    } else if any_of(&[&ops::STORE_ND, &ops::STORE_MATRIX]) {
        Rule::Store
    } else if any_of(&[&arith::CONSTANT, &ub::POISON, &vector::STEP, &vector::CREATE_MASK, &vector::CONSTANT_MASK])
        || def == &vector::BROADCAST && !takes_tiles
    {
        Rule::Source
    } else if any_of(&[&ops::LOAD, &ops::STORE, &ops::PREFETCH, &ops::ATOMIC_RMW, &ops::CREATE_TDESC]) {
        Rule::Scattered
    } else if any_of(&[&vector::MULTI_REDUCTION, &vector::REDUCTION]) {
        Rule::Reduce
    } else if def == &vector::BITCAST && op.cx.shape(op.result_type()).is_some_and(|shape| !shape.is_empty()) {
        Rule::Bitcast
    } else if def == &ops::CONVERT_LAYOUT {
        Rule::Convert
    } else if Reindex::describes(op) {
        Rule::Reindex
    } else {
        let is_known_parent = || op.parent().is_some_and(|parent| parent.def().control != Control::None);
        match def.control {
            Control::None | Control::Function | Control::Call | Control::Return => Rule::Opaque,
            Control::Yield if !is_known_parent() => Rule::Opaque,
            _ => Rule::Control,
        }
    }
}

/// Partial results are combined with `arith` ops, which take no integer that has a sign.
fn check_combined(reduction: OpRef<'_>) -> Result<()> {
    let (cx, element) = (reduction.cx, reduction.cx.element(reduction.result_type()));
    let has_sign = matches!(cx[element], TypeKind::Int(_, Signedness::Signed | Signedness::Unsigned));
    reduction.ensure(!has_sign, format_args!("needs signless integers to reduce a tile, not {}", cx.type_text(element)))
}

fn check_size(op: OpRef<'_>, value: Value) -> Result<()> {
    let (cx, ty) = (op.cx, op.body.ty(value));
    let TypeKind::Vector { shape, scalable, .. } = &cx[ty] else { return Ok(()) };
    op.ensure(*scalable == 0, "has a scalable vector, which cannot be a tile")?;
    op.ensure(
        shape.iter().product::<i64>() <= MAX_TILE,
        format_args!("has a tile of type {}, but the limit is {MAX_TILE} elements", cx.type_text(ty)),
    )
}

impl<'a> Rules<'a> {
    pub fn new(cx: &'a Context, body: &Body, owners: Owners<'a>) -> Result<Self> {
        let known = vec![Rule::Scalar; body.op_count()];
        let mut rules =
            Self { cx, owners, pins: Pins::default(), calls: Vec::new(), known, linked: FxHashSet::default() };
        for op in std::iter::once(body.root()).chain(body.walk()).map(|op| body.op(cx, op)) {
            let rule = classify(op);
            rules.known[op.id.as_u32() as usize] = rule;
            if rule != Rule::Scalar {
                edges::defined_values(body, op.id).try_for_each(|value| check_size(op, value))?;
                if rule == Rule::Reduce {
                    check_combined(op)?;
                }
                rules.pins.add(op, owners)?;
                rules.calls.extend((op.def().control == Control::Call).then_some(op.id));
            }
        }
        Ok(rules)
    }

    /// Makes an op [`Rule::Linked`], with these layouts for its operands and for values that it defines.
    pub(super) fn link(
        &mut self,
        op: Op,
        operands: impl IntoIterator<Item = Option<Layout>>,
        values: impl IntoIterator<Item = (Value, Option<Layout>)>,
    ) {
        self.linked.insert(op);
        self.pins
            .operands
            .extend(operands.into_iter().enumerate().filter_map(|(operand, layout)| Some(((op, operand), layout?))));
        values.into_iter().for_each(|(value, layout)| self.pins.values[value] = layout);
    }

    #[inline]
    pub fn rule(&self, op: OpRef<'_>) -> Rule {
        match self.known.get(op.id.as_u32() as usize) {
            Some(Rule::Opaque | Rule::Scalar) if self.linked.contains(&op.id) => Rule::Linked,
            Some(&rule) => rule,
            None => classify(op),
        }
    }

    /// The tile whose layout decides those of the op's other operands.
    pub fn lead(&self, op: OpRef<'_>) -> Option<Value> {
        let is_tile = |value: &Value| self.cx.vector_shape(op.body.ty(*value)).is_some();
        op.results().next().filter(is_tile).or_else(|| op.operands().iter().copied().find(is_tile))
    }

    /// The layout that the op's [lead](Self::lead) has whatever is around it.
    pub fn fixed(&self, op: OpRef<'_>, rule: Rule, value: Value) -> Option<Layout> {
        match rule {
            Rule::Opaque => Some(self.owners.replicated()),
            Rule::Product => self.pins.values[value].or_else(|| self.owners.instruction(op).map(|row| row.layouts[2])),
            _ => self.pins.values[value],
        }
    }

    /// The layout in which an op that is not [`Rule::Control`] needs a tile, given that of its lead if that is known.
    /// `None` if any will do.
    pub fn needs(&self, op: OpRef<'_>, rule: Rule, operand: usize, lead: Option<Layout>) -> Option<Layout> {
        let shape = |ty| self.cx.vector_shape(ty).unwrap_or_default();
        let pinned =
            || if self.pins.operands.is_empty() { None } else { self.pins.operands.get(&(op.id, operand)).copied() };
        match rule {
            Rule::Opaque => Some(self.owners.replicated()),
            Rule::Elementwise => lead,
            Rule::Product => match self.owners.instruction(op) {
                Some(row) if operand < 2 => pinned().or(Some(row.layouts[operand])),
                Some(row) => Some(row.layouts[2]),
                None => lead.map(|sum| sum.map_dims(|dim| (operand == 2 || dim == operand).then_some(dim))),
            },
            Rule::Reindex if operand == 1 => lead,
            Rule::Reindex => lead
                .filter(|_| self.cx.vector_shape(op.result_type()).is_some())
                .and_then(|result| Reindex::of(op).source_layout(&result))
                // Copies of a small slice are no reason for copies of a tile that is too large for them.
                .filter(|source| self.owners.can_hold(shape(op.operand_type(0)), source)),
            Rule::Bitcast => {
                let (source, result) = (shape(op.operand_type(0)), shape(op.result_type()));
                lead?.rescaled(source.len() - 1, *result.last()?, *source.last()?)
            }
            Rule::Reduce => lead.filter(|_| operand == 1),
            Rule::Convert if self.pins.values[op.result()].is_none() => pinned().or(lead),
            Rule::Scattered if self.lead(op) == Some(op.operand(operand)) => pinned(),
            Rule::Scattered => {
                lead.map(|lead| lead.map_dims(|dim| (dim < shape(op.operand_type(operand)).len()).then_some(dim)))
            }
            _ => pinned(),
        }
    }

    /// The layout of the result that an operand in this layout most cheaply gives.
    pub fn offers(&self, op: OpRef<'_>, rule: Rule, operand: usize, layout: Layout) -> Option<Layout> {
        let shape = |ty| self.cx.vector_shape(ty).unwrap_or_default();
        let (source, result) = (shape(op.operand_type(operand)), shape(op.result_type()));
        match rule {
            Rule::Product if operand < 2 => Some(layout.map_dims(|dim| (dim == operand).then_some(dim))),
            Rule::Reindex if operand == 0 => Reindex::of(op).result_layout(&layout),
            Rule::Bitcast => layout.rescaled(source.len() - 1, *source.last()?, *result.last()?),
            Rule::Reduce if operand == 0 => Some(reduced_layout(&layout, &kept_dims(op, source.len()))),
            _ => Some(layout),
        }
    }

    /// The layout in which a memory op would best like its lead.
    pub(super) fn prefers(&self, op: OpRef<'_>, rule: Rule, lead: Value) -> Layout {
        let shape = |value| self.cx.vector_shape(op.body.ty(value)).unwrap_or_default();
        let chunks = op.group("mask").first().filter(|_| rule == Rule::Scattered);
        self.owners.default_layout(shape(chunks.copied().unwrap_or(lead)))
    }
}
