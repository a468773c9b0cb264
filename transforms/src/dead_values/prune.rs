//! Taking dead values out of one function.

use laneflow_ir::dialects::{llvm, ub};
use laneflow_ir::rewrite::remove_dead_ops;
use laneflow_ir::row::{Control, Traits};
use laneflow_ir::{Block, Body, Context, NewOp, Op, Point, Region, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::simplify::blocks;

/// By position, whether an item of a list stays.
pub(super) type Kept = SmallVec<[bool; 16]>;

/// The items that stay. So do those past the end of `stays`.
pub(super) fn kept<T>(items: impl Iterator<Item = T>, stays: &[bool]) -> impl Iterator<Item = T> {
    items.enumerate().filter(|(position, _)| stays.get(*position) != Some(&false)).map(|(_, item)| item)
}

fn after(fixed: usize, rest: &[bool]) -> Kept {
    std::iter::repeat_n(true, fixed).chain(rest.iter().copied()).collect()
}

pub(super) struct Pruner<'a, L> {
    pub cx: &'a Context,
    pub body: &'a mut Body,
    /// Liveness, which knows the values below `known`.
    liveness: L,
    known: usize,
    removed: Vec<Value>,
}

impl<'a, L: Fn(Value) -> bool> Pruner<'a, L> {
    pub fn new(cx: &'a Context, body: &'a mut Body, liveness: L) -> Self {
        Self { cx, known: body.value_count(), body, liveness, removed: Vec::new() }
    }

    fn is_live(&self, value: Value) -> bool {
        value.as_u32() as usize >= self.known || (self.liveness)(value)
    }

    /// Removes what is dead inside the function. Tells whether any value has gone.
    pub fn finish(mut self) -> bool {
        for op in self.body.walk().collect::<Vec<_>>() {
            if self.body.block_of(op).is_some() {
                self.prune_op(op);
            }
        }
        blocks::branching_regions(self.body).into_iter().for_each(|region| self.prune_blocks(region));
        let changed = !self.removed.is_empty();
        std::mem::take(&mut self.removed).into_iter().for_each(|value| self.poison_uses(value));
        if changed {
            remove_dead_ops(self.cx, self.body);
        }
        changed
    }

    fn prune_op(&mut self, op: Op) -> Option<()> {
        let results: Kept = self.body.results(op).map(|result| self.is_live(result)).collect();
        let arguments = |region| Some(self.body.arguments(self.body.region_entry(op, region)?));
        let with_results = |arguments: &[Value]| -> Kept {
            arguments.iter().zip(&results).map(|(&argument, &result)| result || self.is_live(argument)).collect()
        };
        match self.body.def(op).control {
            Control::For => {
                let carried = with_results(&arguments(0)?[1..]);
                self.prune_entry(op, 0, &after(1, &carried));
                self.prune_exits(op, 0, Control::Yield, &carried);
                self.rebuild(op, &after(3, &carried), &carried);
            }
            Control::While => {
                let before: Kept = arguments(0)?.iter().map(|&argument| self.is_live(argument)).collect();
                let passed = with_results(arguments(1)?);
                self.prune_entry(op, 0, &before);
                self.prune_exits(op, 0, Control::Condition, &after(1, &passed));
                self.prune_entry(op, 1, &passed);
                self.prune_exits(op, 1, Control::Yield, &before);
                self.rebuild(op, &before, &passed);
            }
            Control::If | Control::IndexSwitch | Control::Execute => {
                (0..self.body.regions(op).len())
                    .for_each(|index| self.prune_exits(op, index, Control::Yield, &results));
                self.rebuild(op, &[], &results);
            }
            _ if !results.contains(&true) && self.only_computes(op) => {
                self.removed.extend(self.body.results(op));
                self.body.erase(op);
            }
            _ => {}
        }
        Some(())
    }

    fn only_computes(&self, op: Op) -> bool {
        !self.body.op(self.cx, op).has_side_effect()
            && !self.body.def(op).traits.intersects(Traits::TERMINATOR | Traits::SYMBOL)
            && self.body.regions(op).is_empty()
    }

    /// Drops arguments from the first block of an op's region.
    pub fn prune_entry(&mut self, op: Op, region: usize, stays: &[bool]) {
        if let Some(entry) = self.body.region_entry(op, region) {
            self.prune_arguments(entry, stays);
        }
    }

    fn prune_arguments(&mut self, block: Block, stays: &[bool]) {
        let arguments = self.body.arguments(block).iter().zip(stays);
        self.removed.extend(arguments.filter(|(_, stays)| !**stays).map(|(&argument, _)| argument));
        self.body.retain_arguments(block, |position| stays.get(position) != Some(&false));
    }

    /// Drops operands from the terminators of one kind in an op's region.
    pub fn prune_exits(&mut self, op: Op, region: usize, kind: Control, stays: &[bool]) {
        let blocks = self.body.blocks(self.body.regions(op)[region]).iter();
        let exits =
            blocks.filter_map(|&block| self.body.last_op(block)).filter(|&op| self.body.def(op).control == kind);
        exits.collect::<SmallVec<[Op; 2]>>().into_iter().for_each(|exit| self.rebuild(exit, stays, &[]));
    }

    /// Replaces an op by one with fewer operands and results.
    pub fn rebuild(&mut self, op: Op, operands: &[bool], results: &[bool]) {
        if !operands.contains(&false) && !results.contains(&false) {
            return;
        }
        let body = &mut *self.body;
        let mut new = NewOp::like(body, op)
            .group(kept(body.operands(op).iter().copied(), operands))
            .results(body.types(kept(body.results(op), results)));
        for index in 0..body.regions(op).len() {
            new.push_region(body.take_region(body.regions(op)[index]));
        }
        let new = insert(body, &new, op);
        kept(body.results(op), results).zip(body.results(new)).for_each(|(old, new)| body.replace_uses(old, new));
        self.removed.extend(body.results(op));
        body.erase(op);
    }

    fn prune_blocks(&mut self, region: Region) {
        let edges = blocks::incoming_edges(self.body, region);
        let mut pruned = FxHashMap::<Block, Kept>::default();
        for block in self.body.blocks(region).to_vec() {
            let stays: Kept = self.body.arguments(block).iter().map(|&argument| self.is_live(argument)).collect();
            let is_understood = |&(branch, _): &(Op, usize)| blocks::is_branch(self.body, branch);
            if stays.contains(&false) && edges.get(&block).is_some_and(|edges| edges.iter().all(is_understood)) {
                self.prune_arguments(block, &stays);
                pruned.insert(block, stays);
            }
        }
        let body = &mut *self.body;
        for branch in body.blocks(region).iter().filter_map(|&block| body.last_op(block)).collect::<Vec<_>>() {
            if body.successors(branch).any(|(block, _)| pruned.contains_key(&block)) {
                let mut new = NewOp::mapped(body, branch, |operand| operand);
                for (block, passed) in body.successors(branch) {
                    new.push_successor(block, kept(passed.iter().copied(), pruned.get(&block).map_or(&[], |k| k)));
                }
                insert(body, &new, branch);
                body.erase(branch);
            }
        }
    }

    /// What still uses a dead value never runs, or hands it to a place that ignores it.
    fn poison_uses(&mut self, value: Value) {
        let ty = self.body.ty(value);
        let body = &mut *self.body;
        let in_llvm = body.is(body.root(), &llvm::FUNC) && llvm::is_compatible(self.cx, ty);
        let def = if in_llvm { &llvm::POISON } else { &ub::POISON };
        for (user, position) in body.uses(value).map(|used| body.user(used)).collect::<Vec<_>>() {
            let poison = insert(body, &NewOp::new(def).result(ty), user);
            body.set_operand(user, position, body.result(poison, 0));
        }
    }
}

fn insert(body: &mut Body, new: &NewOp, before: Op) -> Op {
    let op = body.create(new, body.loc(before));
    body.place(op, Point::Before(before));
    op
}
