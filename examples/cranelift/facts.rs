//! Ranges, constants and liveness for Cranelift IR. In this folder: `cargo run --example facts sample.clif`.

mod host;

use std::error::Error;

use cranelift_codegen::settings::{self, Flags};
use laneflow_analysis::int::{Constants, Ranges};
use laneflow_analysis::{Flat, Func, Liveness, Value, backward, forward};

/// One line for each value of each function.
fn report(source: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let functions = cranelift_reader::parse_functions(source)?;
    let flags = Flags::new(settings::builder());
    functions.iter().try_for_each(|function| cranelift_codegen::verify_function(function, &flags))?;

    let program = host::Program::new(&functions);
    let ranges = forward(&program, &Ranges);
    let constants = forward(&program, &Constants);
    let live = backward(&program, &Liveness);

    let mut lines = Vec::new();
    for (function, func) in functions.iter().zip((0..).map(Func)) {
        let values = function.dfg.values().filter(|&value| function.dfg.value_is_real(value));
        for value in values.map(|value| Value(value.as_u32())) {
            let constant = if matches!(constants.fact(func, value), Flat::Exactly(_)) { ", constant" } else { "" };
            let dead = if *live.fact(func, value) { "" } else { ", dead" };
            lines.push(format!("{} {value}: {}{constant}{dead}", function.name, ranges.fact(func, value)));
        }
    }
    Ok(lines)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a .clif file")?;
    println!("{}", report(&std::fs::read_to_string(path)?)?.join("\n"));
    Ok(())
}

#[test]
fn the_sample_states_its_facts() {
    let source = include_str!("sample.clif");
    let lines = report(source).unwrap();
    let claims: Vec<_> = source.lines().filter_map(|line| Some(line.split_once("; fact ")?.1)).collect();
    let wrong: Vec<_> = claims.iter().filter(|&claim| !lines.iter().any(|line| line == claim)).collect();
    assert!(!claims.is_empty() && wrong.is_empty(), "{wrong:#?} are not among {lines:#?}");
}
