//! Writing `llvm` ops as the text of LLVM IR.

mod attributes;
mod call;
mod debug;
mod function;
mod instruction;
mod intrinsics;
mod listing;
mod spelling;

use std::fmt::Write;

use laneflow_ir::dialects::llvm;
use laneflow_ir::{BodyId, Context, Module, OpRef, Result};
use rustc_hash::FxHashMap;

use debug::Metadata;
pub(super) use debug::{Detail, TRIAL_COMPLAINT, trial};
pub(super) use listing::{Listing, NAME};
use spelling::{Quoted, Symbol, Ty};

/// The target, as far as the text depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Triple {
    Nvptx,
    Spirv,
}

/// What every function of a module needs to know.
struct Unit<'a> {
    triple: Triple,
    functions: FxHashMap<&'a str, OpRef<'a>>,
}

pub(super) fn write(cx: &Context, module: &Module, scope: BodyId, triple: Triple, detail: Detail) -> Result<Listing> {
    let (body, ids) = (&module[scope], module.children(scope).collect::<Vec<_>>());
    let mut listing = Listing::new(module.root(cx, scope).loc());
    let mut unit = Unit { triple, functions: FxHashMap::default() };
    let (mut metadata, mut attachments) = (Metadata::new(cx, detail), FxHashMap::default());
    for id in body.entry().into_iter().flat_map(|block| body.ops(block)) {
        let op = body.nested(id).map_or(body.op(cx, id), |nested| module.root(cx, nested));
        let name = op.str("sym_name").unwrap_or_default();
        if op.is(&llvm::FUNC) {
            unit.functions.insert(name, op);
            attachments.insert(body.nested(id), metadata.function(op)?);
        } else if op.is(&llvm::GLOBAL) {
            write_global(&mut listing, op)?;
            metadata.global(listing.last_line(), op);
        } else {
            return Err(untranslatable(op));
        }
        if triple == Triple::Nvptx {
            check_ptx_name(op, name)?;
        }
    }
    intrinsics::check_and_declare(&mut listing, cx, module, &ids, &unit)?;
    module
        .map_each(&ids, |id, _| function::write(&unit, module.root(cx, id), &attachments[&Some(id)]))?
        .into_iter()
        .for_each(|f| listing.append(f));
    metadata.finish(&mut listing)?;
    Ok(listing)
}

fn untranslatable(op: OpRef<'_>) -> laneflow_ir::Diagnostic {
    let error = op.error("cannot be translated to LLVM IR");
    if op.def().dialect() == "llvm" { error } else { error.help("lower it to the `llvm` dialect first") }
}

fn check_ptx_name(op: OpRef<'_>, name: &str) -> Result<()> {
    // LLVM respells the characters of a name that no other module sees.
    let is_local = matches!(op.case("linkage"), Some("internal" | "private"));
    let is_spelled = is_local || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
    let starts_well = !name.starts_with(|first: char| first.is_ascii_digit());
    if name.starts_with("llvm.") || is_spelled && starts_well && !["", "_", "$", "WARP_SZ"].contains(&name) {
        return Ok(());
    }
    let error = op.error(format_args!("is named `{name}`, which PTX cannot spell"));
    Err(error
        .help("rename it: a PTX name has only ASCII letters, digits, `_` and `$`, and does not start with a digit"))
}

fn write_global(out: &mut Listing, op: OpRef<'_>) -> Result<()> {
    let ty = op.type_prop("global_type").ok_or_else(|| untranslatable(op))?;
    let linkage = op.case("linkage").unwrap_or("external");
    let value = match (op.prop("value"), op.body.region_entry(op.id, 0)) {
        (Some(value), _) => Some(spelling::constant(op, value, ty)?),
        (None, Some(block)) => Some(spelling::initializer(op, block)?),
        (None, None) => (!["external", "extern_weak"].contains(&linkage)).then(|| "undef".into()),
    };
    let linkage = if linkage == "external" && value.is_some() { "" } else { linkage };
    let line = out.line(op.loc());
    _ = write!(line, "{} = {linkage}", Symbol(op.str("sym_name").unwrap_or_default()));
    attributes::flags(line, op, &[("dso_local", "dso_local")]);
    attributes::keyword(line, op, "visibility_");
    attributes::flags(line, op, &[("thread_local_", "thread_local")]);
    attributes::keyword(line, op, "unnamed_addr");
    _ = write!(line, " addrspace({})", op.int("addr_space").unwrap_or(0));
    attributes::flags(line, op, &[("externally_initialized", "externally_initialized")]);
    let kind = op.prop("constant").map_or("global", |_| "constant");
    _ = write!(line, " {kind} {} {}", Ty(op.cx, ty), value.unwrap_or_default());
    if let Some(section) = op.str("section") {
        _ = write!(line, ", section {}", Quoted(section.as_bytes()));
    }
    attributes::alignment(line, op);
    Ok(())
}
