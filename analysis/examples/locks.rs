//! A dense analysis on an IR with no values at all: is the lock held at each write?

use laneflow_analysis::{Block, Control, Dense, Flat, Func, Host, Op, Target, Value, When, dense_forward};

enum Code {
    Lock,
    Unlock,
    Write,
    /// Goes to one of these blocks.
    Jump(&'static [u32]),
}

/// One function. Each block is a range of its ops.
struct Program {
    blocks: Vec<std::ops::Range<u32>>,
    ops: Vec<Code>,
}

impl Host for Program {
    fn function_count(&self) -> usize {
        1
    }
    fn entry(&self, _: Func) -> Option<Block> {
        Some(Block(0))
    }
    fn is_open(&self, _: Func) -> bool {
        true
    }
    fn parameters(&self, _: Func, _: Block) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }
    fn ops(&self, _: Func, block: Block) -> impl Iterator<Item = Op> {
        self.blocks[block.index()].clone().map(Op)
    }
    fn operands(&self, _: Func, _: Op) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }
    fn results(&self, _: Func, _: Op) -> impl Iterator<Item = Value> {
        std::iter::empty()
    }
    fn control(&self, _: Func, op: Op, control: &mut Control) {
        if let Code::Jump(blocks) = self.ops[op.index()] {
            for &block in blocks {
                control.jump(Target::Block(Block(block)), When::Always, []);
            }
        }
    }
}

struct IsLocked;

impl Dense<Program> for IsLocked {
    type State = Flat<bool>;

    fn unknown(&self, _: &Program, _: Func) -> Flat<bool> {
        Flat::Varies
    }

    fn transfer(&self, program: &Program, _: Func, op: Op, is_locked: &mut Flat<bool>) {
        match program.ops[op.index()] {
            Code::Lock => *is_locked = Flat::Exactly(true),
            Code::Unlock => *is_locked = Flat::Exactly(false),
            _ => {}
        }
    }
}

fn main() {
    // Block 1 is a loop that lets go of the lock, and does not take it again for its next trip.
    let blocks = vec![0..3, 3..6, 6..6];
    let ops = vec![Code::Lock, Code::Write, Code::Jump(&[1]), Code::Write, Code::Unlock, Code::Jump(&[1, 2])];
    let program = Program { blocks, ops };
    let is_locked = dense_forward(&program, &IsLocked);
    is_locked.replay(&program, &IsLocked, Func(0), |op, before, _| println!("locked before {op}? {before:?}"));
    assert_eq!(is_locked.before(&program, &IsLocked, Func(0), Op(1)), Flat::Exactly(true));
    assert_eq!(is_locked.before(&program, &IsLocked, Func(0), Op(3)), Flat::Varies);
}
