//! A dataflow framework and GPU tile compiler.
//!
//! [`compile`] turns MLIR text into SPIR-V or PTX. The crates that it is made of are here too: the dataflow engine in
//! [`analysis`], the IR and its text in [`ir`], tiles and layouts in [`xegpu`], and the back ends in [`lowering`].

mod capacity;
mod compile;
mod describe;
mod device;
mod error;
mod launch;
pub mod manifest;
mod optimize;
mod options;
mod pipeline;
mod ptx_version;
#[cfg(feature = "llvm")]
mod ptxas;
pub mod report;
mod tile_passes;

pub use compile::{Compiled, compile, compile_module};
pub use error::{Error, Message};
pub use laneflow_analysis as analysis;
pub use laneflow_ir as ir;
pub use laneflow_lowering as lowering;
pub use laneflow_nvvm as nvvm;
pub use laneflow_sim as sim;
pub use laneflow_transforms as transforms;
pub use laneflow_xegpu as xegpu;
pub use launch::{
    Argument, CheckError, CheckOptions, Checked, Device, Difference, Output, Progress, RunOptions, check, run,
    run_printing,
};
pub use lowering::Chip;
pub use nvvm::PtxVersion;
pub use options::{Emit, Options};
pub use pipeline::Pipeline;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// A context that knows every dialect.
pub fn context() -> ir::Context {
    let mut cx = ir::Context::new();
    lowering::register_dialects(&mut cx);
    cx
}

/// Every pass, by the name of its flag.
pub fn passes() -> ir::pass::PassRegistry {
    let mut registry = ir::pass::PassRegistry::default();
    registry.register(transforms::PASSES);
    registry.register(optimize::PASSES);
    registry.register(pipeline::PASSES);
    registry.register(tile_passes::PASSES);
    registry.register(lowering::PASSES);
    registry
}
