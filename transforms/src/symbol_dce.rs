//! Deleting the symbols that nothing names.

use laneflow_ir::dialects::keys;
use laneflow_ir::pass::{PassInfo, WholeModule};
use laneflow_ir::row::Traits;
use laneflow_ir::{AttrKind, BodyId, Context, Module, Op, Result, Symbol, Symbols};
use rustc_hash::FxHashSet;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "symbol-dce",
    summary: "Delete the private functions, globals and modules that nothing live names",
    create: |_| Ok(Box::new(WholeModule(remove_dead_symbols))),
};

/// Deletes from the modules in `scopes` each symbol that is not visible outside them and that no live op names.
pub fn remove_dead_symbols(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    let symbols = Symbols::new(cx, module)?;
    for &scope in scopes {
        let live = live_members(cx, module, &symbols, scope);
        for table in module.bodies(scope) {
            let dead: Vec<_> = members(module, table).filter(|(_, member)| !live.contains(member)).collect();
            for (op, member) in dead {
                if member.body == table { module[table].erase(op) } else { module.remove(member.body) }
            }
        }
    }
    Ok(())
}

/// Each op directly within a module, with the op that it stands for. A function has none.
fn members(module: &Module, table: BodyId) -> impl Iterator<Item = (Op, Symbol)> {
    let body = &module[table];
    let block = body.entry().filter(|_| body.def(body.root()).has(Traits::SYMBOL_TABLE));
    let member = move |op| body.nested(op).map_or(Symbol { body: table, op }, |id| root(module, id));
    block.into_iter().flat_map(|block| body.ops(block)).map(move |op| (op, member(op)))
}

fn root(module: &Module, body: BodyId) -> Symbol {
    Symbol { body, op: module[body].root() }
}

fn live_members(cx: &Context, module: &Module, symbols: &Symbols, scope: BodyId) -> FxHashSet<Symbol> {
    let is_needed = |member: &Symbol| {
        let op = module[member.body].op(cx, member.op);
        let is_hidden = match op.text(keys::SYM_VISIBILITY) {
            Some("nested") => scope == module.top(),
            visibility => visibility == Some("private"),
        };
        !(is_hidden && op.is_set(keys::SYM_NAME) && op.def().traits.intersects(Traits::SYMBOL | Traits::SYMBOL_TABLE))
    };
    let mut live = FxHashSet::default();
    let mut pending = vec![root(module, scope)];
    while let Some(member) = pending.pop() {
        if !live.insert(member) {
            continue;
        }
        let body = &module[member.body];
        let is_table = member.op == body.root() && body.def(member.op).has(Traits::SYMBOL_TABLE);
        if is_table {
            pending.extend(members(module, member.body).map(|(_, member)| member).filter(is_needed));
        }
        // On a module, a reference may mean its own symbols or its neighbours.
        let views = [Some(member.body), module.parent(member.body).filter(|_| is_table)];
        let inner = (!is_table).then(|| body.walk_within(member.op)).into_iter().flatten();
        for op in inner.chain([member.op]) {
            for reference in body.op(cx, op).symbol_references(None) {
                let AttrKind::SymbolRef(path) = &cx[reference] else { continue };
                for &view in views.iter().flatten() {
                    pending.extend(
                        path.iter()
                            .scan(view, |from, &name| symbols.find(*from, name).inspect(|symbol| *from = symbol.body)),
                    );
                }
            }
        }
    }
    live
}
