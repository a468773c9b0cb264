//! The chips, and the PTX version that introduced each.

use std::fmt;

/// A version of the PTX instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PtxVersion {
    /// The 8 of 8.6.
    pub major: u8,
    /// The 6 of 8.6.
    pub minor: u8,
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// An NVIDIA chip, as PTX's `.target` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sm {
    name: &'static str,
    architecture: &'static str,
    least_ptx: PtxVersion,
}

const fn sm(name: &'static str, architecture: &'static str, major: u8, minor: u8) -> Sm {
    Sm { name, architecture, least_ptx: PtxVersion { major, minor } }
}

impl Sm {
    /// Every chip, oldest first.
    pub const ALL: &[Sm] = &[
        sm("sm_80", "Ampere", 7, 0),
        sm("sm_86", "Ampere", 7, 1),
        sm("sm_87", "Ampere", 7, 4),
        sm("sm_89", "Ada", 7, 8),
        sm("sm_90", "Hopper", 7, 8),
        sm("sm_90a", "Hopper", 8, 0),
        sm("sm_100", "Blackwell", 8, 6),
        sm("sm_100f", "Blackwell", 8, 8),
        sm("sm_100a", "Blackwell", 8, 6),
        sm("sm_103", "Blackwell", 8, 8),
        sm("sm_103f", "Blackwell", 8, 8),
        sm("sm_103a", "Blackwell", 8, 8),
        sm("sm_110", "Blackwell", 9, 0),
        sm("sm_110f", "Blackwell", 9, 0),
        sm("sm_110a", "Blackwell", 9, 0),
        sm("sm_120", "Blackwell", 8, 7),
        sm("sm_120f", "Blackwell", 8, 8),
        sm("sm_120a", "Blackwell", 8, 7),
        sm("sm_121", "Blackwell", 8, 8),
        sm("sm_121f", "Blackwell", 8, 8),
        sm("sm_121a", "Blackwell", 8, 8),
    ];

    /// The name, such as `sm_90a`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The name of its generation, such as `Hopper`.
    pub fn architecture(self) -> &'static str {
        self.architecture
    }

    /// The lowest PTX version that knows the chip.
    pub fn least_ptx(self) -> PtxVersion {
        self.least_ptx
    }
}
