//! Changes each number of some kernels to 0, 3, 17 and 2^32, and cuts them off at each character. Each variant must
//! compile and keep its results, or be refused with a place.
//!
//! `cargo run --release --example damage -- tests/kernels/*.mlir`

#[path = "../tests/robustness/damage.rs"]
mod damage;
#[path = "../tests/robustness/survive.rs"]
#[expect(dead_code, reason = "the tests and the fuzz targets use the rest")]
mod survive;

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, io, panic};

fn main() -> io::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for path in env::args().skip(1) {
        let text = fs::read_to_string(&path)?;
        let mut variants = 0;
        let mut compiled = 0;
        let mut slowest = (Duration::ZERO, String::new());
        for damage in damage::numbers(&text).chain(damage::cuts(&text)) {
            let start = Instant::now();
            match panic::catch_unwind(|| damage.survive()) {
                Ok(compiles) => compiled += usize::from(compiles),
                Err(_) => {
                    println!("FAILED {path}:{damage}");
                    status = ExitCode::FAILURE;
                }
            }
            variants += 1;
            slowest = slowest.max((start.elapsed(), damage.to_string()));
        }
        println!("{path}: {variants} variants, {compiled} compile; the slowest took {:.1?} ({})", slowest.0, slowest.1);
    }
    Ok(status)
}
