//! The `builtin` dialect, and the two rows that stand in for other things.

use crate::dialects::keys;
use crate::row::{Prop, Traits, Values};
use crate::{Attr, Dialect, Name, OpDef, families, ops};

/// The traits of a module of any dialect.
pub(crate) const MODULE_TRAITS: Traits = Traits::ISOLATED
    .union(Traits::OWNS_BODY)
    .union(Traits::SYMBOL)
    .union(Traits::SYMBOL_TABLE)
    .union(Traits::NO_TERMINATOR);

families! {
    struct Module() -> "" for MODULE;
        optional {
            sym_name: Name = keys::SYM_NAME.prop(),
            sym_visibility: Attr = keys::SYM_VISIBILITY.prop(),
        }
    struct UnrealizedCast(inputs: Values = "any*") -> "outputs: any*" for UNREALIZED_CONVERSION_CAST;
    struct Unregistered(operands: Values = "any*") -> "results: any*" for UNREGISTERED;
        required { name: Attr = Prop::string("name") }
        optional { properties: Attr = Prop::any("properties") }
}

ops! {
    OPS;
    /// A scope of symbols.
    MODULE = "builtin.module" Module::row("($sym_name^)? attr-dict-with-keyword $body")
        .regions(&["body"])
        .with(MODULE_TRAITS)
        .default_dialect("builtin");
    /// Pretends that values have other types.
    UNREALIZED_CONVERSION_CAST = "builtin.unrealized_conversion_cast"
        UnrealizedCast::row("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict").pure();
}

ops! {
    _STAND_INS;
    /// An op that no dialect declares. It may do anything.
    UNREGISTERED = "<unregistered>" Unregistered::row("")
        .regions(&["regions*"]);
    /// The place of a function or module that has a body of its own; see [`Body::nested`](crate::Body::nested).
    NESTED = "<nested>" OpDef::new("->", "").with(Traits::SYMBOL);
}

pub(super) static DIALECT: Dialect = Dialect::new("builtin", &[OPS]);
