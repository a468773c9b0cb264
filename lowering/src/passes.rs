//! The steps of this crate as passes, and the makings of a vendor's own.

use laneflow_ir::pass::{Options, Pass, PassError, PassInfo, WholeModule, defined_functions};
use laneflow_ir::{BodyId, Context, Diagnostic, Module, Result, refuse_unknown_properties};

use crate::attach::{known_target, refuse_unknown_chips, target_or_default};
use crate::steps::{convert_to_llvm, select_instructions, select_within};
use crate::symbols::gpu_modules;
use crate::target::Target;
use crate::to_llvm::{LlvmOptions, declare_builtins};

/// The passes of this crate.
pub static PASSES: &[PassInfo] = &[
    PassInfo {
        name: "select-instructions",
        summary: "Select the instructions of each gpu.module's chip for legal lane code",
        create: |_| Ok(each_module(select_instructions)),
    },
    PassInfo {
        name: "make-llvm-functions",
        summary: "Turn each gpu.module whose instructions are selected into LLVM functions",
        create: |options| {
            let options = llvm_options(options)?;
            Ok(each_module(move |cx, module, scope, target| convert_to_llvm(cx, module, scope, target, options)))
        },
    },
    PassInfo {
        name: "convert-lane-code-to-llvm",
        summary: "Turn each gpu.module of lane code into LLVM functions for its target",
        create: |options| {
            let options = llvm_options(options)?;
            let pass =
                move |cx: &Context, module: &mut Module, scopes: &[BodyId]| lower_each(cx, module, scopes, options);
            Ok(Box::new(WholeModule(pass)))
        },
    },
    crate::debug_info::PASS,
];

fn llvm_options(options: &mut Options<'_>) -> Result<LlvmOptions, PassError> {
    Ok(LlvmOptions { bare_pointers: options.flag("use-bare-ptr-memref-call-conv", false)? })
}

/// A pass that transforms each `gpu.module` as a whole, for [its target](target_or_default).
pub fn each_module(
    step: impl Fn(&Context, &mut Module, BodyId, &dyn Target) -> Result<()> + Send + Sync + 'static,
) -> Box<dyn Pass> {
    Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        if let Some(&function) = scopes.iter().find(|&&scope| module.functions(scope) == [scope]) {
            return Err(module.root(cx, function).error("is a function, but this pass needs its whole `gpu.module`"));
        }
        refuse_unknown_properties(cx, module, scopes)?;
        gpu_modules(module, scopes).into_iter().try_for_each(|scope| {
            let target = target_or_default(cx, module, scope)?;
            step(cx, module, scope, target)
        })
    }))
}

/// A pass that selects one target's instructions for any lane code, and first expands the accesses that it lacks.
pub fn selection(target: &'static dyn Target) -> Box<dyn Pass> {
    Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        refuse_unknown_chips(cx, module, scopes)?;
        refuse_unknown_properties(cx, module, scopes)?;
        laneflow_xegpu::expand_accesses(cx, module, &defined_functions(module, scopes), target)?;
        select_within(cx, module, scopes, target)
    }))
}

/// A pass that [converts](Target::convert_ops) only one target's own ops, and declares the builtins that they call.
pub fn conversion_of_ops(target: &'static dyn Target) -> Box<dyn Pass> {
    Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        refuse_unknown_properties(cx, module, scopes)?;
        let functions = defined_functions(module, scopes);
        module.edit_each(&functions, |_, body| target.convert_ops(cx, body))?;
        let mut parents: Vec<_> = functions.into_iter().filter_map(|id| module.parent(id)).collect();
        parents.sort_unstable();
        parents.dedup();
        parents.into_iter().try_for_each(|parent| declare_builtins(cx, module, parent))
    }))
}

fn lower_each(cx: &Context, module: &mut Module, scopes: &[BodyId], options: LlvmOptions) -> Result<()> {
    gpu_modules(module, scopes).into_iter().try_for_each(|scope| {
        let target = known_target(cx, module, scope).ok_or_else(|| {
            Diagnostic::error(module.root(cx, scope).loc(), "this module names no known chip")
                .help("add one with a pass such as `--xevm-attach-target=chip=pvc`")
        })?;
        select_instructions(cx, module, scope, target)?;
        convert_to_llvm(cx, module, scope, target, options)
    })
}
