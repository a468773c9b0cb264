//! Writing `llvm` ops as the text of LLVM IR.

mod attributes;
mod call;
mod constants;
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
mod unit;

use laneflow_ir::dialects::{gpu, llvm};
use laneflow_ir::{BodyId, Context, Module, Result};
use rustc_hash::FxHashMap;

use debug::Metadata;
pub(super) use debug::{Detail, TRIAL_COMPLAINT, trial};
pub(super) use fields::Fields;
use hints::Hints;
pub(super) use listing::{Listing, NAME};
pub(super) use sizes::is_too_branchy_to_optimize;
pub(super) use unit::Triple;
use unit::{Unit, symbol_name};

pub(super) fn write(cx: &Context, module: &Module, scope: BodyId, triple: Triple, detail: Detail) -> Result<Listing> {
    let body = &module[scope];
    let root = module.root(cx, scope);
    let mut listing = Listing::new(root.loc());
    match triple {
        Triple::Stated => globals::write_header(&mut listing, root)?,
        Triple::Spirv => {}
        Triple::Nvptx => reflection::check(cx, module, scope)?,
    }
    let mut unit = Unit { triple, functions: FxHashMap::default(), hints: Hints::default() };
    let mut metadata = Metadata::new(cx, detail);
    let mut attachments = FxHashMap::default();
    let mut ids = Vec::new();
    let mut others = Vec::new();
    for id in body.entry().into_iter().flat_map(|block| body.ops(block)) {
        let op = body.nested(id).map_or(body.op(cx, id), |nested| module.root(cx, nested));
        if op.is(&llvm::FUNC) {
            ids.extend(body.nested(id));
            unit.functions.insert(symbol_name(op), op);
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
