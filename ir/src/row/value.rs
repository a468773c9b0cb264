//! The Rust types that properties are read and written as.

use std::fmt;
use std::marker::PhantomData;

use super::{Prop, PropKind};
use crate::{Attr, AttrKind, Context, Name, Shape, Type};

/// What a property can be read and written as.
///
/// | Type | For |
/// |---|---|
/// | [`Attr`] | any property |
/// | `i64`, `bool` | [`PropKind::Int`] |
/// | [`Shape`] | [`PropKind::Ints`], or an array of integers |
/// | [`Type`] | [`PropKind::Type`] |
/// | [`Name`] | [`PropKind::SymbolName`] |
/// | an enum from [`keywords!`](crate::keywords), or [`Flags`] of one | [`PropKind::Enum`] |
/// | `()` | [`PropKind::Unit`] |
pub trait PropValue: Sized {
    /// What an attribute of this kind says; `None` if it is something else.
    fn from_attr(cx: &Context, kind: PropKind, attr: Attr) -> Option<Self>;

    /// The attribute of this kind. If the kind cannot say the value, it is one that the verifier refuses.
    fn to_attr(&self, cx: &Context, kind: PropKind) -> Attr;
}

impl Prop {
    /// The attribute for a value, or `None` if the value is what leaving the property out means.
    #[inline]
    pub(crate) fn encode(&self, cx: &Context, value: &impl PropValue) -> Option<Attr> {
        self.unless_default(cx, value.to_attr(cx, self.kind))
    }
}

impl PropValue for Attr {
    #[inline]
    fn from_attr(_: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        Some(attr)
    }

    #[inline]
    fn to_attr(&self, _: &Context, _: PropKind) -> Attr {
        *self
    }
}

impl PropValue for () {
    #[inline]
    fn from_attr(_: &Context, _: PropKind, _: Attr) -> Option<Self> {
        Some(())
    }

    #[inline]
    fn to_attr(&self, _: &Context, _: PropKind) -> Attr {
        Attr::UNIT
    }
}

impl PropValue for i64 {
    #[inline]
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        cx.as_int(attr)
    }

    fn to_attr(&self, cx: &Context, kind: PropKind) -> Attr {
        let ty = match kind {
            PropKind::Int(ty) if fits(cx, *self, ty) => ty,
            _ => Type::I64,
        };
        cx.int_attr((*self).into(), ty)
    }
}

/// Whether a signless type holds a number, as signed or as unsigned.
fn fits(cx: &Context, number: i64, ty: Type) -> bool {
    let width = cx.int_width(ty).unwrap_or(i64::BITS).clamp(1, i64::BITS);
    (-(1_i128 << (width - 1))..1 << width).contains(&i128::from(number))
}

impl PropValue for bool {
    #[inline]
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        cx.as_int(attr).map(|number| number != 0)
    }

    #[inline]
    fn to_attr(&self, _: &Context, _: PropKind) -> Attr {
        if *self { Attr::TRUE } else { Attr::FALSE }
    }
}

impl PropValue for Shape {
    #[inline]
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        cx.as_ints(attr)
    }

    fn to_attr(&self, cx: &Context, kind: PropKind) -> Attr {
        match kind {
            PropKind::Array => cx.array_attr(self.iter().map(|&number| cx.int_attr(number.into(), Type::I64))),
            PropKind::Ints(ty) if ty != Type::I64 && self.iter().all(|&number| fits(cx, number, ty)) => {
                let wrapped = self.iter().map(|&number| cx.wrap(number.into(), ty) as i64);
                cx.attr(AttrKind::DenseArray(wrapped.collect(), ty))
            }
            _ => cx.i64s_attr(self),
        }
    }
}

impl PropValue for Type {
    #[inline]
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        cx.as_type(attr)
    }

    fn to_attr(&self, cx: &Context, _: PropKind) -> Attr {
        cx.type_attr(*self)
    }
}

impl PropValue for Name {
    #[inline]
    fn from_attr(cx: &Context, _: PropKind, attr: Attr) -> Option<Self> {
        if let AttrKind::Str(name) = cx[attr] { Some(name) } else { None }
    }

    fn to_attr(&self, cx: &Context, _: PropKind) -> Attr {
        cx.attr(AttrKind::Str(*self))
    }
}

/// An enum whose variants are the keywords of an enumeration. [`keywords!`](crate::keywords) declares one.
///
/// It is matched to a property by keyword and not by number, so one enum serves dialects that number theirs differently.
pub trait Keyword: Copy + Eq + 'static {
    /// Every variant.
    const ALL: &'static [Self];

    /// How the text spells it.
    fn keyword(self) -> &'static str;

    /// The variant that is spelt so.
    fn from_keyword(keyword: &str) -> Option<Self>;
}

impl<K: Keyword> PropValue for K {
    #[inline]
    fn from_attr(cx: &Context, kind: PropKind, attr: Attr) -> Option<Self> {
        let PropKind::Enum(cases) = kind else { return None };
        Self::from_keyword(cases.keyword(cases.read(cx, attr)?)?)
    }

    fn to_attr(&self, cx: &Context, kind: PropKind) -> Attr {
        if let PropKind::Enum(cases) = kind
            && let Some(value) = cases.value(self.keyword())
        {
            return cases.attr(cx, value);
        }
        cx.str_attr(self.keyword())
    }
}

/// A set of an enum's variants, for a property that is a set of flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flags<K> {
    /// Bit `i` stands for `K::ALL[i]`.
    bits: u64,
    of: PhantomData<K>,
}

impl<K: Keyword> Flags<K> {
    /// No flag.
    pub const NONE: Self = Self { bits: 0, of: PhantomData };

    fn bit(flag: K) -> u64 {
        const { assert!(K::ALL.len() <= 64, "a set holds at most 64 flags") };
        K::ALL.iter().position(|&known| known == flag).map_or(0, |position| 1 << position)
    }

    /// Whether the set has a flag.
    #[inline]
    pub fn has(self, flag: K) -> bool {
        self.bits & Self::bit(flag) != 0
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    /// The flags, in the order of the enum.
    pub fn iter(self) -> impl Iterator<Item = K> {
        K::ALL.iter().copied().filter(move |&flag| self.has(flag))
    }
}

impl<K: Keyword> Default for Flags<K> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<K: Keyword> FromIterator<K> for Flags<K> {
    fn from_iter<I: IntoIterator<Item = K>>(flags: I) -> Self {
        Self { bits: flags.into_iter().fold(0, |bits, flag| bits | Self::bit(flag)), of: PhantomData }
    }
}

impl<K: Keyword> From<K> for Flags<K> {
    fn from(flag: K) -> Self {
        Self::from_iter([flag])
    }
}

impl<K: Keyword> std::ops::BitAnd for Flags<K> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self { bits: self.bits & other.bits, of: PhantomData }
    }
}

impl<K: Keyword> fmt::Debug for Flags<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(K::keyword)).finish()
    }
}

impl<K: Keyword> PropValue for Flags<K> {
    fn from_attr(cx: &Context, kind: PropKind, attr: Attr) -> Option<Self> {
        let PropKind::Enum(cases) = kind else { return None };
        let value = cases.read(cx, attr)?;
        let is_set = |flag: &K| cases.value(flag.keyword()).is_some_and(|bits| value & bits == bits);
        Some(K::ALL.iter().copied().filter(is_set).collect())
    }

    fn to_attr(&self, cx: &Context, kind: PropKind) -> Attr {
        if let PropKind::Enum(cases) = kind
            && let Some(value) = self.iter().try_fold(0, |value, flag| Some(value | cases.value(flag.keyword())?))
        {
            return cases.attr(cx, value);
        }
        cx.array_attr(self.iter().map(|flag| cx.str_attr(flag.keyword())))
    }
}

/// Declares enums whose variants are keywords. A variant's number is its value in the generic form.
///
/// ```
/// laneflow_ir::keywords! {
///     /// Where a buffer lies.
///     pub enum Space { Global("global"), Shared("slm") = 3 }
/// }
/// assert_eq!(Space::KEYWORDS, ["global", "", "", "slm"]);
/// assert_eq!(Space::from_keyword("slm"), Some(Space::Shared));
/// ```
#[macro_export]
macro_rules! keywords {
    ($(
        $(#[$doc:meta])*
        $vis:vis enum $name:ident {
            $($(#[$variant_doc:meta])* $variant:ident($keyword:literal) $(= $number:literal)?),+ $(,)?
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$variant_doc])* $variant $(= $number)?,)+
        }

        #[allow(dead_code)]
        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The keyword of each number, for an `EnumDef`. It is empty where a number has none.
            pub const KEYWORDS: &[&str] = &const {
                const COUNT: usize = {
                    let mut count = 0;
                    $(if $name::$variant as usize >= count {
                        count = $name::$variant as usize + 1;
                    })+
                    count
                };
                let mut keywords = [""; COUNT];
                $(keywords[$name::$variant as usize] = $keyword;)+
                keywords
            };

            /// How the text spells it.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)+
                }
            }

            /// The variant that is spelt so.
            #[inline]
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($keyword => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl $crate::row::Keyword for $name {
            const ALL: &'static [Self] = $name::ALL;

            #[inline]
            fn keyword(self) -> &'static str {
                $name::keyword(self)
            }

            #[inline]
            fn from_keyword(keyword: &str) -> Option<Self> {
                $name::from_keyword(keyword)
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.keyword())
            }
        }
    )*};
}
