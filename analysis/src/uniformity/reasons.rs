//! Why lanes differ.

use crate::{Func, Op, Value};

/// A branch at which lanes part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// The function that holds it.
    pub func: Func,
    /// The op that branches.
    pub op: Op,
    /// The condition or loop bound that differs. An op that the engine cannot follow has none.
    pub condition: Option<Value>,
}

/// The step by which a value first came to differ between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Divergence {
    /// The host says that it differs.
    Source,
    /// It is computed from, or passed as, this value.
    From(Func, Value),
    /// Lanes that parted at this branch bring different values.
    Join(Branch),
    /// It comes from a loop that lanes leave on different trips, because of this branch.
    LoopExit(Branch),
}
