//! The ops that distribution makes and MLIR lacks. Selecting a target's instructions replaces them.

use laneflow_ir::row::{Effects, Traits};
use laneflow_ir::{Dialect, OpDef, ops};

/// The `laneflow` dialect, for [`Context::register`](laneflow_ir::Context::register).
pub static DIALECT: Dialect = Dialect::new("laneflow", &[OPS]);

ops! {
    OPS;
    /// Orders all accesses that the lanes of one subgroup make before it with those after it. Every lane must reach it.
    SUBGROUP_BARRIER = "laneflow.subgroup_barrier"
        OpDef::new("->", "attr-dict").effects(Effects::READ.union(Effects::WRITE)).with(Traits::CONVERGENT);
}
