//! Which values are the same in all lanes of a subgroup, and which ops all lanes reach together.
//!
//! Lanes that part at a branch meet again at its immediate post-dominator. A value is uniform if the lanes that compute
//! it together agree on it. They may still disagree at a use behind a loop that they leave on different trips.

mod control;
mod host;
mod reasons;
mod solve;
mod spread;

pub use host::{LaneHost, LaneOp};
pub use reasons::{Branch, Divergence};
pub use spread::{Operand, Spread};

use self::solve::Lanes;
use crate::int::{IntFact, Ranges};
use crate::{Func, Op, Solution, Solver, Value};

/// The finished analysis. It reads integer ranges, so it knows that `thread_id % 64 / 16` is uniform in 16 lanes.
///
/// It does not borrow the host. Everything in a function that was not solved counts as uniform.
pub struct Uniformity {
    functions: Vec<Option<Lanes>>,
}

impl Uniformity {
    /// Analyses every function, for subgroups of `lanes` lanes.
    pub fn new<H: LaneHost>(host: &H, lanes: u32) -> Self {
        Self::with(host, lanes, |func, op| host.lane_op_among(func, op, lanes))
    }

    /// Like [`Self::new`], with `lane_op` in place of [`LaneHost::lane_op_among`].
    pub fn with(host: &impl LaneHost, lanes: u32, lane_op: impl Fn(Func, Op) -> LaneOp) -> Self {
        let solver = Solver::new(host);
        Self::from_ranges(&solver, lanes, &solver.forward(&Ranges), lane_op)
    }

    /// Analyses some functions as code for a whole subgroup: each counts as a kernel, and `lane_op` stands in for
    /// [`LaneHost::lane_op_among`].
    pub fn among(host: &impl LaneHost, lanes: u32, functions: &[Func], lane_op: impl Fn(Func, Op) -> LaneOp) -> Self {
        let solver = Solver::new(host).only(functions);
        Self::from_ranges(&solver, lanes, &solver.forward(&Ranges), lane_op)
    }

    /// [`Self::with`], or for a solver of [only](Solver::only) some functions [`Self::among`], given the `ranges` that
    /// this solver finds.
    pub fn from_ranges(
        solver: &Solver<'_, impl LaneHost>,
        lanes: u32,
        ranges: &Solution<IntFact>,
        lane_op: impl Fn(Func, Op) -> LaneOp,
    ) -> Self {
        Self { functions: solve::solve(solver, lanes, ranges, &lane_op) }
    }

    fn function(&self, func: Func) -> Option<&Lanes> {
        self.functions.get(func.0 as usize)?.as_ref()
    }

    /// Whether the lanes that compute a value together agree on it.
    pub fn is_uniform(&self, func: Func, value: Value) -> bool {
        self.divergence(func, value).is_none()
    }

    /// Why a value differs between lanes, if it does.
    pub fn divergence(&self, func: Func, value: Value) -> Option<Divergence> {
        *self.function(func)?.reasons.get(value.0 as usize)?
    }

    /// Why an operand differs between the lanes that run `op` together, if it does.
    pub fn divergence_at(&self, func: Func, op: Op, operand: usize) -> Option<Divergence> {
        let lanes = self.function(func)?;
        let node = lanes.graph.op_nodes.get(op.0)?;
        lanes.read(func, node, *lanes.graph.inputs(&lanes.graph.nodes[node]).get(operand)?).1
    }

    /// A branch, here or in a caller, that may keep some lanes from running `op` with the others.
    pub fn divergent_control(&self, func: Func, op: Op) -> Option<Branch> {
        let lanes = self.function(func)?;
        lanes.control_of(lanes.graph.op_nodes.get(op.0)?)
    }

    /// The value where a value's divergence starts: a source such as a lane's id, a join, or a use behind a loop.
    pub fn source(&self, mut func: Func, mut value: Value) -> (Func, Value) {
        while let Some(Divergence::From(earlier_func, earlier)) = self.divergence(func, value) {
            (func, value) = (earlier_func, earlier);
        }
        (func, value)
    }
}
