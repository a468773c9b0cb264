//! The names that a vendor's tools cannot spell, or take for their own.
//!
//! A symbol that no other module sees is renamed. Any other, such as a kernel, must keep its name, and is refused.

use laneflow_ir::dialects::{gpu, llvm};
use laneflow_ir::{Attr, AttrKind, Body, BodyId, Context, Module, Op, OpRef, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::mangling;
use crate::steps::is_lane_code;
use crate::to_llvm::SHARED_PREFIX;
use crate::{Chip, Vendor};

/// Words that `ptxas` reads as something else than a name.
const PTX_KEYWORDS: [&str; 6] = ["_", "$", "A7", "WARP_SZ", "function_name", "inlined_at"];
/// The functions whose calls LLVM replaces with facts about the chip.
pub(crate) const REFLECTIONS: [&str; 3] = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"];
/// With a number after it, each names something within a function of LLVM's PTX, where it would hide a symbol.
const PTX_LOCALS: [&str; 5] = ["param", "retval", "func_retval", "prototype_", "__local_depot"];

impl Chip {
    /// Renames the helpers and private globals in the `gpu.module` `scope` that this chip's tools would misread.
    pub fn rename_reserved_symbols(self, cx: &Context, module: &mut Module, scope: BodyId) {
        let all = symbols(cx, module, scope);
        let taken: FxHashSet<&str> = all.iter().map(|&(_, symbol)| name(symbol)).collect();
        let mut numbers = 0_u64..;
        let mut renamed = Vec::new();
        for &(body, symbol) in all.iter().filter(|(_, symbol)| needs_other_name(*symbol, self.vendor(), &taken)) {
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
            module[body].set_prop(op, "sym_name", cx.str_attr(&fresh));
            references.insert(old, cx.symbol_attr(&fresh));
        }
        for id in module.bodies(scope) {
            redirect(cx, &mut module[id], &references);
        }
    }
}

/// Refuses the first symbol of the module-like body `scope` whose name the vendor's tools would misread.
pub(crate) fn check(cx: &Context, module: &Module, scope: BodyId, vendor: Vendor) -> Result<()> {
    let all = symbols(cx, module, scope);
    let taken = all.iter().map(|&(_, symbol)| name(symbol)).collect();
    all.iter().try_for_each(|&(_, symbol)| match objection(symbol, vendor, &taken) {
        Some(why) => Err(symbol.error(format_args!("is named `{}`, {why}", name(symbol).escape_debug())).help(
            "rename it; a name of ASCII letters, digits and `_` that starts with a letter suits nearly every target",
        )),
        None => Ok(()),
    })
}

/// The functions and globals of a module, each with the body that holds it.
fn symbols<'a>(cx: &'a Context, module: &'a Module, scope: BodyId) -> Vec<(BodyId, OpRef<'a>)> {
    let body = &module[scope];
    let locate = |op| body.nested(op).map_or((scope, body.op(cx, op)), |id| (id, module.root(cx, id)));
    let members = body.entry().into_iter().flat_map(|block| body.ops(block)).map(locate);
    members.filter(|(_, op)| op.is(&llvm::GLOBAL) || op.is(&llvm::FUNC) || is_lane_code(op.body)).collect()
}

fn name(symbol: OpRef<'_>) -> &str {
    symbol.str("sym_name").unwrap_or_default()
}

fn is_defined_function(symbol: OpRef<'_>) -> bool {
    !symbol.is(&llvm::GLOBAL) && symbol.body.entry().is_some()
}

fn is_local(symbol: OpRef<'_>) -> bool {
    if is_lane_code(symbol.body) {
        return is_defined_function(symbol) && !gpu::is_kernel(symbol);
    }
    matches!(symbol.case("linkage"), Some("internal" | "private")) && !llvm::is_kernel(symbol)
}

fn needs_other_name(symbol: OpRef<'_>, vendor: Vendor, taken: &FxHashSet<&str>) -> bool {
    // The variables that conversion declares are named after their function.
    let may_clash = is_defined_function(symbol) && name(symbol).starts_with(SHARED_PREFIX);
    is_local(symbol) && (may_clash || objection(symbol, vendor, taken).is_some())
}

/// Why the symbol cannot have its name among those `taken` in its module, as the end of a sentence.
fn objection(symbol: OpRef<'_>, vendor: Vendor, taken: &FxHashSet<&str>) -> Option<&'static str> {
    let name = name(symbol);
    if name.starts_with("llvm.") {
        // A declaration names an intrinsic, and a global such as `llvm.used` is meant for LLVM.
        return (is_defined_function(symbol) || is_local(symbol)).then_some("which LLVM keeps for its intrinsics");
    }
    match vendor {
        Vendor::Intel => intel_objection(symbol, name),
        Vendor::Nvidia => ptx_objection(symbol, name, taken),
    }
}

fn intel_objection(symbol: OpRef<'_>, name: &str) -> Option<&'static str> {
    if name.is_empty() || name.contains('\0') {
        return Some("which SPIR-V cannot hold");
    }
    let (plain, parameters) = mangling::split(name);
    let is_builtin = plain.starts_with("__spirv_")
        || plain.starts_with("__builtin_IB_")
        || plain.starts_with("intel_sub_group_") && !parameters.is_empty();
    let is_declaration = !symbol.is(&llvm::GLOBAL) && !is_defined_function(symbol);
    // LLVM's SPIR-V names the builtin variables with globals.
    let is_external_variable = symbol.is(&llvm::GLOBAL) && !is_local(symbol);
    let is_taken = is_builtin && !is_declaration && !is_external_variable || name == "Intel_Symbol_Table_Void_Program";
    is_taken.then_some("which Intel's compiler keeps for itself")
}

fn ptx_objection(symbol: OpRef<'_>, name: &str, taken: &FxHashSet<&str>) -> Option<&'static str> {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '$';
    if !name.starts_with(is_letter) || !name.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
        return Some("which PTX cannot spell");
    }
    let is_own_function = name.starts_with("__cuda_") || REFLECTIONS.contains(&name);
    if PTX_KEYWORDS.contains(&name) || is_own_function && is_defined_function(symbol) {
        return Some("which NVIDIA's tools keep for themselves");
    }
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_parameter = stem.strip_suffix("_param_").is_some_and(|function| taken.contains(function));
    let is_numbered = stem != name && (is_parameter || PTX_LOCALS.contains(&stem));
    // No code names a kernel, so nothing can hide one.
    let is_hidden = (is_numbered || name.starts_with("$L__")) && !llvm::is_kernel(symbol);
    is_hidden.then_some("which LLVM gives to a function's own variables in PTX")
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
