//! The attributes that belong to an op, and enumerations.

use crate::{Attr, AttrKind, Context, Type};

/// How an enumeration is written in the generic form.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum EnumSpelling {
    /// As an integer of this type. The custom form is the keyword.
    Integer(Type),
    /// `#dialect.mnemonic<keyword>`. The custom form is `<keyword>`.
    Angled(&'static str, &'static str),
    /// `#dialect<mnemonic keyword>`. The custom form is the keyword.
    Bare(&'static str, &'static str),
}

/// A set of keywords. Declare it as a static: it is compared by address.
#[derive(Debug)]
pub struct EnumDef {
    pub(crate) spelling: EnumSpelling,
    cases: &'static [&'static str],
    /// What stands between flags; `None` if exactly one case holds.
    pub(crate) separator: Option<&'static str>,
    all: Option<&'static str>,
    /// Whether an optional property is left out when its value is 0.
    zero_is_default: bool,
}

impl EnumDef {
    /// Exactly one case holds, and its value is its position. Mark a gap with an empty string.
    pub const fn new(spelling: EnumSpelling, cases: &'static [&'static str]) -> Self {
        Self { spelling, cases, separator: None, all: None, zero_is_default: false }
    }

    /// Any set of the cases holds, and case `i` is bit `i`. The empty set is `none`.
    pub const fn flags(self, separator: &'static str) -> Self {
        Self { separator: Some(separator), zero_is_default: true, ..self }
    }

    /// Makes the first case the one that an optional property has when it is left out.
    pub const fn first_is_default(self) -> Self {
        Self { zero_is_default: true, ..self }
    }

    /// Names the set of all flags.
    pub const fn all(self, name: &'static str) -> Self {
        Self { all: Some(name), ..self }
    }

    /// The keywords.
    pub fn cases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.cases.iter().copied().filter(|case| !case.is_empty())
    }

    fn all_bits(&self) -> u64 {
        (1 << self.cases.len()) - 1
    }

    /// The value of a keyword.
    pub fn value(&self, keyword: &str) -> Option<u64> {
        let position = self.cases.iter().position(|case| *case == keyword && !case.is_empty());
        match (self.separator, position) {
            (None, position) => position.map(|position| position as u64),
            (Some(_), Some(position)) => Some(1 << position),
            (Some(_), None) if keyword == "none" => Some(0),
            (Some(_), None) => (self.all == Some(keyword)).then(|| self.all_bits()),
        }
    }

    /// The keyword of a value, where exactly one case holds.
    pub fn keyword(&self, value: u64) -> Option<&'static str> {
        self.cases.get(value as usize).copied().filter(|case| !case.is_empty())
    }

    /// The attribute for a value.
    pub fn attr(&'static self, cx: &Context, value: u64) -> Attr {
        match self.spelling {
            EnumSpelling::Integer(ty) => cx.int_attr(value.into(), ty),
            _ => cx.attr(AttrKind::Enum(self, value)),
        }
    }

    /// The attribute for a keyword.
    ///
    /// # Panics
    /// If the enumeration has no such keyword.
    pub fn case(&'static self, cx: &Context, keyword: &str) -> Attr {
        self.attr(cx, self.value(keyword).unwrap_or_else(|| panic!("no case `{keyword}` in {:?}", self.cases)))
    }

    /// The value of an attribute of this enumeration.
    pub fn read(&self, cx: &Context, attr: Attr) -> Option<u64> {
        let value = match (&cx[attr], self.spelling) {
            (AttrKind::Enum(def, value), _) if *def == self => *value,
            (AttrKind::Int(value, ty), EnumSpelling::Integer(wanted)) if *ty == wanted => (*value).try_into().ok()?,
            _ => return None,
        };
        let valid = if self.separator.is_some() { value <= self.all_bits() } else { self.keyword(value).is_some() };
        valid.then_some(value)
    }

    /// Writes the keyword, or the set of flags.
    pub fn write(&self, value: u64, out: &mut String) {
        match (self.separator, self.all) {
            (None, _) => out.push_str(self.keyword(value).unwrap_or("")),
            _ if value == 0 => out.push_str("none"),
            (_, Some(all)) if value == self.all_bits() => out.push_str(all),
            (Some(separator), _) => {
                let set = self.cases.iter().enumerate().filter(|(bit, _)| value >> bit & 1 == 1);
                out.push_str(&set.map(|(_, case)| *case).collect::<Vec<_>>().join(separator));
            }
        }
    }
}

impl PartialEq for EnumDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for EnumDef {}

impl std::hash::Hash for EnumDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// What a property holds, and so how the custom form writes it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PropKind {
    /// Any attribute, in full.
    Any,
    /// Present or not.
    Unit,
    /// An integer of this type, written without it.
    Int(Type),
    /// A string.
    Str,
    /// The string that names a symbol, written `@name`.
    SymbolName,
    /// A reference to a symbol.
    SymbolRef,
    /// A type.
    Type,
    /// A dense array of integers of this type, written `[1, 2]`.
    Ints(Type),
    /// An array of attributes.
    Array,
    /// A case or a set of flags.
    Enum(&'static EnumDef),
    /// A dialect's attribute with this name, such as `#xegpu.layout`, written without it.
    Custom(&'static str),
}

/// One attribute that belongs to an op.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prop {
    /// Its name in the generic form.
    pub name: &'static str,
    /// What it holds.
    pub kind: PropKind,
    /// Whether an op without it is invalid.
    pub required: bool,
    default: Option<&'static str>,
    pub(crate) in_dictionary: bool,
    pub(crate) is_native: bool,
}

macro_rules! prop_constructors {
    ($($function:ident($($parameter:ident: $ty:ty)?) $kind:ident;)*) => {$(
        #[doc = concat!("A required [`PropKind::", stringify!($kind), "`].")]
        pub const fn $function(name: &'static str $(, $parameter: $ty)?) -> Self {
            Self { name, kind: PropKind::$kind $(($parameter))?, required: true, default: None, in_dictionary: false, is_native: false }
        }
    )*};
}

impl Prop {
    prop_constructors! {
        any() Any; int(ty: Type) Int; string() Str; symbol_name() SymbolName; symbol_ref() SymbolRef; ty() Type;
        ints(element: Type) Ints; array() Array; case(def: &'static EnumDef) Enum; custom(attr: &'static str) Custom;
    }

    /// A property that is present or not.
    pub const fn unit(name: &'static str) -> Self {
        Self { kind: PropKind::Unit, ..Self::any(name).optional() }
    }

    /// Lets an op go without it. An optional set of flags is left out when it is empty.
    pub const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    /// Lets an op go without it, which means the attribute that prints as `default`. That one is dropped when it is read.
    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self.optional() }
    }

    /// Lets an op go without it, and keeps it even as an empty set of flags.
    pub(crate) const fn kept_if_empty(self) -> Self {
        // No attribute prints as this.
        self.or("")
    }

    /// Makes the generic form write it in `{...}`, for what MLIR does not keep among the op's properties.
    pub const fn in_dictionary(self) -> Self {
        Self { in_dictionary: true, ..self }
    }

    /// For an enumeration that MLIR does not store as an attribute: only `<{...}>` gives it, as any integer.
    pub(crate) const fn native(self) -> Self {
        Self { is_native: true, ..self }
    }

    /// `attr`, or `None` if it says the same as leaving the property out.
    pub(crate) fn unless_default(&self, cx: &Context, attr: Attr) -> Option<Attr> {
        let is_default = matches!(self.kind, PropKind::Enum(def)
            if !self.required && self.default.is_none() && def.zero_is_default && def.read(cx, attr) == Some(0));
        (!is_default && self.default.is_none_or(|text| text != cx.attr_text(attr))).then_some(attr)
    }

    /// What the property should hold, if `attr` is something else.
    #[inline]
    pub(crate) fn mismatch(&self, cx: &Context, attr: Attr) -> Option<String> {
        Some(match (self.kind, &cx[attr]) {
            (PropKind::Any, _)
            | (PropKind::Unit, AttrKind::Unit)
            | (PropKind::Str, AttrKind::Str(_) | AttrKind::Bytes(_))
            | (PropKind::SymbolName, AttrKind::Str(_))
            | (PropKind::SymbolRef, AttrKind::SymbolRef(_))
            | (PropKind::Type, AttrKind::Type(_))
            | (PropKind::Array, AttrKind::Array(_)) => return None,
            (PropKind::Int(wanted), AttrKind::Int(_, ty)) | (PropKind::Ints(wanted), AttrKind::DenseArray(_, ty))
                if *ty == wanted =>
            {
                return None;
            }
            (PropKind::Enum(def), _) if def.read(cx, attr).is_some() => return None,
            (PropKind::Custom(name), AttrKind::Custom(value)) if value.name() == name => return None,
            (PropKind::Custom(name), _) if cx.attr_text(attr).starts_with(name) => return None,
            (PropKind::Unit, _) => "a unit attribute".into(),
            (PropKind::Int(ty), _) => format!("an integer of type {}", cx.type_text(ty)),
            (PropKind::Str | PropKind::SymbolName, _) => "a string".into(),
            (PropKind::SymbolRef, _) => "a symbol reference".into(),
            (PropKind::Type, _) => "a type".into(),
            (PropKind::Ints(ty), _) => format!("an `array<{}: ...>`", cx.type_text(ty)),
            (PropKind::Array, _) => "an array".into(),
            (PropKind::Enum(def), _) => format!("one of {}", def.cases().collect::<Vec<_>>().join(", ")),
            (PropKind::Custom(name), _) => format!("a `{name}`"),
        })
    }
}
