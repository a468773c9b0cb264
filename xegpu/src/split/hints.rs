//! What becomes of the lane layouts and instruction sizes that workgroup code writes.
//!
//! They pass to the subgroup's share. But a share need not have the shape that they were written for: it may be dealt in
//! several rounds, or come from a conversion. They change no result, so one that does not suit is left out.

use laneflow_ir::{Attr, Body, Context, Op, Shape, Type};

use crate::layout::edit_attr;
use crate::plan::annotate::{LayoutProp, layout_props, result_attr_name};
use crate::{Layout, LayoutAttr, Level, TensorDesc, edges, ops};

/// What a layout attribute says of the levels below the workgroup, if anything.
pub(super) fn below_workgroup(cx: &Context, attr: Attr) -> Option<Attr> {
    edit_attr(cx, attr, |written| {
        let order = if written.lane_layout.is_empty() { Shape::new() } else { written.order.clone() };
        let rest = LayoutAttr { sg_layout: Shape::new(), sg_data: Shape::new(), order, ..written.clone() };
        (rest.rank() > 0).then_some(rest)
    })
}

/// Whether a layout attribute can hold for a vector or descriptor of type `ty`. Any other attribute can.
pub(super) fn suits(cx: &Context, attr: Attr, ty: Type) -> bool {
    let Some(((written, kept), shape)) = LayoutAttr::flatten(cx, attr).zip(cx.shape(ty)) else { return true };
    let divides =
        |(&dim, &size): (&usize, &i64)| written.inst_data.get(dim).is_none_or(|&part| size == 1 || size % part == 0);
    kept.iter().zip(shape).all(divides) && Layout::from_attr(cx, attr, Level::Lanes, shape).is_ok()
}

/// Takes the layouts that do not suit their tiles out of a function that has been split.
pub(super) fn drop_unsuitable(cx: &Context, body: &mut Body) {
    for op in body.walk().collect::<Vec<_>>() {
        drop_from_op(cx, body, op);
        for value in edges::defined_values(body, op).collect::<Vec<_>>() {
            let ty = body.ty(value);
            if let Some(desc) =
                TensorDesc::of(cx, ty).filter(|desc| desc.layout.is_some_and(|attr| !suits(cx, attr, ty)))
            {
                body.set_type(value, cx.custom_type(TensorDesc { layout: None, ..desc.clone() }));
            }
        }
    }
}

fn drop_from_op(cx: &Context, body: &mut Body, op: Op) {
    // A conversion cannot do without its layouts, and was kept only if they suit.
    if body.is(op, &ops::CONVERT_LAYOUT) {
        return;
    }
    let of_descriptor = [LayoutProp::of_operand(ops::VALUE_LAYOUT, 0)];
    let props = if body.is(op, &ops::PREFETCH_ND) { &of_descriptor } else { layout_props(body.op(cx, op)) };
    for prop in props {
        let tile = prop.value(body.op(cx, op));
        if body.op(cx, op).get(prop.key).is_some_and(|attr| !suits(cx, attr, body.ty(tile))) {
            body.set(cx, op, prop.key, None);
        }
    }
    for (position, result) in body.results(op).enumerate() {
        let name = result_attr_name(position);
        if cx.entry(body.attrs(op), &name).is_some_and(|attr| !suits(cx, attr, body.ty(result))) {
            body.set_attrs(op, cx.with_entry(body.attrs(op), &name, None));
        }
    }
}
