//! An analysis of your own on an IR of your own: which values are odd, and which are even?

use laneflow_analysis::{Block, Control, Facts, Flat, Forward, Func, Host, Op, Target, Value, When, forward};

enum Code {
    Constant(i64),
    Add,
    /// Goes to one of these blocks, and passes it the operands.
    Jump(&'static [u32]),
}

/// One function. A block has parameters and ops, and an op has a code, operands and perhaps a result.
struct Program {
    blocks: Vec<(&'static [u32], std::ops::Range<u32>)>,
    ops: Vec<(Code, &'static [u32], Option<u32>)>,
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
    fn parameters(&self, _: Func, block: Block) -> impl Iterator<Item = Value> {
        self.blocks[block.index()].0.iter().copied().map(Value)
    }
    fn ops(&self, _: Func, block: Block) -> impl Iterator<Item = Op> {
        self.blocks[block.index()].1.clone().map(Op)
    }
    fn operands(&self, _: Func, op: Op) -> impl Iterator<Item = Value> {
        self.ops[op.index()].1.iter().copied().map(Value)
    }
    fn results(&self, _: Func, op: Op) -> impl Iterator<Item = Value> {
        self.ops[op.index()].2.into_iter().map(Value)
    }
    fn control(&self, func: Func, op: Op, control: &mut Control) {
        if let Code::Jump(blocks) = self.ops[op.index()].0 {
            for &block in blocks {
                control.jump(Target::Block(Block(block)), When::Always, self.operands(func, op));
            }
        }
    }
}

struct IsOdd;

impl Forward<Program> for IsOdd {
    type Fact = Flat<bool>;

    fn unknown(&self, _: &Program, _: Func, _: Value) -> Flat<bool> {
        Flat::Varies
    }

    /// Jumps never come here: the engine follows them.
    fn transfer(&self, program: &Program, _: Func, op: Op, cx: &mut Facts<'_, Flat<bool>>) {
        let fact = match program.ops[op.index()].0 {
            Code::Constant(number) => Flat::Exactly(number % 2 != 0),
            _ => match (cx.operand(0), cx.operand(1)) {
                (Flat::Never, _) | (_, Flat::Never) => Flat::Never,
                (Flat::Exactly(a), Flat::Exactly(b)) => Flat::Exactly(a != b),
                _ => Flat::Varies,
            },
        };
        cx.set(0, fact);
    }
}

fn main() {
    // v2 starts at 1 and grows by 2. v3 starts at 2 and grows by v2.
    let blocks = vec![(&[][..], 0..3), (&[2, 3], 3..6), (&[6, 7], 6..6)];
    let ops = vec![
        (Code::Constant(1), &[][..], Some(0)),
        (Code::Constant(2), &[], Some(1)),
        (Code::Jump(&[1]), &[0, 1], None),
        (Code::Add, &[2, 1], Some(4)),
        (Code::Add, &[3, 2], Some(5)),
        (Code::Jump(&[1, 2]), &[4, 5], None),
    ];
    let is_odd = forward(&Program { blocks, ops }, &IsOdd);
    println!("is each value odd? {:?}", is_odd.facts(Func(0)));
    assert_eq!(*is_odd.fact(Func(0), Value(6)), Flat::Exactly(true));
    assert_eq!(*is_odd.fact(Func(0), Value(7)), Flat::Varies);
}
