//! Which values matter.

use crate::{Backward, Demands, Func, Host, Op, Value};

/// A host that knows which ops must stay even if nothing uses their results.
pub trait EffectHost: Host {
    /// Whether an op does more than compute its results. It does if the host is not sure.
    fn has_effect(&self, func: Func, op: Op) -> bool;
}

/// Finds the values that an effect, a branch or an unknown caller depends on. A value that only feeds itself round a
/// loop, or a parameter that its function ignores, is not live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Liveness;

impl<H: EffectHost> Backward<H> for Liveness {
    type Fact = bool;

    fn unknown(&self, _: &H, _: Func, _: Value) -> bool {
        true
    }

    fn transfer(&self, host: &H, func: Func, op: Op, cx: &mut Demands<'_, bool>) {
        if cx.results().any(|&live| live) || host.has_effect(func, op) {
            cx.demand_each(true);
        }
    }
}
