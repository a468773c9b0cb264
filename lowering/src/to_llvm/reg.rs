//! The register, of which conversion makes every value.

use std::rc::Rc;

use laneflow_ir::{Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One element of a value. Its type is known from the value that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reg {
    /// This element of an LLVM value, when its bits are seen as a vector of the register's type.
    Part(Value, u32),
    /// A constant with these bits.
    Bits(u64),
    Poison,
}

impl From<Value> for Reg {
    fn from(value: Value) -> Self {
        Self::Part(value, 0)
    }
}

/// The elements of a value in row-major order; for a memref, its pointer, offset, sizes and strides.
pub(super) type Regs = Rc<[Reg]>;

/// The first `count` registers of an LLVM value.
pub(super) fn parts(value: Value, count: usize) -> impl Iterator<Item = Reg> {
    (0..count as u32).map(move |position| Reg::Part(value, position))
}

/// Some registers, and the type that they are read as.
type Recipe = (SmallVec<[Reg; 2]>, Type);

/// The LLVM values made from registers so far, each usable while the scope that it was made in is open.
#[derive(Default)]
pub(super) struct Built {
    pub values: FxHashMap<Recipe, (Value, Option<usize>)>,
    pub is_open: Vec<bool>,
    pub scope: Option<usize>,
}
