//! What the uniformity analysis asks of an IR.

use super::spread::{Operand, Spread};
use crate::int::IntHost;
use crate::{Func, Op, Value};

/// How the results of an op differ from lane to lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneOp {
    /// Only where its operands do.
    Follows,
    /// Not at all. All lanes enter its regions together.
    Uniform,
    /// Not at all, and it is a multiple of the lane count.
    WholeSubgroups,
    /// It is the lane's number plus a uniform multiple of the lane count.
    LaneIndex,
    /// In any way. The address of private memory does, so that what is loaded from there does too.
    Divergent,
}

/// A host whose code runs in the lanes of a subgroup.
pub trait LaneHost: IntHost {
    /// How an op's results differ between lanes. [`LaneOp::Divergent`] if the host is not sure.
    fn lane_op(&self, func: Func, op: Op) -> LaneOp;

    /// The same in a subgroup of so many lanes, which is what the analysis asks. It matters where, for one, a subgroup
    /// may span several rows of a block.
    fn lane_op_among(&self, func: Func, op: Op, _lanes: u32) -> LaneOp {
        self.lane_op(func, op)
    }

    /// Whether the callers that the analysis cannot see give all lanes the same arguments, as a kernel's launch does.
    fn is_kernel(&self, func: Func) -> bool;

    /// How a value differs that no op or jump defines: a constant, or a parameter of a kernel or of an unknown region.
    fn lane_value(&self, func: Func, value: Value) -> LaneOp;

    /// The spread of the result of a [`LaneOp::Follows`] op that is outside the integer vocabulary, if the host knows
    /// better than "any operand's divergence reaches every bit".
    fn other_spread(&self, _func: Func, _op: Op, _operands: &[Operand]) -> Option<Spread> {
        None
    }
}
