//! Telling whether a body has changed, without looking at its ops.

use std::sync::atomic::{AtomicU64, Ordering};

/// One state of one body. Equal revisions mean equal contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Revision {
    /// No two bodies of a process share it, not even a body and its clone.
    identity: u64,
    edits: u64,
    /// Those of the edits that changed the root op itself.
    root_edits: u64,
    /// Whether the body has a root, and that is a function.
    pub is_function: bool,
}

impl Revision {
    /// Whether both are of one body, whose root op has kept its properties and attributes.
    pub fn has_same_root(self, other: Self) -> bool {
        self.identity == other.identity && self.root_edits == other.root_edits
    }
}

/// Keeps a body's revision.
#[derive(Debug)]
pub(super) struct EditCounter(Revision);

impl EditCounter {
    pub fn now(&self) -> Revision {
        self.0
    }

    #[inline]
    pub fn count(&mut self) {
        self.0.edits += 1;
    }

    pub fn count_root(&mut self) {
        self.count();
        self.0.root_edits += 1;
    }

    pub fn count_new_root(&mut self, is_function: bool) {
        self.count_root();
        self.0.is_function = is_function;
    }
}

impl Default for EditCounter {
    fn default() -> Self {
        static BODIES: AtomicU64 = AtomicU64::new(0);
        Self(Revision { identity: BODIES.fetch_add(1, Ordering::Relaxed), edits: 0, root_edits: 0, is_function: false })
    }
}

/// A body and its clone may each be edited as often, and differently.
impl Clone for EditCounter {
    fn clone(&self) -> Self {
        Self(Revision { identity: Self::default().0.identity, ..self.0 })
    }
}
