//! How an embedder tells the simulator what its own ops and callees do.

use std::collections::BTreeMap;

use laneflow_ir::OpRef;

use crate::Array;

/// What an op does when it runs. A row [implements](laneflow_ir::OpDef::implements) it.
///
/// Its function is called once for each op, when a [`Kernel`](crate::Kernel) is decoded. It reads the op's properties and
/// gives its [`Behavior`], or says why this form of the op cannot be simulated.
///
/// ```
/// use laneflow_ir::{OpDef, OpRef, ops};
/// use laneflow_sim::{Array, Behavior, Semantics};
///
/// ops! {
///     TOY_OPS;
///     /// The elements in reverse order.
///     REVERSE = "toy.reverse" OpDef::new("tile: T=vector -> result: T", "$tile attr-dict `:` type($tile)")
///         .pure()
///         .implements(&[&Semantics::new(reverse)]);
/// }
///
/// fn reverse(_: OpRef<'_>) -> Result<Behavior, String> {
///     Ok(Behavior::pure(|operands| {
///         let tile = &operands[0];
///         let bits: Vec<u64> = tile.bits().collect();
///         Ok(vec![Array::from_fn(tile.element(), tile.shape(), |number| bits[bits.len() - 1 - number])])
///     }))
/// }
/// # assert!(REVERSE.interface::<Semantics>().is_some());
/// ```
#[derive(Clone, Copy)]
pub struct Semantics(fn(OpRef<'_>) -> Result<Behavior, String>);

impl Semantics {
    /// The semantics that this function gives.
    pub const fn new(behavior_of: fn(OpRef<'_>) -> Result<Behavior, String>) -> Self {
        Self(behavior_of)
    }

    pub(crate) fn behavior_of(self, op: OpRef<'_>) -> Result<Behavior, String> {
        self.0(op)
    }
}

/// The semantics of intrinsics and of functions with no body, by name. It is an
/// [extension](laneflow_ir::Context::extension_mut) of the context.
#[derive(Default)]
pub struct Callees(BTreeMap<String, Semantics>);

impl Callees {
    /// Says what a call or an `llvm.call_intrinsic` of this name does, in place of anything said before.
    pub fn insert(&mut self, name: impl Into<String>, semantics: Semantics) {
        self.0.insert(name.into(), semantics);
    }

    pub(crate) fn get(&self, name: &str) -> Option<Semantics> {
        self.0.get(name).copied()
    }
}

/// From an array for each operand to one for each result, or to the rule that the operands break.
pub(crate) type Function = Box<dyn Fn(&[Array]) -> Result<Vec<Array>, String> + Send + Sync>;

/// What one op does each time that it runs.
///
/// The functions are given an [`Array`] for each operand, and give one for each result. These must be scalars or
/// vectors; a pointer is an `i64`. An `Err` says which rule the operands break, in words that follow the op's name, and
/// ends the launch as [illegal](crate::FailureKind::Illegal). A function's answer may depend on nothing but its operands.
pub struct Behavior(pub(crate) Form);

pub(crate) enum Form {
    Pure(Function),
    Collective(Function),
    Id(Id),
    Barrier,
    Fence,
}

impl Behavior {
    /// A function of whole tiles in tile code, and of one lane's values in lane code.
    pub fn pure(function: impl Fn(&[Array]) -> Result<Vec<Array>, String> + Send + Sync + 'static) -> Self {
        Self(Form::Pure(Box::new(function)))
    }

    /// A function of the values of all lanes of a subgroup, which must reach the op together.
    ///
    /// Each array has the lanes as a first dimension: with 64 lanes, a `vector<4xf32>` has the shape `[64, 4]`.
    pub fn collective(function: impl Fn(&[Array]) -> Result<Vec<Array>, String> + Send + Sync + 'static) -> Self {
        Self(Form::Collective(Box::new(function)))
    }

    /// Its one result, an integer, is an id or a size.
    pub fn id(id: Id) -> Self {
        Self(Form::Id(id))
    }

    /// It waits for the whole block and orders its accesses, as `gpu.barrier` does. It has no results.
    pub fn barrier() -> Self {
        Self(Form::Barrier)
    }

    /// It orders the accesses of a subgroup's lanes, which must all reach it. It has no results.
    pub fn fence() -> Self {
        Self(Form::Fence)
    }
}

/// A number that tells a thread where it is in the launch. An axis is 0 for x, 1 for y or 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Id {
    /// `gpu.lane_id`
    Lane,
    /// `gpu.subgroup_size`
    SubgroupSize,
    /// `gpu.subgroup_id`
    Subgroup,
    /// `gpu.num_subgroups`
    SubgroupCount,
    /// `gpu.thread_id` along an axis.
    Thread(usize),
    /// `gpu.block_dim` along an axis.
    BlockSize(usize),
    /// `gpu.block_id` along an axis.
    Block(usize),
    /// `gpu.grid_dim` along an axis.
    GridSize(usize),
    /// `gpu.global_id` along an axis.
    Global(usize),
}

impl Id {
    pub(crate) fn differs_between_lanes(self) -> bool {
        matches!(self, Self::Lane | Self::Thread(_) | Self::Global(_))
    }
}
