//! Which calls the engine may follow, and which functions have other callers too.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::Program;
use crate::row::{Control, Traits};
use crate::{Attr, AttrKind, BodyId, OpRef};

/// The symbols that are named by anything but a direct call. Both tables are by body.
pub(super) struct Mentions {
    named_in: Vec<Vec<BodyId>>,
    counts: Vec<u32>,
}

impl Mentions {
    #[inline]
    pub fn names(&self, id: BodyId) -> bool {
        self.counts[id.index()] > 0
    }

    /// Replaces what one body names.
    pub fn set(&mut self, id: BodyId, named: Vec<BodyId>) {
        named.iter().for_each(|named| self.counts[named.index()] += 1);
        let before = std::mem::replace(&mut self.named_in[id.index()], named);
        before.iter().for_each(|named| self.counts[named.index()] -= 1);
    }
}

impl Program<'_> {
    /// The function that a call is sure to run, with exactly the call's operands as its parameters.
    pub(super) fn direct_callee(&self, from: BodyId, call: OpRef<'_>) -> Option<BodyId> {
        if call.def().control != Control::Call {
            return None;
        }
        let callee = self.symbols().callee(self.cx, self.module, from, call.id)?;
        let header = self.index.headers[callee.index()]?;
        let same_operands = header.entry?.1 == call.operands().len();
        let mut around = std::iter::successors(call.parent(), |op| op.parent());
        let same_scope = header.scope == self.index.headers[from.index()]?.scope
            && !around.any(|op| op.def().has(Traits::SYMBOL_TABLE));
        (same_operands && same_scope && !header.is_replaceable).then_some(callee)
    }

    /// This runs under a lock that rayon's workers wait for, so it must not hand them work.
    pub(super) fn find_mentions(&self) -> Mentions {
        let count = self.module.body_count();
        let mut mentions = Mentions { named_in: vec![Vec::new(); count], counts: vec![0; count] };
        self.module.bodies(self.module.top()).into_iter().for_each(|id| mentions.set(id, self.named_in(id)));
        mentions
    }

    pub(super) fn named_in(&self, id: BodyId) -> Vec<BodyId> {
        let (cx, body, mut found) = (self.cx, &self.module[id], Vec::new());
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
                        let named = scopes.filter_map(|scope| self.symbols().resolve(cx, scope, attr));
                        found.extend(named.map(|symbol| symbol.body));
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
        found
    }
}

/// Whatever looks like a symbol in the text of an unknown attribute.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).next(),
    })
}
