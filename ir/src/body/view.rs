//! An op together with what is needed to read it.

use super::{Body, Op, Value};
use crate::dialects::builtin;
use crate::row::{Effects, PropKind, Traits};
use crate::{Attr, Context, Diagnostic, Loc, OpDef, Result, Shape, Type};

/// An op, its body and its context.
#[derive(Clone, Copy)]
pub struct OpRef<'a> {
    /// The context.
    pub cx: &'a Context,
    /// The body that holds the op.
    pub body: &'a Body,
    /// The op.
    pub id: Op,
}

impl Body {
    /// A view of one op.
    #[inline]
    pub fn op<'a>(&'a self, cx: &'a Context, id: Op) -> OpRef<'a> {
        OpRef { cx, body: self, id }
    }
}

impl<'a> OpRef<'a> {
    /// The op's row.
    #[inline]
    pub fn def(self) -> &'static OpDef {
        self.body.def(self.id)
    }

    /// Whether the op is of this row.
    #[inline]
    pub fn is(self, def: &OpDef) -> bool {
        self.def() == def
    }

    /// The full name, also of an op that no dialect declares.
    pub fn name(self) -> &'a str {
        let written = if self.is(&builtin::UNREGISTERED) { self.text(builtin::Unregistered::name) } else { None };
        written.unwrap_or(self.def().name)
    }

    /// Where the op came from.
    #[inline]
    pub fn loc(self) -> Loc {
        self.body.loc(self.id)
    }

    /// All operands.
    #[inline]
    pub fn operands(self) -> &'a [Value] {
        self.body.operands(self.id)
    }

    /// Operand `index`.
    #[inline]
    pub fn operand(self, index: usize) -> Value {
        self.operands()[index]
    }

    /// The type of operand `index`.
    #[inline]
    pub fn operand_type(self, index: usize) -> Type {
        self.body.ty(self.operand(index))
    }

    /// The operand group with this name; empty if the row has none.
    #[inline]
    pub fn group(self, name: &str) -> &'a [Value] {
        self.body.group(self.id, name)
    }

    /// All results.
    #[inline]
    pub fn results(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        self.body.results(self.id)
    }

    /// The first result.
    #[inline]
    pub fn result(self) -> Value {
        self.body.result(self.id, 0)
    }

    /// The type of the first result.
    #[inline]
    pub fn result_type(self) -> Type {
        self.body.ty(self.result())
    }

    /// The op whose region holds this one.
    pub fn parent(self) -> Option<Self> {
        self.body.parent(self.id).map(|id| Self { id, ..self })
    }

    /// The op that defines a value of this op's body; `None` for the argument of a block.
    #[inline]
    pub fn definition(self, value: Value) -> Option<Self> {
        self.body.defining_op(value).map(|id| Self { id, ..self })
    }

    /// A property, by the name that the text gives it. A pass reads it by its [key](Self::get) or its
    /// [family](crate::row::family).
    #[inline]
    pub fn prop(self, name: &str) -> Option<Attr> {
        self.body.prop(self.id, name)
    }

    /// A property, or else an entry of the op's dictionary.
    #[inline]
    pub fn attr(self, name: &str) -> Option<Attr> {
        self.prop(name).or_else(|| self.cx.entry(self.body.attrs(self.id), name))
    }

    /// An integer attribute.
    pub fn int(self, name: &str) -> Option<i64> {
        self.cx.as_int(self.attr(name)?)
    }

    /// An attribute that is a list of integers.
    pub fn ints(self, name: &str) -> Option<Shape> {
        self.cx.as_ints(self.attr(name)?)
    }

    /// An attribute that is a string or a symbol.
    pub fn str(self, name: &str) -> Option<&'a str> {
        self.cx.as_str(self.attr(name)?)
    }

    /// An attribute that is a type.
    pub fn type_prop(self, name: &str) -> Option<Type> {
        self.cx.as_type(self.attr(name)?)
    }

    #[inline]
    fn enumeration(self, name: &str) -> Option<(&'static crate::row::EnumDef, u64)> {
        let index = self.def().prop_index(name)?;
        let PropKind::Enum(def) = self.def().props[index].kind else { return None };
        Some((def, def.read(self.cx, self.body.props(self.id)[index]?)?))
    }

    /// The value of a property that is an enumeration.
    #[inline]
    pub fn enum_value(self, name: &str) -> Option<u64> {
        self.enumeration(name).map(|(_, value)| value)
    }

    /// The keyword of a property that is an enumeration.
    pub fn case(self, name: &str) -> Option<&'static str> {
        self.enumeration(name).and_then(|(def, value)| def.keyword(value))
    }

    /// Whether a property that is a set of flags, such as `overflowFlags` or `fastmath`, has this one.
    pub fn has_flag(self, name: &str, flag: &str) -> bool {
        self.enumeration(name).is_some_and(|(def, value)| def.value(flag).is_some_and(|bits| value & bits == bits))
    }

    /// The entries of a `mixed` list: a number, or the operand that stands in its place.
    pub fn mixed(self, group: &str, prop: &str) -> crate::row::MixedList {
        crate::row::join_mixed(self.group(group), &self.ints(prop).unwrap_or_default())
    }

    /// What the op, with the ops inside it, may do to memory.
    pub fn effects(self) -> Effects {
        let own = self.own_effects();
        if !self.def().has(Traits::RECURSIVE_EFFECTS) {
            return own;
        }
        self.body.walk_within(self.id).fold(own, |all, inner| all | self.body.op(self.cx, inner).own_effects())
    }

    /// What the op itself may do to memory.
    #[inline]
    pub fn own_effects(self) -> Effects {
        self.def().refine_effects.map_or(self.def().effects, |refine| refine(self))
    }

    /// Whether the op itself must run even if nothing uses its results. No load moves across such an op.
    #[inline]
    pub fn has_side_effect(self) -> bool {
        self.own_effects().intersects(Effects::WRITE | Effects::FREE)
    }

    /// Whether lanes execute the op together, so that it never moves across control flow.
    #[inline]
    pub fn is_convergent(self) -> bool {
        self.def().has(Traits::CONVERGENT)
    }

    /// An error at this op that starts with its name.
    pub fn error(self, complaint: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(self.loc(), format!("`{}` {complaint}", self.name()))
    }

    /// An [error](Self::error) unless `holds`.
    #[inline]
    pub fn ensure(self, holds: bool, complaint: impl std::fmt::Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(complaint)) }
    }
}
