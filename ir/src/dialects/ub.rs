//! The `ub` dialect.

use crate::row::{Control, Lanes, Prop};
use crate::{Attr, Dialect, OpDef, families, ops};

families! {
    struct Poison() -> "result: any" for POISON;
        optional { value: Attr = Prop::any("value").or("#ub.poison") }
}

ops! {
    OPS;
    /// A value whose use is undefined.
    POISON = "ub.poison" Poison::row("attr-dict (` ` `<` $value^ `>`)? `:` type($result)")
        .pure().lanes(Lanes::Follows);
    /// Ends a block that is never reached.
    UNREACHABLE = "ub.unreachable" OpDef::new("->", "attr-dict").control(Control::Unreachable);
}

pub(super) static DIALECT: Dialect = Dialect::new("ub", &[OPS]);
