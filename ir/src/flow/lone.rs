//! One function as a whole program.

use laneflow_analysis::{self as engine, Func, Host};

use super::control;
use super::ids::ids;
use crate::{Body, Context, OpRef};

/// A host of one open function, `Func(0)`, in which a call is a plain op. It needs no module, so a pass can solve a
/// function while it edits others.
#[derive(Clone, Copy)]
pub struct LoneFunction<'a> {
    /// The context.
    pub cx: &'a Context,
    /// The function.
    pub body: &'a Body,
}

impl<'a> LoneFunction<'a> {
    /// An op that the engine names.
    #[inline]
    pub fn op(&self, op: engine::Op) -> OpRef<'a> {
        self.body.op(self.cx, op.into())
    }
}

impl Host for LoneFunction<'_> {
    fn function_count(&self) -> usize {
        1
    }

    fn entry(&self, _: Func) -> Option<engine::Block> {
        self.body.entry().map(Into::into)
    }

    fn is_open(&self, _: Func) -> bool {
        true
    }

    #[inline]
    fn parameters(&self, _: Func, block: engine::Block) -> impl Iterator<Item = engine::Value> {
        ids(self.body.arguments(block.into()))
    }

    #[inline]
    fn ops(&self, _: Func, block: engine::Block) -> impl Iterator<Item = engine::Op> {
        self.body.ops(block.into()).map(Into::into)
    }

    #[inline]
    fn operands(&self, _: Func, op: engine::Op) -> impl Iterator<Item = engine::Value> {
        ids(self.op(op).operands())
    }

    #[inline]
    fn results(&self, _: Func, op: engine::Op) -> impl Iterator<Item = engine::Value> {
        self.op(op).results().map(Into::into)
    }

    #[inline]
    fn control(&self, _: Func, op: engine::Op, flow: &mut engine::Control) {
        control::describe(self.op(op), flow, || None);
    }

    fn size_hint(&self, _: Func) -> usize {
        self.body.op_count()
    }
}
