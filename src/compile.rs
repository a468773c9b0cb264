//! From text or a module, through a [`Pipeline`], to an artifact and its manifest.

use crate::ir::pass::Finished;
use crate::ir::text::{self, PrintOptions};
use crate::ir::{self, BodyId, Context, Diagnostic, Loc, Module, Result};
use crate::lowering::LlvmOptions;
use crate::lowering::debug_info::{self, EmissionKind};
use crate::manifest::Manifest;
use crate::pipeline::LaneCode;
use crate::{Emit, Error, Options, Pipeline, capacity, describe, ptx_version};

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
pub fn compile_module(cx: &Context, module: Module, options: &Options) -> Result<Compiled> {
    Pipeline::new(options).compile(cx, module)
}

impl Pipeline {
    /// Like [`compile_module`], with these passes.
    pub fn compile(self, cx: &Context, module: Module) -> Result<Compiled> {
        self.compile_observed(cx, module, |_| {})
    }

    /// Like [`Self::compile`], and calls `observe` after each pass.
    pub fn compile_observed(
        self,
        cx: &Context,
        mut module: Module,
        observe: impl FnMut(Finished<'_>),
    ) -> Result<Compiled> {
        check_form(&self.options)?;
        ir::verify(cx, &module)?;
        let lane_code = self.run(cx, &mut module, observe)?;
        emit(cx, &mut module, lane_code, &self.options)
    }
}

fn emit(
    cx: &Context,
    module: &mut Module,
    LaneCode { scope, assumed }: LaneCode,
    options: &Options,
) -> Result<Compiled> {
    let chip = options.target;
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
