//! What a compile is asked for.

use std::fmt;
use std::path::PathBuf;

use crate::PtxVersion;
use crate::lowering::{Chip, Vendor};

/// The form of an artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Emit {
    /// Lane code with `xevm` or `nvvm` ops, as MLIR text.
    Mlir,
    /// LLVM IR, as text. Needs the `llvm` feature.
    Llvm,
    /// PTX, for NVIDIA. Needs the `llvm` feature.
    Ptx,
    /// A SPIR-V binary, for Intel.
    Spirv,
    /// Machine code for NVIDIA. Needs the `llvm` feature, and CUDA's `ptxas`.
    Cubin,
}

impl Emit {
    /// Every form.
    pub const ALL: &[Self] = &[Self::Mlir, Self::Llvm, Self::Ptx, Self::Spirv, Self::Cubin];

    /// The name that `--emit` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mlir => "mlir",
            Self::Llvm => "llvm",
            Self::Ptx => "ptx",
            Self::Spirv => "spirv",
            Self::Cubin => "cubin",
        }
    }

    /// The form that a chip's driver takes.
    pub fn default_for(chip: Chip) -> Self {
        if Self::Ptx.suits(chip) { Self::Ptx } else { Self::Spirv }
    }

    /// Whether there is such a form for a chip.
    pub fn suits(self, chip: Chip) -> bool {
        match self {
            Self::Mlir | Self::Llvm => true,
            Self::Spirv => chip.vendor() == Vendor::Intel,
            Self::Ptx | Self::Cubin => chip.vendor() == Vendor::Nvidia,
        }
    }

    /// Whether this build of Laneflow can write the form.
    pub fn is_available(self) -> bool {
        cfg!(feature = "llvm") || matches!(self, Self::Mlir | Self::Spirv)
    }
}

impl fmt::Display for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What to compile for, and into what. Start from [`Options::new`] and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The chip.
    pub target: Chip,
    /// The form of the artifact.
    pub emit: Emit,
    /// The name that errors give the source.
    pub source_name: String,
    /// Kernels take each memref as one pointer, and not as a descriptor. Its shape and layout must be static.
    pub bare_pointers: bool,
    /// Kernels do not test whether their arguments are aligned, and have no code for those that are not. The manifest
    /// lists what each then [assumes](crate::manifest::Kernel::assumes).
    pub assume_aligned: bool,
    /// The artifact says which file and line each instruction came from. It is optimized all the same.
    pub debug_info: bool,
    /// The `ptxas` that makes a cubin. Without it, the one on `PATH` or in CUDA's folder is used.
    pub ptxas: Option<PathBuf>,
    /// The `.version` of the PTX. Without it, the lowest that the chip and the ops need is used.
    pub ptx_version: Option<PtxVersion>,
}

impl Options {
    /// Compiles into the form that the chip's driver takes.
    pub fn new(target: Chip) -> Self {
        let (emit, source_name) = (Emit::default_for(target), "<source>".to_owned());
        Self {
            target,
            emit,
            source_name,
            bare_pointers: false,
            assume_aligned: false,
            debug_info: false,
            ptxas: None,
            ptx_version: None,
        }
    }
}
