//! Telling each function what the functions that it calls are declared to do.

use std::sync::Arc;

use super::attrs::MemoryEffects;
use super::behaviour::{Behaviour, Callees};
use super::function::FUNC;
use crate::row::Traits;
use crate::{Context, Module};

/// Tells each function what the `llvm.func`s beside it say of themselves, since a pass sees one body at a time.
///
/// A [`PassManager`](crate::pass::PassManager) does this before each pass. Without it, every call of a function counts
/// as convergent.
pub fn share_declarations(cx: &Context, module: &mut Module) {
    let scopes =
        module.bodies(module.top()).into_iter().filter(|&id| module.root(cx, id).def().has(Traits::SYMBOL_TABLE));
    for scope in scopes.collect::<Vec<_>>() {
        let children: Vec<_> = module.children(scope).collect();
        let functions = children.iter().map(|&id| module.root(cx, id)).filter(|op| op.is(&FUNC));
        let stated = functions.map(|op| (op, Behaviour::stated(op)));
        let telling = stated.filter(|(_, known)| known.memory != MemoryEffects::ANY || known.is_convergent);
        let callees: Callees =
            telling.filter_map(|(op, known)| Some((cx.symbol_attr(op.str("sym_name")?), known))).collect();
        // Another table would count as an edit of every function.
        let earlier = children.first().and_then(|&first| module[first].shared_declarations::<Callees>());
        let callees = earlier.filter(|earlier| **earlier == callees).unwrap_or_else(|| Arc::new(callees));
        children.into_iter().for_each(|id| module[id].set_declarations(callees.clone()));
    }
}
