//! What the conversion asks of a vendor.

use laneflow_ir::row::Scalar;
use laneflow_ir::{Body, Builder, Context, NewOp, OpRef, Result, Type, Value};

/// A number that tells a lane where it is. An axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Subgroup,
    SubgroupCount,
}

/// How a shuffle's operand names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Xor,
    Up,
    Down,
    Lane,
}

/// A shuffle, without its data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shuffle {
    pub source: Source,
    pub operand: Value,
    pub team: Team,
}

/// The lanes that take part in a shuffle.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Team {
    /// This many, counted from the first.
    First(Value),
    /// Those with a bit in this mask.
    Mask(Value),
}

/// What is known where an id is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// All lanes of the subgroup are here.
    pub is_converged: bool,
    /// The block has one thread along y and z.
    pub is_one_row: bool,
}

/// The parts of the conversion that differ between vendors. Everything is built in the `llvm` dialect.
pub(crate) trait Backend: Sync {
    /// The type that carries a `bf16`.
    fn bf16(&self) -> Type;

    /// The address space whose pointers reach any memory.
    fn generic_space(&self) -> u32;

    /// The calling convention of functions that are not kernels.
    fn convention(&self) -> &'static str;

    /// The most elements of this width that stay together in one vector across a branch or a call.
    fn register_elements(&self, bits: u32) -> usize;

    /// The most elements of this size that one access moves, at an address with this alignment.
    fn access_elements(&self, bytes: u64, alignment: u64) -> usize;

    /// Whether one instruction adds or multiplies a pair of 16-bit floats.
    fn has_paired_arithmetic(&self) -> bool;

    /// Marks an `llvm.func` as a kernel, with what the function `source` asks of this vendor's launches.
    fn kernel(&self, function: NewOp, source: OpRef<'_>) -> NewOp;

    /// States the block size of an `llvm.func` kernel in the vendor's spelling, and checks the vendor's other demands.
    fn settle_launch(&self, cx: &Context, kernel: &mut Body, block_size: Option<[u32; 3]>) -> Result<()>;

    /// An id, as an `i32` or `i64`.
    fn id(&self, b: &mut Builder<'_>, id: Id, place: Place) -> Value;

    /// Waits for the workgroup, and orders its accesses to shared and global memory.
    fn barrier(&self, b: &mut Builder<'_>);

    /// The `i32` or `f32` that another lane gives.
    fn shuffle(&self, b: &mut Builder<'_>, word: Value, shuffle: Shuffle) -> Value;

    /// An `i32` with a bit for each lane of the subgroup that is here.
    fn active_lanes(&self, b: &mut Builder<'_>) -> Value;

    /// A function that is no LLVM instruction, with the type of its first argument; `None` if the vendor lacks it.
    fn function(&self, b: &mut Builder<'_>, function: Scalar, arguments: &[Value], allowed: Allowed) -> Option<Value>;

    /// Rewrites what the vendor's compiler would get wrong in an `llvm.func`, whether converted or written so.
    fn legalize(&self, cx: &Context, function: &mut Body);
}

/// The liberties that an op's `fastmath` gives.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowed {
    pub approximation: bool,
    pub ignoring_nan: bool,
    pub ignoring_zero_sign: bool,
}
