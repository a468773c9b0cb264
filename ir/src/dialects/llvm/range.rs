//! `#llvm.constant_range`, and what the dialect's attributes say about integers.

use std::fmt::Write;

use crate::flow::IntRange;
use crate::row::{Key, Prop};
use crate::text::Parser;
use crate::{Attr, Context, Custom, OpRef, Result};

const NAME: &str = "#llvm.constant_range";

/// The optional `range` property, a [`ConstantRange`].
pub const RANGE_PROP: Prop = Prop::custom("range", NAME).optional();

/// `#llvm.constant_range`: the integers from `lower` up to but without `upper`, wrapping round if need be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantRange {
    /// The number of bits.
    pub width: u32,
    /// The first member, sign-extended.
    pub lower: i128,
    /// What follows the last member, sign-extended.
    pub upper: i128,
}

impl ConstantRange {
    /// The members as integers of `width` bits, or `None` if a change of width leaves them in doubt.
    pub fn at_width(self, width: u32) -> Option<IntRange> {
        let limit = 1i128 << (1..=64).contains(&width).then(|| width - 1)?;
        let keeps_meaning = -limit <= self.lower && self.lower < self.upper && self.upper <= limit;
        (width == self.width || keeps_meaning)
            .then(|| IntRange::from_half_open(self.lower as u64, self.upper as u64, width))
    }
}

impl Custom for ConstantRange {
    fn name(&self) -> &'static str {
        NAME
    }

    fn print(&self, _: &Context, out: &mut String) {
        _ = write!(out, "<i{}, {}, {}>", self.width, self.lower, self.upper);
    }
}

pub(super) fn parse_range(p: &mut Parser<'_>) -> Result<Attr> {
    p.expect("<")?;
    let start = p.offset();
    let ty = p.ty()?;
    let width = p.cx.int_width(ty).ok_or_else(|| p.error_at(start, "a range needs an integer type"))?;
    let mut bound = || p.expect(",").and_then(|()| p.integer()).map(|number| p.cx.wrap(number, ty));
    let lower = bound()?;
    let upper = bound()?;
    p.expect(">")?;
    Ok(p.cx.custom_attr(ConstantRange { width, lower, upper }))
}

/// The `llvm.range` of a parameter or result, from `arg_attrs` or `res_attrs`.
pub(crate) fn stated_range(op: OpRef<'_>, list: Key<Attr>, position: usize, width: u32) -> Option<IntRange> {
    let range = op.cx.entry(op.cx.items(op.get(list)).get(position).copied(), "llvm.range")?;
    op.cx.attr_as::<ConstantRange>(range)?.at_width(width)
}
