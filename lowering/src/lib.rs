//! Intel and NVIDIA back ends for Laneflow's lane code.
//!
//! A [`Chip`] takes a `gpu.module` of lane code through three steps: to the vendor's ops, to the `llvm` dialect, and
//! to SPIR-V, LLVM IR or PTX. `docs/targets.md` says what lane code may hold.

mod attach;
mod build;
mod cfg;
mod chip;
pub mod debug_info;
pub mod intel;
pub mod intrinsics;
#[cfg(feature = "llvm")]
pub mod llvm;
mod names;
#[doc(hidden)]
pub mod nvidia;
mod select;
pub mod spirv;
mod steps;
mod to_llvm;

pub use attach::{attached_chip, chip_of, refuse_unknown_chips};
pub use chip::{Chip, UnknownChip, Vendor};
pub use steps::{LlvmOptions, PASSES};
#[doc(hidden)]
pub use to_llvm::dynamic_bytes;

/// Makes the `xegpu`, `laneflow`, `xevm` and `nvvm` dialects known, and the standard [intrinsics] unless others are.
pub fn register_dialects(cx: &mut laneflow_ir::Context) {
    if cx.intrinsics().is_none() {
        intrinsics::Registry::default().install(cx);
    }
    for dialect in
        [&laneflow_xegpu::DIALECT, &laneflow_xegpu::own_ops::DIALECT, &intel::xevm::DIALECT, &laneflow_nvvm::DIALECT]
    {
        cx.register(dialect);
    }
}
