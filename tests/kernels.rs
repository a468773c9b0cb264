//! Every kernel of `tests/kernels` compiles for both vendors. The numpy reference beside each is for outside judges.

use std::fs;
use std::path::Path;

use laneflow::{Emit, Options};

fn compile_all(chip: &str, emit: Emit) {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let kernels: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "mlir")).collect();
    assert!(!kernels.is_empty());
    for path in kernels {
        let mut options = Options::new(chip.parse().unwrap());
        (options.emit, options.source_name) = (emit, path.display().to_string());
        let compiled = laneflow::compile(fs::read_to_string(&path).unwrap(), &options);
        let manifest = compiled.unwrap_or_else(|error| panic!("{error}")).manifest;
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
