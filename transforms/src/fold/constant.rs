//! Reading constants of any dialect, and creating them in the right one.

use laneflow_ir::dialects::{arith, index, keys, llvm, ub};
use laneflow_ir::{
    Attr, AttrKind, Body, Builder, Context, DYNAMIC, NewOp, Op, OpDef, Signedness, Type, TypeKind, Value,
};

use super::int::Width;

/// Whether folding computes with this scalar type.
pub(crate) fn is_number(cx: &Context, ty: Type) -> bool {
    matches!(cx[ty], TypeKind::Int(1..=128, Signedness::Signless) | TypeKind::Index | TypeKind::Float(_))
}

/// Whether a constant can have this type. A tensor's must have a known size.
pub(crate) fn has_constants(cx: &Context, ty: Type) -> bool {
    let is_sized = || cx.shape(ty).is_some_and(|shape| !shape.contains(&DYNAMIC));
    is_number(cx, cx.element(ty)) && (cx.element(ty) == ty || is_sized())
}

/// The number or dense elements that a value is, as an attribute of the value's own type.
#[inline]
pub fn constant_value(cx: &Context, body: &Body, value: Value) -> Option<Attr> {
    let op = body.defining_op(value).filter(|&op| body.operands(op).is_empty())?;
    value_of_constant(cx, body, op, value)
}

fn value_of_constant(cx: &Context, body: &Body, op: Op, value: Value) -> Option<Attr> {
    let ty = body.ty(value);
    let Some(attr) = body.constant(value) else {
        return (body.is(op, &llvm::ZERO) && is_number(cx, cx.element(ty))).then(|| cx.splat_attr(0, ty));
    };
    if !is_number(cx, cx.element(ty)) {
        return None;
    }
    // In the llvm dialect the attribute may be of another type.
    let bits = |position| llvm::constant_bits(cx, attr, position, cx.element(ty));
    match &cx[attr] {
        AttrKind::Int(_, own) | AttrKind::Float(_, own) if *own == ty => Some(attr),
        AttrKind::Dense(dense) if dense.ty() == ty => Some(attr),
        AttrKind::Int(..) | AttrKind::Float(..) => Some(cx.splat_attr(bits(0)?, ty)),
        AttrKind::Dense(dense) if cx.vector_shape(ty).is_some() => {
            Some(cx.dense_attr(ty, (0..dense.stored().len()).map(bits).collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}

/// The bits of a scalar constant, or of each element of a splat, zero-extended.
#[inline]
pub(crate) fn uniform_bits(cx: &Context, body: &Body, value: Value) -> Option<u128> {
    let attr = constant_value(cx, body, value)?;
    match &cx[attr] {
        AttrKind::Dense(dense) => dense.splat(),
        _ => element(cx, attr, 0),
    }
}

/// The bits of one element of a constant, zero-extended. A scalar is each of its own elements.
pub(crate) fn element(cx: &Context, attr: Attr, position: usize) -> Option<u128> {
    match &cx[attr] {
        AttrKind::Int(number, ty) => Some(Width::of(cx, *ty)?.wrap(*number as u128)),
        AttrKind::Float(bits, _) => Some(*bits),
        AttrKind::Dense(dense) if dense.stored().len() > 0 => Some(dense.bits(position)),
        _ => None,
    }
}

/// Whether the value is a poison constant.
pub(crate) fn is_poison(body: &Body, value: Value) -> bool {
    body.defining_op(value).is_some_and(|op| body.is(op, &ub::POISON) || body.is(op, &llvm::POISON))
}

/// Creates a constant at the builder's point, in the dialect that suits an op of the row `like`.
///
/// That is `llvm` or `index` for an op of those dialects, and `arith` for the other computing ones. For any other op
/// it is `llvm` within an `llvm.func`. [`simplify`](crate::simplify) then shares equal constants.
pub fn materialize(builder: &mut Builder<'_>, like: &OpDef, value: Attr) -> Value {
    let ty = builder.cx.attr_type(value).unwrap_or(Type::NONE);
    let in_llvm_function = || builder.body.is(builder.body.root(), &llvm::FUNC);
    let def = match like.dialect() {
        "index" if ty == Type::INDEX => &index::CONSTANT,
        "index" if ty == Type::I1 => &index::BOOL_CONSTANT,
        "arith" | "index" | "math" | "vector" => &arith::CONSTANT,
        dialect if (dialect == "llvm" || in_llvm_function()) && llvm::is_compatible(builder.cx, ty) => &llvm::CONSTANT,
        _ => &arith::CONSTANT,
    };
    builder.value(NewOp::new(def).with(builder.cx, keys::VALUE, value).result(ty))
}
