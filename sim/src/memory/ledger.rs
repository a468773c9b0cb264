//! What finished blocks did to global memory. Nothing orders two blocks, so any conflict between them is a race.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::addresses::buffer_at;
use super::{Buffer, Deed, LINE, Line, Memory, Stamp};
use crate::failure::{FailureKind, Fault, Stop};

/// One access of the bytes of a line that are in a mask.
#[derive(Clone, Copy)]
struct Touch {
    bytes: u64,
    stamp: Stamp,
}

struct LoggedLine {
    buffer: usize,
    offset: usize,
    data: [u8; LINE],
    /// The bytes that the block changed.
    changed: u64,
    touches: Vec<Touch>,
}

/// What one block did to global memory.
pub(crate) struct Log {
    lines: Vec<LoggedLine>,
    written: Vec<bool>,
    skimmed: Vec<bool>,
}

impl Memory<'_> {
    pub fn into_log(self) -> Log {
        let lines = self.lines.iter().filter_map(summarize).collect();
        Log { lines, written: self.written, skimmed: self.skimmed }
    }
}

fn summarize(line: &Line) -> Option<LoggedLine> {
    let (buffer, offset) = buffer_at(line.key)?;
    let (mut touches, mut changed) = (Vec::<Touch>::new(), 0);
    for (position, cell) in line.cells.iter().enumerate() {
        changed |= u64::from(cell.is_written()) << position;
        let used =
            |is_read| cell.uses.into_iter().find(|stamp| stamp.exists() && (stamp.deed == Deed::Read) == is_read);
        let write = Some(cell.change).filter(|stamp| stamp.exists()).or_else(|| used(false));
        for stamp in used(true).filter(|_| cell.is_input).into_iter().chain(write) {
            match touches.iter_mut().rev().take(2).find(|touch| touch.stamp == stamp) {
                Some(touch) => touch.bytes |= 1 << position,
                None => touches.push(Touch { bytes: 1 << position, stamp }),
            }
        }
    }
    Some(LoggedLine { buffer, offset: offset as usize, data: line.data, changed, touches })
}

/// The first block to read, write or update some bytes.
struct Claim {
    touch: Touch,
    block: u64,
}

#[derive(Default)]
struct Claims {
    changed: u64,
    list: SmallVec<[Claim; 1]>,
}

/// By buffer and offset.
#[derive(Default)]
pub(crate) struct Ledger(FxHashMap<(usize, usize), Claims>);

impl Ledger {
    /// Makes a block's writes, unless it races with one that was applied before.
    pub fn apply(&mut self, block: u64, log: &Log, buffers: &mut [Buffer]) -> Result<(), Stop> {
        for (buffer, (written, skimmed)) in buffers.iter_mut().zip(log.written.iter().zip(&log.skimmed)) {
            buffer.is_written |= written;
            buffer.is_skimmed |= skimmed;
        }
        self.0.try_reserve(log.lines.len()).map_err(|_| Stop::out_of_memory())?;
        for line in &log.lines {
            let buffer = &mut buffers[line.buffer];
            let writes = line.touches.iter().filter(|touch| touch.stamp.deed != Deed::Read);
            let (written, mut differing) = (writes.fold(0, |all, touch| all | touch.bytes), 0);
            for (position, (old, &new)) in buffer.bytes[line.offset..].iter_mut().zip(&line.data).enumerate() {
                if written >> position & 1 == 1 {
                    differing |= u64::from(std::mem::replace(old, new) != new) << position;
                }
            }
            let claims = self.0.entry((line.buffer, line.offset)).or_default();
            for &touch in &line.touches {
                if let Some((position, claim)) = claims.conflict(touch, differing) {
                    let (stamp, byte) = (touch.stamp, (line.offset + position as usize).saturating_sub(buffer.start));
                    let complaint = format_args!("{} byte {byte} of {} in a race", stamp.deed.verb(), buffer.name);
                    // A claim stands for every lane that ran its instruction.
                    let other = crate::failure::Other { lane: None, ..claim.touch.stamp.as_other(Some(claim.block)) };
                    let fault = Fault::new(FailureKind::Race, stamp.lane(), complaint)
                        .with(other)
                        .help("nothing orders two blocks: give each its own elements, or use atomics");
                    return Err(Stop { fault, pc: stamp.pc, subgroup: stamp.subgroup.into() });
                }
            }
            claims.changed |= line.changed & differing;
            line.touches.iter().for_each(|&touch| claims.add(block, touch));
        }
        Ok(())
    }
}

impl Claims {
    /// The first byte of an access that is in conflict with a claim. Writes that agree are in none.
    fn conflict(&self, touch: Touch, differing: u64) -> Option<(u32, &Claim)> {
        self.list.iter().find_map(|claim| {
            let at_stake = match (claim.touch.stamp.deed, touch.stamp.deed) {
                (Deed::Read, Deed::Read) | (Deed::Atomic, Deed::Atomic) => 0,
                (_, Deed::Read) => self.changed,
                _ => differing,
            };
            let bytes = at_stake & touch.bytes & claim.touch.bytes;
            (bytes != 0).then(|| (bytes.trailing_zeros(), claim))
        })
    }

    fn add(&mut self, block: u64, Touch { bytes, stamp }: Touch) {
        let alike = self.list.iter().filter(|claim| claim.touch.stamp.deed == stamp.deed);
        let bytes = alike.fold(bytes, |new, claim| new & !claim.touch.bytes);
        let maker = |block, stamp: Stamp| (block, stamp.subgroup, stamp.pc, stamp.deed);
        match self.list.iter_mut().find(|claim| maker(claim.block, claim.touch.stamp) == maker(block, stamp)) {
            Some(claim) => claim.touch.bytes |= bytes,
            None if bytes != 0 => self.list.push(Claim { touch: Touch { bytes, stamp }, block }),
            None => {}
        }
    }
}
