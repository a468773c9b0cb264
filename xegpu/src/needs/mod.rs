//! What a fast access needs of memory, and how the compiler comes to know that it holds.
//!
//! A 16-byte copy needs an aligned address and pitch, and Intel's 2D blocks need much more of their surface. A kernel
//! may be launched with anything, so each such [`Need`] is settled in one of three ways:
//!
//! 1. The range and pointer analyses prove or refute it ([`AccessFacts::unproved`]).
//! 2. The running kernel tests it ([`AccessFacts::test`]), and takes general code if it fails. The test is the same in
//!    all lanes, and leaves any loop that the surface does not change in.
//! 3. The user has asked for aligned launches only, and it is [assumed](Assumptions) of the kernel's parameters.
//!
//! For a tile of `memref<?x?xf16>` at column `32 * i`, a 16-byte copy needs an address that is a multiple of 16, and a
//! pitch and a column that are multiples of 8. The last is proved, which leaves `(address & 15 | pitch & 7) == 0`.

mod assume;
mod facts;
mod test;
mod trace;

pub(crate) use self::assume::Settler;
pub use self::assume::{Assumption, Assumptions, Bound};
pub(crate) use self::facts::{AccessFacts, MemoryFacts};
pub use self::trace::{Field, Term};

/// A number that says where a block access goes. The address is in bytes, and the others are in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quantity {
    /// That of the surface's first element.
    Address,
    Size(usize),
    Stride(usize),
    /// The block's offset along the last dimension.
    Column,
}

/// A condition on a block access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// The quantity is a multiple of this power of two.
    MultipleOf(Quantity, i64),
    /// The quantity is at least the first number and at most the second.
    Within(Quantity, i64, i64),
    /// The elements of a row follow each other with no gap.
    ContiguousRows,
    /// The rows of a 2D surface are no longer than its pitch.
    RowsApart,
    /// The block's columns lie within the surface.
    ColumnsInside,
    /// The end of the surface's rows does not cut through any of the block's runs of this length.
    WholeRuns(i64),
}

impl Need {
    /// Whether it depends on where the block starts, and not only on the surface.
    pub fn is_of_block(self) -> bool {
        matches!(self, Self::MultipleOf(Quantity::Column, _) | Self::ColumnsInside | Self::WholeRuns(_))
    }
}

/// What is done about the needs that cannot be proved.
#[derive(Clone, Copy)]
pub(crate) enum Unproved<'a> {
    /// The running kernel tests them.
    Tested,
    /// Those that a launch's arguments decide are assumed, and noted here. The others are tested.
    Assumed(&'a Assumptions),
}
