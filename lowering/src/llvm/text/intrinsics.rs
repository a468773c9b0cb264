//! Holding calls and declarations against the registry, and declaring what an embedder has added to it.

use std::fmt::Write;

use laneflow_ir::dialects::llvm::{self, Behaviour, FuncType};
use laneflow_ir::{BodyId, Context, Module, OpRef, Result, Type};
use rustc_hash::FxHashSet;

use super::attributes;
use super::listing::Listing;
use super::spelling::{Symbol, Ty, list};
use super::unit::Unit;
use crate::intrinsics::{self, Intrinsic, Registry};

fn call_type(call: OpRef<'_>) -> FuncType {
    let parameters = llvm::call_arguments(call).iter().map(|&value| call.body.ty(value)).collect();
    FuncType { result: call.results().next().map(|result| call.body.ty(result)), parameters, is_variadic: false }
}

/// The mangled name for an `llvm.call_intrinsic` of what an embedder has registered.
pub(super) fn added_symbol(call: OpRef<'_>) -> Option<String> {
    let registry = Registry::of(call.cx);
    let intrinsic =
        registry.find(call.text(llvm::CallIntrinsic::intrinsic)?).filter(|intrinsic| registry.is_added(intrinsic))?;
    intrinsic.symbol(call.cx, &call_type(call))
}

/// Whether a use with another signature is a mistake. A name that only looks like a builtin's may be the user's own.
fn is_binding(registry: &Registry, intrinsic: &Intrinsic) -> bool {
    intrinsic.name().starts_with("llvm.") || registry.is_added(intrinsic)
}

pub(super) fn check_and_declare(
    out: &mut Listing,
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    unit: &Unit<'_>,
) -> Result<()> {
    let registry = Registry::of(cx);
    let added = module.map_each(functions, |id, body| {
        let function = module.root(cx, id);
        if let Some((intrinsic, ty)) = declared(function).filter(|&(intrinsic, _)| is_binding(registry, intrinsic)) {
            intrinsic.symbol(cx, ty).ok_or_else(|| intrinsic.mismatch(function, "declares"))?;
        }
        let mut added = Vec::new();
        for call in
            body.walk().map(|op| body.op(cx, op)).filter(|op| op.is(&llvm::CALL_INTRINSIC) || op.is(&llvm::CALL))
        {
            let is_defined = call
                .text(llvm::Call::callee)
                .is_some_and(|name| unit.functions.get(name).is_some_and(|f| f.body.entry().is_some()));
            if let Some(intrinsic) = registry.callee(call).filter(|one| !is_defined && is_binding(registry, one)) {
                intrinsic.check_call(call)?;
                added.extend(added_symbol(call).map(|symbol| (symbol, call.id, intrinsic.behaviour())));
            }
        }
        Ok(added)
    })?;
    let mut declared = FxHashSet::default();
    for (&id, calls) in functions.iter().zip(added) {
        for (symbol, call, known) in calls {
            let call = module[id].op(cx, call);
            if !unit.functions.contains_key(&*symbol) && declared.insert(symbol.clone()) {
                declare(out.line(call.loc()), cx, &symbol, &call_type(call), known);
            }
        }
    }
    Ok(())
}

fn declare(out: &mut String, cx: &Context, symbol: &str, ty: &FuncType, known: Behaviour) {
    let result = ty.result.unwrap_or_else(|| llvm::void_type(cx));
    out.push_str("declare");
    range(out, cx, result, known);
    _ = write!(out, " {} {}({})", Ty(cx, result), Symbol(symbol), list(ty.parameters.iter().map(|&ty| Ty(cx, ty))));
    behaviour(out, known);
}

fn range(out: &mut String, cx: &Context, result: Type, known: Behaviour) {
    if let Some(range) = cx.int_width(cx.element(result)).and_then(|width| known.range_at(width)) {
        attributes::range(out, cx, cx.custom_attr(range), result);
    }
}

fn behaviour(out: &mut String, known: Behaviour) {
    out.extend(intrinsics::attributes(known).flat_map(|word| [" ".into(), word]));
    out.push_str(" nounwind");
}

/// The intrinsic that a function with no body is named after, and the function's type.
fn declared(function: OpRef<'_>) -> Option<(&Intrinsic, &FuncType)> {
    let name = function.symbol_name().filter(|_| function.body.entry().is_none())?;
    Registry::of(function.cx).find(name).zip(llvm::signature(function))
}

/// What the registry says of a declaration, unless the declaration has the wrong signature.
fn known(function: OpRef<'_>) -> Option<Behaviour> {
    let (intrinsic, ty) = declared(function)?;
    intrinsic.symbol(function.cx, ty).map(|_| intrinsic.behaviour())
}

/// Writes the registry's range for the result of a declaration. One that the function states comes later, and wins.
pub(super) fn declared_range(out: &mut String, function: OpRef<'_>, result: Type) {
    known(function).inspect(|&known| range(out, function.cx, result, known));
}

/// Writes the registry's attributes for a declaration.
pub(super) fn declared_attributes(out: &mut String, function: OpRef<'_>) {
    known(function).inspect(|&known| behaviour(out, known));
}
