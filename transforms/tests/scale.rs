//! Inputs on which a pass that recursed, or whose cost was not linear, would not finish.

use laneflow_ir::pass::{PassManager, PassRegistry};
use laneflow_ir::{Context, text};

/// The text after these passes.
fn run(passes: &[&str], source: String) -> String {
    let cx = Context::new();
    let mut registry = PassRegistry::default();
    let mut manager = PassManager::default();
    registry.register(laneflow_transforms::PASSES);
    passes.iter().for_each(|pass| manager.push(registry.create(pass, "").unwrap()));
    let mut module = text::parse(&cx, cx.add_source("scale.mlir", source).unwrap()).unwrap();
    manager.run(&cx, &mut module).unwrap();
    text::print(&cx, &module, text::PrintOptions::default())
}

/// `@f0` is public, and each `@fN` runs `body(N)`, which gives `%r` and may ignore the float.
fn functions(count: usize, body: impl Fn(usize) -> String) -> String {
    let function = |n| {
        let visibility = if n == 0 { "" } else { "private" };
        format!("func.func {visibility} @f{n}(%x: i32, %unused: f32) -> i32 {{ {} \n return %r : i32 }}\n", body(n))
    };
    (0..count).map(function).collect()
}

fn call(result: &str, callee: usize, argument: &str) -> String {
    format!("{result} = call @f{callee}({argument}, %unused) : (i32, f32) -> i32\n")
}

const SQUARE: &str = "%r = arith.muli %x, %x : i32";

#[test]
fn a_chain_of_calls() {
    const LENGTH: usize = 50_000;
    let source = functions(LENGTH, |n| if n + 1 < LENGTH { call("%r", n + 1, "%x") } else { SQUARE.into() });
    let left = run(&["symbol-dce", "remove-dead-values", "inline"], source);
    assert_eq!(["func.func", "call", "arith.muli"].map(|op| left.matches(op).count()), [1, 0, 1]);
}

#[test]
fn a_cycle_of_calls() {
    const LENGTH: usize = 10_000;
    let source = functions(LENGTH, |n| call("%r", if n + 1 < LENGTH { n + 1 } else { 1 }, "%x"));
    let left = run(&["inline", "remove-dead-values", "symbol-dce"], source);
    assert_eq!(["func.func", "%arg1"].map(|word| left.matches(word).count()), [LENGTH, 1]);
}

#[test]
fn calls_that_double_at_each_level() {
    let twice = |n| call("%y", n + 1, "%x") + &call("%r", n + 1, "%y");
    let left = run(&["inline"], functions(64, |n| if n < 63 { twice(n) } else { SQUARE.into() }));
    assert!(left.contains("call") && left.lines().count() < 30_000);
}

#[test]
fn a_wide_switch() {
    const CASES: usize = 20_000;
    let cases: String = (0..CASES).map(|n| format!(", {n}: ^case{n}")).collect();
    let block = |n| format!("^case{n}: %y{n} = arith.muli %x, %x : i32\n cf.br ^end(%y{n}, %x : i32, i32)\n");
    let blocks: String = (0..CASES).map(block).collect();
    let switch =
        format!("%y = arith.muli %x, %x : i32\n cf.switch %x : i32, [default: ^end(%y, %x : i32, i32){cases}]");
    let source = functions(1, |_| format!("{switch}\n{blocks}^end(%r: i32, %dead: i32):"));
    let left = run(&["cse", "remove-dead-values", "canonicalize"], source);
    assert_eq!(["cf.", "arith.muli"].map(|op| left.matches(op).count()), [0, 1]);
}
