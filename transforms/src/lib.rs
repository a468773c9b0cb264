//! Optimizations of Laneflow's IR, under the names of `mlir-opt`'s passes.
//!
//! This crate knows no GPU vendor and does not link LLVM.

mod addresses;
mod canonicalize;
mod cse;
mod dead_values;
pub mod fold;
mod inline;
mod licm;
mod ranges;
mod sccp;
mod simplify;
mod substitute;
mod symbol_dce;

use laneflow_ir::pass::PassInfo;
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Module, Result};

pub use addresses::{sink_constant_offsets, split_constant_offsets};
pub use canonicalize::canonicalize;
pub use cse::eliminate_common_subexpressions;
pub use dead_values::remove_dead_values;
pub use inline::inline_calls;
pub use licm::hoist_loop_invariants;
pub use ranges::{narrow_indices, narrow_integers, optimize_with_ranges, prefer_unsigned};
pub use sccp::{AllConstants, propagate_constants};
pub use simplify::simplify;
pub use symbol_dce::remove_dead_symbols;

/// Every pass of this crate.
pub const PASSES: &[PassInfo] = &[
    canonicalize::PASS,
    cse::PASS,
    inline::PASS,
    symbol_dce::PASS,
    dead_values::PASS,
    ranges::OPTIMIZE,
    ranges::UNSIGNED,
    ranges::NARROW,
    sccp::PASS,
    licm::PASS,
];

/// Edits in parallel each function in `scopes`, and each module there whose own ops use only earlier ones.
fn edit_bodies(module: &mut Module, scopes: &[BodyId], edit: impl Fn(&mut Body) + Sync) -> Result<()> {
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
