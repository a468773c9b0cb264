//! The steps of a compile.

use crate::ir::text::{self, PrintOptions};
use crate::ir::{self, BodyId, Context, Diagnostic, Loc, Module, Result};
use crate::lowering::debug_info::{self, EmissionKind};
use crate::lowering::{LlvmOptions, nvidia};
use crate::manifest::Manifest;
use crate::xegpu::Assumptions;
use crate::{Chip, Emit, Error, Options, capacity, describe, device, optimize, ptx_version, transforms, xegpu};

/// A change to the one `gpu.module` of a compile.
struct Step {
    name: &'static str,
    run: fn(&mut Compilation, &Context, &mut Module, BodyId) -> Result<()>,
}

/// What the steps are asked for, and what they find out.
struct Compilation {
    chip: Chip,
    assume_aligned: bool,
    assumed: Assumptions,
}

/// From device code at any level to lane code with the vendor's ops.
const STEPS: &[Step] = &[
    Step { name: "resolve inline PTX", run: |_, cx, module, scope| nvidia::resolve_overwrites(cx, module, scope) },
    Step { name: "inline", run: Compilation::inline },
    Step { name: "optimize tile code", run: |_, cx, module, scope| optimize::tile_code(cx, module, &[scope]) },
    Step { name: "distribute", run: Compilation::distribute },
    Step {
        name: "select instructions",
        run: |this, cx, module, scope| this.chip.lower_to_vendor_ops(cx, module, scope),
    },
    Step { name: "optimize lane code", run: |_, cx, module, scope| optimize::lane_code(cx, module, &[scope]) },
];

impl Compilation {
    fn inline(&mut self, cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
        // What is assumed must be said of a kernel's own parameters.
        if self.assume_aligned {
            return transforms::inline_calls(cx, module, &[scope]);
        }
        optimize::many_functions(cx, module, scope)
    }

    fn distribute(&mut self, cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
        let target = self.chip.target();
        if self.assume_aligned {
            self.assumed = xegpu::lower_to_lanes_assuming_aligned(cx, module, scope, target)?;
            return Ok(());
        }
        xegpu::lower_to_lanes(cx, module, scope, target)
    }
}

/// What a compile makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The kernels, in the form that [`Options::emit`] asks for.
    pub artifact: Vec<u8>,
    /// How to launch them.
    pub manifest: Manifest,
}

/// Compiles the kernels in MLIR text, and ignores its host code.
///
/// It prints nothing, may be called from many threads at once, and works on the caller's `rayon` pool.
///
/// ```
/// let source = "gpu.module @m { gpu.func @idle() kernel { gpu.return } }";
/// let options = laneflow::Options::new("pvc".parse()?);
/// assert_eq!(laneflow::compile(source, &options)?.manifest.kernels[0].name, "idle");
///
/// let error = laneflow::compile("\n  nonsense", &options).unwrap_err();
/// assert_eq!(error.cause().position, Some((2, 3)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile(source: impl Into<String>, options: &Options) -> Result<Compiled, Error> {
    let cx = crate::context();
    let module = cx.add_source(&options.source_name, source).and_then(|source| text::parse(&cx, source));
    module.and_then(|module| compile_module(&cx, module, options)).map_err(|error| Error::new(&cx, &error))
}

/// Like [`compile`], for a module that has been read or built in a [`context`](crate::context).
pub fn compile_module(cx: &Context, mut module: Module, options: &Options) -> Result<Compiled> {
    let (chip, module) = (options.target, &mut module);
    check_form(options)?;
    ir::verify(cx, module)?;
    let scope = device::isolate(cx, module)?;
    let verify_each = cfg!(debug_assertions) || options.emit == Emit::Mlir;
    let assumed = to_lane_code(cx, module, scope, options, verify_each)?;
    let ptx_floor = ptx_version::floor(cx, module, scope, chip)?;
    let interfaces = describe::interfaces(cx, module, scope, chip, &assumed)?;
    let mut printing = PrintOptions::default();
    printing.locations = options.debug_info;
    let lane_code = (options.emit == Emit::Mlir).then(|| text::print(cx, module, printing));
    let mut abi = LlvmOptions::default();
    abi.bare_pointers = options.bare_pointers;
    chip.lower_to_llvm(cx, module, scope, abi)?;
    if options.debug_info || debug_info::has_scopes(cx, module, scope) {
        debug_info::ensure_scopes(cx, module, &[scope], EmissionKind::DebugDirectivesOnly)?;
    }
    let manifest = describe::manifest(cx, module, interfaces, options)?;
    capacity::check_constants(cx, module, scope, chip)?;
    let ptx_version = ptx_floor.map(|floor| ptx_version::choose(cx, module, scope, floor, options)).transpose()?;
    let options = &Options { ptx_version, ..options.clone() };
    let artifact = match lane_code {
        Some(text) => text.into_bytes(),
        None if options.emit == Emit::Spirv => crate::lowering::spirv::binary(cx, module, scope)?,
        None => through_llvm(cx, module, scope, options)?,
    };
    Ok(Compiled { artifact, manifest })
}

/// Runs the steps on an [isolated](device::isolate) module. Returns what they assumed of each kernel's arguments.
pub(crate) fn to_lane_code(
    cx: &Context,
    module: &mut Module,
    scope: BodyId,
    options: &Options,
    verify_each: bool,
) -> Result<Assumptions> {
    let chip = options.target;
    let mut compilation = Compilation { chip, assume_aligned: options.assume_aligned, assumed: Assumptions::default() };
    chip.attach(cx, module, scope);
    // No step may take a helper for the builtin whose name it has.
    chip.rename_reserved_symbols(cx, module, scope);
    // An op that the chip lacks is the input's fault, and must not be laid on a step.
    ptx_version::floor(cx, module, scope, chip)?;
    for step in STEPS {
        ir::dialects::llvm::share_declarations(cx, module);
        (step.run)(&mut compilation, cx, module, scope)?;
        if verify_each {
            ir::verify(cx, module).map_err(|error| error.help(format!("this is a bug in the step `{}`", step.name)))?;
        }
    }
    Ok(compilation.assumed)
}

fn check_form(&Options { emit, target, .. }: &Options) -> Result<()> {
    if !emit.suits(target) {
        let error = Diagnostic::error(Loc::UNKNOWN, format!("there is no {emit} for {target}"));
        return Err(error.help(format!("emit {}", Emit::default_for(target))));
    }
    Ok(())
}

#[cfg(feature = "llvm")]
fn through_llvm(cx: &Context, module: &Module, scope: BodyId, options: &Options) -> Result<Vec<u8>> {
    use crate::lowering::llvm;

    let Some(version) = options.ptx_version else { return Ok(llvm::spirv_ir(cx, module, scope)?.into_bytes()) };
    let target = llvm::Nvptx::new(options.target.name(), version);
    match options.emit {
        Emit::Llvm => llvm::nvptx_ir(cx, module, scope, target).map(String::into_bytes),
        Emit::Cubin => crate::ptxas::assemble(&llvm::ptx(cx, module, scope, target)?, options),
        _ => llvm::ptx(cx, module, scope, target).map(String::into_bytes),
    }
}

#[cfg(not(feature = "llvm"))]
fn through_llvm(_: &Context, _: &Module, _: BodyId, options: &Options) -> Result<Vec<u8>> {
    let message = format!("this Laneflow was built without the `llvm` feature, so it cannot emit {}", options.emit);
    Err(Diagnostic::error(Loc::UNKNOWN, message).help("build it with its default features, which need LLVM 22"))
}
