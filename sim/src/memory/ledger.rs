//! What finished blocks did to global memory. Nothing orders two blocks, so any conflict between them is a race.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::addresses::{Buffer, buffer_at};
use super::line::{LINE, Line};
use super::order::{Access, AccessKind};
use crate::failure::{FailureKind, Fault, Other, Stop};

/// One access of the bytes of a line that are in a mask.
#[derive(Clone, Copy)]
struct Footprint {
    bytes: u64,
    access: Access,
}

struct LoggedLine {
    buffer: usize,
    offset: usize,
    data: [u8; LINE],
    /// The bytes that the block changed.
    changed: u64,
    footprints: Vec<Footprint>,
}

/// What one block did to global memory.
pub(crate) struct Log {
    lines: Vec<LoggedLine>,
    written: Vec<bool>,
    read_unrecorded: Vec<bool>,
}

impl Log {
    pub(super) fn new(lines: &[Line], written: Vec<bool>, read_unrecorded: Vec<bool>) -> Self {
        Self { lines: lines.iter().filter_map(summarize).collect(), written, read_unrecorded }
    }
}

fn summarize(line: &Line) -> Option<LoggedLine> {
    let (buffer, offset) = buffer_at(line.address)?;
    let mut footprints = Vec::<Footprint>::new();
    let mut changed = 0;
    for (position, history) in line.histories.iter().enumerate() {
        changed |= u64::from(history.is_written()) << position;
        let used = |is_read| {
            history.uses.into_iter().find(|access| access.exists() && (access.kind == AccessKind::Read) == is_read)
        };
        let write = Some(history.change).filter(|access| access.exists()).or_else(|| used(false));
        for access in used(true).filter(|_| history.is_input).into_iter().chain(write) {
            match footprints.iter_mut().rev().take(2).find(|footprint| footprint.access == access) {
                Some(footprint) => footprint.bytes |= 1 << position,
                None => footprints.push(Footprint { bytes: 1 << position, access }),
            }
        }
    }
    Some(LoggedLine { buffer, offset: offset as usize, data: line.data, changed, footprints })
}

/// The first block to read, write or update some bytes.
struct Claim {
    footprint: Footprint,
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
        for (buffer, (written, read_unrecorded)) in buffers.iter_mut().zip(log.written.iter().zip(&log.read_unrecorded))
        {
            buffer.is_written |= written;
            buffer.has_unrecorded_reads |= read_unrecorded;
        }
        self.0.try_reserve(log.lines.len()).map_err(|_| Stop::out_of_memory())?;
        for line in &log.lines {
            let buffer = &mut buffers[line.buffer];
            let writes = line.footprints.iter().filter(|footprint| footprint.access.kind != AccessKind::Read);
            let written = writes.fold(0, |all, footprint| all | footprint.bytes);
            let mut differing = 0;
            for (position, (old, &new)) in buffer.bytes[line.offset..].iter_mut().zip(&line.data).enumerate() {
                if written >> position & 1 == 1 {
                    differing |= u64::from(std::mem::replace(old, new) != new) << position;
                }
            }
            let claims = self.0.entry((line.buffer, line.offset)).or_default();
            for &footprint in &line.footprints {
                if let Some((position, claim)) = claims.conflict(footprint, differing) {
                    let access = footprint.access;
                    let byte = (line.offset + position as usize).saturating_sub(buffer.start);
                    let complaint = format_args!("{} byte {byte} of {} in a race", access.kind.verb(), buffer.name);
                    // A claim stands for every lane that ran its instruction.
                    let other = Other { lane: None, ..claim.footprint.access.as_other(Some(claim.block)) };
                    let fault = Fault::new(FailureKind::Race, access.lane(), complaint)
                        .with(other)
                        .help("nothing orders two blocks: give each its own elements, or use atomics");
                    return Err(Stop { fault, pc: access.pc, subgroup: access.subgroup.into() });
                }
            }
            claims.changed |= line.changed & differing;
            line.footprints.iter().for_each(|&footprint| claims.add(block, footprint));
        }
        Ok(())
    }
}

impl Claims {
    /// The first byte of an access that is in conflict with a claim. Writes that agree are in none.
    fn conflict(&self, footprint: Footprint, differing: u64) -> Option<(u32, &Claim)> {
        self.list.iter().find_map(|claim| {
            let at_stake = match (claim.footprint.access.kind, footprint.access.kind) {
                (AccessKind::Read, AccessKind::Read) | (AccessKind::Atomic, AccessKind::Atomic) => 0,
                (_, AccessKind::Read) => self.changed,
                _ => differing,
            };
            let bytes = at_stake & footprint.bytes & claim.footprint.bytes;
            (bytes != 0).then(|| (bytes.trailing_zeros(), claim))
        })
    }

    fn add(&mut self, block: u64, Footprint { bytes, access }: Footprint) {
        let alike = self.list.iter().filter(|claim| claim.footprint.access.kind == access.kind);
        let bytes = alike.fold(bytes, |new, claim| new & !claim.footprint.bytes);
        let maker = |block, access: Access| (block, access.subgroup, access.pc, access.kind);
        match self.list.iter_mut().find(|claim| maker(claim.block, claim.footprint.access) == maker(block, access)) {
            Some(claim) => claim.footprint.bytes |= bytes,
            None if bytes != 0 => self.list.push(Claim { footprint: Footprint { bytes, access }, block }),
            None => {}
        }
    }
}
