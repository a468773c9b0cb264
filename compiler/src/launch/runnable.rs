//! A kernel that is ready for its device.

use super::card;
use super::options::RunOptions;
use super::stop::Stop;
use crate::ir::OpRef;
use crate::ir::dialects::gpu;
use crate::sim::{Arguments, Kernel, Launch, Parameter};

pub(super) enum Runnable<'a> {
    Simulated(&'a Kernel),
    Loaded(card::Kernel<'a>),
}

/// The size of a launch, where neither the caller nor the kernel gives one.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub grid: [u32; 3],
    pub subgroups: u32,
}

/// The grid that a kernel states.
pub(super) fn known_grid(kernel: OpRef<'_>) -> Option<[u32; 3]> {
    let sizes = kernel.get(gpu::Func::known_grid_size)?;
    Some([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
}

impl Runnable<'_> {
    pub fn parameters(&self) -> &[Parameter] {
        match self {
            Self::Simulated(kernel) => kernel.parameters(),
            Self::Loaded(kernel) => &kernel.parameters,
        }
    }

    /// The launch that is asked for, or else the one that the kernel needs, or else the guess.
    pub fn launch(&self, options: &RunOptions, guess: Guess) -> Launch {
        let needed = match self {
            Self::Simulated(kernel) => kernel.subgroups(),
            Self::Loaded(kernel) => kernel.subgroups(),
        };
        let subgroups = options.subgroups.or(needed).unwrap_or(guess.subgroups);
        let mut launch = Launch::new(options.grid.unwrap_or(guess.grid), subgroups);
        launch.step_limit = options.step_limit;
        launch.dynamic_shared_bytes = options.dynamic_shared_bytes.unwrap_or(launch.dynamic_shared_bytes);
        launch
    }

    /// Gives the arguments as the kernel leaves them, and the most steps that a block took in the simulator.
    pub fn execute(
        &self,
        options: &RunOptions,
        launch: &Launch,
        arguments: &Arguments,
        printed: &mut String,
    ) -> Result<(Arguments, u64), Stop> {
        let report = |done| options.progress.iter().for_each(|hear| hear(done, launch.blocks()));
        match self {
            Self::Simulated(kernel) => {
                let finished = kernel.execute(launch, arguments, &report, printed)?;
                Ok((finished.arguments, finished.steps))
            }
            Self::Loaded(kernel) => Ok((kernel.run(options, launch, arguments)?, 0)),
        }
    }
}
