//! Which calls the engine may follow, and which functions have other callers too.

use cranelift_entity::EntityRef;
use laneflow_analysis::Host;
use rustc_hash::FxHashSet;

use super::Program;
use crate::row::{Control, Traits};
use crate::{Attr, AttrKind, BodyId, OpRef};

/// Whether the linker may put another definition in this one's place.
fn is_replaceable(function: OpRef<'_>) -> bool {
    matches!(function.case("linkage"), Some("weak" | "linkonce" | "extern_weak" | "common"))
}

impl Program<'_> {
    /// The function that a call is sure to run, with exactly the call's operands as its parameters.
    pub(super) fn direct_callee(&self, from: BodyId, call: OpRef<'_>) -> Option<BodyId> {
        if call.def().control != Control::Call || self.scopes[from.index()].is_none() {
            return None;
        }
        let callee = self.symbols.callee(self.cx, self.module, from, call.id)?;
        let body = &self.module[callee];
        let same_operands = body.arguments(body.entry()?).len() == call.operands().len();
        let mut around = std::iter::successors(call.parent(), |op| op.parent());
        let same_scope = self.scopes[callee.index()] == self.scopes[from.index()]
            && !around.any(|op| op.def().has(Traits::SYMBOL_TABLE));
        (same_operands && same_scope && !is_replaceable(self.module.root(self.cx, callee))).then_some(callee)
    }

    /// By body: whether it is visible outside, is a kernel, or is named by anything but a direct call.
    pub(super) fn find_open(&self) -> Vec<bool> {
        let mut open = vec![false; self.module.body_count()];
        let bodies = self.module.bodies(self.module.top());
        for &id in &bodies {
            let root = self.module.root(self.cx, id);
            open[id.index()] = root.str("sym_visibility") != Some("private")
                || root.attr("gpu.kernel").is_some()
                || self.scopes[id.index()] == Some(id);
        }
        if bodies.iter().any(|&id| self.entry(id.into()).is_some() && !open[id.index()]) {
            // This runs under a lock that rayon's workers wait for, so it must not hand them work.
            bodies.iter().for_each(|&id| self.mark_named(id, &mut open));
        }
        open
    }

    fn mark_named(&self, id: BodyId, open: &mut [bool]) {
        let (cx, body) = (self.cx, &self.module[id]);
        let (mut pending, mut seen): (Vec<Attr>, _) = (Vec::new(), FxHashSet::default());
        for op in std::iter::once(body.root()).chain(body.walk()).map(|op| body.op(cx, op)) {
            let called = self.direct_callee(id, op).and_then(|_| op.prop("callee"));
            pending.extend(body.props(op.id).iter().flatten().filter(|&&prop| Some(prop) != called));
            pending.extend(body.attrs(op.id));
            while let Some(attr) = pending.pop() {
                match &cx[attr] {
                    AttrKind::SymbolRef(_) => {
                        // On a module, a reference may mean its own symbols or its neighbours.
                        let scopes = [Some(id), self.module.parent(id)].into_iter().flatten();
                        let named = scopes.filter_map(|scope| self.symbols.resolve(cx, scope, attr));
                        named.for_each(|symbol| open[symbol.body.index()] = true);
                    }
                    AttrKind::Opaque(text) if text.contains('@') && seen.insert(attr) => {
                        pending.extend(mentions(text).map(|name| cx.symbol_attr(name)));
                    }
                    AttrKind::Array(items) if seen.insert(attr) => pending.extend(items),
                    AttrKind::Dict(entries) if seen.insert(attr) => pending.extend(entries.iter().map(|entry| entry.1)),
                    AttrKind::Distinct(_, inner) | AttrKind::Typed(inner, _) => pending.push(*inner),
                    _ => {}
                }
            }
        }
    }
}

/// Whatever looks like a symbol in the text of an unknown attribute.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).next(),
    })
}
