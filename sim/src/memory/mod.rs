//! Global, shared and private memory as one block sees it.

mod addresses;
pub(crate) mod banks;
mod copies;
mod ledger;
mod order;
mod private;

use rustc_hash::FxHashMap;

pub(crate) use addresses::{Buffer, Space, Variable, Variables};
use addresses::{Region, locate};
use copies::Copies;
pub(crate) use ledger::{Ledger, Log};
pub(crate) use order::Spaces;
use order::{Cell, Clock, Deed, Stamp};
use private::Private;

use crate::Launch;
use crate::array::word;
use crate::failure::{FailureKind, Fault, Outcome};
use crate::machine::Program;

/// The bytes that are recorded together.
const LINE: usize = 64;

/// The bits of what is undefined. They are no small number, so that a use shows.
pub(crate) const GARBAGE: u64 = 0xDBDB_DBDB_DBDB_DBDB;

/// Bytes that the block has touched, and who did.
struct Line {
    key: u64,
    data: [u8; LINE],
    cells: [Cell; LINE],
}

pub(crate) struct Memory<'a> {
    /// The instruction that is running.
    pub pc: u32,
    buffers: &'a [Buffer],
    variables: &'a Variables,
    dynamic_bytes: usize,
    /// Which buffers the block has written, and which it has read with no record.
    written: Vec<bool>,
    skimmed: Vec<bool>,
    lines: Vec<Line>,
    line_numbers: FxHashMap<u64, usize>,
    clock: Clock,
    copies: Copies,
    private: Private,
}

impl<'a> Memory<'a> {
    pub fn new(buffers: &'a [Buffer], program: &'a Program, launch: &Launch) -> Self {
        Self {
            pc: 0,
            buffers,
            variables: &program.variables,
            dynamic_bytes: launch.dynamic_shared_bytes,
            written: vec![false; buffers.len()],
            skimmed: vec![false; buffers.len()],
            lines: Vec::new(),
            line_numbers: FxHashMap::default(),
            clock: Clock::new(launch.subgroups as usize, program.is_tile_code),
            copies: Copies::default(),
            private: Private::default(),
        }
    }

    /// Makes the accesses that follow those of a subgroup.
    pub fn enter(&mut self, subgroup: usize) {
        self.clock.subgroup = subgroup;
    }

    /// Orders all earlier accesses of the block before all later ones.
    pub fn barrier(&mut self, spaces: Spaces) {
        self.clock.barrier(spaces);
    }

    /// Orders all earlier accesses of the subgroup before its later ones.
    pub fn fence(&mut self, spaces: Spaces) {
        self.clock.fence(spaces);
    }

    /// Notes that the lanes have run a collective, which their earlier reads are complete for.
    pub fn lanes_meet(&mut self) {
        self.clock.meet();
    }

    /// Reads `count` elements of `size` bytes. With no lane, the subgroup reads as one.
    #[inline]
    pub fn load(
        &mut self,
        lane: Option<usize>,
        address: u64,
        (count, size): (usize, usize),
        mut take: impl FnMut(usize, u64),
    ) -> Outcome {
        let region = self.locate(lane, address, count * size, Deed::Read)?;
        if let Region::Buffer(number, offset) = region
            && !(self.buffers[number].is_watched || self.written[number])
        {
            self.skimmed[number] = true;
            let bytes = &self.buffers[number].bytes[offset..offset + count * size];
            bytes.chunks_exact(size).enumerate().for_each(|(index, bytes)| take(index, word(bytes)));
            return Ok(());
        }
        let (mut index, mut filled, mut bits) = (0, 0, 0);
        let mut gather = |byte: u8| {
            (filled, bits) = (filled + 1, bits | u64::from(byte) << (8 * filled));
            if filled == size {
                take(index, bits);
                (index, filled, bits) = (index + 1, 0, 0);
            }
        };
        if let Region::Private(variable) = region {
            let owner = self.private.owner(variable, (self.clock.subgroup, lane));
            self.private.each_byte(owner, address, count * size, |byte| gather(*byte));
            return Ok(());
        }
        let stamp = self.clock.stamp(self.pc, lane, Deed::Read);
        self.each_byte(region, address, count * size, stamp, |clock, cell, byte| {
            cell.read(clock, stamp, clock.is_in_shared)?;
            gather(*byte);
            Ok(())
        })
    }

    /// Writes `count` elements of `size` bytes.
    pub fn store(
        &mut self,
        lane: Option<usize>,
        address: u64,
        (count, size): (usize, usize),
        give: impl Fn(usize) -> u64,
    ) -> Outcome {
        let region = self.locate(lane, address, count * size, Deed::Write)?;
        let bytes = || (0..count).flat_map(|index| give(index).to_le_bytes().into_iter().take(size));
        let Region::Private(variable) = region else {
            return self.put(region, address, count * size, self.clock.stamp(self.pc, lane, Deed::Write), bytes());
        };
        let own = self.private.owner(variable, (self.clock.subgroup, lane));
        // Tile code may yet read the variable as a tile.
        let common = (self.clock.is_in_step && own.1.is_some()).then_some((self.clock.subgroup, None));
        for owner in [own].into_iter().chain(common) {
            let mut bytes = bytes();
            self.private.each_byte(owner, address, count * size, |byte| *byte = bytes.next().unwrap_or(0));
        }
        Ok(())
    }

    /// Atomically replaces an element with what `update` makes of it, and gives what it was.
    pub fn update(&mut self, lane: usize, address: u64, size: usize, update: impl FnOnce(u64) -> u64) -> Outcome<u64> {
        aligned(Some(lane), address, size as u64)?;
        let region = self.locate(Some(lane), address, size, Deed::Atomic)?;
        if let Region::Private(_) = region {
            let mut old = 0;
            self.load(Some(lane), address, (1, size), |_, bits| old = bits)?;
            let new = update(old);
            return self.store(Some(lane), address, (1, size), |_| new).map(|()| old);
        }
        let (stamp, mut old) =
            (self.clock.stamp(self.pc, Some(lane), Deed::Atomic), smallvec::SmallVec::<[u8; 8]>::new());
        let mut is_written = !matches!(region, Region::Shared);
        self.each_byte(region, address, size, stamp, |_, cell, byte| {
            is_written |= cell.is_written();
            old.push(*byte);
            Ok(())
        })?;
        // A narrow atomic works on the word around it, whose other bytes may well be unwritten.
        if !is_written {
            return Err(self.complain(order::Clash::Unwritten, address, stamp));
        }
        self.put(region, address, size, stamp, update(word(&old)).to_le_bytes().into_iter())?;
        Ok(word(&old))
    }

    fn put(
        &mut self,
        region: Region,
        address: u64,
        length: usize,
        stamp: Stamp,
        mut bytes: impl Iterator<Item = u8>,
    ) -> Outcome {
        let has_content = matches!(region, Region::Buffer(..));
        if let Region::Buffer(number, _) = region {
            self.written[number] = true;
        }
        self.each_byte(region, address, length, stamp, |clock, cell, byte| {
            let old = std::mem::replace(byte, bytes.next().unwrap_or(0));
            cell.write(clock, stamp, old != *byte || !(has_content || cell.is_written()))
        })
    }

    #[inline]
    fn locate(&self, lane: Option<usize>, address: u64, length: usize, deed: Deed) -> Outcome<Region> {
        locate(self, address, length, deed).ok_or_else(|| self.out_of_bounds(lane, address, length, deed))
    }

    fn each_byte(
        &mut self,
        region: Region,
        address: u64,
        length: usize,
        stamp: Stamp,
        mut visit: impl FnMut(&Clock, &mut Cell, &mut u8) -> Result<(), order::Clash>,
    ) -> Outcome {
        self.clock.is_in_shared = matches!(region, Region::Shared);
        let (mut next, end) = (address, address + length as u64);
        while next < end {
            let (number, first) = (self.line(next)?, next as usize % LINE);
            let line = &mut self.lines[number];
            let bytes = line.cells[first..].iter_mut().zip(&mut line.data[first..]).take((end - next) as usize);
            for (cell, byte) in bytes {
                if let Err(clash) = visit(&self.clock, cell, byte) {
                    return Err(self.complain(clash, next, stamp));
                }
                next += 1;
            }
        }
        Ok(())
    }

    /// The number of the line that holds an address, which is made if it is new.
    fn line(&mut self, address: u64) -> Outcome<usize> {
        let key = address & !(LINE as u64 - 1);
        if let Some(&number) = self.line_numbers.get(&key) {
            return Ok(number);
        }
        self.lines
            .try_reserve(1)
            .and_then(|()| self.line_numbers.try_reserve(1))
            .map_err(|_| Fault::out_of_memory())?;
        let mut data = [GARBAGE as u8; LINE];
        if let Some((number, offset)) = addresses::buffer_at(key) {
            data.iter_mut().zip(&self.buffers[number].bytes[offset as usize..]).for_each(|(to, &from)| *to = from);
        }
        self.line_numbers.insert(key, self.lines.len());
        self.lines.push(Line { key, data, cells: [Cell::default(); LINE] });
        Ok(self.lines.len() - 1)
    }

    #[cold]
    fn complain(&self, clash: order::Clash, address: u64, stamp: Stamp) -> Box<Fault> {
        clash.fault(&self.describe(address), stamp)
    }
}

/// Fails unless an address is a multiple of `alignment`, a power of two.
#[inline]
pub(crate) fn aligned(lane: Option<usize>, address: u64, alignment: u64) -> Outcome {
    if address & (alignment - 1) == 0 {
        return Ok(());
    }
    let complaint =
        format_args!("needs an address that is a multiple of {alignment}, but is {} past one", address % alignment);
    Err(Fault::new(FailureKind::Illegal, lane, complaint))
}
