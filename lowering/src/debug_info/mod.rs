//! Debug scopes: which function, file and chain of inlined calls each op belongs to.
//!
//! Scopes are kept as MLIR keeps them, as the metadata of `fused` locations. The back ends write line information for
//! the functions that have a subprogram. `docs/debug-info.md` gives the rules.

mod frames;
mod inherit;
mod nodes;
#[cfg(feature = "llvm")]
pub(crate) mod ptx;
mod stated;

use std::str::FromStr;

use laneflow_ir::dialects::llvm;
use laneflow_ir::flow::Program;
use laneflow_ir::pass::{PassInfo, WholeModule};
use laneflow_ir::row::Control;
use laneflow_ir::{Attr, BodyId, Context, Loc, Module, Op, Result};

pub(crate) use frames::{Frame, Frames};
use inherit::Inherited;
pub use inherit::Scope;
pub(crate) use nodes::subprogram_of;
use stated::Scoper;

/// How much debug information LLVM is to write for a compile unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmissionKind {
    /// None.
    None,
    /// All of it.
    Full,
    /// DWARF with only lines and inlined calls. Like `Full`, it switches off the optimizer of `ptxas`.
    #[default]
    LineTablesOnly,
    /// Only the assembler's `.file` and `.loc`.
    DebugDirectivesOnly,
}

impl EmissionKind {
    const ALL: [Self; 4] = [Self::None, Self::Full, Self::LineTablesOnly, Self::DebugDirectivesOnly];

    /// The name that MLIR gives it.
    pub fn name(self) -> &'static str {
        ["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"][self as usize]
    }
}

impl FromStr for EmissionKind {
    type Err = laneflow_ir::pass::PassError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            laneflow_ir::pass::PassError(format!("`emission-kind` is one of {known}, not `{name}`"))
        })
    }
}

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
                let (root, loc) = (function.id, function.loc());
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
    let (cx, body) = (program.cx, &program.module[function]);
    let stated = body.walk().map(|op| (op, cx.location_of(body.loc(op))));
    Inherited::solve(program, function, stated).by_value()
}

/// The location of each op of a function that has a subprogram, with its scopes.
fn scoped_locations(program: &Program<'_>, id: BodyId) -> Vec<(Op, Attr)> {
    let (cx, body) = (program.cx, &program.module[id]);
    let Some(mut scoper) = Scoper::new(program.module.root(cx, id)) else { return Vec::new() };
    let (mut located, mut unlocated) = (Vec::with_capacity(body.op_count()), Vec::new());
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
