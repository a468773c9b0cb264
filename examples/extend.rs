//! Adds a dialect, a pass and an intrinsic to Laneflow, and runs them with a stock pass.
//!
//! `cargo run --example extend`

use std::error::Error;

use laneflow::ir::dialects::llvm;
use laneflow::ir::pass::{EachFunction, PassInfo, PassManager};
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{self, Body, Context, Dialect, OpDef, ops};
use laneflow::lowering::intrinsics::Registry;

ops! {
    OPS;
    /// The integer part of a float, or the nearest end of the result's range.
    SATURATE = "pixel.saturate" OpDef::new("value: floats -> result: ints", "$value attr-dict `:` type($value) `to` type($result)");
}
static PIXEL: Dialect = Dialect::new("pixel", &[OPS]);

/// The name follows from the identifier: `llvm.fptoui.sat`. Because it is `pure`, two equal calls are one.
const INTRINSICS: &str = "fptoui_sat(U=floats) -> T=ints; pure nocreateundeforpoison";

const LOWER: PassInfo = PassInfo {
    name: "lower-pixel",
    summary: "Replace pixel ops with calls of intrinsics",
    create: |_| Ok(Box::new(EachFunction(lower))),
};

fn lower(cx: &Context, body: &mut Body) -> ir::Result<()> {
    for op in body.walk().filter(|&op| body.is(op, &SATURATE)).collect::<Vec<_>>() {
        let old = body.op(cx, op);
        let call = llvm::intrinsic_call(cx, "llvm.fptoui.sat", [old.operand(0)], Some(old.result_type()));
        let call = body.create(&call, body.loc(op));
        body.place(call, ir::Point::Before(op));
        body.replace(op, &[body.result(call, 0)]);
    }
    Ok(())
}

const SOURCE: &str = "
func.func @grey(%level: f32) -> (i8, i8) {
  %red = pixel.saturate %level : f32 to i8
  %green = pixel.saturate %level : f32 to i8
  return %red, %green : i8, i8
}";

fn run() -> Result<String, Box<dyn Error>> {
    let mut cx = laneflow::context();
    cx.register(&PIXEL);

    let mut intrinsics = Registry::default();
    intrinsics.register(INTRINSICS)?;
    intrinsics.install(&mut cx);

    let mut passes = laneflow::passes();
    let mut pipeline = PassManager::default();
    passes.register(&[LOWER]);
    pipeline.push(passes.create("lower-pixel", "")?);
    pipeline.push(passes.create("cse", "")?);

    let mut module = text::parse(&cx, cx.add_source("grey.mlir", SOURCE)?)?;
    ir::verify(&cx, &module)?;
    pipeline.run(&cx, &mut module)?;
    Ok(text::print(&cx, &module, PrintOptions::default()))
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", run()?);
    Ok(())
}

#[test]
fn the_two_ops_become_one_call() {
    let lowered = run().unwrap();
    assert_eq!(lowered.matches("llvm.call_intrinsic \"llvm.fptoui.sat\"").count(), 1, "{lowered}");
    assert!(lowered.contains("return %0, %0"), "{lowered}");
}
