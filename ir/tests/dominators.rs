//! Dominators against their definition.

use laneflow_ir::dialects::builtin;
use laneflow_ir::{Body, Dominators, Loc, NewOp, Point};
use proptest::collection::vec;
use proptest::prelude::*;

/// Whether a path from block 0 reaches `goal` without entering `avoided`.
fn reaches(edges: &[Vec<usize>], goal: usize, avoided: Option<usize>) -> bool {
    let mut seen = vec![false; edges.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&edges[block]);
        }
    }
    seen[goal]
}

proptest! {
    #[test]
    fn a_dominator_lies_on_every_path(edges in (2..12usize).prop_flat_map(|count| vec(vec(1..count, 0..4), count))) {
        let mut body = Body::default();
        let region = body.new_region();
        let blocks: Vec<_> = edges.iter().map(|_| body.append_block(region, &[], Loc::UNKNOWN)).collect();
        for (&block, targets) in blocks.iter().zip(&edges) {
            let jump = targets.iter().fold(NewOp::new(&builtin::UNREGISTERED), |op, &to| op.successor(blocks[to], []));
            let jump = body.create(&jump, Loc::UNKNOWN);
            body.place(jump, Point::End(block));
        }
        let mut dominators = Dominators::default();
        dominators.add_region(&body, region);

        let dominates = |a, b| !reaches(&edges, b, Some(a));
        for b in 0..blocks.len() {
            for a in 0..blocks.len() {
                prop_assert_eq!(dominators.dominates(blocks[a], blocks[b]), dominates(a, b), "{} over {}", a, b);
            }
            if reaches(&edges, b, None) {
                let strict = || (0..blocks.len()).filter(|&a| a != b && dominates(a, b));
                let nearest = strict().find(|&a| strict().all(|other| dominates(other, a)));
                prop_assert_eq!(dominators.immediate_dominator(blocks[b]), nearest.map(|a| blocks[a]));
            }
        }
    }
}
