//! The names that a target's tools cannot spell, or take for their own.
//!
//! A symbol that no other module sees is renamed. Any other, such as a kernel, must keep its name, and is refused.

use laneflow_ir::dialects::keys;
use laneflow_ir::{Attr, AttrKind, Body, BodyId, Context, Module, Op, OpRef, Result};
use rustc_hash::FxHashMap;

use crate::symbols::{Names, functions_and_globals, is_defined_function, is_local, name};
use crate::target::Target;
use crate::to_llvm::SHARED_PREFIX;

/// Renames the helpers and private globals in the `gpu.module` `scope` that a target's tools would misread.
pub fn rename_reserved_symbols(cx: &Context, module: &mut Module, scope: BodyId, target: &dyn Target) {
    let all = functions_and_globals(cx, module, scope);
    let taken: Names<'_> = all.iter().map(|&(_, symbol)| name(symbol)).collect();
    let mut numbers = 0_u64..;
    let mut renamed = Vec::new();
    for &(body, symbol) in all.iter().filter(|(_, symbol)| needs_other_name(*symbol, target, &taken)) {
        let stem = name(symbol).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut candidates = numbers.by_ref().map(|number| format!("local{number}_{stem}_"));
        let fresh = candidates.find(|fresh| !taken.contains(fresh.as_str())).expect("numbers do not run out");
        renamed.push((body, symbol.id, cx.symbol_attr(name(symbol)), fresh));
    }
    if renamed.is_empty() {
        return;
    }
    let mut references = FxHashMap::default();
    for (body, op, old, fresh) in renamed {
        module[body].set(cx, op, keys::SYM_NAME, cx.name(&fresh));
        references.insert(old, cx.symbol_attr(&fresh));
    }
    for id in module.bodies(scope) {
        redirect(cx, &mut module[id], &references);
    }
}

/// Refuses the first symbol of the module-like body `scope` whose name a target's tools would misread.
pub fn check_names(cx: &Context, module: &Module, scope: BodyId, target: &dyn Target) -> Result<()> {
    let all = functions_and_globals(cx, module, scope);
    let taken = all.iter().map(|&(_, symbol)| name(symbol)).collect();
    all.iter().try_for_each(|&(_, symbol)| match objection(symbol, target, &taken) {
        Some(why) => Err(symbol.error(format_args!("is named `{}`, {why}", name(symbol).escape_debug())).help(
            "rename it; a name of ASCII letters, digits and `_` that starts with a letter suits nearly every target",
        )),
        None => Ok(()),
    })
}

fn needs_other_name(symbol: OpRef<'_>, target: &dyn Target, taken: &Names<'_>) -> bool {
    // The variables that conversion declares are named after their function.
    let may_clash = is_defined_function(symbol) && name(symbol).starts_with(SHARED_PREFIX);
    is_local(symbol) && (may_clash || objection(symbol, target, taken).is_some())
}

/// Why the symbol cannot have its name among those `taken` in its module, as the end of a sentence.
fn objection(symbol: OpRef<'_>, target: &dyn Target, taken: &Names<'_>) -> Option<&'static str> {
    if name(symbol).starts_with("llvm.") {
        // A declaration names an intrinsic, and a global such as `llvm.used` is meant for LLVM.
        return (is_defined_function(symbol) || is_local(symbol)).then_some("which LLVM keeps for its intrinsics");
    }
    target.objection_to_name(symbol, taken)
}

/// Replaces symbol references in the properties of every op of a body.
fn redirect(cx: &Context, body: &mut Body, references: &FxHashMap<Attr, Attr>) {
    let replace = |attr: Attr| references.get(&attr).copied().unwrap_or(attr);
    let ops: Vec<Op> = body.walk().chain([body.root()]).collect();
    for op in ops {
        for (index, prop) in body.def(op).props.iter().enumerate() {
            let replaced = body.props(op)[index].map(|attr| match &cx[attr] {
                AttrKind::Array(items) if items.iter().any(|item| references.contains_key(item)) => {
                    cx.array_attr(items.iter().copied().map(replace))
                }
                _ => replace(attr),
            });
            body.set_prop(op, prop.name, replaced);
        }
    }
}
