//! A row for each chip, and the versions of PTX.

use std::fmt;
use std::str::FromStr;

/// A version of the PTX instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PtxVersion {
    /// The 8 of 8.6.
    pub major: u8,
    /// The 6 of 8.6.
    pub minor: u8,
}

/// Each version that LLVM 22 writes, and the first CUDA release that reads it.
#[rustfmt::skip]
const RELEASES: &[(u8, &str)] = &[
    (70, "11.0"), (71, "11.1"), (72, "11.2"), (73, "11.3"), (74, "11.4"), (75, "11.5"), (76, "11.6"), (77, "11.7"),
    (78, "11.8"), (80, "12.0"), (81, "12.1"), (82, "12.2"), (83, "12.3"), (84, "12.4"), (85, "12.5"), (86, "12.8"),
    (87, "12.8"), (88, "12.9"), (90, "13.0"),
];

impl PtxVersion {
    pub(crate) const fn from_tenths(tenths: u8) -> Self {
        Self { major: tenths / 10, minor: tenths % 10 }
    }

    /// The versions that can be emitted, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        RELEASES.iter().map(|&(tenths, _)| Self::from_tenths(tenths))
    }

    /// The version itself if it is one of [`Self::all`], and else a message that lists those.
    pub fn writable(self) -> Result<Self, String> {
        let all = || Self::all().map(|version| version.to_string()).collect::<Vec<_>>().join(", ");
        self.cuda_release().map(|_| self).ok_or_else(|| format!("cannot write PTX {self}; choose one of {}", all()))
    }

    /// The first CUDA release whose `ptxas` reads the version, if it is one of [`Self::all`].
    pub fn cuda_release(self) -> Option<&'static str> {
        RELEASES.iter().find(|&&(tenths, _)| Self::from_tenths(tenths) == self).map(|&(_, release)| release)
    }
}

impl FromStr for PtxVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        numbers.map(|(major, minor)| Self { major, minor }).ok_or_else(|| format!("`{text}` is no version such as 8.6"))
    }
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
    shared_bytes: u32,
}

const fn sm(name: &'static str, architecture: &'static str, least_ptx_tenths: u8, shared_kib: u32) -> Sm {
    Sm { name, architecture, least_ptx: PtxVersion::from_tenths(least_ptx_tenths), shared_bytes: shared_kib << 10 }
}

impl Sm {
    /// Every chip, oldest first. The sizes are those of the CUDA Programming Guide's table of compute capabilities.
    pub const ALL: &[Sm] = &[
        sm("sm_80", "Ampere", 70, 163),
        sm("sm_86", "Ampere", 71, 99),
        sm("sm_87", "Ampere", 74, 163),
        sm("sm_89", "Ada", 78, 99),
        sm("sm_90", "Hopper", 78, 227),
        sm("sm_90a", "Hopper", 80, 227),
        sm("sm_100", "Blackwell", 86, 227),
        sm("sm_100f", "Blackwell", 88, 227),
        sm("sm_100a", "Blackwell", 86, 227),
        sm("sm_103", "Blackwell", 88, 227),
        sm("sm_103f", "Blackwell", 88, 227),
        sm("sm_103a", "Blackwell", 88, 227),
        sm("sm_110", "Blackwell", 90, 227),
        sm("sm_110f", "Blackwell", 90, 227),
        sm("sm_110a", "Blackwell", 90, 227),
        sm("sm_120", "Blackwell", 87, 99),
        sm("sm_120f", "Blackwell", 88, 99),
        sm("sm_120a", "Blackwell", 87, 99),
        sm("sm_121", "Blackwell", 88, 99),
        sm("sm_121f", "Blackwell", 88, 99),
        sm("sm_121a", "Blackwell", 88, 99),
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

    /// The most shared memory that a block can have.
    pub fn shared_bytes(self) -> u32 {
        self.shared_bytes
    }

    /// The 90 and the `a` of `sm_90a`. The suffix of a name that has none is 0.
    pub(crate) const fn number_and_suffix(self) -> (u16, u8) {
        let mut rest = self.name.as_bytes().split_at("sm_".len()).1;
        let mut number = 0;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            (number, rest) = (number * 10 + (*digit - b'0') as u16, after);
        }
        (number, if let [suffix] = rest { *suffix } else { 0 })
    }
}
