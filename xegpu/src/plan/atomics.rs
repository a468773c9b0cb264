//! Whose memory an atomic of another dialect updates.
//!
//! Every lane has its own copy of a private buffer that no XeGPU op accesses, so every lane must update it. All other
//! memory is updated once. `private` settles this for `memref.atomic_rmw`, by moving its buffer to shared memory.

use laneflow_ir::dialects::{gpu, llvm, memref};
use laneflow_ir::flow::Space;
use laneflow_ir::{OpRef, Result, TypeKind, Value};

/// Whose memory an address is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    /// Each lane has its own.
    EachLane,
    /// All lanes reach the same.
    AllLanes,
    Unknown,
}

/// The holder of the memory that an op updates.
pub(super) fn holder(atomic: OpRef<'_>) -> Holder {
    let address = atomic.operands().iter().copied().find(|&operand| is_address(atomic, operand));
    let Some(address) = address.filter(|_| !atomic.is(&memref::ATOMIC_RMW)) else { return Holder::AllLanes };
    match trace(atomic, address) {
        Holder::Unknown if !may_have_private_memory(atomic) => Holder::AllLanes,
        holder => holder,
    }
}

/// Refuses an atomic that could be neither left to one lane nor run by all.
pub(super) fn check_holder(atomic: OpRef<'_>) -> Result<()> {
    if holder(atomic) != Holder::Unknown {
        return Ok(());
    }
    Err(atomic
        .error("is in tile code, and may or may not update private memory")
        .help("cast its pointer to the address space of its memory: 1 for global, 3 for shared or 5 for private"))
}

fn is_address(near: OpRef<'_>, value: Value) -> bool {
    let ty = near.body.ty(value);
    matches!(near.cx[ty], TypeKind::MemRef { .. }) || llvm::address_space(near.cx, ty).is_some()
}

/// Follows an address back through views, casts and offsets.
fn trace(near: OpRef<'_>, mut address: Value) -> Holder {
    let function = near.body.op(near.cx, near.body.root());
    // Unreachable code may use its own results.
    for _ in 0..=near.body.op_count() {
        match Space::named_by(near.cx, near.body.ty(address)) {
            Some(Space::Private) => return Holder::EachLane,
            Some(_) => return Holder::AllLanes,
            None => {}
        }
        let Some(source) = near.definition(address) else {
            let is_argument = near.body.defining_block(address) == near.body.entry() && gpu::is_kernel(function);
            return match gpu::attributions(function).1.contains(&address) {
                true => Holder::EachLane,
                false if is_argument && is_address(near, address) => Holder::AllLanes,
                false => Holder::Unknown,
            };
        };
        if is_allocation(source) {
            return Holder::EachLane;
        }
        let from_one = match *source.operands() {
            [only] => Some(only),
            [base, ref rest @ ..] if is_address(near, base) && !rest.iter().any(|&v| is_address(near, v)) => Some(base),
            _ => None,
        };
        match from_one.filter(|_| source.effects().is_empty() && source.body.regions(source.id).is_empty()) {
            Some(earlier) => address = earlier,
            None => break,
        }
    }
    Holder::Unknown
}

fn is_allocation(op: OpRef<'_>) -> bool {
    op.is(&llvm::ALLOCA) || op.is(&memref::ALLOCA) && Space::named_by(op.cx, op.result_type()) != Some(Space::Shared)
}

/// Whether the function of an op declares private memory, or could be passed some.
fn may_have_private_memory(near: OpRef<'_>) -> bool {
    let OpRef { cx, body, .. } = near;
    let function = body.op(cx, body.root());
    !gpu::is_kernel(function)
        || !gpu::attributions(function).1.is_empty()
        || body.walk().any(|op| is_allocation(body.op(cx, op)))
}
