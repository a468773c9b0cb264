//! Making the manifest from the IR.

use crate::ir::dialects::{gpu, llvm};
use crate::ir::{BodyId, Context, Module, Result, Symbols, Type, TypeKind};
use crate::lowering::{Target, symbols};
use crate::manifest::{Argument, Condition, Kernel, Manifest, Parameter, Role};
use crate::xegpu::Assumptions;
use crate::{Options, capacity};

/// A kernel's interface as its lane code states it, which conversion to the `llvm` dialect takes apart.
pub(crate) struct Interface {
    function: BodyId,
    parameters: Vec<(Option<String>, Type)>,
    assumes: Vec<Condition>,
}

pub(crate) fn interfaces(
    cx: &Context,
    module: &Module,
    scope: BodyId,
    chip: &dyn Target,
    assumed: &Assumptions,
) -> Result<Vec<Interface>> {
    let interface = |function| {
        let (body, root) = (&module[function], module.root(cx, function));
        let inputs = root.type_prop("function_type").and_then(|ty| cx.signature(ty)).map(|(inputs, _)| inputs.len());
        let arguments = body.entry().map_or(&[][..], |entry| body.arguments(entry));
        let name = |argument| Some(cx.value_name_at(body.name(argument)?)?[1..].to_owned());
        let parameters = arguments.iter().take(inputs.unwrap_or(usize::MAX)).map(|&a| (name(a), body.ty(a))).collect();
        capacity::check_grid(root, chip)?;
        Ok(Interface { function, parameters, assumes: Condition::gather(assumed.of(function)) })
    };
    symbols::kernels(cx, module, scope).map(interface).collect()
}

/// Describes kernels that are now `llvm.func`s. Fails if the chip cannot launch one.
pub(crate) fn manifest(cx: &Context, module: &Module, kernels: Vec<Interface>, options: &Options) -> Result<Manifest> {
    let symbols = Symbols::new(cx, module)?;
    let chip = options.target.target();
    let describe = |Interface { function, parameters, assumes }| {
        let root = module.root(cx, function);
        let name = root.str("sym_name").unwrap_or_default().to_owned();
        let memory = capacity::memory(cx, module, &symbols, function);
        capacity::check_kernel(root, &memory, chip)?;
        let block_size = gpu::block_size(root)?;
        let lanes = chip.kernel_lanes(root);
        let subgroups = block_size.map(|size| gpu::block_threads(size).div_ceil(lanes.into()));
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
            lanes,
            block_size,
            shared_memory_bytes: memory.shared,
            dynamic_shared_memory_bytes: memory.dynamic,
            large_register_file: chip.wants_large_register_file(root, subgroups),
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
