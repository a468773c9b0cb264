//! Where buffers and variables lie.
//!
//! Each is alone in the middle of a wide window, so an address names its owner, also when it is out of bounds. Variables
//! lie below 2^32. Each start is as aligned as the kernel may assume, and no more.

use super::{Deed, LINE, Memory};
use crate::failure::{FailureKind, Fault};

const BUFFER_WINDOW: u32 = 48;
const BUFFER_START: u64 = (1 << (BUFFER_WINDOW - 1)) + LINE as u64;
const VARIABLE_WINDOW: u32 = 22;

/// Recording the reads of a buffer up to this size costs less than a second start.
const ALWAYS_WATCHED: usize = 16 << 10;

/// The memory of an argument.
#[derive(Clone)]
pub(crate) struct Buffer {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether reads are recorded.
    pub is_watched: bool,
    pub is_written: bool,
    /// Whether it was read with no record.
    pub is_skimmed: bool,
}

impl Buffer {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Self { name, is_watched: bytes.len() <= ALWAYS_WATCHED, bytes, is_written: false, is_skimmed: false }
    }

    pub fn address(number: usize) -> u64 {
        ((number as u64 + 1) << BUFFER_WINDOW) + BUFFER_START
    }

    /// Whether a race may have gone unseen.
    pub fn needs_watching(&self) -> bool {
        self.is_written && self.is_skimmed
    }
}

/// Memory that a kernel declares.
pub(crate) struct Variable {
    pub name: String,
    /// `None` for the shared memory whose size the launch gives.
    pub bytes: Option<usize>,
    pub alignment: u64,
    pub is_shared: bool,
}

impl Variable {
    pub const MOST: usize = (1 << (32 - VARIABLE_WINDOW)) - 1;
    pub const MOST_BYTES: usize = 1 << (VARIABLE_WINDOW - 2);

    pub fn address(&self, number: usize) -> u64 {
        ((number as u64 + 1) << VARIABLE_WINDOW) + (1 << (VARIABLE_WINDOW - 1)) + self.alignment
    }
}

#[derive(Clone, Copy)]
pub(super) enum Region {
    /// Its number, and the offset in it.
    Buffer(usize, usize),
    Shared,
    Private,
}

/// The number of the buffer whose window holds an address, and the distance from its start.
#[inline]
pub(super) fn buffer_at(address: u64) -> Option<(usize, i64)> {
    let number = ((address >> BUFFER_WINDOW) as usize).checked_sub(1)?;
    Some((number, address.wrapping_sub(Buffer::address(number)) as i64))
}

/// A key for one thread's copy of a private address, which is no other address.
pub(super) fn private_key(address: u64, thread: u64) -> u64 {
    address | (thread + 1) << 32
}

/// The memory that holds all of an access.
#[inline]
pub(super) fn locate(memory: &Memory<'_>, address: u64, length: usize, deed: Deed) -> Option<Region> {
    // A narrow atomic works on the aligned word around it, and allocations are whole words.
    let within = |offset: i64, size: usize| {
        let size = if deed == Deed::Atomic { size.next_multiple_of(4) } else { size };
        usize::try_from(offset).ok().filter(|offset| offset + length <= size)
    };
    if let Some((number, offset)) = buffer_at(address) {
        return Some(Region::Buffer(number, within(offset, memory.buffers.get(number)?.bytes.len())?));
    }
    let (variable, offset, size) = memory.variable_at(address)?;
    within(offset, size).map(|_| if variable.is_shared { Region::Shared } else { Region::Private })
}

impl Memory<'_> {
    fn variable_at(&self, address: u64) -> Option<(&Variable, i64, usize)> {
        let number = ((address >> VARIABLE_WINDOW) as usize).checked_sub(1)?;
        let variable = self.variables.get(number)?;
        let offset = address.wrapping_sub(variable.address(number)) as i64;
        Some((variable, offset, variable.bytes.unwrap_or(self.dynamic_bytes)))
    }

    /// The name and size of what owns an address, and the distance from its start.
    fn owner(&self, address: u64) -> Option<(&str, i64, usize)> {
        match buffer_at(address) {
            Some((number, offset)) => {
                self.buffers.get(number).map(|buffer| (&*buffer.name, offset, buffer.bytes.len()))
            }
            None => self.variable_at(address).map(|(variable, offset, size)| (&*variable.name, offset, size)),
        }
    }

    pub(super) fn describe(&self, address: u64) -> String {
        self.owner(address)
            .map_or(format!("address {address:#x}"), |(name, offset, _)| format!("byte {offset} of {name}"))
    }

    #[cold]
    pub(super) fn out_of_bounds(&self, lane: Option<usize>, address: u64, length: usize, deed: Deed) -> Box<Fault> {
        let place = match self.owner(address) {
            Some((name, offset, size)) => {
                format!("bytes {offset}..{} of {name}, which has {size}", offset + length as i64)
            }
            None => format!("address {address:#x}, which is in no buffer"),
        };
        Fault::new(FailureKind::OutOfBounds, lane, format_args!("{} out of bounds: {place}", deed.verb()))
    }
}
