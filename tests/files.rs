//! Runs the `// RUN:` lines of every `.mlir` file under `tests/files`. `docs/contributing.md` says how to write one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use regex_lite::{Captures, Regex};
use walkdir::WalkDir;

/// `not` accepts only the status of a reported error, so a panic or a signal still fails the test.
const PRELUDE: &str = r#"exec 3>&2
not() { "$@"; local status=$?; [ $status -eq 1 ] || { echo "not: the exit status is $status, not 1" >&3; return 1; }; }
"#;

static SEARCH_PATH: LazyLock<Result<OsString, Failed>> = LazyLock::new(search_path);

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let paths = WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let trials = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mlir")).map(|path| {
        let name = path.strip_prefix(&root).unwrap().to_owned();
        let lacks_llvm = !cfg!(feature = "llvm") && name.iter().any(|folder| folder == "needs-llvm");
        Trial::test(name.display().to_string(), move || run_file(&path)).with_ignored_flag(lacks_llvm)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// `PATH`, with the `laneflow` under test and LLVM 22's tools in front.
fn search_path() -> Result<OsString, Failed> {
    let missing = |tool| format!("the file tests need LLVM 22's `{tool}`; `scripts/test` installs it");
    let answer = Command::new("llvm-config-22").arg("--bindir").output().map_err(|_| missing("llvm-config-22"))?;
    let llvm = PathBuf::from(String::from_utf8(answer.stdout)?.trim());
    if let Some(tool) = ["FileCheck", "mlir-opt"].into_iter().find(|tool| !llvm.join(tool).is_file()) {
        return Err(missing(tool).into());
    }
    let laneflow = Path::new(env!("CARGO_BIN_EXE_laneflow")).parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([laneflow, llvm].into_iter().chain(env::split_paths(&inherited)))?)
}

fn run_file(file: &Path) -> Result<(), Failed> {
    let commands = run_lines(&String::from_utf8_lossy(&fs::read(file)?));
    if commands.is_empty() {
        return Err("the file has no `// RUN:` line".into());
    }
    let scratch = tempfile::tempdir()?;
    for command in commands {
        let output = Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("{PRELUDE}{}", substitute(&command, file, scratch.path()))])
            .current_dir(scratch.path())
            .env("PATH", SEARCH_PATH.clone()?)
            .env_remove("FILECHECK_OPTS")
            .output()?;
        if !output.status.success() {
            let out = String::from_utf8_lossy(&output.stdout);
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(format!("RUN: {command}\n{}\n{out}{errors}", output.status).into());
        }
    }
    Ok(())
}

/// The commands of a file. One that ends in `\` goes on in the next.
fn run_lines(text: &str) -> Vec<String> {
    let lines = text.lines().filter_map(|line| line.trim().strip_prefix("//")?.trim_start().strip_prefix("RUN:"));
    lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ").lines().map(str::to_owned).collect()
}

fn substitute(command: &str, file: &Path, scratch: &Path) -> String {
    let quoted = |path: &Path| format!("'{}'", path.display().to_string().replace('\'', r"'\''"));
    let value = |found: &Captures<'_>| match &found[0] {
        "%s" => quoted(file),
        "%S" => quoted(file.parent().unwrap()),
        "%t" => quoted(&scratch.join("tmp")),
        _ => "%".to_owned(),
    };
    Regex::new("%[sSt%]").unwrap().replace_all(command, value).into_owned()
}
