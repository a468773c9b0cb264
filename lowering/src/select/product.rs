//! The matrix products of lane code.

use laneflow_ir::dialects::arith;
use laneflow_ir::{Builder, OpRef, Type, Value};
use laneflow_xegpu::{ops, own_ops};

/// A `laneflow.mma`, or an `xegpu.dpas` of lane code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Product {
    /// The lane's share of the left factor.
    pub lhs: Value,
    /// Its share of the right factor.
    pub rhs: Value,
    /// Its share of what is added, unless that is zero.
    pub acc: Option<Value>,
    /// M, N and K of the target's row that the op stands for. Selection has checked the op's types against that row.
    ///
    /// An `xegpu.dpas` names none and is not checked: a person may have written it, in any form that the chip has.
    pub shape: Option<[i64; 3]>,
}

impl Product {
    /// `None` for any other op.
    pub fn of(op: OpRef<'_>) -> Option<Self> {
        if let Some(own_ops::Mma { lhs, rhs, acc, shape }) = own_ops::Mma::of(op) {
            return Some(Self { lhs, rhs, acc, shape: Some(shape[..].try_into().ok()?) });
        }
        let ops::Dpas { lhs, rhs, acc, .. } = ops::Dpas::of(op)?;
        Some(Self { lhs, rhs, acc, shape: None })
    }
}

/// The type in which a product sums: its own if the instruction `has` that, else the same vector of `f32`.
pub fn wide_sums(op: OpRef<'_>, has: impl Fn(Type) -> bool) -> Type {
    let ty = op.result_type();
    if !has(ty) && matches!(op.cx.element(ty), Type::F16 | Type::BF16) { op.cx.with_element(ty, Type::F32) } else { ty }
}

/// Converts between the sums of a product and its [`wide_sums`].
pub fn convert_sums(b: &mut Builder<'_>, sums: Value, ty: Type) -> Value {
    let def = if b.cx.element(ty) == Type::F32 { &arith::EXTF } else { &arith::TRUNCF };
    if b.ty(sums) == ty { sums } else { b.unary(def, sums, ty) }
}
