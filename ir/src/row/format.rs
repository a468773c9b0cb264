//! A row's declarative syntax, as elements that the parser and the printer walk.

use std::ops::Range;

use super::OpDef;
use crate::text::{Draft, Parser, Printer};
use crate::{OpRef, Result};

/// A part of an op that its syntax refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// The operands of the group with this name.
    Operands(&'static str),
    /// The types of the operand or result group with this name.
    Types(&'static str),
    /// The property with this name.
    Prop(&'static str),
    /// The region with this name.
    Region(&'static str),
}

impl Slot {
    /// The name of the group, property or region.
    pub fn name(self) -> &'static str {
        let (Self::Operands(name) | Self::Types(name) | Self::Prop(name) | Self::Region(name)) = self;
        name
    }
}

/// Hand-written syntax for a part of an op, which a row names as `custom<Name>($a, type($a))`.
pub struct Directive {
    /// The name in angle brackets.
    pub name: &'static str,
    /// Reads the part. If it opens an optional group, it must accept that the part is absent.
    pub parse: fn(&mut Parser<'_>, &mut Draft, &[Slot]) -> Result<()>,
    /// Writes the part, with the space before it, if any.
    pub print: fn(&mut Printer<'_>, OpRef<'_>, &[Slot]),
}

/// Groups are numbered as in the signature, operands first.
pub(crate) enum Element {
    Literal(&'static str),
    Glue,
    Space,
    Operands(Range<usize>),
    Types(Range<usize>),
    FunctionalType(Range<usize>, Range<usize>),
    Prop { index: usize, qualified: bool },
    Region(usize),
    Successor(usize),
    AttrDict { keyword: bool },
    PropDict,
    Mixed { group: usize, prop: usize },
    Custom(&'static Directive, Vec<Slot>),
    Optional(Clause, Vec<Element>),
    AnyOrder(Vec<Clause>),
}

/// Elements that are written only if the anchor has something to say.
pub(crate) struct Clause {
    pub elements: Vec<Element>,
    pub anchor: usize,
}

pub(crate) struct Format {
    pub elements: Vec<Element>,
    /// Bit `i` is set if `attr-dict` leaves property `i` to another element.
    pub written_props: u64,
}

impl Format {
    pub fn new(def: &OpDef) -> Self {
        def.groups();
        let mut reader = Reader { def, rest: def.syntax.trim_start(), written_props: 0, successors: 0 };
        let elements = reader.sequence().elements;
        reader.require(reader.rest.is_empty());
        Self { elements, written_props: reader.written_props }
    }
}

struct Reader<'a> {
    def: &'a OpDef,
    rest: &'static str,
    written_props: u64,
    successors: usize,
}

impl Reader<'_> {
    fn require(&self, holds: bool) {
        assert!(holds, "{}: bad syntax before `{}`", self.def.name, self.rest);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, token: &str) {
        let found = self.eat(token);
        self.require(found);
    }

    fn word(&mut self) -> &'static str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let word = &self.rest[..end];
        self.rest = self.rest[end..].trim_start();
        word
    }

    /// Elements up to a `)` or `|`. The anchor is the one marked `^`, or else the first that is not a literal.
    fn sequence(&mut self) -> Clause {
        let mut elements = Vec::new();
        let mut anchor = None;
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            elements.push(self.element());
            if self.eat("^") {
                anchor = Some(elements.len() - 1);
            }
        }
        let is_fixed = |element: &&Element| matches!(element, Element::Literal(_) | Element::Glue | Element::Space);
        Clause { anchor: anchor.unwrap_or_else(|| elements.iter().take_while(is_fixed).count()), elements }
    }

    fn element(&mut self) -> Element {
        if let Some((literal, rest)) = self.rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.rest = rest.trim_start();
            return match literal {
                "" => Element::Glue,
                " " => Element::Space,
                _ => Element::Literal(literal),
            };
        }
        if self.eat("(") {
            let clause = self.sequence();
            let otherwise = if self.eat("):(") { self.sequence().elements } else { Vec::new() };
            self.expect(")?");
            self.require(clause.anchor < clause.elements.len());
            Element::Optional(clause, otherwise)
        } else if self.eat("oilist(") {
            let clauses = self.separated("|", Self::sequence);
            self.require(clauses.iter().all(|clause| clause.anchor < clause.elements.len()));
            Element::AnyOrder(clauses)
        } else if self.eat("attr-dict") {
            Element::AttrDict { keyword: self.eat("-with-keyword") }
        } else if self.eat("prop-dict") {
            Element::PropDict
        } else if self.eat("successor") {
            self.successors += 1;
            Element::Successor(self.successors - 1)
        } else {
            self.reference()
        }
    }

    /// Items up to and including a `)`.
    fn separated<T>(&mut self, separator: &str, item: fn(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.eat(separator) {
            items.push(item(self));
        }
        self.expect(")");
        items
    }

    /// An element that names parts of the op.
    fn reference(&mut self) -> Element {
        if self.eat("type(") {
            let mut groups = self.separated(",", Self::groups);
            Element::Types(groups.remove(0))
        } else if self.eat("functional-type(") {
            let groups = self.separated(",", Self::groups);
            Element::FunctionalType(groups[0].clone(), groups[1].clone())
        } else if self.eat("qualified(") {
            match self.separated(",", Self::reference).remove(0) {
                Element::Prop { index, .. } => Element::Prop { index, qualified: true },
                other => other,
            }
        } else if self.eat("mixed(") {
            match self.separated(",", Self::reference).as_slice() {
                [Element::Operands(groups), Element::Prop { index, .. }] => {
                    Element::Mixed { group: groups.start, prop: *index }
                }
                _ => panic!("{}: `mixed` takes operands and a property", self.def.name),
            }
        } else if self.eat("custom<") {
            let name = self.word();
            self.expect(">(");
            let directive = self.def.directives.iter().find(|directive| directive.name == name);
            let directive = directive.unwrap_or_else(|| panic!("{}: no directive `{name}`", self.def.name));
            Element::Custom(directive, self.separated(",", Self::slot))
        } else if self.eat("operands") {
            Element::Operands(0..self.def.groups().operand_groups)
        } else {
            self.variable()
        }
    }

    fn variable(&mut self) -> Element {
        self.expect("$");
        let name = self.word();
        if let Some(index) = self.def.prop_index(name) {
            self.written_props |= 1 << index;
            Element::Prop { index, qualified: false }
        } else if let Some(index) = self.def.regions.iter().position(|region| *region == name) {
            Element::Region(index)
        } else {
            Element::Operands(self.group(name))
        }
    }

    fn slot(&mut self) -> Slot {
        let groups = &self.def.groups().groups;
        match self.reference() {
            Element::Operands(range) => Slot::Operands(groups[range.start].name),
            Element::Types(range) => Slot::Types(groups[range.start].name),
            Element::Prop { index, .. } => Slot::Prop(self.def.props[index].name),
            Element::Region(index) => Slot::Region(self.def.regions[index]),
            _ => panic!("{}: a directive takes operands, types, properties and regions", self.def.name),
        }
    }

    fn groups(&mut self) -> Range<usize> {
        let signature = self.def.groups();
        if self.eat("operands") {
            0..signature.operand_groups
        } else if self.eat("results") {
            signature.operand_groups..signature.groups.len()
        } else {
            self.expect("$");
            let name = self.word();
            self.group(name)
        }
    }

    fn group(&self, name: &str) -> Range<usize> {
        let index = self.def.groups().position(name).unwrap_or_else(|| panic!("{}: no `${name}`", self.def.name));
        index..index + 1
    }
}
