//! Building accesses to parts of a tile in memory.

use laneflow_ir::dialects::builtin;
use laneflow_ir::row::{Mixed, MixedList};
use laneflow_ir::{Builder, DYNAMIC, NewOp, Op, OpRef, Result, Type, Value};
use rustc_hash::FxHashMap;

use crate::{TensorDesc, ops};

/// A position along one dimension: a number, or an `index` value.
pub(crate) type Offset = Mixed;
pub(crate) type Offsets = MixedList;

/// The descriptor, memref or address of an access.
pub(crate) fn memory(access: OpRef<'_>) -> Value {
    ops::memory(access).expect("every access has its memory")
}

/// The offsets of an op, with zeros where it has none.
pub(crate) fn offsets(op: OpRef<'_>, rank: usize) -> Offsets {
    let mut offsets = ops::offsets(op);
    offsets.resize(rank, Mixed::Constant(0));
    offsets
}

pub(crate) fn add(b: &mut Builder<'_>, left: Offset, right: Offset) -> Offset {
    match (left, right) {
        (Mixed::Constant(left), Mixed::Constant(right)) if left.wrapping_add(right) != DYNAMIC => {
            Mixed::Constant(left.wrapping_add(right))
        }
        (Mixed::Constant(0), other) | (other, Mixed::Constant(0)) => other,
        _ => {
            let left = b.mixed(left);
            let right = b.mixed(right);
            Mixed::Value(b.add(left, right))
        }
    }
}

/// An access of the same kind and with the same cache hints as `op`, of `value` if it is a store, at other offsets.
pub(crate) fn access_like(b: &Builder<'_>, op: Op, value: Option<Value>, memory: Value, offsets: &[Offset]) -> NewOp {
    let new = NewOp::new(b.body.def(op)).operands(value).operand(memory);
    ops::with_offsets(b.cx, with_hints(b, op, new), offsets)
}

/// Copies the cache hints of `op`.
pub(crate) fn with_hints(b: &Builder<'_>, op: Op, new: NewOp) -> NewOp {
    let op = b.body.op(b.cx, op);
    let hints = ops::HINTS.into_iter().filter_map(|key| Some((key, op.get(key)?)));
    hints.fold(new, |new, (key, hint)| new.with(b.cx, key, hint))
}

/// Descriptors of the same surfaces with other types, each made once.
#[derive(Default)]
pub(crate) struct Descriptors(FxHashMap<(Value, Type), Value>);

impl Descriptors {
    /// A descriptor of type `ty` for the surface of `descriptor`, for use by the op `user`.
    pub fn retyped(&mut self, b: &mut Builder<'_>, user: Op, descriptor: Value, ty: Type) -> Result<Value> {
        if b.ty(descriptor) == ty {
            return Ok(descriptor);
        }
        if let Some(&known) = self.0.get(&(descriptor, ty)) {
            return Ok(known);
        }
        let Some(create) = b.body.defining_op(descriptor).filter(|&op| b.body.is(op, &ops::CREATE_ND_TDESC)) else {
            let blocks = |ty| TensorDesc::of(b.cx, ty).map(|desc| (&desc.shape, desc.array_length));
            if blocks(ty) != blocks(b.ty(descriptor)) {
                return Err(unknown_surface(b.body.op(b.cx, user), descriptor));
            }
            return Ok(b.unary(&builtin::UNREALIZED_CONVERSION_CAST, descriptor, ty));
        };
        let copy = b.body.create(&NewOp::mapped(b.body, create, |operand| operand).result(ty), b.body.loc(create));
        b.body.place(copy, laneflow_ir::Point::Before(create));
        let retyped = b.body.result(copy, 0);
        b.body.set_name(retyped, b.body.name(descriptor));
        self.0.insert((descriptor, ty), retyped);
        Ok(retyped)
    }
}

pub(crate) fn unknown_surface(access: OpRef<'_>, descriptor: Value) -> laneflow_ir::Diagnostic {
    access
        .error("needs to know the surface of its descriptor, which this function does not create")
        .note(access.body.value_loc(descriptor), "the descriptor comes from here")
        .help("pass the memref instead and create the descriptor here, or run `--inline` first")
}

/// The parts of a gather, scatter, atomic or scattered prefetch, wherever the op keeps them.
pub(crate) struct Scattered {
    pub source: Value,
    pub offsets: Value,
    pub mask: Option<Value>,
    pub value: Option<Value>,
}

impl Scattered {
    pub fn of(op: OpRef<'_>) -> Result<Self> {
        let memory = memory(op);
        let created = || ops::CreateTdesc::of(op.body.op(op.cx, op.body.defining_op(memory)?));
        let place = ops::scattered_offsets(op).map(|offsets| ops::CreateTdesc::new(memory, offsets)).or_else(created);
        let ops::CreateTdesc { source, offsets } = place.ok_or_else(|| unknown_surface(op, memory))?;
        Ok(Self { source, offsets, mask: ops::mask(op), value: ops::stored_value(op) })
    }
}
