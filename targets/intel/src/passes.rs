//! MLIR's passes for Intel's chips.

use laneflow_ir::pass::{PassInfo, WholeModule};
use laneflow_ir::{BodyId, Context, Module};
use laneflow_lowering::passes::{conversion_of_ops, selection};
use laneflow_lowering::{Attachment, Target, add_attachment};

use crate::chips::PVC;

/// The passes of this crate.
pub static PASSES: &[PassInfo] = &[
    PassInfo {
        name: "xevm-attach-target",
        summary: "Add an Intel target to each gpu.module",
        create: |options| {
            let attachment = Attachment::read(PVC.attribute(), options)?;
            Ok(Box::new(WholeModule(move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
                add_attachment(cx, module, scopes, &attachment)
            })))
        },
    },
    PassInfo {
        name: "convert-xegpu-to-xevm",
        summary: "Select Intel's instructions for lane code",
        create: |_| Ok(selection(&PVC)),
    },
    PassInfo {
        name: "convert-xevm-to-llvm",
        summary: "Replace xevm ops with calls of OpenCL builtins",
        create: |_| Ok(conversion_of_ops(&PVC)),
    },
];
