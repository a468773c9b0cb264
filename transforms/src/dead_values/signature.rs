//! Dropping parameters and results from a function and its calls.

use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::row::Control;
use laneflow_ir::{Op, OpRef, Type, Value};

use super::prune::{Kept, Pruner, kept};

/// Which of a function's parameters and results stay.
pub(super) struct Signature {
    parameters: Kept,
    results: Kept,
    parameter_types: Vec<Type>,
    result_types: Vec<Type>,
}

impl Signature {
    /// The live parameters, and no result yet.
    pub fn uncalled(function: OpRef<'_>, is_live: impl Fn(Value) -> bool) -> Option<Self> {
        let cx = function.cx;
        let ty = function.get(keys::FUNCTION_TYPE)?;
        let (parameter_types, result_types): (_, Vec<Type>) = match cx.type_as::<llvm::FuncType>(ty) {
            Some(ty) => (ty.parameters.to_vec(), ty.result.into_iter().collect()),
            None => cx.signature(ty).map(|(inputs, results)| (inputs.to_vec(), results.to_vec()))?,
        };
        let parameters = function.body.arguments(function.body.entry()?).iter().map(|&value| is_live(value)).collect();
        Some(Self { parameters, results: Kept::from_elem(false, result_types.len()), parameter_types, result_types })
    }

    /// Also keeps the results that one call needs.
    pub fn keep_results(&mut self, needed: Kept) {
        self.results.iter_mut().zip(needed).for_each(|(stays, is_needed)| *stays |= is_needed);
    }

    pub fn apply_to_call(&self, pruner: &mut Pruner<'_, impl Fn(Value) -> bool>, call: Op) {
        self.prune_attributes(pruner, call);
        pruner.rebuild(call, &self.parameters, &self.results);
    }

    pub fn apply_to_function(&self, pruner: &mut Pruner<'_, impl Fn(Value) -> bool>) {
        let cx = pruner.cx;
        let root = pruner.body.root();
        let inputs: Vec<_> = kept(self.parameter_types.iter().copied(), &self.parameters).collect();
        let results: Vec<_> = kept(self.result_types.iter().copied(), &self.results).collect();
        let ty = match pruner.body.is(root, &llvm::FUNC) {
            true => llvm::func_type(cx, &inputs, results.first().copied()),
            false => cx.function_type(&inputs, &results),
        };
        pruner.body.set(cx, root, keys::FUNCTION_TYPE, ty);
        self.prune_attributes(pruner, root);
        pruner.prune_entry(root, 0, &self.parameters);
        pruner.prune_exits(root, 0, Control::Return, &self.results);
    }

    fn prune_attributes(&self, pruner: &mut Pruner<'_, impl Fn(Value) -> bool>, op: Op) {
        let cx = pruner.cx;
        for (key, stays) in [(keys::ARG_ATTRS, &self.parameters), (keys::RES_ATTRS, &self.results)] {
            let Some(all) = pruner.body.op(cx, op).get(key) else { continue };
            // `returned` speaks of a result that may be gone.
            let revise = |dict| match self.results.contains(&false) {
                true => cx.with_entry(Some(dict), "llvm.returned", None).unwrap_or_else(|| cx.dict_attr(Vec::new())),
                false => dict,
            };
            let left: Vec<_> = kept(cx.items(Some(all)).iter().copied(), stays).map(revise).collect();
            let says_anything = left.iter().any(|&dict| !cx.entries(Some(dict)).is_empty());
            pruner.body.set(cx, op, key, says_anything.then(|| cx.array_attr(left)));
        }
    }
}
