//! Changing a body. Every edit keeps the lists of uses up to date.
//!
//! Each method that writes to a body's tables also counts an edit, which is all that the cache of analyses goes by. One
//! that would change nothing counts none, where that is cheap to see.

use std::any::Any;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{Block, Body, Def, NewOp, Op, OpData, RareData, Region, Span, Successor, Use, UseLink, Value, ValueData};
use crate::row::Control;
use crate::{Attr, BodyId, Loc, Pos, Type};

/// A place between ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// Just before this op.
    Before(Op),
    /// After the last op of this block.
    End(Block),
}

/// Creating.
impl Body {
    /// Makes a detached op the function or module that this body holds.
    pub fn set_root(&mut self, op: Op) {
        self.revision.count_new_root(self.def(op).control == Control::Function);
        self.root = op.into();
    }

    /// Tells it of the functions beside it, since a pass sees one body at a time.
    pub(crate) fn set_declarations(&mut self, declarations: Arc<dyn Any + Send + Sync>) {
        if !self.declarations.as_ref().is_some_and(|old| Arc::ptr_eq(old, &declarations)) {
            self.revision.count();
            self.declarations = Some(declarations);
        }
    }

    /// Makes room for about this many more ops.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.operands.reserve(2 * ops);
        self.links.reserve(2 * ops);
        self.props.reserve(ops);
    }

    /// Creates an op that is in no block yet.
    pub fn create(&mut self, new: &NewOp, loc: Loc) -> Op {
        self.revision.count();
        let op = self.ops.next_key();
        let start = self.operands.len() as u32;
        new.operands.iter().for_each(|&value| self.push_use(op, value));
        for (_, passed) in &new.successors {
            passed.iter().for_each(|&value| self.push_use(op, value));
        }
        let operands = Span { start, len: self.operands.len() as u32 - start };
        let results = Span { start: self.values.len() as u32, len: new.results.len() as u32 };
        for &ty in &new.results {
            self.new_value(ty, Def::Result(op));
        }
        let props = self.props.len() as u32;
        self.props.extend_from_slice(&new.props);
        let rare = self.rare_parts(op, new).map(|rare| self.rare.push(rare)).into();
        self.ops.push(OpData {
            def: new.def,
            operands,
            results,
            props,
            attrs: new.attrs,
            rare,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            loc,
        })
    }

    fn rare_parts(&mut self, op: Op, new: &NewOp) -> Option<RareData> {
        let signature = new.def.groups();
        if !signature.segmented && new.regions.is_empty() && new.successors.is_empty() {
            return None;
        }
        let groups = if signature.segmented { signature.operand_groups } else { 0 };
        let sizes = new.segments.iter().copied().chain(std::iter::repeat(0)).take(groups);
        for &region in &new.regions {
            self.regions[region].owner = op.into();
        }
        let mut start = new.operands.len() as u32;
        let successors = new.successors.iter().map(|(block, passed)| {
            let operands = Span { start, len: passed.len() as u32 };
            start += operands.len;
            Successor { block: *block, operands }
        });
        Some(RareData {
            segments: Span::append(&mut self.segments, sizes),
            regions: Span::append(&mut self.region_lists, new.regions.iter().copied()),
            successors: Span::append(&mut self.successors, successors),
            nested: None.into(),
        })
    }

    /// Creates the op that stands for another body.
    pub(crate) fn create_nested(&mut self, nested: BodyId, loc: Loc) -> Op {
        let op = self.create(&NewOp::new(&crate::dialects::builtin::NESTED), loc);
        self.ops[op].rare = self.rare.push(RareData { nested: nested.into(), ..RareData::default() }).into();
        op
    }

    pub(crate) fn new_value(&mut self, ty: Type, def: Def) -> Value {
        self.revision.count();
        self.values.push(ValueData { ty, def, first_use: None.into(), name: None })
    }

    /// Creates an empty region that belongs to no op yet.
    pub fn new_region(&mut self) -> Region {
        self.revision.count();
        self.regions.push(Default::default())
    }

    /// Creates an empty block that is in no region yet.
    pub fn new_block(&mut self) -> Block {
        self.revision.count();
        self.blocks.push(Default::default())
    }

    /// Puts a block that is in no region at the end of one.
    pub fn push_block(&mut self, region: Region, block: Block) {
        self.revision.count();
        self.blocks[block].region = region.into();
        self.regions[region].blocks.push(block);
    }

    /// Creates a block with these arguments at the end of a region.
    pub fn append_block(&mut self, region: Region, arguments: &[Type], loc: Loc) -> Block {
        let block = self.new_block();
        self.push_block(region, block);
        for &ty in arguments {
            self.add_argument(block, ty, loc);
        }
        block
    }

    /// Gives a block one more argument.
    pub fn add_argument(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let value = self.new_value(ty, Def::Argument(block));
        self.blocks[block].arguments.push(value);
        self.blocks[block].argument_locs.push(loc);
        value
    }
}

/// Moving and erasing.
impl Body {
    /// The place just after an op that is in a block.
    pub fn after(&self, op: Op) -> Point {
        self.next_op(op).map_or_else(|| Point::End(self.ops[op].block.unwrap()), Point::Before)
    }

    /// The place before the first op of a block.
    pub fn start(&self, block: Block) -> Point {
        self.first_op(block).map_or(Point::End(block), Point::Before)
    }

    /// Puts an op at `point`, taking it out of its block if it is in one.
    #[inline]
    pub fn place(&mut self, op: Op, point: Point) {
        let is_there = match point {
            Point::Before(next) => next == op || self.next_op(op) == Some(next),
            Point::End(block) => self.last_op(block) == Some(op),
        };
        if is_there {
            return;
        }
        self.revision.count();
        self.detach(op);
        let (block, previous, next) = match point {
            Point::Before(next) => (self.ops[next].block.unwrap(), self.ops[next].previous, next.into()),
            Point::End(block) => (block, self.blocks[block].last, None.into()),
        };
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = (block.into(), previous, next);
        match previous.expand() {
            Some(previous) => self.ops[previous].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        match next.expand() {
            Some(next) => self.ops[next].previous = op.into(),
            None => self.blocks[block].last = op.into(),
        }
    }

    #[inline]
    fn detach(&mut self, op: Op) {
        let Some(block) = self.ops[op].block.take() else { return };
        let previous = self.ops[op].previous.take();
        let next = self.ops[op].next.take();
        match previous {
            Some(previous) => self.ops[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.ops[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// Removes an op and everything inside it. Whatever still uses its results must go too.
    pub fn erase(&mut self, op: Op) {
        if !self.regions(op).is_empty() {
            let inner: SmallVec<[Op; 8]> = self.walk_within(op).collect();
            inner.into_iter().for_each(|op| self.erase_alone(op));
        }
        self.erase_alone(op);
    }

    fn erase_alone(&mut self, op: Op) {
        self.revision.count();
        self.detach(op);
        for index in std::mem::take(&mut self.ops[op].operands).range() {
            self.unlink(Use::new(index));
        }
        if let Some(rare) = self.ops[op].rare.expand() {
            self.rare[rare].successors = Span::default();
        }
    }

    /// Gives the users of each of an op's results another value, and erases the op.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (old, &new) in self.results(op).zip(values) {
            self.replace_uses(old, new);
        }
        self.erase(op);
    }

    /// Takes all blocks out of a region, to be erased or pushed elsewhere.
    pub fn take_blocks(&mut self, region: Region) -> SmallVec<[Block; 4]> {
        self.revision.count();
        let blocks = std::mem::take(&mut self.regions[region].blocks);
        for &block in &blocks {
            self.blocks[block].region = None.into();
        }
        blocks
    }

    /// Moves the blocks of a region into a new one that belongs to no op.
    pub fn take_region(&mut self, region: Region) -> Region {
        let taken = self.new_region();
        for block in self.take_blocks(region) {
            self.push_block(taken, block);
        }
        taken
    }

    /// Erases the blocks of a region, with their ops, that `keep` refuses.
    pub fn retain_blocks(&mut self, region: Region, mut keep: impl FnMut(Block) -> bool) {
        let kept: SmallVec<[bool; 16]> = self.blocks(region).iter().map(|&block| keep(block)).collect();
        if !kept.contains(&false) {
            return;
        }
        for (block, is_kept) in self.take_blocks(region).into_iter().zip(kept) {
            if is_kept {
                self.push_block(region, block);
            } else {
                while let Some(op) = self.last_op(block) {
                    self.erase(op);
                }
            }
        }
    }

    /// Drops the arguments of a block, by position, that `keep` refuses. They must be unused.
    pub fn retain_arguments(&mut self, block: Block, mut keep: impl FnMut(usize) -> bool) {
        let data = &mut self.blocks[block];
        let before = data.arguments.len();
        let all = data.arguments.iter().copied().zip(data.argument_locs.iter().copied());
        let kept = all.enumerate().filter(|(position, _)| keep(*position)).map(|(_, argument)| argument);
        (data.arguments, data.argument_locs) = kept.unzip();
        if data.arguments.len() < before {
            self.revision.count();
        }
    }
}

/// Changing in place.
impl Body {
    /// Sets or clears a property.
    ///
    /// # Panics
    /// If the row has no such property.
    pub fn set_prop(&mut self, op: Op, name: &str, value: impl Into<Option<Attr>>) {
        let def = self.def(op);
        let index = def.prop_index(name).unwrap_or_else(|| panic!("`{}` has no `{name}`", def.name));
        self.set_prop_at(op, index, value.into());
    }

    /// Sets or clears the property at this place in the row.
    pub(crate) fn set_prop_at(&mut self, op: Op, index: usize, value: Option<Attr>) {
        if self.props(op)[index] != value {
            self.count_edit_of(op);
            self.props[self.ops[op].props as usize + index] = value;
        }
    }

    fn count_edit_of(&mut self, op: Op) {
        if self.root.expand() == Some(op) { self.revision.count_root() } else { self.revision.count() }
    }

    /// Sets the dictionary of attributes that are not properties.
    pub fn set_attrs(&mut self, op: Op, attrs: Option<Attr>) {
        if self.attrs(op) != attrs {
            self.count_edit_of(op);
            self.ops[op].attrs = attrs;
        }
    }

    /// Sets where an op came from.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.count_edit_of(op);
        self.ops[op].loc = loc;
    }

    /// Sets where a block's argument came from.
    pub fn set_argument_loc(&mut self, block: Block, position: usize, loc: Loc) {
        self.revision.count();
        self.blocks[block].argument_locs[position] = loc;
    }

    /// Changes a value's type.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.revision.count();
        self.values[value].ty = ty;
    }

    /// Sets where the source names a value.
    pub fn set_name(&mut self, value: Value, name: Option<Pos>) {
        self.revision.count();
        self.values[value].name = name;
    }

    /// Sends successor `index` of a terminator to another block, with the same operands.
    pub fn set_successor(&mut self, op: Op, index: usize, block: Block) {
        self.revision.count();
        let span = self.rare[self.ops[op].rare.unwrap()].successors;
        self.successors[span.range()][index].block = block;
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.revision.count();
        let used = self.operand_use(op, index);
        self.unlink(used);
        self.link(used, value);
    }

    /// Makes every use of `old` a use of `new`, which takes `old`'s source name if it has none.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        self.revision.count();
        self.values[new].name = self.name(new).or(self.name(old));
        let mut next = self.values[old].first_use.take();
        while let Some(used) = next {
            next = self.links[used.index()].next.expand();
            self.link(used, new);
        }
    }

    #[inline]
    fn push_use(&mut self, op: Op, value: Value) {
        let used = Use::new(self.operands.len());
        let next = self.put_first(used, value);
        self.operands.push(value);
        self.links.push(UseLink { op, previous: None.into(), next });
    }

    #[inline]
    fn link(&mut self, used: Use, value: Value) {
        let next = self.put_first(used, value);
        self.operands[used.index()] = value;
        let link = &mut self.links[used.index()];
        (link.previous, link.next) = (None.into(), next);
    }

    /// Makes a use the first of a value's, and returns the one that was.
    #[inline]
    fn put_first(&mut self, used: Use, value: Value) -> PackedOption<Use> {
        let next = std::mem::replace(&mut self.values[value].first_use, used.into());
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = used.into();
        }
        next
    }

    fn unlink(&mut self, used: Use) {
        let UseLink { previous, next, .. } = self.links[used.index()];
        match previous.expand() {
            Some(previous) => self.links[previous.index()].next = next,
            None => self.values[self.operands[used.index()]].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = previous;
        }
    }
}
