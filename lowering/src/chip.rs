//! The chips that kernels are compiled for.

use std::fmt;
use std::str::FromStr;

use laneflow_nvvm::{PtxVersion, Sm};

use crate::nvidia::{self, Cuda};

/// Who makes a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// Intel, whose chips take SPIR-V.
    Intel,
    /// NVIDIA, whose chips take PTX.
    Nvidia,
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Intel => "Intel",
            Self::Nvidia => "NVIDIA",
        })
    }
}

/// A GPU. Get one by parsing its name, or from [`Chip::all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chip {
    /// Intel's Ponte Vecchio.
    Pvc,
    /// Intel's Battlemage.
    Bmg,
    /// One of NVIDIA's.
    Sm(Sm),
}

impl Chip {
    /// Every chip.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Pvc, Self::Bmg].into_iter().chain(Sm::ALL.iter().copied().map(Self::Sm))
    }

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pvc => "pvc",
            Self::Bmg => "bmg",
            Self::Sm(sm) => sm.name(),
        }
    }

    /// The name of its generation.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Pvc => "Xe-HPC",
            Self::Bmg => "Xe2",
            Self::Sm(sm) => sm.architecture(),
        }
    }

    /// Who makes it.
    pub fn vendor(self) -> Vendor {
        match self {
            Self::Pvc | Self::Bmg => Vendor::Intel,
            Self::Sm(_) => Vendor::Nvidia,
        }
    }

    /// The lanes of a subgroup.
    pub fn lanes(self) -> u32 {
        match self.vendor() {
            Vendor::Intel => 16,
            Vendor::Nvidia => 32,
        }
    }

    /// The most threads of a block.
    pub fn most_threads(self) -> u32 {
        match self.vendor() {
            Vendor::Intel => 1024,
            Vendor::Nvidia => nvidia::MOST_THREADS,
        }
    }

    /// The most threads along each axis of a block.
    pub fn largest_block(self) -> [u32; 3] {
        let most = self.most_threads();
        [most, most, if self.vendor() == Vendor::Nvidia { 64 } else { most }]
    }

    /// The most bytes that the arguments of a kernel can take.
    pub fn parameter_bytes(self) -> u64 {
        match self.vendor() {
            Vendor::Intel => 2048,
            Vendor::Nvidia => 32764,
        }
    }

    /// The most blocks along each axis of a grid, if there is a limit.
    pub fn most_blocks(self) -> Option<[u32; 3]> {
        (self.vendor() == Vendor::Nvidia).then_some([(1 << 31) - 1, 65535, 65535])
    }

    /// The most shared memory that a kernel can have, in bytes.
    pub fn shared_memory_bytes(self) -> u64 {
        match self {
            Self::Pvc | Self::Bmg => 128 << 10,
            Self::Sm(sm) => Cuda::of(sm).shared_bytes.into(),
        }
    }

    /// How much of that a kernel can declare. Each launch must ask for the rest.
    pub fn static_shared_memory_bytes(self) -> u64 {
        match self.vendor() {
            Vendor::Intel => self.shared_memory_bytes(),
            Vendor::Nvidia => 48 << 10,
        }
    }

    /// The lowest PTX version that knows the chip; `None` on Intel.
    pub fn least_ptx(self) -> Option<PtxVersion> {
        if let Self::Sm(sm) = self { Some(sm.least_ptx()) } else { None }
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no [`Chip`]'s.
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
