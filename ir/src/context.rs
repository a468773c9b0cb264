//! What all modules of one compilation share.

use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use rustc_hash::FxHashMap;

use crate::intern::Interner;
use crate::row::EnumDef;
use crate::source::Sources;
use crate::text::Parser;
use crate::{Attr, AttrKind, Module, OpDef, OpRef, Result, Type, TypeKind};

/// How to read one of a dialect's types or attributes.
pub struct Syntax<T> {
    /// The name after the dialect's, such as `ptr` in `!llvm.ptr`.
    pub mnemonic: &'static str,
    /// Reads what follows the name.
    pub parse: fn(&mut Parser<'_>) -> Result<T>,
}

/// Checks an entry of an op's dictionary, given its name and its value.
type VerifyAttributeFn = fn(OpRef<'_>, &str, Attr) -> Result<()>;

/// A named set of ops, types and attributes. Types and attributes that it does not list are kept as text.
pub struct Dialect {
    pub(crate) name: &'static str,
    pub(crate) ops: &'static [&'static [&'static OpDef]],
    pub(crate) enums: &'static [&'static EnumDef],
    pub(crate) types: &'static [Syntax<Type>],
    pub(crate) attrs: &'static [Syntax<Attr>],
    pub(crate) kept_as_attributes: &'static str,
    pub(crate) verify_attribute: Option<VerifyAttributeFn>,
    pub(crate) verify: Option<fn(&Context, &Module) -> Result<()>>,
}

impl Dialect {
    /// A dialect with these tables of ops, each made by [`ops!`](crate::ops).
    pub const fn new(name: &'static str, ops: &'static [&'static [&'static OpDef]]) -> Self {
        Self {
            name,
            ops,
            enums: &[],
            types: &[],
            attrs: &[],
            kept_as_attributes: "",
            verify_attribute: None,
            verify: None,
        }
    }

    /// Adds the enumerations that are written as attributes of this dialect.
    pub const fn enums(self, enums: &'static [&'static EnumDef]) -> Self {
        Self { enums, ..self }
    }

    /// Adds types.
    pub const fn types(self, types: &'static [Syntax<Type>]) -> Self {
        Self { types, ..self }
    }

    /// Adds attributes.
    pub const fn attrs(self, attrs: &'static [Syntax<Attr>]) -> Self {
        Self { attrs, ..self }
    }

    /// Names, with spaces between them, the properties of MLIR's that rows may leave among an op's attributes.
    pub(crate) const fn keeps_as_attributes(self, kept_as_attributes: &'static str) -> Self {
        Self { kept_as_attributes, ..self }
    }

    /// Adds a check of the attributes whose names have this dialect's prefix, whatever op carries them.
    pub const fn verify_attribute(self, verify: VerifyAttributeFn) -> Self {
        Self { verify_attribute: Some(verify), ..self }
    }

    /// Adds a check of what no op can see from its own body, such as the module that it stands in. It runs once every
    /// op has passed its other checks.
    pub const fn verify(self, verify: fn(&Context, &Module) -> Result<()>) -> Self {
        Self { verify: Some(verify), ..self }
    }

    /// The prefix of the dialect's ops.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every op of the dialect.
    pub fn ops(&self) -> impl Iterator<Item = &'static OpDef> + use<> {
        self.ops.iter().copied().flatten().copied()
    }
}

/// Interned types, attributes and names, source text, and the known dialects.
///
/// Index it with a [`Type`], [`Attr`] or [`Name`](crate::Name) to see what the id stands for.
pub struct Context {
    pub(crate) types: Interner<TypeKind>,
    pub(crate) attrs: Interner<AttrKind>,
    pub(crate) names: Interner<Box<str>>,
    pub(crate) sources: Sources,
    /// Above the number of every `distinct` attribute.
    pub(crate) unused_distinct: AtomicU64,
    /// Until this is set, the printer need not search ops for [`Metadata`](crate::Metadata).
    pub(crate) has_metadata: OnceLock<()>,
    /// Until this is set, no op has an unknown property.
    pub(crate) has_unknown_properties: OnceLock<()>,
    dialects: Vec<&'static Dialect>,
    ops: FxHashMap<&'static str, &'static OpDef>,
    extensions: Vec<Box<dyn Any + Send + Sync>>,
}

impl Context {
    /// A context that knows no dialect.
    pub(crate) fn empty() -> Self {
        let cx = Self {
            types: Interner::new(),
            attrs: Interner::new(),
            names: Interner::new(),
            sources: Sources::default(),
            unused_distinct: AtomicU64::new(0),
            has_metadata: OnceLock::new(),
            has_unknown_properties: OnceLock::new(),
            dialects: Vec::new(),
            ops: FxHashMap::default(),
            extensions: Vec::new(),
        };
        cx.intern_constant_types();
        cx.intern_constant_attrs();
        cx
    }

    /// Makes a dialect known. A second dialect of the same name adds to the first.
    pub fn register(&mut self, dialect: &'static Dialect) {
        if !self.dialects.iter().any(|known| std::ptr::eq(*known, dialect)) {
            self.dialects.push(dialect);
            self.ops.extend(dialect.ops().map(|def| (def.name, def)));
        }
    }

    /// What another crate keeps here for its passes, such as the known targets. A context has one of each type.
    pub fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions.iter().find_map(|extension| extension.downcast_ref())
    }

    /// The [extension](Self::extension) of this type, which starts as its default.
    pub fn extension_mut<T: Any + Send + Sync + Default>(&mut self) -> &mut T {
        if self.extension::<T>().is_none() {
            self.extensions.push(Box::new(T::default()));
        }
        self.extensions.iter_mut().find_map(|extension| extension.downcast_mut()).expect("it was just added")
    }

    /// The known dialects, in the order of registration.
    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    /// The row of the op with this full name.
    #[inline]
    pub fn op_def(&self, name: &str) -> Option<&'static OpDef> {
        self.ops.get(name).copied()
    }
}
