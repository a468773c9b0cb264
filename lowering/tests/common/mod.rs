//! What the tests share.

use laneflow_ir::Context;
use laneflow_lowering::Targets;

/// A context with a target of each stock vendor, and so with their intrinsics.
pub fn context() -> Context {
    let mut cx = Context::new();
    Targets::register(&mut cx, &laneflow_intel::PVC);
    Targets::register(&mut cx, &laneflow_nvidia::CHIPS[0]);
    cx
}
