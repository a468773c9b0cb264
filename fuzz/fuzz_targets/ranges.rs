//! Ranges cover every run of a random program, and no pass changes what one does.

#![no_main]

#[path = "../../analysis/tests/engine/programs.rs"]
mod programs;
#[path = "../../transforms/tests/refinement/random/mod.rs"]
mod refinement;
#[path = "../../analysis/tests/engine/soundness.rs"]
mod soundness;
#[path = "../../analysis/tests/engine/toy.rs"]
#[expect(dead_code, reason = "the engine's other tests use more of it")]
mod toy;

libfuzzer_sys::fuzz_target!(init: laneflow_fuzz::use_one_thread(), |bytes: &[u8]| {
    match bytes.split_first() {
        Some((first, rest)) if first % 2 == 0 => soundness::check(rest),
        Some((_, rest)) => drop(refinement::check(rest)),
        None => {}
    }
});
