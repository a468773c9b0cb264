//! Editing the passes of a compile, and running some of them alone.

use laneflow::ir::dialects::arith;
use laneflow::ir::pass::{EachFunction, PassManager, Step};
use laneflow::ir::{self, Body, Builder, Context, Dialect, OpDef, Type, ops, text};
use laneflow::xegpu::{self, Completion, CopyInstruction, Digit, Layout, MatrixInstruction, Scope};
use laneflow::{CheckOptions, Chip, Compiled, Emit, Options, Pipeline};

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

const STAGED: &str = include_str!("kernels/wg_gemm_epilogue.mlir");

/// The text of [`STAGED`] after some steps, which the simulator has found to keep its results on 32 lanes.
fn checked_after(steps: impl FnOnce(&Context, &mut ir::Module) -> ir::Result<()>) -> String {
    let cx = laneflow::context();
    let chip: Chip = "sm_80".parse().unwrap();
    let mut module = text::parse(&cx, cx.add_source("staged", STAGED).unwrap()).unwrap();
    let scope = module.children(module.top()).next().unwrap();
    chip.attach(&cx, &mut module, scope);
    steps(&cx, &mut module).unwrap();
    let code = text::print(&cx, &module, text::PrintOptions::default());
    let mut options = CheckOptions::new(chip);
    options.run.target = None;
    options.trials = Some(2);
    options.against = Some(("lanes".into(), code.clone()));
    let checked = laneflow::check(STAGED, &options).unwrap_or_else(|error| panic!("{error}"));
    assert!(checked[0].changed > 1);
    code
}

#[test]
fn atoms_mean_the_same_before_they_are_selected() {
    let code = checked_after(|cx, module| {
        let mut passes = PassManager::default();
        for name in ["xegpu-prepare", "xegpu-wg-to-sg-distribute", "xegpu-pipeline"] {
            passes.push(laneflow::passes().create(name, "").unwrap());
        }
        passes.push(laneflow::passes().create("xegpu-subgroup-distribute", "atoms").unwrap());
        passes.run(cx, module).map(drop)
    });
    assert!(["mma [16, 8, 16]", "copy 16", "load_fragments"].iter().all(|op| code.contains(&format!("laneflow.{op}"))));
}

/// A warp with little shared memory, narrow copies and no loads of fragments, whose first rows cannot be scheduled.
struct Modest {
    products: [MatrixInstruction; 2],
    copies: [CopyInstruction; 2],
    shared_bytes: u32,
}

impl Modest {
    fn new(shared_bytes: u32) -> Self {
        let fragment = |dim| Layout::new([Digit::along(dim, 4, 2), Digit::along(1 - dim, 8, 1)]);
        let product = MatrixInstruction::new([16, 8, 16], Type::BF16, Type::F32, [1, 0, 1].map(fragment));
        let wider = MatrixInstruction::new([16, 16, 16], Type::BF16, Type::F32, product.layouts);
        let products = [wider.issued_by(Scope::Subgroup, Completion::Groups), product];
        let copies =
            [CopyInstruction::of_lane(16).issued_by(Scope::Lane, Completion::Barrier), CopyInstruction::of_lane(8)];
        Self { products, copies, shared_bytes }
    }
}

impl xegpu::Target for Modest {
    fn lanes(&self) -> u32 {
        32
    }

    fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &self.products
    }

    fn copy_instructions(&self) -> &[CopyInstruction] {
        &self.copies
    }
}

#[test]
fn a_target_of_ones_own_is_pipelined_with_the_rows_that_can_be() {
    let lower = |shared_bytes| {
        checked_after(|cx, module| xegpu::lower_to_lanes(cx, module, module.top(), &Modest::new(shared_bytes)))
    };
    let code = lower(48 << 10);
    assert!(code.contains("laneflow.copy 8 ") && code.contains("xegpu.load_matrix"), "{code}");
    assert!(!code.contains("laneflow.copy 16 ") && !code.contains("laneflow.load_fragments"), "{code}");
    assert!(!lower(64).contains("laneflow.copy"));
}

fn edited_compile(edit: impl FnOnce(&mut Pipeline)) -> ir::Diagnostic {
    let cx = laneflow::context();
    let source = cx.add_source("gemm.mlir", include_str!("../examples/kernels/gemm.mlir")).unwrap();
    let mut pipeline = Pipeline::new(&Options::new(Chip::Bmg));
    // As in a release build.
    pipeline.passes.verify_each(false);
    edit(&mut pipeline);
    pipeline.compile(&cx, text::parse(&cx, source).unwrap()).unwrap_err()
}

#[test]
fn an_added_pass_is_blamed_for_the_ir_that_it_breaks() {
    let uses_own_result = |_: &Context, body: &mut Body| {
        let product = body.walk().find(|&op| body.is(op, &arith::MULI)).unwrap();
        body.set_operand(product, 0, body.result(product, 0));
        Ok(())
    };
    let step = Step::new("knot", Box::new(EachFunction(uses_own_result)));
    let error = edited_compile(|pipeline| pipeline.insert_after("optimize-tile-code", step).unwrap());
    assert_eq!(error.kind(), ir::ErrorKind::Internal);
    assert!(error.advice().is_some_and(|advice| advice.contains("`knot`")), "{error}");
}

#[test]
fn passes_that_were_not_told_the_chip_give_no_artifact() {
    let error = edited_compile(|pipeline| drop(pipeline.passes.remove(0)));
    assert_eq!(error.kind(), ir::ErrorKind::Usage);
    assert!(error.message().contains("does not name bmg"), "{error}");
}
