//! How the writer refuses an op.

use laneflow_ir::OpRef;
use laneflow_ir::row::{Key, PropValue};

/// Why an op cannot be written, as the rest of a sentence that starts with its name.
pub(super) type Outcome<T> = Result<T, String>;

pub(super) fn unsupported<T>() -> Outcome<T> {
    Err("cannot be written as SPIR-V".into())
}

/// A property that the op's row requires.
pub(super) fn required<T: PropValue>(op: OpRef<'_>, key: Key<T>) -> Outcome<T> {
    op.get(key).ok_or_else(|| format!("needs `{}`", key.name()))
}

/// The operands and properties of an op, from its family's `of`.
pub(super) fn parts<Family>(family: Option<Family>) -> Outcome<Family> {
    family.map_or_else(unsupported, Ok)
}
