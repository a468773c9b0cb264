//! Lists of numbers and `index` values, such as offsets, which an op keeps as a property and a group of operands.

use smallvec::SmallVec;

use super::Values;
use crate::{DYNAMIC, Shape, Value};

/// An entry of a mixed list: a number, or the operand that stands in its place.
pub type Mixed = Result<i64, Value>;

/// A list of numbers and values.
pub type MixedList = SmallVec<[Mixed; 4]>;

/// The list that has the next of `values` in the place of each [`DYNAMIC`] among `numbers`.
pub fn join_mixed(values: &[Value], numbers: &[i64]) -> MixedList {
    let mut values = values.iter();
    let mut list = MixedList::new();
    for &number in numbers {
        if number != DYNAMIC {
            list.push(Ok(number));
        } else if let Some(&value) = values.next() {
            list.push(Err(value));
        }
    }
    list
}

/// The operands and the property that stand for a list. It undoes [`join_mixed`].
pub fn split_mixed(list: &[Mixed]) -> (Values, Shape) {
    let values = list.iter().filter_map(|entry| entry.err()).collect();
    let numbers = list.iter().map(|entry| entry.unwrap_or(DYNAMIC)).collect();
    (values, numbers)
}
