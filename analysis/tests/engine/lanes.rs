//! Uniformity against runs of each lane of a subgroup.

use laneflow_analysis::uniformity::{LaneHost, LaneOp, Uniformity};
use laneflow_analysis::{Func, Op, Value};
use proptest::prelude::*;

use crate::programs::Interpreter;
use crate::random::any_program;
use crate::toy::Program;

const LANES: u64 = 4;

/// The first function is a kernel, and its first parameter the thread's number.
impl LaneHost for Program {
    fn lane_op(&self, _: Func, _: Op) -> LaneOp {
        LaneOp::Follows
    }

    fn is_kernel(&self, func: Func) -> bool {
        func == Func(0)
    }

    fn lane_value(&self, _: Func, value: Value) -> LaneOp {
        if value == Value(0) { LaneOp::LaneIndex } else { LaneOp::Uniform }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    /// All lanes run the ops under uniform control in one order, and give them the same uniform operands.
    #[test]
    fn lanes_agree_on_what_is_uniform(program in any_program(), subgroup in 0..4u64, shared in 0..16u64) {
        let uniformity = Uniformity::new(&program, LANES as u32);
        let trace = |lane| {
            let mut trace = Vec::new();
            let observe = &mut |func, op, values: &[u64]| {
                if uniformity.divergent_control(func, op).is_none() {
                    let operands = program.op(func, op).operands.iter().enumerate();
                    let uniform = operands.filter(|&(index, _)| uniformity.divergence_at(func, op, index).is_none());
                    trace.push((func, op, uniform.map(|(_, value)| values[value.index()]).collect::<Vec<_>>()));
                }
            };
            Interpreter { program: &program, fuel: 300, observe }.call(Func(0), vec![subgroup * LANES + lane, shared]);
            trace
        };
        // A lane stops early if it meets poison or runs out of fuel.
        let traces: Vec<_> = (0..LANES).map(trace).collect();
        let longest = traces.iter().max_by_key(|trace| trace.len()).unwrap();
        for (step, expected) in traces.iter().flat_map(|trace| trace.iter().zip(longest)) {
            prop_assert_eq!(step, expected);
        }
    }
}
