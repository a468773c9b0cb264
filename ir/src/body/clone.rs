//! Copying ops from one body into another.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Body, NewOp, Op, Point, Region, Value};
use crate::verify::definition_order;

/// Which values, blocks and ops of one body stand for those of another.
#[derive(Clone, Debug, Default)]
pub struct ValueMap {
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    ops: SecondaryMap<Op, PackedOption<Op>>,
}

impl ValueMap {
    /// Lets `new` stand for `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values[old] = new.into();
    }

    /// What stands for `old`.
    pub fn get(&self, old: Value) -> Option<Value> {
        self.values[old].expand()
    }

    /// The copy of an op.
    pub fn op(&self, old: Op) -> Option<Op> {
        self.ops[old].expand()
    }
}

impl Body {
    /// Copies an op of `from`, with everything inside it, into a detached op of this body.
    ///
    /// Blocks that control cannot reach are left out.
    ///
    /// # Panics
    /// If `map` lacks a value that the op uses from outside itself.
    pub fn copy_op(&mut self, from: &Body, op: Op, map: &mut ValueMap) -> Op {
        let mut new = NewOp::mapped(from, op, |value| map.values[value].unwrap()).results(from.types(from.results(op)));
        for (block, passed) in from.successors(op) {
            new.push_successor(map.blocks[block].unwrap(), passed.iter().map(|&value| map.values[value].unwrap()));
        }
        for &region in from.regions(op) {
            new.push_region(crate::with_stack(|| self.copy_region(from, region, map)));
        }
        let copy = self.create(&new, from.loc(op));
        map.ops[op] = copy.into();
        for (old, new) in from.results(op).zip(self.results(copy)) {
            self.set_name(new, from.name(old));
            map.insert(old, new);
        }
        copy
    }

    /// Copies a region of `from` into a new one that belongs to no op; see [`Self::copy_op`].
    pub fn copy_region(&mut self, from: &Body, region: Region, map: &mut ValueMap) -> Region {
        let copy = self.new_region();
        let order = definition_order(from, region);
        for &block in &order {
            let new = self.append_block(copy, &[], Default::default());
            map.blocks[block] = new.into();
            for (&old, &loc) in from.arguments(block).iter().zip(from.argument_locs(block)) {
                let argument = self.add_argument(new, from.ty(old), loc);
                self.set_name(argument, from.name(old));
                map.insert(old, argument);
            }
        }
        for &block in &order {
            for op in from.ops(block) {
                let op = self.copy_op(from, op, map);
                self.place(op, Point::End(map.blocks[block].unwrap()));
            }
        }
        copy
    }

    /// The blocks of a region that control can reach, ordered so that every definition comes before its uses.
    pub fn reachable_blocks(&self, region: Region) -> Vec<Block> {
        definition_order(self, region)
    }
}
