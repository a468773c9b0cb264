//! What a kernel takes of a chip, and whether the chip can launch it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Chip;
use crate::ir::dialects::{gpu, llvm};
use crate::ir::{BodyId, Context, Diagnostic, Module, OpRef, Result, Symbol, Symbols, Type};
use crate::lowering::{Vendor, dynamic_bytes, spirv};

const SHARED_SPACE: i64 = 3;
/// NVIDIA's address space of constants, and how much of it a module can have.
const CONSTANT_SPACE: i64 = 4;
const CONSTANT_BYTES: u64 = 64 << 10;
/// The most local memory of a thread on NVIDIA.
const NVIDIA_PRIVATE_BYTES: u64 = 512 << 10;
/// Intel's compiler counts the private memory of all lanes of a subgroup in 32 bits, and lets the count wrap.
const INTEL_PRIVATE_BYTES: u64 = 64 << 20;

/// The memory that a kernel and the functions that it calls use, in bytes.
pub(crate) struct Memory {
    /// The shared memory that they declare.
    pub declared: u64,
    /// The shared memory that the launch must ask for.
    pub dynamic: u64,
    /// Both, with the padding between them.
    pub shared: u64,
    /// The variables along the chain of calls that has most.
    private: u64,
}

/// Fails if the chip cannot launch the grid that a kernel states.
pub(crate) fn check_grid(kernel: OpRef<'_>, chip: Chip) -> Result<()> {
    let stated = kernel.ints("known_grid_size").or_else(|| kernel.ints("gpu.known_grid_size")).unwrap_or_default();
    for ((axis, &blocks), most) in "xyz".chars().zip(&stated).zip(chip.most_blocks().into_iter().flatten()) {
        let what = format!("blocks along {axis}");
        check(kernel, chip, blocks.max(0).unsigned_abs(), most.into(), &what, "spread the blocks over the other axes")?;
    }
    Ok(())
}

/// Fails if the chip cannot launch an `llvm.func` that uses this memory.
pub(crate) fn check_kernel(kernel: OpRef<'_>, memory: &Memory, chip: Chip) -> Result<()> {
    let check = |needed, most, what: &str, advice: &str| check(kernel, chip, needed, most, what, advice);
    if let Some(size) = gpu::block_size(kernel)? {
        let most = chip.most_threads();
        let advice = format!("use at most {} subgroups of {} lanes", most / chip.lanes(), chip.lanes());
        check(gpu::block_threads(size), most.into(), "threads in a block", &advice)?;
        for ((axis, threads), most) in "xyz".chars().zip(size).zip(chip.largest_block()) {
            check(threads.into(), most.into(), &format!("threads along {axis}"), "put the long axis first")?;
        }
    }

    let advice = "use smaller tiles or fewer workgroup buffers";
    check(memory.shared, chip.shared_memory_bytes(), "bytes of shared memory", advice)?;
    check(memory.declared, chip.static_shared_memory_bytes(), "bytes of static shared memory", advice)?;

    let advice = "pass fewer arguments, or pass each memref as one pointer with `--bare-ptr`";
    check(parameter_bytes(kernel), chip.parameter_bytes(), "bytes of parameters", advice)?;
    if chip.vendor() == Vendor::Intel {
        let count = llvm::signature(kernel).map_or(0, |signature| signature.parameters.len());
        check(count as u64, spirv::MOST_PARAMETERS as u64, "parameters", advice)?;
    }

    let most = if chip.vendor() == Vendor::Intel { INTEL_PRIVATE_BYTES } else { NVIDIA_PRIVATE_BYTES };
    check(memory.private, most, "bytes of private memory for each thread", "keep large buffers in global memory")
}

fn check(kernel: OpRef<'_>, chip: Chip, needed: u64, most: u64, what: &str, advice: &str) -> Result<()> {
    if needed <= most {
        return Ok(());
    }
    let name = kernel.str("sym_name").unwrap_or_default();
    let message = format!("`@{name}` needs {needed} {what}, and {chip} gives a kernel {most}");
    Err(Diagnostic::error(kernel.loc(), message).help(advice))
}

/// Fails at the global with which a module has more constants than the chip holds.
pub(crate) fn check_constants(cx: &Context, module: &Module, scope: BodyId, chip: Chip) -> Result<()> {
    let members = module[scope].walk().map(|op| module[scope].op(cx, op));
    let is_constant = |op: &OpRef<'_>| chip.vendor() == Vendor::Nvidia && op.int("addr_space") == Some(CONSTANT_SPACE);
    let mut bytes = 0;
    for global in members.filter(is_constant) {
        bytes = global.type_prop("global_type").map_or(bytes, |ty| append(bytes, size_and_alignment(cx, ty)));
        global.ensure(
            bytes <= CONSTANT_BYTES,
            format_args!("brings constant memory to {bytes} bytes, but {chip} allows {CONSTANT_BYTES}"),
        )?;
    }
    Ok(())
}

/// The size of the arguments of an `llvm.func`, laid out one after another.
pub(crate) fn parameter_bytes(kernel: OpRef<'_>) -> u64 {
    let cx = kernel.cx;
    let parameters = llvm::signature(kernel).into_iter().flat_map(|signature| &signature.parameters);
    parameters.enumerate().fold(0, |end, (position, &ty)| {
        let attrs = cx.items(kernel.prop("arg_attrs")).get(position).copied();
        let Some(copied) = cx.entry(attrs, "llvm.byval").and_then(|ty| cx.as_type(ty)) else {
            return append(end, size_and_alignment(cx, ty));
        };
        let (size, natural) = size_and_alignment(cx, copied);
        let stated = cx.entry(attrs, "llvm.align").and_then(|bytes| cx.as_int(bytes));
        append(end, (size, natural.max(stated.map_or(1, i64::unsigned_abs))))
    })
}

/// Follows a kernel's calls, and adds up the variables on the way.
pub(crate) fn memory(cx: &Context, module: &Module, symbols: &Symbols, kernel: BodyId) -> Memory {
    let mut memory = Memory { declared: 0, dynamic: 0, shared: 0, private: 0 };
    let mut dynamic_alignment = 1;
    let start = Symbol { body: kernel, op: module[kernel].root() };
    let mut seen = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    let mut frames = FxHashMap::default();
    while let Some(symbol) = pending.pop() {
        let body = &module[symbol.body];
        let definition = body.op(cx, symbol.op);
        if let Some(ty) = definition.type_prop("global_type")
            && definition.int("addr_space") == Some(SHARED_SPACE)
        {
            let (size, natural) = size_and_alignment(cx, ty);
            let alignment = definition.int("alignment").map_or(natural, i64::unsigned_abs);
            match dynamic_bytes(definition) {
                Some(asked) => {
                    memory.dynamic = memory.dynamic.max(asked);
                    dynamic_alignment = dynamic_alignment.max(alignment);
                }
                None => memory.declared = append(memory.declared, (size, alignment)),
            }
        }
        let ops = || body.walk_within(symbol.op).map(|op| body.op(cx, op));
        let references = ops().filter_map(|op| match op {
            _ if op.is(&llvm::ADDRESSOF) => op.prop("global_name"),
            _ if op.is(&llvm::CALL) => op.prop("callee"),
            _ => None,
        });
        let named: Vec<_> = references.filter_map(|reference| symbols.resolve(cx, symbol.body, reference)).collect();
        let first_new = pending.len();
        pending.extend(named.iter().copied().filter(|&symbol| seen.insert(symbol)));
        pending[first_new..].reverse();
        let bytes = ops().filter_map(variable_bytes).fold(0, u64::saturating_add);
        frames.insert(symbol, Frame { bytes, named });
    }
    memory.private = deepest_stack(&frames, start);
    memory.shared = append(memory.declared, (memory.dynamic, dynamic_alignment));
    memory
}

/// A function's part of the stack.
struct Frame {
    bytes: u64,
    /// The symbols that it calls or takes the address of.
    named: Vec<Symbol>,
}

/// The most bytes that a chain of calls from `start` holds at once. A recursive function counts once.
fn deepest_stack(frames: &FxHashMap<Symbol, Frame>, start: Symbol) -> u64 {
    // A function counts as empty until its callees are done, which ends any recursion.
    let mut depths = FxHashMap::from_iter([(start, 0)]);
    let mut chain = vec![(start, frames[&start].named.iter())];
    while let Some((symbol, unvisited)) = chain.last_mut() {
        if let Some(&callee) = unvisited.find(|callee| !depths.contains_key(callee)) {
            depths.insert(callee, 0);
            chain.push((callee, frames[&callee].named.iter()));
            continue;
        }
        let frame = &frames[symbol];
        let below = frame.named.iter().map(|callee| depths[callee]).max().unwrap_or(0);
        depths.insert(*symbol, frame.bytes.saturating_add(below));
        chain.pop();
    }
    depths[&start]
}

/// The size of an `llvm.alloca` of a constant count.
fn variable_bytes(op: OpRef<'_>) -> Option<u64> {
    let element = op.is(&llvm::ALLOCA).then(|| op.type_prop("elem_type"))??;
    let count = op.cx.as_int(op.body.constant(op.operand(0))?)?;
    Some(size_and_alignment(op.cx, element).0.saturating_mul(count.unsigned_abs()))
}

/// Where something of this size and alignment ends, if it comes after `end`.
fn append(end: u64, (size, alignment): (u64, u64)) -> u64 {
    end.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX).saturating_add(size)
}

fn size_and_alignment(cx: &Context, ty: Type) -> (u64, u64) {
    let of = |member| crate::ir::with_stack(|| size_and_alignment(cx, member));
    if let Some(array) = cx.type_as::<llvm::ArrayType>(ty) {
        let (size, alignment) = of(array.element);
        (size.saturating_mul(array.length), alignment)
    } else if let Some(record) = cx.type_as::<llvm::StructType>(ty) {
        let (end, alignment) = record.fields.iter().flatten().fold((0, 1), |(end, widest), &field| {
            let (size, alignment) = of(field);
            let alignment = if record.is_packed { 1 } else { alignment };
            (append(end, (size, alignment)), alignment.max(widest))
        });
        (append(end, (0, alignment)), alignment)
    } else {
        let count = cx.element_count(ty).map_or(1, i64::unsigned_abs);
        let bits = u64::from(cx.bit_width(cx.element(ty)).unwrap_or(64)).saturating_mul(count);
        let size = bits.div_ceil(8).next_power_of_two();
        (size, size)
    }
}
