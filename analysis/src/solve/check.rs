//! The fixpoint checker: one plain pass over the equations, with no worklist, order or rounds.

use std::fmt;

use super::calls::Functions;
use super::schedule::Worklist;
use super::state::{Direction, Solved, Summary};
use crate::graph::{Cell, Graph};
use crate::{Func, Lattice, Value};

/// A place where a solution does not satisfy its equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    /// The fact of this value is too small.
    Fact(Func, Value),
    /// Code of this function can run, and the solution says that it cannot.
    Reachability(Func),
    /// Facts were lost at a call.
    Call {
        /// The function that holds the call.
        caller: Func,
        /// The function that it calls.
        callee: Func,
    },
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fact(func, value) => write!(f, "the fact of {value} in {func} is not a fixpoint"),
            Self::Reachability(func) => write!(f, "{func} has code that can run but is marked dead"),
            Self::Call { caller, callee } => write!(f, "facts are lost where {caller} calls {callee}"),
        }
    }
}

impl std::error::Error for Violation {}

pub(crate) fn check<D: Direction>(direction: &D, functions: &Functions<D::Fact>) -> Result<(), Violation> {
    functions.iter().flatten().try_for_each(|solved| {
        check_nodes(direction, solved)?;
        check_calls(functions, solved, D::BACKWARD)
    })
}

fn check_nodes<D: Direction>(direction: &D, solved: &Solved<D::Fact>) -> Result<(), Violation> {
    let graph = &solved.graph;
    let before = &solved.state;
    let mut after = before.clone();
    let mut ignored = Worklist::new(graph.nodes.len(), false);
    (0..graph.nodes.len()).for_each(|node| direction.evaluate(graph, &mut after, node, false, &mut ignored));
    if let Some(cell) = before.facts.iter().zip(&after.facts).position(|(old, new)| !old.covers(new)) {
        return Err(Violation::Fact(before.func, graph.value(Cell(cell as u32))));
    }
    let kept =
        after.reach.segments.is_subset(&before.reach.segments) && after.reach.edges.is_subset(&before.reach.edges);
    if kept { Ok(()) } else { Err(Violation::Reachability(before.func)) }
}

fn check_calls<F: Lattice>(functions: &Functions<F>, caller: &Solved<F>, backward: bool) -> Result<(), Violation> {
    // Whether a summary covers what a node sends.
    let received = |summary: &Summary<F>, sender: &Solved<F>, node: u32| {
        let node = &sender.graph.nodes[node as usize];
        let cells = if backward { sender.graph.outputs(node) } else { sender.graph.inputs(node) };
        let covers = |(fact, cell): (&F, &Cell)| fact.covers(&sender.state.facts[cell.index()]);
        !sender.state.reach.segments[node.segment as usize]
            || summary.as_ref().is_some_and(|facts| facts.iter().zip(cells).all(covers))
    };
    for (slot, &func) in caller.graph.callees.iter().enumerate() {
        let holds = functions[func.0 as usize].as_ref().is_some_and(|callee| {
            let down = caller.graph.calls.of(slot).iter().all(|&n| received(&callee.state.from_callers, caller, n));
            let exits = if backward { &[Graph::ENTRY as u32] } else { callee.graph.returns.as_slice() };
            down && exits.iter().all(|&node| received(&caller.state.from_callees[slot], callee, node))
        });
        if !holds {
            return Err(Violation::Call { caller: caller.state.func, callee: func });
        }
    }
    Ok(())
}
