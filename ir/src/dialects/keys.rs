//! The properties that ops of several dialects share.

use crate::row::{Key, Prop};
use crate::{Attr, Name, OpRef, Type};

/// The name that an op defines.
pub const SYM_NAME: Key<Name> = Key::attribute(Prop::symbol_name("sym_name"));
/// `public`, `private` or `nested`; see [`OpRef::is_private`].
pub const SYM_VISIBILITY: Key<Attr> = Key::attribute(Prop::string("sym_visibility").optional());
/// A function's type: a builtin one, or an `!llvm.func`.
pub const FUNCTION_TYPE: Key<Type> = Key::new(Prop::ty("function_type"));
/// A dictionary for each argument of a function or a call.
pub const ARG_ATTRS: Key<Attr> = Key::attribute(Prop::array("arg_attrs").optional());
/// A dictionary for each result of a function or a call.
pub const RES_ATTRS: Key<Attr> = Key::attribute(Prop::array("res_attrs").optional());
/// The symbol that a direct call names.
pub const CALLEE: Key<Attr> = Key::new(Prop::symbol_ref("callee"));
/// Keeps a function, a call or a region from being inlined.
pub const NO_INLINE: Key<()> = Key::attribute(Prop::unit("no_inline"));
/// What a constant op gives.
pub const VALUE: Key<Attr> = Key::new(Prop::any("value"));
/// What an address is a multiple of, in bytes.
pub const ALIGNMENT: Key<i64> = Key::attribute(Prop::int("alignment", Type::I64).optional());
/// How likely each successor of a branch is.
pub const BRANCH_WEIGHTS: Key<crate::Shape> = Key::new(Prop::ints("branch_weights", Type::I32).optional());
/// The dense elements that a switch compares with.
pub const CASE_VALUES: Key<Attr> = Key::new(Prop::any("case_values").optional());

impl<'a> OpRef<'a> {
    /// The name that the op defines, if it is a symbol.
    pub fn symbol_name(self) -> Option<&'a str> {
        self.text(SYM_NAME)
    }

    /// Whether the op is a symbol that nothing outside its module can name.
    pub fn is_private(self) -> bool {
        self.text(SYM_VISIBILITY) == Some("private")
    }
}
