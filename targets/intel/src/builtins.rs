//! From `xevm` to calls of OpenCL builtins.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Body, Builder, Context, OpRef, Record, Result, Type, Value};

use super::block::{Action, Block2d, check_1d};
use super::chips::LANES;
use super::dpas::{Dpas, no_such};
use super::xevm::{self, AddrSpace, MemScope};
use laneflow_lowering::build::{GLOBAL, Llvm, PRIVATE, SHARED, call, several, total_bits};
use laneflow_lowering::opencl::{self, CONVENTION, Param, builtin, scope, semantics};
use laneflow_lowering::primitives::Id;
use laneflow_lowering::select::{not_lane_code, replace_each};

/// Leaves no `xevm` op in a function.
pub(crate) fn convert(cx: &Context, body: &mut Body) -> Result<()> {
    replace_each(
        cx,
        body,
        |op| op.def().dialect() == "xevm",
        |s, op| {
            let b = &mut s.b;
            match op.def() {
                _ if let Some(product) = xevm::Mma::of(op) => mma(b, op, &product).map(Some),
                _ if let Some(load) = xevm::BlockLoad::of(op) => block_1d(b, op, load.ptr, None),
                _ if let Some(store) = xevm::BlockStore::of(op) => block_1d(b, op, store.ptr, Some(store.val)),
                _ if let Some(memfence) = xevm::MemFence::of(op) => Ok(fence(b, &memfence)),
                _ if let Some(prefetch) = xevm::Prefetch::of(op) => {
                    let pointer = in_space(b, prefetch.ptr, GLOBAL);
                    let params = [Param::pointer(cx, b.ty(pointer), Type::I8, true), Param::Unsigned(Type::I64)];
                    let arguments = [pointer, b.bits(1, Type::I64)];
                    Ok(builtin(b, "__spirv_ocl_prefetch", &params, &arguments, None))
                }
                _ if xevm::LaunchId::of(op).is_some() => Ok(Some(id(b, op))),
                _ => block_2d(b, op),
            }
        },
    )
}

fn id(b: &mut Builder<'_>, op: OpRef<'_>) -> Value {
    let name = op.name().trim_start_matches("xevm.");
    let (name, axis) = name.split_once('.').map_or((name, 0), |(name, axis)| (name, "xyz".find(axis).unwrap_or(0)));
    let id = match name {
        "local_id" => Id::Thread(axis),
        "local_size" => Id::BlockSize(axis),
        "group_id" => Id::Block(axis),
        "group_count" => Id::GridSize(axis),
        "lane_id" => Id::Lane,
        "subgroup_id" => Id::Subgroup,
        _ => return b.bits(LANES.into(), op.result_type()),
    };
    let read = opencl::id(b, id);
    b.resize(read, op.result_type(), false)
}

fn in_space(b: &mut Builder<'_>, pointer: Value, space: u32) -> Value {
    let ty = llvm::ptr_type(b.cx, space);
    if b.ty(pointer) == ty { pointer } else { b.unary(&llvm::ADDRSPACECAST, pointer, ty) }
}

fn fence(b: &mut Builder<'_>, fence: &xevm::MemFence) -> Option<Value> {
    let scope = match fence.scope {
        MemScope::Lane => scope::INVOCATION,
        MemScope::Subgroup => scope::SUBGROUP,
        MemScope::Workgroup => scope::WORKGROUP,
        MemScope::System => scope::CROSS_DEVICE,
        _ => scope::DEVICE,
    };
    let memory = match fence.addrspace {
        Some(AddrSpace::Shared) => semantics::WORKGROUP_MEMORY,
        Some(AddrSpace::Global) => semantics::GLOBAL_MEMORY,
        _ => semantics::WORKGROUP_MEMORY | semantics::GLOBAL_MEMORY,
    };
    let arguments = [scope, memory | semantics::ACQUIRE_RELEASE].map(|number| b.word(number));
    builtin(b, "__spirv_MemoryBarrier", &[Param::Signed(Type::I32); 2], &arguments, None)
}

fn mma(b: &mut Builder<'_>, op: OpRef<'_>, product: &xevm::Mma) -> Result<Value> {
    let cx = op.cx;
    let record = |attr| cx.attr_as::<Record>(attr);
    let dpas = record(product.shape).zip(record(product.types)).and_then(|(shape, types)| {
        let inputs = [types.text(cx, "a")?, types.text(cx, "b")?];
        let sums = types.text(cx, "d")?;
        let dpas = Dpas::new(shape.int("m")?, inputs, sums)?;
        let values =
            op.operands().iter().copied().zip(dpas.parameters(cx)).chain([(op.result(), dpas.parameters(cx)[2])]);
        let fits = values.into_iter().all(|(value, ty)| total_bits(cx, op.body.ty(value)) == total_bits(cx, ty));
        let is_whole = (shape.int("n")?, shape.int("k")?) == (16, dpas.depth());
        (fits && is_whole && types.text(cx, "c").is_none_or(|c| c == sums)).then_some(dpas)
    });
    let dpas = dpas.ok_or_else(|| no_such(op))?;
    let types = dpas.parameters(cx);
    let mut arguments: Vec<_> = op.operands().iter().zip(types).map(|(&value, ty)| b.reinterpret(value, ty)).collect();
    arguments.resize_with(3, || b.bits(0, types[2]));
    let sums = b.value(call(cx, &dpas.builtin(cx), CONVENTION, &arguments).result(types[2]));
    Ok(b.reinterpret(sums, op.result_type()))
}

/// Writes `stored` at `pointer`, or reads there if there is nothing to store.
fn block_1d(b: &mut Builder<'_>, op: OpRef<'_>, pointer: Value, stored: Option<Value>) -> Result<Option<Value>> {
    let cx = op.cx;
    let given = stored.map_or_else(|| op.result_type(), |stored| b.ty(stored));
    check_1d(op, given)?;
    let count = cx.element_count(given).unwrap_or(1);
    let element = cx.element(given);
    let data = several(cx, count as usize, element);
    let letter = match element {
        Type::I8 => 'c',
        Type::I16 => 's',
        Type::I32 => 'i',
        _ => 'l',
    };
    let suffix = if count == 1 { format!("u{letter}") } else { format!("u{letter}{count}") };
    let space = llvm::address_space(cx, b.ty(pointer)).filter(|&space| space == SHARED).unwrap_or(GLOBAL);
    let pointer = in_space(b, pointer, space);
    let param = Param::pointer(cx, b.ty(pointer), element, stored.is_none());
    let Some(stored) = stored else {
        let read = builtin(b, &format!("intel_sub_group_block_read_{suffix}"), &[param], &[pointer], Some(data));
        return Ok(read.map(|read| b.reinterpret(read, given)));
    };
    let arguments = [pointer, b.reinterpret(stored, data)];
    Ok(builtin(b, &format!("intel_sub_group_block_write_{suffix}"), &[param, Param::Unsigned(data)], &arguments, None))
}

fn block_2d(b: &mut Builder<'_>, op: OpRef<'_>) -> Result<Option<Value>> {
    let cx = op.cx;
    let block = Block2d::of(op);
    // All three ops start with these.
    let &[pointer, width, height, pitch, x, y, ref stored @ ..] = op.operands() else { return Err(not_lane_code(op)) };
    let data = op.results().next().or(stored.first().copied());
    block.check(op, data.map(|data| op.body.ty(data)))?;
    let pair = cx.vector_type(&[2], Type::I32);
    let surface = in_space(b, pointer, GLOBAL);
    let empty = b.bits(0, pair);
    let corner = [x, y].iter().zip(0..).fold(empty, |corner, (&coordinate, position)| {
        let insert = llvm::InsertElement::new(corner, coordinate, b.word(position));
        b.value(insert.op(cx).result(pair))
    });
    let int = Param::Signed(Type::I32);
    let mut params = vec![Param::pointer(cx, b.ty(surface), Type::NONE, false), int, int, int, Param::Signed(pair)];
    let mut arguments = vec![surface, width, height, pitch, corner];
    let Some(data) = data else { return Ok(builtin(b, &block.builtin(), &params, &arguments, None)) };

    // The builtins pass registers through private memory, which the driver turns back into registers.
    let (count, register) = block.registers();
    let registers = cx.vector_type(&[count], register);
    let alignment = u64::from(cx.bit_width(register).unwrap_or(8) / 8);
    let buffer = private_buffer(b, count, register, alignment);
    params.push(Param::pointer(cx, llvm::ptr_type(cx, PRIVATE), register, false));
    arguments.push(buffer);
    if block.action == Action::Write {
        let stored = b.reinterpret(data, registers);
        b.store(stored, buffer, alignment);
        return Ok(builtin(b, &block.builtin(), &params, &arguments, None));
    }
    builtin(b, &block.builtin(), &params, &arguments, None);
    let loaded = b.load(buffer, registers, alignment);
    Ok(Some(b.reinterpret(loaded, op.result_type())))
}

/// A variable at the start of the function.
fn private_buffer(b: &mut Builder<'_>, count: i64, element: Type, alignment: u64) -> Value {
    let count = b.word(count);
    let resume = b.point;
    b.point = b.body.defining_op(count).map_or(resume, |constant| b.body.after(constant));
    let buffer = b.alloca(count, element, alignment);
    b.point = resume;
    buffer
}
