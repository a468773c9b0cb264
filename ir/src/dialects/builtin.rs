//! The `builtin` dialect, and the two rows that stand in for other things.

use crate::row::{Prop, Traits};
use crate::{Dialect, OpDef, ops};

/// The traits of a module of any dialect.
pub(crate) const MODULE_TRAITS: Traits = Traits::ISOLATED
    .union(Traits::OWNS_BODY)
    .union(Traits::SYMBOL)
    .union(Traits::SYMBOL_TABLE)
    .union(Traits::NO_TERMINATOR);

ops! {
    OPS;
    /// A scope of symbols.
    MODULE = "builtin.module" OpDef::new("->", "($sym_name^)? attr-dict-with-keyword $body")
        .props(&[Prop::symbol_name("sym_name").optional(), Prop::string("sym_visibility").optional()])
        .regions(&["body"])
        .with(MODULE_TRAITS)
        .default_dialect("builtin");
    /// Pretends that values have other types.
    UNREALIZED_CONVERSION_CAST = "builtin.unrealized_conversion_cast"
        OpDef::new("inputs: any* -> outputs: any*", "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict").pure();
}

ops! {
    _STAND_INS;
    /// An op that no dialect declares. It may do anything.
    UNREGISTERED = "<unregistered>" OpDef::new("operands: any* -> results: any*", "")
        .props(&[Prop::string("name"), Prop::any("properties").optional()])
        .regions(&["regions*"]);
    /// The place of a function or module that has a body of its own; see [`Body::nested`](crate::Body::nested).
    NESTED = "<nested>" OpDef::new("->", "").with(Traits::SYMBOL);
}

pub(super) static DIALECT: Dialect = Dialect::new("builtin", &[OPS]);
