//! The steps from lane code to a chip's code, and the passes that show them.

use laneflow_ir::dialects::{func, gpu};
use laneflow_ir::pass::{Pass, PassInfo, WholeModule, defined_functions};
use laneflow_ir::{Body, BodyId, Context, Diagnostic, Module, Result, refuse_unknown_properties};
use laneflow_nvvm::Sm;
use laneflow_xegpu::Target;

use crate::intel::{self, Xe};
use crate::nvidia::{self, Cuda};
use crate::select::{Instructions, select};
use crate::to_llvm::{self, Backend};
use crate::{Chip, Vendor, attach, chip_of, names};

/// How lane code becomes LLVM functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LlvmOptions {
    /// A kernel takes each memref as one pointer, not as an unpacked descriptor.
    pub bare_pointers: bool,
}

/// Whether a body is a function of the dialects above `llvm`.
pub(crate) fn is_lane_code(body: &Body) -> bool {
    body.is(body.root(), &gpu::FUNC) || body.is(body.root(), &func::FUNC)
}

/// Each step works on the functions of one `gpu.module`, `scope`, in parallel.
impl Chip {
    /// The instructions that distribution may choose from.
    pub fn target(self) -> &'static dyn Target {
        match self {
            Self::Pvc | Self::Bmg => &Xe,
            Self::Sm(sm) => Cuda::of(sm),
        }
    }

    pub(crate) fn instructions(self) -> &'static dyn Instructions {
        match self {
            Self::Pvc | Self::Bmg => &Xe,
            Self::Sm(sm) => Cuda::of(sm),
        }
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        match self {
            Self::Pvc | Self::Bmg => &Xe,
            Self::Sm(sm) => Cuda::of(sm),
        }
    }

    /// Replaces the `xegpu` ops of lane code with `xevm` or `nvvm` ops, and with accesses through LLVM pointers.
    pub fn lower_to_vendor_ops(self, cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
        refuse_unknown_properties(cx, module, &[scope])?;
        module.edit_each(&defined_functions(module, &[scope]), |_, body| select(cx, body, self)).map(drop)
    }

    /// Turns what [`Self::lower_to_vendor_ops`] leaves into `llvm.func`s that hold only the `llvm` dialect.
    pub fn lower_to_llvm(self, cx: &Context, module: &mut Module, scope: BodyId, options: LlvmOptions) -> Result<()> {
        refuse_unknown_properties(cx, module, &[scope])?;
        self.rename_reserved_symbols(cx, module, scope);
        names::check(cx, module, scope, self.vendor())?;
        to_llvm::convert(cx, module, scope, self, options, |body| match self.vendor() {
            Vendor::Intel => {
                refuse_nvvm(cx, body, self)?;
                intel::check_subgroup_size(body.op(cx, body.root()))?;
                nvidia::math::expand_integer_powers(cx, body)?;
                intel::builtins::convert(cx, body)
            }
            Vendor::Nvidia if is_lane_code(body) => {
                nvidia::math::expand(cx, body).and_then(|()| nvidia::intrinsics::convert(cx, body))
            }
            Vendor::Nvidia => nvidia::intrinsics::convert(cx, body),
        })
    }
}

fn refuse_nvvm(cx: &Context, body: &Body, chip: Chip) -> Result<()> {
    let foreign = body.walk().find(|&op| body.def(op).dialect() == "nvvm");
    foreign
        .map_or(Ok(()), |op| Err(body.op(cx, op).error(format_args!("is for NVIDIA's chips, and {chip} is not one"))))
}

/// The passes of this crate.
pub static PASSES: &[PassInfo] = &[
    PassInfo {
        name: "xevm-attach-target",
        summary: "Add an Intel target to each gpu.module",
        create: |options| attach::pass(Vendor::Intel, options),
    },
    PassInfo {
        name: "nvvm-attach-target",
        summary: "Add an NVIDIA target to each gpu.module",
        create: |options| attach::pass(Vendor::Nvidia, options),
    },
    PassInfo {
        name: "convert-xegpu-to-xevm",
        summary: "Select Intel's instructions for lane code",
        create: |_| Ok(selection(Chip::Pvc)),
    },
    PassInfo {
        name: "convert-xegpu-to-nvvm",
        summary: "Select NVIDIA's instructions for lane code",
        create: |_| Ok(selection(Chip::Sm(Sm::ALL[0]))),
    },
    PassInfo {
        name: "convert-xevm-to-llvm",
        summary: "Replace xevm ops with calls of OpenCL builtins",
        create: |_| Ok(Box::new(WholeModule(call_builtins))),
    },
    PassInfo {
        name: "convert-nvvm-to-llvm",
        summary: "Replace nvvm ops with calls of intrinsics, and with inline PTX",
        create: |_| Ok(Box::new(WholeModule(call_intrinsics))),
    },
    PassInfo {
        name: "convert-lane-code-to-llvm",
        summary: "Turn each gpu.module of lane code into LLVM functions for its target",
        create: |options| {
            let options = LlvmOptions { bare_pointers: options.flag("use-bare-ptr-memref-call-conv", false)? };
            let pass =
                move |cx: &Context, module: &mut Module, scopes: &[BodyId]| lower_each(cx, module, scopes, options);
            Ok(Box::new(WholeModule(pass)))
        },
    },
    nvidia::math::PASS,
    crate::debug_info::PASS,
];

fn selection(chip: Chip) -> Box<dyn Pass> {
    Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
        attach::refuse_unknown_chips(cx, module, scopes)?;
        refuse_unknown_properties(cx, module, scopes)?;
        let functions = defined_functions(module, scopes);
        laneflow_xegpu::expand_accesses(cx, module, &functions, chip.target())?;
        module.edit_each(&functions, |_, body| select(cx, body, chip)).map(drop)
    }))
}

fn call_builtins(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    refuse_unknown_properties(cx, module, scopes)?;
    let functions = defined_functions(module, scopes);
    module.edit_each(&functions, |_, body| intel::builtins::convert(cx, body))?;
    let mut parents: Vec<_> = functions.into_iter().filter_map(|id| module.parent(id)).collect();
    parents.sort_unstable();
    parents.dedup();
    parents.into_iter().try_for_each(|parent| to_llvm::declare_builtins(cx, module, parent))
}

fn call_intrinsics(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    refuse_unknown_properties(cx, module, scopes)?;
    module.edit_each(&defined_functions(module, scopes), |_, body| nvidia::intrinsics::convert(cx, body)).map(drop)
}

fn lower_each(cx: &Context, module: &mut Module, scopes: &[BodyId], options: LlvmOptions) -> Result<()> {
    attach::gpu_modules(module, scopes).into_iter().try_for_each(|scope| {
        let chip = chip_of(cx, module, scope).ok_or_else(|| {
            Diagnostic::error(module.root(cx, scope).loc(), "this module names no known chip")
                .help("add one with `--xevm-attach-target=chip=pvc` or `--nvvm-attach-target=chip=sm_80`")
        })?;
        chip.lower_to_vendor_ops(cx, module, scope)?;
        chip.lower_to_llvm(cx, module, scope, options)
    })
}
