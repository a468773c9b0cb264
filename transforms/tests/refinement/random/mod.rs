//! Turns any bytes into a program, and checks the passes on it. A fuzz target can include this module by its path.

mod machine;
mod programs;
mod scalars;

use laneflow_ir::pass::{PassManager, PassRegistry};
use laneflow_ir::text::{self, PrintOptions};
use laneflow_ir::{Context, Module};

use self::machine::{Machine, Number, Stop};

/// Runs each pass on the program that the bytes stand for, and panics if one changes a run that was defined.
///
/// Returns the number of such runs.
pub fn check(bytes: &[u8]) -> usize {
    let (cx, (text, width)) = (Context::new(), programs::write(bytes));
    let source = cx.add_source("random.mlir", text.clone()).unwrap();
    let parse = || text::parse(&cx, source).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    let original = parse();
    laneflow_ir::verify(&cx, &original).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    let run = |row: [Number; 3]| Some((row, Machine::new(&cx, &original, 400).run(row).ok()?));
    let runs: Vec<_> = rows(width).filter_map(run).collect();

    let mut registry = PassRegistry::default();
    registry.register(laneflow_transforms::PASSES);
    for pass in laneflow_transforms::PASSES {
        let options = if pass.name.ends_with("narrowing") { "int-bitwidths-supported=2,4,8,16,64" } else { "" };
        let mut manager = PassManager::default();
        let mut module = parse();
        manager.push(registry.create(pass.name, options).unwrap());
        manager.run(&cx, &mut module).unwrap_or_else(|error| panic!("{error:?} from {} on\n{text}", pass.name));
        for (row, before) in &runs {
            let after = Machine::new(&cx, &module, 4000).run(*row);
            // A hoisted counted loop ends, but may have more trips than any that ran before.
            let is_slow = pass.name == "loop-invariant-code-motion" && matches!(after, Err(Stop::OutOfFuel));
            assert!(
                is_slow || refines(before, &after),
                "{} turns {before:?} into {after:?} for {row:?}:\n{text}\n{}",
                pass.name,
                print(&cx, &module)
            );
        }
    }
    runs.len()
}

fn print(cx: &Context, module: &Module) -> String {
    text::print(cx, module, PrintOptions::default())
}

/// Poison may become anything.
fn refines(before: &[Number], after: &Result<Vec<Number>, Stop>) -> bool {
    let agree = |(before, after): (&Number, &Number)| before.is_none() || before == after;
    after.as_ref().is_ok_and(|after| before.len() == after.len() && before.iter().zip(after).all(agree))
}

/// Arguments in which each pair of a few telling numbers, and poison, meets.
fn rows(width: u32) -> impl Iterator<Item = [Number; 3]> {
    let ones = scalars::ones(width);
    let numbers = [Some(0), Some(1), Some(6), Some(ones), Some(ones >> 1), Some(!(ones >> 1) & ones), None];
    (0..49).map(move |row| [row / 7, row % 7, (row / 7 + row) % 7].map(|index| numbers[index]))
}
