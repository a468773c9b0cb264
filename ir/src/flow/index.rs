//! What a program knows of its module as a whole: which calls the engine may follow, and which functions have other
//! callers too.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::store::{Edits, Kept};
use crate::dialects::llvm::{self, Linkage};
use crate::dialects::{gpu, keys};
use crate::row::{Control, Traits};
use crate::{Attr, AttrKind, Block, BodyId, Context, Module, Op, OpRef, Result, Symbols};

/// The tables of a [`Program`](super::Program), which can be kept across an edit of its module.
#[derive(Clone)]
pub struct Index {
    pub(super) symbols: Arc<Symbols>,
    pub(super) chosen: Vec<BodyId>,
    /// By body, for the functions to analyse.
    pub(super) headers: Arc<[Option<Header>]>,
    /// Finding them reads the whole module, which is done only if some function is private.
    mentions: Option<Arc<Mentions>>,
}

/// All that the rest of the module can tell of a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Header {
    /// The chosen body that holds it.
    pub scope: BodyId,
    root: Op,
    name: Option<Attr>,
    /// With the number of parameters.
    pub entry: Option<(Block, usize)>,
    /// Whether it is public, a kernel, variadic, or its own scope.
    pub is_visible: bool,
    /// Whether the linker may put another definition in its place.
    pub is_replaceable: bool,
}

impl Header {
    fn new(cx: &Context, module: &Module, scope: BodyId, id: BodyId) -> Self {
        let root = module.root(cx, id);
        Self {
            scope,
            root: root.id,
            name: root.get_attr(keys::SYM_NAME),
            entry: root.body.entry().map(|block| (block, root.body.arguments(block).len())),
            is_visible: scope == id || !root.is_private() || root.is_set(gpu::IS_KERNEL) || is_variadic(root),
            is_replaceable: matches!(
                root.get(llvm::Func::linkage),
                Some(Linkage::Weak | Linkage::LinkOnce | Linkage::ExternWeak | Linkage::Common)
            ),
        }
    }
}

fn is_variadic(function: OpRef<'_>) -> bool {
    let ty = function.get(keys::FUNCTION_TYPE).and_then(|ty| function.cx.type_as::<llvm::FuncType>(ty));
    ty.is_some_and(|ty| ty.is_variadic)
}

impl Index {
    /// The index that the module has kept, if it still holds.
    pub(super) fn cached(cx: &Context, module: &Module, chosen: &[BodyId]) -> Result<Self> {
        let earlier = module.analyses.take(module.revisions(), |index: &Self| index.chosen == chosen);
        let updated = earlier.and_then(|(mut index, edits)| {
            let edited: Vec<BodyId> = edits.functions().map(Into::into).collect();
            index.outlasts(cx, module, &edited).then(|| index.reread(cx, module, &edited))?;
            Some(*index)
        });
        let index = updated.map_or_else(|| Self::new(cx, module, chosen), Ok)?;
        module.analyses.put(Box::new(index.clone()));
        Ok(index)
    }

    fn new(cx: &Context, module: &Module, chosen: &[BodyId]) -> Result<Self> {
        let mut headers = vec![None; module.body_count()];
        for &scope in chosen {
            for id in module.functions(scope) {
                headers[id.index()] = Some(Header::new(cx, module, scope, id));
            }
        }
        let symbols = Arc::new(Symbols::new(cx, module)?);
        let mut index = Self { symbols, chosen: chosen.to_vec(), headers: headers.into(), mentions: None };
        if index.headers.iter().flatten().any(|header| !header.is_visible && header.entry.is_some()) {
            let count = module.body_count();
            index.mentions = Some(Arc::new(Mentions { named_in: vec![Vec::new(); count], counts: vec![0; count] }));
            index.reread(cx, module, &module.bodies(module.top()));
        }
        Ok(index)
    }

    /// Whether the edits kept within the bodies of functions.
    pub(super) fn outlasts(&self, cx: &Context, module: &Module, edited: &[BodyId]) -> bool {
        let is_alike = |&id: &BodyId| {
            module.parent(id).is_some()
                && self.headers[id.index()].is_some_and(|old| old == Header::new(cx, module, old.scope, id))
        };
        self.headers.len() == module.body_count() && edited.iter().all(is_alike)
    }

    /// Finds what some bodies now mention.
    pub(super) fn reread(&mut self, cx: &Context, module: &Module, bodies: &[BodyId]) {
        let Some(mut shared) = self.mentions.take() else { return };
        let named: Vec<_> = bodies.par_iter().map(|&id| self.named_in(cx, module, id)).collect();
        let mentions = Arc::make_mut(&mut shared);
        bodies.iter().zip(named).for_each(|(&id, named)| mentions.set(id, named));
        self.mentions = Some(shared);
    }

    /// Whether a function may have callers besides its direct calls.
    #[inline]
    pub(super) fn is_open(&self, id: BodyId) -> bool {
        self.headers[id.index()].is_none_or(|header| header.is_visible)
            || self.mentions.as_ref().is_none_or(|mentions| mentions.counts[id.index()] > 0)
    }

    pub(super) fn direct_callee(&self, module: &Module, from: BodyId, call: OpRef<'_>) -> Option<BodyId> {
        if call.def().control != Control::Call {
            return None;
        }
        let callee = self.symbols.callee(call.cx, module, from, call.id)?;
        let header = self.headers[callee.index()]?;
        let same_operands = header.entry?.1 == call.operands().len();
        let mut around = std::iter::successors(call.parent(), |op| op.parent());
        let same_scope =
            header.scope == self.headers[from.index()]?.scope && !around.any(|op| op.def().has(Traits::SYMBOL_TABLE));
        (same_operands && same_scope && !header.is_replaceable).then_some(callee)
    }

    fn named_in(&self, cx: &Context, module: &Module, id: BodyId) -> Vec<BodyId> {
        let body = &module[id];
        let may_name = |&attr: &Attr| !matches!(cx[attr], AttrKind::Int(..) | AttrKind::Float(..));
        let may_name_any = |&op: &Op| body.attrs(op).is_some() || body.props(op).iter().flatten().any(may_name);
        let mut found = Vec::new();
        for op in std::iter::once(body.root()).chain(body.walk()).filter(may_name_any).map(|op| body.op(cx, op)) {
            for reference in op.symbol_references(self.direct_callee(module, id, op).map(|_| keys::CALLEE.name())) {
                // On a module, a reference may mean its own symbols or its neighbours.
                let scopes = [Some(id), module.parent(id)].into_iter().flatten();
                let named = scopes.filter_map(|scope| self.symbols.resolve(cx, scope, reference));
                found.extend(named.map(|symbol| symbol.body));
            }
        }
        found
    }
}

/// It is small, and most edits leave most of it.
impl Kept for Index {
    fn drop_outdated(&mut self, _: &Edits) -> bool {
        true
    }
}

/// The symbols that are named by anything but a direct call. Both tables are by body.
#[derive(Clone)]
struct Mentions {
    named_in: Vec<Vec<BodyId>>,
    counts: Vec<u32>,
}

impl Mentions {
    /// Replaces what one body names.
    fn set(&mut self, id: BodyId, named: Vec<BodyId>) {
        named.iter().for_each(|named| self.counts[named.index()] += 1);
        let before = std::mem::replace(&mut self.named_in[id.index()], named);
        before.iter().for_each(|named| self.counts[named.index()] -= 1);
    }
}
