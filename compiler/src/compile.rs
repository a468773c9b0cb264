//! From text or a module, through a [`Pipeline`], to an artifact and its manifest.

use crate::ir::pass::Finished;
use crate::ir::text::{self, PrintOptions};
use crate::ir::{self, Context, Diagnostic, ErrorKind, Loc, Module, Result};
use crate::lowering::Emission;
use crate::manifest::Manifest;
use crate::pipeline::LaneCode;
use crate::{Emit, Error, Options, Pipeline, describe};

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
/// let options = laneflow_compiler::Options::new("pvc".parse()?);
/// assert_eq!(laneflow_compiler::compile(source, &options)?.manifest.kernels[0].name, "idle");
///
/// let error = laneflow_compiler::compile("\n  nonsense", &options).unwrap_err();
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
        mut observe: impl FnMut(Finished<'_>),
    ) -> Result<Compiled> {
        let options = &self.options;
        let target = options.target.target();
        check_form(options)?;
        ir::verify(cx, &module)?;
        let LaneCode { scope, assumed } = self.run(cx, &mut module, &mut observe)?;

        let needs = target.needs(cx, &module, scope)?;
        let interfaces = describe::interfaces(cx, &module, scope, target, &assumed)?;
        let mut printing = PrintOptions::default();
        printing.locations = options.debug_info;
        let lane_code = (options.emit == Emit::Mlir).then(|| text::print(cx, &module, printing));

        // The manifest describes `llvm.func`s, whatever the form.
        self.conversion.run_observed(cx, &mut module, |pass| {
            if lane_code.is_none() {
                observe(pass);
            }
        })?;
        let manifest = describe::manifest(cx, &module, interfaces, options)?;
        let settings = options.settings.as_deref();
        let emission = Emission { cx, module: &module, scope, form: options.emit.0, needs: &needs, settings };
        target.check_module(&emission)?;
        let artifact = match lane_code {
            Some(text) => text.into_bytes(),
            None => target.emit(&emission)?,
        };
        Ok(Compiled { artifact, manifest })
    }
}

fn check_form(&Options { emit, target, .. }: &Options) -> Result<()> {
    if !emit.suits(target) {
        let error = Diagnostic::error(Loc::UNKNOWN, format!("there is no {emit} for {target}"));
        return Err(error.with_kind(ErrorKind::Usage).help(format!("emit {}", Emit::default_for(target))));
    }
    Ok(())
}
