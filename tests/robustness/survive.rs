//! What must hold of any text at all: each function panics unless its command gives a result or a located error.
//!
//! The fuzz targets and `examples/damage.rs` include this file by its path.

use laneflow::ir::pass::PassManager;
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{self, Context, Diagnostic, Module};
use laneflow::report::{self, Analysis, Format, Input};
use laneflow::{CheckError, CheckOptions, Chip, Emit, Error, Options};

const STEP_LIMIT: u64 = 20_000;
/// Enough for a skew, odd sizes, an overlap and a stride.
const TRIALS: usize = 4;

fn chips() -> [Chip; 2] {
    ["pvc", "sm_80"].map(|name| name.parse().expect("a chip"))
}

#[track_caller]
fn assert_blames_the_input(is_located: bool, rendered: &str) {
    assert!(is_located, "this error has no place: {rendered}");
    assert!(!rendered.contains("this is a bug in"), "{rendered}");
}

#[track_caller]
fn assert_located(error: &Error) {
    assert_blames_the_input(error.cause().position.is_some(), &error.to_string());
}

#[track_caller]
fn assert_located_in(cx: &Context, error: &Diagnostic) {
    assert_blames_the_input(error.loc().pos.is_some(), &error.render(cx));
}

fn parse_and_verify(cx: &Context, text: &str) -> ir::Result<Module> {
    let module = text::parse(cx, cx.add_source("any.mlir", text)?)?;
    ir::verify(cx, &module).map(|()| module)
}

/// The module, if the text is valid.
pub fn read(cx: &Context, text: &str) -> Option<Module> {
    parse_and_verify(cx, text).inspect_err(|error| assert_located_in(cx, error)).ok()
}

/// Parses and verifies, and says if the text is valid.
pub fn reading(text: &str) -> bool {
    read(&laneflow::context(), text).is_some()
}

/// Prints a valid text in each form, and reads that back as the same IR.
pub fn reprinting(text: &str) {
    let cx = &laneflow::context();
    let Some(module) = read(cx, text) else { return };
    let print = |module: &Module, generic, locations| {
        let mut options = PrintOptions::default();
        (options.generic, options.locations) = (generic, locations);
        text::print(cx, module, options).to_string()
    };
    let expected = print(&module, true, false);
    for printed in [print(&module, false, false), print(&module, true, true)] {
        let again = parse_and_verify(cx, &printed).unwrap_or_else(|error| panic!("{}\n{printed}", error.render(cx)));
        let found = print(&again, true, false);
        let differing = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
        assert!(found == expected, "{differing:#?} after reading\n{printed}");
    }
}

/// Runs each pass by itself on a valid text, which must stay valid.
pub fn each_pass(text: &str) {
    let cx = &laneflow::context();
    let registry = laneflow::passes();
    let Some(module) = read(cx, text) else { return };
    for pass in registry.passes() {
        let options = if pass.name.ends_with("narrowing") { "int-bitwidths-supported=8,16,32" } else { "" };
        let mut manager = PassManager::default();
        manager.push(registry.create(pass.name, options).expect("a pass takes these options"));
        if let Err(error) = manager.run(cx, &mut module.clone()) {
            assert_located_in(cx, &error);
        }
    }
}

/// Reports each analysis in each format.
pub fn each_analysis(text: &str) {
    if !reading(text) {
        return;
    }
    for &analysis in Analysis::ALL {
        match report::analyze(&Input::new("any.mlir", text), analysis) {
            Ok(report) => Format::ALL.iter().for_each(|&format| drop(report.render(format))),
            Err(error) => assert_located(&error),
        }
    }
}

/// Compiles for both vendors, as far as this build can, and says for how many that worked.
pub fn compiling(text: &str) -> usize {
    let compiles = |chip: &Chip| {
        let mut options = Options::new(*chip);
        if !options.emit.is_available() {
            options.emit = Emit::Mlir;
        }
        laneflow::compile(text, &options).inspect_err(assert_located).is_ok()
    };
    chips().into_iter().filter(compiles).count()
}

/// Runs the kernels as written and as compiled for both vendors, for a few steps. Where the source has a result, the
/// compiled code must have the same.
pub fn checking(text: &str) {
    for chip in chips() {
        let mut options = CheckOptions::new(chip);
        // A kernel may state a grid of any size.
        options.run.grid = Some([1; 3]);
        options.run.step_limit = STEP_LIMIT;
        options.trials = Some(TRIALS);
        if let Err(error) = laneflow::check(text, &options) {
            assert_located(error.error());
            assert!(matches!(error, CheckError::Invalid(_) | CheckError::NotChecked(_)), "{error}");
        }
    }
}
