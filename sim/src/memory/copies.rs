//! Asynchronous copies to shared memory. From its start until its lane waits for it, a copy's target may not be touched.

use rustc_hash::FxHashMap;

use super::{Deed, Memory, Space, aligned};
use crate::failure::Outcome;

struct Copy {
    pc: u32,
    group: u64,
    target: u64,
    length: usize,
    data: [u8; 16],
}

/// The copies of one lane.
#[derive(Default)]
struct Queue {
    committed: u64,
    pending: std::collections::VecDeque<Copy>,
}

/// By subgroup and lane.
#[derive(Default)]
pub(super) struct Copies(FxHashMap<(usize, usize), Queue>);

impl Memory<'_> {
    fn queue(&mut self, lane: usize) -> &mut Queue {
        self.copies.0.entry((self.clock.subgroup, lane)).or_default()
    }

    /// Starts to copy `read` bytes, and to fill the rest of `length`, which is at most 16, with zeros.
    pub fn start_copy(&mut self, lane: usize, [target, source]: [u64; 2], read: usize, length: usize) -> Outcome {
        let mut data = [0; 16];
        aligned(Some(lane), target, length as u64)?;
        Space::Shared.check(Some(lane), target)?;
        if read > 0 {
            Space::Global.check(Some(lane), source)?;
            aligned(Some(lane), source, length as u64)?;
            self.load(Some(lane), source, (read, 1), |index, byte| data[index] = byte as u8)?;
        }
        let region = self.locate(Some(lane), target, length, Deed::Copy)?;
        let (pc, stamp) = (self.pc, self.clock.stamp(self.pc, Some(lane), Deed::Copy));
        self.each_byte(region, target, length, stamp, |clock, cell, _| cell.write(clock, stamp, true))?;
        let queue = self.queue(lane);
        queue.pending.push_back(Copy { pc, group: queue.committed, target, length, data });
        Ok(())
    }

    /// Makes a group of the lane's copies that are in none yet.
    pub fn commit_copies(&mut self, lane: usize) {
        self.queue(lane).committed += 1;
    }

    /// Completes all of the lane's groups but the `newest`.
    pub fn wait_for_copies(&mut self, lane: usize, newest: u64) -> Outcome {
        let complete = self.queue(lane).committed.saturating_sub(newest);
        while let Some(copy) = self.queue(lane).pending.pop_front_if(|copy| copy.group < complete) {
            let region = self.locate(Some(lane), copy.target, copy.length, Deed::Write)?;
            let (stamp, mut data) = (self.clock.stamp(copy.pc, Some(lane), Deed::Write), copy.data.into_iter());
            self.each_byte(region, copy.target, copy.length, stamp, |_, cell, byte| {
                (cell.change, *byte) = (stamp, data.next().unwrap_or(0));
                Ok(())
            })?;
        }
        Ok(())
    }
}
