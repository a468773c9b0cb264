//! Facts against runs, for the program that any bytes stand for.
//!
//! A fuzz target can include this module, `programs` and `toy` by their paths.

use laneflow_analysis::int::{Constants, IntOp, Ranges};
use laneflow_analysis::{Flat, Func, Op, forward};
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::programs::{self, Interpreter};
use crate::toy::{Code, Program};

/// Panics if a run goes where the ranges or the constants say that none can.
pub fn check(bytes: &[u8]) {
    let program = programs::program(&mut TestRng::from_seed(RngAlgorithm::PassThrough, bytes));
    let ranges = forward(&program, &Ranges);
    let constants = forward(&program, &Constants);
    observe(&program, |func, op, values| {
        assert!(ranges.reaches(func, op) && constants.reaches(func, op), "{func} {op} runs");
        let instruction = program.op(func, op);
        for (index, &value) in instruction.operands.iter().enumerate() {
            let number = values[value.0 as usize];
            let unchosen = matches!(instruction.code, Code::Int(IntOp::Select))
                && index == if values[instruction.operands[0].0 as usize] == 0 { 1 } else { 2 };
            let at_use = (!unchosen).then(|| ranges.fact_at(func, op, index));
            for fact in [ranges.fact(func, value), ranges.fact_before(func, op, value)].into_iter().chain(at_use) {
                assert!(
                    fact.range().is_some_and(|range| range.contains(number)),
                    "{func} {op} {value}: {number}, {fact}"
                );
            }
            match constants.fact(func, value) {
                Flat::Exactly(constant) => assert_eq!(constant.as_constant(), Some(number)),
                other => assert_eq!(*other, Flat::Varies),
            }
        }
    });
}

/// Each op that runs, with the values of its function, for some arguments.
fn observe(program: &Program, mut observe: impl FnMut(Func, Op, &[u64])) {
    let mask = u64::MAX >> (64 - program.width);
    let numbers = [0, 1, 2, 5, 11, mask, mask >> 1, !(mask >> 1)].map(|number| number & mask);
    for (a, b) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
        Interpreter { program, fuel: 200, observe: &mut observe }.call(Func(0), vec![a, b]);
    }
}
