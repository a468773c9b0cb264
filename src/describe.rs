//! Making the manifest from the IR.

use rustc_hash::FxHashSet;

use crate::ir::dialects::llvm;
use crate::ir::{BodyId, Context, Diagnostic, Module, OpRef, Result, Symbol, Symbols, Type, TypeKind};
use crate::lowering::{DYNAMIC_BYTES, Vendor, intel};
use crate::manifest::{Argument, Condition, Kernel, Manifest, Parameter, Role};
use crate::xegpu::Assumptions;
use crate::{Options, device};

const SHARED_SPACE: i64 = 3;

/// A kernel's interface as its lane code states it, which conversion to the `llvm` dialect takes apart.
pub(crate) struct Interface {
    function: BodyId,
    parameters: Vec<(Option<String>, Type)>,
    block_size: Option<[u32; 3]>,
    assumes: Vec<Condition>,
}

pub(crate) fn interfaces(cx: &Context, module: &Module, scope: BodyId, assumed: &Assumptions) -> Vec<Interface> {
    let interface = |function| {
        let (body, root) = (&module[function], module.root(cx, function));
        let inputs = root.type_prop("function_type").and_then(|ty| cx.signature(ty)).map(|(inputs, _)| inputs.len());
        let arguments = body.entry().map_or(&[][..], |entry| body.arguments(entry));
        let name = |argument| Some(cx.value_name_at(body.name(argument)?)?[1..].to_owned());
        let parameters = arguments.iter().take(inputs.unwrap_or(usize::MAX)).map(|&a| (name(a), body.ty(a))).collect();
        Interface {
            function,
            parameters,
            block_size: block_size(root),
            assumes: Condition::gather(assumed.of(function)),
        }
    };
    device::kernels(cx, module, scope).map(interface).collect()
}

fn block_size(kernel: OpRef<'_>) -> Option<[u32; 3]> {
    let spellings = ["known_block_size", "gpu.known_block_size", "nvvm.reqntid", "reqd_work_group_size"];
    let sizes = spellings.into_iter().find_map(|name| kernel.ints(name))?;
    Some([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
}

/// Describes kernels that are now `llvm.func`s. Fails if one needs more shared memory than the chip has.
pub(crate) fn manifest(cx: &Context, module: &Module, kernels: Vec<Interface>, options: &Options) -> Result<Manifest> {
    let (symbols, chip) = (Symbols::new(cx, module)?, options.target);
    let describe = |Interface { function, parameters, block_size, assumes }| {
        let root = module.root(cx, function);
        let name = root.str("sym_name").unwrap_or_default().to_owned();
        let shared = shared_memory(cx, module, &symbols, function);
        let limits = [
            ("shared", shared.total, chip.shared_memory_bytes()),
            ("static shared", shared.declared, chip.static_shared_memory_bytes()),
        ];
        if let Some((kind, needed, limit)) = limits.into_iter().find(|(_, needed, limit)| needed > limit) {
            let message = format!("`@{name}` needs {needed} bytes of {kind} memory, and {chip} gives a kernel {limit}");
            return Err(Diagnostic::error(root.loc(), message).help("use smaller tiles or fewer workgroup buffers"));
        }
        let mut passed = llvm::signature(root).into_iter().flat_map(|signature| &signature.parameters);
        let parameter = |(name, ty)| {
            let roles = roles(cx, ty, options.bare_pointers).into_iter();
            let arguments = roles.zip(&mut passed).map(|(role, &ty)| Argument { role, ty: abi_name(cx, ty) }).collect();
            Parameter { name, ty: cx.type_text(ty).to_owned(), arguments }
        };
        let parameters = parameters.into_iter().map(parameter).collect();
        Ok(Kernel {
            name,
            parameters,
            lanes: chip.lanes(),
            block_size,
            shared_memory_bytes: shared.total,
            dynamic_shared_memory_bytes: shared.dynamic,
            large_register_file: chip.vendor() == Vendor::Intel
                && intel::wants_large_register_file(cx, &module[function]),
            assumes,
        })
    };
    let kernels = kernels.into_iter().map(describe).collect::<Result<_>>()?;
    Ok(Manifest { version: Manifest::VERSION, target: chip.name().to_owned(), kernels })
}

fn roles(cx: &Context, ty: Type, bare_pointers: bool) -> Vec<Role> {
    match &cx[ty] {
        TypeKind::MemRef { .. } if bare_pointers => vec![Role::Data],
        TypeKind::MemRef { shape: Some(shape), .. } => Role::of_descriptor(shape.len()).collect(),
        _ => vec![Role::Value],
    }
}

fn abi_name(cx: &Context, ty: Type) -> String {
    if llvm::address_space(cx, ty).is_some() { "ptr" } else { cx.type_text(ty) }.to_owned()
}

/// In bytes.
struct SharedMemory {
    declared: u64,
    dynamic: u64,
    total: u64,
}

/// The shared variables that a kernel, or a function that it calls, names.
fn shared_memory(cx: &Context, module: &Module, symbols: &Symbols, kernel: BodyId) -> SharedMemory {
    let (mut dynamic, mut dynamic_alignment) = (0, 1);
    let start = Symbol { body: kernel, op: module[kernel].root() };
    let (mut seen, mut pending, mut bytes) = (FxHashSet::from_iter([start]), vec![start], 0_u64);
    while let Some(symbol) = pending.pop() {
        let (body, definition) = (&module[symbol.body], module[symbol.body].op(cx, symbol.op));
        if let Some(ty) = definition.type_prop("global_type")
            && definition.int("addr_space") == Some(SHARED_SPACE)
        {
            let (size, natural) = size_and_alignment(cx, ty);
            let alignment = definition.int("alignment").map_or(natural, i64::unsigned_abs);
            match definition.int(DYNAMIC_BYTES) {
                Some(asked) => (dynamic, dynamic_alignment) = (asked.unsigned_abs().max(dynamic), alignment),
                None => bytes = align(bytes, alignment).saturating_add(size),
            }
        }
        let references = body.walk_within(symbol.op).filter_map(|op| match op {
            _ if body.is(op, &llvm::ADDRESSOF) => body.prop(op, "global_name"),
            _ if body.is(op, &llvm::CALL) => body.prop(op, "callee"),
            _ => None,
        });
        let named = references.filter_map(|reference| symbols.resolve(cx, symbol.body, reference));
        let first_new = pending.len();
        pending.extend(named.filter(|&symbol| seen.insert(symbol)));
        pending[first_new..].reverse();
    }
    SharedMemory { declared: bytes, dynamic, total: align(bytes, dynamic_alignment).saturating_add(dynamic) }
}

fn align(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX)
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
            (align(end, alignment).saturating_add(size), alignment.max(widest))
        });
        (align(end, alignment), alignment)
    } else {
        let count = cx.element_count(ty).map_or(1, i64::unsigned_abs);
        let bits = u64::from(cx.bit_width(cx.element(ty)).unwrap_or(64)).saturating_mul(count);
        let size = bits.div_ceil(8).next_power_of_two();
        (size, size)
    }
}
