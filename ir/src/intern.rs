//! A concurrent interner whose reads, and repeated insertions, take no lock.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const RECENT_SLOTS: usize = 2048;
const SHARDS: usize = 16;

struct Entry<T> {
    value: T,
    text: OnceLock<Box<str>>,
}

/// An id with its entry's hash, so that a search reads no entry but the one it is after.
#[derive(Clone, Copy)]
struct Hashed {
    hash: u32,
    id: u32,
}

impl Hashed {
    fn pack(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.id)
    }

    fn unpack(bits: u64) -> Self {
        Self { hash: (bits >> 32) as u32, id: bits as u32 }
    }
}

/// A table looks at both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

pub(crate) struct Interner<T> {
    entries: boxcar::Vec<Entry<T>>,
    /// The id last seen for each hash. A hit here skips the shard's lock.
    recent: Box<[AtomicU64]>,
    shards: [Mutex<HashTable<Hashed>>; SHARDS],
}

impl<T> Interner<T> {
    pub(crate) fn new() -> Self {
        Self {
            entries: boxcar::Vec::new(),
            recent: (0..RECENT_SLOTS).map(|_| AtomicU64::new(0)).collect(),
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
        let hash = (hash ^ hash >> 32) as u32;
        let matches = |known: &Hashed| {
            known.hash == hash
                && self.entries.get(known.id as usize).is_some_and(|entry| entry.value.borrow() == key.borrow())
        };
        let slot = &self.recent[hash as usize % RECENT_SLOTS];
        let guess = Hashed::unpack(slot.load(Ordering::Relaxed));
        if matches(&guess) {
            return guess.id;
        }
        let mut shard = self.shards[(hash >> 28) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let found = shard.find(widen(hash), matches).copied().unwrap_or_else(|| {
            let id = self.entries.push(Entry { value: own(key), text: OnceLock::new() }) as u32;
            *shard.insert_unique(widen(hash), Hashed { hash, id }, |known| widen(known.hash)).get()
        });
        slot.store(found.pack(), Ordering::Relaxed);
        found.id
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
            #[inline]
            pub(crate) const fn from_index(index: u32) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index))
            }

            #[inline]
            pub(crate) const fn index(self) -> u32 {
                self.0.get() - 1
            }
        }
    };
}
pub(crate) use interned_id;
