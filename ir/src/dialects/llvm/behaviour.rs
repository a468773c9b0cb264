//! What a call may do, as told by its own attributes, by the declaration of its callee, and by a table of intrinsics.

use std::any::Any;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attrs::MemoryEffects;
use super::range::ConstantRange;
use crate::{Attr, Context, OpRef};

/// What is known of a function, in the terms of LLVM's attributes. The default knows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// What it may read and write.
    pub memory: MemoryEffects,
    /// Lanes call it together.
    pub is_convergent: bool,
    /// No arguments make it undefined, so it may run where the program would not have run it.
    pub is_speculatable: bool,
    /// It ends.
    pub will_return: bool,
    /// It throws no exception.
    pub never_unwinds: bool,
    /// Its result is neither undefined nor poison unless an argument is.
    pub never_makes_poison: bool,
    /// The least and the greatest number that it returns.
    pub range: Option<(i64, i64)>,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            memory: MemoryEffects::ANY,
            is_convergent: false,
            is_speculatable: false,
            will_return: false,
            never_unwinds: false,
            never_makes_poison: false,
            range: None,
        }
    }
}

/// A table of the functions that a compiler knows without seeing their code. See [`Context::set_intrinsics`].
pub trait Intrinsics: Any + Send + Sync {
    /// What a call does, if the table has its callee and the call has the callee's signature.
    fn behaviour(&self, call: OpRef<'_>) -> Option<Behaviour>;
}

/// A context's table, as its extension.
#[derive(Default)]
struct Installed(Option<Arc<dyn Intrinsics>>);

impl Context {
    /// Replaces the table that says what calls of intrinsics and builtins do.
    pub fn set_intrinsics(&mut self, table: Arc<dyn Intrinsics>) {
        self.extension_mut::<Installed>().0 = Some(table);
    }

    /// The table of intrinsics, if one is set.
    pub fn intrinsics(&self) -> Option<&dyn Intrinsics> {
        self.extension::<Installed>()?.0.as_deref()
    }
}

/// The functions of one module that say what they do to memory, by the symbol that calls them.
pub(crate) type Callees = FxHashMap<Attr, Behaviour>;

impl Behaviour {
    /// What the attributes of a function or a call say.
    pub(super) fn stated(op: OpRef<'_>) -> Self {
        let passed = op.cx.items(op.prop("passthrough"));
        let passes = |word| passed.iter().any(|&attr| op.cx.as_str(attr) == Some(word));
        Self {
            memory: MemoryEffects::of(op).unwrap_or(MemoryEffects::ANY),
            is_convergent: op.prop("convergent").is_some() || passes("convergent"),
            is_speculatable: passes("speculatable"),
            will_return: op.prop("will_return").is_some() || passes("willreturn"),
            never_unwinds: op.prop("no_unwind").is_some() || passes("nounwind"),
            never_makes_poison: passes("nocreateundeforpoison"),
            range: None,
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            memory: self.memory.intersection(other.memory),
            is_convergent: self.is_convergent || other.is_convergent,
            is_speculatable: self.is_speculatable || other.is_speculatable,
            will_return: self.will_return || other.will_return,
            never_unwinds: self.never_unwinds || other.never_unwinds,
            never_makes_poison: self.never_makes_poison || other.never_makes_poison,
            range: self.range.or(other.range),
        }
    }

    /// The range for a result of `width` bits. `None` if that type cannot hold it, or holds nothing else.
    pub fn range_at(self, width: u32) -> Option<ConstantRange> {
        let (least, most) = self.range.map(|(least, most)| (i128::from(least), i128::from(most)))?;
        let count = 1i128 << width.min(100);
        let spare = 128u32.checked_sub(width).filter(|_| width > 0)?;
        let fits = if least < 0 { -count / 2 <= least && most < count / 2 } else { most < count };
        let wrap = |number: i128| number << spare >> spare;
        (fits && most - least + 1 < count).then(|| ConstantRange { width, lower: wrap(least), upper: wrap(most + 1) })
    }
}
