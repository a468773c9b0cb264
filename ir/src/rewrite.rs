//! Applying local rewrites until none is left, and deleting what they leave unused.

use fixedbitset::FixedBitSet;

use crate::row::Traits;
use crate::{Body, Builder, Context, Op, Point, Value};

/// Whether deleting an op would change nothing.
pub fn is_dead(cx: &Context, body: &Body, op: Op) -> bool {
    let def = body.def(op);
    let inner = def.has(Traits::RECURSIVE_EFFECTS).then(|| body.walk_within(op));
    !def.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL)
        && body.results(op).all(|result| !body.is_used(result))
        && !std::iter::once(op).chain(inner.into_iter().flatten()).any(|op| body.op(cx, op).has_side_effect())
}

/// Deletes every op that [`is_dead`], and those that then become so.
pub fn remove_dead_ops(cx: &Context, body: &mut Body) {
    let mut pending: Vec<Op> = body.walk().collect();
    while let Some(op) = pending.pop() {
        if body.block_of(op).is_some() && is_dead(cx, body, op) {
            pending.extend(producers(body, op));
            body.erase(op);
        }
    }
}

/// The ops whose results `op`, or an op inside it, uses.
fn producers(body: &Body, op: Op) -> impl Iterator<Item = Op> {
    let operands = std::iter::once(op).chain(body.walk_within(op)).flat_map(|op| body.operands(op));
    operands.filter_map(|&operand| body.defining_op(operand))
}

/// A [`Builder`] that remembers which ops an edit may have given something new to match.
pub struct Rewriter<'a> {
    builder: Builder<'a>,
    pending: Vec<Op>,
    is_pending: FixedBitSet,
}

impl Rewriter<'_> {
    /// Has the pattern look at an op again.
    pub fn revisit(&mut self, op: Op) {
        let index = op.as_u32() as usize;
        self.is_pending.grow(index + 1);
        if !self.is_pending.put(index) {
            self.pending.push(op);
        }
    }

    fn revisit_all(&mut self, ops: smallvec::SmallVec<[Op; 8]>) {
        ops.into_iter().for_each(|op| self.revisit(op));
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.revisit_all(self.body.users(old).chain(self.body.defining_op(old)).collect());
        self.body.replace_uses(old, new);
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.revisit_all(self.body.defining_op(self.body.operands(op)[index]).into_iter().chain([op]).collect());
        self.body.set_operand(op, index, value);
    }

    /// Gives the users of each of an op's results another value, and erases the op.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        for (old, &new) in self.body.results(op).zip(values) {
            self.replace_uses(old, new);
        }
        self.erase(op);
    }

    /// Erases an op whose results are unused.
    pub fn erase(&mut self, op: Op) {
        self.revisit_all(producers(self.body, op).collect());
        if self.point == Point::Before(op) {
            self.point = self.body.after(op);
        }
        self.body.erase(op);
    }
}

impl<'a> std::ops::Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl std::ops::DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Offers every op of a function to `pattern`, in the order of the text, and again whenever an edit touches it.
/// Dead ops are deleted instead, and new ops are offered too.
///
/// The rewriter stands just before the op. A pattern matches first and edits only once it is sure, so nothing is ever
/// rolled back. Each edit must bring the function nearer to a form that no pattern changes.
pub fn greedily(cx: &Context, body: &mut Body, mut pattern: impl FnMut(&mut Rewriter<'_>, Op)) {
    let Some(entry) = body.entry() else { return };
    let ops: Vec<Op> = body.walk().collect();
    let mut rewriter =
        Rewriter { builder: Builder::new(cx, body, entry), pending: Vec::new(), is_pending: FixedBitSet::new() };
    ops.into_iter().rev().for_each(|op| rewriter.revisit(op));
    while let Some(op) = rewriter.pending.pop() {
        rewriter.is_pending.remove(op.as_u32() as usize);
        if rewriter.body.block_of(op).is_none() {
            continue;
        }
        if is_dead(cx, rewriter.body, op) {
            rewriter.erase(op);
            continue;
        }
        let known = rewriter.body.op_count();
        rewriter.before(op);
        pattern(&mut rewriter, op);
        for created in (known..rewriter.body.op_count()).rev() {
            rewriter.revisit(Op::from_u32(created as u32));
        }
    }
}
