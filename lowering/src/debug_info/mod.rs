//! Debug scopes: which function, file and chain of inlined calls each op belongs to.
//!
//! Scopes are kept as MLIR keeps them, as the metadata of `fused` locations. The back ends write line information for
//! the functions that have a subprogram. `docs/debug-info.md` gives the rules.

mod emission;
mod frames;
mod inherit;
mod nodes;
#[cfg(feature = "llvm")]
pub(crate) mod ptx;
mod stated;

use laneflow_ir::dialects::llvm;
use laneflow_ir::flow::Program;
use laneflow_ir::pass::{PassInfo, WholeModule};
use laneflow_ir::row::Control;
use laneflow_ir::{Attr, BodyId, Context, Loc, Module, Op, Result};

pub use emission::EmissionKind;
pub(crate) use frames::Frames;
use inherit::Inherited;
pub use inherit::Scope;
pub(crate) use nodes::subprogram_of;
use stated::Scoper;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "ensure-debug-info-scope-on-llvm-func",
    summary: "Give each llvm.func a subprogram, and each op the scope of its own file",
    create: |options| {
        let kind = options.take::<String>("emission-kind")?.map_or(Ok(Default::default()), |name| name.parse())?;
        let only_completes = options.flag("only-if-any", false)?;
        let pass = move |cx: &Context, module: &mut Module, scopes: &[BodyId]| {
            let mut scopes = scopes.to_vec();
            scopes.retain(|&scope| !only_completes || has_scopes(cx, module, scope));
            if scopes.is_empty() { Ok(()) } else { ensure_scopes(cx, module, &scopes, kind) }
        };
        Ok(Box::new(WholeModule(pass)))
    },
};

/// Gives each `llvm.func` within `scopes` a subprogram, and each of its ops a scope. Those that are there are kept.
pub fn ensure_scopes(cx: &Context, module: &mut Module, scopes: &[BodyId], kind: EmissionKind) -> Result<()> {
    let mut functions = Vec::new();
    for &scope in scopes {
        let is_function = module.root(cx, scope).def().control == Control::Function;
        let holder = module.parent(scope).filter(|_| is_function).unwrap_or(scope);
        let unit = nodes::compile_unit(cx, module.root(cx, holder).loc(), kind);
        for id in module.functions(scope) {
            let function = module.root(cx, id);
            if function.is(&llvm::FUNC) {
                let root = function.id;
                let loc = function.loc();
                let stated = Some(nodes::with_subprogram(function, unit));
                module[id].set_loc(root, Loc { stated, ..loc });
                functions.push(id);
            }
        }
    }
    let program = Program::new(cx, module)?;
    let found = module.map_each(&functions, |id, _| Ok((id, scoped_locations(&program, id))))?;
    let found: rustc_hash::FxHashMap<_, _> = found.into_iter().collect();
    let edit = |id, body: &mut laneflow_ir::Body| {
        for &(op, location) in &found[&id] {
            body.set_loc(op, Loc { stated: Some(location), ..body.loc(op) });
        }
        Ok(())
    };
    module.edit_each(&functions, edit).map(drop)
}

/// Whether some function within `scope` has a subprogram.
pub fn has_scopes(cx: &Context, module: &Module, scope: BodyId) -> bool {
    module.functions(scope).into_iter().any(|id| subprogram_of(module.root(cx, id)).is_some())
}

/// The scope that each value of a function is computed in, by value. The function may be of any dialect.
pub fn value_scopes(program: &Program<'_>, function: BodyId) -> Vec<Scope> {
    let cx = program.cx;
    let body = &program.module[function];
    let stated = body.walk().map(|op| (op, cx.location_of(body.loc(op))));
    Inherited::solve(program, function, stated).by_value()
}

/// The location of each op of a function that has a subprogram, with its scopes.
fn scoped_locations(program: &Program<'_>, id: BodyId) -> Vec<(Op, Attr)> {
    let cx = program.cx;
    let body = &program.module[id];
    let Some(mut scoper) = Scoper::new(program.module.root(cx, id)) else { return Vec::new() };
    let mut located = Vec::with_capacity(body.op_count());
    let mut unlocated = Vec::new();
    for op in body.walk() {
        let location = cx.location_of(body.loc(op));
        match scoper.scoped(location) {
            Some(scoped) => located.push((op, scoped)),
            // LLVM needs a location on every call that it might inline.
            None if !body.operands(op).is_empty() || body.def(op).control == Control::Call => {
                unlocated.push((op, location));
            }
            None => {}
        }
    }
    if !unlocated.is_empty() {
        let inherited = Inherited::solve(program, id, located.iter().copied());
        let placed = |(op, location)| (op, scoper.placed(location, &inherited.of_operands(body.operands(op)).frames()));
        located.extend(unlocated.into_iter().map(placed));
    }
    located
}
