//! The `laneflow` program.

mod cli;

/// It takes memory from the system in huge pages, which saves most of a short run's page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
