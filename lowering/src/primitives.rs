//! The terms in which conversion asks a [`Target`](crate::Target) for ids, shuffles and functions.

use laneflow_ir::Value;

/// A number that tells a lane where it is. An axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// The thread's place in its block.
    Thread(usize),
    /// The threads of a block.
    BlockSize(usize),
    /// The block's place in the grid.
    Block(usize),
    /// The blocks of the grid.
    GridSize(usize),
    /// The lane's place in its subgroup.
    Lane,
    /// The subgroup's place in its block.
    Subgroup,
    /// The subgroups of a block.
    SubgroupCount,
}

/// How a shuffle's operand names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// By the bits in which its number differs from the reader's.
    Xor,
    /// By how much lower its number is.
    Up,
    /// By how much higher its number is.
    Down,
    /// By its number.
    Lane,
}

/// A shuffle, without its data.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle {
    /// What the operand means.
    pub source: Source,
    /// An `i32`.
    pub operand: Value,
    /// Who takes part.
    pub team: Team,
}

/// The lanes that take part in a shuffle.
#[derive(Clone, Copy, Debug)]
pub enum Team {
    /// This many, counted from the first.
    First(Value),
    /// Those with a bit in this mask.
    Mask(Value),
}

/// What is known where an id is read.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// All lanes of the subgroup are here.
    pub is_converged: bool,
    /// The block has one thread along y and z.
    pub is_one_row: bool,
}

/// The liberties that an op's `fastmath` gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    /// `afn`: the result may be less accurate.
    pub approximation: bool,
    /// `nnan`: no operand is NaN.
    pub ignoring_nan: bool,
    /// `nsz`: either zero will do.
    pub ignoring_zero_sign: bool,
}
