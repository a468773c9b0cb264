//! Flat tables indexed by dense ids.

use std::ops::Range;

/// Stands for an absent index.
pub(crate) const NONE: u32 = u32::MAX;

/// A list with an entry for each segment. Most functions have few, and then it costs no allocation.
pub(super) type Few<T> = smallvec::SmallVec<[T; 16]>;

/// A run of entries in a flat array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Appends `items` and returns where they lie.
    #[inline]
    pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = list.len();
        list.extend(items);
        Self::new(start, list.len())
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// A map from a host's ids to indices, which grows on demand.
#[derive(Clone, Default)]
pub(crate) struct IdMap(Vec<u32>);

impl IdMap {
    pub fn with_ids(count: usize) -> Self {
        Self(vec![NONE; count])
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<usize> {
        self.0.get(id as usize).filter(|&&index| index != NONE).map(|&index| index as usize)
    }

    #[inline]
    pub fn set(&mut self, id: u32, index: usize) {
        let id = id as usize;
        if id >= self.0.len() {
            self.0.resize((id + 1).next_power_of_two().max(16), NONE);
        }
        self.0[id] = index as u32;
    }
}

/// A list of indices for each key, in one array: where each list starts, then the lists.
#[derive(Clone, Default)]
pub(crate) struct Lists(Vec<u32>);

impl Lists {
    /// Groups `(key, item)` pairs, keeping their order.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut table = vec![0u32; keys + 2 + pairs.clone().count()];
        pairs.clone().for_each(|(key, _)| table[key as usize + 2] += 1);
        table[..2].fill(keys as u32 + 2);
        for key in 2..keys + 2 {
            table[key] += table[key - 1];
        }
        pairs.for_each(|(key, item)| {
            let next = table[key as usize + 1];
            table[next as usize] = item;
            table[key as usize + 1] = next + 1;
        });
        Self(table)
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[u32] {
        &self.0[self.0[key] as usize..self.0[key + 1] as usize]
    }
}
