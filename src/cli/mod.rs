//! The command line: one file for each command, over the library.

mod analyze;
mod check;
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
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};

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

/// Why a command failed, as the text for standard error.
enum Failure {
    /// Bad input, or a check that did not hold.
    Input(String),
    /// A command line that makes no sense.
    Usage(String),
}

impl Failure {
    fn input(message: impl Display) -> Self {
        Self::Input(format!("error: {message}\n"))
    }

    fn usage(message: impl Display) -> Self {
        Self::Usage(format!("error: {message}\n"))
    }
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
        Command::Completions(completions) => completions.run(),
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

/// Reads one of `all` by its name.
fn one_of<T: Copy + Send + Sync>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    let named = move |given: String| all.iter().copied().find(|&one| name(one) == given).ok_or("no such value");
    PossibleValuesParser::new(all.iter().map(move |&one| name(one))).try_map(named)
}

/// Starts the worker threads, one for each core if `count` is `None`. The main thread is one of them.
fn start_threads(count: Option<usize>) -> Result<(), Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0)).use_current_thread();
    pool.build_global().map_err(|error| Failure::input(format_args!("cannot start threads: {error}")))
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
fn tell(text: impl Display) {
    let _ = write!(io::stderr(), "{text}");
}
