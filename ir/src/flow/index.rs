//! What a program knows of its module as a whole.

use cranelift_entity::EntityRef;

use super::openness::Mentions;
use crate::dialects::llvm;
use crate::{Attr, Block, BodyId, Context, Module, Op, OpRef, Result, Symbols};

/// The tables of a [`Program`](super::Program), which can be kept across an edit of its module.
pub struct Index {
    pub(super) symbols: Symbols,
    pub(super) chosen: Vec<BodyId>,
    /// By body, for the functions to analyse.
    pub(super) headers: Vec<Option<Header>>,
    /// Finding them reads the whole module, which is done only if some function is private.
    pub(super) mentions: Option<Mentions>,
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
            name: root.attr("sym_name"),
            entry: root.body.entry().map(|block| (block, root.body.arguments(block).len())),
            is_visible: scope == id
                || root.str("sym_visibility") != Some("private")
                || root.attr("gpu.kernel").is_some()
                || is_variadic(root),
            is_replaceable: matches!(root.case("linkage"), Some("weak" | "linkonce" | "extern_weak" | "common")),
        }
    }
}

fn is_variadic(function: OpRef<'_>) -> bool {
    let ty = function.type_prop("function_type").and_then(|ty| function.cx.type_as::<llvm::FuncType>(ty));
    ty.is_some_and(|ty| ty.is_variadic)
}

impl Index {
    pub(super) fn new(cx: &Context, module: &Module, chosen: &[BodyId]) -> Result<Self> {
        let mut headers = vec![None; module.body_count()];
        for &scope in chosen {
            module
                .functions(scope)
                .into_iter()
                .for_each(|id| headers[id.index()] = Some(Header::new(cx, module, scope, id)));
        }
        Ok(Self { symbols: Symbols::new(cx, module)?, chosen: chosen.to_vec(), headers, mentions: None })
    }

    /// Whether the edits kept within the bodies of functions.
    pub(super) fn outlasts(&self, cx: &Context, module: &Module, edited: &[BodyId]) -> bool {
        let is_alike = |&id: &BodyId| {
            module.parent(id).is_some()
                && self.headers[id.index()].is_some_and(|old| old == Header::new(cx, module, old.scope, id))
        };
        self.headers.len() == module.body_count() && edited.iter().all(is_alike)
    }
}
