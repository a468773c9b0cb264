//! Private buffers that XeGPU ops access.
//!
//! Tile code is run by a subgroup or a workgroup as one, so its `memref.alloca` is one buffer for all their lanes: what
//! one lane stores, another may load. Private memory is each lane's own, so such a buffer moves to shared memory.

mod turns;

use laneflow_analysis::Solution;
use laneflow_ir::dialects::{arith, gpu, memref};
use laneflow_ir::flow::{Buffer, DECLARED_ALIGNMENT, Pointer, Pointers, Program, Space};
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Builder, Context, Diagnostic, Module, NewOp, OpRef, Result, Type, TypeKind, Value};

use crate::code_level::LevelFacts;
use crate::scratch::shared_bytes;
use crate::surface::{accessed_memory, element_bytes, in_shared_memory, is_shared};
use crate::{CodeLevel, Target, TensorDesc, edges, ops, order};

/// The most shared memory that the private buffers of a block take at once.
const ROOM: i64 = 96 << 10;
/// What they leave of a chip's shared memory for the kernel's own buffers.
const KEPT_FREE: i64 = 3 << 10;
/// What is set aside for subgroups that a launch may not even have. More would keep other workgroups off the core.
const SPARE_ROOM: i64 = 32 << 10;

/// Whether a function has an allocation or an attribution in private memory.
pub(crate) fn is_declared_in(cx: &Context, body: &Body) -> bool {
    let allocates = |op| body.is(op, &memref::ALLOCA) && !is_shared(cx, body.ty(body.result(op, 0)));
    !gpu::attributions(body.op(cx, body.root())).1.is_empty() || body.walk().any(allocates)
}

/// An op that may access a private buffer on behalf of other lanes.
struct PrivateAccess<'a> {
    op: OpRef<'a>,
    buffer: Buffer,
}

fn private_accesses<'a>(
    cx: &'a Context,
    id: BodyId,
    body: &'a Body,
    facts: &LevelFacts,
    pointers: &Solution<Pointer>,
) -> Vec<PrivateAccess<'a>> {
    let accesses = [&ops::LOAD_ND, &ops::STORE_ND, &ops::LOAD, &ops::STORE, &ops::ATOMIC_RMW];
    // Where all lanes have the same scalars, one runs an atomic for all.
    let leaves_atomics_to_one = facts.level() != CodeLevel::Lane && !facts.tells_lanes_apart();
    let mut found = Vec::new();
    for op in body.walk().map(|op| body.op(cx, op)) {
        let memory = match op.def() {
            def if accesses.contains(&def) => accessed_memory(op),
            _ => match memref::AtomicRmw::of(op) {
                Some(atomic) if leaves_atomics_to_one => atomic.memref,
                _ => continue,
            },
        };
        let buffers = pointers.fact(id.into(), memory.into()).buffers.list().unwrap_or_default();
        let private = buffers.iter().filter(|buffer| buffer.space == Some(Space::Private));
        found.extend(private.map(|&buffer| PrivateAccess { op, buffer }));
    }
    found
}

/// Moves the private buffers that the XeGPU ops of tile kernels access to shared memory, and refuses any other such
/// access. Block sizes must count the target's lanes.
pub(crate) fn share(
    cx: &Context,
    module: &mut Module,
    functions: &[(BodyId, LevelFacts)],
    target: &dyn Target,
) -> Result<()> {
    if !functions.iter().any(|&(id, _)| is_declared_in(cx, &module[id])) {
        return Ok(());
    }
    let pointers = Program::new(cx, module)?.forward(&Pointers::COMPILED);
    for &(id, facts) in functions {
        let level = facts.level();
        let mut buffers: Vec<Value> = Vec::new();
        for PrivateAccess { op, buffer } in private_accesses(cx, id, &module[id], &facts, &pointers) {
            let declared = module[buffer.function.into()].value_loc(buffer.value.into());
            let refuse = |complaint, help| Err(op.error(complaint).note(declared, "the buffer is this one").help(help));
            if level == CodeLevel::Lane {
                return refuse("cannot reach a lane's private memory", "use `memref.load` and `memref.store`");
            }
            if buffer.function != id.into() || !gpu::is_kernel(module.root(cx, id)) {
                return refuse("accesses a private buffer in a recursion", "put the buffer in workgroup memory");
            }
            buffers.push(buffer.value.into());
        }
        buffers.sort_unstable();
        buffers.dedup();
        if !buffers.is_empty() {
            let moved = derived_values(cx, id, &module[id], &pointers, &buffers)?;
            let body = &mut module[id];
            moved.into_iter().for_each(|value| body.set_type(value, in_shared_memory(cx, body.ty(value))));
            let sizes = buffers.iter().map(|&buffer| Size::of(cx, body, buffer)).collect::<Result<Vec<_>>>()?;
            let bytes = sizes.iter().fold(0, |sum: i64, size| sum.saturating_add(size.bytes));
            let copies = if level == CodeLevel::Subgroup { make_room(cx, body, bytes, target)? } else { 1 };
            buffers.into_iter().zip(sizes).for_each(|(buffer, size)| replace(cx, body, buffer, size, copies));
        }
    }
    Ok(())
}

/// How many subgroups of a kernel get `bytes` of their own. If that is not all, the others are made to wait.
fn make_room(cx: &Context, body: &mut Body, bytes: i64, target: &dyn Target) -> Result<i64> {
    let stated = gpu::block_size(body.op(cx, body.root()))?.map(gpu::block_threads);
    let most_threads = u64::from(target.most_threads());
    let subgroups = stated.unwrap_or(most_threads).min(most_threads).div_ceil(target.lanes().into()) as i64;
    let room = if stated.is_some() { ROOM } else { SPARE_ROOM };
    let room = room.min(i64::from(target.shared_bytes()) - KEPT_FREE);
    let at_once = (room / bytes.max(1)).max(1);
    if subgroups <= at_once || body.walk().any(|op| order::may_wait_for_workgroup(body, op)) {
        return Ok(subgroups);
    }
    turns::take(cx, body, at_once)?;
    Ok(at_once)
}

/// The views and descriptors of some sorted buffers. Fails if one cannot move along with them.
fn derived_values(
    cx: &Context,
    id: BodyId,
    body: &Body,
    pointers: &Solution<Pointer>,
    buffers: &[Value],
) -> Result<Vec<Value>> {
    let is_moved =
        |buffer: &Buffer| buffer.function == id.into() && buffers.binary_search(&buffer.value.into()).is_ok();
    let mut derived = Vec::new();
    for value in std::iter::once(body.root()).chain(body.walk()).flat_map(|op| edges::defined_values(body, op)) {
        let sources = pointers.fact(id.into(), value.into()).buffers.list().unwrap_or_default();
        let Some(buffer) = sources.iter().find(|&buffer| is_moved(buffer)) else { continue };
        let refuse = |what: &str| {
            let message = format!("{what}, but tile code shares that buffer among its lanes");
            Err(Diagnostic::error(body.value_loc(value), message)
                .note(body.value_loc(buffer.value.into()), "the buffer is this one")
                .help("put the buffer in workgroup memory, or access it only through its own views"))
        };
        let ty = body.ty(value);
        if !sources.iter().all(is_moved) {
            return refuse("this may be a private buffer or other memory");
        } else if !matches!(cx[ty], TypeKind::MemRef { .. }) && TensorDesc::of(cx, ty).is_none() {
            return refuse("this is the address of a private buffer");
        } else if body.users(value).any(|user| matches!(body.def(user).control, Control::Call | Control::Return)) {
            return refuse("this private buffer is passed to a function that cannot be inlined");
        }
        derived.push(value);
    }
    derived.retain(|value| buffers.binary_search(value).is_err());
    Ok(derived)
}

/// The room that one subgroup's buffer takes.
#[derive(Clone, Copy)]
struct Size {
    bytes: i64,
    alignment: i64,
}

impl Size {
    fn of(cx: &Context, body: &Body, buffer: Value) -> Result<Self> {
        // Far more than any chip has, and little enough to multiply.
        const MOST_BYTES: i64 = 1 << 40;
        let ty = body.ty(buffer);
        let is_plain = matches!(cx[ty], TypeKind::MemRef { layout: None, .. });
        let Some(count) = cx.element_count(ty).filter(|_| is_plain) else {
            let message = "a private buffer of tile code needs a static shape and no layout";
            return Err(Diagnostic::error(body.value_loc(buffer), message));
        };
        let stated = body.defining_op(buffer).and_then(|op| body.op(cx, op).get(memref::Allocation::alignment));
        let alignment = stated.unwrap_or(1).clamp(DECLARED_ALIGNMENT, MOST_BYTES);
        let bytes = count.saturating_mul(element_bytes(cx, cx.element(ty))).min(MOST_BYTES);
        Ok(Self { bytes: (bytes + alignment - 1) / alignment * alignment, alignment })
    }
}

/// Gives the users of a buffer the subgroup's own part of an allocation that has room for `copies` of it.
fn replace(cx: &Context, body: &mut Body, buffer: Value, Size { bytes, alignment }: Size, copies: i64) {
    let ty = body.ty(buffer);
    let loc = body.value_loc(buffer);
    let allocation = body.defining_op(buffer);
    let entry = body.entry().expect("a function with a buffer has a body");
    let mut b = Builder::new(cx, body, entry);
    b.point = b.body.start(entry);
    b.loc = loc;
    let shared = memref::Allocation { alignment: Some(alignment), ..memref::Allocation::new([], []) };
    let memory = b.value(shared.op_of(cx, &memref::ALLOCA).result(shared_bytes(cx, bytes * copies)));
    let mut start = b.index(0);
    if copies > 1 {
        let subgroup = b.value(NewOp::new(&gpu::SUBGROUP_ID).result(Type::INDEX));
        let copies = b.index(copies);
        let own = b.binary(&arith::REMUI, subgroup, copies);
        start = b.mul_int(own, bytes);
    }
    let own = b.value(memref::View::new(memory, start, []).op(cx).result(in_shared_memory(cx, ty)));
    body.set_name(own, body.name(buffer));
    body.replace_uses(buffer, own);
    allocation.into_iter().for_each(|op| body.erase(op));
}
