//! A hash map for the names in a file, most of which differ from the one before only in their last digit.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use rustc_hash::FxHasher;

pub(super) type NameMap<'a, V> = HashMap<&'a str, V, BuildHasherDefault<NameHasher>>;

/// Gives `%10` to `%19` neighbouring buckets, so that a table too large for the cache misses it once for all ten.
#[derive(Clone, Copy, Default)]
pub(super) struct NameHasher(u64);

impl Hasher for NameHasher {
    #[inline]
    fn write(&mut self, name: &[u8]) {
        let Some((&last, stem)) = name.split_last() else { return };
        let mut hasher = FxHasher::default();
        hasher.write(stem);
        // The low bits choose the bucket, and the top seven tell apart the entries near it.
        self.0 = hasher.finish().wrapping_add(u64::from(last) << 57 | u64::from(last));
    }

    /// This is only the mark that ends every `str`.
    #[inline]
    fn write_u8(&mut self, _: u8) {}

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
