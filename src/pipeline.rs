//! The passes that take a file's kernels to lane code with a vendor's ops.
//!
//! `compile`, `run` and `check` all run this list, and each of its passes has a name that `opt` knows.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::ir::dialects::gpu;
use crate::ir::pass::{self, Finished, Pass, PassError, PassInfo, PassManager, Step, WholeModule};
use crate::ir::{BodyId, Context, Diagnostic, Module, Result, refuse_unknown_properties};
use crate::lowering::{attached_chip, nvidia};
use crate::xegpu::Assumptions;
use crate::{Chip, Emit, Options, device, optimize, ptx_version, xegpu};

const LOWER_TO_LANES: &str = "xegpu-lower-to-lanes";

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo {
        name: "isolate-device-code",
        summary: "Leave one gpu.module with all the kernels, for one chip",
        create: |options| Ok(Box::new(Isolate { chip: options.take("chip")? })),
    },
    PassInfo {
        name: "resolve-inline-ptx",
        summary: "Give the later uses of what inline PTX overwrites its new value",
        create: |_| Ok(each_module(|_, cx, module, scope| nvidia::resolve_overwrites(cx, module, scope))),
    },
    PassInfo {
        name: "inline-many-functions",
        summary: "Inline in a gpu.module of very many functions",
        create: |options| {
            let most_left_alone = options.take("most-left-alone")?.unwrap_or(optimize::MOST_LEFT_ALONE);
            Ok(each_module(move |_, cx, module, scope| optimize::many_functions(cx, module, scope, most_left_alone)))
        },
    },
    PassInfo {
        name: LOWER_TO_LANES,
        summary: "Take code of any level to legal lane code, with its barriers and staging",
        create: |options| lower_to_lanes(options, Arc::default()),
    },
    PassInfo {
        name: "select-instructions",
        summary: "Select the instructions of each gpu.module's chip for legal lane code",
        create: |_| Ok(each_module(Chip::lower_to_vendor_ops)),
    },
];

/// The passes of a compile, which may be edited before they run. It displays as `--pass-pipeline` takes it.
///
/// ```
/// use laneflow::{Options, Pipeline};
///
/// let options = Options::new("pvc".parse()?);
/// let mut pipeline = Pipeline::new(&options);
/// let place = pipeline.passes.position("xegpu-lower-to-lanes").expect("every compile distributes");
/// pipeline.passes.insert(place, laneflow::passes().create("canonicalize", "")?);
/// assert!(pipeline.to_string().contains("canonicalize,gpu.module(xegpu-lower-to-lanes"));
///
/// let cx = laneflow::context();
/// let source = cx.add_source("idle.mlir", "gpu.module @m { gpu.func @idle() kernel { gpu.return } }")?;
/// let compiled = pipeline.compile(&cx, laneflow::ir::text::parse(&cx, source)?)?;
/// assert_eq!(compiled.manifest.kernels[0].name, "idle");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pipeline {
    /// They must leave one `gpu.module`, of lane code with the ops of the chip's vendor.
    pub passes: PassManager,
    pub(crate) options: Options,
    assumed: Arc<Mutex<Assumptions>>,
}

/// What a pipeline leaves.
pub(crate) struct LaneCode {
    /// The `gpu.module` that holds it.
    pub scope: BodyId,
    /// What was assumed of each kernel's arguments.
    pub assumed: Assumptions,
}

impl Pipeline {
    /// The passes that these options ask for.
    pub fn new(options: &Options) -> Self {
        let assumed = Arc::default();
        let registry = crate::passes();
        let stock = |name, options: &str| registry.create(name, options).expect("a compile's passes are registered");
        // What is assumed must be said of a kernel's own parameters, so its helpers are inlined.
        let (inlining, lowering) =
            if options.assume_aligned { ("most-left-alone=0", "assume-aligned") } else { ("", "") };
        let lower =
            Step::with_options(LOWER_TO_LANES, lowering, |options| lower_to_lanes(options, Arc::clone(&assumed)));

        let mut passes = PassManager::default();
        passes.verify_each(cfg!(debug_assertions) || options.emit == Emit::Mlir);
        passes.push(stock("isolate-device-code", &format!("chip={}", options.target)));
        for step in [
            stock("resolve-inline-ptx", ""),
            stock("inline-many-functions", inlining),
            stock("optimize-tile-code", ""),
            lower.expect("the pass has this option"),
            stock("select-instructions", ""),
            stock("optimize-lane-code", ""),
        ] {
            passes.push(step.within(vec![gpu::MODULE.name.into()]));
        }
        Self { passes, options: options.clone(), assumed }
    }

    /// Runs the passes on a verified module.
    pub(crate) fn run(&self, cx: &Context, module: &mut Module, observe: impl FnMut(Finished<'_>)) -> Result<LaneCode> {
        self.passes.run_observed(cx, module, observe)?;
        let children: Vec<BodyId> = module.children(module.top()).collect();
        let scope = match children[..] {
            [only] if module.root(cx, only).is(&gpu::MODULE) => only,
            _ => {
                let message = "the passes of a compile must leave one `gpu.module`, and nothing beside it";
                let error = Diagnostic::error(module.root(cx, module.top()).loc(), message);
                return Err(error.help("run `isolate-device-code` among them"));
            }
        };
        let assumed = std::mem::take(&mut *self.assumed.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(LaneCode { scope, assumed })
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passes.fmt(f)
    }
}

/// Drops the host code, and readies the device code for its chip.
struct Isolate {
    /// Without one, the device code is only gathered.
    chip: Option<Chip>,
}

impl Pass for Isolate {
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], _: &mut String) -> Result<()> {
        if let Some(&inner) = scopes.iter().find(|&&scope| scope != module.top()) {
            return Err(module
                .root(cx, inner)
                .error("is not the outermost module, which `isolate-device-code` runs on"));
        }
        let scope = device::isolate(cx, module)?;
        let Some(chip) = self.chip else { return Ok(()) };
        chip.attach(cx, module, scope);
        // No pass may take a helper for the builtin whose name it has.
        chip.rename_reserved_symbols(cx, module, scope);
        // An op that the chip lacks is the input's fault, and must not be laid on a pass.
        ptx_version::floor(cx, module, scope, chip).map(drop)
    }

    fn follows_control_flow(&self) -> bool {
        false
    }
}

/// The pass leaves in `assumed` what its option `assume-aligned` made it assume.
fn lower_to_lanes(
    options: &mut pass::Options<'_>,
    assumed: Arc<Mutex<Assumptions>>,
) -> Result<Box<dyn Pass>, PassError> {
    if !options.flag("assume-aligned", false)? {
        return Ok(each_module(|chip, cx, module, scope| xegpu::lower_to_lanes(cx, module, scope, chip.target())));
    }
    Ok(each_module(move |chip, cx, module, scope| {
        let assumptions = xegpu::lower_to_lanes_assuming_aligned(cx, module, scope, chip.target())?;
        *assumed.lock().unwrap_or_else(PoisonError::into_inner) = assumptions;
        Ok(())
    }))
}

/// A pass that transforms each `gpu.module` as a whole, for the chip that it names.
fn each_module(
    step: impl Fn(Chip, &Context, &mut Module, BodyId) -> Result<()> + Send + Sync + 'static,
) -> Box<dyn Pass> {
    Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        if let Some(&function) = scopes.iter().find(|&&scope| module.functions(scope) == [scope]) {
            return Err(module.root(cx, function).error("is a function, but this pass needs its whole `gpu.module`"));
        }
        refuse_unknown_properties(cx, module, scopes)?;
        let mut modules: Vec<BodyId> = scopes.iter().flat_map(|&scope| module.bodies(scope)).collect();
        modules.retain(|&id| module.root(cx, id).is(&gpu::MODULE));
        modules.into_iter().try_for_each(|scope| {
            // Where no target is attached, XeGPU means Intel's.
            let chip = attached_chip(cx, module, scope)?.unwrap_or(Chip::Pvc);
            step(chip, cx, module, scope)
        })
    }))
}
