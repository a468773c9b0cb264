//! A function's blocks as LLVM IR and SPIR-V want them: in dominance order, with phis in place of block arguments.

use cranelift_entity::{EntityRef, SecondaryMap};
use laneflow_ir::{Block, Body, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A block of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Block(Block),
    /// A block that only jumps on, for this successor of this block. A phi tells its inputs apart by the block they
    /// come from, so two edges between the same blocks need one each.
    Edge(Block, usize),
    /// Where the switch that ends this block goes on, with this later part of its cases.
    Cases(Block, usize),
}

/// One way into a block, and the values that it passes.
#[derive(Clone, Copy)]
pub(crate) struct Incoming<'a> {
    pub from: Label,
    pub values: &'a [Value],
}

/// The blocks that can run, and the edges between them.
pub(crate) struct Cfg<'a> {
    /// Each block comes after those that dominate it.
    pub order: Vec<Block>,
    incoming: SecondaryMap<Block, Vec<Incoming<'a>>>,
    targets: SecondaryMap<Block, SmallVec<[Label; 2]>>,
}

impl<'a> Cfg<'a> {
    /// A switch is cut into parts of `most_cases`, and the default of each part but the last is the next.
    pub fn new(body: &'a Body, entry: Block, most_cases: usize) -> Self {
        let order = reverse_postorder(body, entry);
        let mut incoming = SecondaryMap::<_, Vec<_>>::new();
        let mut targets = SecondaryMap::<_, SmallVec<_>>::new();
        for &block in &order {
            let mut edges_to = FxHashMap::<Block, usize>::default();
            successors(body, block).for_each(|(to, _)| *edges_to.entry(to).or_default() += 1);
            let count: usize = edges_to.values().sum();
            for (position, (to, values)) in successors(body, block).enumerate() {
                let case = position.checked_sub(1).unwrap_or(count.saturating_sub(2));
                let part = if case < most_cases { Label::Block(block) } else { Label::Cases(block, case / most_cases) };
                let edge = (edges_to[&to] > 1 && !values.is_empty()).then_some(Label::Edge(block, position));
                incoming[to].push(Incoming { from: edge.unwrap_or(part), values });
                targets[block].push(edge.unwrap_or(Label::Block(to)));
            }
        }
        Self { order, incoming, targets }
    }

    pub fn incoming(&self, block: Block) -> &[Incoming<'a>] {
        &self.incoming[block]
    }

    /// Where the terminator of `block` jumps, for each of its successors.
    pub fn targets(&self, block: Block) -> &[Label] {
        &self.targets[block]
    }

    /// The [`Label::Edge`] blocks that follow `block`, each with the block that it jumps to.
    pub fn edge_blocks(&self, body: &'a Body, block: Block) -> impl Iterator<Item = (Label, Label)> {
        let all = self.targets(block).iter().zip(successors(body, block));
        all.filter(|(label, _)| matches!(label, Label::Edge(..))).map(|(&label, (to, _))| (label, Label::Block(to)))
    }

    /// Every op that can run.
    #[cfg(feature = "llvm")]
    pub fn ops(&self, body: &'a Body) -> impl Iterator<Item = laneflow_ir::Op> {
        self.order.iter().flat_map(|&block| body.ops(block))
    }
}

fn successors(body: &Body, block: Block) -> impl Iterator<Item = (Block, &[Value])> {
    body.last_op(block).into_iter().flat_map(|terminator| body.successors(terminator))
}

fn reverse_postorder(body: &Body, entry: Block) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = vec![false; body.block_count()];
    let mut pending = vec![(entry, false)];
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block.index()], true) {
            pending.push((block, true));
            pending.extend(successors(body, block).map(|(to, _)| (to, false)));
        }
    }
    order.reverse();
    order
}
