//! Editing the passes of a compile.

use laneflow::ir::dialects::arith;
use laneflow::ir::pass::{EachFunction, Step};
use laneflow::ir::{self, Body, Builder, Context, Dialect, OpDef, ops, text};
use laneflow::{Chip, Compiled, Emit, Options, Pipeline};

ops! {
    OPS;
    SQUARE = "toy.square" OpDef::new("value: T=floats -> result: T", "$value attr-dict `:` type($value)").pure();
}
static TOY: Dialect = Dialect::new("toy", &[OPS]);

const KERNEL: &str = "gpu.module @m { gpu.func @square(%x: memref<8x16xf32>) kernel {
  %desc = xegpu.create_nd_tdesc %x : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
  %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  %squared = toy.square %tile : vector<8x16xf32>
  xegpu.store_nd %squared, %desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
  gpu.return
} }";

fn lower_squares(cx: &Context, body: &mut Body) -> ir::Result<()> {
    let squares: Vec<_> = body.walk().filter(|&op| body.is(op, &SQUARE)).collect();
    let entry = body.entry().unwrap();
    let mut b = Builder::new(cx, body, entry);
    for square in squares {
        let value = b.body.operands(square)[0];
        let product = b.before(square).binary(&arith::MULF, value, value);
        b.body.replace(square, &[product]);
    }
    Ok(())
}

fn compile(source: &str, pipeline: Pipeline) -> Result<Compiled, String> {
    let mut cx = laneflow::context();
    cx.register(&TOY);
    let module = text::parse(&cx, cx.add_source("square.mlir", source).unwrap()).unwrap();
    pipeline.compile(&cx, module).map_err(|error| error.message().to_owned())
}

#[test]
fn a_pass_in_the_middle_lowers_a_dialect_of_ones_own() {
    let mut options = Options::new(Chip::Pvc);
    options.assume_aligned = true;
    assert!(compile(KERNEL, Pipeline::new(&options)).is_err());

    let mut pipeline = Pipeline::new(&options);
    let place = pipeline.passes.position("xegpu-prepare").unwrap();
    pipeline.passes.insert(place, Step::new("lower-toy", Box::new(EachFunction(lower_squares))));
    let compiled = compile(KERNEL, pipeline).unwrap();

    let lowered_by_hand = KERNEL.replace("toy.square %tile", "arith.mulf %tile, %tile");
    let expected = laneflow::compile(lowered_by_hand, &options).unwrap();
    assert_eq!(compiled.artifact, expected.artifact);
    assert_eq!(compiled.manifest, expected.manifest);
    assert!(!compiled.manifest.kernels[0].assumes.is_empty());
}

#[test]
fn passes_that_leave_no_single_module_are_an_error() {
    let mut options = Options::new(Chip::Pvc);
    options.emit = Emit::Mlir;
    let mut pipeline = Pipeline::new(&options);
    let place = pipeline.passes.position("isolate-device-code").unwrap();
    pipeline.passes.remove(place).unwrap();
    let error = compile("gpu.module @a {} gpu.module @b {}", pipeline).unwrap_err();
    assert!(error.contains("must leave one `gpu.module`"), "{error}");
}
