//! Where a staged tile's elements lie in shared memory.
//!
//! The banks of shared memory are eight chunks of 16 bytes wide, and a fragment is one chunk from each of eight rows.
//! The chunks of each row are permuted so that these eight fall into different banks.

use laneflow_ir::dialects::arith;
use laneflow_ir::{Attr, Body, Builder, Context, Value};

use crate::MemDesc;
use crate::layout::gcd;
use crate::surface::element_bytes;

pub(crate) const CHUNK_BYTES: i64 = 16;
const BANK_CHUNKS: i64 = 8;

/// On an `xegpu.create_mem_desc`, until its accesses are distributed: the matrix is swizzled.
const SWIZZLED: &str = "swizzled";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Swizzle {
    /// The chunks that trade places: a power of two. The length of a row already spreads rows over the other banks.
    pub group: i64,
}

impl Swizzle {
    pub fn new(row_bytes: i64) -> Self {
        Self { group: gcd(row_bytes / CHUNK_BYTES, BANK_CHUNKS) }
    }

    pub(super) fn mark(cx: &Context) -> Option<Attr> {
        cx.with_entry(None, SWIZZLED, Some(Attr::UNIT))
    }

    /// The swizzle of a staged matrix.
    pub fn of(cx: &Context, body: &Body, matrix: Value) -> Option<Self> {
        body.op(cx, body.defining_op(matrix)?).attr(SWIZZLED)?;
        let desc = MemDesc::of(cx, body.ty(matrix))?;
        Some(Self::new(desc.shape.get(1)? * element_bytes(cx, desc.element)))
    }

    /// Builds the column in which a row keeps one of its columns, which count units of `unit_bytes`. It depends only on
    /// the row's place among eight.
    pub fn column(self, b: &mut Builder<'_>, row: Value, column: Value, unit_bytes: i64) -> Value {
        if self.group == 1 {
            return column;
        }
        let (shift, mask) = (b.index((BANK_CHUNKS / self.group).ilog2().into()), b.index(self.group - 1));
        let band = b.binary(&arith::SHRUI, row, shift);
        let turn = b.binary(&arith::ANDI, band, mask);
        let flipped = b.mul_int(turn, CHUNK_BYTES / unit_bytes);
        b.binary(&arith::XORI, column, flipped)
    }
}
