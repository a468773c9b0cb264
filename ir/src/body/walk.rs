//! Visiting the ops within an op, in the order of the text.

use smallvec::SmallVec;

use super::{Body, Op};

pub(super) struct Walk<'a> {
    body: &'a Body,
    /// The next op of the block being walked.
    next: Option<Op>,
    /// Where to go on once that block ends, the nearest last.
    pending: SmallVec<[Op; 8]>,
}

impl<'a> Walk<'a> {
    #[inline]
    pub fn new(body: &'a Body, outer: Op) -> Self {
        let mut walk = Self { body, next: None, pending: SmallVec::new() };
        if !body.regions(outer).is_empty() {
            walk.enter(outer);
        }
        walk
    }

    #[inline(never)]
    fn enter(&mut self, outer: Op) {
        let blocks = self.body.regions(outer).iter().flat_map(|&region| self.body.blocks(region));
        for first in blocks.rev().filter_map(|&block| self.body.first_op(block)) {
            if let Some(later) = self.next.replace(first) {
                self.pending.push(later);
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Op;

    #[inline(always)]
    fn next(&mut self) -> Option<Op> {
        let op = self.next.or_else(|| self.pending.pop())?;
        self.next = self.body.next_op(op);
        if !self.body.regions(op).is_empty() {
            self.enter(op);
        }
        Some(op)
    }
}
