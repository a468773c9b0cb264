//! A concurrent interner whose reads, and repeated insertions, take no lock.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const RECENT_SLOTS: usize = 4096;
const SHARDS: usize = 16;

struct Entry<T> {
    value: T,
    hash: u64,
    text: OnceLock<Box<str>>,
}

pub(crate) struct Interner<T> {
    entries: boxcar::Vec<Entry<T>>,
    /// The id last seen for each hash. A hit here skips the shard's lock.
    recent: Box<[AtomicU32]>,
    shards: [Mutex<HashTable<u32>>; SHARDS],
}

impl<T> Interner<T> {
    pub(crate) fn new() -> Self {
        Self {
            entries: boxcar::Vec::new(),
            recent: (0..RECENT_SLOTS).map(|_| AtomicU32::new(0)).collect(),
            shards: Default::default(),
        }
    }

    /// The id of `key`; `own` turns it into a stored value if it is new.
    pub(crate) fn intern<Key, View>(&self, key: Key, own: impl FnOnce(Key) -> T) -> u32
    where
        View: Hash + Eq + ?Sized,
        Key: Borrow<View>,
        T: Borrow<View>,
    {
        let hash = FxBuildHasher.hash_one(key.borrow());
        let matches = |id: &u32| {
            self.entries
                .get(*id as usize)
                .is_some_and(|entry| entry.hash == hash && entry.value.borrow() == key.borrow())
        };
        let slot = &self.recent[(hash >> 32) as usize % RECENT_SLOTS];
        let guess = slot.load(Ordering::Relaxed);
        if matches(&guess) {
            return guess;
        }
        let mut shard = self.shards[(hash >> 48) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let id = shard.find(hash, matches).copied().unwrap_or_else(|| {
            let id = self.entries.push(Entry { value: own(key), hash, text: OnceLock::new() }) as u32;
            shard.insert_unique(hash, id, |id| self.entries[*id as usize].hash);
            id
        });
        slot.store(id, Ordering::Relaxed);
        id
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> &T {
        &self.entries[id as usize].value
    }

    /// The printed form of an entry, made on first use.
    #[inline]
    pub(crate) fn text(&self, id: u32, print: impl FnOnce(&T, &mut String)) -> &str {
        let entry = &self.entries[id as usize];
        entry.text.get_or_init(|| {
            let mut text = String::new();
            crate::with_stack(|| print(&entry.value, &mut text));
            text.into()
        })
    }
}

/// Declares the id of an interned thing. Ids depend on thread timing, so they are deliberately not ordered.
macro_rules! interned_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $name {
            pub(crate) const fn from_index(index: u32) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index))
            }

            pub(crate) const fn index(self) -> u32 {
                self.0.get() - 1
            }
        }
    };
}
pub(crate) use interned_id;
