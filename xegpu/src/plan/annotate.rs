//! Writing a plan into the IR as attributes, and taking them out again.

use laneflow_ir::{Attr, Body, Context, Op, OpRef, Type, Value};
use rustc_hash::FxHashMap;

use super::classify::Rule;
use super::rules::Rules;
use super::tiles::Plan;
use super::written::is_layout_attr_name;
pub(crate) use super::written::{LayoutProp, descriptor_layout, layout_props, result_attr_name};
use crate::{Layout, LayoutAttr, TensorDesc, ops};

struct Annotator<'a, 'b> {
    plan: &'b Plan<'a>,
    attrs: FxHashMap<(Layout, &'a [i64]), Attr>,
    /// The dictionary that an op gets, by the one it had and the layout of its first result.
    dictionaries: FxHashMap<(Option<Attr>, Attr, usize), Option<Attr>>,
}

/// Gives every tile's layout an attribute. One that already says the same is kept as it was written.
///
/// A layout that no attribute can say is left out, with the conversions to and from it. Planning finds them again.
pub(crate) fn write(plan: &Plan<'_>, body: &mut Body) {
    let mut annotator = Annotator { plan, attrs: FxHashMap::default(), dictionaries: FxHashMap::default() };
    let ops: Vec<Op> = body.walk().collect();
    let cx = plan.rules.cx;
    let is_layout = |attr: Attr| LayoutAttr::flatten(cx, attr).is_some();
    let is_unwritable = |op: Op| {
        let conversion = ops::ConvertLayout::of(body.op(cx, op));
        conversion.is_some_and(|conversion| !is_layout(conversion.input_layout) || !is_layout(conversion.target_layout))
    };
    let unwritable: Vec<Op> = ops.iter().copied().filter(|&op| is_unwritable(op)).collect();
    ops.into_iter().for_each(|op| annotator.op(body, op));
    for op in unwritable {
        body.replace(op, &[body.operands(op)[0]]);
    }
}

impl<'a> Annotator<'a, '_> {
    /// The attribute for a simple layout.
    fn attr(&mut self, written: Option<Attr>, layout: Layout, shape: &'a [i64]) -> Attr {
        let cx = self.plan.rules.cx;
        let level = self.plan.rules.owners.level();
        let own = *self.attrs.entry((layout, shape)).or_insert_with(|| layout.to_attr(cx, level, shape));
        let read = |attr: Attr| Layout::from_attr(cx, attr, level, shape).ok().flatten();
        let says_the_same = |&attr: &Attr| attr != own && read(attr).is_some_and(|read| read.agrees_with(&layout));
        written.filter(says_the_same).unwrap_or(own)
    }

    fn op(&mut self, body: &mut Body, op: Op) {
        let view = body.op(self.plan.rules.cx, op);
        if view.is(&ops::PREFETCH_ND) {
            return self.prefetch(body, op);
        }
        match (self.plan.rules.rule(view), layout_props(view)) {
            (Rule::Scalar, _) => {}
            (_, []) => self.results(body, op),
            (rule, props) => props.iter().for_each(|&prop| self.prop(body, op, rule, prop)),
        }
    }

    fn prop(&mut self, body: &mut Body, op: Op, rule: Rule, prop: LayoutProp) {
        let rules = &self.plan.rules;
        let view = body.op(rules.cx, op);
        let (layout, shape) = self.plan.tile(prop.value(view));
        if !layout.is_simple() {
            return;
        }
        // What the op needs agrees with what it is given, and also says how it is packed.
        let needed = prop.operand.and_then(|operand| rules.needs(view, rule, operand, None));
        let layout = needed.filter(|needed| needed.agrees_with(&layout)).unwrap_or(layout);
        let attr = self.attr(view.get(prop.key).or_else(|| descriptor_layout(view)), layout, shape);
        body.set(rules.cx, op, prop.key, attr);
        describe(rules.cx, body, op, attr);
    }

    fn results(&mut self, body: &mut Body, op: Op) {
        let cx = self.plan.rules.cx;
        for (position, result) in body.results(op).enumerate() {
            let Some(layout) = self.plan.layout(result).filter(Layout::is_simple) else { continue };
            let old = body.attrs(op);
            let written = old.and_then(|_| cx.entry(old, &result_attr_name(position)));
            let attr = self.attr(written, layout, self.plan.shape(result));
            let new = self
                .dictionaries
                .entry((old, attr, position))
                .or_insert_with(|| cx.with_entry(old, &result_attr_name(position), Some(attr)));
            body.set_attrs(op, *new);
        }
    }

    fn prefetch(&mut self, body: &mut Body, op: Op) {
        let Rules { cx, owners, .. } = self.plan.rules;
        let view = body.op(cx, op);
        let shape = cx.shape(view.operand_type(0)).expect("a descriptor has a shape");
        let written = view
            .get(ops::VALUE_LAYOUT)
            .or(descriptor_layout(view))
            .filter(|&attr| owners.level().owner_count(cx, attr).is_some());
        // No layout has the strides of a block that is larger than any tile.
        let default = Some(owners.default_layout(shape)).filter(Layout::is_simple);
        let Some(attr) = written.or_else(|| Some(self.attr(None, default?, shape))) else { return };
        body.set(cx, op, ops::VALUE_LAYOUT, attr);
        describe(cx, body, op, attr);
    }
}

/// Puts an access's layout into the type of its descriptor too, unless that has one or others must agree with the type.
fn describe(cx: &Context, body: &mut Body, op: Op, layout: Attr) {
    let Some(descriptor) = ops::memory(body.op(cx, op)) else { return };
    let Some(desc) = TensorDesc::of(cx, body.ty(descriptor)).filter(|desc| desc.layout.is_none()) else { return };
    let is_own = || body.defining_op(descriptor).is_some_and(|create| body.is(create, &ops::CREATE_ND_TDESC));
    let only_accessed = || body.users(descriptor).all(|user| crate::blocks::block_access(body.op(cx, user)).is_some());
    if cx.attr_as::<LayoutAttr>(layout).is_some() && is_own() && only_accessed() {
        body.set_type(descriptor, cx.custom_type(TensorDesc { layout: Some(layout), ..desc.clone() }));
    }
}

/// An op's dictionary without the layouts of its operands and results.
pub(crate) fn attrs_without_layouts(op: OpRef<'_>) -> Option<Attr> {
    let cx = op.cx;
    let attrs = op.body.attrs(op.id);
    let kept: Vec<_> = cx.entries(attrs).iter().copied().filter(|&(name, _)| !is_layout_attr_name(&cx[name])).collect();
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
