//! The IR as a host of [`laneflow_analysis`].
//!
//! Control flow comes from each row's `control`, and integer arithmetic from its `meaning` and `range`. A body, block,
//! op or value converts to the engine's id, and back, with `into`.
//!
//! Only functions are analysed: ops directly within a module have no facts and count as unreached.

mod control;
mod integers;
mod lanes;
mod openness;
pub(crate) mod seeds;

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use laneflow_analysis::{self as engine, EffectHost, Func, Host};

pub use integers::int_op;
pub use laneflow_analysis::int::IntRange;

use crate::row::{Effects, Traits};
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

/// A module, ready to be analysed. Solutions do not borrow it.
pub struct Program<'a> {
    /// The context.
    pub cx: &'a Context,
    /// The module.
    pub module: &'a Module,
    symbols: Symbols,
    /// By body: the scope that holds it, if it is a function to analyse.
    scopes: Vec<Option<BodyId>>,
    /// By body. Finding it reads the whole module, which a solve of chosen functions does not need.
    open: OnceLock<Vec<bool>>,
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
        let mut scopes = vec![None; module.body_count()];
        for &scope in chosen {
            module.functions(scope).into_iter().for_each(|id| scopes[id.index()] = Some(scope));
        }
        Ok(Self { cx, module, symbols: Symbols::new(cx, module)?, scopes, open: OnceLock::new() })
    }

    /// The module's symbols.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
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

    fn entry(&self, func: Func) -> Option<engine::Block> {
        self.scopes[func.index()].and_then(|_| self.body(func).entry()).map(Into::into)
    }

    fn is_open(&self, func: Func) -> bool {
        self.open.get_or_init(|| self.find_open())[func.index()]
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
        self.describe(func.into(), self.op(func, op), control);
    }

    fn size_hint(&self, func: Func) -> usize {
        self.body(func).op_count()
    }
}

impl EffectHost for Program<'_> {
    fn has_effect(&self, func: Func, op: engine::Op) -> bool {
        let op = self.op(func, op);
        // What the engine cannot follow through an op's regions may depend on any of its operands.
        op.own_effects().intersects(Effects::WRITE | Effects::FREE)
            || op.def().has(Traits::TERMINATOR)
            || !op.body.regions(op.id).is_empty()
    }
}

#[inline]
fn ids(values: &[Value]) -> impl Iterator<Item = engine::Value> {
    values.iter().map(|&value| value.into())
}
