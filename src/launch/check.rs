//! Running a kernel before and after it is compiled.

use std::fmt;

use super::arguments::{self, Style};
use super::compare::{self, Difference};
use super::{Argument, Code, Device, RunOptions, Runnable, Stop, cuda, known_grid};
use crate::ir::{Context, Diagnostic, Loc, OpRef};
use crate::sim::{Array, FailureKind, Kernel, Launch};
use crate::{Chip, Error};

/// What to check. Start from [`CheckOptions::new`], or for a card's own chip from the default, and set the fields that
/// differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The target and the launch. With no name, every kernel is checked, and with no arguments, all are random.
    ///
    /// Where neither these nor the kernel give the grid or the subgroups, a few small launches are tried until the source
    /// runs. The source always runs in the simulator; the device is for the compiled code.
    pub run: RunOptions,
    /// The name and text of a file to compile in place of the source, such as the same kernel written for lanes.
    /// With a [manifest](RunOptions::manifest), this is the PTX.
    pub against: Option<(String, String)>,
    /// The relative error to allow in floats. By default there is none, unless compiling or the card may
    /// change a rounding.
    pub tolerance: Option<f64>,
}

impl CheckOptions {
    /// Checks every kernel for a chip, on random arguments.
    pub fn new(target: Chip) -> Self {
        Self { run: RunOptions { target: Some(target), ..RunOptions::default() }, against: None, tolerance: None }
    }
}

/// A kernel that gave the same results before and after it was compiled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checked {
    /// Its name.
    pub kernel: String,
    /// The name of the GPU that ran the compiled code, unless the simulator did.
    pub card: Option<String>,
    /// The blocks that ran.
    pub grid: [u32; 3],
    /// The subgroups of each.
    pub subgroups: u32,
    /// How many elements it changed, which is never none. All others were compared too.
    pub changed: usize,
    /// The relative error that was allowed.
    pub tolerance: f64,
}

/// Why a check did not pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CheckError {
    /// The source does not parse or compile, or the arguments or the launch do not suit it.
    Invalid(Error),
    /// Nothing was compared: the source itself faults or changes nothing, the simulator lacks something, or there is no
    /// card.
    NotChecked(Error),
    /// The source runs, but the compiled code faults.
    Faults(Error),
    /// Both run, and their results differ.
    Differs(Error, Difference),
}

impl CheckError {
    /// What went wrong, and where.
    pub fn error(&self) -> &Error {
        let (Self::Invalid(error) | Self::NotChecked(error) | Self::Faults(error) | Self::Differs(error, _)) = self;
        error
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error().fmt(f)
    }
}

impl std::error::Error for CheckError {}

/// Runs the kernels of some MLIR text as written and as compiled, and compares every argument.
///
/// ```
/// let source = "gpu.module @m { gpu.func @transpose(%x: memref<16x32xf32>) kernel {
///     %desc = xegpu.create_nd_tdesc %x : memref<16x32xf32> -> !xegpu.tensor_desc<16x16xf32>
///     %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
///     %flipped = vector.transpose %tile, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
///     xegpu.store_nd %flipped, %desc[0, 16] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
///     gpu.return
/// } }";
/// let checked = laneflow::check(source, &laneflow::CheckOptions::new("sm_80".parse()?))?;
/// assert_eq!((checked[0].changed, checked[0].tolerance), (256, 0.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(source: impl Into<String>, options: &CheckOptions) -> Result<Vec<Checked>, CheckError> {
    let cx = &crate::context();
    let source = Code::read(cx, &options.run.source_name, source.into()).map_err(invalid(cx))?;
    let card = (options.run.device == Device::Cuda).then(cuda::Card::open).transpose();
    let card = card.map_err(|error| CheckError::NotChecked(prefixed(cx, "not checked:", &error, None)))?;
    let compiled = Compiled::new(&source, card.as_ref(), options).map_err(invalid(cx))?;
    let tolerance = options.tolerance.unwrap_or_else(|| compare::tolerance(source.ops(), options.run.device));
    let check = Check { cx, source: &source, compiled: &compiled, options: &options.run, tolerance };
    match &options.run.kernel {
        Some(name) => Ok(vec![check.kernel(name)?]),
        None => source.kernels().map(|(_, name)| check.kernel(name)).collect(),
    }
}

fn invalid(cx: &Context) -> impl Fn(Diagnostic) -> CheckError {
    |error| CheckError::Invalid(Error::new(cx, &error))
}

fn prefixed(cx: &Context, prefix: &str, diagnostic: &Diagnostic, advice: Option<&str>) -> Error {
    let error = Diagnostic::error(diagnostic.loc(), format!("{prefix} {diagnostic}"));
    let error = diagnostic.notes().iter().fold(error, |error, (loc, note)| error.note(*loc, note));
    let help: Vec<_> = diagnostic.advice().into_iter().chain(advice).collect();
    Error::new(cx, &if help.is_empty() { error } else { error.help(help.join("; ")) })
}

/// What the source is compared with.
enum Compiled<'a> {
    Simulated(Code<'a>),
    Loaded(cuda::Program<'a>),
}

impl<'a> Compiled<'a> {
    fn new(source: &Code<'a>, card: Option<&'a cuda::Card>, options: &CheckOptions) -> Result<Self, Diagnostic> {
        let (cx, lack) = (source.cx, |message| Diagnostic::error(Loc::UNKNOWN, message));
        if let Some((manifest, card)) = options.run.ptx_manifest()?.zip(card) {
            let (name, ptx) = options.against.as_ref().ok_or_else(|| lack("a manifest needs PTX to check against"))?;
            return card.load(cx, cx.add_source(name, ptx)?, manifest.clone()).map(Self::Loaded);
        }
        let mut code = match &options.against {
            Some((name, text)) => Code::read(cx, name, text.clone())?,
            None => source.clone(),
        };
        match (card, options.run.target) {
            (Some(card), target) => return card.compile(code, target).map(Self::Loaded),
            (None, Some(chip)) => code.compile(chip)?,
            (None, None) if options.against.is_some() => {}
            (None, None) => return Err(lack("a check needs a target")),
        }
        Ok(Self::Simulated(code))
    }

    fn card(&self) -> Option<&str> {
        if let Self::Loaded(program) = self { Some(program.card.name()) } else { None }
    }
}

struct Check<'a> {
    cx: &'a Context,
    source: &'a Code<'a>,
    compiled: &'a Compiled<'a>,
    options: &'a RunOptions,
    tolerance: f64,
}

/// A run of the source.
struct Reference {
    launch: Launch,
    before: Vec<Array>,
    after: Vec<Array>,
    changed: usize,
}

impl Check<'_> {
    fn kernel(&self, name: &str) -> Result<Checked, CheckError> {
        let root = self.source.root(name).map_err(invalid(self.cx))?;
        let written = |lanes| self.source.kernel(name, lanes).map_err(|failure| self.in_source(failure.into()));
        match self.compiled {
            Compiled::Simulated(code) => {
                code.root(name).map_err(invalid(self.cx))?;
                let lanes = code.lanes(self.options.target);
                let written = written(lanes)?;
                let compiled = code.kernel(name, lanes).map_err(|failure| self.in_compiled(failure.into()))?;
                self.compare(name, root, &written, &Runnable::Simulated(&compiled))
            }
            Compiled::Loaded(program) => {
                let compiled = program.kernel(Some(name), Some(root.loc())).map_err(invalid(self.cx))?;
                self.compare(name, root, &written(cuda::LANES)?, &Runnable::Loaded(compiled))
            }
        }
    }

    fn compare(
        &self,
        name: &str,
        root: OpRef<'_>,
        written: &Kernel,
        compiled: &Runnable<'_>,
    ) -> Result<Checked, CheckError> {
        let Reference { launch, before, after, changed } = self.reference(root, written, compiled)?;
        let mut found = before.clone();
        self.options.execute(compiled, &launch, &mut found).map_err(|failure| self.in_compiled(failure))?;
        for (position, parameter) in written.parameters().iter().enumerate() {
            let arrays = [&before, &after, &found].map(|arrays| &arrays[position]);
            if let Some(difference) = compare::difference(&parameter.name, arrays, self.tolerance) {
                let (count, all, [x, y, z]) = (difference.count, arrays[0].bits().len(), launch.grid);
                let error = Diagnostic::error(parameter.loc, format!("{}, {difference}", self.occasion())).help(format!(
                    "{count} of its {all} elements differ, with grid {x},{y},{z}, subgroups {}, seed {} and tolerance {}",
                    launch.subgroups, self.options.seed, self.tolerance
                ));
                return Err(CheckError::Differs(Error::new(self.cx, &error), difference));
            }
        }
        Ok(Checked {
            kernel: name.into(),
            card: self.compiled.card().map(str::to_owned),
            grid: launch.grid,
            subgroups: launch.subgroups,
            changed,
            tolerance: self.tolerance,
        })
    }

    /// The launches to try, in order.
    fn launches(&self, root: OpRef<'_>, compiled: &Runnable<'_>) -> Vec<Launch> {
        let width = |name: &str, axis| {
            let reads =
                |op: OpRef<'_>| op.name() == name && op.case("dimension") == axis && op.body.is_used(op.result());
            1 + u32::from(self.source.ops().any(reads))
        };
        let grid = ["x", "y", "z"].map(|axis| width("gpu.block_id", Some(axis)));
        let counts: &[u32] = if width("gpu.subgroup_id", None) > 1 { &[2, 1, 4, 8] } else { &[1] };
        let grids = [grid, [1; 3]].map(|grid| known_grid(root).unwrap_or(grid));
        let sizes = grids.into_iter().flat_map(|grid| counts.iter().map(move |&subgroups| (grid, subgroups)));
        let mut launches = Vec::<Launch>::new();
        for launch in sizes.map(|sizes| self.options.launch(compiled, sizes)) {
            if !launches.iter().any(|known| (known.grid, known.subgroups) == (launch.grid, launch.subgroups)) {
                launches.push(launch);
            }
        }
        launches
    }

    /// Finds a launch and arguments that the source runs on, and changes something with.
    fn reference(&self, root: OpRef<'_>, written: &Kernel, compiled: &Runnable<'_>) -> Result<Reference, CheckError> {
        let all_random = vec![Argument::Random(None); written.parameters().len()];
        let given = if self.options.arguments.is_empty() { &all_random } else { &self.options.arguments };
        let (launches, mut tried, mut first_failure) = (self.launches(root, compiled), Vec::new(), None);
        for mut style in Style::ALL {
            style.is_coarse = self.tolerance > 0.0;
            let before = arguments::make(root.loc(), written.parameters(), given, self.options.seed, style);
            let before = before.map_err(invalid(self.cx))?;
            for launch in launches.iter().filter(|_| before != tried || before.is_empty()) {
                let mut after = before.clone();
                if let Err(failure) = self.options.execute(&Runnable::Simulated(written), launch, &mut after) {
                    let is_slow = failure.kind == FailureKind::StepLimit;
                    first_failure.get_or_insert(failure);
                    if is_slow { break } else { continue }
                }
                match before.iter().zip(&after).map(|(before, after)| compare::changed(before, after)).sum() {
                    0 => break,
                    changed => return Ok(Reference { launch: launch.clone(), before, after, changed }),
                }
            }
            tried = before;
        }
        Err(first_failure.map(|failure| self.in_source(failure)).unwrap_or_else(|| {
            let error = Diagnostic::error(root.loc(), "not checked: the kernel changes none of its arguments");
            CheckError::NotChecked(Error::new(self.cx, &error.help("give arguments and a grid that it has work with")))
        }))
    }

    fn occasion(&self) -> String {
        match (self.compiled.card(), self.options.target) {
            (Some(card), _) => format!("on the {card}"),
            (None, Some(chip)) => format!("compiled for {chip}"),
            (None, None) => "in the other file".into(),
        }
    }

    fn in_source(&self, Stop { kind, diagnostic }: Stop) -> CheckError {
        let (cx, advice) = (self.cx, "if random arguments or this launch do not suit the kernel, give your own");
        match kind {
            FailureKind::Launch => invalid(cx)(diagnostic),
            FailureKind::Unsupported => CheckError::NotChecked(prefixed(cx, "not checked:", &diagnostic, None)),
            _ => CheckError::NotChecked(prefixed(cx, "not checked: in the source,", &diagnostic, Some(advice))),
        }
    }

    fn in_compiled(&self, Stop { kind, diagnostic }: Stop) -> CheckError {
        let (cx, occasion) = (self.cx, self.occasion());
        match kind {
            FailureKind::Launch => invalid(cx)(diagnostic),
            FailureKind::Unsupported | FailureKind::StepLimit => {
                CheckError::NotChecked(prefixed(cx, &format!("not checked: {occasion},"), &diagnostic, None))
            }
            _ => CheckError::Faults(prefixed(cx, &format!("{occasion},"), &diagnostic, None)),
        }
    }
}
