//! The types in a signature, and how LLVM mangles them.

use std::fmt::{self, Display, Write};

use laneflow_ir::dialects::llvm::{self, ArrayType, StructType};
use laneflow_ir::{Context, Type, TypeKind, with_stack};

/// The letters of overloaded types, in the order of their suffixes.
pub(super) const LETTERS: [&str; 4] = ["T", "U", "V", "W"];

/// The type that each letter stands for in one call.
pub(super) type Overloads = [Option<Type>; LETTERS.len()];

const FLOATS: [(&str, Type); 4] = [("f16", Type::F16), ("bf16", Type::BF16), ("f32", Type::F32), ("f64", Type::F64)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Int(u32),
    Float(&'static str, Type),
    Pointer(u32),
}

/// The types that a letter may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Ints,
    Floats,
    Pointer,
    Vector,
    Any,
}

const CLASSES: [(&str, Class); 5] = [
    ("ints", Class::Ints),
    ("floats", Class::Floats),
    ("ptr", Class::Pointer),
    ("vector", Class::Vector),
    ("any", Class::Any),
];

/// What the type of a parameter or a result must be. A letter is a position in [`LETTERS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Scalar(Scalar),
    Vector(u32, Scalar),
    Overload(usize, Class),
    Same(usize),
    Element(usize),
    Bools(usize),
}

impl Scalar {
    fn read(text: &str) -> Option<Self> {
        let number = |prefix| text.strip_prefix(prefix)?.parse::<u32>().ok();
        let float = FLOATS.iter().find(|float| float.0 == text).map(|&(name, ty)| Self::Float(name, ty));
        let int = number('i').filter(|width| (1..=128).contains(width)).map(Self::Int);
        float.or(int).or(number('p').map(Self::Pointer))
    }

    fn ty(self, cx: &Context) -> Type {
        match self {
            Self::Int(width) => cx.int_type(width),
            Self::Float(_, ty) => ty,
            Self::Pointer(space) => llvm::ptr_type(cx, space),
        }
    }
}

impl Class {
    fn admits(self, cx: &Context, ty: Type) -> bool {
        match self {
            Self::Ints => cx.int_width(cx.element(ty)).is_some(),
            Self::Floats => cx.float_format(cx.element(ty)).is_some(),
            Self::Pointer => llvm::address_space(cx, ty).is_some(),
            Self::Vector => cx.vector_shape(ty).is_some(),
            Self::Any => true,
        }
    }
}

impl Rule {
    pub fn read(text: &str) -> Option<Self> {
        let letter = |text: &str| LETTERS.iter().position(|&letter| letter == text);
        let within = |function: &str| letter(text.strip_prefix(function)?.strip_suffix(')')?);
        if let Some((name, class)) = text.split_once('=') {
            return Some(Self::Overload(letter(name)?, CLASSES.iter().find(|known| known.0 == class)?.1));
        }
        if let Some(rest) = text.strip_prefix('v') {
            let (count, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            return Some(Self::Vector(count.parse().ok().filter(|&count| count > 0)?, Scalar::read(element)?));
        }
        let related = letter(text).map(Self::Same).or(within("elem(").map(Self::Element));
        related.or(within("bool(").map(Self::Bools)).or(Scalar::read(text).map(Self::Scalar))
    }

    /// The letter that it speaks of.
    pub fn letter(self) -> Option<usize> {
        match self {
            Self::Overload(letter, _) | Self::Same(letter) | Self::Element(letter) | Self::Bools(letter) => {
                Some(letter)
            }
            Self::Scalar(_) | Self::Vector(..) => None,
        }
    }

    /// The one type that it allows, given the overloads.
    pub fn ty(self, cx: &Context, overloads: &Overloads) -> Option<Type> {
        match self {
            Self::Scalar(scalar) => Some(scalar.ty(cx)),
            Self::Vector(count, element) => Some(cx.vector_type(&[count.into()], element.ty(cx))),
            Self::Overload(letter, class) => overloads[letter].filter(|&ty| class.admits(cx, ty)),
            Self::Same(letter) => overloads[letter],
            Self::Element(letter) => overloads[letter].map(|ty| cx.element(ty)),
            Self::Bools(letter) => overloads[letter].map(|ty| cx.with_element(ty, Type::I1)),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(name, _) => f.write_str(name),
            Self::Pointer(space) => write!(f, "p{space}"),
        }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(count, element) => write!(f, "v{count}{element}"),
            Self::Overload(letter, class) => write!(f, "{}={}", LETTERS[letter], CLASSES[class as usize].0),
            Self::Same(letter) => f.write_str(LETTERS[letter]),
            Self::Element(letter) => write!(f, "elem({})", LETTERS[letter]),
            Self::Bools(letter) => write!(f, "bool({})", LETTERS[letter]),
        }
    }
}

/// Writes a type as it stands in the name of an overload.
pub(super) fn mangle(cx: &Context, ty: Type, out: &mut String) {
    if let Some(space) = llvm::address_space(cx, ty) {
        _ = write!(out, "p{space}");
    } else if let Some(array) = cx.type_as::<ArrayType>(ty) {
        _ = write!(out, "a{}", array.length);
        with_stack(|| mangle(cx, array.element, out));
    } else if let Some(structure) = cx.type_as::<StructType>(ty) {
        out.push_str("sl_");
        structure.fields.iter().flatten().for_each(|&field| with_stack(|| mangle(cx, field, out)));
        out.push('s');
    } else if let TypeKind::Vector { shape, scalable, element } = &cx[ty] {
        _ = write!(out, "{}v{}", if *scalable == 0 { "" } else { "nx" }, shape.iter().product::<i64>());
        mangle(cx, *element, out);
    } else {
        out.push_str(cx.type_text(ty));
    }
}

/// Whether what follows a dot in a name could start with the mangling of a type.
pub(super) fn could_be_mangled(suffix: &str) -> bool {
    const NAMED: [&str; 10] = ["f16", "bf16", "f32", "f64", "f80", "f128", "ppcf128", "x86amx", "isVoid", "Metadata"];
    let word = suffix.split('.').next().unwrap_or_default();
    let after_number = |prefix: &str| {
        let rest = word.strip_prefix(prefix)?;
        Some(rest.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|after| after.len() < rest.len())
    };
    NAMED.contains(&word)
        || ["i", "p"].into_iter().any(|prefix| after_number(prefix) == Some(""))
        || ["v", "nxv", "a"].into_iter().any(|prefix| after_number(prefix).is_some_and(|element| !element.is_empty()))
        || ["s_", "sl_", "f_"].iter().any(|prefix| word.starts_with(prefix))
}
