//! Which parts of memory an op accesses, so that a write in one part does not hold back a read of another.

use crate::dialects::llvm::{self, Behaviour, MemoryLocation};
use crate::row::{Effects, Memory};
use crate::{OpRef, Value};

bitflags::bitflags! {
    /// A set of parts of memory that do not overlap.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Footprint: u8 {
        /// What a pointer can reach, which includes what arguments point to and C's `errno`.
        const ADDRESSABLE = 1;
        /// [`MemoryLocation::Inaccessible`]
        const INACCESSIBLE = 2;
        /// [`MemoryLocation::Target0`]
        const TARGET0 = 4;
        /// [`MemoryLocation::Target1`]
        const TARGET1 = 8;
    }
}

impl OpRef<'_> {
    /// The memory that the op itself may read.
    pub fn reads(self) -> Footprint {
        self.footprint(Effects::READ)
    }

    /// The memory that the op itself may write or free. An op that waits for other lanes writes all of it.
    pub fn writes(self) -> Footprint {
        self.footprint(Effects::WRITE | Effects::FREE)
    }

    /// The memref, pointer or descriptor that the op accesses memory through, if its row says that there is only one.
    pub fn accessed_through(self) -> Option<Value> {
        let Memory::Through(operand) = self.def().memory else { return None };
        if let &[only] = self.group(operand) { Some(only) } else { None }
    }

    fn footprint(self, access: Effects) -> Footprint {
        use MemoryLocation::*;
        if !self.own_effects().intersects(access) {
            return Footprint::empty();
        }
        let Some(call) = Behaviour::of_call(self).filter(|call| !call.is_convergent) else {
            let is_ordered = self.is_set(llvm::Load::is_volatile) || self.is_set(llvm::Load::ordering);
            let is_plain = matches!(self.def().memory, Memory::Addressable | Memory::Through(_)) && !is_ordered;
            return if is_plain { Footprint::ADDRESSABLE } else { Footprint::all() };
        };
        let part = |location| match location {
            Other | Argument | Errno => Footprint::ADDRESSABLE,
            Inaccessible => Footprint::INACCESSIBLE,
            Target0 => Footprint::TARGET0,
            Target1 => Footprint::TARGET1,
        };
        MemoryLocation::ALL.iter().copied().filter(|&at| call.memory.at(at).intersects(access)).map(part).collect()
    }
}
