//! The IR as a host of [`laneflow_analysis`].
//!
//! Control flow comes from each row's `control`, and integer arithmetic from its `meaning` and `range`. A body, block,
//! op or value converts to the engine's id, and back, with `into`.
//!
//! Only functions are analysed: ops directly within a module have no facts and count as unreached.

mod control;
mod index;
mod integers;
mod lanes;
mod lone;
mod openness;
mod others;
mod pointers;
mod rows;
pub(crate) mod seeds;

use std::sync::OnceLock;

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_analysis::{self as engine, EffectHost, Func, Host};

pub use index::Index;
pub use integers::int_op;
pub use laneflow_analysis::int::IntRange;
pub use lone::LoneFunction;
pub use pointers::{Buffer, Buffers, Number, Pointer, Pointers, Space, Strided};
pub use rows::thread_axis;

use crate::row::Traits;
use crate::{Block, Body, BodyId, Context, Module, Op, OpRef, Result, Symbols, Value};

macro_rules! same_ids {
    ($($ours:ty = $theirs:ty;)*) => {$(
        impl From<$ours> for $theirs {
            #[inline]
            fn from(id: $ours) -> Self {
                Self::new(id.index())
            }
        }

        impl From<$theirs> for $ours {
            #[inline]
            fn from(id: $theirs) -> Self {
                Self::new(id.index())
            }
        }
    )*};
}

same_ids! {
    BodyId = Func;
    Block = engine::Block;
    Op = engine::Op;
    Value = engine::Value;
}

/// Which direct calls an analysis follows. Any other call is an op that it knows nothing of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FollowedCalls {
    /// Every one.
    All,
    /// Those of functions that have no unknown caller, and whose type may therefore change.
    ToClosedFunctions,
    /// None: each function is open.
    None,
}

/// A module, ready to be analysed. Solutions do not borrow it.
pub struct Program<'a> {
    /// The context.
    pub cx: &'a Context,
    /// The module.
    pub module: &'a Module,
    index: Index,
    calls: FollowedCalls,
    /// Only uniformity asks for them.
    rows: OnceLock<SecondaryMap<BodyId, rows::Rows>>,
}

impl<'a> Program<'a> {
    /// A view of a verified module. Fails if it defines a symbol twice.
    pub fn new(cx: &'a Context, module: &'a Module) -> Result<Self> {
        Self::within(cx, module, &[module.top()])
    }

    /// A view of only the functions in `chosen`, which are functions or modules and do not overlap.
    ///
    /// No call from one of them to another is followed, and a function that is chosen itself is open.
    pub fn within(cx: &'a Context, module: &'a Module, chosen: &[BodyId]) -> Result<Self> {
        let mut program = Self::with_index(cx, module, Index::new(cx, module, chosen)?);
        if program.index.headers.iter().flatten().any(|header| !header.is_visible && header.entry.is_some()) {
            program.index.mentions = Some(program.find_mentions());
        }
        Ok(program)
    }

    fn with_index(cx: &'a Context, module: &'a Module, index: Index) -> Self {
        Self { cx, module, index, calls: FollowedCalls::All, rows: OnceLock::new() }
    }

    /// Follows only these calls.
    pub fn following(self, calls: FollowedCalls) -> Self {
        Self { calls, ..self }
    }

    /// Lets go of the module so that it can be edited, and keeps what [`Self::after_edit`] need not find again.
    pub fn into_index(self) -> Index {
        self.index
    }

    /// The view that `index` was taken from, of a module in which no bodies but the `edited` ones have since changed.
    ///
    /// With it come the functions that the solver must update. They are the edited ones, unless a function was added,
    /// removed or renamed, or has another linkage or arity: then any call may mean something else, and they are all.
    pub fn after_edit(
        cx: &'a Context,
        module: &'a Module,
        index: Index,
        edited: &[BodyId],
    ) -> Result<(Self, Vec<Func>)> {
        if !index.outlasts(cx, module, edited) {
            let all = (0..module.body_count()).map(Func::new).collect();
            return Ok((Self::within(cx, module, &index.chosen)?, all));
        }
        let mut program = Self::with_index(cx, module, index);
        if let Some(mut mentions) = program.index.mentions.take() {
            edited.iter().for_each(|&id| mentions.set(id, program.named_in(id)));
            program.index.mentions = Some(mentions);
        }
        Ok((program, edited.iter().map(|&id| id.into()).collect()))
    }

    /// The module's symbols.
    pub fn symbols(&self) -> &Symbols {
        &self.index.symbols
    }

    /// The body of a function that the engine names.
    #[inline]
    pub fn body(&self, func: Func) -> &'a Body {
        &self.module[func.into()]
    }

    /// An op that the engine names.
    #[inline]
    pub fn op(&self, func: Func, op: engine::Op) -> OpRef<'a> {
        self.body(func).op(self.cx, op.into())
    }
}

impl Host for Program<'_> {
    fn function_count(&self) -> usize {
        self.module.body_count()
    }

    #[inline]
    fn entry(&self, func: Func) -> Option<engine::Block> {
        self.index.headers[func.index()]?.entry.map(|(block, _)| block.into())
    }

    #[inline]
    fn is_open(&self, func: Func) -> bool {
        self.calls == FollowedCalls::None
            || self.index.headers[func.index()].is_none_or(|header| header.is_visible)
            || self.index.mentions.as_ref().is_none_or(|mentions| mentions.names(func.into()))
    }

    #[inline]
    fn parameters(&self, func: Func, block: engine::Block) -> impl Iterator<Item = engine::Value> {
        ids(self.body(func).arguments(block.into()))
    }

    #[inline]
    fn ops(&self, func: Func, block: engine::Block) -> impl Iterator<Item = engine::Op> {
        self.body(func).ops(block.into()).map(Into::into)
    }

    #[inline]
    fn operands(&self, func: Func, op: engine::Op) -> impl Iterator<Item = engine::Value> {
        ids(self.op(func, op).operands())
    }

    #[inline]
    fn results(&self, func: Func, op: engine::Op) -> impl Iterator<Item = engine::Value> {
        self.op(func, op).results().map(Into::into)
    }

    #[inline]
    fn control(&self, func: Func, op: engine::Op, control: &mut engine::Control) {
        let op = self.op(func, op);
        control::describe(op, control, || self.followed_callee(func.into(), op));
    }

    fn size_hint(&self, func: Func) -> usize {
        self.body(func).op_count()
    }
}

impl EffectHost for Program<'_> {
    fn has_effect(&self, func: Func, op: engine::Op) -> bool {
        let op = self.op(func, op);
        // What the engine cannot follow through an op's regions may depend on any of its operands.
        op.has_side_effect() || op.def().has(Traits::TERMINATOR) || !op.body.regions(op.id).is_empty()
    }
}

#[inline]
fn ids(values: &[Value]) -> impl Iterator<Item = engine::Value> {
    values.iter().map(|&value| value.into())
}
