//! Types and attributes that a dialect defines as Rust values.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::{Attr, AttrKind, Context, Type};

/// The data of a dialect's own type or attribute.
pub trait Custom: Any + Debug + Send + Sync {
    /// The name with its sigil, such as `!llvm.ptr` or `#xegpu.layout`.
    fn name(&self) -> &'static str;

    /// Writes what follows the name, usually `<...>`.
    fn print(&self, cx: &Context, out: &mut String);

    /// The shape and element type, for a type that has them.
    fn shaped(&self) -> Option<(&[i64], Type)> {
        None
    }

    /// For an attribute that is a node of a graph of metadata.
    fn metadata(&self) -> Option<&dyn Metadata> {
        None
    }
}

/// A node of a graph of attributes, such as debug information.
///
/// Written out in place, a graph can grow exponentially. So the printer defines each node once, as an alias.
pub trait Metadata {
    /// What its aliases are named after; `None` if it must be written in place.
    fn alias_stem(&self) -> Option<&'static str>;

    /// The attributes that it holds.
    fn children(&self) -> Vec<Attr>;

    /// Writes what follows the name, and each of its children with `child`.
    fn print_with(&self, cx: &Context, out: &mut String, child: &dyn Fn(&mut String, Attr));
}

impl Context {
    /// An attribute's name and its node, if it is [`Metadata`].
    pub(crate) fn as_metadata(&self, attr: Attr) -> Option<(&'static str, &dyn Metadata)> {
        let AttrKind::Custom(value) = &self[attr] else { return None };
        Some((value.name(), value.metadata()?))
    }
}

/// A [`Custom`] value of any Rust type, compared by content.
#[derive(Clone, Debug)]
pub struct CustomValue {
    value: Arc<dyn Custom>,
    hash: u64,
    equals: fn(&CustomValue, &CustomValue) -> bool,
}

impl CustomValue {
    pub(crate) fn new<T: Custom + Hash + Eq>(value: T) -> Self {
        let hash = FxBuildHasher.hash_one((value.name(), &value));
        Self { value: Arc::new(value), hash, equals: |a, b| a.downcast::<T>() == b.downcast::<T>() }
    }

    /// The value, if it is a `T`.
    pub fn downcast<T: Custom>(&self) -> Option<&T> {
        (&*self.value as &dyn Any).downcast_ref()
    }
}

impl std::ops::Deref for CustomValue {
    type Target = dyn Custom;

    fn deref(&self) -> &Self::Target {
        &*self.value
    }
}

impl PartialEq for CustomValue {
    fn eq(&self, other: &Self) -> bool {
        (self.equals)(self, other)
    }
}

impl Eq for CustomValue {}

impl Hash for CustomValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}
