//! The command line: one file for each command, over the library.

mod analyze;
mod check;
mod common;
mod compile;
mod completions;
mod dumps;
mod expectations;
mod explain;
mod files;
mod intrinsics;
mod launch;
mod npy;
mod opt;
mod pass_flags;
mod run;
mod targets;
mod timing;
mod translate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::common::{Failure, tell};

const EXAMPLES: &str = "Examples:
  laneflow compile gemm.mlir --target pvc -o gemm.spv
  laneflow analyze gemm.mlir --analysis layouts
  laneflow explain --help";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile the kernels of an MLIR file for a GPU
    Compile(compile::Compile),
    /// Read MLIR, run passes on it and write it out, with mlir-opt's flags
    Opt(opt::Opt),
    /// Turn the llvm and nvvm dialects into LLVM IR, as mlir-translate does
    Translate(translate::Translate),
    /// Show what an analysis finds for every value
    Analyze(analyze::Analyze),
    /// Show the ops and conditions that gave one value its fact
    Explain(explain::Explain),
    /// Run a kernel in the simulator or on a GPU, and write its results as .npy files
    Run(run::Run),
    /// Run kernels before and after compiling them, and compare
    Check(check::Check),
    /// List, show and check the intrinsics that the back ends know
    #[command(subcommand)]
    Intrinsics(intrinsics::Intrinsics),
    /// List the chips that `compile` knows
    #[command(after_help = "Example:\n  laneflow targets")]
    Targets,
    /// Write a script that completes these commands in a shell
    Completions(completions::Completions),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match CommandLine::parse_from(arguments()).command {
        Command::Compile(compile) => compile.run(),
        Command::Opt(opt) => opt.run(),
        Command::Analyze(analyze) => analyze.run(),
        Command::Explain(explain) => explain.run(),
        Command::Run(run) => run.run(),
        Command::Check(check) => check.run(),
        Command::Translate(translate) => translate.run(),
        Command::Intrinsics(intrinsics) => intrinsics.run(),
        Command::Targets => targets::run(),
        Command::Completions(completions) => completions.run(CommandLine::command()),
    };
    let (text, status) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Input(text)) => (text, 1),
        Err(Failure::Usage(text)) => (text, 2),
    };
    tell(text);
    ExitCode::from(status)
}

/// The process's arguments. LLVM's tools take `-flag` for `--flag`, so a long flag with one dash gets a second.
fn arguments() -> impl Iterator<Item = OsString> {
    let mut flags_ended = false;
    std::env::args_os().map(move |argument| {
        flags_ended |= argument == "--";
        match argument.as_encoded_bytes() {
            [b'-', b'a'..=b'z', b'a'..=b'z' | b'-', ..] if !flags_ended => OsString::from_iter(["-".into(), argument]),
            _ => argument,
        }
    })
}
