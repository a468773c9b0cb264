//! What tile code reads of its launch on a target whose subgroups are not Intel's.
//!
//! Tile code counts threads in Intel's lanes on every target, so that `gpu.block_dim` over 16, or over
//! `gpu.subgroup_size`, is always the number of subgroups.

use laneflow_ir::dialects::{arith, gpu};
use laneflow_ir::{Body, Builder, Context, NewOp, Result, Type};

use crate::steps::XE_LANES;

/// The blocks that a function is written for, beside those that it is launched with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WrittenBlock {
    /// One row of Intel's subgroups, for as many of the target's.
    Row,
    /// This size, for one row of the target's subgroups.
    Flattened([u32; 3]),
    /// The same: workgroup code states the threads that its layouts need on this target.
    AsLaunched,
    /// Any of these, as the function is a helper.
    Unknown,
}

impl WrittenBlock {
    /// For a kernel that states this size, and whose layouts, if it has any for subgroups, need so many threads.
    pub fn of(stated: Option<[u32; 3]>, needed: Option<u64>) -> Self {
        let Some(size) = stated else { return Self::Row };
        match gpu::block_threads(size) {
            threads if Some(threads) == needed => Self::AsLaunched,
            threads if size[1..] != [1, 1] && threads.is_multiple_of(XE_LANES.into()) => Self::Flattened(size),
            _ => Self::Row,
        }
    }

    /// For a helper that any of these kernels may call.
    pub fn common(kernels: impl Iterator<Item = Self>) -> Self {
        kernels.reduce(|all, next| if all == next { all } else { Self::Unknown }).unwrap_or(Self::Row)
    }
}

/// Gives each `gpu.block_dim` and `gpu.subgroup_size` of a function the value that it has on Intel.
pub(crate) fn keep_xe_sizes(cx: &Context, body: &mut Body, block: WrittenBlock, lanes: u32) -> Result<()> {
    let Some(entry) = body.entry() else { return Ok(()) };
    let sizes: Vec<_> =
        body.walk().filter(|&op| body.is(op, &gpu::BLOCK_DIM) || body.is(op, &gpu::SUBGROUP_SIZE)).collect();
    let mut b = Builder::new(cx, body, entry);
    for size in sizes {
        let op = b.before(size).body.op(cx, size);
        let value = match (op.enum_value("dimension"), block) {
            (_, WrittenBlock::AsLaunched) => continue,
            (_, WrittenBlock::Unknown) => {
                let error =
                    op.error("is in a helper of tile kernels whose blocks this target reshapes in different ways");
                return Err(error.help("read the size in the kernel, and pass it to the helper"));
            }
            (None, _) => b.index(XE_LANES.into()),
            (Some(axis), WrittenBlock::Flattened(stated)) => b.index(stated[axis as usize].into()),
            (Some(0), WrittenBlock::Row) => {
                let threads = NewOp::new(&gpu::BLOCK_DIM).prop("dimension", op.prop("dimension")).result(Type::INDEX);
                let threads = b.value(threads);
                let lanes = b.index(lanes.into());
                let subgroups = b.binary(&arith::DIVUI, threads, lanes);
                b.mul_int(subgroups, XE_LANES.into())
            }
            (Some(_), WrittenBlock::Row) => continue,
        };
        b.body.replace(size, &[value]);
    }
    Ok(())
}
