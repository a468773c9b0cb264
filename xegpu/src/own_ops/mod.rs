//! The `laneflow` dialect: what the steps from tiles to lanes say to each other, and MLIR has no op for.
//!
//! No op here names a vendor. Each is made by one step, and is gone after a later one:
//!
//! | Ops | Made by | Replaced by |
//! |---|---|---|
//! | [`TILE_CODE`] | preparation | distribution |
//! | [`LOAD_PART`], [`SCRATCH`] | the split | pipelining |
//! | [`COPY_TILE`], [`CHUNKED`] | pipelining | distribution |
//! | [`COMMIT_COPIES`], [`WAIT_COPIES`] | pipelining | selection |
//! | [`SUBGROUP_BARRIER`] | the split and distribution | selection |
//! | [`MMA`], [`COPY`], [`LOAD_FRAGMENTS`], [`LOAD_GLOBAL`], [`STORE_SHARED`] | distribution | selection |
//!
//! An op that stands for an [atom](crate::Atom) says which. Whatever replaces it looks that up in the target's tables,
//! and refuses the op if the target has no such row.

mod lane;
mod tile;

use laneflow_ir::Dialect;

pub use self::lane::*;
pub use self::tile::*;

/// The dialect, for [`Context::register`](laneflow_ir::Context::register).
pub static DIALECT: Dialect = Dialect::new("laneflow", &[TILE_OPS, LANE_OPS]).enums(&[&OVERHANG]);
