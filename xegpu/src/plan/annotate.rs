//! Writing a plan into the IR as attributes, and taking them out again.

use laneflow_ir::{Attr, Body, Context, Op, OpRef, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) use super::pins::{descriptor_layout, layout_props, result_attr_name};
use super::{Plan, Rule};
use crate::{Layout, LayoutAttr, TensorDesc, ops};

struct Annotator<'a, 'b> {
    plan: &'b Plan<'a>,
    attrs: FxHashMap<(Layout, &'a [i64]), Attr>,
    /// The dictionary that an op gets, by the one it had and the layout of its first result.
    dictionaries: FxHashMap<(Option<Attr>, Attr, usize), Option<Attr>>,
}

/// Gives every tile's layout an attribute. One that already says the same is kept as it was written.
pub(crate) fn write(plan: &Plan<'_>, body: &mut Body) {
    let mut annotator = Annotator { plan, attrs: FxHashMap::default(), dictionaries: FxHashMap::default() };
    for op in body.walk().collect::<Vec<_>>() {
        annotator.op(body, op);
    }
}

impl<'a> Annotator<'a, '_> {
    fn attr(&mut self, written: Option<Attr>, (layout, shape): (Layout, &'a [i64])) -> Attr {
        let (cx, level) = (self.plan.rules.cx, self.plan.rules.owners.level());
        let says_the_same = |attr: &Attr| matches!(Layout::from_attr(cx, *attr, level, shape), Ok(Some(read)) if read.agrees_with(&layout));
        written
            .filter(says_the_same)
            .unwrap_or_else(|| *self.attrs.entry((layout, shape)).or_insert_with(|| layout.to_attr(cx, level, shape)))
    }

    fn op(&mut self, body: &mut Body, op: Op) {
        let (cx, rules) = (self.plan.rules.cx, &self.plan.rules);
        let (view, rule) = (body.op(cx, op), rules.rule(body.op(cx, op)));
        if view.is(&ops::PREFETCH_ND) {
            return self.prefetch(body, op);
        }
        if rule == Rule::Scalar {
            return;
        }
        let props = layout_props(view);
        for &(name, operand) in props {
            let view = body.op(cx, op);
            let (layout, shape) =
                self.plan.tile(operand.map_or_else(|| view.result(), |operand| view.operand(operand)));
            // What the op needs agrees with what it is given, and also says how it is packed.
            let needed = operand
                .and_then(|operand| rules.needs(view, rule, operand, None))
                .filter(|needed| needed.agrees_with(&layout));
            let attr =
                self.attr(view.prop(name).or_else(|| descriptor_layout(view)), (needed.unwrap_or(layout), shape));
            body.set_prop(op, name, attr);
            describe(cx, body, op, attr);
        }
        for (position, result) in
            body.results(op).enumerate().filter(|&(_, result)| props.is_empty() && self.plan.layout(result).is_some())
        {
            let old = body.attrs(op);
            let attr = self.attr(old.and_then(|_| cx.entry(old, &result_attr_name(position))), self.plan.tile(result));
            let new = self
                .dictionaries
                .entry((old, attr, position))
                .or_insert_with(|| cx.with_entry(old, &result_attr_name(position), Some(attr)));
            body.set_attrs(op, *new);
        }
    }

    fn prefetch(&mut self, body: &mut Body, op: Op) {
        let (cx, owners) = (self.plan.rules.cx, self.plan.rules.owners);
        let (view, shape) = (body.op(cx, op), cx.shape(body.op(cx, op).operand_type(0)).unwrap_or_default());
        let written = view
            .prop("layout")
            .or(descriptor_layout(view))
            .filter(|&attr| owners.level().owner_count(cx, attr).is_some());
        let attr = written.unwrap_or_else(|| self.attr(None, (owners.default_layout(shape), shape)));
        body.set_prop(op, "layout", attr);
        describe(cx, body, op, attr);
    }
}

/// Puts an access's layout into the type of its descriptor too, unless that has one or others must agree with the type.
fn describe(cx: &Context, body: &mut Body, op: Op, layout: Attr) {
    let Some(&descriptor) = body.group(op, "memory").first() else { return };
    let Some(desc) = TensorDesc::of(cx, body.ty(descriptor)).filter(|desc| desc.layout.is_none()) else { return };
    let is_own = || body.defining_op(descriptor).is_some_and(|create| body.is(create, &ops::CREATE_ND_TDESC));
    let only_accessed = || body.users(descriptor).all(|user| crate::blocks::block_access(body.op(cx, user)).is_some());
    if cx.attr_as::<LayoutAttr>(layout).is_some() && is_own() && only_accessed() {
        body.set_type(descriptor, cx.custom_type(TensorDesc { layout: Some(layout), ..desc.clone() }));
    }
}

/// An op's dictionary without the layouts of its operands and results.
pub(crate) fn attrs_without_layouts(op: OpRef<'_>) -> Option<Attr> {
    let (cx, attrs) = (op.cx, op.body.attrs(op.id));
    let is_kept = |entry: &&(laneflow_ir::Name, Attr)| {
        !cx[entry.0].starts_with("layout_result_") && !cx[entry.0].starts_with("layout_operand_")
    };
    let kept: Vec<_> = cx.entries(attrs).iter().filter(is_kept).copied().collect();
    (!kept.is_empty()).then(|| cx.dict_attr(kept))
}

/// The type of a descriptor that has `value`'s source but other blocks, and no layout.
pub(crate) fn block_type(cx: &Context, body: &Body, descriptor: Value, shape: &[i64], array_length: i64) -> Type {
    let reshaped = |desc: &TensorDesc| match desc.shape[..] == *shape
        && desc.array_length == array_length
        && desc.layout.is_none()
    {
        true => body.ty(descriptor),
        false => cx.custom_type(TensorDesc { shape: shape.into(), array_length, layout: None, ..desc.clone() }),
    };
    TensorDesc::of(cx, body.ty(descriptor)).map_or(body.ty(descriptor), reshaped)
}
