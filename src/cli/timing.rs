//! `--mlir-timing`: writing the time of each stage to standard error.

use std::time::{Duration, Instant};

use clap::Args;

use super::common::tell;

#[derive(Args)]
pub struct TimingFlags {
    /// Write the time of each stage to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// No effect: the stages are listed in the order they ran
    #[arg(long, value_name = "FORM", value_parser = ["list", "tree"], hide = true)]
    mlir_timing_display: Option<String>,
}

impl TimingFlags {
    pub fn report(&self, times: &Times) {
        if !self.mlir_timing {
            return;
        }
        let total = times.total();
        let row = |&(stage, time): &(&str, Duration)| {
            format!("{:10.4} s ({:5.1}%)  {stage}\n", time.as_secs_f64(), 100.0 * time.div_duration_f64(total))
        };
        let rows: String = times.0.iter().chain([&("Total", total)]).map(row).collect();
        tell(format_args!("Execution time report\n{rows}"));
    }
}

/// The stages that have run, in order.
#[derive(Default)]
pub struct Times(Vec<(&'static str, Duration)>);

impl Times {
    pub fn add(&mut self, stage: &'static str, time: Duration) {
        self.0.push((stage, time));
    }

    pub fn measure<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.add(stage, start.elapsed());
        outcome
    }

    pub fn total(&self) -> Duration {
        self.0.iter().map(|(_, time)| *time).sum()
    }
}
