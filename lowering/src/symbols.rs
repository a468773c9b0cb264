//! The modules, functions and globals of device code.

use laneflow_ir::dialects::{func, gpu, llvm};
use laneflow_ir::{Body, BodyId, Context, Module, OpRef};
use rustc_hash::FxHashSet;

/// The names of the symbols in a module.
pub type Names<'a> = FxHashSet<&'a str>;

/// The `gpu.module`s that are among, or within, `scopes`.
pub fn gpu_modules(module: &Module, scopes: &[BodyId]) -> Vec<BodyId> {
    let bodies = scopes.iter().flat_map(|&scope| module.bodies(scope));
    bodies.filter(|&id| module[id].is(module[id].root(), &gpu::MODULE)).collect()
}

/// The kernels directly within a module, in order.
pub fn kernels<'a>(cx: &'a Context, module: &'a Module, scope: BodyId) -> impl Iterator<Item = BodyId> {
    module.children(scope).filter(move |&id| {
        let function = module.root(cx, id);
        let is_marked = if function.is(&llvm::FUNC) { llvm::is_kernel(function) } else { gpu::is_kernel(function) };
        is_marked && module[id].entry().is_some()
    })
}

/// Whether a body is a function of the dialects above `llvm`.
pub fn is_lane_code(body: &Body) -> bool {
    body.is(body.root(), &gpu::FUNC) || body.is(body.root(), &func::FUNC)
}

/// The functions and globals of a module, each with the body that holds it.
pub(crate) fn functions_and_globals<'a>(
    cx: &'a Context,
    module: &'a Module,
    scope: BodyId,
) -> Vec<(BodyId, OpRef<'a>)> {
    let body = &module[scope];
    let locate = |op| body.nested(op).map_or((scope, body.op(cx, op)), |id| (id, module.root(cx, id)));
    let members = body.entry().into_iter().flat_map(|block| body.ops(block)).map(locate);
    members.filter(|(_, op)| op.is(&llvm::GLOBAL) || op.is(&llvm::FUNC) || is_lane_code(op.body)).collect()
}

/// The name of a symbol. A module may have none, and then this is empty.
pub fn name(symbol: OpRef<'_>) -> &str {
    symbol.symbol_name().unwrap_or_default()
}

/// Whether a function or global is a function with a body.
pub fn is_defined_function(symbol: OpRef<'_>) -> bool {
    !symbol.is(&llvm::GLOBAL) && symbol.body.entry().is_some()
}

/// Whether no other module sees a function or global.
pub fn is_local(symbol: OpRef<'_>) -> bool {
    if is_lane_code(symbol.body) {
        return is_defined_function(symbol) && !gpu::is_kernel(symbol);
    }
    matches!(symbol.get(llvm::Func::linkage), Some(llvm::Linkage::Internal | llvm::Linkage::Private))
        && !llvm::is_kernel(symbol)
}
