//! The command line.

use std::process::ExitCode;

use laneflow::ir::pass::PassManager;
use laneflow::ir::{text, verify};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let (cx, registry) = (laneflow::context(), laneflow::passes());
    let (mut options, mut passes, mut path) =
        (text::PrintOptions::default(), PassManager::default(), "/dev/stdin".to_owned());
    for argument in std::env::args().skip(2) {
        match argument.strip_prefix("--").map(|flag| flag.split_once('=').unwrap_or((flag, ""))) {
            Some(("mlir-print-op-generic", _)) => options.generic = true,
            Some(("mlir-print-debuginfo", _)) => options.locations = true,
            Some((name, options)) => passes.push(registry.create(name, options)?),
            None => path = argument,
        }
    }
    let source = cx.add_source(&path, std::fs::read_to_string(&path)?)?;
    let outcome = text::parse(&cx, source).and_then(|mut module| {
        verify(&cx, &module)?;
        print!("{}", passes.run(&cx, &mut module)?);
        Ok(text::print(&cx, &module, options))
    });
    match outcome {
        Ok(printed) => printed.write_to(std::io::stdout().lock()).map(|()| Ok(ExitCode::SUCCESS))?,
        Err(error) => {
            eprint!("{}", error.render(&cx));
            Ok(ExitCode::FAILURE)
        }
    }
}
