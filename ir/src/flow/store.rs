//! Where a module keeps the results of analyses, and how it learns what edits have done to them.
//!
//! No pass says what it changed. The store remembers the [`Revision`] of each body, compares them all before it gives
//! anything out, and notes the differences beside each result.
//!
//! The lock is never held while an analysis runs or a result is freed. Either may use rayon, whose threads would then
//! take up other work that asks for the lock. A result is taken out instead, and put back.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;
use laneflow_analysis::Func;

use crate::body::Revision;

/// Past this many results, the one that was asked for longest ago goes.
const MOST_RESULTS: usize = 16;

/// What an analysis has cost, in functions with a body. See [`Module::analysis_work`](crate::Module::analysis_work).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// How often it was asked for.
    pub requests: usize,
    /// How often a function was read and solved from the start.
    pub solved: usize,
    /// How often a function's earlier result was used instead.
    pub reused: usize,
}

/// How the functions of a module have changed since a result was found.
#[derive(Default)]
pub(crate) struct Edits {
    functions: FixedBitSet,
    /// Whether the root op of one has, which its callers can see.
    pub has_root: bool,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.functions.is_clear()
    }

    pub fn functions(&self) -> impl Iterator<Item = Func> {
        self.functions.ones().map(Func::new)
    }

    fn add(&mut self, more: &Self) {
        self.functions.union_with(&more.functions);
        self.has_root |= more.has_root;
    }
}

/// A result, with the question that it answers.
pub(crate) trait Kept: Any + Send {
    /// Frees what these edits have made useless. Returns whether anything is left.
    fn drop_outdated(&mut self, edits: &Edits) -> bool;

    /// Frees all of it.
    fn discard(self: Box<Self>) {}
}

struct Entry {
    kept: Box<dyn Kept>,
    edits: Edits,
}

#[derive(Default)]
struct State {
    /// By body.
    seen: Vec<Revision>,
    /// The last to be asked for comes last.
    entries: Vec<Entry>,
    work: BTreeMap<&'static str, Work>,
}

impl State {
    /// Notes all edits since the last call. Returns the entries of which nothing holds any more.
    fn catch_up(&mut self, revisions: impl Iterator<Item = Revision>) -> Vec<Entry> {
        let mut edits = Edits::default();
        let mut has_module_changed = false;
        for (index, now) in revisions.enumerate() {
            let Some(seen) = self.seen.get_mut(index) else {
                has_module_changed = true;
                self.seen.push(now);
                continue;
            };
            if *seen == now {
                continue;
            }
            if seen.is_function && now.is_function {
                edits.functions.grow_and_insert(index);
                edits.has_root |= !seen.has_same_root(now);
            } else {
                // Any analysis may read the attributes, the globals and the symbols of the modules.
                has_module_changed = true;
            }
            *seen = now;
        }
        if has_module_changed {
            return std::mem::take(&mut self.entries);
        }
        self.entries.iter_mut().for_each(|entry| entry.edits.add(&edits));
        Vec::new()
    }
}

/// The results that one module keeps.
#[derive(Default)]
pub(crate) struct Store(Mutex<State>);

impl Store {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes out the result that `is_wanted`, with the edits since it was put in.
    pub fn take<K: Kept>(
        &self,
        revisions: impl Iterator<Item = Revision>,
        is_wanted: impl Fn(&K) -> bool,
    ) -> Option<(Box<K>, Edits)> {
        let mut state = self.lock();
        let void = state.catch_up(revisions);
        let matches = |entry: &Entry| (&*entry.kept as &dyn Any).downcast_ref().is_some_and(&is_wanted);
        let found = state.entries.iter().position(matches).map(|place| state.entries.remove(place));
        drop(state);
        discard(void);
        let Entry { kept, edits } = found?;
        Some(((kept as Box<dyn Any>).downcast().ok()?, edits))
    }

    /// Keeps a result of the module as it was at the last [`Self::take`].
    pub fn put(&self, kept: Box<dyn Kept>) {
        let mut state = self.lock();
        state.entries.push(Entry { kept, edits: Edits::default() });
        let excess = state.entries.len().saturating_sub(MOST_RESULTS);
        let oldest = state.entries.drain(..excess).collect();
        drop(state);
        discard(oldest);
    }

    pub fn drop_outdated(&self, revisions: impl Iterator<Item = Revision>) {
        let mut state = self.lock();
        if state.entries.is_empty() {
            return;
        }
        let mut void = state.catch_up(revisions);
        let mut outdated: Vec<Entry> = state.entries.extract_if(.., |entry| !entry.edits.is_empty()).collect();
        drop(state);
        void.extend(outdated.extract_if(.., |entry| !entry.kept.drop_outdated(&entry.edits)));
        discard(void);
        self.lock().entries.splice(..0, outdated);
    }

    pub fn clear(&self) {
        let entries = std::mem::take(&mut self.lock().entries);
        discard(entries);
    }

    /// Counts one request.
    pub fn count(&self, analysis: &'static str, solved: usize, reused: usize) {
        let mut state = self.lock();
        let work = state.work.entry(analysis).or_default();
        work.requests += 1;
        work.solved += solved;
        work.reused += reused;
    }

    pub fn work(&self) -> BTreeMap<&'static str, Work> {
        self.lock().work.clone()
    }
}

fn discard(entries: Vec<Entry>) {
    entries.into_iter().for_each(|entry| entry.kept.discard());
}

/// The bodies of a cloned module have revisions of their own, for which no result is known.
impl Clone for Store {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
