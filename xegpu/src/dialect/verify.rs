//! What the ops' signatures cannot say.

use laneflow_ir::{DYNAMIC, OpRef, Result, Shape, Type, TypeKind};

use super::{LayoutAttr, MemDesc, TensorDesc};
use crate::code_level::names_layout;
use crate::surface::is_shared;

fn memory_type(op: OpRef<'_>) -> Type {
    op.body.ty(op.group("memory")[0])
}

/// The type of what an access reads or writes.
fn value_type(op: OpRef<'_>) -> Type {
    op.group("value").first().map_or_else(|| op.result_type(), |&value| op.body.ty(value))
}

fn descriptor(op: OpRef<'_>, ty: Type, is_scattered: bool) -> Result<&TensorDesc> {
    let kind = if is_scattered { "a scattered descriptor" } else { "a block descriptor" };
    let desc = TensorDesc::of(op.cx, ty).filter(|desc| desc.chunk_size.is_some() == is_scattered);
    desc.ok_or_else(|| op.error(format_args!("needs {kind}")))
}

/// The length of a list of numbers and values.
#[inline]
fn list_length(op: OpRef<'_>, group: &str, prop: &str) -> Result<usize> {
    let numbers = op.prop(prop).and_then(|list| op.cx.as_ints(list)).unwrap_or_default();
    let values = numbers.iter().filter(|&&number| number == DYNAMIC).count();
    op.ensure(values == op.group(group).len(), format_args!("has `{group}` that do not match `{prop}`"))
        .map(|()| numbers.len())
}

/// Checks the layouts that an op states, and that its tiles can have one.
pub(super) fn layouts(op: OpRef<'_>) -> Result<()> {
    let is_scalable = |value| matches!(op.cx[op.body.ty(value)], TypeKind::Vector { scalable: 1.., .. });
    let has_scalable = op.operands().iter().copied().chain(op.results()).any(is_scalable);
    op.ensure(!has_scalable, "has a scalable vector, which cannot be a tile")?;
    let given = op.def().props.iter().zip(op.body.props(op.id)).filter_map(|(prop, &attr)| Some((prop.name, attr?)));
    given.filter(|(name, _)| names_layout(name)).try_for_each(|(name, attr)| {
        let is_layout = op.cx.attr_as::<LayoutAttr>(attr).is_some() || LayoutAttr::flatten(op.cx, attr).is_some();
        op.ensure(is_layout, format_args!("needs `{name}` to be a `#xegpu.layout` or `#xegpu.slice`"))
    })
}

fn same_element(op: OpRef<'_>, memory: Type, value: Type) -> Result<()> {
    let (held, given) = (op.cx.element(memory), op.cx.element(value));
    if held == given {
        return Ok(());
    }
    let [held, given] = [held, given].map(|ty| op.cx.type_text(ty));
    Err(op.error(format_args!("has elements of {held} in memory, but of {given} in its value")))
}

fn address_type(op: OpRef<'_>, ty: Type) -> Result<()> {
    op.ensure(matches!(op.cx[ty], TypeKind::Int(32 | 64, _)), "needs an address of 32 or 64 bits")
}

pub(super) fn create_nd_tdesc(op: OpRef<'_>) -> Result<()> {
    let (source, desc) = (op.operand_type(0), descriptor(op, op.result_type(), false)?);
    let offsets = list_length(op, "offsets", "const_offsets")?;
    let (sizes, strides) = (list_length(op, "shape", "const_shape")?, list_length(op, "strides", "const_strides")?);
    let rank = op.cx.shape(source).map_or(sizes, <[i64]>::len);
    if matches!(op.cx[source], TypeKind::MemRef { .. }) {
        same_element(op, source, op.result_type())?;
        op.ensure(op.cx.strides(source).is_some(), "needs a memref that is ranked and has strides")?;
    } else {
        address_type(op, source)?;
        op.ensure(sizes > 0, "needs `shape` and `strides` with an address")?;
    }
    op.ensure(is_shared(op.cx, source) == desc.is_shared, "needs its descriptor in the memory space of its source")?;
    op.ensure(
        sizes == strides && [0, rank].contains(&sizes) && [0, rank].contains(&offsets),
        "needs one offset, size and stride for each dimension",
    )?;
    op.ensure(desc.shape.len() <= rank, "needs a descriptor with no more dimensions than its source")
}

pub(super) fn block_offsets(op: OpRef<'_>) -> Result<()> {
    offsets_into(op, descriptor(op, memory_type(op), false)?)
}

fn offsets_into(op: OpRef<'_>, desc: &TensorDesc) -> Result<()> {
    let (rank, offsets) = (desc.shape.len(), list_length(op, "offsets", "const_offsets")?);
    op.ensure(offsets == 0 || offsets == rank, format_args!("needs {rank} offsets, but has {offsets}"))?;
    layouts(op)
}

/// Checks the value of a block access, which is either the whole `tile` or one lane's flat share of it.
fn block_value(op: OpRef<'_>, desc: &TensorDesc, tile: &[i64]) -> Result<()> {
    offsets_into(op, desc)?;
    let value = value_type(op);
    same_element(op, desc.element, value)?;
    let (shape, count) = (op.cx.shape(value).unwrap_or_default(), tile.iter().product::<i64>());
    let is_share = matches!(shape, &[length] if length < count && count % length == 0);
    op.ensure(
        is_share || shape == tile,
        format_args!("has a value of shape {shape:?}, but its descriptor gives {tile:?}"),
    )
}

pub(super) fn load_nd(op: OpRef<'_>) -> Result<()> {
    let desc = descriptor(op, memory_type(op), false)?;
    let mut tile = Shape::from_slice(&desc.shape);
    if let Some(order) = op.prop("transpose").and_then(|order| op.cx.as_ints(order)) {
        let is_permutation = order.len() == tile.len() && (0..tile.len() as i64).all(|dim| order.contains(&dim));
        op.ensure(is_permutation, "needs `transpose` to name each dimension once")?;
        tile = order.iter().map(|&dim| desc.shape[dim as usize]).collect();
    }
    if let (Some(_), [rows, _], Some([_, _, .., factor])) =
        (op.prop("packed"), &tile[..], op.cx.shape(op.result_type()))
    {
        op.ensure(rows % factor == 0, format_args!("cannot pack {rows} rows by {factor}"))?;
        tile = Shape::from_slice(&[rows / factor, tile[1], *factor]);
    }
    if desc.array_length > 1 {
        tile.insert(0, desc.array_length);
    }
    block_value(op, desc, &tile)
}

pub(super) fn store_nd(op: OpRef<'_>) -> Result<()> {
    let desc = descriptor(op, memory_type(op), false)?;
    op.ensure(desc.array_length == 1, "stores one block at a time")?;
    block_value(op, desc, &desc.shape)
}

/// The shape of the offsets and the mask that go with a scattered descriptor.
fn chunk_grid(desc: &TensorDesc) -> &[i64] {
    &desc.shape[..desc.shape.len() - usize::from(desc.chunk_size > Some(1))]
}

fn flat_source(op: OpRef<'_>, source: Type) -> Result<()> {
    match &op.cx[source] {
        TypeKind::MemRef { shape, .. } => {
            op.ensure(shape.as_ref().is_some_and(|shape| shape.len() == 1), "needs a memref of one dimension")
        }
        _ => address_type(op, source),
    }
}

pub(super) fn scattered_descriptor(op: OpRef<'_>) -> Result<()> {
    let desc = descriptor(op, op.result_type(), true)?;
    if !op.group("source").is_empty() {
        flat_source(op, op.operand_type(0))?;
    }
    op.ensure(
        op.operand_type(1) == op.cx.vector_type(chunk_grid(desc), Type::INDEX),
        "needs an `index` offset for each chunk",
    )
}

pub(super) fn scattered_memory(op: OpRef<'_>) -> Result<()> {
    layouts(op)?;
    match op.group("offsets") {
        [] => descriptor(op, memory_type(op), true).map(drop),
        offsets => {
            op.ensure(op.cx.element(op.body.ty(offsets[0])) == Type::INDEX, "needs offsets of type `index`")?;
            flat_source(op, memory_type(op))
        }
    }
}

pub(super) fn scattered_access(op: OpRef<'_>) -> Result<()> {
    scattered_memory(op)?;
    let (cx, memory, value) = (op.cx, memory_type(op), value_type(op));
    let shape_of = |group: &str| op.group(group).first().map(|&operand| cx.shape(op.body.ty(operand)).unwrap_or(&[1]));
    let desc = TensorDesc::of(cx, memory);
    let chunk = desc.map_or(op.int("chunk_size"), |desc| desc.chunk_size).unwrap_or(1);
    let (mask, shape) = (shape_of("mask").unwrap_or_default(), cx.shape(value).unwrap_or(&[1]));
    op.ensure(
        cx.bit_width(cx.element(value)).is_some() && cx.shape(value) == cx.vector_shape(value),
        "needs a number or a vector as its value",
    )?;
    if cx.shape(memory).is_some() {
        same_element(op, memory, value)?;
    }
    let is_one_lane = shape == [chunk] && (mask == [1] || desc.is_some());
    let is_tile = if chunk > 1 { shape.split_last() == Some((&chunk, mask)) } else { shape == mask };
    op.ensure(
        is_one_lane || is_tile,
        format_args!("needs a chunk of {chunk} in its value for each element of its mask"),
    )?;
    op.ensure(
        is_one_lane || shape_of("offsets").or(desc.map(chunk_grid)) == Some(mask),
        "needs a mask of the shape of its offsets",
    )?;
    op.ensure(shape_of("offsets").is_none_or(|offsets| offsets == mask), "needs a mask of the shape of its offsets")
}

pub(super) fn atomic(op: OpRef<'_>) -> Result<()> {
    let (cx, memory) = (op.cx, memory_type(op));
    same_element(op, memory, op.result_type())?;
    op.ensure(cx.shape(memory) == cx.shape(op.result_type()), "needs a value of its descriptor's shape")?;
    let mask = cx.vector_shape(op.operand_type(1));
    op.ensure(
        mask == cx.shape(memory) || mask == TensorDesc::of(cx, memory).map(chunk_grid),
        "needs a mask with an element for each chunk",
    )?;
    let is_for_floats = op.case("kind").is_some_and(|kind| kind.ends_with('f'));
    let is_float = cx.float_format(cx.element(memory)).is_some();
    op.ensure(
        op.case("kind") == Some("assign") || is_for_floats == is_float,
        "has a kind that does not suit its elements",
    )?;
    layouts(op)
}

pub(super) fn create_mem_desc(op: OpRef<'_>) -> Result<()> {
    let bits = |ty: Type| op.cx.element_count(ty)?.checked_mul(op.cx.bit_width(op.cx.element(ty))?.into());
    op.ensure(is_shared(op.cx, op.operand_type(0)), "needs a memref in shared memory, address space 3")?;
    op.ensure(bits(op.operand_type(0)) == bits(op.result_type()), "needs a memref of as many bytes as its matrix")
}

pub(super) fn matrix_access(op: OpRef<'_>) -> Result<()> {
    let (memory, value) = (memory_type(op), value_type(op));
    let matrix = &MemDesc::of(op.cx, memory).ok_or_else(|| op.error("needs a matrix descriptor"))?.shape;
    same_element(op, memory, value)?;
    op.ensure(
        list_length(op, "offsets", "const_offsets")? == matrix.len(),
        format_args!("needs {} offsets", matrix.len()),
    )?;
    let shape = op.cx.shape(value).unwrap_or_default();
    let fits = shape.len() == 1
        || shape.len() <= matrix.len()
            && shape.iter().rev().zip(matrix.iter().rev()).all(|(part, whole)| part <= whole);
    op.ensure(fits && op.cx.shape(value) == op.cx.vector_shape(value), "has a value that is larger than its matrix")?;
    layouts(op)
}

pub(super) fn dpas(op: OpRef<'_>) -> Result<()> {
    let (cx, types) = (op.cx, [op.operand_type(0), op.operand_type(1), op.result_type()]);
    op.ensure(cx.element(types[0]) == cx.element(types[1]), "needs both factors to have one element type")?;
    let agree = match types.map(|ty| cx.shape(ty).unwrap_or_default()) {
        [[_], [_], [_]] => true,
        [[m, k], [depth, n], result] => k == depth && result == [*m, *n],
        [[m, k], [depth, n, packing], result] => *k == depth * packing && result == [*m, *n],
        _ => false,
    };
    op.ensure(agree, "needs an MxK and a KxN matrix, and gives an MxN one")?;
    layouts(op)
}
