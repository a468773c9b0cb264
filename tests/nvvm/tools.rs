//! The outside programs that judge the dialect.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use libtest_mimic::Failed;

static LLVM: LazyLock<PathBuf> = LazyLock::new(|| printed_path(Command::new("llvm-config-22").arg("--bindir")));
static PTXAS: LazyLock<PathBuf> =
    LazyLock::new(|| printed_path(&mut Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/find-ptxas"))));

fn printed_path(command: &mut Command) -> PathBuf {
    let answer = run(command, "").unwrap_or_else(|error| panic!("{error:?}; `scripts/test` installs what tests need"));
    answer.trim().into()
}

pub fn llvm(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(LLVM.join(program));
    command.args(arguments);
    command
}

pub fn output(command: &mut Command, input: &str) -> Result<Output, Failed> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    Ok(command.stdin(file).output()?)
}

/// The standard output of a command that must succeed.
pub fn run(command: &mut Command, input: &str) -> Result<String, Failed> {
    let output = output(command, input)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} failed:\n{}", &said[..said.floor_char_boundary(2000)]).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn assemble(ptx: &str, chip: &str) -> Result<(), Failed> {
    let cubin = tempfile::NamedTempFile::new()?;
    run(Command::new(&*PTXAS).args(["-O0", "-arch", chip, "-", "-o"]).arg(cubin.path()), ptx).map(drop)
}

/// The PTX that MLIR and LLVM make of a module.
pub fn upstream_ptx(module: &str, chip: &str, version: &str) -> Result<String, Failed> {
    let chip = format!("-mcpu={chip}");
    let version = format!("-mattr=+ptx{}", version.replace('.', ""));
    let target = ["-O3", "-mtriple=nvptx64-nvidia-cuda", &chip, &version];
    let lowered = run(&mut llvm("mlir-opt", &["--convert-nvvm-to-llvm"]), module)?;
    let ir = run(&mut llvm("mlir-translate", &["--mlir-to-llvmir"]), &lowered)?;
    run(&mut llvm("llc", &target), &run(llvm("opt", &target).arg("-S"), &ir)?)
}
