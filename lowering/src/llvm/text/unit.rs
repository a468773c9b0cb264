//! What the writers of a module's functions and globals share.

use laneflow_ir::{Diagnostic, OpRef};
use rustc_hash::FxHashMap;

use super::hints::Hints;

/// The target, as far as the text depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Triple {
    Nvptx,
    Spirv,
    /// Whatever the module states.
    Stated,
}

/// What every function of a module needs to know.
pub(super) struct Unit<'a> {
    pub triple: Triple,
    pub functions: FxHashMap<&'a str, OpRef<'a>>,
    pub hints: Hints<'a>,
}

pub(super) fn untranslatable(op: OpRef<'_>) -> Diagnostic {
    let error = op.error("cannot be translated to LLVM IR");
    if op.def().dialect() == "llvm" { error } else { error.help("lower it to the `llvm` dialect first") }
}

/// The name of a function or a global, which the verifier requires of each.
pub(super) fn symbol_name(op: OpRef<'_>) -> &str {
    op.symbol_name().expect("a symbol has a name")
}
