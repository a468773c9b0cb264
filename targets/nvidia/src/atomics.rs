//! Fences for ordered atomics. LLVM 22 writes every `atomicrmw` as a relaxed `atom`, whatever its ordering.

use laneflow_ir::dialects::llvm;
use laneflow_ir::dialects::llvm::AtomicOrdering::{AcqRel, Acquire, Release, SeqCst};
use laneflow_ir::{Body, Builder, Context};

use laneflow_lowering::build::SHARED;

/// Puts a fence before each `llvm.atomicrmw` that releases, and after each that acquires.
pub(super) fn fence(cx: &Context, body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let updates: Vec<_> = body.walk().filter(|&op| body.is(op, &llvm::ATOMICRMW)).collect();
    let mut b = Builder::new(cx, body, entry);
    for update in updates {
        let Some(rmw) = llvm::AtomicRmw::of(b.before(update).body.op(cx, update)) else { continue };
        let (before, after) = match rmw.ordering {
            Acquire => (None, Some(AcqRel)),
            Release => (Some(AcqRel), None),
            AcqRel => (Some(AcqRel), Some(AcqRel)),
            SeqCst => (Some(SeqCst), Some(AcqRel)),
            _ => continue,
        };
        // Only the threads of one block can meet in its shared memory.
        let is_shared = llvm::address_space(cx, b.ty(rmw.ptr)) == Some(SHARED);
        let syncscope = if is_shared { Some(cx.str_attr("block")) } else { rmw.syncscope };
        for (ordering, point) in [(before, b.point), (after, b.body.after(update))] {
            if let Some(ordering) = ordering {
                b.point = point;
                b.op(llvm::Fence { ordering, syncscope }.op(cx));
            }
        }
    }
}
