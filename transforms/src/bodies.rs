//! Choosing the bodies that a local rewrite may edit.

use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Module, Result};

/// Edits in parallel each function in `scopes`, and each module there whose own ops use only earlier ones.
pub(crate) fn edit_bodies(module: &mut Module, scopes: &[BodyId], edit: impl Fn(&mut Body) + Sync) -> Result<()> {
    let all: Vec<BodyId> = scopes.iter().flat_map(|&scope| module.bodies(scope)).collect();
    let edit = |_, body: &mut Body| {
        if body.entry().is_some() && (body.def(body.root()).control == Control::Function || is_ordered(body)) {
            edit(body);
        }
        Ok(())
    };
    module.edit_each(&all, edit).map(drop)
}

fn is_ordered(body: &Body) -> bool {
    let mut seen = vec![false; body.op_count()];
    body.walk().all(|op| {
        let mut producers = body.operands(op).iter().filter_map(|&operand| body.defining_op(operand));
        let follows = producers.all(|producer| seen[producer.as_u32() as usize]);
        seen[op.as_u32() as usize] = true;
        follows
    })
}
