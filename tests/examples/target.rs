//! The tests of `examples/target.rs`, which run with `cargo test --example target`.

use laneflow::ir::OpDef;
use laneflow::report::{Analysis, Format, Input};
use laneflow::{Argument, CheckError, Chip, Emit, ErrorKind, RunOptions};

use super::*;

const WAVE64: Chip = Chip::new(&Wave64);

fn lane_code(compiler: &Compiler, source: &str) -> String {
    let mut options = Options::new(WAVE64);
    options.emit = Emit::Mlir;
    String::from_utf8(compiler.compile(source, &options).unwrap().artifact).unwrap()
}

#[test]
fn the_example_runs() {
    main().unwrap();
}

#[test]
fn the_artifact_is_spirv_that_imports_the_builtin() {
    let compiled = compiler().compile(KERNEL, &Options::new(WAVE64)).unwrap();
    assert_eq!(compiled.artifact[..4], 0x0723_0203_u32.to_le_bytes());
    assert!(compiled.artifact.windows(MMA_BUILTIN.len()).any(|bytes| bytes == MMA_BUILTIN.as_bytes()));
    assert_eq!(compiled.manifest.target, "wave64");
    assert_eq!(compiled.manifest.kernels[0].lanes, 64);
}

#[test]
fn lane_code_names_its_target_and_compiles_again() {
    let code = lane_code(&compiler(), KERNEL);
    assert!(code.contains(r#"[#laneflow.target<chip = "wave64">]"#), "{code}");
    assert_eq!(code.matches("wave.mma").count(), 1, "{code}");
    assert!(!code.contains("wave.flip") && !code.contains("xegpu."), "{code}");

    let mut options = CheckOptions::new(WAVE64);
    options.against = Some(("lanes.mlir".into(), code.clone()));
    assert_eq!(compiler().check(KERNEL, &options).unwrap()[0].changed, 256);
    let error = Compiler::new().with_dialect(&WAVE).compile(code, &Options::new(Chip::Pvc)).unwrap_err();
    assert!(error.cause().text.contains("`wave64`, is no known chip"), "{error}");
}

#[test]
fn the_pass_runs() {
    assert!(!lane_code(&compiler(), KERNEL).contains("arith.mulf"));
    assert!(lane_code(&Compiler::new(), KERNEL).contains("arith.mulf"));
}

#[test]
fn two_flips_fold_away() {
    let flip = "%flipped = wave.flip %twice : vector<16x16xf32>";
    let twice = format!("{}\n{}", flip.replace("%flipped", "%once"), flip.replace("%twice", "%once"));
    let never = KERNEL.replace(flip, "").replace("store_nd %flipped", "store_nd %twice");
    assert_eq!(lane_code(&compiler(), &KERNEL.replace(flip, &twice)), lane_code(&compiler(), &never));
}

#[test]
fn the_op_works_on_stock_chips_too() {
    for chip in [Chip::Pvc, "sm_80".parse().unwrap()] {
        assert_eq!(compiler().check(KERNEL, &CheckOptions::new(chip)).unwrap()[0].changed, 256);
    }
}

#[test]
fn a_run_gives_the_same_compiled_or_not() {
    let run = |target| {
        let mut options = RunOptions::default();
        options.target = target;
        options.arguments = vec![Argument::Random(None); 3];
        compiler().run(KERNEL, &options).unwrap()
    };
    assert!(run(None)[2].is_written);
    assert_eq!(run(None), run(Some(WAVE64)));
}

#[test]
fn reports_know_the_op_and_the_chip() {
    let mut input = Input::new("flip.mlir", KERNEL);
    input.target = Some(WAVE64);
    let report = compiler().analyze(&input, Analysis::Layouts).unwrap().render(Format::Text);
    assert!(report.contains("@flipped on wave64") && report.contains("%flipped: "), "{report}");
    assert_eq!(compiler().explain(&input, "%flipped", None).unwrap().chains[0].analysis, Analysis::Layouts);
}

#[test]
fn stock_kernels_need_only_the_defaults() {
    for source in [include_str!("../kernels/wg_softmax.mlir"), include_str!("../../examples/kernels/gemm.mlir")] {
        let source = source.replace("256", "32");
        compiler().compile(&source, &Options::new(WAVE64)).unwrap();
        let mut options = CheckOptions::new(WAVE64);
        options.trials = Some(1);
        compiler().check(&source, &options).unwrap();
    }
}

#[test]
fn a_reduction_finds_all_of_its_64_lanes_in_a_mask() {
    // All lanes take the branch, but no analysis can know that.
    let source = "gpu.module @m { gpu.func @sum(%x: memref<64xf32>, %sums: memref<64xi32>) kernel {
      %lane = gpu.thread_id x
      %own = memref.load %x[%lane] : memref<64xf32>
      %is_number = arith.cmpf ord, %own, %own : f32
      scf.if %is_number {
        %bits = arith.bitcast %own : f32 to i32
        %sum = gpu.subgroup_reduce add %bits : (i32) -> i32
        memref.store %sum, %sums[%lane] : memref<64xi32>
      }
      gpu.return
    } }";
    let artifact = compiler().compile(source, &Options::new(WAVE64)).unwrap().artifact;
    let ballot = (5 << 16 | 339_u32).to_le_bytes();
    assert!(artifact.chunks(4).any(|word| word == ballot), "there is no OpGroupNonUniformBallot");
    let mut options = CheckOptions::new(WAVE64);
    options.trials = Some(0);
    assert_eq!(compiler().check(source, &options).unwrap()[0].changed, 64);
}

const RULE: LayoutRule = LayoutRule::dims("..._ -> ..._");
const BAD_FLIP: OpDef = Flip::row("$tile attr-dict `:` type($tile)").pure();
const FLIPS: Semantics = Semantics::new(simulate_flip);

ops! {
    BAD_OPS;
    FORGETFUL = "bad.forgetful" BAD_FLIP.implements(&[&RULE, &FLIPS, &Lowering(|_, op, _| Ok(vec![op.operand(0)]))]);
    UNLOWERED = "bad.unlowered" BAD_FLIP.implements(&[&RULE, &FLIPS]);
    EMPTY = "bad.empty" BAD_FLIP.implements(&[&RULE, &Lowering(|_, _, _| Ok(Vec::new()))]);
    ENDLESS = "bad.endless" BAD_FLIP.implements(&[
        &RULE, &Lowering(|b, op, _| Ok(vec![b.unary(op.def(), op.operand(0), op.result_type())])),
    ]);
}
static BAD: Dialect = Dialect::new("bad", &[BAD_OPS]);

#[test]
fn a_wrong_lowering_fails_the_check() {
    let source = KERNEL.replace("= wave.flip", "= bad.forgetful");
    let error = compiler().with_dialect(&BAD).check(source, &CheckOptions::new(WAVE64)).unwrap_err();
    assert!(matches!(&error, CheckError::Differs(_, difference) if difference.parameter == "c"), "{error}");
}

#[test]
fn an_op_that_is_not_lowered_is_an_error_at_the_op() {
    for (op, kind, complaint) in [
        ("bad.unlowered", ErrorKind::Unsupported, "give its row a `Lowering`"),
        ("bad.empty", ErrorKind::Internal, "does not give the types of its results"),
        ("bad.endless", ErrorKind::Internal, "is still there after"),
    ] {
        let source = KERNEL.replace("= wave.flip", &format!("= {op}"));
        let error = compiler().with_dialect(&BAD).compile(source, &Options::new(WAVE64)).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
        assert_eq!((error.kind(), error.cause().position), (kind, Some((12, 16))), "{error}");
    }
}
