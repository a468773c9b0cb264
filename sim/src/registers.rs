//! The registers of a subgroup, and sets of its lanes.

use std::ops::Range;

/// Consecutive registers. A register has a 64-bit word for each lane, which holds one zero-extended element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slots {
    /// The first word.
    pub start: usize,
    pub count: usize,
    pub lanes: usize,
}

impl Slots {
    /// The word of one lane in one register.
    #[inline]
    pub fn at(self, register: usize, lane: usize) -> usize {
        self.start + register * self.lanes + lane
    }

    #[inline]
    pub fn words(self) -> Range<usize> {
        self.start..self.at(self.count, 0)
    }

    pub fn part(self, first: usize, count: usize) -> Self {
        Self { start: self.at(first, 0), count, ..self }
    }

    pub fn one(self, register: usize) -> Self {
        self.part(register, 1)
    }

    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        (0..self.count).map(move |register| self.one(register))
    }
}

/// A bit for each lane.
pub(crate) type Mask = u64;

pub(crate) const MOST_LANES: usize = Mask::BITS as usize;

/// The lanes in a mask.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub Mask);

impl Lanes {
    pub fn all(count: usize) -> Mask {
        Mask::MAX >> (MOST_LANES - count)
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}
