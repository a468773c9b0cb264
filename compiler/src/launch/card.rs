//! Running an artifact on a card, as its manifest says.

use super::assumptions::Assumed;
use super::code::Code;
use super::options::RunOptions;
use super::signature;
use super::stop::Stop;
use crate::chip::{Chip, Emit};
use crate::error::usage;
use crate::ir::{Context, Diagnostic, ErrorKind, Loc, Result, Source};
use crate::lowering::driver::{self, Artifact, Driver, LaunchError, Word};
use crate::lowering::{Target, Targets, lacks_llvm};
use crate::manifest::{self, Manifest, Role};
use crate::sim::{Arguments, FailureKind, Launch, Parameter, Value};

/// The GPU that kernels run on.
pub(super) struct Card {
    pub driver: &'static dyn Driver,
    inner: Box<dyn driver::Card>,
}

impl Card {
    pub fn open(driver: &'static dyn Driver) -> Result<Self> {
        Ok(Self { driver, inner: driver.open()? })
    }

    pub fn name(&self) -> &str {
        self.inner.name()
    }

    pub fn lanes(&self) -> u32 {
        self.driver.oldest_target().lanes()
    }

    /// The form of the artifacts that it loads.
    fn form(&self) -> Emit {
        Emit::default_for(Chip::new(self.driver.oldest_target()))
    }

    /// What errors call that form, such as `PTX`.
    fn form_name(&self) -> String {
        self.form().name().to_uppercase()
    }

    fn admit(&self, chip: &'static dyn Target) -> Result<()> {
        if chip.vendor() == self.driver.oldest_target().vendor() && self.form().suits(Chip::new(chip)) {
            return Ok(());
        }
        Err(usage(Loc::UNKNOWN, format!("code for {chip} does not run on {}", self.driver.name().to_uppercase())))
    }

    /// Compiles for a chip, or else for the card, and loads the result.
    pub fn compile<'a>(&'a self, code: Code<'a>, options: &RunOptions) -> Result<Program<'a>> {
        let chip = options.target.map_or_else(|| self.inner.target().map(Chip::new), Ok)?;
        self.admit(chip.target())?;
        if !self.form().is_available() {
            let form = self.form_name();
            let advice = format!("compile the kernel elsewhere, and give its {form} and its manifest");
            return Err(lacks_llvm(format_args!("make {form}")).help(advice));
        }
        let mut for_compiling = options.for_compiling(chip);
        for_compiling.emit = self.form();
        let cx = code.tools.cx;
        let compiled = code.tools.pipeline(&for_compiling)?.compile(cx, code.module)?;
        self.load(cx, format!("<{}>", self.form()), &compiled.artifact, compiled.manifest)
    }

    /// Loads an artifact that is text, into which errors can then point.
    pub fn load_text<'a>(&'a self, cx: &'a Context, text: &'a Source, manifest: Manifest) -> Result<Program<'a>> {
        let program = self.load(cx, text.name().to_owned(), text.text().as_bytes(), manifest)?;
        Ok(Program { text: Some(text), ..program })
    }

    fn load<'a>(&'a self, cx: &'a Context, file: String, bytes: &[u8], manifest: Manifest) -> Result<Program<'a>> {
        // A chip that is unknown here is left to the driver.
        Targets::of(cx).named(&manifest.target).map_or(Ok(()), |chip| self.admit(chip))?;
        let inner = self.inner.load(Artifact { name: &file, chip: &manifest.target, bytes })?;
        Ok(Program { cx, card: self, file, text: None, manifest, inner })
    }
}

/// An artifact on a card.
pub(super) struct Program<'a> {
    cx: &'a Context,
    pub card: &'a Card,
    /// What errors call it.
    file: String,
    text: Option<&'a Source>,
    manifest: Manifest,
    inner: Box<dyn driver::Program + 'a>,
}

impl Program<'_> {
    /// The kernel of this name, or the only one. Errors point at `loc`, or else into the artifact.
    pub fn kernel(&self, named: Option<&str>, loc: Option<Loc>) -> Result<Kernel<'_>> {
        let kernels = &self.manifest.kernels;
        let choice = |message: String| {
            let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            usage(loc.unwrap_or(Loc::UNKNOWN), message).help(format!("name one of: {}", names.join(", ")))
        };
        let stated = match (named, &kernels[..]) {
            (_, []) => return Err(usage(Loc::UNKNOWN, "the manifest has no kernel")),
            (None, [only]) => only,
            (None, _) => return Err(choice("there are several kernels".into())),
            (Some(name), _) => (kernels.iter().find(|kernel| kernel.name == name))
                .ok_or_else(|| choice(format!("the compiled code has no kernel `@{name}`")))?,
        };
        let entry = self.inner.entry(&stated.name).ok_or_else(|| {
            usage(Loc::UNKNOWN, format!("`{}` has no kernel `{}`, which the manifest lists", self.file, stated.name))
        })?;
        let loc = loc.or_else(|| Some(self.text?.pos(entry.offset).into())).unwrap_or(Loc::UNKNOWN);
        let parameters = signature::parameters(self.cx, stated, entry, &self.card.form_name(), loc)?;
        Ok(Kernel { program: self, stated, parameters, loc })
    }
}

/// A kernel whose manifest agrees with its artifact.
pub(super) struct Kernel<'a> {
    program: &'a Program<'a>,
    stated: &'a manifest::Kernel,
    pub parameters: Vec<Parameter>,
    pub loc: Loc,
}

impl<'a> Kernel<'a> {
    pub fn assumed(&self) -> Assumed<'a> {
        Assumed { kernel: &self.stated.name, loc: self.loc, conditions: &self.stated.assumes }
    }

    /// The subgroups that a block must have, if the manifest says.
    pub fn subgroups(&self) -> Option<u32> {
        let threads = self.stated.block_size?.into_iter().fold(1, u32::saturating_mul);
        Some(threads.div_ceil(self.program.card.lanes()))
    }

    /// Runs it to its end, and gives its arguments as it leaves them.
    pub fn run(&self, options: &RunOptions, launch: &Launch, arguments: &Arguments) -> Result<Arguments, Stop> {
        let dynamic_bytes = options.dynamic_shared_bytes.map(|bytes| bytes as u64);
        let dynamic_bytes = dynamic_bytes.unwrap_or(self.stated.dynamic_shared_memory_bytes);
        if let Some(objection) = self.objection(launch, dynamic_bytes) {
            return Err(Stop { kind: FailureKind::Launch, diagnostic: usage(self.loc, objection) });
        }
        let outcome = self.program.inner.launch(&driver::Launch {
            kernel: &self.stated.name,
            grid: launch.grid,
            block: self.stated.block_size.unwrap_or([launch.subgroups * self.program.card.lanes(), 1, 1]),
            dynamic_shared_bytes: dynamic_bytes as u32,
            buffers: &arguments.buffers().collect::<Vec<_>>(),
            arguments: &self.words(arguments),
        });
        outcome.map(|buffers| arguments.with_bytes(buffers)).map_err(|error| self.explain(error, arguments))
    }

    /// What the manifest says to pass for these arguments.
    fn words(&self, arguments: &Arguments) -> Vec<Word> {
        let mut words = Vec::new();
        for (value, stated) in arguments.values().zip(&self.stated.parameters) {
            let pointer = match value {
                &Value::Scalar(bits) => {
                    words.push(Word::Bits(bits));
                    continue;
                }
                Value::Pointer(pointer) => pointer,
            };
            let mut shape = pointer.placement.shape().iter();
            let mut strides = pointer.placement.strides().iter();
            words.extend(stated.arguments.iter().map(|argument| match argument.role {
                Role::Value | Role::Allocation | Role::Data => {
                    Word::Address { buffer: pointer.buffer, offset: pointer.start as u64 }
                }
                Role::Offset => Word::Bits(pointer.placement.offset() as u64),
                Role::Size => Word::Bits(*shape.next().expect("the roles fit the rank") as u64),
                Role::Stride => Word::Bits(*strides.next().expect("the roles fit the rank") as u64),
            }));
        }
        words
    }

    fn explain(&self, error: LaunchError, arguments: &Arguments) -> Stop {
        let card = self.program.card.name();
        let refuse = |message: String| Stop {
            kind: FailureKind::Launch,
            diagnostic: Diagnostic::error(self.loc, message).with_kind(ErrorKind::Tool),
        };
        match error {
            LaunchError::Copy(buffer, why) => {
                let lies_there = |value: &Value| matches!(value, Value::Pointer(pointer) if pointer.buffer == buffer);
                let parameter = arguments.values().position(lies_there).map(|at| &self.parameters[at]);
                let what = parameter.map_or("a buffer".into(), |parameter| format!("`%{}`", parameter.name));
                refuse(format!("cannot copy {what} to the {card}: {why}"))
            }
            LaunchError::Refused(why) => refuse(format!("the {card} cannot launch the kernel: {why}")),
            LaunchError::Fault(why) => {
                let error = Diagnostic::error(self.loc, format!("the kernel faults: {why}"));
                let error = error.with_kind(ErrorKind::Execution).help("the simulator can name the op and the lane");
                Stop { kind: FailureKind::Illegal, diagnostic: error }
            }
        }
    }

    /// Why the card cannot do a launch, which its driver would refuse with a bare `invalid argument`.
    fn objection(&self, &Launch { grid, subgroups, .. }: &Launch, dynamic_bytes: u64) -> Option<String> {
        let card = self.program.card;
        let chip = card.driver.oldest_target();
        if let Some(own) = self.subgroups().filter(|&own| own != subgroups) {
            return Some(format!("the kernel needs {own} subgroups in a block, not {subgroups}"));
        }
        let most_subgroups = chip.most_threads() / chip.lanes();
        if !(1..=most_subgroups).contains(&subgroups) {
            return Some(format!("a block has 1 to {most_subgroups} subgroups, not {subgroups}"));
        }
        let most_blocks @ [x, y, z] = chip.limits().grid.unwrap_or([u32::MAX; 3]);
        if grid.iter().zip(most_blocks).any(|(size, most)| !(1..=most).contains(size)) {
            let runtime = card.driver.name().to_uppercase();
            return Some(format!("a {runtime} grid is at least 1,1,1 and at most {x},{y},{z}"));
        }
        let needed = self.stated.dynamic_shared_memory_bytes;
        if dynamic_bytes < needed {
            return Some(format!("the kernel needs {needed} bytes of dynamic shared memory, not {dynamic_bytes}"));
        }
        let shared = self.stated.shared_memory_bytes.saturating_sub(needed).saturating_add(dynamic_bytes);
        let most = card.inner.shared_bytes();
        (shared > most)
            .then(|| format!("the launch needs {shared} bytes of shared memory, and the {} has {most}", card.name()))
    }
}
