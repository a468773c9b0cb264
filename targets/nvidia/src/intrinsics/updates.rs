//! The `rw` operands of inline PTX: the ops that follow read what it wrote.

use laneflow_ir::{Body, Context, Op, Result, Value};
use rustc_hash::FxHashMap;

/// Has each later use of an overwritten value in the same block read the new one. A use beyond that block is refused,
/// since control may or may not have passed the write on its way there.
pub(super) fn apply<'a>(
    cx: &Context,
    body: &mut Body,
    writes: impl Iterator<Item = (Op, &'a [(Value, Value)])>,
) -> Result<()> {
    let writes: FxHashMap<_, _> = writes.filter(|(_, updates)| !updates.is_empty()).collect();
    if writes.is_empty() {
        return Ok(());
    }
    let mut latest = FxHashMap::<Value, (Op, Value)>::default();
    for op in body.walk().collect::<Vec<_>>() {
        for index in 0..body.operands(op).len() {
            let Some(&(writer, value)) = latest.get(&body.operands(op)[index]) else { continue };
            let mut enclosing = std::iter::successors(Some(op), |&op| body.parent(op));
            if !enclosing.any(|op| body.block_of(op) == body.block_of(writer)) {
                let error = body.op(cx, writer).error("overwrites a value that another block reads");
                return Err(error.note(body.loc(op), "it is read here").help("return the new value as a result"));
            }
            body.set_operand(op, index, value);
        }
        latest.extend(writes.get(&op).into_iter().copied().flatten().map(|&(old, new)| (old, (op, new))));
    }
    Ok(())
}
