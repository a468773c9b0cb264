//! What the tests of this crate share.

use laneflow_ir::{Context, Module, Result, text, verify};

/// Parses and verifies `source`, as the file `in.mlir`.
pub fn read(cx: &Context, source: &str) -> Result<Module> {
    let module = text::parse(cx, cx.add_source("in.mlir", source)?)?;
    verify(cx, &module).map(|()| module)
}

/// The custom form of a module, which must be valid.
pub fn show(cx: &Context, module: &Module) -> String {
    verify(cx, module).unwrap_or_else(|error| panic!("{}", error.render(cx)));
    text::print(cx, module, text::PrintOptions::default())
}
