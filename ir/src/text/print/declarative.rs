//! Writing an op by its row's declarative syntax, spaced as MLIR spaces it.

use std::ops::Range;

use super::Printer;
use super::op::{attrs_and_props, props};
use crate::row::Slot;
use crate::row::format::{Clause, Element};
use crate::{OpRef, Value};

/// What was written last, which decides whether a space comes next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Spacing {
    #[default]
    Word,
    Punctuation,
    /// An opening bracket, or a demand for no space.
    Glued,
}

/// The positions, among the operands or the results, of some groups of the signature.
#[inline]
fn positions(op: OpRef<'_>, groups: &Range<usize>) -> Range<usize> {
    let signature = op.def().groups();
    if signature.is_fixed {
        let before = if groups.start < signature.operand_groups { 0 } else { signature.operand_groups };
        return groups.start - before..groups.end - before;
    }
    match groups.len() {
        0 => 0..0,
        1 => op.body.group_range(op.id, groups.start),
        _ => op.body.group_range(op.id, groups.start).start..op.body.group_range(op.id, groups.end - 1).end,
    }
}

/// The operands or results in some groups of the signature.
#[inline]
fn values_in(op: OpRef<'_>, groups: &Range<usize>) -> impl Iterator<Item = Value> {
    let is_result = groups.start >= op.def().groups().operand_groups;
    positions(op, groups).map(move |at| if is_result { op.body.result(op.id, at) } else { op.operand(at) })
}

fn has_content(op: OpRef<'_>, element: &Element) -> bool {
    let has_blocks = |index: usize| op.body.region_entry(op.id, index).is_some();
    match element {
        Element::Operands(groups) | Element::Types(groups) => !positions(op, groups).is_empty(),
        Element::Prop { index, .. } | Element::Mixed { prop: index, .. } => op.body.props(op.id)[*index].is_some(),
        Element::Region(index) => has_blocks(*index),
        Element::Custom(_, slots) => slots.iter().any(|slot| match *slot {
            Slot::Prop(name) => op.prop(name).is_some(),
            Slot::Region(name) => op.def().regions.iter().position(|region| *region == name).is_some_and(has_blocks),
            Slot::Operands(name) | Slot::Types(name) => {
                op.def().groups().position(name).is_some_and(|group| !op.body.group_range(op.id, group).is_empty())
            }
        }),
        _ => true,
    }
}

impl Printer<'_> {
    pub(super) fn declarative_op(&mut self, op: OpRef<'_>) {
        let format = op.def().format();
        self.spacing = Spacing::Word;
        self.elements(op, &format.elements, &mut { format.written_props });
    }

    #[inline]
    fn space(&mut self) -> &mut Self {
        if std::mem::take(&mut self.spacing) != Spacing::Glued {
            self.out.push(' ');
        }
        self
    }

    #[inline]
    fn literal(&mut self, token: &str) {
        let first = token.as_bytes()[0];
        let opens = matches!(first, b'<' | b'(' | b'[' | b'{');
        let closes = matches!(first, b'>' | b')' | b']' | b'}' | b',');
        if !(closes || opens && self.spacing == Spacing::Word) {
            self.space();
        }
        if token.len() == 1 {
            self.out.push(first.into())
        } else {
            self.out.push_str(token)
        }
        self.spacing = match first {
            _ if opens => Spacing::Glued,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Spacing::Word,
            _ => Spacing::Punctuation,
        };
    }

    /// Bit `i` of `written` is set once property `i` needs no place in a dictionary.
    fn elements(&mut self, op: OpRef<'_>, elements: &[Element], written: &mut u64) {
        let def = op.def();
        let body = op.body;
        let is_present = |clause: &Clause| has_content(op, &clause.elements[clause.anchor]);
        for element in elements {
            match element {
                Element::Literal(token) => self.literal(token),
                Element::Glue => self.spacing = Spacing::Glued,
                Element::Space => self.text(" ").spacing = Spacing::Glued,
                Element::Operands(groups) => {
                    for (position, &value) in op.operands()[positions(op, groups)].iter().enumerate() {
                        if position == 0 { self.space() } else { self.text(", ") }.value(value);
                    }
                }
                Element::Types(groups) => {
                    for (position, value) in values_in(op, groups).enumerate() {
                        if position == 0 { self.space() } else { self.text(", ") }.ty(body.ty(value));
                    }
                }
                Element::FunctionalType(inputs, results) => {
                    let [inputs, results] = [inputs, results].map(|groups| body.types(values_in(op, groups)));
                    self.space().function_type(&inputs, &results);
                }
                Element::Prop { index, qualified } => match body.props(op.id)[*index] {
                    Some(attr) if *qualified => drop(self.space().attr(attr)),
                    Some(attr) if attr != crate::Attr::UNIT => drop(self.space().prop(def.props[*index].kind, attr)),
                    _ => {}
                },
                Element::Region(index) => self.region(body.regions(op.id)[*index]).spacing = Spacing::Word,
                Element::Successor(index) => {
                    body.successors(op.id).skip(*index).take(1).for_each(|to| _ = self.space().successor(to))
                }
                Element::AttrDict { keyword } => {
                    self.remaining_attrs(op, *written, if *keyword { " attributes " } else { " " })
                }
                Element::PropDict => {
                    self.entries(" <", props(op, |index| *written >> index & 1 == 0), ">");
                    *written = u64::MAX;
                }
                Element::Mixed { group, prop } => {
                    if self.spacing == Spacing::Punctuation {
                        self.text(" ");
                    }
                    self.mixed_list(op, def.groups().groups[*group].name, def.props[*prop].name).spacing =
                        Spacing::Word;
                }
                Element::Custom(directive, slots) => {
                    (directive.print)(self, op, slots);
                    self.spacing = Spacing::Word;
                }
                Element::Optional(clause, otherwise) => {
                    let chosen = if is_present(clause) { &clause.elements } else { otherwise };
                    if !chosen.is_empty() {
                        self.elements(op, chosen, written);
                    }
                }
                Element::AnyOrder(clauses) => {
                    clauses
                        .iter()
                        .filter(|clause| is_present(clause))
                        .for_each(|clause| self.elements(op, &clause.elements, written));
                }
            }
        }
    }

    #[inline]
    fn remaining_attrs(&mut self, op: OpRef<'_>, written: u64, open: &str) {
        let is_left = |index: usize| written >> index & 1 == 0;
        let has_props = op.body.props(op.id).iter().enumerate().any(|(index, prop)| prop.is_some() && is_left(index));
        if has_props {
            self.entries(open, attrs_and_props(op, is_left), "");
        } else if let Some(attrs) = op.body.attrs(op.id) {
            self.text(open).attr(attrs);
        }
    }
}
