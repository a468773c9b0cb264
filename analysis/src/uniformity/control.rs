//! What a divergent branch does to the segments behind it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::graph::{Graph, Kind, NONE};

/// The segments that lanes run apart, from one branch until they meet again.
#[derive(Default)]
pub(super) struct Region {
    /// Without the segment where they meet.
    pub apart: BTreeSet<u32>,
    /// Where lanes arrive that took different ways.
    pub joins: BTreeSet<u32>,
    /// The part of `apart` that leads back to the branch.
    pub cycle: BTreeSet<u32>,
    /// Whether they meet before they return.
    pub meets: bool,
}

/// The way that the lanes in a segment have come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Edge(usize),
    Join(u32),
}

pub(super) struct PostDominators(Dominators<NodeIndex>);

impl PostDominators {
    pub fn new(graph: &Graph) -> Self {
        let exit = graph.segments.len() as u32;
        let mut reversed = DiGraph::<(), ()>::new();
        (0..=exit).for_each(|_| _ = reversed.add_node(()));
        for segment in 0..exit {
            let mut jumps =
                graph.edges[outgoing(graph, segment)].iter().filter(|edge| is_jump(graph, edge.op)).peekable();
            let exits = jumps.peek().is_none().then_some(exit);
            jumps.map(|edge| edge.to).chain(exits).for_each(|to| _ = reversed.add_edge(to.into(), segment.into(), ()));
        }
        Self(simple_fast(&reversed, exit.into()))
    }

    fn immediate(&self, segment: u32) -> Option<u32> {
        let parent = self.0.immediate_dominator(segment.into()).filter(|&parent| parent != self.0.root());
        parent.map(|parent| parent.index() as u32)
    }
}

/// Whether the engine knows all the ways in which control leaves an op.
pub(super) fn is_jump(graph: &Graph, op: crate::Op) -> bool {
    graph.op_nodes.get(op.0).is_some_and(|node| matches!(graph.nodes[node].kind, Kind::Jump(_)))
}

fn outgoing(graph: &Graph, segment: u32) -> Range<usize> {
    graph.edges.partition_point(|edge| edge.from < segment)..graph.edges.partition_point(|edge| edge.from <= segment)
}

/// The edges of the op whose first edge is `first`.
pub(super) fn edges_of_op(graph: &Graph, first: usize) -> Range<usize> {
    first..first + graph.edges[first..].iter().take_while(|edge| edge.op == graph.edges[first].op).count()
}

/// The head of the innermost loop that holds both segments.
pub(super) fn common_loop(graph: &Graph, a: u32, b: u32) -> Option<u32> {
    let exists = |head: u32| (head != NONE).then_some(head);
    let innermost = exists(graph.segments[a as usize].innermost);
    std::iter::successors(innermost, |&head| exists(graph.segments[head as usize].outer))
        .find(|&head| is_in_loop(graph, b, head))
}

pub(super) fn is_in_loop(graph: &Graph, segment: u32, head: u32) -> bool {
    let head = &graph.segments[head as usize];
    (head.nodes.start..head.loop_end).contains(&graph.segments[segment as usize].nodes.start)
}

impl Region {
    /// Follows each of a branch's `edges` with a label of its own. Where two labels meet, a new one starts.
    pub fn new(graph: &Graph, post_dominators: &PostDominators, edges: Range<usize>) -> Self {
        let first = graph.edges[edges.start];
        let meeting = post_dominators.immediate(first.from).filter(|_| is_jump(graph, first.op));
        let mut region = Self { meets: meeting.is_some(), ..Self::default() };
        let mut ways: BTreeMap<usize, Way> = edges.clone().map(|edge| (edge, Way::Edge(edge))).collect();
        let mut pending: BTreeSet<u32> = graph.edges[edges.clone()].iter().map(|edge| edge.to).collect();
        while let Some(segment) = pending.pop_first() {
            let mut arriving =
                graph.incoming.of(segment as usize).iter().filter_map(|&edge| ways.get(&(edge as usize)));
            let Some(&one) = arriving.next() else { continue };
            if arriving.any(|&other| other != one) {
                region.joins.insert(segment);
            }
            if Some(segment) == meeting {
                continue;
            }
            region.apart.insert(segment);
            let way = if region.joins.contains(&segment) { Way::Join(segment) } else { one };
            for edge in outgoing(graph, segment).filter(|edge| !edges.contains(edge)) {
                if ways.insert(edge, way) != Some(way) {
                    pending.insert(graph.edges[edge].to);
                }
            }
        }
        region.find_cycle(graph, first.from);
        region
    }

    /// The safe answer for any branch of the function.
    pub fn everything(graph: &Graph) -> Self {
        let apart: BTreeSet<u32> = (1..graph.segments.len() as u32).collect();
        let joins = apart.iter().copied().filter(|&segment| graph.incoming.of(segment as usize).len() > 1).collect();
        Self { apart, joins, ..Self::default() }
    }

    fn find_cycle(&mut self, graph: &Graph, branch: u32) {
        let mut pending = vec![branch];
        while let Some(segment) = pending.pop() {
            if self.apart.contains(&segment) && self.cycle.insert(segment) {
                pending.extend(graph.incoming.of(segment as usize).iter().map(|&edge| graph.edges[edge as usize].from));
            }
        }
    }
}
