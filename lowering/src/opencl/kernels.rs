//! How a kernel is declared, and what its symbols may be named.

use laneflow_ir::dialects::{gpu, llvm};
use laneflow_ir::row::Key;
use laneflow_ir::{Body, Context, NewOp, OpRef, Shape};

use crate::spirv::mangling;
use crate::symbols::{self, is_defined_function, is_local};

/// The address space whose pointers reach any memory.
pub const GENERIC_SPACE: u32 = 4;

/// Marks an `llvm.func` as a kernel for subgroups of so many lanes.
pub fn kernel(cx: &Context, function: NewOp, lanes: u32) -> NewOp {
    function
        .with(cx, llvm::Func::convention, llvm::CallingConvention::SpirKernel)
        .with(cx, llvm::Func::intel_reqd_sub_group_size, i64::from(lanes))
        .with(cx, gpu::IS_KERNEL, ())
}

/// The lanes that a function asks for, which SPIR-V states as its `SubgroupSize`. A negative number counts as 0.
pub fn stated_lanes(function: OpRef<'_>) -> Option<u32> {
    // Any other function than an `llvm.func` has it in its dictionary.
    const LANES: Key<i64> = Key::attribute(llvm::Func::intel_reqd_sub_group_size.prop());
    function.get(LANES).map(|lanes| lanes.clamp(0, u32::MAX.into()) as u32)
}

/// Gives an `llvm.func` kernel its `reqd_work_group_size`.
pub fn state_block_size(cx: &Context, kernel: &mut Body, block_size: Option<[u32; 3]>) {
    let size = block_size.map(|size| size.into_iter().map(i64::from).collect::<Shape>());
    kernel.set(cx, kernel.root(), llvm::Func::reqd_work_group_size, size);
}

/// Whether a symbol only refers to something, so that it may have a builtin's name.
pub fn may_name_a_builtin(symbol: OpRef<'_>) -> bool {
    // LLVM's SPIR-V names the builtin variables with external globals.
    if symbol.is(&llvm::GLOBAL) { !is_local(symbol) } else { !is_defined_function(symbol) }
}

/// See [`Target::objection_to_name`](crate::Target::objection_to_name).
pub fn objection_to_name(symbol: OpRef<'_>) -> Option<&'static str> {
    let name = symbols::name(symbol);
    if name.is_empty() || name.contains('\0') {
        return Some("which SPIR-V cannot hold");
    }
    let is_builtin = mangling::split(name).0.starts_with("__spirv_");
    (is_builtin && !may_name_a_builtin(symbol)).then_some("which SPIR-V's tools keep for themselves")
}
