//! The solver's state for one function, and the messages by which functions talk.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use smallvec::{SmallVec, smallvec};

use super::schedule::{self, Worklist};
use crate::graph::{Cell, Graph, Kind};
use crate::{Block, Func, Lattice};

/// The part of the solver that differs between forward and backward.
pub(crate) trait Direction: Sync {
    type Fact: Lattice;
    const BACKWARD: bool;

    fn snapshot(&self, func: Func, entry: Block, solved: &[bool]) -> Graph;

    /// The code that can run, if it is known beforehand.
    fn given_reach(&self, func: Func, graph: &Graph) -> Option<Reach>;

    fn evaluate(&self, graph: &Graph, state: &mut State<Self::Fact>, node: usize, narrowing: bool, work: &mut Worklist);
}

/// Which segments and edges can run.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Reach {
    pub segments: FixedBitSet,
    pub edges: FixedBitSet,
}

impl Reach {
    pub fn nothing(graph: &Graph) -> Self {
        let segments = graph.segments.len();
        let edges = graph.edges.len();
        Self { segments: FixedBitSet::with_capacity(segments), edges: FixedBitSet::with_capacity(edges) }
    }
}

/// The two ways in which facts cross a function's boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Way {
    /// From the callers: the arguments (forward), or the demands on the results (backward).
    Down,
    /// To the callers: the results (forward), or the demands on the parameters (backward).
    Up,
}

/// Facts that cross the boundary of `func`.
#[derive(Clone, PartialEq)]
pub(crate) struct Message<F> {
    pub func: Func,
    pub way: Way,
    pub facts: Arc<[F]>,
}

/// The messages of one visit, mostly one.
pub(crate) type Messages<F> = SmallVec<[Message<F>; 1]>;

/// The facts on a boundary, shared by all who have been told them. `None` until something crosses it.
pub(crate) type Summary<F> = Option<Arc<[F]>>;

/// Joins `facts` into a summary, and says whether it grew.
pub(crate) fn absorb<'a, F: Lattice + 'a>(summary: &mut Summary<F>, facts: impl Iterator<Item = &'a F>) -> bool {
    match summary {
        Some(known) => {
            Arc::make_mut(known).iter_mut().zip(facts).fold(false, |grew, (known, fact)| known.join(fact) | grew)
        }
        None => summary.replace(facts.cloned().collect()).is_none(),
    }
}

/// How often a loop's merge has changed, in each way.
#[derive(Clone, Copy, Default)]
pub(crate) struct Changes {
    pub on_entry: u8,
    pub around: u8,
    pub narrowed: u8,
    pub widened: bool,
}

/// What evaluating a node reads and writes.
#[derive(Clone)]
pub(crate) struct State<F> {
    pub func: Func,
    pub open: bool,
    pub facts: Vec<F>,
    pub reach: Reach,
    /// By node.
    pub changes: Vec<Changes>,
    pub from_callers: Summary<F>,
    pub from_callees: SmallVec<[Summary<F>; 1]>,
    /// The boundary nodes that were evaluated in this visit.
    pub to_report: SmallVec<[u32; 4]>,
    /// With provenance: each cell that grew, and the node that made it.
    pub growth: Vec<(Cell, u32)>,
    /// Room for the outputs of transfer functions.
    pub results: Vec<Option<F>>,
    pub demands: Vec<(Cell, F)>,
}

/// What a function was told in one round, and what it answered.
#[derive(Clone)]
pub(crate) struct Visit<F> {
    pub inbox: Messages<F>,
    pub outbox: Messages<F>,
}

/// One function with its facts.
#[derive(Clone)]
pub(crate) struct Solved<F> {
    pub graph: Graph,
    pub state: State<F>,
    /// Sorted, without repeats.
    pub callers: SmallVec<[Func; 4]>,
    pub history: Vec<Visit<F>>,
    work: Worklist,
    /// What has been sent to each callee, and last to the callers.
    sent: SmallVec<[Summary<F>; 2]>,
}

impl<F: Lattice> Solved<F> {
    pub fn new<D: Direction<Fact = F>>(direction: &D, func: Func, open: bool, graph: Graph) -> Self {
        let mut work = Worklist::new(graph.nodes.len(), D::BACKWARD);
        work.add_range(0..if D::BACKWARD { graph.nodes.len() } else { 1 });
        let state = State {
            func,
            open,
            facts: vec![F::bottom(); graph.cell_count()],
            reach: direction.given_reach(func, &graph).unwrap_or_else(|| Reach::nothing(&graph)),
            changes: vec![Changes::default(); graph.nodes.len()],
            from_callers: None,
            from_callees: smallvec![None; graph.callees.len()],
            to_report: SmallVec::new(),
            growth: Vec::new(),
            results: Vec::new(),
            demands: Vec::new(),
        };
        let sent = smallvec![None; graph.callees.len() + 1];
        Self { graph, state, callers: SmallVec::new(), history: Vec::new(), work, sent }
    }

    /// Goes back to the state after its first `visits` visits.
    pub fn rewind<D: Direction<Fact = F>>(&mut self, direction: &D, visits: usize) {
        if visits < self.history.len() {
            let fresh = Self::new(direction, self.state.func, self.state.open, std::mem::take(&mut self.graph));
            let old = std::mem::replace(self, fresh);
            self.callers = old.callers;
            old.history.into_iter().take(visits).for_each(|visit| _ = self.visit(direction, visit.inbox));
        }
    }

    /// Takes in news from other functions, solves, and returns the news for them.
    pub fn visit<D: Direction<Fact = F>>(&mut self, direction: &D, inbox: Messages<F>) -> &Messages<F> {
        inbox.iter().for_each(|message| self.receive(message, D::BACKWARD));
        let Self { graph, state, work, .. } = self;
        schedule::run(graph, work, |node, narrowing, work| direction.evaluate(graph, state, node, narrowing, work));
        let outbox = self.report(D::BACKWARD);
        &self.history.push_mut(Visit { inbox, outbox }).outbox
    }

    fn receive(&mut self, message: &Message<F>, backward: bool) {
        let facts = Some(message.facts.clone());
        match message.way {
            Way::Down => {
                self.state.from_callers = facts;
                if backward {
                    self.work.add_each(&self.graph.returns)
                } else {
                    self.work.add_range(0..Graph::ENTRY + 1)
                }
            }
            Way::Up => {
                if let Ok(callee) = self.graph.callees.binary_search(&message.func) {
                    self.state.from_callees[callee] = facts;
                    self.work.add_each(self.graph.calls.of(callee));
                }
            }
        }
    }

    /// Gathers what crosses the boundary only now, when loops have been narrowed.
    fn report(&mut self, backward: bool) -> Messages<F> {
        let Self { graph, state, sent, .. } = self;
        let mut grown = SmallVec::<[usize; 8]>::new();
        state.to_report.sort_unstable();
        state.to_report.dedup();
        for node in state.to_report.drain(..).map(|node| &graph.nodes[node as usize]) {
            let slot = if let Kind::Call(_, callee) = node.kind { callee as usize } else { graph.callees.len() };
            let cells = if backward { graph.outputs(node) } else { graph.inputs(node) };
            let facts = cells.iter().map(|cell| &state.facts[cell.index()]);
            if state.reach.segments[node.segment as usize] && absorb(&mut sent[slot], facts) {
                grown.push(slot);
            }
        }
        grown.sort_unstable();
        grown.dedup();
        let message = |slot: usize| {
            let (func, way) = graph.callees.get(slot).map_or((state.func, Way::Up), |&callee| (callee, Way::Down));
            Message { func, way, facts: sent[slot].clone().expect("a summary that grew has facts") }
        };
        grown.into_iter().map(message).collect()
    }
}
