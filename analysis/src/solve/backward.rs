//! The backward equations. Demands only grow.

use super::schedule::Worklist;
use super::state::{Direction, Reach, State};
use crate::graph::{Cell, Graph, Kind};
use crate::{Backward, Block, Demands, Func, Host, Lattice, Options, Reachability};

pub(crate) struct Backwards<'a, H, A> {
    pub host: &'a H,
    pub analysis: &'a A,
    pub options: &'a Options,
    pub provenance: bool,
    pub reachability: Option<&'a Reachability>,
}

impl<H: Host, A: Backward<H>> Direction for Backwards<'_, H, A> {
    type Fact = A::Fact;
    const BACKWARD: bool = true;

    fn snapshot(&self, func: Func, entry: Block, solved: &[bool]) -> Graph {
        Graph::new(self.host, func, entry, solved, None)
    }

    fn given_reach(&self, func: Func, graph: &Graph) -> Option<Reach> {
        let mut everything = Reach::nothing(graph);
        everything.segments.insert_range(..);
        everything.edges.insert_range(..);
        let given = self.reachability.and_then(|reachability| reachability.of(func, graph));
        Some(given.map_or(everything, Reach::clone))
    }

    #[inline]
    fn evaluate(&self, graph: &Graph, state: &mut State<A::Fact>, id: usize, _: bool, work: &mut Worklist) {
        if state.reach.segments[graph.nodes[id].segment as usize] {
            let mut demands = std::mem::take(&mut state.demands);
            self.gather(graph, state, id, &mut demands);
            demands.drain(..).for_each(|(cell, demand)| self.add(graph, state, id, cell, &demand, work));
            state.demands = demands;
        }
    }
}

impl<H: Host, A: Backward<H>> Backwards<'_, H, A> {
    /// Lists the demands that a node makes.
    fn gather(&self, graph: &Graph, state: &mut State<A::Fact>, id: usize, demands: &mut Vec<(Cell, A::Fact)>) {
        let node = &graph.nodes[id];
        let func = state.func;
        let operands = graph.inputs(node);
        let results = graph.outputs(node);
        let inputs = operands.iter().copied();
        match node.kind {
            Kind::Plain(op) => {
                let mut cx = Demands { facts: &state.facts, operands, results, demands };
                self.analysis.transfer(self.host, func, op, &mut cx);
            }
            Kind::Merge => {
                let passed = inputs.zip(graph.incoming.of(node.segment as usize));
                let taken = passed.filter(|&(cell, &edge)| cell.exists() && state.reach.edges[edge as usize]);
                demands.extend(taken.map(|(cell, _)| (cell, state.facts[results[0].index()].clone())));
            }
            Kind::Edge(_) => {
                demands.extend(inputs.map(|cell| (cell, self.analysis.condition(self.host, func, graph.value(cell)))));
            }
            Kind::Call(_, callee) => {
                state.to_report.push(id as u32);
                demands.extend(
                    inputs.zip(state.from_callees[callee as usize].as_deref().unwrap_or_default().iter().cloned()),
                );
            }
            Kind::Return(_) => {
                demands.extend(inputs.clone().zip(state.from_callers.as_deref().unwrap_or_default().iter().cloned()));
                if state.open {
                    demands
                        .extend(inputs.map(|cell| (cell, self.analysis.unknown(self.host, func, graph.value(cell)))));
                }
            }
            Kind::Entry => state.to_report.push(id as u32),
            Kind::Reach | Kind::Outside | Kind::Jump(_) | Kind::Arm(..) | Kind::Refine(_) | Kind::Sum(..) => {}
        }
    }

    fn add(
        &self,
        graph: &Graph,
        state: &mut State<A::Fact>,
        by: usize,
        cell: Cell,
        new: &A::Fact,
        work: &mut Worklist,
    ) {
        let definition = graph.definitions[cell.index()] as usize;
        let fact = &mut state.facts[cell.index()];
        let node = graph.nodes.get(definition);
        // Every cycle of demands passes the merge of a loop.
        let previous = node.is_some_and(|node| graph.is_loop_merge(node)).then(|| fact.clone());
        if !fact.join(new) {
            return;
        }
        if let Some(previous) = previous {
            let growths = &mut state.changes[definition].around;
            *growths = growths.saturating_add(1);
            if *growths >= self.options.demand_delay {
                fact.widen(&previous, &[]);
            }
        }
        if node.is_some() {
            work.add(definition);
        }
        if self.provenance {
            state.growth.push((cell, by as u32));
        }
    }
}
