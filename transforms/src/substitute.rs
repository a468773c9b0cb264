//! Putting in the constants that an analysis has found.

use laneflow_ir::row::Traits;
use laneflow_ir::{Attr, Builder, Op, Point, Value};

use crate::fold::materialize;
use crate::simplify::is_pinned;

/// Replaces the uses of each value that `op` defines, as a result or in its blocks, and that `known` has a constant for.
pub(crate) fn substitute(b: &mut Builder<'_>, op: Op, known: impl Fn(&Builder<'_>, Value) -> Option<Attr>) {
    let def = b.body.def(op);
    let replace = |b: &mut Builder<'_>, value, point| {
        let Some(constant) = b.body.is_used(value).then(|| known(b, value)).flatten() else { return };
        if is_pinned(b.body.op(b.cx, op)) {
            return;
        }
        (b.point, b.loc) = (point, b.body.value_loc(value));
        let constant = materialize(b, def, constant);
        b.body.replace_uses(value, constant);
    };
    if def.has(Traits::CONSTANT) {
        return;
    }
    for result in b.body.results(op) {
        replace(b, result, Point::Before(op));
    }
    for position in 0..b.body.regions(op).len() {
        let region = b.body.regions(op)[position];
        for position in 0..b.body.blocks(region).len() {
            let block = b.body.blocks(region)[position];
            for position in 0..b.body.arguments(block).len() {
                replace(b, b.body.arguments(block)[position], b.body.start(block));
            }
        }
    }
}
