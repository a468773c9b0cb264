//! The dimensions of vectors, as the dialect's verifiers compare them.

use crate::{Context, OpRef, Type, TypeKind};

/// A size, and whether it is a multiple of the machine's vector scale.
pub(super) type Dim = (i64, bool);
pub(super) type Dims = smallvec::SmallVec<[Dim; 4]>;

/// The dimensions of a vector; none for anything else.
pub(super) fn dims_in(cx: &Context, ty: Type) -> Dims {
    let TypeKind::Vector { shape, scalable, .. } = &cx[ty] else { return Dims::new() };
    let is_scalable = |dim: usize| scalable.checked_shr(dim as u32).is_some_and(|bits| bits & 1 == 1);
    shape.iter().enumerate().map(|(dim, &size)| (size, is_scalable(dim))).collect()
}

pub(super) fn dims_of(op: OpRef<'_>, ty: Type) -> Dims {
    dims_in(op.cx, ty)
}

/// The vector with these dimensions and the elements of `like`.
pub(super) fn vector_of(cx: &Context, dims: &[Dim], like: Type) -> Type {
    let scalable = dims.iter().take(32).enumerate().map(|(dim, &(_, scalable))| u32::from(scalable) << dim).sum();
    cx.ty(TypeKind::Vector { shape: dims.iter().map(|dim| dim.0).collect(), scalable, element: cx.element(like) })
}

/// [`vector_of`], but a scalar where there are no dimensions.
pub(super) fn vector_or_scalar(cx: &Context, dims: &[Dim], like: Type) -> Type {
    if dims.is_empty() { cx.element(like) } else { vector_of(cx, dims, like) }
}
