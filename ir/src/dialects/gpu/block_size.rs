//! The size of the blocks that a kernel must be launched with, which each dialect spells in its own way.

use crate::{Body, Context, OpRef, Result};

/// The property of a `gpu.func`.
const PROPERTY: &str = "known_block_size";
/// The attribute that any function may have.
const ATTRIBUTE: &str = "gpu.known_block_size";
const SPELLINGS: [&str; 4] = [PROPERTY, ATTRIBUTE, "nvvm.reqntid", "reqd_work_group_size"];

/// The threads along x, y and z that a function of any dialect requires of a block, if it requires any.
///
/// The spellings are `known_block_size`, `gpu.known_block_size`, `nvvm.reqntid` and `reqd_work_group_size`. An axis
/// that one leaves out has one thread. Fails if one is not a list of positive sizes, or if two disagree.
pub fn block_size(function: OpRef<'_>) -> Result<Option<[u32; 3]>> {
    let mut first = None;
    for spelling in SPELLINGS.into_iter().filter(|spelling| function.attr(spelling).is_some()) {
        let size = read(function, spelling).ok_or_else(|| {
            function.error(format_args!("needs `{spelling}` to be an `array<i32: ...>` of one to three positive sizes"))
        })?;
        let (first_spelling, first_size) = *first.get_or_insert((spelling, size));
        function.ensure(
            size == first_size,
            format_args!("has two block sizes: `{first_spelling}` is {first_size:?}, and `{spelling}` is {size:?}"),
        )?;
    }
    Ok(first.map(|(_, size)| size))
}

fn read(function: OpRef<'_>, spelling: &str) -> Option<[u32; 3]> {
    let stated = function.ints(spelling).filter(|stated| (1..=3).contains(&stated.len()))?;
    let mut size = [1; 3];
    for (axis, &threads) in stated.iter().enumerate() {
        size[axis] = i32::try_from(threads).ok().filter(|&threads| threads > 0)?.unsigned_abs();
    }
    Some(size)
}

/// The threads of a whole block, or `u64::MAX` if there are more.
pub fn block_threads(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

/// Replaces every spelling of a function's [`block_size`] with one: `known_block_size` on a `gpu.func`, and
/// `gpu.known_block_size` on any other. Each size must fit an `i32`. `None` leaves the function with no block size.
pub fn set_block_size(cx: &Context, function: &mut Body, size: Option<[u32; 3]>) {
    let root = function.root();
    let chosen = if function.def(root).prop_index(PROPERTY).is_some() { PROPERTY } else { ATTRIBUTE };
    let size = size.map(|size| cx.i32s_attr(&size.map(i64::from)));
    for spelling in SPELLINGS {
        let value = size.filter(|_| spelling == chosen);
        if function.def(root).prop_index(spelling).is_some() {
            function.set_prop(root, spelling, value);
        } else {
            function.set_attrs(root, cx.with_entry(function.attrs(root), spelling, value));
        }
    }
}
