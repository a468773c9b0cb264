//! Properties that an op's row does not list: a misspelt one, or one that a later MLIR has.
//!
//! Such a property may change what the op means, so it is never dropped. It is printed back, passes leave its op as
//! it is, and what makes code of the op refuses it.

use crate::row::{Control, Traits};
use crate::{Attr, BodyId, Context, Module, Name, NewOp, OpRef, Result};

/// The entry of an op's attributes that holds them, as a dictionary. No text can give an attribute this name.
pub(crate) const ENTRY: &str = "";

/// Gives an op that is being read its unknown properties, and the row that promises nothing if it can have one.
pub(crate) fn attach(cx: &Context, new: &mut NewOp, properties: Vec<(Name, Attr)>) {
    cx.has_unknown_properties.get_or_init(|| ());
    new.attrs = cx.with_entry(new.attrs, ENTRY, Some(cx.dict_attr(properties)));
    // The verifier must still know the ops that give a program its structure.
    let is_structural = new.def.control != Control::None
        || !new.def.regions.is_empty()
        || new.def.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL);
    if !is_structural {
        new.def = new.def.opaque();
    }
}

impl<'a> OpRef<'a> {
    /// The entries of `<{...}>` that the op's row does not list.
    #[inline]
    pub fn unknown_properties(self) -> &'a [(Name, Attr)] {
        if self.cx.has_unknown_properties.get().is_none() {
            return &[];
        }
        self.cx.entries(self.cx.entry(self.body.attrs(self.id), ENTRY))
    }

    /// An error if the op has an [unknown property](Self::unknown_properties).
    pub fn refuse_unknown_properties(self) -> Result<()> {
        let Some(&(name, _)) = self.unknown_properties().first() else { return Ok(()) };
        let name = &self.cx[name];
        let error = self.error(format_args!("has the unknown property `{name}`, which may change what it means"));
        let nearest = self.def().props.iter().map(|prop| (strsim::levenshtein(prop.name, name), prop.name)).min();
        Err(match nearest {
            Some((1..=2, nearest)) => error.help(format!("did you mean `{nearest}`?")),
            _ => error.help("Laneflow reads MLIR 22; remove the property if the op means the same without it"),
        })
    }
}

/// An error at the first op in `scopes` that has an [unknown property](OpRef::unknown_properties).
///
/// Call it before making code of a module, or running one.
pub fn refuse_unknown_properties(cx: &Context, module: &Module, scopes: &[BodyId]) -> Result<()> {
    refuse_where(cx, module, scopes, |_| true)
}

/// Refuses the ops that passes could not leave alone: the calls, branches and regions by which they see a function.
pub(crate) fn refuse_in_control_flow(cx: &Context, module: &Module) -> Result<()> {
    refuse_where(cx, module, &[module.top()], |op| !op.def().is_opaque() && !op.def().has(Traits::SYMBOL))
}

fn refuse_where(cx: &Context, module: &Module, scopes: &[BodyId], matters: impl Fn(OpRef<'_>) -> bool) -> Result<()> {
    if cx.has_unknown_properties.get().is_none() {
        return Ok(());
    }
    let bodies = scopes.iter().flat_map(|&scope| module.bodies(scope)).map(|id| &module[id]);
    let ops = bodies.flat_map(|body| std::iter::once(body.root()).chain(body.walk()).map(move |op| body.op(cx, op)));
    ops.filter(|&op| matters(op)).try_for_each(OpRef::refuse_unknown_properties)
}
