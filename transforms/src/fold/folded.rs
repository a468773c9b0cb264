//! What a fold finds, and how an embedder's op says it.

use laneflow_ir::{Attr, OpRef, Value};
use smallvec::SmallVec;

use super::constant::has_constants;

/// What one result of an op is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folded {
    /// A value that is already there.
    Value(Value),
    /// A constant of the result's type.
    Constant(Attr),
}

/// How to fold an op that has no [`Scalar`](laneflow_ir::row::Scalar) meaning. Its row [implements](laneflow_ir::OpDef::implements) this.
///
/// The function gets the op and, for each operand, its value if that is a constant. It gives what each result is, or
/// `None` if it cannot tell. An answer of the wrong length or types is not used, and an op with effects or regions is
/// not asked.
#[derive(Clone, Copy)]
pub struct Fold(pub FoldFn);

type FoldFn = fn(OpRef<'_>, &[Option<Attr>]) -> Option<Vec<Folded>>;

impl Fold {
    pub(super) fn apply(self, op: OpRef<'_>, operands: &[Option<Attr>]) -> Option<SmallVec<[Folded; 2]>> {
        let results = self.0(op, operands).filter(|results| results.len() == op.results().len())?;
        let suits = |(folded, result): (&Folded, Value)| {
            let ty = op.body.ty(result);
            match *folded {
                Folded::Value(value) => op.body.defining_op(value) != Some(op.id) && op.body.ty(value) == ty,
                Folded::Constant(attr) => op.cx.attr_type(attr) == Some(ty) && has_constants(op.cx, ty),
            }
        };
        (!results.is_empty() && results.iter().zip(op.results()).all(suits)).then(|| results.into())
    }
}
