//! The layouts that the text fixes.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use laneflow_ir::{Attr, Context, Op, OpRef, Result, Type, Value};
use rustc_hash::FxHashMap;

use super::Owners;
use crate::{Layout, LayoutAttr, TensorDesc, ops};

#[derive(Default)]
pub(super) struct Pins {
    pub values: SecondaryMap<Value, Option<Layout>>,
    pub operands: FxHashMap<(Op, usize), Layout>,
    read: FxHashMap<(Attr, Type), Option<Layout>>,
}

/// The attribute that holds the layout of a result which no property describes.
pub(crate) fn result_attr_name(position: usize) -> Cow<'static, str> {
    if position == 0 { "layout_result_0".into() } else { format!("layout_result_{position}").into() }
}

/// The properties of an op that give layouts, with the operand that each describes; `None` is the result.
pub(crate) fn layout_props(op: OpRef<'_>) -> &'static [(&'static str, Option<usize>)] {
    if op.is(&ops::DPAS) {
        &[("layout_a", Some(0)), ("layout_b", Some(1)), ("layout_cd", None)]
    } else if op.is(&ops::CONVERT_LAYOUT) {
        &[("input_layout", Some(0)), ("target_layout", None)]
    } else if op.def().prop_index("layout").is_none() || !op.def().name.starts_with("xegpu.") {
        &[]
    } else if op.results().len() > 0 {
        &[("layout", None)]
    } else if op.group("value").is_empty() {
        &[]
    } else {
        &[("layout", Some(0))]
    }
}

/// The layout attribute in the type of an access's descriptor.
pub(crate) fn descriptor_layout(op: OpRef<'_>) -> Option<Attr> {
    TensorDesc::of(op.cx, op.body.ty(*op.group("memory").first()?))?.layout
}

impl Pins {
    /// Reads what one op says.
    pub fn add(&mut self, op: OpRef<'_>, owners: Owners<'_>) -> Result<()> {
        let cx = op.cx;
        for &(name, attr) in cx.entries(op.body.attrs(op.id)) {
            let position = cx[name].strip_prefix("layout_result_").and_then(|position| position.parse().ok());
            if let Some(result) = position
                .and_then(|position| op.results().nth(position))
                .filter(|&result| has_rank(cx, attr, op.body.ty(result)))
            {
                let layout = self.layout(op, owners, attr, result)?;
                self.pin(op, result, layout);
            }
        }
        for &(name, operand) in layout_props(op) {
            let value = operand.map_or_else(|| op.result(), |operand| op.operand(operand));
            let mut written = op.prop(name).into_iter().chain(std::iter::once_with(|| descriptor_layout(op)).flatten());
            let Some(layout) = written.find_map(|attr| self.layout(op, owners, attr, value).transpose()).transpose()?
            else {
                continue;
            };
            match operand {
                Some(operand) => _ = self.operands.insert((op.id, operand), layout),
                None => self.pin(op, value, Some(layout)),
            }
        }
        Ok(())
    }

    fn pin(&mut self, op: OpRef<'_>, value: Value, layout: Option<Layout>) {
        self.values.resize(op.body.value_count());
        self.values[value] = layout;
    }

    /// A layout for another number of lanes was tuned for another GPU. It changes no result, so it is passed over.
    fn layout(&mut self, op: OpRef<'_>, owners: Owners<'_>, attr: Attr, value: Value) -> Result<Option<Layout>> {
        let (cx, ty) = (op.cx, op.body.ty(value));
        if let Some(&known) = self.read.get(&(attr, ty)) {
            return Ok(known);
        }
        let shape = cx.vector_shape(ty).filter(|_| owners.level().owner_count(cx, attr) == Some(owners.count().into()));
        let layout =
            shape.map_or(Ok(None), |shape| Layout::from_attr(cx, attr, owners.level(), shape)).map_err(|flaw| {
                op.error(format_args!("cannot lay out {} as {}: {flaw}", cx.type_text(ty), cx.attr_text(attr)))
                    .help("change the tile's shape or the layout, or leave the layout out to have one inferred")
            })?;
        self.read.insert((attr, ty), layout);
        Ok(layout)
    }
}

fn has_rank(cx: &Context, attr: Attr, ty: Type) -> bool {
    LayoutAttr::flatten(cx, attr).zip(cx.vector_shape(ty)).is_some_and(|((_, kept), shape)| kept.len() == shape.len())
}
