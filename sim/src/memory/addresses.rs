//! Where buffers and variables lie.
//!
//! Each is alone in the middle of a wide window, so an address names its owner, also when it is out of bounds. Shared
//! variables lie below 2^32. A variable is as aligned as it is declared, and no more.

use laneflow_ir::Loc;

use super::order::AccessKind;
use crate::failure::{FailureKind, Fault, Outcome};
use crate::{Failure, fallible};

const BUFFER_WINDOW: u32 = 48;
const BUFFER_START: u64 = 1 << (BUFFER_WINDOW - 1);
const PRIVATE_START: u64 = 1 << 40;
const VARIABLE_WINDOW: u32 = 22;

/// Recording the reads of a buffer up to this size costs less than a second start.
const ALWAYS_WATCHED: usize = 16 << 10;

/// The memory of an argument, or of several that overlap.
pub(crate) struct Buffer {
    pub name: String,
    pub loc: Loc,
    pub bytes: Vec<u8>,
    /// The first byte that may be accessed. Those before it skew the buffer.
    pub start: usize,
    /// Whether reads are recorded.
    pub is_watched: bool,
    pub is_written: bool,
    /// Whether it was read with no record.
    pub has_unrecorded_reads: bool,
}

impl Buffer {
    pub fn new(name: String, loc: Loc, bytes: Vec<u8>, start: usize) -> Self {
        let is_watched = bytes.len() <= ALWAYS_WATCHED;
        Self { name, loc, bytes, start, is_watched, is_written: false, has_unrecorded_reads: false }
    }

    /// A buffer in the same place, which nothing has accessed.
    pub fn holding(&self, bytes: Vec<u8>) -> Self {
        Self::new(self.name.clone(), self.loc, bytes, self.start)
    }

    pub fn copy(&self) -> Result<Self, Failure> {
        let bytes = fallible::copy(&self.bytes).map_err(|_| Failure::out_of_memory(self.loc, self.bytes.len()))?;
        Ok(self.holding(bytes))
    }

    pub fn address(number: usize) -> u64 {
        ((number as u64 + 1) << BUFFER_WINDOW) + BUFFER_START
    }

    /// Whether a race may have gone unseen.
    pub fn needs_watching(&self) -> bool {
        self.is_written && self.has_unrecorded_reads
    }
}

/// Memory that a kernel declares.
pub(crate) struct Variable {
    pub name: String,
    /// `None` for the shared memory whose size the launch gives.
    pub bytes: Option<usize>,
    pub alignment: u64,
}

impl Variable {
    pub const MOST_BYTES: usize = 1 << (VARIABLE_WINDOW - 2);

    /// Its distance from the start of its kind of memory.
    fn offset(&self, number: usize) -> u64 {
        ((number as u64 + 1) << VARIABLE_WINDOW) + (1 << (VARIABLE_WINDOW - 1)) + self.alignment
    }
}

/// All the memory that a kernel declares.
#[derive(Default)]
pub(crate) struct Variables {
    shared: Vec<Variable>,
    private: Vec<Variable>,
}

impl Variables {
    pub const MOST_SHARED: usize = (1 << (32 - VARIABLE_WINDOW)) - 1;
    const MOST_PRIVATE: usize = 1 << 24;

    /// The address of a new variable. `None` if there is no room for it.
    pub fn add(&mut self, variable: Variable, is_shared: bool) -> Option<u64> {
        let (all, start, most) = match is_shared {
            true => (&mut self.shared, 0, Self::MOST_SHARED),
            false => (&mut self.private, PRIVATE_START, Self::MOST_PRIVATE),
        };
        let address = start + variable.offset(all.len());
        (all.len() < most && variable.bytes <= Some(Variable::MOST_BYTES)).then(|| all.push(variable))?;
        Some(address)
    }

    /// The variable whose window holds an address, and the distance from its start.
    fn at(&self, address: u64) -> Option<(&Variable, Region, i64)> {
        let is_private = address >= PRIVATE_START;
        let (all, offset) = if is_private { (&self.private, address - PRIVATE_START) } else { (&self.shared, address) };
        let number = ((offset >> VARIABLE_WINDOW) as usize).checked_sub(1)?;
        let variable = all.get(number)?;
        let region = if is_private { Region::Private(number) } else { Region::Shared };
        Some((variable, region, offset.wrapping_sub(variable.offset(number)) as i64))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Region {
    /// Its number, and the offset in it.
    Buffer(usize, usize),
    Shared,
    /// The number of the variable.
    Private(usize),
}

/// The memory that an instruction reaches, where it does not reach all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
}

impl Space {
    /// Fails unless an address lies in it.
    #[inline]
    pub fn check(self, lane: Option<usize>, address: u64) -> Outcome {
        let complaint = match self {
            Self::Global if address >> BUFFER_WINDOW == 0 => "needs an address in global memory",
            Self::Shared if address >= PRIVATE_START => "needs an address in shared memory",
            _ => return Ok(()),
        };
        Err(Fault::new(FailureKind::Illegal, lane, complaint))
    }
}

/// The number of the buffer whose window holds an address, and the distance from its start.
#[inline]
pub(super) fn buffer_at(address: u64) -> Option<(usize, i64)> {
    let number = ((address >> BUFFER_WINDOW) as usize).checked_sub(1)?;
    Some((number, address.wrapping_sub(Buffer::address(number)) as i64))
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

/// All the memory of one block, by address.
pub(super) struct AddressMap<'a> {
    pub buffers: &'a [Buffer],
    pub variables: &'a Variables,
    /// The size of the shared memory that the launch gives.
    pub dynamic_bytes: usize,
}

impl AddressMap<'_> {
    /// The memory that holds all of an access.
    #[inline]
    pub fn locate(&self, lane: Option<usize>, address: u64, length: usize, kind: AccessKind) -> Outcome<Region> {
        self.region(address, length, kind).ok_or_else(|| self.out_of_bounds(lane, address, length, kind))
    }

    #[inline]
    fn region(&self, address: u64, length: usize, kind: AccessKind) -> Option<Region> {
        // A narrow atomic works on the aligned word around it, and allocations are whole words.
        let unit = if kind == AccessKind::Atomic { 4 } else { 1 };
        let within = |offset: i64, start: usize, end: usize| {
            let offset = usize::try_from(offset).ok()?;
            (start / unit * unit <= offset && offset + length <= end.next_multiple_of(unit)).then_some(offset)
        };
        if let Some((number, offset)) = buffer_at(address) {
            let buffer = self.buffers.get(number)?;
            return Some(Region::Buffer(number, within(offset, buffer.start, buffer.bytes.len())?));
        }
        let (variable, region, offset) = self.variables.at(address)?;
        within(offset, 0, variable.bytes.unwrap_or(self.dynamic_bytes)).map(|_| region)
    }

    /// The name and size of what owns an address, and the distance from its start.
    fn owner(&self, address: u64) -> Option<(&str, i64, usize)> {
        if let Some((number, offset)) = buffer_at(address) {
            let Buffer { name, bytes, start, .. } = self.buffers.get(number)?;
            return Some((name, offset - *start as i64, bytes.len() - start));
        }
        let (variable, _, offset) = self.variables.at(address)?;
        Some((&variable.name, offset, variable.bytes.unwrap_or(self.dynamic_bytes)))
    }

    pub fn describe(&self, address: u64) -> String {
        self.owner(address)
            .map_or(format!("address {address:#x}"), |(name, offset, _)| format!("byte {offset} of {name}"))
    }

    #[cold]
    fn out_of_bounds(&self, lane: Option<usize>, address: u64, length: usize, kind: AccessKind) -> Box<Fault> {
        let place = match self.owner(address) {
            Some((name, offset, size)) => {
                format!("bytes {offset}..{} of {name}, which has {size}", offset + length as i64)
            }
            None => format!("address {address:#x}, which is in no buffer"),
        };
        Fault::new(FailureKind::OutOfBounds, lane, format_args!("{} out of bounds: {place}", kind.verb()))
    }
}
