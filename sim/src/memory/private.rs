//! Private memory. Nothing can race in it, so it keeps no record of accesses.
//!
//! Each lane has its own copy of a variable. A variable that holds a tile is one for the whole subgroup: it becomes so
//! when the subgroup first accesses it as one, and then has what its lanes wrote before.

use rustc_hash::{FxHashMap, FxHashSet};

use super::line::{GARBAGE, LINE};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    pub subgroup: usize,
    /// `None` for all its lanes.
    pub lane: Option<usize>,
}

#[derive(Default)]
pub(super) struct Private {
    /// By the address of the first byte.
    lines: FxHashMap<(Owner, u64), [u8; LINE]>,
    /// The numbers of the variables that hold tiles.
    tiles: FxHashSet<usize>,
}

impl Private {
    /// Whose copy of a variable an access goes to.
    pub fn owner(&mut self, variable: usize, Owner { subgroup, lane }: Owner) -> Owner {
        if lane.is_none() {
            self.tiles.insert(variable);
        }
        Owner { subgroup, lane: lane.filter(|_| !self.tiles.contains(&variable)) }
    }

    /// Calls `visit` with each byte of an access in turn.
    #[inline]
    pub fn each_byte(&mut self, owner: Owner, address: u64, length: usize, mut visit: impl FnMut(&mut u8)) {
        let end = address + length as u64;
        for start in (address & !(LINE as u64 - 1)..end).step_by(LINE) {
            let line = self.lines.entry((owner, start)).or_insert([GARBAGE as u8; LINE]);
            let within = address.saturating_sub(start) as usize..LINE.min((end - start) as usize);
            line[within].iter_mut().for_each(&mut visit);
        }
    }
}
