//! Solving across calls.
//!
//! Functions that calls connect form a group, and groups are independent. A group is solved in rounds: every function
//! with news is visited, in parallel, and their answers are merged in the order of the functions. So the results never
//! depend on timing.
//!
//! After an edit the rounds run again from the start, but a function that is told what it was told before answers from
//! its history.

use std::cell::OnceCell;
use std::sync::Arc;

use petgraph::graph::DiGraph;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::state::{Direction, Message, Messages, Solved, Summary, Way, absorb};
use crate::{Func, Lattice, Options};

/// By function; `None` for those that are not solved.
pub(crate) type Functions<F> = Vec<Option<Box<Solved<F>>>>;

/// Maps on rayon's threads if asked.
pub(crate) fn map_in_order<T: Send, U: Send>(
    parallel: bool,
    items: Vec<T>,
    f: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    if parallel && items.len() > 1 {
        items.into_par_iter().map(f).collect()
    } else {
        items.into_iter().map(f).collect()
    }
}

/// A round with fewer nodes than this is not worth sharing among threads.
const PARALLEL_ROUND: usize = 2000;

/// Enters `caller` among the callers of its callees, or takes it out.
pub(crate) fn link<F>(functions: &mut Functions<F>, caller: Func, calls: bool) {
    let callee =
        |functions: &Functions<F>, slot| functions[caller.0 as usize].as_ref()?.graph.callees.get(slot).copied();
    for slot in 0.. {
        let Some(callee) = callee(functions, slot).and_then(|callee| functions[callee.0 as usize].as_mut()) else {
            break;
        };
        match callee.callers.binary_search(&caller) {
            Err(place) if calls => callee.callers.insert(place, caller),
            Ok(place) if !calls => _ = callee.callers.remove(place),
            _ => {}
        }
    }
}

/// Takes out the functions that calls connect with `root`, in order.
fn take_group<F>(functions: &mut Functions<F>, root: Func) -> Vec<Member<F>> {
    let mut group = Vec::new();
    let mut pending = SmallVec::<[Func; 16]>::from_slice(&[root]);
    while let Some(func) = pending.pop() {
        if let Some(solved) = functions[func.0 as usize].take() {
            pending.extend(solved.graph.callees.iter().chain(&solved.callers).copied());
            let boundaries = [(); 2].map(|()| Boundary { summary: None, published: None, growths: 0 });
            group.push(Member { func, solved: Some(solved), visits: 0, inbox: Messages::new(), boundaries });
        }
    }
    group.sort_unstable_by_key(|member| member.func);
    group
}

/// Solves each group that holds one of the `roots`.
pub(crate) fn solve<D: Direction>(
    direction: &D,
    options: &Options,
    parallel: bool,
    functions: &mut Functions<D::Fact>,
    roots: &[Func],
) {
    let groups = roots.iter().map(|&root| take_group(functions, root)).filter(|group| !group.is_empty()).collect();
    let solve_group = |members| Group { direction, options, parallel, members, recursive: OnceCell::new() }.solve();
    for member in map_in_order(parallel, groups, solve_group).into_iter().flatten() {
        functions[member.func.0 as usize] = member.solved;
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
    func: Func,
    /// Absent while it is being visited.
    solved: Option<Box<Solved<F>>>,
    /// How much of its history belongs to this solve.
    visits: usize,
    inbox: Messages<F>,
    /// By `Way`.
    boundaries: [Boundary<F>; 2],
}

/// A visit to make: the place of a member, its function, how many visits come before, and its inbox.
type Job<F> = (usize, Box<Solved<F>>, usize, Messages<F>);

struct Group<'a, D: Direction> {
    direction: &'a D,
    options: &'a Options,
    parallel: bool,
    members: Vec<Member<D::Fact>>,
    /// By member. Few boundaries grow often enough for it to matter.
    recursive: OnceCell<Vec<bool>>,
}

impl<D: Direction> Group<'_, D> {
    fn solve(mut self) -> Vec<Member<D::Fact>> {
        let mut pending: Vec<usize> = (0..self.members.len()).collect();
        while !pending.is_empty() {
            self.visit(&pending);
            let grown = self.collect(&pending);
            pending.clear();
            grown.into_iter().for_each(|(place, way)| self.publish(place, way, &mut pending));
            pending.sort_unstable();
            pending.dedup();
        }
        for member in &mut self.members {
            member.solved.iter_mut().for_each(|solved| solved.rewind(self.direction, member.visits));
        }
        self.members
    }

    fn place(&self, func: Func) -> usize {
        self.members.partition_point(|member| member.func < func)
    }

    /// Makes sure that the next visit in each pending member's history answers its inbox.
    fn visit(&mut self, pending: &[usize]) {
        let take_if_news = |&place: &usize| {
            let Member { solved, visits, inbox, .. } = &mut self.members[place];
            let inbox = std::mem::take(inbox);
            let solved = solved.take_if(|solved| solved.history.get(*visits).is_none_or(|past| past.inbox != inbox))?;
            Some((place, solved, *visits, inbox))
        };
        let mut jobs: SmallVec<[_; 4]> = pending.iter().filter_map(take_if_news).collect();
        let size: usize = jobs.iter().map(|(_, solved, ..)| solved.graph.nodes.len()).sum();
        let direction = self.direction;
        let visit = |(_, solved, visits, inbox): &mut Job<D::Fact>| {
            solved.rewind(direction, *visits);
            solved.visit(direction, std::mem::take(inbox));
        };
        if self.parallel && size >= PARALLEL_ROUND && jobs.len() > 1 {
            jobs.par_iter_mut().for_each(visit);
        } else {
            jobs.iter_mut().for_each(visit);
        }
        jobs.into_iter().for_each(|(place, solved, ..)| self.members[place].solved = Some(solved));
    }

    /// Merges the answers of the pending members, and returns the boundaries that grew.
    fn collect(&mut self, pending: &[usize]) -> SmallVec<[(usize, Way); 8]> {
        let mut grown = SmallVec::new();
        for &sender in pending {
            let Some(solved) = self.members[sender].solved.take() else { continue };
            for message in &solved.history[self.members[sender].visits].outbox {
                let place = if message.way == Way::Up { sender } else { self.place(message.func) };
                let grew = match &mut self.members[place].boundaries[message.way as usize].summary {
                    first @ None => first.replace(message.facts.clone()).is_none(),
                    summary => absorb(summary, message.facts.iter()),
                };
                if grew {
                    grown.push((place, message.way));
                }
            }
            self.members[sender].solved = Some(solved);
            self.members[sender].visits += 1;
        }
        grown.sort_unstable();
        grown.dedup();
        grown
    }

    fn find_recursive(&self) -> Vec<bool> {
        let mut calls = DiGraph::<(), ()>::new();
        self.members.iter().for_each(|_| _ = calls.add_node(()));
        for (member, caller) in self.members.iter().zip(0u32..) {
            let callees = member.solved.iter().flat_map(|solved| &solved.graph.callees);
            calls.extend_with_edges(callees.map(|&callee| (caller, self.place(callee) as u32)));
        }
        let mut recursive = vec![false; self.members.len()];
        // Unlike petgraph's Tarjan, its Kosaraju does not recurse.
        let mut cycles = petgraph::algo::kosaraju_scc(&calls);
        cycles.retain(|cycle| cycle.len() > 1 || calls.contains_edge(cycle[0], cycle[0]));
        cycles.into_iter().flatten().for_each(|node| recursive[node.index()] = true);
        recursive
    }

    fn is_due_for_widening(&self, place: usize, growths: u8) -> bool {
        let if_recursive = growths >= self.options.recursion_delay;
        let if_not = growths >= self.options.call_delay;
        let is_recursive = || self.recursive.get_or_init(|| self.find_recursive())[place];
        if if_recursive != if_not && is_recursive() { if_recursive } else { if_not }
    }

    /// Widens a boundary that keeps growing, and tells those who read it. Without recursion too a function's result
    /// can come back as its argument.
    fn publish(&mut self, place: usize, way: Way, pending: &mut Vec<usize>) {
        let growths = self.members[place].boundaries[way as usize].growths.saturating_add(1);
        let widens = self.is_due_for_widening(place, growths);
        let Member { func, boundaries, .. } = &mut self.members[place];
        let boundary = &mut boundaries[way as usize];
        boundary.growths = growths;
        if widens && let (Some(summary), Some(published)) = (&mut boundary.summary, &boundary.published) {
            let pairs = Arc::make_mut(summary).iter_mut().zip(published.iter());
            pairs.filter(|(fact, previous)| fact != previous).for_each(|(fact, previous)| fact.widen(previous, &[]));
        }
        boundary.published.clone_from(&boundary.summary);
        let message =
            Message { func: *func, way, facts: boundary.summary.clone().expect("a boundary that grew has facts") };
        let first = pending.len();
        let callers = self.members[place].solved.iter().flat_map(|solved| &solved.callers);
        match way {
            Way::Down => pending.push(place),
            Way::Up => pending.extend(callers.map(|&caller| self.place(caller))),
        }
        pending[first..].iter().for_each(|&reader| self.members[reader].inbox.push(message.clone()));
    }
}
