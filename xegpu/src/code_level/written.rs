//! The layouts that a program states.

use laneflow_ir::{Attr, OpRef};

use crate::TensorDesc;
use crate::dialect::names_layout;

/// Whether XeGPU reads a layout from an attribute of this name, on an op of any dialect.
fn is_layout_attribute(name: &str) -> bool {
    name == "layout" || name.starts_with("layout_result_") || name.starts_with("layout_operand_")
}

/// The layout attributes that an op or its descriptors carry.
pub(crate) fn written_layouts(op: OpRef<'_>) -> impl Iterator<Item = Attr> {
    let props = op
        .def()
        .props
        .iter()
        .zip(op.body.props(op.id))
        .filter_map(|(prop, attr)| attr.filter(|_| names_layout(prop.name)));
    let attrs = op
        .cx
        .entries(op.body.attrs(op.id))
        .iter()
        .filter(move |(name, _)| is_layout_attribute(&op.cx[*name]))
        .map(|entry| entry.1);
    let descriptors = op.operands().iter().filter_map(move |&value| TensorDesc::of(op.cx, op.body.ty(value))?.layout);
    props.chain(attrs).chain(descriptors)
}
