//! Conditions on the arguments of a launch.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::role::Role;
use crate::xegpu::{Assumption, Bound, Field, Term};

/// What a number that the arguments decide must keep to. Each bound that is given must hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// The number.
    pub of: Expression,
    /// It is a multiple of this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multiple_of: Option<i64>,
    /// It is no less than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_least: Option<i64>,
    /// It is no greater than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_most: Option<i64>,
}

/// A signed 64-bit number that the arguments decide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Expression {
    /// This number.
    Number(i64),
    /// What a launch passes.
    Passed(Passed),
    /// The result of an operation, which wraps.
    Computed {
        /// The operation.
        op: Operation,
        /// Its operands, from left to right.
        of: Vec<Expression>,
    },
}

/// One of the values that a launch passes for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Passed {
    /// The parameter's position, from 0.
    pub parameter: usize,
    /// Which of its values.
    pub role: Role,
    /// For a size or a stride, the dimension, from the outermost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dimension: Option<usize>,
}

/// What an [`Expression`] can compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
}

impl Condition {
    /// One condition for each number that something is assumed of.
    pub(crate) fn gather(assumptions: Vec<Assumption>) -> Vec<Self> {
        let mut conditions = BTreeMap::new();
        for Assumption { of, bound } in assumptions {
            let unbounded = Self { of: (&of).into(), multiple_of: None, at_least: None, at_most: None };
            let condition = conditions.entry(of).or_insert(unbounded);
            match bound {
                // Of powers of two, the greatest is a multiple of the others.
                Bound::MultipleOf(factor) => condition.multiple_of = condition.multiple_of.max(Some(factor)),
                Bound::AtLeast(least) => condition.at_least = condition.at_least.max(Some(least)),
                Bound::AtMost(most) => condition.at_most = Some(condition.at_most.map_or(most, |old| old.min(most))),
            }
        }
        conditions.into_values().collect()
    }
}

impl From<&Term> for Expression {
    fn from(term: &Term) -> Self {
        let computed = |op, operands: &[Term; 2]| Self::Computed { op, of: operands.iter().map(Self::from).collect() };
        match term {
            Term::Constant(number) => Self::Number(*number),
            &Term::Parameter(parameter, field) => {
                let (role, dimension) = match field {
                    Field::Value => (Role::Value, None),
                    Field::Data => (Role::Data, None),
                    Field::Offset => (Role::Offset, None),
                    Field::Size(dim) => (Role::Size, Some(dim)),
                    Field::Stride(dim) => (Role::Stride, Some(dim)),
                };
                Self::Passed(Passed { parameter, role, dimension })
            }
            Term::Add(operands) => computed(Operation::Add, operands),
            Term::Sub(operands) => computed(Operation::Sub, operands),
            Term::Mul(operands) => computed(Operation::Mul, operands),
        }
    }
}

impl Expression {
    /// Its value, given that of each argument; `None` if `argument` lacks one that it needs.
    pub fn evaluate(&self, argument: &dyn Fn(Passed) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Passed(passed) => argument(*passed),
            Self::Computed { op, of } => {
                let operands: Option<Vec<i64>> = of.iter().map(|operand| operand.evaluate(argument)).collect();
                operands?.into_iter().reduce(match op {
                    Operation::Add => i64::wrapping_add,
                    Operation::Sub => i64::wrapping_sub,
                    Operation::Mul => i64::wrapping_mul,
                })
            }
        }
    }

    /// In words, with the names of a kernel's parameters.
    fn describe(&self, names: &dyn Fn(usize) -> Option<String>) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Passed(Passed { parameter, role, dimension }) => {
                let name =
                    names(*parameter).map_or_else(|| format!("parameter {parameter}"), |name| format!("`%{name}`"));
                let dimension = dimension.unwrap_or(0);
                match role {
                    Role::Value => name,
                    Role::Allocation | Role::Data => format!("the address of {name}"),
                    Role::Offset => format!("the offset of {name}"),
                    Role::Size => format!("size {dimension} of {name}"),
                    Role::Stride => format!("stride {dimension} of {name}"),
                }
            }
            Self::Computed { op, of } => {
                let operands: Vec<String> = of.iter().map(|operand| operand.describe(names)).collect();
                let sign = match op {
                    Operation::Add => " + ",
                    Operation::Sub => " - ",
                    Operation::Mul => " * ",
                };
                format!("({})", operands.join(sign))
            }
        }
    }
}

/// Why a kernel may not be launched with some arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenCondition(String);

impl fmt::Display for BrokenCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BrokenCondition {}

/// Checks a launch against a kernel's conditions. `names` gives the name of the parameter at a position.
pub(crate) fn admit(
    kernel: &str,
    conditions: &[Condition],
    names: &dyn Fn(usize) -> Option<String>,
    argument: &dyn Fn(Passed) -> Option<i64>,
) -> Result<(), BrokenCondition> {
    for condition in conditions {
        let broken = |wanted: String, found: String| {
            let number = condition.of.describe(names);
            Err(BrokenCondition(format!("`@{kernel}` was compiled to assume that {number} is {wanted}, but {found}")))
        };
        let Some(value) = condition.of.evaluate(argument) else {
            return broken("passed".into(), "it is not".into());
        };
        if let Some(factor) = condition.multiple_of
            && let Some(past @ 1..) = value.checked_rem_euclid(factor)
        {
            return broken(format!("a multiple of {factor}"), format!("it is {past} past one"));
        }
        if let Some(least) = condition.at_least.filter(|&least| value < least) {
            return broken(format!("at least {least}"), format!("it is {value}"));
        }
        if let Some(most) = condition.at_most.filter(|&most| value > most) {
            return broken(format!("at most {most}"), format!("it is {value}"));
        }
    }
    Ok(())
}
