//! What a compile for NVIDIA can be asked for.

use std::path::PathBuf;

use laneflow_lowering::Form;
use laneflow_nvvm::PtxVersion;

/// PTX, as text.
pub const PTX: Form = Form::through_llvm("ptx");
/// Machine code, which needs CUDA's `ptxas`.
pub const CUBIN: Form = Form::through_llvm("cubin");

/// The settings that NVIDIA's chips read. Start from the default and set the fields that differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The `ptxas` that makes a cubin. Without it, the one on `PATH` or in CUDA's folder is used.
    pub ptxas: Option<PathBuf>,
    /// The `.version` of the PTX. Without it, the lowest that the chip and the ops need is used.
    pub ptx_version: Option<PtxVersion>,
}
