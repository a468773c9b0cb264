//! A compiler with an embedder's dialects, targets and passes, and the stock one as free functions.

use std::fmt;
use std::sync::Arc;

use crate::chip::Chip;
use crate::compile::Compiled;
use crate::error::{Error, usage};
use crate::ir::pass::PassError;
use crate::ir::{Context, Dialect, Loc, Module, Result, text};
use crate::launch::{self, CheckError, CheckOptions, Checked, Output, RunOptions, Tools};
use crate::lowering::{Target, Targets};
use crate::options::Options;
use crate::pipeline::Pipeline;
use crate::report::{self, Analysis, Explanation, Input, Report};
use crate::stock;

type SetUp = dyn Fn(&mut Context) + Send + Sync;
type Edit = dyn Fn(&mut Pipeline) -> Result<(), PassError> + Send + Sync;

/// The stock compiler with what an embedder adds: to its context, to its targets, and to its pipeline.
///
/// It holds only the recipe. Each call makes a context of its own and drops it, so one compiler serves any number of
/// threads and of compiles, and does not grow. `docs/embedding.md` and `examples/target.rs` show it at work.
///
/// ```
/// use laneflow_compiler::{Compiler, ErrorKind, Options, passes};
///
/// let compiler = Compiler::new()
///     .with_pipeline(|pipeline| pipeline.insert_before("select-instructions", passes().create("cse", "")?));
/// let options = Options::new(compiler.chip("pvc")?);
/// let compiled = compiler.compile("gpu.module @m { gpu.func @idle() kernel { gpu.return } }", &options)?;
/// assert_eq!(compiled.manifest.kernels[0].name, "idle");
/// assert_eq!(compiler.compile("nonsense", &options).unwrap_err().kind(), ErrorKind::Syntax);
/// # Ok::<(), laneflow_compiler::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Compiler {
    context: Vec<Arc<SetUp>>,
    targets: Vec<Chip>,
    pipeline: Vec<Arc<Edit>>,
}

impl Compiler {
    /// The stock compiler.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a dialect.
    pub fn with_dialect(self, dialect: &'static Dialect) -> Self {
        self.with_context(move |cx| cx.register(dialect))
    }

    /// Has each new context prepared by `set_up`, which may install intrinsics or the semantics of callees.
    pub fn with_context(mut self, set_up: impl Fn(&mut Context) + Send + Sync + 'static) -> Self {
        self.context.push(Arc::new(set_up));
        self
    }

    /// Adds a target, with its dialect and its intrinsics. It takes the place of any other of its name.
    pub fn with_target(mut self, target: &'static dyn Target) -> Self {
        self.targets.push(Chip::new(target));
        self
    }

    /// Has the passes of each compile, run and check edited by `edit`, which can read [the options](Pipeline::options).
    pub fn with_pipeline(
        mut self,
        edit: impl Fn(&mut Pipeline) -> Result<(), PassError> + Send + Sync + 'static,
    ) -> Self {
        self.pipeline.push(Arc::new(edit));
        self
    }

    /// A new context that knows all that the compiler does.
    pub fn context(&self) -> Context {
        self.context_for(None)
    }

    /// A chip that a call names is known to that call, even if it was not added.
    fn context_for(&self, chip: Option<Chip>) -> Context {
        let mut cx = stock::context();
        for chip in self.targets.iter().chain(&chip) {
            Targets::register(&mut cx, chip.target());
        }
        self.context.iter().for_each(|set_up| set_up(&mut cx));
        cx
    }

    /// The chip of this name, stock or added.
    pub fn chip(&self, name: &str) -> Result<Chip, Error> {
        let cx = self.context();
        Targets::of(&cx).named(name).map(Chip::new).map_err(|error| Error::new(&cx, &error))
    }

    /// The passes that it runs for these options.
    pub fn pipeline(&self, options: &Options) -> Result<Pipeline> {
        // The name is an option of a pass.
        let name = options.target.name();
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+:".contains(c)) {
            return Err(usage(Loc::UNKNOWN, format!("a target cannot be named `{name}`"))
                .help("use ASCII letters, digits and `_-.+:`"));
        }
        let mut pipeline = Pipeline::new(options);
        for edit in &self.pipeline {
            edit(&mut pipeline).map_err(|error| usage(Loc::UNKNOWN, error.to_string()))?;
        }
        Ok(pipeline)
    }

    /// See [`compile`].
    pub fn compile(&self, source: impl Into<String>, options: &Options) -> Result<Compiled, Error> {
        let cx = self.context_for(Some(options.target));
        let module = cx.add_source(&options.source_name, source).and_then(|source| text::parse(&cx, source));
        module.and_then(|module| self.compile_module(&cx, module, options)).map_err(|error| Error::new(&cx, &error))
    }

    /// Like [`Self::compile`], for a module that has been read or built in its [context](Self::context).
    pub fn compile_module(&self, cx: &Context, module: Module, options: &Options) -> Result<Compiled> {
        self.pipeline(options)?.compile(cx, module)
    }

    /// See [`run`].
    pub fn run(&self, source: impl Into<String>, options: &RunOptions) -> Result<Vec<Output>, Error> {
        self.run_printing(source, options, &mut String::new())
    }

    /// See [`run_printing`].
    pub fn run_printing(
        &self,
        source: impl Into<String>,
        options: &RunOptions,
        printed: &mut String,
    ) -> Result<Vec<Output>, Error> {
        let cx = &self.context_for(options.target);
        let tools = Tools { cx, make_pipeline: &|options| self.pipeline(options) };
        launch::run(tools, source.into(), options, printed).map_err(|error| Error::new(cx, &error))
    }

    /// See [`check`]. The source runs as it is written, so each op of an added dialect needs its
    /// [semantics](crate::sim::Semantics).
    pub fn check(&self, source: impl Into<String>, options: &CheckOptions) -> Result<Vec<Checked>, CheckError> {
        let cx = &self.context_for(options.run.target);
        let tools = Tools { cx, make_pipeline: &|options| self.pipeline(options) };
        launch::check(tools, source.into(), options)
    }

    /// See [`report::analyze`].
    pub fn analyze(&self, input: &Input, analysis: Analysis) -> Result<Report, Error> {
        report::analyze_in(&self.context_for(input.target), input, analysis)
    }

    /// See [`report::explain`].
    pub fn explain(&self, input: &Input, value: &str, analysis: Option<Analysis>) -> Result<Explanation, Error> {
        report::explain_in(&self.context_for(input.target), input, value, analysis)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("targets", &self.targets).finish_non_exhaustive()
    }
}

/// Compiles the kernels in MLIR text, and ignores its host code.
///
/// It prints nothing, may be called from many threads at once, and works on the caller's `rayon` pool.
///
/// ```
/// let source = "gpu.module @m { gpu.func @idle() kernel { gpu.return } }";
/// let options = laneflow_compiler::Options::new("pvc".parse()?);
/// assert_eq!(laneflow_compiler::compile(source, &options)?.manifest.kernels[0].name, "idle");
///
/// let error = laneflow_compiler::compile("\n  nonsense", &options).unwrap_err();
/// assert_eq!(error.cause().position, Some((2, 3)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile(source: impl Into<String>, options: &Options) -> Result<Compiled, Error> {
    Compiler::new().compile(source, options)
}

/// Like [`compile`], for a module that has been read or built in a [`context`](crate::context).
pub fn compile_module(cx: &Context, module: Module, options: &Options) -> Result<Compiled> {
    Compiler::new().compile_module(cx, module, options)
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
    Compiler::new().run(source, options)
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
    Compiler::new().run_printing(source, options, printed)
}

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
    Compiler::new().check(source, options)
}
