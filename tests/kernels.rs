//! Every kernel of `tests/kernels` compiles for both vendors, and keeps its results in the simulator. The numpy
//! reference beside each is for `scripts/check-references` and outside judges.

use std::fs;
use std::path::{Path, PathBuf};

use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{BodyId, Context, Module, Type};
use laneflow::xegpu::{self, Digit, Layout, MatrixInstruction, Target};
use laneflow::{CheckError, CheckOptions, Chip, Emit, Options};

fn kernels() -> Vec<(PathBuf, String)> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "mlir"));
    let kernels: Vec<_> = paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect();
    assert!(!kernels.is_empty());
    kernels
}

fn compile_all(chip: &str, emit: Emit) {
    for (path, source) in kernels() {
        let mut options = Options::new(chip.parse().unwrap());
        (options.emit, options.source_name) = (emit, path.display().to_string());
        let manifest = laneflow::compile(source, &options).unwrap_or_else(|error| panic!("{error}")).manifest;
        assert_eq!(path.file_stem().unwrap(), manifest.kernels[0].name.as_str());
    }
}

#[test]
fn all_compile_for_intel() {
    compile_all("pvc", Emit::Spirv);
}

#[test]
fn all_compile_for_nvidia() {
    compile_all("sm_80", if cfg!(feature = "llvm") { Emit::Llvm } else { Emit::Mlir });
}

/// The text of a kernel after some steps for a chip.
fn after(source: &str, chip: Chip, steps: impl FnOnce(&Context, &mut Module, BodyId)) -> String {
    let cx = laneflow::context();
    let mut module = text::parse(&cx, cx.add_source("source", source).unwrap()).unwrap();
    let scope = module.children(module.top()).next().unwrap();
    chip.attach(&cx, &mut module, scope);
    steps(&cx, &mut module, scope);
    text::print(&cx, &module, PrintOptions::default())
}

/// Checks the distributed `xegpu` code, and then the vendor's.
fn check_all(chip: &str) {
    let chip: Chip = chip.parse().unwrap();
    for (path, source) in kernels() {
        let distributed =
            after(&source, chip, |cx, module, scope| xegpu::lower_to_lanes(cx, module, scope, chip.target()).unwrap());
        for (target, against) in [(None, Some(("distributed".into(), distributed))), (Some(chip), None)] {
            let mut options = CheckOptions::new(chip);
            (options.run.source_name, options.run.target, options.against) =
                (path.display().to_string(), target, against);
            let checked = laneflow::check(&source, &options).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            assert!(checked[0].changed > 1, "{path:?}: {checked:?}");
        }
    }
}

#[test]
fn all_keep_their_results_on_intel() {
    check_all("pvc");
}

#[test]
fn all_keep_their_results_on_nvidia() {
    check_all("sm_80");
}

/// NVIDIA's transposed product, where a lane is dealt this many neighbours of the left factor at a time.
struct Warp([MatrixInstruction; 1]);

impl Warp {
    fn new(run: u32) -> Self {
        let fragment = |dim, run| Layout::new([Digit::along(dim, 4, run), Digit::along(1 - dim, 8, 1)]);
        Self([MatrixInstruction::new(
            [8, 16, 16],
            Type::F16,
            Type::F32,
            [fragment(1, run), fragment(0, 2), fragment(0, 2)],
        )])
    }
}

impl Target for Warp {
    fn lanes(&self) -> u32 {
        32
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        &self.0
    }
}

#[test]
fn check_catches_a_wrong_layout() {
    let (source, chip): (_, Chip) = (include_str!("../examples/kernels/gemm.mlir"), "sm_80".parse().unwrap());
    let check = |run| {
        let lane_code = after(source, chip, |cx, module, scope| {
            xegpu::lower_to_lanes(cx, module, scope, &Warp::new(run)).unwrap();
            chip.lower_to_vendor_ops(cx, module, scope).unwrap();
        });
        let mut options = CheckOptions::new(chip);
        options.against = Some(("lanes".into(), lane_code));
        laneflow::check(source, &options)
    };
    assert_eq!(check(2).unwrap()[0].changed, 512);
    let Err(CheckError::Differs(error, difference)) = check(4) else { panic!("the wrong layout passes") };
    assert_eq!((&*difference.parameter, &difference.position[..], difference.count), ("c", &[0, 0][..], 512));
    assert!(error.cause().text.starts_with("compiled for sm_80, `%c[0, 0]` is "), "{error}");
}
