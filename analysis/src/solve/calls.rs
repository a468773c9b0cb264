//! Solving across calls.
//!
//! Functions that calls connect form a group, and groups are independent. A group is solved in rounds: every function
//! with news is visited, in parallel, and their answers are merged in the order of the functions. So the results never
//! depend on timing.

use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::state::{Direction, Mail, Message, Solved, Summary, Way, absorb};
use crate::{Func, Lattice, Options};

/// By function; `None` for those that are not solved.
pub(crate) type Functions<F> = Vec<Option<Box<Solved<F>>>>;

/// Maps in order, on rayon's threads if asked.
pub(crate) fn map<T: Send, U: Send>(parallel: bool, items: Vec<T>, f: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if parallel && items.len() > 1 {
        items.into_par_iter().map(f).collect()
    } else {
        items.into_iter().map(f).collect()
    }
}

/// A round with fewer nodes than this is not worth sharing among threads.
const PARALLEL_ROUND: usize = 2000;

struct CallGraph {
    calls: DiGraph<(), ()>,
    recursive: Vec<bool>,
    groups: Vec<Vec<Func>>,
    /// The place of each function in its group.
    places: Vec<usize>,
}

impl CallGraph {
    fn new<F>(functions: &Functions<F>) -> Self {
        let count = functions.len();
        let (mut calls, mut connected) = (DiGraph::with_capacity(count, count), UnionFind::<u32>::new(count));
        (0..count).for_each(|_| _ = calls.add_node(()));
        let mut recursive = vec![false; count];
        for solved in functions.iter().flatten() {
            let caller = solved.state.func;
            for &callee in &solved.graph.callees {
                calls.add_edge(caller.0.into(), callee.0.into(), ());
                connected.union(caller.0, callee.0);
                recursive[caller.0 as usize] |= caller == callee;
            }
        }
        // Unlike petgraph's Tarjan, its Kosaraju does not recurse.
        let cycles = petgraph::algo::kosaraju_scc(&calls).into_iter().filter(|cycle| cycle.len() > 1);
        cycles.flatten().for_each(|node| recursive[node.index()] = true);
        let (mut groups, mut places) = (vec![Vec::new(); count], vec![0; count]);
        for func in functions.iter().flatten().map(|solved| solved.state.func) {
            let group = &mut groups[connected.find_mut(func.0) as usize];
            places[func.0 as usize] = group.len();
            group.push(func);
        }
        Self { calls, recursive, groups, places }
    }

    fn callers(&self, func: Func) -> impl Iterator<Item = Func> {
        let callers = self.calls.neighbors_directed(NodeIndex::from(func.0), petgraph::Incoming);
        callers.map(|caller| Func(caller.index() as u32))
    }
}

/// Solves, from the start, each group that holds a `stale` function.
pub(crate) fn solve<D: Direction>(
    direction: &D,
    options: &Options,
    functions: &mut Functions<D::Fact>,
    stale: &[bool],
) {
    let graph = CallGraph::new(functions);
    let stale_groups = graph.groups.iter().filter(|group| group.iter().any(|func| stale[func.0 as usize]));
    let take = |group: &Vec<Func>| group.iter().map(|func| functions[func.0 as usize].take()).collect();
    let groups: Vec<Vec<_>> = stale_groups.map(take).collect();
    let solve_group = |group| Group::new(direction, options, &graph, group).solve();
    for solved in map(options.parallel, groups, solve_group).into_iter().flatten().flatten() {
        let func = solved.state.func;
        functions[func.0 as usize] = Some(solved);
    }
}

/// What crosses one function's boundary in one way.
struct Boundary<F> {
    summary: Summary<F>,
    /// The summary when it was last sent on.
    published: Summary<F>,
    growths: u8,
}

struct Member<F> {
    /// Absent while it is being visited.
    solved: Option<Box<Solved<F>>>,
    inbox: Mail<F>,
    /// By `Way`.
    boundaries: [Boundary<F>; 2],
}

struct Group<'a, D: Direction> {
    direction: &'a D,
    options: &'a Options,
    graph: &'a CallGraph,
    members: Vec<Member<D::Fact>>,
}

impl<'a, D: Direction> Group<'a, D> {
    fn new(direction: &'a D, options: &'a Options, graph: &'a CallGraph, group: Functions<D::Fact>) -> Self {
        let member = |mut solved: Box<Solved<D::Fact>>| {
            if !solved.history.is_empty() {
                *solved = Solved::new(direction, solved.state.func, solved.state.open, solved.graph);
            }
            let boundaries = [(); 2].map(|()| Boundary { summary: None, published: None, growths: 0 });
            Member { solved: Some(solved), inbox: Mail::new(), boundaries }
        };
        Self { direction, options, graph, members: group.into_iter().flatten().map(member).collect() }
    }

    fn solve(mut self) -> Functions<D::Fact> {
        let mut pending: Vec<usize> = (0..self.members.len()).collect();
        while !pending.is_empty() {
            let grown = self.round(&pending);
            pending.clear();
            grown.into_iter().for_each(|(func, way)| self.publish(func, way, &mut pending));
            pending.sort_unstable();
            pending.dedup();
        }
        self.members.into_iter().map(|member| member.solved).collect()
    }

    /// Visits the pending members, and returns the boundaries that grew.
    fn round(&mut self, pending: &[usize]) -> SmallVec<[(Func, Way); 8]> {
        let take = |&place: &usize| {
            let member = &mut self.members[place];
            member.solved.take().map(|solved| (solved, std::mem::take(&mut member.inbox)))
        };
        let mut visits: SmallVec<[_; 4]> = pending.iter().filter_map(take).collect();
        let size: usize = visits.iter().map(|(solved, _)| solved.graph.nodes.len()).sum();
        let direction = self.direction;
        let visit = |(solved, inbox): &mut (Box<Solved<D::Fact>>, Mail<D::Fact>)| {
            solved.visit(direction, std::mem::take(inbox));
        };
        if self.options.parallel && size >= PARALLEL_ROUND && visits.len() > 1 {
            visits.par_iter_mut().for_each(visit);
        } else {
            visits.iter_mut().for_each(visit);
        }
        let mut grown = SmallVec::new();
        for ((solved, _), &place) in visits.into_iter().zip(pending) {
            for message in solved.history.last().into_iter().flat_map(|visit| &visit.outbox) {
                let grew = match &mut self.boundary(message.func, message.way).summary {
                    first @ None => first.replace(message.facts.clone()).is_none(),
                    summary => absorb(summary, message.facts.iter()),
                };
                if grew {
                    grown.push((message.func, message.way));
                }
            }
            self.members[place].solved = Some(solved);
        }
        grown.sort_unstable();
        grown.dedup();
        grown
    }

    fn boundary(&mut self, func: Func, way: Way) -> &mut Boundary<D::Fact> {
        &mut self.members[self.graph.places[func.0 as usize]].boundaries[way as usize]
    }

    /// Widens a boundary that keeps growing, and tells those who read it. Without recursion too a function's result
    /// can come back as its argument.
    fn publish(&mut self, func: Func, way: Way, pending: &mut Vec<usize>) {
        let graph = self.graph;
        let delay =
            if graph.recursive[func.0 as usize] { self.options.recursion_delay } else { self.options.call_delay };
        let boundary = self.boundary(func, way);
        boundary.growths = boundary.growths.saturating_add(1);
        if boundary.growths >= delay
            && let (Some(summary), Some(published)) = (&mut boundary.summary, &boundary.published)
        {
            let pairs = Arc::make_mut(summary).iter_mut().zip(published.iter());
            pairs.filter(|(fact, previous)| fact != previous).for_each(|(fact, previous)| fact.widen(previous, &[]));
        }
        boundary.published.clone_from(&boundary.summary);
        let message = Message { func, way, facts: boundary.summary.clone().unwrap_or_default() };
        let tell = |reader: Func| {
            let place = graph.places[reader.0 as usize];
            self.members[place].inbox.push(message.clone());
            pending.push(place);
        };
        match way {
            Way::Down => [func].into_iter().for_each(tell),
            Way::Up => graph.callers(func).for_each(tell),
        }
    }
}
