//! Where a staged tile's elements lie in shared memory.
//!
//! The banks of shared memory are eight chunks of 16 bytes wide, and a fragment is one chunk from each of eight rows.
//! The chunks of each row are permuted so that these eight fall into different banks.

use laneflow_ir::dialects::arith;
use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{Body, Builder, Context, NewOp, OpDef, Type, Value};

use crate::layout::gcd;
use crate::target::CHUNK_BYTES;

const BANK_CHUNKS: i64 = 8;

// No context registers this op, so no program can hold it. Distribution looks through it, and leaves it unused.
laneflow_ir::ops! {
    _OPS;
    /// The same matrix, of which each row that is read starts at a multiple of 16 bytes, under a [`Swizzle`].
    CHUNKED = "laneflow.chunked" OpDef::new("memory: T=!xegpu.mem_desc -> result: T", "")
        .props(&[Prop::int("group", Type::I64)]).pure().with(Traits::VIEW);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Swizzle {
    /// The chunks that trade places: a power of two. The length of a row already spreads rows over the other banks.
    pub group: i64,
}

impl Swizzle {
    pub fn new(row_bytes: i64) -> Self {
        Self { group: gcd(row_bytes / CHUNK_BYTES, BANK_CHUNKS) }
    }

    /// The one that leaves every chunk where it is.
    pub const NONE: Self = Self { group: 1 };

    /// Builds a descriptor that says of a matrix with aligned rows that it has this swizzle.
    pub(super) fn apply(self, b: &mut Builder<'_>, matrix: Value) -> Value {
        let group = b.cx.int_attr(self.group.into(), Type::I64);
        b.value(NewOp::new(&CHUNKED).operand(matrix).prop("group", group).result(b.ty(matrix)))
    }

    /// What [`Self::apply`] was given for a descriptor, or else the descriptor itself.
    pub fn of(cx: &Context, body: &Body, matrix: Value) -> (Option<Self>, Value) {
        let applied = body.defining_op(matrix).map(|op| body.op(cx, op)).filter(|op| op.is(&CHUNKED));
        applied.map_or((None, matrix), |op| (op.int("group").map(|group| Self { group }), op.operand(0)))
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
