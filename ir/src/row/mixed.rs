//! Lists of numbers and `index` values, such as offsets, which an op keeps as a property and a group of operands.

use smallvec::SmallVec;

use super::Values;
use crate::{DYNAMIC, Shape, Value};

/// An entry of a mixed list: a number, or the operand that stands in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// It is known now.
    Constant(i64),
    /// It is known when the program runs.
    Value(Value),
}

impl Mixed {
    /// The number, if it is one.
    pub fn constant(self) -> Option<i64> {
        if let Self::Constant(number) = self { Some(number) } else { None }
    }

    /// The operand, if it is one.
    pub fn value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    /// The number, or what `known` can tell of the operand.
    pub fn constant_or(self, known: impl FnOnce(Value) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Constant(number) => Some(number),
            Self::Value(value) => known(value),
        }
    }
}

/// A list of numbers and values.
pub type MixedList = SmallVec<[Mixed; 4]>;

/// The list that has the next of `values` in the place of each [`DYNAMIC`] among `numbers`.
pub fn join_mixed(values: &[Value], numbers: &[i64]) -> MixedList {
    let mut values = values.iter();
    let mut list = MixedList::new();
    for &number in numbers {
        if number != DYNAMIC {
            list.push(Mixed::Constant(number));
        } else if let Some(&value) = values.next() {
            list.push(Mixed::Value(value));
        }
    }
    list
}

/// The operands and the property that stand for a list. It undoes [`join_mixed`].
pub fn split_mixed(list: &[Mixed]) -> (Values, Shape) {
    let values = list.iter().filter_map(|entry| entry.value()).collect();
    let numbers = list.iter().map(|entry| entry.constant().unwrap_or(DYNAMIC)).collect();
    (values, numbers)
}
