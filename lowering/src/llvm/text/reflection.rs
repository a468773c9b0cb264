//! Checking the uses of `__nvvm_reflect`. LLVM's pass for it trusts them, and crashes on any but the intended one.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{AttrKind, BodyId, Context, Module, OpRef, Result, Value};
use rustc_hash::FxHashSet;

use crate::intrinsics::REFLECTIONS;

/// Refuses each use in the module-like body `scope` but a call that asks for an integer by a constant string.
pub(super) fn check(cx: &Context, module: &Module, scope: BodyId) -> Result<()> {
    let members = &module[scope];
    let is_string = |global: &OpRef<'_>| {
        global.is(&llvm::GLOBAL)
            && global.get(llvm::Global::value).is_some_and(|value| matches!(cx[value], AttrKind::Str(_)))
    };
    let strings = members.walk().map(|op| members.op(cx, op)).filter(is_string);
    let strings: FxHashSet<&str> = strings.filter_map(|global| global.symbol_name()).collect();
    let check_op = |op: OpRef<'_>| {
        let named = [llvm::Call::callee, llvm::CallIntrinsic::intrinsic, llvm::AddressOf::global_name]
            .into_iter()
            .find_map(|key| op.text(key));
        let Some(name) = named.filter(|name| REFLECTIONS.contains(name)) else { return Ok(()) };
        let asks_by_string = match op.operands() {
            &[question] => global_at(op, question).is_some_and(|global| strings.contains(global)),
            _ => false,
        };
        let gives_integer = op.results().next().is_some_and(|answer| cx.int_width(op.body.ty(answer)).is_some());
        op.ensure(
            asks_by_string && gives_integer,
            format_args!("uses `{name}`, which LLVM allows only to take a global string and give an integer"),
        )
    };
    let check_body = |_, body: &laneflow_ir::Body| body.walk().try_for_each(|op| check_op(body.op(cx, op)));
    module.map_each(&module.bodies(scope), check_body).map(drop)
}

/// The name of the global that a pointer is the address of, in any address space.
fn global_at<'a>(user: OpRef<'a>, pointer: Value) -> Option<&'a str> {
    let definition = |value| user.body.defining_op(value).map(|op| user.body.op(user.cx, op));
    let before_cast = |op: &OpRef<'a>| op.is(&llvm::ADDRSPACECAST).then(|| definition(op.operand(0)))?;
    let address = std::iter::successors(definition(pointer), before_cast).take(3).last()?;
    address.text(llvm::AddressOf::global_name)
}
