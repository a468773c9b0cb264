//! The dominator tree of the segments, which bounds where a branch's refinements hold.

use super::table::Few;
use super::{Edge, Lists, NONE};

/// The tree, as the times of a preorder walk.
pub(super) struct Dominators {
    pub times: Few<u32>,
    sizes: Few<u32>,
}

impl Dominators {
    /// The segments are numbered so that each has an edge from an earlier one, and edges are sorted by source.
    pub fn new(count: usize, edges: &[Edge], incoming: &Lists) -> Self {
        let parents = immediate_dominators(count, edges, incoming);
        let mut sizes = Few::from_elem(1, count);
        for segment in (1..count).rev() {
            sizes[parents[segment] as usize] += sizes[segment];
        }
        let mut times = Few::from_elem(0, count);
        let mut free = Few::from_elem(1, count);
        for segment in 1..count {
            let next = &mut free[parents[segment] as usize];
            times[segment] = *next;
            *next += sizes[segment];
            free[segment] = times[segment] + 1;
        }
        Self { times, sizes }
    }

    /// The first time past the segments that this one dominates.
    pub fn end(&self, segment: u32) -> u32 {
        self.times[segment as usize] + self.sizes[segment as usize]
    }

    pub fn dominates(&self, above: u32, below: u32) -> bool {
        (self.times[above as usize]..self.end(above)).contains(&self.times[below as usize])
    }

    pub fn preorder(&self) -> Few<u32> {
        let mut segments = Few::from_elem(0, self.times.len());
        self.times.iter().zip(0..).for_each(|(&time, segment)| segments[time as usize] = segment);
        segments
    }
}

/// The iteration of Cooper, Harvey and Kennedy.
fn immediate_dominators(count: usize, edges: &[Edge], incoming: &Lists) -> Few<u32> {
    let mut parents = Few::from_elem(NONE, count);
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for segment in 1..count {
            // Latest first, so that a ladder of branches to one exit is climbed once.
            let sources = incoming.of(segment).iter().rev().map(|&edge| edges[edge as usize].from);
            let known = sources.filter(|&from| parents[from as usize] != NONE);
            let parent = known.reduce(|a, b| common_ancestor(&parents, a, b)).unwrap_or(0);
            changed |= std::mem::replace(&mut parents[segment], parent) != parent;
        }
    }
    parents
}

fn common_ancestor(parents: &[u32], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        let later = if a > b { &mut a } else { &mut b };
        *later = parents[*later as usize];
    }
    a
}
