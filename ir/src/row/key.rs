//! Typed names of properties and attributes.

use std::marker::PhantomData;

use super::{Prop, PropKind, PropValue};
use crate::{Attr, Body, Context, NewOp, Op, OpRef};

/// Names a property whose value is a `T`, on whatever op has a property of that name.
///
/// A [family](super::family) has one for each of its properties, and [`keys`](crate::dialects::keys) has those that many
/// dialects share.
pub struct Key<T> {
    prop: Prop,
    may_be_attribute: bool,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> Key<T> {
    /// The key of a property.
    pub const fn new(prop: Prop) -> Self {
        Self { prop, may_be_attribute: false, value: PhantomData }
    }

    /// The key of an entry in an op's dictionary, or of the property if its row has one of that name.
    pub const fn attribute(prop: Prop) -> Self {
        Self { prop, may_be_attribute: true, value: PhantomData }
    }

    /// The declaration, for a row.
    pub const fn prop(self) -> Prop {
        self.prop
    }

    /// How the text spells it.
    pub const fn name(self) -> &'static str {
        self.prop.name
    }
}

impl<'a> OpRef<'a> {
    /// The attribute under a key, and the kind that this op gives it.
    #[inline]
    fn find<T>(self, key: Key<T>) -> Option<(Attr, PropKind)> {
        let def = self.def();
        if let Some(index) = def.prop_index(key.name())
            && let Some(attr) = self.body.props(self.id)[index]
        {
            return Some((attr, def.props[index].kind));
        }
        let dictionary = self.body.attrs(self.id).filter(|_| key.may_be_attribute)?;
        Some((self.cx.entry(Some(dictionary), key.name())?, key.prop.kind))
    }

    /// The value under a key. `None` if the op has none, or one of another type.
    #[inline]
    pub fn get<T: PropValue>(self, key: Key<T>) -> Option<T> {
        let (attr, kind) = self.find(key)?;
        T::from_attr(self.cx, kind, attr)
    }

    /// Whether the op has anything under a key.
    #[inline]
    pub fn is_set<T>(self, key: Key<T>) -> bool {
        self.find(key).is_some()
    }

    /// The attribute under a key, whatever it is.
    #[inline]
    pub fn get_attr<T>(self, key: Key<T>) -> Option<Attr> {
        self.find(key).map(|(attr, _)| attr)
    }

    /// The string or the symbol under a key.
    #[inline]
    pub fn text<T>(self, key: Key<T>) -> Option<&'a str> {
        self.cx.as_str(self.get_attr(key)?)
    }
}

impl Body {
    /// Sets or clears what an op has under a key. It goes in the op's dictionary if its row has no such property.
    pub fn set<T: PropValue>(&mut self, cx: &Context, op: Op, key: Key<T>, value: impl Into<Option<T>>) {
        let def = self.def(op);
        let value = value.into();
        match def.prop_index(key.name()) {
            Some(index) => self.set_prop(op, key.name(), value.and_then(|value| def.props[index].encode(cx, &value))),
            None => {
                let attr = value.map(|value| value.to_attr(cx, key.prop.kind));
                self.set_attrs(op, cx.with_entry(self.attrs(op), key.name(), attr));
            }
        }
    }
}

impl NewOp {
    /// Sets or clears what the op has under a key, as [`Body::set`] does.
    pub fn with<T: PropValue>(mut self, cx: &Context, key: Key<T>, value: impl Into<Option<T>>) -> Self {
        let value = value.into();
        match self.def.prop_index(key.name()) {
            Some(index) => self.props[index] = value.and_then(|value| self.def.props[index].encode(cx, &value)),
            None => {
                let attr = value.map(|value| value.to_attr(cx, key.prop.kind));
                self.attrs = cx.with_entry(self.attrs, key.name(), attr);
            }
        }
        self
    }
}
