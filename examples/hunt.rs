//! Checks many random tile kernels on both vendors, and saves those that fail: `hunt FIRST_SEED COUNT FOLDER`.

#[path = "../tests/generator/mod.rs"]
mod generator;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use clap::Parser;
use rayon::prelude::*;

/// Most of the time goes to compiling, which makes many small tables.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    first_seed: u64,
    count: u64,
    folder: PathBuf,
    /// Check nothing, and save every kernel for other judges.
    #[arg(long)]
    only_write: bool,
    /// Save a kernel that fails as it is, which is much quicker.
    #[arg(long)]
    no_shrink: bool,
}

/// How many elements a kernel changes, or how it fails.
fn attempt(bytes: &[u8]) -> Result<usize, (generator::Kernel, String)> {
    let kernel = generator::kernel(bytes);
    let outcome = std::panic::catch_unwind(|| kernel.check()).unwrap_or_else(|_| Err("a panic".into()));
    outcome.map_err(|failure| (kernel, failure))
}

/// Makes the simplest choice in ever shorter runs of bytes, as long as that gives a shorter kernel that fails.
fn shrink(mut bytes: Vec<u8>) -> (generator::Kernel, String) {
    let mut least = attempt(&bytes).expect_err("a failure repeats");
    for run in [64, 8, 1] {
        for start in (0..bytes.len()).step_by(run) {
            let mut simpler = bytes.clone();
            simpler[start..start + run].fill(0);
            if generator::kernel(&simpler).text.lines().count() < least.0.text.lines().count()
                && let Err(failed) = attempt(&simpler)
            {
                (bytes, least) = (simpler, failed);
            }
        }
    }
    least
}

fn main() -> std::io::Result<ExitCode> {
    let Arguments { first_seed, count, folder, only_write, no_shrink } = Arguments::parse();
    std::fs::create_dir_all(&folder)?;
    let idle = AtomicU64::new(0);
    let hunt = |seed: u64| {
        let mut bytes = vec![0; generator::MOST_BYTES];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        let path = folder.join(format!("{seed}.mlir"));
        if only_write {
            return std::fs::write(path, generator::kernel(&bytes).text).map(|()| 0);
        }
        let (kernel, failure) = match attempt(&bytes) {
            Ok(changed) => {
                idle.fetch_add(u64::from(changed == 0), Relaxed);
                return Ok(0);
            }
            Err(failed) if no_shrink => failed,
            Err(_) => shrink(bytes),
        };
        println!("{seed} ({} lines): {}", kernel.text.lines().count(), failure.lines().next().unwrap_or_default());
        let report: String = failure.lines().map(|line| format!("// {line}\n")).collect();
        std::fs::write(path, kernel.text + &report).map(|()| 1)
    };
    let failed = (first_seed..first_seed + count).into_par_iter().map(hunt).sum::<std::io::Result<u64>>()?;
    println!("{failed} of {count} failed, and {} changed nothing that could be compared", idle.into_inner());
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
