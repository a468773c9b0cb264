//! A row for each chip.

use laneflow_nvvm::{PtxVersion, Sm};

/// The lanes of a warp.
pub(crate) const LANES: u32 = 32;
/// The most threads of a block.
pub(crate) const MOST_THREADS: u32 = 1024;

/// An NVIDIA GPU from sm_80 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cuda {
    pub(crate) name: &'static str,
    pub(crate) architecture: &'static str,
    /// The most shared memory that a block can have.
    pub(crate) shared_bytes: u32,
}

const fn chip(name: &'static str, architecture: &'static str, shared_kib: u32) -> Cuda {
    Cuda { name, architecture, shared_bytes: shared_kib << 10 }
}

/// Every chip, oldest first. The sizes are those of the CUDA Programming Guide's table of compute capabilities.
pub static CHIPS: &[Cuda] = &[
    chip("sm_80", "Ampere", 163),
    chip("sm_86", "Ampere", 99),
    chip("sm_87", "Ampere", 163),
    chip("sm_89", "Ada", 99),
    chip("sm_90", "Hopper", 227),
    chip("sm_90a", "Hopper", 227),
    chip("sm_100", "Blackwell", 227),
    chip("sm_100f", "Blackwell", 227),
    chip("sm_100a", "Blackwell", 227),
    chip("sm_103", "Blackwell", 227),
    chip("sm_103f", "Blackwell", 227),
    chip("sm_103a", "Blackwell", 227),
    chip("sm_110", "Blackwell", 227),
    chip("sm_110f", "Blackwell", 227),
    chip("sm_110a", "Blackwell", 227),
    chip("sm_120", "Blackwell", 99),
    chip("sm_120f", "Blackwell", 99),
    chip("sm_120a", "Blackwell", 99),
    chip("sm_121", "Blackwell", 99),
    chip("sm_121f", "Blackwell", 99),
    chip("sm_121a", "Blackwell", 99),
];

impl Cuda {
    /// The chip of this name, such as `sm_90a`.
    pub fn named(name: &str) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| chip.name == name)
    }

    /// The lowest PTX version that knows the chip.
    pub fn least_ptx(&self) -> PtxVersion {
        self.sm().least_ptx()
    }

    /// What the `nvvm` dialect knows of it.
    pub(crate) fn sm(&self) -> Sm {
        *Sm::ALL.iter().find(|sm| sm.name() == self.name).expect("the dialect knows every chip")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dialect_knows_every_chip() {
        CHIPS.iter().for_each(|chip| assert_eq!(chip.sm().name(), chip.name));
    }
}
