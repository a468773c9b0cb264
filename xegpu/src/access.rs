//! Building accesses to parts of a tile in memory.

use laneflow_ir::dialects::builtin;
use laneflow_ir::{Builder, DYNAMIC, NewOp, Op, OpRef, Result, Shape, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::build::digit_value;
use crate::layout::{Axis, DigitMap, Layout, Mode};
use crate::{TensorDesc, ops};

/// A position along one dimension: a number, or an `index` value.
pub(crate) type Offset = Result<i64, Value>;
pub(crate) type Offsets = SmallVec<[Offset; 4]>;

/// The offsets of an op, with zeros where it has none.
pub(crate) fn offsets(op: OpRef<'_>, rank: usize) -> Offsets {
    let mut offsets = op.mixed("offsets", "const_offsets");
    offsets.resize(rank, Ok(0));
    offsets
}

pub(crate) fn as_value(b: &mut Builder<'_>, offset: Offset) -> Value {
    offset.map_or_else(|value| value, |number| b.index(number))
}

pub(crate) fn add(b: &mut Builder<'_>, left: Offset, right: Offset) -> Offset {
    match (left, right) {
        (Ok(left), Ok(right)) if left.wrapping_add(right) != DYNAMIC => Ok(left.wrapping_add(right)),
        (Ok(0), other) | (other, Ok(0)) => other,
        _ => {
            let left = as_value(b, left);
            let right = as_value(b, right);
            Err(b.add(left, right))
        }
    }
}

/// Builds how far along `dim` the elements of the owner with the `index` `id` lie beyond those of the first owner.
pub(crate) fn owner_offset(b: &mut Builder<'_>, id: Value, layout: &Layout, dim: usize) -> Value {
    let along = layout.places().filter(|(digit, _)| digit.dim() == Some(dim));
    let modes =
        along.map(|(digit, place)| (Mode::new(Axis::Owner, digit.size(), Axis::Dim(dim), digit.stride()), place));
    let offset = sum_of_digits(b, id, layout.owners(), modes);
    as_value(b, offset)
}

/// The same along an axis of a map from [`Axis::Owner`].
pub(crate) fn mapped_offset(b: &mut Builder<'_>, id: Value, map: &DigitMap, axis: Axis) -> Offset {
    let along = map.places(Axis::Owner).filter(|(mode, _)| mode.stride_along(axis) > 0);
    sum_of_digits(b, id, map.size(Axis::Owner) as u32, along)
}

/// What some digits of an owner's id, each with its place, add to an output.
fn sum_of_digits(b: &mut Builder<'_>, id: Value, owners: u32, modes: impl Iterator<Item = (Mode, i64)>) -> Offset {
    modes.fold(Ok(0), |sum, (mode, place)| {
        let value = digit_value(b, id, place, mode.size, owners);
        let distance = b.mul_int(value, mode.to.map_or(0, |(_, stride)| stride));
        add(b, sum, Err(distance))
    })
}

/// Adds a `mixed` list as the next operand group and the property `prop`.
pub(crate) fn with_list(b: &Builder<'_>, new: NewOp, prop: &str, list: &[Offset]) -> NewOp {
    let numbers: Shape = list.iter().map(|entry| entry.unwrap_or(DYNAMIC)).collect();
    new.group(list.iter().filter_map(|entry| entry.err())).prop(prop, b.cx.i64s_attr(&numbers))
}

/// An access of the same kind and with the same cache hints as `op`, of `value` if it is a store, at other offsets.
pub(crate) fn access_like(b: &Builder<'_>, op: Op, value: Option<Value>, memory: Value, offsets: &[Offset]) -> NewOp {
    let new = NewOp::new(b.body.def(op)).operands(value).operand(memory);
    with_list(b, with_hints(b, op, new), "const_offsets", offsets)
}

/// Copies the cache hints of `op`.
pub(crate) fn with_hints(b: &Builder<'_>, op: Op, new: NewOp) -> NewOp {
    ops::CACHE_HINTS
        .into_iter()
        .filter_map(|name| Some((name, b.body.prop(op, name)?)))
        .fold(new, |new, (name, hint)| new.prop(name, hint))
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
        let (body, memory, first) = (op.body, op.group("memory")[0], |group| op.group(group).first().copied());
        let create = body.defining_op(memory).filter(|&create| body.is(create, &ops::CREATE_TDESC));
        let described = create.map(|create| (body.operands(create)[0], body.operands(create)[1]));
        let (source, offsets) = first("offsets")
            .map(|offsets| (memory, offsets))
            .or(described)
            .ok_or_else(|| unknown_surface(op, memory))?;
        Ok(Self { source, offsets, mask: first("mask"), value: first("value") })
    }
}
