//! Writing `llvm` ops as the text of LLVM IR.

mod attributes;
mod call;
mod debug;
mod fields;
mod function;
mod globals;
mod hints;
mod initializer;
mod instruction;
mod intrinsics;
mod listing;
mod reflection;
mod sizes;
mod spelling;
mod tuning;

use laneflow_ir::dialects::{gpu, llvm};
use laneflow_ir::{BodyId, Context, Module, OpRef, Result};
use rustc_hash::FxHashMap;

use debug::Metadata;
pub(super) use debug::{Detail, TRIAL_COMPLAINT, trial};
pub(super) use fields::Fields;
use hints::Hints;
pub(super) use listing::{Listing, NAME};
pub(super) use sizes::is_too_branchy_to_optimize;

/// The target, as far as the text depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Triple {
    Nvptx,
    Spirv,
    /// Whatever the module states.
    Stated,
}

/// What every function of a module needs to know.
struct Unit<'a> {
    triple: Triple,
    functions: FxHashMap<&'a str, OpRef<'a>>,
    hints: Hints<'a>,
}

pub(super) fn write(cx: &Context, module: &Module, scope: BodyId, triple: Triple, detail: Detail) -> Result<Listing> {
    let (body, root) = (&module[scope], module.root(cx, scope));
    let mut listing = Listing::new(root.loc());
    match triple {
        Triple::Stated => globals::write_header(&mut listing, root)?,
        Triple::Spirv => {}
        Triple::Nvptx => reflection::check(cx, module, scope)?,
    }
    let mut unit = Unit { triple, functions: FxHashMap::default(), hints: Hints::default() };
    let (mut metadata, mut attachments) = (Metadata::new(cx, detail), FxHashMap::default());
    let (mut ids, mut others) = (Vec::new(), Vec::new());
    for id in body.entry().into_iter().flat_map(|block| body.ops(block)) {
        let op = body.nested(id).map_or(body.op(cx, id), |nested| module.root(cx, nested));
        let name = op.str("sym_name").unwrap_or_default();
        if op.is(&llvm::FUNC) {
            ids.extend(body.nested(id));
            unit.functions.insert(name, op);
            unit.hints.gather(op)?;
            attachments.insert(body.nested(id), metadata.function(op)?);
        } else if !op.is(&gpu::MODULE) || triple != Triple::Stated {
            others.push(op);
        }
    }
    for &op in &others {
        globals::write(&mut listing, &unit, op)?;
        if op.is(&llvm::GLOBAL) {
            metadata.global(listing.last_line(), op);
        }
    }
    globals::write_structors(&mut listing, &others);
    unit.hints.write(&mut listing);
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
