//! Why a kernel did not run to its end, on any device.

use crate::ir::Diagnostic;
use crate::sim::{Failure, FailureKind};

/// A simulator's [`Failure`], or the like from a card.
pub(super) struct Stop {
    pub kind: FailureKind,
    pub diagnostic: Diagnostic,
}

impl From<Failure> for Stop {
    fn from(Failure { kind, diagnostic, .. }: Failure) -> Self {
        Self { kind, diagnostic }
    }
}

impl From<Stop> for Diagnostic {
    fn from(stop: Stop) -> Self {
        stop.diagnostic
    }
}
