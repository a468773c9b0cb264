//! What the patterns share: how they look at an op's neighbours, and how they say what to make of it.

use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::Values;
use laneflow_ir::{Attr, NewOp, Op, OpDef, OpRef, Value};

use crate::fold::{constant_value, materialize};

/// How far a pattern looks along a chain of insertions. Without a limit, each extraction could walk all of it.
pub(super) const CHAIN_LIMIT: usize = 256;

/// What a pattern makes of an op.
pub(super) enum Edit {
    /// Its results are these values.
    Values(Values),
    /// Its result is this constant.
    Constant(Attr),
    /// This op takes its place.
    Op(Box<NewOp>),
    /// It gets another operand at this position.
    Operand(usize, Value),
}

impl Edit {
    pub fn value(value: Value) -> Self {
        Self::Values(Values::from_slice(&[value]))
    }

    pub fn erase() -> Self {
        Self::Values(Values::new())
    }

    /// `new`, with the result types of `op`.
    pub fn instead(op: OpRef<'_>, new: NewOp) -> Self {
        Self::Op(Box::new(new.results(op.body.types(op.results()))))
    }

    pub fn apply(self, rewriter: &mut Rewriter<'_>, op: Op) {
        let values = match self {
            Self::Operand(position, value) => return rewriter.set_operand(op, position, value),
            Self::Values(values) => values,
            Self::Constant(constant) => {
                let like = rewriter.body.def(op);
                Values::from_slice(&[materialize(rewriter, like, constant)])
            }
            Self::Op(new) => {
                let new = rewriter.op(*new);
                rewriter.body.results(new).collect()
            }
        };
        rewriter.replace(op, &values);
    }
}

/// The op that defines a value in the body of `near`, if it is of this row.
pub(super) fn made_by<'a>(near: OpRef<'a>, value: Value, def: &OpDef) -> Option<OpRef<'a>> {
    near.definition(value).filter(|op| op.is(def))
}

/// The value of an integer constant.
pub(super) fn number(near: OpRef<'_>, value: Value) -> Option<i64> {
    near.cx.as_int(constant_value(near.cx, near.body, value)?)
}
