//! The walk that moves ops. An op's depth is the number of regions around it, the function's own not counted.

use cranelift_entity::SecondaryMap;
use laneflow_ir::dialects::{llvm, scf};
use laneflow_ir::row::Control;
use laneflow_ir::{Block, Body, NewOp, Op, Point, Type};

use super::safety::{Mobility, Safety};

/// An op whose regions are being walked. That at position `d` of the stack holds the ops of depth `d`.
struct Frame {
    op: Op,
    /// The least depth that the ops in it can reach by leaving only loops.
    floor: usize,
    /// Bit `n` is set if something in it uses a value from `n` levels further out. The top bit stands for any more.
    captures: u64,
    /// Whether nothing in it forbids moving it.
    is_movable: bool,
    /// Where its own entries start in [`Hoister::unproved`].
    first_unproved: usize,
}

enum Step {
    /// Visit this op, then the rest of its block.
    Visit(Op),
    /// The regions of the innermost frame are done.
    Leave,
}

struct Hoister<'a> {
    body: &'a mut Body,
    safety: Safety<'a>,
    depths: SecondaryMap<Block, u32>,
    frames: Vec<Frame>,
    steps: Vec<Step>,
    /// The ops seen so far that may not run everywhere.
    unproved: Vec<Op>,
}

/// Hoists what `safety` allows, and says whether fresh proofs may allow more.
pub(super) fn hoist<'a>(body: &'a mut Body, safety: Safety<'a>) -> bool {
    let root = body.root();
    let depths = SecondaryMap::with_capacity(body.block_count());
    let mut hoister = Hoister { body, safety, depths, frames: Vec::new(), steps: Vec::new(), unproved: Vec::new() };
    hoister.enter(root);
    while let Some(step) = hoister.steps.pop() {
        match step {
            Step::Visit(op) => hoister.visit(op),
            Step::Leave => hoister.leave(),
        }
    }
    hoister.safety.wants_proofs()
}

fn is_loop(body: &Body, op: Op) -> bool {
    matches!(body.def(op).control, Control::For | Control::While)
        || body.is(op, &scf::PARALLEL)
        || body.is(op, &scf::FORALL)
}

impl Hoister<'_> {
    fn visit(&mut self, op: Op) {
        self.steps.extend(self.body.next_op(op).map(Step::Visit));
        if self.body.regions(op).is_empty() {
            self.settle(op, 0, true, self.unproved.len());
        } else {
            self.steps.push(Step::Leave);
            self.enter(op);
        }
    }

    fn enter(&mut self, op: Op) {
        let depth = self.frames.len();
        let floor = self.frames.last().filter(|_| is_loop(self.body, op)).map_or(depth, |outer| outer.floor);
        self.frames.push(Frame { op, floor, captures: 0, is_movable: true, first_unproved: self.unproved.len() });
        for &block in self.body.regions(op).iter().flat_map(|&region| self.body.blocks(region)).rev() {
            self.depths[block] = depth as u32;
            self.steps.extend(self.body.first_op(block).map(Step::Visit));
        }
    }

    fn leave(&mut self) {
        if let Some(frame) = self.frames.pop() {
            self.settle(frame.op, frame.captures >> 1, frame.is_movable, frame.first_unproved);
        }
    }

    /// Moves an op whose regions are done as far out as it may go, and tells the frame that then holds it.
    fn settle(&mut self, op: Op, mut captures: u64, has_movable_regions: bool, first_unproved: usize) {
        let depth = self.frames.len() - 1;
        for block in self.body.operands(op).iter().filter_map(|&operand| self.body.defining_block(operand)) {
            captures |= 1 << depth.saturating_sub(self.depths[block] as usize).min(63);
        }
        let mobility = if has_movable_regions { self.safety.mobility(self.body, op) } else { Mobility::Fixed };
        if mobility == Mobility::NeedsProof {
            self.unproved.push(op);
        }
        let target = match mobility {
            Mobility::Fixed | Mobility::WithParent => depth,
            Mobility::Free | Mobility::NeedsProof => self.target(op, captures, first_unproved),
        };
        if target < depth {
            let place = self.frames[target + 1].op;
            self.body.place(op, Point::Before(place));
            if self.safety.must_freeze(self.body, op, place) {
                self.freeze_condition(op);
            }
            self.safety.note_moved(op);
        }
        let frame = &mut self.frames[target];
        frame.captures |= captures.unbounded_shr((depth - target) as u32);
        frame.is_movable &= mobility != Mobility::Fixed;
    }

    /// Lets a branch that would have been on poison go either way. It has no effect, so that is harmless.
    fn freeze_condition(&mut self, branch: Op) {
        let condition = self.body.operands(branch)[0];
        let freeze = NewOp::new(&llvm::FREEZE).operand(condition).result(Type::I1);
        let freeze = self.body.create(&freeze, self.body.loc(branch));
        self.body.place(freeze, Point::Before(branch));
        self.body.set_operand(branch, 0, self.body.result(freeze, 0));
        self.safety.note_moved(freeze);
    }

    /// The least depth at which all that the op uses is defined, and every op in it is safe.
    fn target(&mut self, op: Op, captures: u64, first_unproved: usize) -> usize {
        let depth = self.frames.len() - 1;
        let levels = if captures == 0 { depth } else { captures.trailing_zeros() as usize };
        let outermost = depth.saturating_sub(levels).max(self.frames[depth].floor);
        if outermost == depth {
            return depth;
        }
        let is_safe = |&target: &usize| {
            let place = self.frames[target + 1].op;
            let is_available =
                |value| self.body.defining_block(value).is_some_and(|b| self.depths[b] as usize <= target);
            let mut unproved = self.unproved[first_unproved..].iter();
            unproved.all(|&op| self.safety.is_proved(self.body, op, place, is_available))
                && self.safety.steers_safely(self.body, op, place, is_available)
        };
        (outermost..depth).find(is_safe).unwrap_or(depth)
    }
}
