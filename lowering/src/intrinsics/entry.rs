//! One intrinsic, and whether a call fits it.

use std::sync::Arc;

use laneflow_ir::dialects::llvm::{self, Behaviour, FuncType};
use laneflow_ir::{AttrKind, Context, Diagnostic, OpRef, Result, Type, Value};

use super::types::{self, Overloads, Rule};

/// The most results that an intrinsic may have. Two or more come back as one struct.
pub const MAX_RESULTS: usize = 257;

/// A function that a back end knows by name. It displays as its entry in a table.
#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub(super) name: Arc<str>,
    pub(super) family: Arc<Family>,
}

/// What the intrinsics of one entry share.
#[derive(Debug)]
pub(super) struct Family {
    pub parameters: Vec<Parameter>,
    pub results: Vec<Rule>,
    pub behaviour: Behaviour,
    pub mangling: Mangling,
}

/// How the symbol of a call follows from the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mangling {
    None,
    /// A dot and a type for each letter.
    Suffixes,
    /// As C++ mangles the OpenCL C types of all parameters.
    OpenCl,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Parameter {
    pub rule: Rule,
    pub immediate: Option<Immediate>,
}

/// A parameter that takes only constants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Immediate {
    pub name: Option<String>,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Values {
    Any,
    Between(i64, i64),
    /// A word for each number from 0 up.
    Named(Vec<String>),
}

impl Values {
    fn bounds(&self) -> Option<(i64, i64)> {
        match self {
            Self::Any => None,
            &Self::Between(least, most) => Some((least, most)),
            Self::Named(words) => Some((0, words.len() as i64 - 1)),
        }
    }
}

impl Intrinsic {
    /// The name, without any mangling.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its effects, its range, and what a pass may assume of it.
    pub fn behaviour(&self) -> Behaviour {
        self.family.behaviour
    }

    pub(super) fn mangling(&self) -> Mangling {
        self.family.mangling
    }

    /// The type of the overload whose letters `T`, `U`, `V` and `W` are these types, in that order.
    pub fn signature(&self, cx: &Context, overloads: &[Type]) -> Option<FuncType> {
        let overloads = std::array::from_fn(|letter| overloads.get(letter).copied());
        let parameters = self.family.parameters.iter().map(|parameter| parameter.rule.ty(cx, &overloads));
        let results: Vec<_> = self.family.results.iter().map(|rule| rule.ty(cx, &overloads)).collect::<Option<_>>()?;
        let result = if results.len() > 1 { Some(llvm::struct_type(cx, &results)) } else { results.first().copied() };
        Some(FuncType { result, parameters: parameters.collect::<Option<_>>()?, is_variadic: false })
    }

    /// The name of the overload of this type, as LLVM mangles it. `None` if there is no such overload.
    ///
    /// An OpenCL builtin gives its plain name: its symbol depends on signs and pointees, which LLVM's types lack.
    pub fn symbol(&self, cx: &Context, ty: &FuncType) -> Option<String> {
        let overloads = self.bind(cx, &ty.parameters, ty.result)?;
        let mut symbol = self.name().to_owned();
        for ty in overloads.into_iter().flatten().filter(|_| self.mangling() == Mangling::Suffixes) {
            symbol.push('.');
            types::mangle(cx, ty, &mut symbol);
        }
        Some(symbol).filter(|_| !ty.is_variadic)
    }

    fn bind(&self, cx: &Context, parameters: &[Type], result: Option<Type>) -> Option<Overloads> {
        let family = &*self.family;
        let results = if family.results.len() > 1 { llvm::struct_fields(cx, result?)? } else { result.as_slice() };
        let rules = family.results.iter().copied().chain(family.parameters.iter().map(|parameter| parameter.rule));
        let mut given = rules.zip(results.iter().chain(parameters));
        let mut overloads = Overloads::default();
        for (rule, &ty) in given.clone() {
            if let Rule::Overload(letter, _) = rule {
                overloads[letter] = Some(ty);
            }
        }
        let has_all = (results.len(), parameters.len()) == (family.results.len(), family.parameters.len());
        (has_all && given.all(|(rule, &ty)| rule.ty(cx, &overloads) == Some(ty))).then_some(overloads)
    }

    pub(super) fn bind_call(&self, call: OpRef<'_>) -> Option<Overloads> {
        let parameters = call.body.types(llvm::call_arguments(call).iter().copied());
        self.bind(call.cx, &parameters, call.results().next().map(|result| call.body.ty(result)))
    }

    /// Fails at a call unless it has the intrinsic's signature, and a constant that is allowed for each immediate.
    pub fn check_call(&self, call: OpRef<'_>) -> Result<()> {
        if self.bind_call(call).is_none() {
            return Err(self.mismatch(call, "calls"));
        }
        for (position, (parameter, &value)) in self.family.parameters.iter().zip(llvm::call_arguments(call)).enumerate()
        {
            let Some(immediate) = &parameter.immediate else { continue };
            let number = constant(call, value);
            let bounds = immediate.values.bounds();
            let is_allowed = |number| bounds.is_none_or(|(least, most)| (least.into()..=most.into()).contains(&number));
            if !number.is_some_and(is_allowed) {
                let what =
                    immediate.name.as_ref().map_or(format!("argument {}", position + 1), |name| format!("`{name}`"));
                let range = bounds.map(|(least, most)| format!(" from {least} to {most}")).unwrap_or_default();
                let error = call.error(format_args!("needs a constant{range} as {what} of `{}`", self.name));
                return Err(error.help(format!("it is {self}")));
            }
        }
        Ok(())
    }

    /// The error for an op that `calls` or `declares` the intrinsic with a signature that it does not have.
    pub(crate) fn mismatch(&self, op: OpRef<'_>, verb: &str) -> Diagnostic {
        op.error(format_args!("{verb} `{}` with the wrong signature", self.name)).help(format!("it is {self}"))
    }
}

/// The number that a value is, where `true` is 1.
fn constant(call: OpRef<'_>, value: Value) -> Option<i128> {
    let cx = call.cx;
    let body = call.body;
    if body.is(body.defining_op(value)?, &llvm::ZERO) {
        return Some(0);
    }
    match cx[body.constant(value)?] {
        AttrKind::Int(number, ty) if ty == Type::I1 || body.ty(value) == Type::I1 => Some(number & 1),
        AttrKind::Int(number, _) => Some(cx.wrap(number, body.ty(value))),
        _ => None,
    }
}
