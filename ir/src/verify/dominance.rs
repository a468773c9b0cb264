//! Which blocks every path to a block goes through.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Block, Body, Region};

/// The dominator trees of some regions.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Option<Node>>,
}

/// A reachable block. Those it dominates are numbered `number..number + size` in the tree's preorder.
#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<Block>,
    number: u32,
    size: u32,
}

fn successors(body: &Body, block: Block) -> impl Iterator<Item = Block> {
    let targets = body.last_op(block).into_iter().flat_map(|last| body.successors(last)).map(|(target, _)| target);
    targets.filter(move |&target| body.region_of(target) == body.region_of(block))
}

/// A depth-first search from a region's first block.
struct Search {
    /// The reachable blocks in preorder, each with the position of the block that it was reached from.
    preorder: Vec<(Block, usize)>,
    positions: FxHashMap<Block, usize>,
    postorder: Vec<Block>,
}

impl Search {
    fn new(body: &Body, entry: Block) -> Self {
        let mut search =
            Self { preorder: vec![(entry, 0)], positions: [(entry, 0)].into_iter().collect(), postorder: Vec::new() };
        let mut path = vec![(0, successors(body, entry))];
        while let Some((position, targets)) = path.last_mut() {
            if let Some(target) = targets.find(|target| !search.positions.contains_key(target)) {
                let new = search.preorder.len();
                search.positions.insert(target, new);
                search.preorder.push((target, *position));
                path.push((new, successors(body, target)));
            } else {
                search.postorder.push(search.preorder[*position].0);
                path.pop();
            }
        }
        search
    }

    /// The position of each block's immediate dominator, by the semi-NCA algorithm.
    fn immediate_dominators(&self, body: &Body) -> Vec<usize> {
        let count = self.preorder.len();
        let mut predecessors = vec![smallvec::SmallVec::<[usize; 2]>::new(); count];
        for (position, &(block, _)) in self.preorder.iter().enumerate() {
            successors(body, block).for_each(|target| predecessors[self.positions[&target]].push(position));
        }
        let mut dominator: Vec<usize> = self.preorder.iter().map(|&(_, parent)| parent).collect();
        let mut ancestor = dominator.clone();
        let mut semi = Vec::from_iter(0..count);
        let mut path = Vec::new();
        // The least semidominator on the compressed path from a finished block up to its ancestor.
        let mut least = semi.clone();
        for block in (1..count).rev() {
            for &from in &predecessors[block] {
                path.extend(
                    std::iter::successors(Some(from), |&at| Some(ancestor[at]))
                        .take_while(|&at| at > block && ancestor[at] > block),
                );
                for at in path.drain(..).rev() {
                    (least[at], ancestor[at]) = (least[at].min(least[ancestor[at]]), ancestor[ancestor[at]]);
                }
                semi[block] = semi[block].min(least[from]);
            }
            least[block] = semi[block];
        }
        for block in 1..count {
            while dominator[block] > semi[block] {
                dominator[block] = dominator[dominator[block]];
            }
        }
        dominator
    }
}

/// The reachable blocks in reverse postorder, where a block comes after all that dominate it.
pub(crate) fn definition_order(body: &Body, region: Region) -> Vec<Block> {
    match body.blocks(region) {
        blocks @ ([] | [_]) => blocks.to_vec(),
        [entry, ..] => Search::new(body, *entry).postorder.into_iter().rev().collect(),
    }
}

impl Dominators {
    /// Works out the tree of one more region.
    pub fn add_region(&mut self, body: &Body, region: Region) {
        let Some(&entry) = body.blocks(region).first() else { return };
        let search = Search::new(body, entry);
        let dominator = search.immediate_dominators(body);
        let mut sizes = vec![1; dominator.len()];
        for position in (1..sizes.len()).rev() {
            sizes[dominator[position]] += sizes[position];
        }
        let mut next_child = vec![1; sizes.len()];
        self.nodes[entry] = Some(Node { parent: None, number: 0, size: sizes[0] });
        for (position, &(block, _)) in search.preorder.iter().enumerate().skip(1) {
            let parent = dominator[position];
            let size = sizes[position];
            let number = next_child[parent];
            (next_child[parent], next_child[position]) = (number + size, number + 1);
            self.nodes[block] = Some(Node { parent: Some(search.preorder[parent].0), number, size });
        }
    }

    /// Whether every path to `block` goes through `dominator`, a block of the same region. True if there is no path.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        match (self.nodes[dominator], self.nodes[block]) {
            (_, None) => true,
            (None, _) => false,
            (Some(outer), Some(inner)) => (outer.number..outer.number + outer.size).contains(&inner.number),
        }
    }

    /// Whether a path leads to a block of one of the regions.
    pub(super) fn reaches(&self, block: Block) -> bool {
        self.nodes[block].is_some()
    }

    /// The nearest other block that dominates a reachable one.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block]?.parent
    }
}
