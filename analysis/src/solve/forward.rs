//! The forward equations.

use smallvec::SmallVec;

use super::schedule::Worklist;
use super::state::{Direction, Reach, State, Summary};
use crate::graph::{Cell, Graph, Guard, Kind, Node, Refinement};
use crate::{Block, Bounds, Facts, Forward, Func, Host, Lattice, Op, Options, Reachability, Test};

pub(crate) struct Forwards<'a, H, A> {
    pub host: &'a H,
    pub analysis: &'a A,
    pub options: &'a Options,
    /// No edge is taken that this rules out.
    pub reachability: Option<&'a Reachability>,
    /// Whether an open function also gets what its known callers pass, which `unknown` then need not cover.
    pub joins_callers: bool,
}

impl<H: Host, A: Forward<H>> Direction for Forwards<'_, H, A> {
    type Fact = A::Fact;
    const BACKWARD: bool = false;

    fn snapshot(&self, func: Func, entry: Block, solved: &[bool]) -> Graph {
        let role = &|op| self.analysis.role(self.host, func, op);
        Graph::new(self.host, func, entry, solved, Some(Refinement { role, depth: self.options.refinement_depth }))
    }

    fn given_reach(&self, _: Func, _: &Graph) -> Option<Reach> {
        None
    }

    #[inline]
    fn evaluate(&self, graph: &Graph, state: &mut State<A::Fact>, node: usize, narrowing: bool, work: &mut Worklist) {
        Step { context: self, graph, state, work, node: &graph.nodes[node] }.run(node, narrowing);
    }
}

/// The evaluation of one node. Only a loop's merges remember their past; every other output is overwritten.
struct Step<'a, H: Host, A: Forward<H>> {
    context: &'a Forwards<'a, H, A>,
    graph: &'a Graph,
    state: &'a mut State<A::Fact>,
    work: &'a mut Worklist,
    node: &'a Node,
}

/// How many nodes are searched for the thresholds of one widening.
const THRESHOLD_SEARCH: usize = 32;

impl<H: Host, A: Forward<H>> Step<'_, H, A> {
    #[inline]
    fn run(mut self, id: usize, narrowing: bool) {
        let inputs = self.graph.inputs(self.node);
        let outputs = self.graph.outputs(self.node);
        let runs = self.state.reach.segments[self.node.segment as usize];
        match self.node.kind {
            Kind::Reach => self.reach(),
            Kind::Merge if self.graph.is_loop_merge(self.node) => self.loop_merge(id, outputs[0], narrowing),
            Kind::Merge => self.set(outputs[0], self.merged(outputs[0], |_| true)),
            Kind::Edge(edge) => self.edge(edge as usize, runs),
            _ if !runs => self.clear(outputs),
            Kind::Plain(op) if !outputs.is_empty() => self.transfer(op, None, inputs, outputs),
            Kind::Plain(_) | Kind::Jump(_) => {}
            Kind::Refine(_) if self.fact(inputs[0]).is_bottom() => self.clear(outputs),
            Kind::Refine(op) => self.transfer(op, Some(inputs[0]), &inputs[1..], outputs),
            Kind::Arm(_, chosen_when) => {
                let test = if chosen_when { Test::IsNot(&[0]) } else { Test::Is(0) };
                let refined = self.context.analysis.assume(self.fact(inputs[0]), test);
                self.set(outputs[0], refined.unwrap_or_else(A::Fact::bottom));
            }
            Kind::Sum(_, signed) => {
                let [lower, upper, step, initial, addend, sum] = std::array::from_fn(|index| self.fact(inputs[index]));
                let sums = self.context.analysis.partial_sums(Bounds { lower, upper, step, signed }, initial, addend);
                self.set(outputs[0], sums.unwrap_or_else(|| sum.clone()));
            }
            Kind::Entry if !self.state.open => self.receive(outputs, |state| &state.from_callers),
            Kind::Entry if self.context.joins_callers => {
                for (index, &cell) in outputs.iter().enumerate() {
                    let mut fact = self.unknown(cell);
                    if let Some(passed) = self.state.from_callers.as_ref().and_then(|facts| facts.get(index)) {
                        fact.join(passed);
                    }
                    self.set(cell, fact);
                }
            }
            Kind::Entry | Kind::Outside => outputs.iter().for_each(|&cell| self.set(cell, self.unknown(cell))),
            Kind::Call(_, callee) => {
                self.state.to_report.push(id as u32);
                self.receive(outputs, |state| &state.from_callees[callee as usize]);
            }
            Kind::Return(_) => self.state.to_report.push(id as u32),
        }
    }

    fn fact(&self, cell: Cell) -> &A::Fact {
        &self.state.facts[cell.index()]
    }

    fn unknown(&self, cell: Cell) -> A::Fact {
        self.context.analysis.unknown(self.context.host, self.state.func, self.graph.value(cell))
    }

    #[inline]
    fn set(&mut self, cell: Cell, fact: A::Fact) {
        if *self.fact(cell) != fact {
            self.state.facts[cell.index()] = fact;
            self.work.add_each(self.graph.users.of(cell.index()));
        }
    }

    fn clear(&mut self, cells: &[Cell]) {
        cells.iter().for_each(|&cell| self.set(cell, A::Fact::bottom()));
    }

    fn receive(&mut self, cells: &[Cell], summary: impl Fn(&State<A::Fact>) -> &Summary<A::Fact>) {
        for (index, &cell) in cells.iter().enumerate() {
            let passed = summary(self.state).as_ref().map(|facts| facts.get(index).cloned());
            self.set(cell, passed.map_or_else(A::Fact::bottom, |fact| fact.unwrap_or_else(|| self.unknown(cell))));
        }
    }

    /// Runs the transfer function, or with the refined `result` of a test, its inverse.
    #[inline]
    fn transfer(&mut self, op: Op, result: Option<Cell>, operands: &[Cell], outputs: &[Cell]) {
        let Forwards { host, analysis, .. } = self.context;
        let State { func, facts, results, .. } = &mut *self.state;
        if results.len() < outputs.len() {
            results.resize(outputs.len(), None);
        }
        let mut cx = Facts { facts, operands, outputs: &mut results[..outputs.len()] };
        match result {
            None => analysis.transfer(host, *func, op, &mut cx),
            Some(result) => analysis.refine(host, *func, op, &facts[result.index()], &mut cx),
        }
        for (index, &cell) in outputs.iter().enumerate() {
            let fact = match self.state.results[index].take() {
                Some(fact) => fact,
                None if result.is_some() => self.fact(operands[index]).clone(),
                None => self.unknown(cell),
            };
            self.set(cell, fact);
        }
    }

    fn reach(&mut self) {
        let id = self.node.segment as usize;
        let segment = &self.graph.segments[id];
        let reach = &mut self.state.reach;
        let enters = |&edge: &u32| reach.edges[edge as usize] && !self.graph.edges[edge as usize].repeats;
        let runs = match id {
            0 => self.state.open || self.state.from_callers.is_some(),
            // An irreducible loop could otherwise switch itself on and off for ever.
            _ => self.graph.incoming.of(id).iter().any(enters) || (segment.irreducible && reach.segments[id]),
        };
        if reach.segments[id] != runs {
            reach.segments.set(id, runs);
            self.work.add_range(segment.nodes.start as usize + 1..segment.nodes.end as usize);
        }
    }

    fn edge(&mut self, id: usize, source_runs: bool) {
        let edge = &self.graph.edges[id];
        let analysis = self.context.analysis;
        let inputs = self.graph.inputs(self.node);
        let output = self.graph.outputs(self.node).first();
        let assume = |test| analysis.assume(self.fact(inputs[0]), test);
        let given = self.context.reachability.and_then(|given| given.of(self.state.func, self.graph));
        let is_ruled_out = given.is_some_and(|reach| !reach.edges[id]);
        // `None` if the edge cannot be taken.
        let fact = match edge.guard {
            _ if !source_runs || is_ruled_out => None,
            Guard::Always => Some(A::Fact::bottom()),
            Guard::Is(case) => assume(Test::Is(case)),
            Guard::IsNot(cases) => assume(Test::IsNot(&self.graph.cases[cases.range()])),
            Guard::Counted(trip, signed) => {
                let [lower, upper, step] = [0, 1, 2].map(|index| self.fact(inputs[index]));
                let bounds = Bounds { lower, upper, step, signed };
                let counter = |&cell| analysis.counter(bounds).unwrap_or_else(|| self.unknown(cell));
                analysis.may_take(trip, bounds).then(|| output.map_or_else(A::Fact::bottom, counter))
            }
        };
        if self.state.reach.edges[id] != fact.is_some() {
            self.state.reach.edges.toggle(id);
            let target = &self.graph.segments[edge.to as usize];
            let first = target.nodes.start as usize;
            self.work.add_range(first..first + 1 + target.merge_count as usize);
        }
        if let Some(&cell) = output {
            self.set(cell, fact.unwrap_or_else(A::Fact::bottom));
        }
    }

    /// The inputs of a merge on the edges that can be taken, each with whether its edge points backwards.
    fn passed(&self) -> impl Iterator<Item = (Cell, bool)> {
        let edges = self.graph.incoming.of(self.node.segment as usize).iter().map(|&edge| edge as usize);
        let inputs = edges.zip(self.graph.inputs(self.node));
        let taken = inputs.filter(|&(edge, &cell)| self.state.reach.edges[edge] && cell != Cell::NOTHING);
        taken.map(|(edge, &cell)| (cell, self.graph.edges[edge].from >= self.node.segment))
    }

    fn merged(&self, output: Cell, wanted: impl Fn(bool) -> bool) -> A::Fact {
        let mut merged = A::Fact::bottom();
        for (cell, _) in self.passed().filter(|&(_, backwards)| wanted(backwards)) {
            if cell.exists() {
                merged.join(self.fact(cell))
            } else {
                merged.join(&self.unknown(output))
            };
        }
        merged
    }

    /// Growth that arrives from outside the loop is followed exactly; growth around the loop is widened.
    fn loop_merge(&mut self, id: usize, output: Cell, narrowing: bool) {
        let options = self.context.options;
        let mut changes = self.state.changes[id];
        let mut entering = self.merged(output, |backwards| !backwards);
        let around = self.merged(output, |back| back);
        let mut fact = self.fact(output).clone();
        let grew_on_entry = fact.join(&entering);
        let entered = fact.clone();
        if fact.join(&around) {
            changes.around = changes.around.saturating_add(1);
            if let Some(step) = changes.around.checked_sub(options.widening_delay.saturating_add(1)) {
                changes.widened = true;
                let patient = step < options.threshold_steps && changes.around < u8::MAX;
                fact.widen(&entered, &if patient { self.thresholds(id) } else { SmallVec::new() });
            }
        }
        if grew_on_entry {
            changes.on_entry = changes.on_entry.saturating_add(1);
            if changes.on_entry >= options.entry_delay {
                changes.widened = true;
                fact.widen(self.fact(output), &[]);
            }
        }
        if narrowing && changes.narrowed < options.narrowing_steps && fact == *self.fact(output) {
            entering.join(&around);
            changes.narrowed += u8::from(entering != fact);
            fact = entering;
        }
        self.state.changes[id] = changes;
        self.set(output, fact);
    }

    /// The facts of the loop's invariants that feed what comes around to a merge.
    fn thresholds(&self, merge: usize) -> SmallVec<[&A::Fact; 8]> {
        let graph = self.graph;
        let head = &graph.segments[self.node.segment as usize];
        let mut cells: SmallVec<[Cell; THRESHOLD_SEARCH]> = SmallVec::new();
        cells.extend(self.passed().filter(|&(cell, back)| back && cell.exists()).map(|(cell, _)| cell));
        let mut thresholds = SmallVec::new();
        for next in 0..THRESHOLD_SEARCH {
            let Some(&cell) = cells.get(next) else { break };
            let definition = graph.definitions[cell.index()];
            let in_loop = (head.nodes.start..head.loop_end).contains(&definition);
            let inputs = if in_loop { graph.inputs(&graph.nodes[definition as usize]) } else { &[] };
            if inputs.is_empty() {
                thresholds.push(self.fact(cell));
            } else if definition as usize != merge {
                for &input in inputs.iter().take(THRESHOLD_SEARCH) {
                    if input.exists() && !cells.contains(&input) {
                        cells.push(input);
                    }
                }
            }
        }
        thresholds
    }
}
