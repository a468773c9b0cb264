//! A dataflow framework and GPU tile compiler.

mod pass_pipeline;

pub use laneflow_analysis as analysis;
pub use laneflow_ir as ir;
pub use laneflow_lowering as lowering;
pub use laneflow_xegpu as xegpu;
pub use pass_pipeline::parse_pass_pipeline;

/// A context that knows every dialect.
pub fn context() -> ir::Context {
    let mut cx = ir::Context::new();
    lowering::register_dialects(&mut cx);
    cx
}

/// Every pass, by the name of its flag.
pub fn passes() -> ir::pass::PassRegistry {
    let mut registry = ir::pass::PassRegistry::default();
    registry.register(lowering::PASSES);
    registry
}
