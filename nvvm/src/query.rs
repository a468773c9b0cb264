//! The questions that rows ask of an op.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Key, PropKind, PropValue};
use laneflow_ir::{Attr, OpRef, Result, Type, Value};

use crate::Argument;

pub(crate) const GENERIC: u32 = 0;
pub(crate) const GLOBAL: u32 = 1;
pub(crate) const SHARED: u32 = 3;
pub(crate) const CONSTANT: u32 = 4;
pub(crate) const LOCAL: u32 = 5;
pub(crate) const TENSOR: u32 = 6;
pub(crate) const CLUSTER: u32 = 7;

/// `text` where `holds`, and else nothing: an optional part of a name.
pub(crate) fn part(holds: bool, text: &str) -> &str {
    if holds { text } else { "" }
}

pub(crate) trait Query: Copy {
    /// A property that the row requires.
    fn required<T: PropValue>(self, key: Key<T>) -> Result<T>;
    /// Whether an operand group has anything in it.
    fn has(self, group: &str) -> bool;
    /// The operand of a group that has exactly one.
    fn one(self, group: &str) -> Value;
    /// An optional operand, or a number in its place.
    fn or(self, group: &str, number: i64, ty: Type) -> Argument;
    /// Whether a unit attribute is there, or a boolean is true.
    fn is_on(self, prop: &str) -> bool;
    /// An integer property, or 0.
    fn number(self, prop: &str) -> i64;
    /// The keyword of an enumeration, or its first.
    fn word(self, prop: &str) -> &'static str;
    /// The position of an enumeration's case, or 0.
    fn index(self, prop: &str) -> i64;
    /// The address space of a pointer operand, which must be one of these.
    fn space(self, group: &str, allowed: &[u32]) -> Result<u32>;
    /// Fails unless an operand is a vector of this length and element.
    fn expect_vector(self, group: &str, length: i64, element: Type) -> Result<()>;
    /// Fails unless the result is of this type.
    fn expect_result(self, ty: Type) -> Result<()>;
    /// The structure of `count` registers.
    fn registers(self, count: usize, ty: Type) -> Type;
}

impl Query for OpRef<'_> {
    fn required<T: PropValue>(self, key: Key<T>) -> Result<T> {
        self.get(key).ok_or_else(|| self.error(format_args!("needs `{}`", key.name())))
    }

    fn has(self, group: &str) -> bool {
        !self.group(group).is_empty()
    }

    fn one(self, group: &str) -> Value {
        self.group(group)[0]
    }

    fn or(self, group: &str, number: i64, ty: Type) -> Argument {
        self.group(group).first().map_or(Argument::Int(number, ty), |&value| Argument::Value(value))
    }

    fn is_on(self, prop: &str) -> bool {
        self.prop(prop).is_some_and(|attr| attr != Attr::FALSE)
    }

    fn number(self, prop: &str) -> i64 {
        self.int(prop).unwrap_or(0)
    }

    fn word(self, prop: &str) -> &'static str {
        let first = || match self.def().props[self.def().prop_index(prop)?].kind {
            PropKind::Enum(def) => def.cases().next(),
            _ => None,
        };
        self.case(prop).or_else(first).unwrap_or_default()
    }

    fn space(self, group: &str, allowed: &[u32]) -> Result<u32> {
        let space = llvm::address_space(self.cx, self.body.ty(self.one(group)));
        space.filter(|space| allowed.contains(space)).ok_or_else(|| {
            let types: Vec<_> =
                allowed.iter().map(|&space| self.cx.type_text(llvm::ptr_type(self.cx, space))).collect();
            self.error(format_args!("needs `{group}` to be of type {}", types.join(" or ")))
        })
    }

    fn index(self, prop: &str) -> i64 {
        self.enum_value(prop).unwrap_or(0) as i64
    }

    fn expect_vector(self, group: &str, length: i64, element: Type) -> Result<()> {
        let wanted = self.cx.vector_type(&[length], element);
        let fits = self.body.ty(self.one(group)) == wanted;
        self.ensure(fits, format_args!("needs `{group}` to be of type {}", self.cx.type_text(wanted)))
    }

    fn expect_result(self, ty: Type) -> Result<()> {
        let fits = self.results().map(|result| self.body.ty(result)).eq([ty]);
        if fits { Ok(()) } else { Err(self.error(format_args!("needs a result of type {}", self.cx.type_text(ty)))) }
    }

    fn registers(self, count: usize, ty: Type) -> Type {
        llvm::struct_type(self.cx, &vec![ty; count])
    }
}
