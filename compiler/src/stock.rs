//! The targets that Laneflow comes with. No other file of this crate names a vendor's crate.

use std::fmt;
use std::str::FromStr;

pub use laneflow_intel as intel;
pub use laneflow_nvidia as nvidia;
pub use laneflow_nvidia::PtxVersion;

use crate::chip::{Chip, Emit};
use crate::ir::Context;
use crate::ir::pass::PassRegistry;
use crate::launch::Device;
use crate::lowering::{self, Targets};

#[expect(non_upper_case_globals, reason = "they read as the cases of an open enumeration")]
impl Chip {
    /// Intel's Ponte Vecchio.
    pub const Pvc: Self = Self::new(&intel::PVC);
    /// Intel's Battlemage.
    pub const Bmg: Self = Self::new(&intel::BMG);

    /// Every stock chip. XeGPU means the first where no target is attached.
    pub fn all() -> impl Iterator<Item = Self> {
        let intel = intel::CHIPS.iter().map(|chip| Self::new(chip));
        intel.chain(nvidia::CHIPS.iter().map(|chip| Self::new(chip)))
    }
}

#[expect(non_upper_case_globals, reason = "they read as the cases of an open enumeration")]
impl Emit {
    /// PTX, for NVIDIA. Needs the `llvm` feature.
    pub const Ptx: Self = Self(nvidia::PTX);
    /// Machine code for NVIDIA. Needs the `llvm` feature, and CUDA's `ptxas`.
    pub const Cubin: Self = Self(nvidia::CUBIN);

    /// The forms of the stock chips.
    pub const ALL: &[Self] = &[Self::Mlir, Self::Llvm, Self::Ptx, Self::Spirv, Self::Cubin];
}

#[expect(non_upper_case_globals, reason = "it reads as a case of the enumeration")]
impl Device {
    /// The first NVIDIA GPU that `CUDA_VISIBLE_DEVICES` leaves, in its primary context. The driver is loaded on first use.
    pub const Cuda: Self = Self::Card(&nvidia::CudaDriver);

    /// The stock devices.
    pub const ALL: &[Self] = &[Self::Simulator, Self::Cuda];
}

pub(crate) fn register_passes(registry: &mut PassRegistry) {
    registry.register(intel::PASSES);
    registry.register(nvidia::PASSES);
}

/// A context that knows every stock dialect and target.
pub fn context() -> Context {
    let mut cx = Context::new();
    lowering::register_dialects(&mut cx);
    Chip::all().for_each(|chip| Targets::register(&mut cx, chip.target()));
    cx
}

/// A name that is no stock [`Chip`]'s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownChip(String);

impl fmt::Display for UnknownChip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Chip::all().map(Chip::name).collect();
        write!(f, "there is no target `{}`; choose one of {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownChip {}

impl FromStr for Chip {
    type Err = UnknownChip;

    fn from_str(name: &str) -> Result<Self, UnknownChip> {
        Self::all().find(|chip| chip.name() == name).ok_or_else(|| UnknownChip(name.into()))
    }
}
