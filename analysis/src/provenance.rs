//! Why a value has its fact.

use crate::graph::{Cell, Graph, Kind, Node};
use crate::solve::Solved;
use crate::{Func, Lattice, Op, Solution, Value};

/// A fact in a solution: that of a value, or of a value under a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    /// The function that holds the value.
    pub func: Func,
    /// The value.
    pub value: Value,
    cell: Cell,
}

/// The kind of step that gave a fact. Ops are in the function of the fact, except where one is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It comes from, or goes to, where the analysis cannot see.
    Unknown,
    /// The transfer function of this op.
    Transfer(Op),
    /// This op passes it along a jump.
    Jump(Op),
    /// This op branches, selects or counts on it.
    Condition(Op),
    /// The outcome of this test is known.
    Test(Op),
    /// It crosses a function's boundary at this call or return.
    Boundary(Func, Op),
    /// It kept growing around a loop and was widened.
    Widened,
}

/// One step that contributes to a fact.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// The kind of step.
    pub reason: Reason,
    /// The facts that the step read. Following them may lead round a loop.
    pub from: Vec<Point>,
}

fn points<F>(solved: &Solved<F>, cells: &[Cell]) -> Vec<Point> {
    let point = |&cell: &Cell| Point { func: solved.state.func, value: solved.graph.value(cell), cell };
    cells.iter().filter(|cell| cell.exists()).map(point).collect()
}

fn slot(cells: &[Cell], cell: Cell) -> usize {
    cells.iter().position(|&other| other == cell).unwrap_or(0)
}

const UNKNOWN: Cause = Cause { reason: Reason::Unknown, from: Vec::new() };

impl<F: Lattice> Solution<F> {
    /// The point of a value where it is defined, if the solve met the value.
    pub fn point(&self, func: Func, value: Value) -> Option<Point> {
        ((value.0 as usize) < self.facts(func).len()).then_some(Point { func, value, cell: value.into() })
    }

    /// The fact at a point.
    pub fn fact_of(&self, point: Point) -> &F {
        self.cell(point.func, point.cell)
    }

    /// The steps that gave a point its fact.
    ///
    /// A backward solution has them only if it was solved [`with_provenance`](crate::Solver::with_provenance).
    pub fn causes(&self, point: Point) -> Vec<Cause> {
        let Some(solved) = self.function(point.func) else { return Vec::new() };
        if !self.backward {
            let definition = solved.graph.definitions.get(point.cell.index()).map(|&node| node as usize);
            let definition = definition.filter(|&node| node < solved.graph.nodes.len());
            let mut causes = definition.map_or_else(Vec::new, |node| self.sources(solved, node, point.cell));
            // Summaries and irreducible loops keep what came from code that narrowing then found dead.
            if causes.is_empty() && !self.fact_of(point).is_bottom() {
                causes.push(Cause { reason: Reason::Widened, ..UNKNOWN });
            }
            return causes;
        }
        let growth = solved.state.growth.iter().filter(|(cell, _)| *cell == point.cell);
        let mut nodes: Vec<u32> = growth.map(|&(_, node)| node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes.iter().flat_map(|&node| self.demanders(solved, &solved.graph.nodes[node as usize], point.cell)).collect()
    }

    fn sources(&self, solved: &Solved<F>, id: usize, cell: Cell) -> Vec<Cause> {
        let graph = &solved.graph;
        let node = &solved.graph.nodes[id];
        let cause = |reason| vec![Cause { reason, from: points(solved, graph.inputs(node)) }];
        let index = slot(graph.outputs(node), cell);
        match node.kind {
            Kind::Plain(op) | Kind::Sum(op, _) => cause(Reason::Transfer(op)),
            Kind::Refine(op) => cause(Reason::Test(op)),
            Kind::Arm(op, _) => cause(Reason::Condition(op)),
            Kind::Edge(edge) => cause(Reason::Condition(graph.edges[edge as usize].op)),
            Kind::Merge => {
                let jump = |(op, passed)| Cause { reason: Reason::Jump(op), from: points(solved, &[passed]) };
                let widened = solved.state.changes[id].widened.then_some(Cause { reason: Reason::Widened, ..UNKNOWN });
                taken_jumps(solved, node).map(jump).chain(widened).collect()
            }
            Kind::Entry if !solved.state.open => self.at_calls(solved.state.func, Graph::inputs, index),
            Kind::Call(_, callee) => self.function(graph.callees[callee as usize]).map_or_else(Vec::new, |callee| {
                callee.graph.returns.iter().filter_map(|&node| crossing(callee, node, Graph::inputs, index)).collect()
            }),
            _ => vec![UNKNOWN],
        }
    }

    fn demanders(&self, solved: &Solved<F>, node: &Node, cell: Cell) -> Vec<Cause> {
        let graph = &solved.graph;
        let cause = |reason| Cause { reason, from: points(solved, graph.outputs(node)) };
        let index = slot(graph.inputs(node), cell);
        match node.kind {
            Kind::Plain(op) => vec![cause(Reason::Transfer(op))],
            Kind::Edge(edge) => vec![cause(Reason::Condition(graph.edges[edge as usize].op))],
            Kind::Merge => {
                let jumps = taken_jumps(solved, node).filter(|&(_, passed)| passed == cell);
                jumps.map(|(op, _)| cause(Reason::Jump(op))).collect()
            }
            Kind::Call(op, callee) => {
                let parameter = |callee: &Solved<F>| {
                    let parameters = callee.graph.outputs(&callee.graph.nodes[Graph::ENTRY]);
                    points(callee, parameters.get(index..=index).unwrap_or_default())
                };
                let from = self.function(graph.callees[callee as usize]).map_or_else(Vec::new, parameter);
                vec![Cause { reason: Reason::Boundary(solved.state.func, op), from }]
            }
            _ => {
                let calls = self.at_calls(solved.state.func, Graph::outputs, index);
                calls.into_iter().chain(solved.state.open.then_some(UNKNOWN)).collect()
            }
        }
    }

    /// What crosses at each call of `callee` that can run.
    fn at_calls(&self, callee: Func, side: Side, index: usize) -> Vec<Cause> {
        let callers = self.function(callee).into_iter().flat_map(|callee| &callee.callers);
        let callers = callers.filter_map(|&caller| self.function(caller));
        let callers = callers.filter_map(|caller| Some((caller, caller.graph.callees.binary_search(&callee).ok()?)));
        let calls =
            callers.flat_map(|(caller, slot)| caller.graph.calls.of(slot).iter().map(move |&node| (caller, node)));
        calls.filter_map(|(caller, node)| crossing(caller, node, side, index)).collect()
    }
}

/// The inputs or the outputs of a node.
type Side = for<'a> fn(&'a Graph, &Node) -> &'a [Cell];

fn crossing<F>(solved: &Solved<F>, node: u32, side: Side, index: usize) -> Option<Cause> {
    let node = &solved.graph.nodes[node as usize];
    let (Kind::Call(op, _) | Kind::Return(op)) = node.kind else { return None };
    let from = points(solved, side(&solved.graph, node).get(index..=index)?);
    let reason = Reason::Boundary(solved.state.func, op);
    solved.state.reach.segments[node.segment as usize].then_some(Cause { reason, from })
}

/// The jumps into a merge that can be taken, with what each passes.
fn taken_jumps<F>(solved: &Solved<F>, merge: &Node) -> impl Iterator<Item = (Op, Cell)> {
    let graph = &solved.graph;
    let passed = graph.incoming.of(merge.segment as usize).iter().zip(graph.inputs(merge));
    let taken = passed.filter(|&(&edge, &cell)| solved.state.reach.edges[edge as usize] && cell != Cell::NOTHING);
    taken.map(|(&edge, &cell)| (graph.edges[edge as usize].op, cell))
}
