//! Asynchronous copies to shared memory. From its start until its lane waits for it, a copy's target may not be accessed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

/// A copy that has read its source, and has yet to write its target.
pub(super) struct Copy {
    pub pc: u32,
    pub target: u64,
    pub length: usize,
    pub data: [u8; 16],
}

/// The copies of one lane.
#[derive(Default)]
pub(super) struct Queue {
    committed: u64,
    /// Each with the number of its group.
    pending: VecDeque<(u64, Copy)>,
}

impl Queue {
    pub fn start(&mut self, copy: Copy) {
        self.pending.push_back((self.committed, copy));
    }

    /// Makes a group of the copies that are in none yet.
    pub fn commit(&mut self) {
        self.committed += 1;
    }

    /// Takes out the oldest copy, unless it is in one of the `newest` groups or in none.
    pub fn take_older_than(&mut self, newest: u64) -> Option<Copy> {
        let complete = self.committed.saturating_sub(newest);
        self.pending.pop_front_if(|(group, _)| *group < complete).map(|(_, copy)| copy)
    }
}

#[derive(Default)]
pub(super) struct Copies(FxHashMap<(usize, usize), Queue>);

impl Copies {
    pub fn of(&mut self, subgroup: usize, lane: usize) -> &mut Queue {
        self.0.entry((subgroup, lane)).or_default()
    }
}
