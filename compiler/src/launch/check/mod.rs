//! Running a kernel before and after it is compiled.

mod compare;
mod session;
mod tolerance;
mod trials;

use std::fmt;

pub use self::compare::Difference;
use self::session::{Formulas, Session, in_compiled, in_source};
use super::{Assumed, Code, Device, RunOptions, Runnable, cuda};
use crate::ir::{Context, Diagnostic, Loc};
use crate::lowering::Math;
use crate::manifest::Condition;
use crate::sim::Parameter;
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
    /// The most launches to try after the first, with odd and zero sizes, skewed buffers and overlapping arguments.
    /// The default is [`Self::TRIALS`].
    pub trials: Option<usize>,
}

impl CheckOptions {
    /// The most trials, by default.
    pub const TRIALS: usize = 32;

    /// Checks every kernel for a chip, on random arguments.
    pub fn new(target: Chip) -> Self {
        Self { run: RunOptions { target: Some(target), ..RunOptions::default() }, ..Self::default() }
    }

    /// Where the compiled code runs, as an error says it.
    fn occasion(&self, card: Option<&str>) -> String {
        match (card, self.run.target) {
            (Some(card), _) => format!("on the {card}"),
            (None, Some(chip)) => format!("compiled for {chip}"),
            (None, None) => "in the other file".into(),
        }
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
    /// The blocks of its first launch.
    pub grid: [u32; 3],
    /// The subgroups of each.
    pub subgroups: u32,
    /// How many elements that launch changed, which is never none. All others were compared too.
    pub changed: usize,
    /// The relative error that was allowed.
    pub tolerance: f64,
    /// How many further launches agreed too.
    pub trials: usize,
    /// How many were left out, because the source has no defined result for them or the compiled code does not take them.
    pub left_out: usize,
}

/// Why a check did not pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CheckError {
    /// The source does not parse or compile, or the arguments or the launch do not suit it.
    Invalid(Error),
    /// Nothing was compared: the source itself faults, changes nothing or gives only NaNs, the simulator lacks something,
    /// or there is no card.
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
/// What runs in the simulator is the final `llvm` dialect, which the chip's code is written from.
///
/// ```
/// let source = "gpu.module @m { gpu.func @transpose(%x: memref<16x32xf32>) kernel {
///     %desc = xegpu.create_nd_tdesc %x : memref<16x32xf32> -> !xegpu.tensor_desc<16x16xf32>
///     %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
///     %flipped = vector.transpose %tile, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
///     xegpu.store_nd %flipped, %desc[0, 16] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
///     gpu.return
/// } }";
/// let checked = laneflow_compiler::check(source, &laneflow_compiler::CheckOptions::new("sm_80".parse()?))?;
/// assert_eq!((checked[0].changed, checked[0].tolerance), (256, 0.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(source: impl Into<String>, options: &CheckOptions) -> Result<Vec<Checked>, CheckError> {
    let cx = &crate::context();
    let source = Code::read(cx, &options.run.source_name, source.into()).map_err(invalid(cx))?;
    let card = (options.run.device == Device::Cuda).then(cuda::Card::open).transpose();
    let card = card.map_err(|error| CheckError::NotChecked(prefixed(cx, "not checked:", &error, None)))?;
    let compiled = Compiled::new(&source, card.as_ref(), options).map_err(invalid(cx))?;
    match &options.run.kernel {
        Some(name) => Ok(vec![compiled.check(&source, name, options)?]),
        None => source.kernels().map(|(_, name)| compiled.check(&source, name, options)).collect(),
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
    /// Another file, as it is written.
    Written(Code<'a>),
    Simulated {
        chip: Chip,
        lane_code: Code<'a>,
        in_llvm: Code<'a>,
    },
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
            (Some(card), _) => card.compile(code, &options.run).map(Self::Loaded),
            (None, Some(chip)) => {
                code.compile(&options.run.for_compiling(chip))?;
                Ok(Self::Simulated { chip, in_llvm: code.in_llvm_dialect(chip)?, lane_code: code })
            }
            (None, None) if options.against.is_some() => Ok(Self::Written(code)),
            (None, None) => Err(lack("a check needs a target")),
        }
    }

    fn check(&self, source: &Code<'_>, name: &str, options: &CheckOptions) -> Result<Checked, CheckError> {
        let cx = source.cx;
        let root = source.root(name).map_err(invalid(cx))?;
        let ops = &source.ops_of(name).map_err(invalid(cx))?;
        let lanes = match self {
            Self::Written(code) | Self::Simulated { lane_code: code, .. } => {
                code.root(name).map_err(invalid(cx))?;
                code.lanes(options.run.target)
            }
            Self::Loaded(_) => cuda::LANES,
        };
        let source = &source.kernel(name, lanes).map_err(|failure| in_source(cx, failure.into()))?;
        let check = |compiled: &Runnable<'_>, conditions: &[Condition], formulas, card| {
            let assumed = Assumed { kernel: name, loc: root.loc(), conditions };
            Session { cx, options, root, ops, source, compiled, assumed, formulas, card }.check()
        };
        let refused = |failure: crate::sim::Failure| in_compiled(cx, failure.into(), &options.occasion(None));
        match self {
            Self::Written(code) => {
                check(&Runnable::Simulated(&code.kernel(name, lanes).map_err(refused)?), &[], None, None)
            }
            Self::Simulated { chip, lane_code, in_llvm } => {
                let parameters = Parameter::all(lane_code.root(name).map_err(invalid(cx))?).map_err(refused)?;
                let compiled = in_llvm.kernel(name, lanes).and_then(|kernel| kernel.with_parameters(parameters));
                let has_formulas = chip.target().math() == Math::Formulas
                    && lane_code.ops_of(name).map_err(invalid(cx))?.into_iter().any(tolerance::is_approximated);
                let formulas = || {
                    let written_out = lane_code.with_formulas(*chip).map_err(invalid(cx))?.kernel(name, lanes);
                    let lane_code = lane_code.kernel(name, lanes).map_err(refused)?;
                    Ok(Formulas { lane_code, written_out: written_out.map_err(refused)? })
                };
                let conditions = lane_code.conditions(name).map_err(invalid(cx))?;
                check(
                    &Runnable::Simulated(&compiled.map_err(refused)?),
                    conditions,
                    has_formulas.then(formulas).transpose()?,
                    None,
                )
            }
            Self::Loaded(program) => {
                let compiled = program.kernel(Some(name), Some(root.loc())).map_err(invalid(cx))?;
                let conditions = compiled.assumed().conditions;
                check(&Runnable::Loaded(compiled), conditions, None, Some(program.card.name()))
            }
        }
    }
}
