//! The `ub` dialect.

use crate::row::{Control, Prop};
use crate::{Dialect, OpDef, ops};

ops! {
    OPS;
    /// A value whose use is undefined.
    POISON = "ub.poison" OpDef::new("-> result: any", "attr-dict (` ` `<` $value^ `>`)? `:` type($result)")
        .props(&[Prop::any("value").or("#ub.poison")]).pure();
    /// Ends a block that is never reached.
    UNREACHABLE = "ub.unreachable" OpDef::new("->", "attr-dict").control(Control::Unreachable);
}

pub(super) static DIALECT: Dialect = Dialect::new("ub", &[OPS]);
