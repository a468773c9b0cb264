//! A row's operands and results, and the rules for their types.

use std::ops::Range;

use super::Traits;
use crate::{Context, OpDef, Signedness, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Class {
    Exactly(Type),
    Int,
    Float,
    Ints,
    Floats,
    Bools,
    Vector,
    Tensor,
    MemRef,
    Dialect(&'static str),
}

/// How a type follows from a type variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Same,
    Element,
    Bool,
}

impl Relation {
    #[inline(never)]
    fn apply(self, cx: &Context, ty: Type) -> Type {
        match self {
            Self::Same => ty,
            Self::Element => cx.element(ty),
            Self::Bool => cx.with_element(ty, Type::I1),
        }
    }
}

/// A named run of operands or results.
#[derive(Debug)]
pub(crate) struct Group {
    pub name: &'static str,
    pub arity: Arity,
    /// Empty for any type.
    pub classes: Vec<Class>,
    pub class_text: &'static str,
    /// Bit `i` is set for some of the constant types with index `i` that the classes admit, which saves looking them up.
    usual_types: u32,
    pub variable: Option<(Relation, usize)>,
    /// Among the operand groups, or among the result groups.
    pub place: Place,
}

/// Where a group lies among some, when the variadic ones share evenly what the others leave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    singles: usize,
    variadics: usize,
    singles_before: usize,
    variadics_before: usize,
    is_single: bool,
}

impl Place {
    pub fn new(groups: &[Group], index: usize) -> Self {
        let count = |groups: &[Group]| groups.iter().filter(|group| group.arity == Arity::One).count();
        let singles = count(groups);
        let singles_before = count(&groups[..index]);
        let is_single = groups[index].arity == Arity::One;
        let variadics = groups.len() - singles;
        let variadics_before = index - singles_before;
        Self { singles, variadics, singles_before, variadics_before, is_single }
    }

    /// The group's positions among `total` values.
    #[inline]
    pub fn among(&self, total: usize) -> Range<usize> {
        let spare = total.saturating_sub(self.singles);
        let share = if self.variadics > 1 { spare / self.variadics } else { spare };
        let start = self.singles_before + self.variadics_before * share;
        let end = start + if self.is_single { 1 } else { share };
        start.min(total)..end.min(total)
    }
}

/// The arity of each operand group of a signature, as the digits of one number.
pub(super) const fn arities(signature: &str) -> u128 {
    let mut digits: u128 = 0;
    let mut rest = signature.as_bytes();
    while let [next, after @ ..] = rest {
        digits = match next {
            b'-' => break,
            b':' => digits.wrapping_mul(4) + 1,
            b'?' => digits + 1,
            b'*' => digits + 2,
            _ => digits,
        };
        rest = after;
    }
    digits
}

pub(crate) const VARIABLES: usize = 4;

#[derive(Debug)]
pub(crate) struct Signature {
    /// The operand groups, then the result groups.
    pub groups: Vec<Group>,
    pub operand_groups: usize,
    /// Whether an op must record how many operands each group has.
    pub segmented: bool,
    /// Whether every group has exactly one value.
    pub is_fixed: bool,
}

impl Signature {
    pub fn new(def: &OpDef) -> Self {
        let (operands, results) = def.signature.split_once("->").unwrap_or_else(|| panic!("{}: no `->`", def.name));
        let mut letters = Vec::new();
        let mut parse = |list: &'static str| -> Vec<Group> {
            let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
            let mut groups: Vec<Group> = items
                .map(|item| Group::new(item, &mut letters).unwrap_or_else(|| panic!("{}: bad `{item}`", def.name)))
                .collect();
            (0..groups.len()).for_each(|index| groups[index].place = Place::new(&groups, index));
            groups
        };
        let mut groups = parse(operands);
        let operand_groups = groups.len();
        let variadic = groups.iter().filter(|group| group.arity != Arity::One).count();
        groups.extend(parse(results));
        let is_fixed = groups.iter().all(|group| group.arity == Arity::One);
        Self { groups, operand_groups, segmented: variadic > 1 && !def.has(Traits::EQUAL_GROUPS), is_fixed }
    }

    #[inline]
    pub fn operands(&self) -> &[Group] {
        &self.groups[..self.operand_groups]
    }

    #[inline]
    pub fn results(&self) -> &[Group] {
        &self.groups[self.operand_groups..]
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.name == name)
    }
}

impl Group {
    fn new(item: &'static str, letters: &mut Vec<&'static str>) -> Option<Self> {
        let (name, rule) = item.split_once(": ")?;
        let (rule, arity) = match rule.as_bytes().last()? {
            b'*' => (&rule[..rule.len() - 1], Arity::Any),
            b'?' => (&rule[..rule.len() - 1], Arity::Optional),
            _ => (rule, Arity::One),
        };
        let call = |function: &str| rule.strip_prefix(function)?.strip_suffix(')');
        let (variable, class_text) = if let Some(letter) = call("elem(") {
            (Some((Relation::Element, letter)), "any")
        } else if let Some(letter) = call("bool(") {
            (Some((Relation::Bool, letter)), "any")
        } else if rule.starts_with(|first: char| first.is_ascii_uppercase()) {
            let (letter, classes) = rule.split_once('=').unwrap_or((rule, "any"));
            (Some((Relation::Same, letter)), classes)
        } else {
            (None, rule)
        };
        let variable = variable.map(|(relation, letter)| {
            if !letters.contains(&letter) {
                letters.push(letter);
            }
            (relation, letters.iter().take_while(|known| **known != letter).count())
        });
        let classes = class_text.split('|').filter(|class| *class != "any");
        let classes: Vec<Class> = classes.map(Class::named).collect::<Option<_>>()?;
        let usual_types = classes.iter().flat_map(Class::usual_types).fold(0, |all, ty| all | 1 << ty.index());
        (letters.len() <= VARIABLES).then_some(Self {
            name,
            arity,
            classes,
            class_text,
            usual_types,
            variable,
            place: Place::default(),
        })
    }

    #[inline]
    pub fn admits(&self, cx: &Context, ty: Type) -> bool {
        self.classes.is_empty() || self.usual_types.unbounded_shr(ty.index()) & 1 == 1 || self.has_class_of(cx, ty)
    }

    #[inline(never)]
    fn has_class_of(&self, cx: &Context, ty: Type) -> bool {
        self.classes.iter().any(|class| class.admits(cx, ty))
    }

    /// The type that the variables dictate.
    #[inline]
    pub fn implied(&self, cx: &Context, bound: &[Option<Type>; VARIABLES]) -> Option<Type> {
        let (relation, variable) = self.variable?;
        bound[variable].map(|ty| if relation == Relation::Same { ty } else { relation.apply(cx, ty) })
    }

    /// Binds the group's variable to `ty`, unless something else has.
    #[inline]
    pub fn bind(&self, bound: &mut [Option<Type>; VARIABLES], ty: Type) {
        if let Some((Relation::Same, variable)) = self.variable {
            bound[variable].get_or_insert(ty);
        }
    }
}

impl Class {
    fn named(name: &'static str) -> Option<Self> {
        Some(match name {
            "int" => Self::Int,
            "float" => Self::Float,
            "ints" => Self::Ints,
            "floats" => Self::Floats,
            "bools" => Self::Bools,
            "vector" => Self::Vector,
            "tensor" => Self::Tensor,
            "memref" => Self::MemRef,
            _ if name.starts_with('!') => Self::Dialect(name),
            _ => Self::Exactly(Type::constant_named(name)?),
        })
    }

    fn usual_types(&self) -> &[Type] {
        match self {
            Self::Exactly(ty) => std::slice::from_ref(ty),
            Self::Int | Self::Ints => &[Type::INDEX, Type::I1, Type::I8, Type::I16, Type::I32, Type::I64],
            Self::Float | Self::Floats => &[Type::F16, Type::BF16, Type::F32, Type::F64],
            Self::Bools => &[Type::I1],
            _ => &[],
        }
    }

    #[inline]
    fn admits(self, cx: &Context, ty: Type) -> bool {
        let scalar = || match &cx[ty] {
            TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => &cx[*element],
            kind => kind,
        };
        match self {
            Self::Exactly(wanted) => ty == wanted,
            Self::Int => cx.int_width(ty).is_some(),
            Self::Float => matches!(cx[ty], TypeKind::Float(_)),
            Self::Ints => matches!(scalar(), TypeKind::Int(_, Signedness::Signless) | TypeKind::Index),
            Self::Floats => matches!(scalar(), TypeKind::Float(_)),
            Self::Bools => matches!(scalar(), TypeKind::Int(1, Signedness::Signless)),
            Self::Vector => matches!(cx[ty], TypeKind::Vector { .. }),
            Self::Tensor => matches!(cx[ty], TypeKind::Tensor { .. }),
            Self::MemRef => matches!(cx[ty], TypeKind::MemRef { .. }),
            Self::Dialect(name) => {
                cx.type_text(ty).strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
            }
        }
    }
}
