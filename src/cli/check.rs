//! `laneflow check`

use std::path::{Path, PathBuf};

use clap::Args;
use laneflow::{CheckOptions, Checked, Chip};

use super::Failure;
use super::files::{self, Output, STANDARD_STREAM};
use super::launch::{LaunchArgs, Prepared};

const EXAMPLES: &str = "With no ARG, all arguments are random.

Examples:
  laneflow check gemm.mlir --target pvc
  laneflow check gather.mlir --target sm_80 --grid 4 random ids.npy 48 zeros";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    launch: LaunchArgs,
    /// The chip to compile for; `laneflow targets` lists them
    #[arg(long, value_name = "CHIP")]
    target: Chip,
    /// Compile this file in place of FILE, and compare its kernels with FILE's
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// The relative error to allow in floats [default: none, unless compiling may reorder a rounding]
    #[arg(long, value_name = "ERROR", value_parser = tolerance)]
    tolerance: Option<f64>,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|error| (0.0..1.0).contains(error)).ok_or("expected a number from 0 to below 1")
}

impl Check {
    pub fn run(self) -> Result<(), Failure> {
        let (Prepared { source, options: run, .. }, mut options) =
            (self.launch.prepare()?, CheckOptions::new(self.target));
        options.run = run;
        (options.run.target, options.tolerance) = (Some(self.target), self.tolerance);
        options.against = self.against.as_deref().map(files::read).transpose()?;
        let checked = laneflow::check(source, &options).map_err(|error| Failure::Input(format!("{error}\n")))?;
        drop(options);

        let report = |out: &mut dyn std::io::Write| {
            checked.iter().try_for_each(|Checked { kernel, grid: [x, y, z], subgroups, changed, tolerance, .. }| {
                let closeness = if *tolerance == 0.0 { "exactly".into() } else { format!("within {tolerance:e}") };
                let launch = format!("--grid {x},{y},{z} --subgroups {subgroups}");
                writeln!(
                    out,
                    "passed: @{kernel} on {}: {changed} changed elements agree {closeness} ({launch})",
                    self.target
                )
            })
        };
        Output::open(Path::new(STANDARD_STREAM))?.write(report)?.finish()
    }
}
