//! Which calls the engine may follow, and which functions have other callers too.

use cranelift_entity::EntityRef;
use laneflow_analysis::Host;
use rayon::prelude::*;

use super::{FollowedCalls, Program};
use crate::row::{Control, Traits};
use crate::{Attr, AttrKind, BodyId, Op, OpRef};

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
    pub(super) fn followed_callee(&self, from: BodyId, call: OpRef<'_>) -> Option<BodyId> {
        self.direct_callee(from, call)
            .filter(|&callee| self.calls == FollowedCalls::All || !self.is_open(callee.into()))
    }

    /// The function that a call is sure to run, with exactly the call's operands as its parameters.
    pub fn direct_callee(&self, from: BodyId, call: OpRef<'_>) -> Option<BodyId> {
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

    pub(super) fn find_mentions(&self) -> Mentions {
        let count = self.module.body_count();
        let mut mentions = Mentions { named_in: vec![Vec::new(); count], counts: vec![0; count] };
        let bodies = self.module.bodies(self.module.top());
        let named: Vec<_> = bodies.into_par_iter().map(|id| (id, self.named_in(id))).collect();
        named.into_iter().for_each(|(id, named)| mentions.set(id, named));
        mentions
    }

    pub(super) fn named_in(&self, id: BodyId) -> Vec<BodyId> {
        let (cx, body, mut found) = (self.cx, &self.module[id], Vec::new());
        let may_name = |&attr: &Attr| !matches!(cx[attr], AttrKind::Int(..) | AttrKind::Float(..));
        let may_name_any = |&op: &Op| body.attrs(op).is_some() || body.props(op).iter().flatten().any(may_name);
        for op in std::iter::once(body.root()).chain(body.walk()).filter(may_name_any).map(|op| body.op(cx, op)) {
            for reference in op.symbol_references(self.direct_callee(id, op).map(|_| "callee")) {
                // On a module, a reference may mean its own symbols or its neighbours.
                let scopes = [Some(id), self.module.parent(id)].into_iter().flatten();
                let named = scopes.filter_map(|scope| self.symbols().resolve(cx, scope, reference));
                found.extend(named.map(|symbol| symbol.body));
            }
        }
        found
    }
}
