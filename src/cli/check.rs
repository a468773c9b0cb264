//! `laneflow check`

use std::path::{Path, PathBuf};

use clap::Args;
use laneflow::{CheckOptions, Checked, Chip, Device};

use super::common::Failure;
use super::files::{self, Output, STANDARD_STREAM};
use super::launch::{LaunchArgs, Prepared};

const EXAMPLES: &str = "With no ARG, all arguments are random.

Examples:
  laneflow check gemm.mlir --target pvc
  laneflow check gather.mlir --target sm_80 --grid 4 random ids.npy 48 zeros
  laneflow check gemm.mlir --device cuda
  laneflow check gemm.mlir --device cuda --against gemm.ptx --manifest gemm.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    launch: LaunchArgs,
    /// The chip to compile for; `laneflow targets` lists them [default on a GPU: its own]
    #[arg(long, value_name = "CHIP")]
    target: Option<Chip>,
    /// Compile this file in place of FILE, and compare its kernels with FILE's; with `--manifest`, the PTX
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// The relative error to allow in floats [default: none, unless compiling or the GPU may change a rounding]
    #[arg(long, value_name = "ERROR", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The most launches to try after the first, with odd and zero sizes, skewed buffers and overlapping arguments
    #[arg(long, value_name = "N", default_value_t = CheckOptions::TRIALS)]
    trials: usize,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|error| (0.0..1.0).contains(error)).ok_or("expected a number from 0 to below 1")
}

impl Check {
    pub fn run(self) -> Result<(), Failure> {
        self.launch.admit(self.against.as_ref().unwrap_or(&self.launch.file), self.target)?;
        if self.launch.manifest.is_some() && self.against.is_none() {
            return Err(Failure::usage("a check compares PTX with its source: `check FILE.mlir --against FILE.ptx`"));
        }
        if self.target.is_none() && self.launch.device == Device::Simulator {
            return Err(Failure::usage("a check needs `--target CHIP` or `--device cuda`"));
        }
        let Prepared { source, options: run, .. } = self.launch.prepare(self.target)?;
        let mut options = CheckOptions::default();
        options.run = run;
        options.tolerance = self.tolerance;
        options.trials = Some(self.trials);
        options.against = self.against.as_deref().map(files::read).transpose()?;
        let checked = laneflow::check(source, &options).map_err(|error| Failure::Input(format!("{error}\n")))?;
        drop(options);

        let report = |out: &mut dyn std::io::Write| {
            checked.iter().try_for_each(
                |Checked { kernel, card, grid: [x, y, z], subgroups, changed, tolerance, .. }| {
                    let closeness = if *tolerance == 0.0 { "exactly".into() } else { format!("within {tolerance:e}") };
                    let launch = format!("--grid {x},{y},{z} --subgroups {subgroups}");
                    let place = card.as_deref().or(self.target.map(Chip::name)).unwrap_or_default();
                    writeln!(
                        out,
                        "passed: @{kernel} on {place}: {changed} changed elements agree {closeness} ({launch})"
                    )
                },
            )
        };
        Output::open(Path::new(STANDARD_STREAM))?.write(report)?.finish()?;
        for Checked { kernel, trials, left_out, .. } in checked.iter().filter(|_| self.trials > 0) {
            super::common::tell(format_args!(
                "note: @{kernel}: trials that agree too: {trials}; left out: {left_out}\n"
            ));
        }
        Ok(())
    }
}
