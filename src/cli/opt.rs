//! `laneflow opt`

use std::io::Write;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args, ValueEnum};
use laneflow::ir::pass::PassManager;
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{self, Context, Module, Source};

use super::common::{Failure, start_threads};
use super::dumps::{DumpFlags, Dumps};
use super::expectations;
use super::files::{self, Output, STANDARD_STREAM};
use super::pass_flags::PassFlags;
use super::timing::{Times, TimingFlags};

pub const SPLIT_MARKER: &str = "// -----";

#[derive(Args)]
#[command(args_override_self = true, mut_args = allow_truth_value)]
#[command(after_help = "Example:\n  laneflow opt in.mlir --mlir-print-op-generic -o out.mlir")]
pub struct Opt {
    /// The MLIR text to read
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    /// Where to write the result
    #[arg(short, alias = "o", value_name = "OUT", default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// Treat each part between marker lines as a file of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = SPLIT_MARKER)]
    split_input_file: Option<String>,
    /// The line between the parts of the output
    #[arg(long, value_name = "MARKER", default_value = SPLIT_MARKER)]
    output_split_marker: String,
    /// Succeed if the errors are those that `expected-error` comments announce
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<Verified>,
    /// Verify the IR after every pass, not only after the last
    #[arg(long)]
    verify_each: bool,
    /// No effect: ops of unknown dialects are always read, in the generic form
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Write every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Write locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Write attributes and locations in place, without aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// No effect: elements are always written as numbers
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true, hide = true)]
    mlir_print_elementsattrs_with_hex_if_larger: Option<i64>,
    /// No effect: an error always shows its line of the source
    #[arg(long, hide = true)]
    mlir_print_op_on_diagnostic: bool,
    #[command(flatten)]
    dumps: DumpFlags,
    #[command(flatten)]
    timing: TimingFlags,
    /// Use one thread
    #[arg(long)]
    mlir_disable_threading: bool,
    #[command(flatten)]
    passes: PassFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Verified {
    /// Every error must be announced
    All,
    /// Errors that are not announced are ignored
    OnlyExpected,
}

/// Lets a switch be written `--switch=false`, as in LLVM's tools.
fn allow_truth_value(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    arg.num_args(0..=1).require_equals(true).value_name("BOOL").value_parser(BoolishValueParser::new())
}

impl Opt {
    pub fn run(self) -> Result<(), Failure> {
        let mut passes = self.passes.manager().map_err(Failure::usage)?;
        passes.verify_each(self.verify_each);
        start_threads(self.mlir_disable_threading.then_some(1))?;
        // The process is about to end, which frees the IR faster than dropping it.
        let cx = ManuallyDrop::new(laneflow::context());
        let (name, text) = files::read(&self.file)?;
        let source = cx.add_source(name, text).map_err(Failure::input)?;

        let mut job = Job { flags: &self, cx: &cx, source, passes, times: Times::default() };
        let mut results = ManuallyDrop::new(Vec::new());
        let mut errors = Vec::new();
        for part in split(source.text(), self.split_input_file.as_deref()) {
            let (result, error) = match job.process(part.clone()) {
                Ok(result) => (Some(result), None),
                Err(error) => (None, Some(error)),
            };
            results.push(result);
            match self.verify_diagnostics {
                Some(which) => errors.extend(expectations::check(source, part, error, which == Verified::OnlyExpected)),
                None => errors.extend(error),
            }
        }
        if errors.is_empty() || self.output == *STANDARD_STREAM {
            let output = Output::open(&self.output)?;
            job.times.measure("print", || output.write(|out| self.write_results(&cx, &results, out))?.finish())?;
        }
        self.timing.report(&job.times);
        if errors.is_empty() { Ok(()) } else { Err(Failure::Input(errors.iter().map(|e| e.render(&cx)).collect())) }
    }

    fn write_results(&self, cx: &Context, results: &[Option<Processed>], out: &mut dyn Write) -> std::io::Result<()> {
        for (index, result) in results.iter().enumerate() {
            if index > 0 {
                writeln!(out, "{}", self.output_split_marker)?;
            }
            if let Some(Processed { report, module }) = result {
                out.write_all(report.as_bytes())?;
                text::write(cx, module, self.print_options(), &mut *out)?;
            }
        }
        Ok(())
    }

    fn print_options(&self) -> PrintOptions {
        let mut options = PrintOptions::default();
        options.generic = self.mlir_print_op_generic;
        options.locations = self.mlir_print_debuginfo;
        options.local_scope = self.mlir_print_local_scope;
        options
    }
}

/// What is shared by the parts of one input.
struct Job<'a> {
    flags: &'a Opt,
    cx: &'a Context,
    source: &'a Source,
    passes: PassManager,
    times: Times,
}

/// What the passes reported about a part, and its IR after them.
struct Processed {
    report: String,
    module: Module,
}

impl Job<'_> {
    fn process(&mut self, part: Range<usize>) -> ir::Result<Processed> {
        let cx = self.cx;
        let source = self.source;
        let options = self.flags.print_options();
        let mut module = self.times.measure("parse", || text::parse_range(cx, source, part))?;
        self.times.measure("verify", || ir::verify(cx, &module))?;
        let mut dumps = Dumps::start(&self.flags.dumps, cx, options, self.passes.names(), &module);
        let report = self.passes.run_observed(cx, &mut module, |pass| {
            self.times.add(pass.name, pass.time);
            dumps.after_pass(pass.module);
        });
        let report = report.inspect_err(|_| dumps.after_failure())?;
        Ok(Processed { report, module })
    }
}

/// The parts of the text between markers. A marker that runs on, such as a longer rule of dashes, is not one.
pub fn split(text: &str, marker: Option<&str>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, marker) in marker.filter(|marker| !marker.is_empty()).into_iter().flat_map(|m| text.match_indices(m)) {
        let end = at + marker.len();
        if text[end..].chars().next().is_none_or(char::is_whitespace) {
            parts.push(start..at);
            start = end;
        }
    }
    parts.push(start..text.len());
    parts
}
