//! What an instruction needs of the chip and of PTX.

use crate::{PtxVersion, Sm};

/// The chips that have an instruction, and the first PTX version that does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// Bit `i` stands for `Sm::ALL[i]`.
    chips: u64,
    ptx: PtxVersion,
}

/// The constructors take the PTX version times ten.
impl Needs {
    /// What every chip has, in every version.
    pub const NOTHING: Self = Self::since(80, 70);
    /// Clusters and what came with them.
    pub(crate) const CLUSTERS: Self = Self::since(90, 78);
    /// Bulk copies and the barriers that count their bytes.
    pub(crate) const BULK: Self = Self::since(90, 80);
    /// Tensor memory.
    pub(crate) const TCGEN05: Self = Self::family(&[100, 103, 110], 86);
    /// Floats of 4 and 6 bits, and matrices of bytes.
    pub(crate) const NARROW: Self = Self::family(&[100, 103, 110, 120, 121], 86);

    /// This chip and all later ones: `since(90, 78)` is sm_90 and PTX 7.8.
    pub const fn since(number: u16, ptx: u8) -> Self {
        Self::numbered(number, u16::MAX, None, ptx)
    }

    /// The `a` and `f` targets of these chips.
    pub(crate) const fn family(numbers: &[u16], ptx: u8) -> Self {
        Self { chips: Self::suffixed(numbers, b'f').chips | Self::only(numbers, ptx).chips, ..Self::since(0, ptx) }
    }

    /// The `a` targets of these chips.
    pub(crate) const fn only(numbers: &[u16], ptx: u8) -> Self {
        Self { ptx: PtxVersion::from_tenths(ptx), ..Self::suffixed(numbers, b'a') }
    }

    const fn suffixed(mut numbers: &[u16], suffix: u8) -> Self {
        let mut chips = 0;
        while let [number, rest @ ..] = numbers {
            chips |= Self::numbered(*number, *number, Some(suffix), 0).chips;
            numbers = rest;
        }
        Self { chips, ptx: PtxVersion::from_tenths(0) }
    }

    const fn numbered(first: u16, last: u16, suffix: Option<u8>, ptx: u8) -> Self {
        let mut chips = 0;
        let mut index = 0;
        while index < Sm::ALL.len() {
            let (number, own) = Sm::ALL[index].number_and_suffix();
            let is_suffixed = if let Some(wanted) = suffix { wanted == own } else { true };
            chips |= ((first <= number && number <= last && is_suffixed) as u64) << index;
            index += 1;
        }
        Self { chips, ptx: PtxVersion::from_tenths(ptx) }
    }

    /// What it takes to meet both.
    pub fn and(self, other: Self) -> Self {
        Self { chips: self.chips & other.chips, ptx: self.ptx.max(other.ptx) }
    }

    /// The lowest PTX version. A chip may need a higher one of its own.
    pub fn ptx(self) -> PtxVersion {
        self.ptx
    }

    /// The chips, oldest first.
    pub fn chips(self) -> impl Iterator<Item = Sm> {
        Sm::ALL.iter().enumerate().filter(move |(index, _)| self.chips >> index & 1 == 1).map(|(_, &sm)| sm)
    }

    /// Whether a chip is one of them.
    pub fn admits(self, chip: Sm) -> bool {
        self.chips().any(|sm| sm == chip)
    }

    /// The chips in words: `sm_90 or later`, or `sm_100a or sm_110a`.
    pub fn describe_chips(self) -> String {
        let names: Vec<_> = self.chips().map(Sm::name).collect();
        let is_open_ended = self.chips.trailing_zeros() as usize + names.len() == Sm::ALL.len();
        match names.as_slice() {
            [] => "features that no chip has together".into(),
            [only] => (*only).into(),
            [first, ..] if is_open_ended => format!("{first} or later"),
            [others @ .., last] => format!("{} or {last}", others.join(", ")),
        }
    }
}
