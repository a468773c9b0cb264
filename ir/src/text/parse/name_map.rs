//! Hash maps for the names in a file, most of which differ from the one before only in their last digit.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use rustc_hash::FxHasher;

type Table<K, V> = HashMap<K, V, BuildHasherDefault<NameHasher>>;

pub(super) type NameMap<'a, V> = Table<&'a str, V>;

/// A map for names with one sigil. It holds the short ones as numbers, since comparing with far text misses the cache.
pub(super) struct ValueNames<'a, V> {
    short: Table<u64, V>,
    long: NameMap<'a, V>,
}

impl<V> Default for ValueNames<'_, V> {
    fn default() -> Self {
        Self { short: Table::default(), long: Table::default() }
    }
}

impl<'a, V: Copy> ValueNames<'a, V> {
    #[inline]
    pub fn get(&self, name: &str) -> Option<V> {
        packed(name).map_or_else(|| self.long.get(name), |key| self.short.get(&key)).copied()
    }

    /// Adds a name, or returns what it already stands for.
    #[inline]
    pub fn try_insert(&mut self, name: &'a str, value: V) -> Result<(), V> {
        match packed(name) {
            Some(key) => try_insert(&mut self.short, key, value),
            None => try_insert(&mut self.long, name, value),
        }
    }

    #[inline]
    pub fn remove(&mut self, name: &str) {
        match packed(name) {
            Some(key) => self.short.remove(&key),
            None => self.long.remove(name),
        };
    }

    pub fn reserve(&mut self, names: usize) {
        self.short.reserve(names);
    }

    pub fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
    }
}

#[inline]
fn try_insert<K: Eq + Hash, V: Copy>(table: &mut Table<K, V>, key: K, value: V) -> Result<(), V> {
    match table.entry(key) {
        Entry::Vacant(slot) => {
            slot.insert(value);
            Ok(())
        }
        Entry::Occupied(earlier) => Err(*earlier.get()),
    }
}

/// The bytes after the sigil as a number, if they fit. No name has a zero byte, so no two give the same.
#[inline]
fn packed(name: &str) -> Option<u64> {
    let bytes = name.as_bytes().get(1..).filter(|bytes| bytes.len() <= 8)?;
    let number = |four: &[u8; 4]| u64::from(u32::from_be_bytes(*four));
    Some(match bytes.first_chunk().zip(bytes.last_chunk()) {
        // Where the two overlap they agree.
        Some((first, last)) => number(first) << (8 * (bytes.len() - 4)) | number(last),
        None => bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)),
    })
}

/// Gives `%10` to `%19` neighbouring buckets, so that a table too large for the cache misses it once for all ten.
#[derive(Clone, Copy, Default)]
pub(super) struct NameHasher(u64);

impl NameHasher {
    #[inline]
    fn new(stem: &FxHasher, last: u8) -> Self {
        // The low bits choose the bucket, and the top seven tell apart the entries near it.
        Self(stem.finish().wrapping_add(u64::from(last) << 57 | u64::from(last)))
    }
}

impl Hasher for NameHasher {
    #[inline]
    fn write(&mut self, name: &[u8]) {
        let Some((&last, stem)) = name.split_last() else { return };
        let mut hasher = FxHasher::default();
        hasher.write(stem);
        *self = Self::new(&hasher, last);
    }

    #[inline]
    fn write_u64(&mut self, packed: u64) {
        let mut hasher = FxHasher::default();
        hasher.write_u64(packed >> 8);
        *self = Self::new(&hasher, packed as u8);
    }

    /// This is only the mark that ends every `str`.
    #[inline]
    fn write_u8(&mut self, _: u8) {}

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::ValueNames;

    #[test]
    fn names_of_every_length_stay_apart() {
        let spell = |length: usize, bits: u32| (0..length).map(move |at| if bits >> at & 1 == 0 { '0' } else { 'a' });
        let all = (1..=10).flat_map(|length| (0..1 << length).map(move |bits| spell(length, bits)));
        let names: Vec<String> = all.map(|letters| std::iter::once('%').chain(letters).collect()).collect();
        let mut map = ValueNames::default();
        for (number, name) in names.iter().enumerate() {
            assert_eq!(map.try_insert(name, number), Ok(()), "{name}");
        }
        for (number, name) in names.iter().enumerate() {
            assert_eq!((map.try_insert(name, 0), map.get(name)), (Err(number), Some(number)), "{name}");
            map.remove(name);
            assert_eq!(map.get(name), None, "{name}");
        }
    }
}
