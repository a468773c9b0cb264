//! What all of a target's instructions say of themselves.

use laneflow_ir::{Context, Type};

use crate::Layout;

/// The longest side of an operand, and the most blocks. It is far more than any hardware has, and safe to multiply.
pub(super) const LONGEST_SIDE: i64 = 1 << 12;

/// One instruction of the hardware: who issues it, how they learn that it is done, and where it wants its operands.
///
/// | Instruction | Scope | Completion | Operands |
/// |---|---|---|---|
/// | `dpas`, `mma.sync` | a subgroup | at once | registers, registers, registers |
/// | `wgmma` | four subgroups | by groups | shared memory or registers, shared memory, registers |
/// | `tcgen05.mma` | one lane | by a barrier | shared memory, shared memory, tensor memory |
/// | A 2D block load | a subgroup | at once | global memory, registers |
/// | `ldmatrix` | a subgroup | at once | shared memory, registers |
/// | `cp.async` | one lane | by groups | global memory, shared memory |
/// | A TMA load | one lane | by a barrier | global memory, shared memory |
pub trait Atom {
    /// Who issues it together.
    fn scope(&self) -> Scope {
        Scope::Subgroup
    }

    /// How they learn that it is done.
    fn completion(&self) -> Completion {
        Completion::AtOnce
    }

    /// What it reads, and last what it writes, where a subgroup has so many lanes.
    fn operands(&self, lanes: u32) -> Vec<Operand>;
}

/// Who issues an instruction together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// One lane, on its own.
    Lane,
    /// All the lanes of a subgroup.
    Subgroup,
    /// All the lanes of this many subgroups, whose ids follow a multiple of that number.
    Subgroups(u32),
}

impl Scope {
    /// How many subgroups take part.
    pub fn subgroups(self) -> u32 {
        match self {
            Self::Lane | Self::Subgroup => 1,
            Self::Subgroups(count) => count,
        }
    }
}

/// How those who issue an instruction learn that it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Completion {
    /// The next instruction sees its result.
    AtOnce,
    /// They commit what they have issued as a group, and wait until only so many of their groups are pending.
    Groups,
    /// It arrives at a barrier in shared memory, at which anyone may wait.
    Barrier,
}

/// A matrix that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// Its rows and columns.
    pub shape: [i64; 2],
    /// What it holds.
    pub element: Element,
    /// Where it lies, and in which layout.
    pub place: Place,
}

/// The elements of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// Numbers of this type.
    Of(Type),
    /// Anything of this width: the instruction only moves it.
    Bits(u32),
}

impl Element {
    /// The width; `None` for a type that is no number.
    pub fn bits(self, cx: &Context) -> Option<u32> {
        match self {
            Self::Of(ty) => cx.bit_width(ty).filter(|_| cx.shape(ty).is_none()),
            Self::Bits(bits) => Some(bits),
        }
    }
}

/// Where an operand lies, with its layout there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// In registers.
    Registers {
        /// How it is dealt to the subgroups of the instruction's scope.
        subgroups: Layout,
        /// How each subgroup's share is dealt to its lanes.
        lanes: Layout,
    },
    /// In the workgroup's shared memory.
    Shared(SharedLayout),
    /// In the matrix unit's own memory, which has a line for each of several subgroups' lanes.
    Tensor {
        /// How it is dealt to the subgroups that can reach those lines.
        subgroups: Layout,
        /// How each subgroup's share is dealt to its lines.
        lanes: Layout,
    },
    /// In global memory, row by row, with any pitch.
    Global {
        /// The bytes that the address and the pitch must be multiples of.
        alignment: u32,
    },
    /// In the cache, where a later load finds it.
    Cache,
}

impl Place {
    /// In the registers of one subgroup.
    pub fn registers(lanes: Layout) -> Self {
        Self::Registers { subgroups: Layout::default(), lanes }
    }
}

/// How an instruction wants an operand to lie in shared memory: as lines of neighbouring elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SharedLayout {
    /// The dimension that a line runs along.
    pub line_dim: usize,
    /// The bytes that the start of the operand must be a multiple of.
    pub alignment: u32,
    /// The bytes of a line within which the hardware swizzles. `None` if it is given the address of each line, so that
    /// the compiler chooses.
    pub swizzle_bytes: Option<u32>,
}

impl SharedLayout {
    /// Rows that may each start at any multiple of `alignment` bytes.
    pub const fn rows(alignment: u32) -> Self {
        Self { line_dim: 1, alignment, swizzle_bytes: None }
    }

    /// Lines along `line_dim` from a multiple of `alignment` bytes, which the hardware swizzles within `bytes`.
    pub const fn swizzled(line_dim: usize, alignment: u32, bytes: u32) -> Self {
        Self { line_dim, alignment, swizzle_bytes: Some(bytes) }
    }
}
