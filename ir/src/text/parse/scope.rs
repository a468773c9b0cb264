//! The names of values and blocks, and the regions that scope them.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Parser;
use super::location::{LateAlias, Located};
use super::name_map::ValueNames;
use crate::row::Traits;
use crate::{Attr, Block, Body, Def, Loc, Op, OpDef, Region, Result, Type, Value};

/// The tables for a body are sized before it is read, by its lines unless they are shorter than this.
const LEAST_BYTES_PER_OP: usize = 24;
/// Only a long block has more names in scope at once.
const USUAL_NAMES: usize = 2048;

/// A use of a value, whose written type is still to be checked with [`Parser::check_type`].
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// The value, or a stand-in if it is defined further down.
    pub value: Value,
    offset: usize,
}

/// An argument of a region's first block, named before the region starts.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    name: &'a str,
    offset: usize,
    /// Its type.
    pub ty: Type,
    /// The dictionary written after a function's parameter.
    pub attrs: Option<Attr>,
    loc: Loc,
    late: Option<LateAlias<'a>>,
}

/// The values that one name stands for; `%name#1` is the second.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    first: Value,
    count: u32,
}

pub(super) struct BlockName {
    block: Block,
    /// Where it was first used, until it is defined.
    awaited_at: Option<usize>,
}

struct Deferred<'a> {
    region: Region,
    arguments: Vec<Argument<'a>>,
    text: std::ops::Range<usize>,
}

/// A body being read.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub body: Body,
    pub values: ValueNames<'a, Binding>,
    /// The names in `values`, in the order of definition.
    defined: Vec<&'a str>,
    /// Values that were used before their definition: the number after `#`, the stand-in, and the first use.
    awaited: FxHashMap<&'a str, SmallVec<[(u32, Operand); 1]>>,
    /// The stand-ins that a definition has replaced, with their names.
    replaced: Vec<(&'a str, Operand)>,
    /// One table for each open region.
    pub block_names: Vec<FxHashMap<&'a str, BlockName>>,
    pub late_locations: Vec<(Located, LateAlias<'a>)>,
    /// The row of the root op, until its region has been reached.
    pub opening: Option<&'static OpDef>,
    /// Whether the region being read is a module's own, where functions get bodies of their own.
    pub holds_bodies: bool,
    deferred: Option<Deferred<'a>>,
}

/// The definition of a stand-in for a value that is defined further down.
fn awaited_def() -> Def {
    Def::Result(Op::from_u32(u32::MAX - 1))
}

/// Values.
impl<'a> Parser<'a> {
    /// The body being read.
    pub fn body(&mut self) -> &mut Body {
        &mut self.frame.body
    }

    /// Reads `%name` or `%name#2`.
    #[inline]
    pub fn operand(&mut self) -> Result<Operand> {
        if self.peek() != b'%' {
            return Err(self.expected("a value such as `%name`"));
        }
        let offset = self.at;
        let name = self.sigil_name()?;
        let has_number = self.peek() == b'#' && self.byte(self.at + 1).is_ascii_digit();
        let number = if has_number && self.eat("#") { self.integer::<u32>()? } else { 0 };
        match self.frame.values.get(name) {
            Some(binding) if number < binding.count => {
                Ok(Operand { value: Value::new(binding.first.index() + number as usize), offset })
            }
            Some(binding) => {
                Err(self.error_at(offset, format!("`{name}` has no result {number}, only {}", binding.count)))
            }
            None => Ok(Operand { value: self.stand_in(name, number, offset), offset }),
        }
    }

    /// The value that the `%name` or `%name#2` at `start` stands for if it is defined already, and the offset after that.
    #[inline]
    pub(super) fn known_value_at(&self, start: usize) -> Option<(Value, usize)> {
        let name_end = self.suffix_end(start + 1);
        let binding = self.frame.values.get(&self.text[start..name_end])?;
        if self.byte(name_end) != b'#' {
            return Some((binding.first, name_end));
        }
        let end = self.digits_end(name_end + 1, u8::is_ascii_digit);
        let number = self.text[name_end + 1..end].parse::<u32>().ok().filter(|&number| number < binding.count)?;
        // Otherwise the number might be the start of a longer token.
        (!super::is_suffix_byte(self.byte(end))).then(|| (Value::new(binding.first.index() + number as usize), end))
    }

    #[cold]
    fn stand_in(&mut self, name: &'a str, number: u32, offset: usize) -> Value {
        let uses = self.frame.awaited.entry(name).or_default();
        if let Some((_, earlier)) = uses.iter().find(|(other, _)| *other == number) {
            return earlier.value;
        }
        let value = self.frame.body.new_value(Type::NONE, awaited_def());
        uses.push((number, Operand { value, offset }));
        value
    }

    /// Reads any number of operands with commas between them. A comma that no operand follows is left.
    pub fn operands(&mut self) -> Result<SmallVec<[Operand; 4]>> {
        let mut operands = SmallVec::new();
        while self.peek() == b'%' {
            operands.push(self.operand()?);
            let comma = self.at;
            if !self.eat(",") || self.peek() != b'%' {
                self.at = comma;
                break;
            }
        }
        Ok(operands)
    }

    /// The operand's value, once it is known to have the type that was written for it.
    #[inline]
    pub fn check_type(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        if self.frame.body.ty(operand.value) == ty { Ok(operand.value) } else { self.check_other_type(operand, ty) }
    }

    #[cold]
    fn check_other_type(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        let body = &mut self.frame.body;
        let actual = body.ty(operand.value);
        if actual == Type::NONE && body.value_def(operand.value) == awaited_def() {
            body.set_type(operand.value, ty);
            return Ok(operand.value);
        }
        let definition = body.name(operand.value);
        let error = self.type_mismatch(operand, actual, ty);
        Err(definition.into_iter().fold(error, |error, pos| error.note(pos, "it is defined here")))
    }

    fn type_mismatch(&self, operand: Operand, actual: Type, written: Type) -> crate::Diagnostic {
        let name = self.cx.value_name_at(self.source.pos(operand.offset)).unwrap_or("this value");
        let actual = self.cx.type_text(actual);
        let written = self.cx.type_text(written);
        self.error_at(operand.offset, format!("`{name}` has type {actual}, but is used as {written}"))
    }

    /// [`Self::check_type`] for each operand, with as many types.
    pub fn check_types(&mut self, operands: &[Operand], types: &[Type]) -> Result<SmallVec<[Value; 4]>> {
        if operands.len() != types.len() {
            let offset = operands.first().map_or(self.at, |operand| operand.offset);
            return Err(self.error_at(offset, format!("{} operands are given {} types", operands.len(), types.len())));
        }
        operands.iter().zip(types).map(|(&operand, &ty)| self.check_type(operand, ty)).collect()
    }

    /// Reads an operand whose type is not written.
    pub fn value_of(&mut self, ty: Type) -> Result<Value> {
        self.operand().and_then(|operand| self.check_type(operand, ty))
    }

    /// Reads `%a, %b : type, type`, or nothing.
    pub fn typed_values(&mut self) -> Result<SmallVec<[Value; 4]>> {
        let operands = self.operands()?;
        let types = if operands.is_empty() { SmallVec::new() } else { self.expect(":").and_then(|()| self.types())? };
        self.check_types(&operands, &types)
    }

    /// Lets `name`, written at `offset`, stand for `count` values from `first`.
    #[inline]
    pub(super) fn define(&mut self, name: &'a str, offset: usize, first: Value, count: u32) -> Result<()> {
        if let Err(earlier) = self.frame.values.try_insert(name, Binding { first, count }) {
            let earlier = Loc { pos: self.frame.body.name(earlier.first), stated: None };
            return Err(self
                .error_at(offset, format!("redefinition of `{name}`"))
                .note(earlier, "it was first defined here"));
        }
        self.frame.defined.push(name);
        for value in (first.index()..first.index() + count as usize).map(Value::new) {
            self.frame.body.set_name(value, Some(self.source.pos(offset)));
        }
        if self.frame.awaited.is_empty() { Ok(()) } else { self.replace_stand_ins(name, first, count) }
    }

    #[cold]
    fn replace_stand_ins(&mut self, name: &'a str, first: Value, count: u32) -> Result<()> {
        for (number, operand) in self.frame.awaited.remove(name).unwrap_or_default() {
            if number >= count {
                return Err(self.error_at(operand.offset, format!("`{name}` has no result {number}, only {count}")));
            }
            let value = Value::new(first.index() + number as usize);
            let actual = self.frame.body.ty(value);
            let written = self.frame.body.ty(operand.value);
            if written != actual && written != Type::NONE {
                return Err(self.type_mismatch(operand, actual, written));
            }
            self.frame.body.replace_uses(operand.value, value);
            self.frame.replaced.push((name, operand));
        }
        Ok(())
    }

    pub(super) fn check_values_defined(&self) -> Result<()> {
        let uses =
            self.frame.awaited.iter().flat_map(|(name, uses)| uses.iter().map(move |(_, used)| (used.offset, name)));
        // An op takes its operands once its regions are read, so one that they define is still the stand-in.
        let within = self.frame.replaced.iter().filter(|(_, used)| self.frame.body.is_used(used.value));
        let uses = uses.chain(within.map(|(name, used)| (used.offset, name)));
        uses.min().map_or(Ok(()), |(offset, name)| Err(self.error_at(offset, format!("`{name}` is not defined here"))))
    }
}

/// Blocks and regions.
impl<'a> Parser<'a> {
    /// Reads `%name`, for an argument whose type is not written beside it.
    pub fn argument(&mut self, ty: Type) -> Result<Argument<'a>> {
        if self.peek() != b'%' {
            return Err(self.expected("an argument such as `%name`"));
        }
        let offset = self.at;
        let loc = self.loc();
        Ok(Argument { name: self.sigil_name()?, offset, ty, attrs: None, loc, late: None })
    }

    /// Reads `%name: type`, and the dictionary and location after it, if any.
    pub fn typed_argument(&mut self) -> Result<Argument<'a>> {
        let mut argument = self.argument(Type::NONE)?;
        argument.ty = self.colon_type()?;
        argument.attrs = (self.peek() == b'{').then(|| self.attr()).transpose()?;
        (argument.loc, argument.late) = self.trailing_location(argument.offset)?;
        Ok(argument)
    }

    fn add_argument(&mut self, block: Block, argument: &Argument<'a>) -> Result<()> {
        let position = self.frame.body.arguments(block).len();
        self.frame.late_locations.extend(argument.late.map(|alias| (Located::Argument(block, position), alias)));
        let value = self.frame.body.add_argument(block, argument.ty, argument.loc);
        self.define(argument.name, argument.offset, value, 1)
    }

    fn block_name(&mut self) -> Result<&mut BlockName> {
        if self.peek() != b'^' {
            return Err(self.expected("a block such as `^name`"));
        }
        let offset = self.at;
        let name = self.sigil_name()?;
        let Frame { block_names, body, .. } = &mut self.frame;
        if block_names.is_empty() {
            block_names.push(Default::default());
        }
        let innermost = block_names.len() - 1;
        Ok(block_names[innermost]
            .entry(name)
            .or_insert_with(|| BlockName { block: body.new_block(), awaited_at: Some(offset) }))
    }

    /// Reads `^name`.
    pub fn block_reference(&mut self) -> Result<Block> {
        self.block_name().map(|name| name.block)
    }

    /// Reads `^name` or `^name(%a : type)`.
    pub fn successor(&mut self) -> Result<(Block, SmallVec<[Value; 4]>)> {
        let block = self.block_reference()?;
        if !self.eat("(") {
            return Ok((block, SmallVec::new()));
        }
        let values = self.typed_values()?;
        self.expect(")").map(|()| (block, values))
    }

    pub(super) fn close_block_names(&mut self) -> Result<()> {
        let names = self.frame.block_names.pop().unwrap_or_default();
        let first = names.iter().filter_map(|(name, block)| Some((block.awaited_at?, name))).min();
        first.map_or(Ok(()), |(offset, name)| Err(self.error_at(offset, format!("this region has no block `{name}`"))))
    }

    /// Reads `{ ... }`. With `arguments`, they belong to the first block, which then has no label.
    pub fn region(&mut self, arguments: &[Argument<'a>]) -> Result<Region> {
        let region = self.frame.body.new_region();
        let root = self.frame.opening.take();
        let is_module = root.is_some_and(|def| def.has(Traits::SYMBOL_TABLE));
        if root.is_some()
            && !is_module
            && let Some(end) = (self.peek() == b'{').then(|| self.closing_brace()).flatten()
        {
            self.frame.deferred = Some(Deferred { region, arguments: arguments.to_vec(), text: self.at..end });
            self.seek(end);
            return Ok(region);
        }
        let outer = std::mem::replace(&mut self.frame.holds_bodies, is_module);
        self.nested(|parser| parser.fill_region(region, arguments))?;
        self.frame.holds_bodies = outer;
        Ok(region)
    }

    pub(super) fn deferred_region(&mut self) -> Result<()> {
        let Some(Deferred { region, arguments, text }) = self.frame.deferred.take() else { return Ok(()) };
        let lines = memchr::memchr_iter(b'\n', &self.text.as_bytes()[text.clone()]).count();
        let ops = lines.min(text.len() / LEAST_BYTES_PER_OP);
        // Most passes add a few.
        self.frame.body.reserve(ops + ops / 8);
        self.frame.values.reserve(ops.min(USUAL_NAMES));
        self.frame.defined.reserve(ops.min(USUAL_NAMES));
        self.at = text.start;
        let outcome = self.fill_region(region, &arguments);
        (self.frame.values, self.frame.defined) = Default::default();
        outcome
    }

    fn fill_region(&mut self, region: Region, arguments: &[Argument<'a>]) -> Result<()> {
        self.expect("{")?;
        let outer_names = self.frame.defined.len();
        self.frame.block_names.push(Default::default());
        let mut block = None;
        if self.peek() == b'^' && !arguments.is_empty() {
            return Err(self.error("the first block's arguments are already named, so it takes no label"));
        }
        while !arguments.is_empty() && block.is_none() || !self.eat("}") {
            match block {
                _ if self.peek() == b'^' => block = Some(self.block_header(region)?),
                Some(block) => self.operation(block)?,
                None => {
                    let entry = *block.insert(self.frame.body.append_block(region, &[], Loc::UNKNOWN));
                    arguments.iter().try_for_each(|argument| self.add_argument(entry, argument))?;
                }
            }
        }
        if outer_names == 0 {
            self.frame.values.clear();
        }
        for name in self.frame.defined.drain(outer_names..).filter(|_| outer_names > 0) {
            self.frame.values.remove(name);
        }
        self.close_block_names()
    }

    fn block_header(&mut self, region: Region) -> Result<Block> {
        let start = self.at;
        let name = self.block_name()?;
        let block = name.block;
        if name.awaited_at.take().is_none() {
            return Err(self.error_at(start, "this region already has a block of this name"));
        }
        self.frame.body.push_block(region, block);
        if self.peek() == b'(' {
            self.list("(", ")", |parser| {
                parser.typed_argument().and_then(|argument| parser.add_argument(block, &argument))
            })?;
        }
        self.expect(":").map(|()| block)
    }
}
