//! Any text compiles for both vendors and keeps its results there, or is refused with a place.

#![no_main]

use laneflow::ir::{Context, Module, Type};
use laneflow_fuzz::survive;

/// Whether a type is within the limits, but large enough that its kernel would take most of the time.
fn is_slow(cx: &Context, ty: Type) -> bool {
    let sizes = cx.shape(ty).unwrap_or_default().iter().map(|&size| if size < 0 { 64 } else { size });
    let slow = if cx.vector_shape(ty).is_some() { 1 << 14..=1 << 22 } else { 1 << 19..=1 << 28 };
    slow.contains(&sizes.fold(1, i64::saturating_mul))
}

fn is_quick(cx: &Context, module: &Module) -> bool {
    module.bodies(module.top()).into_iter().map(|id| &module[id]).all(|body| {
        let parameters = body.entry().into_iter().flat_map(|entry| body.arguments(entry)).copied();
        let results = body.walk().flat_map(|op| body.op(cx, op).results());
        !parameters.chain(results).any(|value| is_slow(cx, body.ty(value)))
    })
}

laneflow_fuzz::text_target!(|text| {
    let cx = &laneflow::context();
    if survive::read(cx, text).is_some_and(|module| is_quick(cx, &module)) {
        survive::compiling(text);
        survive::checking(text);
    }
});
