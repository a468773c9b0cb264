//! What is known of the values that ops of the common dialects give, whatever their operands are.

use laneflow_analysis::int::{Binary, IntRange, WideRange, Wrap};

use super::others;
use crate::dialects::{gpu, llvm, vector};
use crate::row::{Control, Scalar, Traits};
use crate::{AttrKind, Context, DYNAMIC, Def, OpRef, Type, TypeKind, Value};

/// The limit that the `gpu` dialect puts on any dimension of a launch.
pub(crate) const MAX_DIMENSION: u64 = u32::MAX as u64;
/// Its limit on the lanes of a subgroup.
const MAX_SUBGROUP_SIZE: u64 = 128;

/// The width of an integer, or of the elements of a vector or tensor of integers.
#[inline]
pub(super) fn width(cx: &Context, ty: Type) -> Option<u32> {
    match cx[ty] {
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => cx.int_width(element),
        _ => cx.int_width(ty),
    }
}

/// The range of a value of an op whose row gives none.
pub(super) fn common(op: OpRef<'_>, value: Value) -> Option<IntRange> {
    let width = width(op.cx, op.body.ty(value))?;
    if let Def::Argument(block) = op.body.value_def(value) {
        let is_parameter = op.body.entry() == Some(block) && op.prop("arg_attrs").is_some();
        return is_parameter.then(|| llvm::stated_range(op, "arg_attrs", op.body.position(value), width))?;
    }
    if op.is(&llvm::CALL_INTRINSIC) || op.def().control == Control::Call {
        let stated = llvm::stated_range(op, "res_attrs", op.body.position(value), width);
        let listed = llvm::Behaviour::of_call(op).and_then(|call| call.range_at(width)?.at_width(width));
        return stated.zip(listed).and_then(|(stated, listed)| stated.intersection(&listed)).or(stated).or(listed);
    }
    if op.def().has(Traits::CONSTANT) {
        let AttrKind::Dense(dense) = &op.cx[op.prop("value")?] else { return None };
        let elements = dense.stored().map(|bits| IntRange::constant(bits as u64, width));
        return (dense.ty() == op.result_type()).then(|| elements.reduce(|a, b| a.union(&b)))?;
    }
    if op.is(&vector::CONSTANT_MASK) {
        return others::mask(op, op.ints("mask_dim_sizes")?.iter().map(|&size| IntRange::from_signed(size, size, 64)));
    }
    op.is(&llvm::ZERO).then(|| IntRange::constant(0, width))
}

/// The interval of a result of more than 64 bits.
pub(super) fn wide(op: OpRef<'_>, value: Value) -> Option<WideRange> {
    let ty = op.cx.element(op.body.ty(value));
    let width = width(op.cx, op.body.ty(value))?;
    if op.is(&llvm::INTR_SCMP) || op.is(&llvm::INTR_UCMP) {
        return WideRange::new(-1, 1, width);
    }
    if matches!(op.def().meaning, Some(Scalar::CountOnes | Scalar::LeadingZeros | Scalar::TrailingZeros)) {
        return WideRange::new(0, width.into(), width);
    }
    let only = |number: i128| WideRange::new(number, number, width);
    match &op.cx[op.body.constant(value)?] {
        AttrKind::Int(number, own) if *own != Type::I1 => only(*number),
        AttrKind::Dense(dense) if dense.ty() == op.result_type() && width <= 128 => {
            dense.stored().map(|bits| only(op.cx.wrap(bits as i128, ty))).reduce(|a, b| Some(a?.union(&b?)))?
        }
        _ => None,
    }
}

/// The range of a counter of a loop whose bounds are numbers or values.
pub(crate) fn counter(op: OpRef<'_>, bounds: [Result<i64, Value>; 3]) -> Option<IntRange> {
    let [lower, upper, step] =
        bounds.map(|bound| bound.map_or_else(|value| op.cx.as_int(op.body.constant(value)?), Some));
    let span = IntRange::from_signed(lower.unwrap_or(i64::MIN), upper.unwrap_or(i64::MAX).checked_sub(1)?, 64)?;
    let (Some(lower), Some(step @ 2..)) = (lower, step) else { return Some(span) };
    let trips = IntRange::from_unsigned(0, span.signed_max().abs_diff(lower) / step as u64, 64)?;
    let offsets = trips.binary(Binary::Mul(Wrap::Allowed), &IntRange::constant(step as u64, 64));
    offsets.binary(Binary::Add(Wrap::Allowed), &IntRange::constant(lower as u64, 64)).intersection(&span)
}

/// The range of a three-way comparison: -1, 0 or 1.
pub(crate) fn ordering(op: OpRef<'_>, value: Value) -> Option<IntRange> {
    IntRange::from_signed(-1, 1, width(op.cx, op.body.ty(value))?)
}

/// The range of `vector.step`.
pub(crate) fn step(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    let TypeKind::Vector { shape, scalable: 0, element } = &op.cx[op.result_type()] else { return None };
    IntRange::from_signed(0, shape.first()? - 1, op.cx.int_width(*element)?)
}

/// The range of `memref.dim`.
pub(crate) fn dimension(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    let bounds = |&size: &i64| {
        if size == DYNAMIC { IntRange::from_signed(0, i64::MAX, 64) } else { IntRange::from_signed(size, size, 64) }
    };
    let shape = op.cx.shape(op.operand_type(0)).unwrap_or(&[DYNAMIC]);
    let index = op.body.constant(op.operand(1)).and_then(|index| op.cx.as_int(index));
    let chosen = index.and_then(|index| shape.get(usize::try_from(index).ok()?));
    chosen.and_then(bounds).or_else(|| shape.iter().filter_map(bounds).reduce(|a, b| a.union(&b)))
}

/// The range of an id or a size of the `gpu` dialect.
pub(crate) fn launch(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    let name = op.def().name.strip_prefix("gpu.")?;
    let block = || known_size(op, "block");
    let grid = || known_size(op, "grid");
    let (is_id, known, limit) = match name {
        "thread_id" | "block_dim" => (name == "thread_id", block(), MAX_DIMENSION),
        "block_id" | "grid_dim" => (name == "block_id", grid(), MAX_DIMENSION),
        "global_id" => (true, None, block().unwrap_or(MAX_DIMENSION).saturating_mul(grid().unwrap_or(MAX_DIMENSION))),
        "lane_id" | "subgroup_size" => (name == "lane_id", None, MAX_SUBGROUP_SIZE),
        "subgroup_id" | "cluster_id" | "cluster_block_id" => (true, None, MAX_DIMENSION),
        "num_subgroups" | "cluster_dim" | "cluster_dim_blocks" => (false, None, MAX_DIMENSION),
        _ => return None,
    };
    let stated = op.int("upper_bound").and_then(|bound| u64::try_from(bound).ok());
    id_or_size(is_id, known, stated.into_iter().chain(known).min().unwrap_or(limit))
}

/// The range of a size that is at most `most`, or of an id below it.
pub(crate) fn id_or_size(is_id: bool, known: Option<u64>, most: u64) -> Option<IntRange> {
    let (min, max) = if is_id { (0, most.checked_sub(1)?) } else { (known.unwrap_or(1), most) };
    IntRange::from_unsigned(min, max, 64)
}

/// The size of the `"block"` or `"grid"` along an op's dimension, if the enclosing launch or function fixes it.
fn known_size(op: OpRef<'_>, level: &str) -> Option<u64> {
    let axis = op.enum_value("dimension")? as usize;
    let mut around = std::iter::successors(op.parent(), |op| op.parent());
    let size = match around.find(|outer| outer.name() == "gpu.launch") {
        Some(launch) => {
            let size = launch.group(&format!("{level}Size{}", ["X", "Y", "Z"].get(axis)?));
            op.cx.as_int(op.body.constant(*size.first()?)?)?
        }
        None if level == "block" => {
            gpu::block_size(op.body.op(op.cx, op.body.root())).ok()??.get(axis).copied()?.into()
        }
        None => {
            let function = op.body.op(op.cx, op.body.root());
            let name = format!("gpu.known_{level}_size");
            *function.ints(&name["gpu.".len()..]).or_else(|| function.ints(&name))?.get(axis)?
        }
    };
    u64::try_from(size).ok()
}
