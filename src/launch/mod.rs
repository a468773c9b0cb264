//! Running kernels, and checking that compiling keeps their results.

mod arguments;
mod check;
mod compare;
mod cuda;

use std::fmt;
use std::sync::Arc;

pub use arguments::Argument;
pub use check::{CheckError, CheckOptions, Checked, check};
pub use compare::Difference;

use crate::ir::{self, BodyId, Context, Diagnostic, Loc, Module, OpRef, Result, text};
use crate::manifest::Manifest;
use crate::sim::{Array, Failure, FailureKind, Kernel, Launch, Parameter};
use crate::{Chip, Error, device, pipeline};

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
    /// With this, the code for [`Device::Cuda`] is not MLIR but the PTX that the manifest describes, and there is no
    /// target to give. That needs no LLVM.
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
            manifest: None,
            source_name: "<source>".into(),
            kernel: None,
            grid: None,
            subgroups: None,
            arguments: Vec::new(),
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
/// It prints nothing, and works on the caller's `rayon` pool.
///
/// ```
/// use laneflow::{Argument, RunOptions};
///
/// let source = "gpu.module @m { gpu.func @set(%x: memref<2xf32>, %value: f32) kernel {
///     %block = gpu.block_id x
///     memref.store %value, %x[%block] : memref<2xf32>
///     gpu.return
/// } }";
/// let mut options = RunOptions::default();
/// options.arguments = vec![Argument::Zeros(None), Argument::Float(1.5)];
/// assert!(laneflow::run(source, &options)?[0].array.numbers().eq([1.5, 0.0]));
///
/// options.grid = Some([3, 1, 1]);
/// assert!(laneflow::run(source, &options).unwrap_err().cause().text.contains("out of bounds"));
/// # Ok::<(), laneflow::Error>(())
/// ```
pub fn run(source: impl Into<String>, options: &RunOptions) -> Result<Vec<Output>, Error> {
    let cx = crate::context();
    run_in(&cx, source.into(), options).map_err(|error| Error::new(&cx, &error))
}

fn run_in(cx: &Context, source: String, options: &RunOptions) -> Result<Vec<Output>> {
    if let Some(manifest) = options.ptx_manifest()? {
        let card = cuda::Card::open()?;
        let program = card.load(cx, cx.add_source(&options.source_name, source)?, manifest.clone())?;
        let kernel = program.kernel(options.kernel.as_deref(), None)?;
        return options.run(kernel.loc, kernel.parameters.clone(), None, &Runnable::Loaded(kernel));
    }
    let mut code = Code::read(cx, &options.source_name, source)?;
    let name = code.only_kernel(options.kernel.as_deref())?;
    let root = code.root(&name)?;
    let (loc, grid) = (root.loc(), known_grid(root));
    let parameters = Parameter::all(root).map_err(|failure| failure.diagnostic)?;
    if options.device == Device::Cuda {
        let card = cuda::Card::open()?;
        let program = card.compile(code, options.target)?;
        return options.run(loc, parameters, grid, &Runnable::Loaded(program.kernel(Some(&name), Some(loc))?));
    }
    if let Some(chip) = options.target {
        code.compile(chip)?;
    }
    let kernel = code.kernel(&name, code.lanes(options.target)).map_err(|failure| failure.diagnostic)?;
    options.run(loc, parameters, grid, &Runnable::Simulated(&kernel))
}

fn known_grid(kernel: OpRef<'_>) -> Option<[u32; 3]> {
    kernel.ints("known_grid_size").map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
}

/// A kernel that is ready for its device.
enum Runnable<'a> {
    Simulated(&'a Kernel),
    Loaded(cuda::Kernel<'a>),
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
        loc: Loc,
        parameters: Vec<Parameter>,
        known_grid: Option<[u32; 3]>,
        kernel: &Runnable<'_>,
    ) -> Result<Vec<Output>> {
        let mut arrays = arguments::make(loc, &parameters, &self.arguments, self.seed, arguments::Style::FIRST)?;
        let launch = self.launch(kernel, (known_grid.unwrap_or([1; 3]), 1));
        let written = self.execute(kernel, &launch, &mut arrays).map_err(|stop| stop.diagnostic)?;
        let outputs = parameters.into_iter().zip(arrays).zip(written);
        Ok(outputs.map(|((parameter, array), is_written)| Output { name: parameter.name, array, is_written }).collect())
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

    fn execute(&self, kernel: &Runnable<'_>, launch: &Launch, arrays: &mut [Array]) -> Result<Vec<bool>, Stop> {
        let report = |done| self.progress.iter().for_each(|hear| hear(done, launch.blocks()));
        match kernel {
            Runnable::Simulated(kernel) => Ok(kernel.run(launch, arrays, &report)?),
            Runnable::Loaded(kernel) => kernel.run(self, launch, arrays),
        }
    }
}

/// The device code of a file.
#[derive(Clone)]
struct Code<'a> {
    cx: &'a Context,
    module: Module,
    scope: BodyId,
    /// Whether the file says that it is for NVIDIA.
    is_for_warps: bool,
}

impl<'a> Code<'a> {
    fn read(cx: &'a Context, name: &str, source: String) -> Result<Self> {
        let mut module = text::parse(cx, cx.add_source(name, source)?)?;
        ir::verify(cx, &module)?;
        let names_nvvm = |id| {
            let (body, targets) = (&module[id], cx.items(module.root(cx, id).prop("targets")));
            targets.iter().any(|&target| cx.attr_text(target).starts_with("#nvvm."))
                || body.walk().any(|op| body.def(op).dialect() == "nvvm")
        };
        let is_for_warps = module.bodies(module.top()).into_iter().any(names_nvvm);
        let scope = device::isolate(cx, &mut module)?;
        Ok(Self { cx, module, scope, is_for_warps })
    }

    fn compile(&mut self, chip: Chip) -> Result<()> {
        pipeline::to_lane_code(self.cx, &mut self.module, self.scope, chip, true)
    }

    fn lanes(&self, target: Option<Chip>) -> u32 {
        target.map_or(if self.is_for_warps { 32 } else { 16 }, Chip::lanes)
    }

    fn kernels(&self) -> impl Iterator<Item = (BodyId, &str)> {
        let name = |id| (id, self.module.root(self.cx, id).str("sym_name").unwrap_or_default());
        device::kernels(self.cx, &self.module, self.scope).map(name)
    }

    fn choice(&self, message: String) -> Diagnostic {
        let names: Vec<_> = self.kernels().map(|(_, name)| name).collect();
        Diagnostic::error(self.module.root(self.cx, self.scope).loc(), message)
            .help(format!("name one of: {}", names.join(", ")))
    }

    fn only_kernel(&self, named: Option<&str>) -> Result<String> {
        match (named, &self.kernels().collect::<Vec<_>>()[..]) {
            (Some(name), _) | (None, &[(_, name)]) => Ok(name.into()),
            _ => Err(self.choice("there are several kernels".into())),
        }
    }

    fn find(&self, name: &str) -> Result<BodyId> {
        let found = self.kernels().find(|kernel| kernel.1 == name);
        found.map(|(id, _)| id).ok_or_else(|| self.choice(format!("there is no kernel `@{name}`")))
    }

    fn root(&self, name: &str) -> Result<OpRef<'_>> {
        Ok(self.module.root(self.cx, self.find(name)?))
    }

    /// # Panics
    /// If there is no such kernel.
    fn kernel(&self, name: &str, lanes: u32) -> Result<Kernel, Failure> {
        Kernel::new(self.cx, &self.module, self.find(name).expect("the kernel was found before"), lanes)
    }

    /// Every op of the device code.
    fn ops(&self) -> impl Iterator<Item = OpRef<'_>> {
        let bodies = self.module.functions(self.scope).into_iter().map(|id| &self.module[id]);
        bodies.flat_map(|body| body.walk().map(|op| body.op(self.cx, op)))
    }
}
