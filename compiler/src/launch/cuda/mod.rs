//! Running PTX on an NVIDIA card, as its manifest says.

mod signature;

use std::ffi::CString;

use self::signature::Entry;
use super::{Assumed, Code, RunOptions, Stop};
use crate::ir::{Context, Diagnostic, Loc, Result, Source};
use crate::manifest::{self, Manifest, Role};
use crate::sim::{Arguments, FailureKind, Launch, Parameter, Value};
use crate::stock::nvidia::{
    self,
    driver::{self, Absence, Sizes},
};
use crate::{Chip, Emit};

pub(super) const LANES: u32 = 32;
const MOST_THREADS: u32 = 1024;
const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message)
}

/// The GPU that kernels run on.
pub(super) struct Card(driver::Card);

impl Card {
    pub fn open() -> Result<Self> {
        driver::Card::open().map(Self).map_err(|absence| match absence {
            Absence::NoDriver => error("there is no NVIDIA driver here: `libcuda` cannot be loaded")
                .help("install the driver, or run in the simulator"),
            Absence::NoCard => error("NVIDIA's driver finds no GPU")
                .help("see `nvidia-smi` and `CUDA_VISIBLE_DEVICES`, or run in the simulator"),
            Absence::Refused(why) => error(format!("NVIDIA's driver cannot open a GPU: {why}")),
        })
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The newest chip whose code the card can run. A chip with a suffix is left to those who name it.
    fn chip(&self) -> Result<Chip> {
        let driver::Card { name, capability, shared_bytes, .. } = &self.0;
        let is_old_enough = |chip: &Chip| {
            let number = chip.name().strip_prefix("sm_").and_then(|number| number.parse::<u32>().ok());
            number.is_some_and(|number| number <= *capability)
        };
        // Of those whose shared memory the card has, if there are any.
        let best = Chip::all()
            .filter(is_old_enough)
            .max_by_key(|chip| u64::from(chip.target().shared_bytes()) <= *shared_bytes);
        best.ok_or_else(|| error(format!("the {name} is sm_{capability}, and Laneflow needs sm_80 or later")))
    }

    /// Compiles for a chip, or else for the card, and loads the result.
    pub fn compile<'a>(&'a self, code: Code<'a>, options: &RunOptions) -> Result<Program<'a>> {
        let chip = options.target.map_or_else(|| self.chip(), Ok)?;
        require_nvidia(chip.name())?;
        if !Emit::Ptx.is_available() {
            return Err(error("this Laneflow was built without the `llvm` feature, so it cannot make PTX")
                .help("compile the kernel elsewhere, and give its PTX and its manifest"));
        }
        let compiled = crate::compile_module(code.cx, code.module, &options.for_compiling(chip))?;
        let ptx = code.cx.add_source("<ptx>", String::from_utf8_lossy(&compiled.artifact))?;
        self.load(code.cx, ptx, compiled.manifest)
    }

    pub fn load<'a>(&'a self, cx: &'a Context, ptx: &'a Source, manifest: Manifest) -> Result<Program<'a>> {
        require_nvidia(&manifest.target)?;
        let file = ptx.name();
        let text = CString::new(ptx.text()).map_err(|_| error(format!("`{file}` is not PTX: it is not text")))?;
        let module = self.0.load(&text).map_err(|(why, log)| {
            let (name, capability, target) = (&self.0.name, self.0.capability, &manifest.target);
            let message =
                format!("the driver cannot load `{file}`, for {target}, on the {name} (sm_{capability}): {why}");
            log.lines().fold(error(message), |error, line| error.note(Loc::UNKNOWN, line))
        })?;
        Ok(Program { cx, card: self, ptx, manifest, module })
    }
}

fn require_nvidia(target: &str) -> Result<()> {
    match target.parse::<Chip>() {
        Ok(_) if nvidia::Cuda::named(target).is_none() => Err(error(format!("code for {target} does not run on CUDA"))),
        _ => Ok(()),
    }
}

/// PTX that the driver has compiled.
pub(super) struct Program<'a> {
    cx: &'a Context,
    pub card: &'a Card,
    ptx: &'a Source,
    manifest: Manifest,
    module: driver::Module<'a>,
}

impl Program<'_> {
    /// The kernel of this name, or the only one. Errors point at `loc`, or else into the PTX.
    pub fn kernel(&self, named: Option<&str>, loc: Option<Loc>) -> Result<Kernel<'_>> {
        let kernels = &self.manifest.kernels;
        let choice = |message: String| {
            let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            Diagnostic::error(loc.unwrap_or(Loc::UNKNOWN), message).help(format!("name one of: {}", names.join(", ")))
        };
        let stated = match (named, &kernels[..]) {
            (_, []) => return Err(error("the manifest has no kernel")),
            (None, [only]) => only,
            (None, _) => return Err(choice("there are several kernels".into())),
            (Some(name), _) => (kernels.iter().find(|kernel| kernel.name == name))
                .ok_or_else(|| choice(format!("the compiled code has no kernel `@{name}`")))?,
        };
        let absent =
            || error(format!("`{}` has no kernel `{}`, which the manifest lists", self.ptx.name(), stated.name));
        let entry = Entry::find(self.ptx, &stated.name).ok_or_else(absent)?;
        let name = CString::new(stated.name.as_str()).map_err(|_| absent())?;
        let loc = loc.unwrap_or_else(|| self.ptx.pos(entry.offset).into());
        let parameters = signature::parameters(self.cx, stated, &entry, loc)?;
        Ok(Kernel { program: self, stated, name, parameters, loc })
    }
}

/// A kernel whose manifest agrees with its PTX.
pub(super) struct Kernel<'a> {
    program: &'a Program<'a>,
    stated: &'a manifest::Kernel,
    name: CString,
    pub parameters: Vec<Parameter>,
    pub loc: Loc,
}

impl<'a> Kernel<'a> {
    pub fn assumed(&self) -> Assumed<'a> {
        Assumed { kernel: &self.stated.name, loc: self.loc, conditions: &self.stated.assumes }
    }

    /// The subgroups that a block must have, if the manifest says.
    pub fn subgroups(&self) -> Option<u32> {
        self.stated.block_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul).div_ceil(LANES))
    }

    /// Runs it to its end, and gives its arguments as it leaves them.
    pub fn run(&self, options: &RunOptions, launch: &Launch, arguments: &Arguments) -> Result<Arguments, Stop> {
        let card = &self.program.card.0;
        let stop = |kind, loc, message| Stop { kind, diagnostic: Diagnostic::error(loc, message) };
        let refuse = |message| stop(FailureKind::Launch, self.loc, message);
        let sizes = self.sizes(launch, options.dynamic_shared_bytes).map_err(refuse)?;

        let mut words = Vec::new();
        let upload = |(number, bytes)| {
            let lies_there = |value: &Value| matches!(value, Value::Pointer(pointer) if pointer.buffer == number);
            let name =
                &self.parameters[arguments.values().position(lies_there).expect("a buffer has an argument")].name;
            card.upload(bytes).map_err(|why| refuse(format!("cannot copy `%{name}` to the {}: {why}", card.name)))
        };
        let buffers = arguments.buffers().enumerate().map(upload).collect::<Result<Vec<_>, _>>()?;
        for (value, stated) in arguments.values().zip(&self.stated.parameters) {
            let pointer = match value {
                &Value::Scalar(bits) => {
                    words.push(bits);
                    continue;
                }
                Value::Pointer(pointer) => pointer,
            };
            let mut shape = pointer.placement.shape().iter();
            let mut strides = pointer.placement.strides().iter();
            words.extend(stated.arguments.iter().map(|argument| match argument.role {
                Role::Value | Role::Allocation | Role::Data => buffers[pointer.buffer].address + pointer.start as u64,
                Role::Offset => pointer.placement.offset() as u64,
                Role::Size => *shape.next().expect("the roles fit the rank") as u64,
                Role::Stride => *strides.next().expect("the roles fit the rank") as u64,
            }));
        }

        let launched = self.program.module.launch(&self.name, &sizes, &words);
        launched.map_err(|why| refuse(format!("the {} cannot launch the kernel: {why}", card.name)))?;
        let fault = |why| {
            let error = Diagnostic::error(self.loc, format!("the kernel faults: {why}"));
            Stop { kind: FailureKind::Illegal, diagnostic: error.help("the simulator can name the op and the lane") }
        };
        card.finish().map_err(fault)?;
        let all = buffers.iter().map(|buffer| buffer.download().map_err(fault)).collect::<Result<_, _>>()?;
        Ok(arguments.with_bytes(all))
    }

    /// What the driver would refuse with a bare `invalid argument` is refused here, with its reason.
    fn sizes(&self, &Launch { grid, subgroups, .. }: &Launch, asked: Option<usize>) -> Result<Sizes, String> {
        let manifest::Kernel { block_size, shared_memory_bytes, dynamic_shared_memory_bytes: needed, .. } =
            *self.stated;
        let (card, most) = (&self.program.card.0, MOST_THREADS / LANES);
        let dynamic = asked.map_or(needed, |bytes| bytes as u64);
        let shared = shared_memory_bytes.saturating_sub(needed).saturating_add(dynamic);
        let [x, y, z] = MOST_BLOCKS;
        Err(match self.subgroups() {
            Some(own) if own != subgroups => format!("the kernel needs {own} subgroups in a block, not {subgroups}"),
            _ if !(1..=most).contains(&subgroups) => format!("a block has 1 to {most} subgroups, not {subgroups}"),
            _ if grid.iter().zip(MOST_BLOCKS).any(|(size, most)| !(1..=most).contains(size)) => {
                format!("a CUDA grid is at least 1,1,1 and at most {x},{y},{z}")
            }
            _ if dynamic < needed => format!("the kernel needs {needed} bytes of dynamic shared memory, not {dynamic}"),
            _ if shared > card.shared_bytes => {
                format!(
                    "the launch needs {shared} bytes of shared memory, and the {} has {}",
                    card.name, card.shared_bytes
                )
            }
            _ => {
                let block = block_size.unwrap_or([subgroups * LANES, 1, 1]);
                return Ok(Sizes { grid, block, dynamic_shared_bytes: dynamic as u32 });
            }
        })
    }
}
