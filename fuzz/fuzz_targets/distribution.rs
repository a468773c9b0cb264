//! A random tile kernel compiles for both vendors, and computes there what it does as tile code.

#![no_main]

#[path = "../../tests/generator/mod.rs"]
mod generator;

libfuzzer_sys::fuzz_target!(init: laneflow_fuzz::use_one_thread(), |bytes: &[u8]| {
    let kernel = generator::kernel(&bytes[..bytes.len().min(generator::MOST_BYTES)]);
    kernel.check().unwrap_or_else(|error| panic!("{error}\n{}", kernel.text));
});
