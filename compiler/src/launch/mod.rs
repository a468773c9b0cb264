//! Running kernels, and checking that compiling keeps their results.

mod arguments;
mod assumptions;
mod check;
mod code;
mod cuda;

use std::fmt;
use std::sync::Arc;

pub use arguments::Argument;
use assumptions::Assumed;
pub use check::{CheckError, CheckOptions, Checked, Difference, check};
use code::Code;

use crate::ir::{Context, Diagnostic, Loc, OpRef, Result};
use crate::manifest::Manifest;
use crate::sim::{Arguments, Array, Failure, FailureKind, Kernel, Launch, Parameter, Position};
use crate::{Chip, Error, Options};

/// Hears how many blocks of a launch are done, and of how many. It is called from several threads.
pub type Progress = Arc<dyn Fn(u64, u64) + Send + Sync>;

/// What runs a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The simulator, on the CPU.
    #[default]
    Simulator,
    /// The first NVIDIA GPU that `CUDA_VISIBLE_DEVICES` leaves, in its primary context. The driver is loaded on first
    /// use. Nothing checks the kernel's accesses or limits its steps.
    Cuda,
}

impl Device {
    /// Every device.
    pub const ALL: &[Self] = &[Self::Simulator, Self::Cuda];

    /// The name that `--device` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Simulator => "simulator",
            Self::Cuda => "cuda",
        }
    }
}

/// What to run, and on what. Start from the default and set the fields that differ.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// What runs the kernel.
    pub device: Device,
    /// The chip to compile for first. Without one, the simulator runs the kernel as it is written, and a card gets code
    /// for its own chip.
    pub target: Option<Chip>,
    /// Compiles with [`Options::assume_aligned`], and refuses arguments that break what was assumed.
    pub assume_aligned: bool,
    /// With this, the code for [`Device::Cuda`] is not MLIR but the PTX that the manifest describes, and there is no
    /// target to give. That needs no LLVM. Arguments that break what the manifest assumes are refused.
    pub manifest: Option<Manifest>,
    /// The name that errors give the source.
    pub source_name: String,
    /// The kernel's name, if the source has several.
    pub kernel: Option<String>,
    /// The blocks along x, y and z. The default is the kernel's `known_grid_size`, or one block.
    pub grid: Option<[u32; 3]>,
    /// The subgroups of a block. The default is what the kernel's layouts or block size need, or one.
    pub subgroups: Option<u32>,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// Where each argument lies in memory. Those past the end of the list are dense and aligned.
    pub positions: Vec<Position>,
    /// What random arguments are made from.
    pub seed: u64,
    /// See [`Launch::step_limit`].
    pub step_limit: u64,
    /// The size of `gpu.dynamic_shared_memory`. The default is the most that any chip has, or on a card what the
    /// manifest says.
    pub dynamic_shared_bytes: Option<usize>,
    /// Who hears of finished blocks.
    pub progress: Option<Progress>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            device: Device::Simulator,
            target: None,
            assume_aligned: false,
            manifest: None,
            source_name: "<source>".into(),
            kernel: None,
            grid: None,
            subgroups: None,
            arguments: Vec::new(),
            positions: Vec::new(),
            seed: 0,
            step_limit: Launch::STEP_LIMIT,
            dynamic_shared_bytes: None,
            progress: None,
        }
    }
}

impl fmt::Debug for RunOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunOptions")
            .field("device", &self.device)
            .field("target", &self.target)
            .field("kernel", &self.kernel)
            .field("grid", &self.grid)
            .field("subgroups", &self.subgroups)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

/// An argument, as a kernel leaves it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The parameter's name, without the `%`.
    pub name: String,
    /// Its elements.
    pub array: Array,
    /// Whether the kernel wrote any. On a card, only a write that changes one shows.
    pub is_written: bool,
}

/// Runs a kernel of some MLIR text, in the simulator or on a card, and gives each argument as it is afterwards.
///
/// It prints nothing, and works on the caller's `rayon` pool. [`run_printing`] also gives what the kernel prints.
///
/// ```
/// use laneflow_compiler::{Argument, RunOptions};
///
/// let source = "gpu.module @m { gpu.func @set(%x: memref<2xf32>, %value: f32) kernel {
///     %block = gpu.block_id x
///     memref.store %value, %x[%block] : memref<2xf32>
///     gpu.return
/// } }";
/// let mut options = RunOptions::default();
/// options.arguments = vec![Argument::Zeros(None), Argument::Float(1.5)];
/// assert!(laneflow_compiler::run(source, &options)?[0].array.numbers().eq([1.5, 0.0]));
///
/// options.grid = Some([3, 1, 1]);
/// assert!(laneflow_compiler::run(source, &options).unwrap_err().cause().text.contains("out of bounds"));
/// # Ok::<(), laneflow_compiler::Error>(())
/// ```
pub fn run(source: impl Into<String>, options: &RunOptions) -> Result<Vec<Output>, Error> {
    run_printing(source, options, &mut String::new())
}

/// Like [`run`], and adds to `printed` what the kernel prints in the simulator, also if it then faults.
///
/// ```
/// let source = r#"gpu.module @m { gpu.func @greet() kernel {
///     %block = gpu.block_id x
///     gpu.printf "block %d\n", %block : index
///     gpu.return
/// } }"#;
/// let mut options = laneflow_compiler::RunOptions::default();
/// options.grid = Some([2, 1, 1]);
/// let mut printed = String::new();
/// laneflow_compiler::run_printing(source, &options, &mut printed)?;
/// assert_eq!(printed, "block 0\n".repeat(16) + &"block 1\n".repeat(16));
/// # Ok::<(), laneflow_compiler::Error>(())
/// ```
pub fn run_printing(
    source: impl Into<String>,
    options: &RunOptions,
    printed: &mut String,
) -> Result<Vec<Output>, Error> {
    let cx = crate::context();
    run_in(&cx, source.into(), options, printed).map_err(|error| Error::new(&cx, &error))
}

fn run_in(cx: &Context, source: String, options: &RunOptions, printed: &mut String) -> Result<Vec<Output>> {
    if let Some(manifest) = options.ptx_manifest()? {
        let card = cuda::Card::open()?;
        let program = card.load(cx, cx.add_source(&options.source_name, source)?, manifest.clone())?;
        let kernel = program.kernel(options.kernel.as_deref(), None)?;
        return options.run(&kernel.assumed(), kernel.parameters.clone(), None, &Runnable::Loaded(kernel), printed);
    }
    let mut code = Code::read(cx, &options.source_name, source)?;
    let name = code.only_kernel(options.kernel.as_deref())?;
    let root = code.root(&name)?;
    let loc = root.loc();
    let grid = known_grid(root);
    let parameters = Parameter::all(root).map_err(|failure| failure.diagnostic)?;
    if options.device == Device::Cuda {
        let card = cuda::Card::open()?;
        let program = card.compile(code, options)?;
        let kernel = program.kernel(Some(&name), Some(loc))?;
        return options.run(&kernel.assumed(), parameters, grid, &Runnable::Loaded(kernel), printed);
    }
    if let Some(chip) = options.target {
        code.compile(&options.for_compiling(chip))?;
    }
    let kernel = code.kernel(&name, code.lanes(options.target)).map_err(|failure| failure.diagnostic)?;
    let assumed = Assumed { kernel: &name, loc, conditions: code.conditions(&name)? };
    options.run(&assumed, parameters, grid, &Runnable::Simulated(&kernel), printed)
}

fn known_grid(kernel: OpRef<'_>) -> Option<[u32; 3]> {
    kernel.ints("known_grid_size").map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
}

/// A kernel that is ready for its device.
enum Runnable<'a> {
    Simulated(&'a Kernel),
    Loaded(cuda::Kernel<'a>),
}

impl Runnable<'_> {
    fn parameters(&self) -> &[Parameter] {
        match self {
            Self::Simulated(kernel) => kernel.parameters(),
            Self::Loaded(kernel) => &kernel.parameters,
        }
    }
}

/// Why a kernel did not run to its end, on either device.
struct Stop {
    kind: FailureKind,
    diagnostic: Diagnostic,
}

impl From<Failure> for Stop {
    fn from(Failure { kind, diagnostic, .. }: Failure) -> Self {
        Self { kind, diagnostic }
    }
}

impl RunOptions {
    fn for_compiling(&self, chip: Chip) -> Options {
        Options { assume_aligned: self.assume_aligned, ..Options::new(chip) }
    }

    /// The manifest, if the code is PTX and the other options allow that.
    fn ptx_manifest(&self) -> Result<Option<&Manifest>> {
        let conflict = match self.manifest {
            Some(_) if self.device != Device::Cuda => "PTX runs only on the device `cuda`",
            Some(_) if self.target.is_some() => "PTX is compiled already, so it takes no target",
            _ => return Ok(self.manifest.as_ref()),
        };
        Err(Diagnostic::error(Loc::UNKNOWN, conflict))
    }

    fn run(
        &self,
        assumed: &Assumed<'_>,
        parameters: Vec<Parameter>,
        known_grid: Option<[u32; 3]>,
        kernel: &Runnable<'_>,
        printed: &mut String,
    ) -> Result<Vec<Output>> {
        let given = arguments::make(assumed.loc, &parameters, &self.arguments, self, arguments::Style::FIRST)?;
        let before = Arguments::new(kernel.parameters(), &given.arrays, &given.positions);
        let before = before.map_err(|failure| failure.diagnostic)?;
        drop(given);
        assumed.admit(kernel.parameters(), &before)?;
        let launch = self.launch(kernel, (known_grid.unwrap_or([1; 3]), 1));
        let (after, _) = self.execute(kernel, &launch, &before, printed).map_err(|stop| stop.diagnostic)?;
        drop(before);
        let output = |(number, Parameter { name, .. })| {
            let array = after.array(number).map_err(|failure| failure.diagnostic)?;
            Ok(Output { name, array, is_written: after.is_written(number) })
        };
        parameters.into_iter().enumerate().map(output).collect()
    }

    /// The launch that is asked for, or else the one that the kernel needs, or else the one given.
    fn launch(&self, kernel: &Runnable<'_>, (grid, subgroups): ([u32; 3], u32)) -> Launch {
        let needed = match kernel {
            Runnable::Simulated(kernel) => kernel.subgroups(),
            Runnable::Loaded(kernel) => kernel.subgroups(),
        };
        let mut launch = Launch::new(self.grid.unwrap_or(grid), self.subgroups.or(needed).unwrap_or(subgroups));
        launch.step_limit = self.step_limit;
        launch.dynamic_shared_bytes = self.dynamic_shared_bytes.unwrap_or(launch.dynamic_shared_bytes);
        launch
    }

    /// Gives the arguments as the kernel leaves them, and the most steps that a block took in the simulator.
    fn execute(
        &self,
        kernel: &Runnable<'_>,
        launch: &Launch,
        arguments: &Arguments,
        printed: &mut String,
    ) -> Result<(Arguments, u64), Stop> {
        let report = |done| self.progress.iter().for_each(|hear| hear(done, launch.blocks()));
        match kernel {
            Runnable::Simulated(kernel) => {
                let finished = kernel.execute(launch, arguments, &report, printed)?;
                Ok((finished.arguments, finished.steps))
            }
            Runnable::Loaded(kernel) => Ok((kernel.run(self, launch, arguments)?, 0)),
        }
    }
}
