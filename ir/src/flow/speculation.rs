//! Whether an op may run where the program would not have run it, going by the op alone.

use crate::dialects::affine::{self, AffineOp, Node};
use crate::dialects::memref;
use crate::row::Speculation;
use crate::{AttrKind, OpRef};

impl OpRef<'_> {
    /// Whether no operands make it undefined, given those that are constants. Its effects and regions are left aside.
    pub fn is_always_defined(self) -> bool {
        match self.def().speculation {
            _ if self.is(&memref::DIM) => names_a_dimension(self),
            Speculation::Always => !has_unsafe_affine_divisor(self),
            Speculation::UnsignedDivision | Speculation::SignedDivision => has_safe_constant_divisor(self),
            Speculation::Never => false,
        }
    }
}

fn has_safe_constant_divisor(op: OpRef<'_>) -> bool {
    let ty = op.cx.element(op.result_type());
    let (Some(constant), Some(width @ 1..=128)) = (op.body.constant(op.operand(1)), op.cx.int_width(ty)) else {
        return false;
    };
    let ones = u128::MAX >> (128 - width);
    let is_signed = op.def().speculation == Speculation::SignedDivision;
    let is_safe = |bits: u128| bits & ones != 0 && !(is_signed && bits & ones == ones);
    match &op.cx[constant] {
        AttrKind::Int(number, _) => is_safe(*number as u128),
        AttrKind::Dense(dense) => dense.ty() == op.result_type() && dense.stored().all(is_safe),
        _ => false,
    }
}

/// Whether the index of a `memref.dim` is a constant below the rank.
fn names_a_dimension(op: OpRef<'_>) -> bool {
    let Some(memref::Dim { source, index }) = memref::Dim::of(op) else { return false };
    let index = op.body.constant(index).and_then(|index| usize::try_from(op.cx.as_int(index)?).ok());
    index.zip(op.cx.shape(op.body.ty(source))).is_some_and(|(index, shape)| index < shape.len())
}

/// Whether the op applies an affine map that divides by anything but a positive number.
fn has_unsafe_affine_divisor(op: OpRef<'_>) -> bool {
    /// Whether an expression is a positive number, or `None` if it divides unsafely.
    fn is_positive(node: Node<Option<bool>>) -> Option<bool> {
        match node {
            Node::Constant(number) => Some(number > 0),
            Node::Dim(_) | Node::Symbol(_) => Some(false),
            Node::Negate(inner) => inner.map(|_| false),
            Node::Binary(AffineOp::Add | AffineOp::Sub | AffineOp::Mul, lhs, rhs) => lhs.and(rhs).map(|_| false),
            Node::Binary(_, lhs, rhs) => (rhs == Some(true)).then_some(lhs?).map(|_| false),
        }
    }
    let applies_map = op.def().is_of::<affine::Application>();
    let map = applies_map.then(|| affine::map_of(op, affine::Application::map.name())).flatten();
    map.is_some_and(|map| map.results().iter().any(|result| result.fold(is_positive).is_none()))
}
