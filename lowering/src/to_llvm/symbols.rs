//! Declaring the builtins that converted functions call.

use laneflow_ir::dialects::llvm::{self, Intrinsics, MemoryEffects};
use laneflow_ir::{Body, BodyId, Context, Loc, Module, OpRef, Result, Symbols};
use rustc_hash::FxHashSet;

use crate::intrinsics::Registry;

/// Declares each function that is called within `scope` and that it lacks, with the types of its first call.
pub fn declare_builtins(cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
    let symbols = Symbols::new(cx, module)?;
    let functions: Vec<_> = module.children(scope).collect();
    let first_calls = module.map_each(&functions, |_, body| {
        let mut seen = FxHashSet::default();
        let calls = body.walk().filter(|&op| body.is(op, &llvm::CALL));
        let calls = calls.filter_map(|op| Some((body.op(cx, op).get(llvm::Call::callee)?, op)));
        Ok(calls
            .filter(|&(callee, _)| seen.insert(callee) && symbols.resolve(cx, scope, callee).is_none())
            .collect::<Vec<_>>())
    })?;
    let mut declared = FxHashSet::default();
    for (id, calls) in functions.into_iter().zip(first_calls) {
        for (_, call) in calls.into_iter().filter(|&(callee, _)| declared.insert(callee)) {
            let declaration = declaration(module[id].op(cx, call));
            module.add(scope, declaration);
        }
    }
    Ok(())
}

fn declaration(call: OpRef<'_>) -> Body {
    let known = Registry::of(call.cx).behaviour(call);
    let memory = known.map(|known| known.memory).filter(|&memory| memory != MemoryEffects::ANY);
    let cx = call.cx;
    let name = call.text(llvm::Call::callee).expect("a call without a callee needs no declaration");
    let parameters = call.body.types(call.operands().iter().copied());
    let ty = llvm::func_type(cx, &parameters, call.results().next().map(|result| call.body.ty(result)));
    let function = llvm::Func {
        convention: call.get(llvm::Call::convention),
        convergent: known.is_none_or(|known| known.is_convergent),
        will_return: known.is_some_and(|known| known.will_return),
        memory_effects: memory.map(|memory| cx.custom_attr(memory)),
        no_unwind: true,
        ..llvm::Func::new(cx.name(name), ty)
    };
    let mut body = Body::default();
    let function = function.op(cx).region(body.new_region());
    let root = body.create(&function, Loc::UNKNOWN);
    body.set_root(root);
    body
}
