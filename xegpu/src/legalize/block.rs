//! A block access as the hardware's instruction.

use laneflow_ir::dialects::{arith, vector};
use laneflow_ir::row::Mixed;
use laneflow_ir::{Builder, Context, NewOp, Type, Value};

use super::choice::Choice;
use crate::access::{self, Offsets};
use crate::surface::create_descriptor;
use crate::{BlockForm, BlockInstruction, TensorDesc, ops};

/// Builds the access, on wider elements if the row groups them. Returns what a load gives.
pub(super) fn access(b: &mut Builder<'_>, choice: &Choice, row: &BlockInstruction) -> Option<Value> {
    let cx = b.cx;
    let id = choice.op;
    let facts = &choice.facts;
    let loaded = b.body.results(id).next().map(|result| b.ty(result));
    if row.grouping == 1 {
        let copy = b.op(NewOp::mapped(b.body, id, |operand| operand).results(loaded));
        return b.body.results(copy).next();
    }
    let word = cx.int_type(row.bits * row.grouping as u32);
    let as_words = |ty: Type| cx.vector_type(&[cx.element_count(ty).unwrap_or(0) / row.grouping], word);
    let in_words = |b: &mut Builder<'_>, elements: Value| match b.as_int(elements) {
        Some(number) => b.index(number / row.grouping),
        None => {
            let shift = b.index(row.grouping.ilog2().into());
            b.binary(&arith::SHRSI, elements, shift)
        }
    };
    let (address, sizes, strides) = facts.surface.build(b);
    let x = b.mixed(facts.offsets[1]);
    let [width, pitch, x] = [sizes[1], strides[0], x].map(|elements| in_words(b, elements));
    let desc = TensorDesc {
        shape: [row.shape[0], row.shape[1] / row.grouping][..].into(),
        element: word,
        ..facts.desc.clone()
    };
    let descriptor = create_descriptor(b, address, &[sizes[0], width], &[pitch, strides[1]], cx.custom_type(desc));
    let stored = ops::stored_value(b.body.op(cx, id));
    let stored = stored.map(|value| b.unary(&vector::BITCAST, value, as_words(b.ty(value))));
    let offsets = Offsets::from_slice(&[facts.offsets[0], Mixed::Value(x)]);
    let new = access::access_like(b, id, stored, descriptor, &offsets).results(loaded.map(as_words));
    let order = b.body.op(cx, id).get(ops::LoadNd::transpose);
    let new = b.op(new.with(cx, ops::LoadNd::transpose, order));
    let (words, ty) = b.body.results(new).next().zip(loaded)?;
    Some(b.unary(&vector::BITCAST, words, ty))
}

/// The vector that a lane loads, with the neighbours that share a register as one element.
pub(super) fn in_registers(cx: &Context, row: &BlockInstruction, lanes: u32, loaded: Type) -> Type {
    let neighbours = match row.form {
        BlockForm::Linear => 1,
        BlockForm::Plain => row.shape[1] / i64::from(lanes),
        BlockForm::Packed | BlockForm::Transposed => (32 / row.bits).into(),
    };
    match cx.shape(loaded) {
        Some(&[length]) if neighbours > 1 && length % neighbours == 0 => {
            cx.vector_type(&[length / neighbours], cx.int_type(row.bits * neighbours as u32))
        }
        _ => loaded,
    }
}
