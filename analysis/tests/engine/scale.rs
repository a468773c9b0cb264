//! Large inputs cost a bounded number of evaluations for each op, and no stack.

use std::sync::atomic::{AtomicUsize, Ordering};

use laneflow_analysis::int::{IntFact, IntOp, Predicate, Ranges};
use laneflow_analysis::{
    Facts, Forward, Func, Liveness, Op, Role, Solution, Solver, Test, Value, When, backward, forward,
};

use crate::behaviour::{ADD, program};
use crate::toy::{Code, Program, Writer};

/// The range analysis, counting its transfers.
#[derive(Default)]
struct Counting(AtomicUsize);

impl Forward<Program> for Counting {
    type Fact = IntFact;

    fn unknown(&self, host: &Program, func: Func, value: Value) -> IntFact {
        Ranges.unknown(host, func, value)
    }

    fn transfer(&self, host: &Program, func: Func, op: Op, cx: &mut Facts<'_, IntFact>) {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ranges.transfer(host, func, op, cx);
    }

    fn assume(&self, fact: &IntFact, test: Test<'_>) -> Option<IntFact> {
        Forward::<Program>::assume(&Ranges, fact, test)
    }

    fn role(&self, host: &Program, func: Func, op: Op) -> Role {
        Ranges.role(host, func, op)
    }

    fn refine(&self, host: &Program, func: Func, op: Op, result: &IntFact, cx: &mut Facts<'_, IntFact>) {
        Ranges.refine(host, func, op, result, cx);
    }
}

fn solve(program: &Program, transfers_per_op: usize) -> Solution<IntFact> {
    let counting = Counting::default();
    let solution = forward(program, &counting);
    let ops: usize = program.functions.iter().map(|function| function.ops.len()).sum();
    let transfers = counting.0.into_inner();
    assert!(transfers <= transfers_per_op * ops, "{transfers} transfers for {ops} ops");
    assert!(backward(program, &Liveness).facts(Func(0)).contains(&true));
    solution
}

#[test]
fn a_chain_of_calls() {
    let link = |func: u32| {
        let (mut w, [x]) = Writer::new(func == 0);
        let one = w.constant(1);
        let next = w.int(ADD, &[if func == 0 { one } else { x }, one]);
        let result = if func < 50_000 { w.call(func + 1, &[next]) } else { next };
        w.finish(result)
    };
    assert_eq!(solve(&program((0..=50_000).map(link)), 1).fact(Func(0), Value(3)).as_constant(), Some(50_002));
}

#[test]
fn recursion_that_counts_down_from_the_greatest_integer() {
    let (mut main, []) = Writer::new(true);
    let start = main.constant(i64::MAX);
    let depth = main.call(1, &[start]);
    let (mut w, [n]) = Writer::new(false);
    let ([zero, one, minus_one], (deeper, []), (done, [result])) =
        ([0, 1, -1].map(|n| w.constant(n)), w.block(), w.block());
    let more = w.int(IntOp::Compare(Predicate::Sgt), &[n, zero]);
    w.branch(more, (deeper, &[]), (done, &[zero]));
    w.at = deeper;
    let less = w.int(ADD, &[n, minus_one]);
    let below = w.call(1, &[less]);
    let counted = w.int(ADD, &[below, one]);
    w.jump(done, &[counted]);
    w.at = done;
    let solution = solve(&Program { width: 64, functions: vec![main.finish(depth), w.finish(result)] }, 10);
    assert!(solution.fact(Func(0), depth).range().is_some_and(|range| range.contains(i64::MAX as u64)));
    assert!(solution.fact(Func(1), less).range().is_some_and(|range| range.signed_min() == 0));
}

#[test]
fn an_update_solves_only_what_the_edit_reaches() {
    let leaf = |number| {
        let (mut w, [x]) = Writer::new(false);
        let addend = w.constant(number);
        let sum = w.int(ADD, &[x, addend]);
        w.finish(sum)
    };
    let (mut main, []) = Writer::new(true);
    let one = main.constant(1);
    let results: Vec<Value> = (1..=1000).map(|callee| main.call(callee, &[one])).collect();
    let mut program = program(std::iter::once(main.finish(one)).chain((1..=1000).map(leaf)));
    let mut solution = solve(&program, 1);
    let counting = Counting::default();
    program.functions[500] = leaf(7);
    Solver::new(&program).update_forward(&counting, &mut solution, &[Func(500)]);
    assert_eq!(solution.fact(Func(0), results[499]).as_constant(), Some(8));
    assert_eq!(counting.0.into_inner(), 3, "two ops of the leaf, and the constant of its caller");
}

#[test]
fn a_wide_switch() {
    let (mut w, [x]) = Writer::new(true);
    let (zero, (exit, [merged])) = (w.constant(0), w.block());
    let mut jumps = vec![(When::Default(x), exit, vec![zero])];
    for case in 0..20_000 {
        w.at = w.block::<0>().0;
        jumps.push((When::Case(x, case), w.at, Vec::new()));
        let twice = w.int(ADD, &[x, x]);
        w.jump(exit, &[twice]);
    }
    w.at = laneflow_analysis::Block(0);
    w.push::<0>(Code::Branch(jumps), &[x]);
    w.at = exit;
    assert_eq!(solve(&program([w.finish(merged)]), 1).fact(Func(0), merged).to_string(), "[0, 39998] step 2");
}

#[test]
fn deeply_nested_loops_that_share_a_sum() {
    let (mut w, []) = Writer::new(true);
    let [zero, one, ten] = [0, 1, 10].map(|number| w.constant(number));
    let mut sum = zero;
    let mut levels = Vec::new();
    for _ in 0..200 {
        let ((head, [i, carried]), (body, []), (exit, [])) = (w.block(), w.block(), w.block());
        w.jump(head, &[zero, sum]);
        w.at = head;
        let more = w.int(IntOp::Compare(Predicate::Slt), &[i, ten]);
        w.branch(more, (body, &[]), (exit, &[]));
        w.at = body;
        sum = w.int(ADD, &[carried, i]);
        levels.push((head, i, carried, exit));
    }
    for &(head, i, carried, exit) in levels.iter().rev() {
        let next = w.int(ADD, &[i, one]);
        w.jump(head, &[next, sum]);
        (w.at, sum) = (exit, carried);
    }
    let solution = solve(&program([w.finish(sum)]), 20);
    assert!(levels.iter().all(|level| solution.fact(Func(0), level.1).to_string() == "[0, 10]"));
}
