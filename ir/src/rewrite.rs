//! Applying local rewrites until none is left, and deleting what they leave unused.

use fixedbitset::FixedBitSet;

use crate::row::Traits;
use crate::{Body, Builder, Context, Op, Point, Value};

/// Whether deleting an op would change nothing.
#[inline]
pub fn is_dead(cx: &Context, body: &Body, op: Op) -> bool {
    body.results(op).all(|result| !body.is_used(result)) && !must_stay(cx, body, op)
}

fn must_stay(cx: &Context, body: &Body, op: Op) -> bool {
    let def = body.def(op);
    let has_side_effect = |op| body.op(cx, op).has_side_effect();
    def.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL)
        || has_side_effect(op)
        || def.has(Traits::RECURSIVE_EFFECTS) && body.walk_within(op).any(has_side_effect)
}

/// Deletes every op that [`is_dead`], and those that then become so.
pub fn remove_dead_ops(cx: &Context, body: &mut Body) {
    let mut pending: Vec<Op> = body.walk().collect();
    while let Some(op) = pending.pop() {
        if body.block_of(op).is_some() && is_dead(cx, body, op) {
            each_producer(body, op, |producer| pending.push(producer));
            body.erase(op);
        }
    }
}

/// Visits the ops whose results `op`, or an op inside it, uses.
fn each_producer(body: &Body, op: Op, mut visit: impl FnMut(Op)) {
    let mut visit_own = |op| body.operands(op).iter().filter_map(|&value| body.defining_op(value)).for_each(&mut visit);
    visit_own(op);
    body.walk_within(op).for_each(visit_own);
}

/// A stack of ops that holds none twice.
struct Worklist {
    ops: Vec<Op>,
    members: FixedBitSet,
}

impl Worklist {
    #[inline]
    fn push(&mut self, op: Op) {
        let index = op.as_u32() as usize;
        self.members.grow(index + 1);
        if !self.members.put(index) {
            self.ops.push(op);
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<Op> {
        self.ops.pop().inspect(|op| self.members.remove(op.as_u32() as usize))
    }
}

/// A [`Builder`] that remembers which ops an edit may have given something new to match.
pub struct Rewriter<'a> {
    builder: Builder<'a>,
    pending: Worklist,
}

impl Rewriter<'_> {
    /// Has the pattern look at an op again.
    pub fn revisit(&mut self, op: Op) {
        self.pending.push(op);
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let body = &*self.builder.body;
        body.users(old).chain(body.defining_op(old)).for_each(|op| self.pending.push(op));
        self.body.replace_uses(old, new);
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        let producer = self.body.defining_op(self.body.operands(op)[index]);
        producer.into_iter().chain([op]).for_each(|op| self.pending.push(op));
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
        each_producer(self.builder.body, op, |producer| self.pending.push(producer));
        if self.point == Point::Before(op) {
            self.point = self.body.after(op);
        }
        self.body.erase(op);
    }
}

impl<'a> std::ops::Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl std::ops::DerefMut for Rewriter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Offers every op of a function to `pattern`, in the order of the text, and again whenever an edit touches it.
/// Dead ops are deleted instead, and new ops are offered too.
///
/// The rewriter stands just before the op. A pattern matches first and edits only once it is sure, so nothing is ever
/// rolled back. Each edit must bring the function nearer to a form that no pattern changes.
pub fn greedily(cx: &Context, body: &mut Body, pattern: impl FnMut(&mut Rewriter<'_>, Op)) {
    let ops: Vec<Op> = body.walk().collect();
    greedily_from(cx, body, &ops, pattern);
}

/// Like [`greedily`], but an op that is not among `ops` is offered only once an edit touches it.
pub fn greedily_from(cx: &Context, body: &mut Body, ops: &[Op], mut pattern: impl FnMut(&mut Rewriter<'_>, Op)) {
    let Some(entry) = body.entry() else { return };
    let mut pending =
        Worklist { ops: Vec::with_capacity(ops.len()), members: FixedBitSet::with_capacity(body.op_count()) };
    ops.iter().rev().for_each(|&op| pending.push(op));
    let mut rewriter = Rewriter { builder: Builder::new(cx, body, entry), pending };
    while let Some(op) = rewriter.pending.pop() {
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
