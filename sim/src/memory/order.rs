//! Which accesses of one block are ordered, and what each byte remembers to find those that are not.

use crate::failure::{FailureKind, Fault, Other};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum AccessKind {
    #[default]
    Read,
    Write,
    Atomic,
    /// An asynchronous copy has started, and has not been waited for.
    Copy,
}

impl AccessKind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write | Self::Copy => "writes",
            Self::Atomic => "updates",
        }
    }
}

const WHOLE_SUBGROUP: u8 = u8::MAX;

/// One access. Time 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Access {
    time: u64,
    pub pc: u32,
    pub subgroup: u16,
    lane: u8,
    pub kind: AccessKind,
}

impl Access {
    pub fn exists(self) -> bool {
        self.time != 0
    }

    pub fn lane(self) -> Option<usize> {
        (self.lane != WHOLE_SUBGROUP).then_some(self.lane.into())
    }

    pub fn as_other(self, block: Option<u64>) -> Other {
        let action = match self.kind {
            AccessKind::Read => "reads it",
            AccessKind::Write => "writes it",
            AccessKind::Atomic => "updates it",
            AccessKind::Copy => "starts to copy to it",
        };
        Other { pc: self.pc, block, subgroup: self.subgroup.into(), lane: self.lane(), action }
    }
}

/// The memory that a barrier or a fence orders.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spaces {
    pub global: bool,
    pub shared: bool,
}

impl Spaces {
    pub const ALL: Self = Self { global: true, shared: true };

    /// Notes a time for those of global and shared memory that are among these.
    fn mark(self, times: &mut [u64; 2], now: u64) {
        for (time, is_ordered) in times.iter_mut().zip([self.global, self.shared]) {
            *time = if is_ordered { now } else { *time };
        }
    }
}

/// When the block, and each subgroup, last came together. Barriers and fences have a time for global and for shared memory.
pub(super) struct Clock {
    pub subgroup: usize,
    /// Whether the access at hand is of shared memory.
    pub is_in_shared: bool,
    /// Whether the accesses of a subgroup are always in order.
    pub is_in_step: bool,
    now: u64,
    barrier: [u64; 2],
    fences: Vec<[u64; 2]>,
    meetings: Vec<u64>,
}

impl Clock {
    pub fn new(subgroups: usize, is_in_step: bool) -> Self {
        Self {
            subgroup: 0,
            is_in_shared: false,
            is_in_step,
            now: 1,
            barrier: [1; 2],
            fences: vec![[0; 2]; subgroups],
            meetings: vec![0; subgroups],
        }
    }

    pub fn barrier(&mut self, spaces: Spaces) {
        self.now += 1;
        spaces.mark(&mut self.barrier, self.now);
    }

    pub fn fence(&mut self, spaces: Spaces) {
        self.meet();
        spaces.mark(&mut self.fences[self.subgroup], self.now);
    }

    pub fn meet(&mut self) {
        self.now += 1;
        self.meetings[self.subgroup] = self.now;
    }

    pub fn access(&self, pc: u32, lane: Option<usize>, kind: AccessKind) -> Access {
        let lane = lane.map_or(WHOLE_SUBGROUP, |lane| lane as u8);
        Access { time: self.now, pc, subgroup: self.subgroup as u16, lane, kind }
    }

    #[inline]
    fn orders(&self, earlier: Access, later: Access) -> bool {
        let space = usize::from(self.is_in_shared);
        let within_subgroup = || {
            let since = match earlier.kind {
                AccessKind::Read => self.meetings[self.subgroup],
                _ => self.fences[self.subgroup][space],
            };
            earlier.lane == later.lane || self.is_in_step || earlier.time < since
        };
        earlier.time < self.barrier[space] || earlier.subgroup == later.subgroup && within_subgroup()
    }
}

/// Why a byte may not be accessed.
pub(super) enum Conflict {
    Unwritten,
    With(Access),
}

impl Conflict {
    pub fn fault(self, place: &str, access: Access) -> Box<Fault> {
        let lane = access.lane();
        let verb = access.kind.verb();
        let Self::With(other) = self else {
            let complaint = format_args!("{verb} shared memory that nothing has written: {place}");
            return Fault::new(FailureKind::Unwritten, lane, complaint)
                .help("write it first; if another subgroup does, put a `gpu.barrier` between");
        };
        let help = match other.kind {
            AccessKind::Copy => "commit the copy and wait for its group first",
            _ if other.subgroup == access.subgroup => {
                "put a fence among the lanes, or a `gpu.barrier`, between the two"
            }
            _ => "put a `gpu.barrier` between the two",
        };
        Fault::new(FailureKind::Race, lane, format_args!("{verb} {place} in a race"))
            .with(other.as_other(None))
            .help(help)
    }
}

/// What one byte remembers.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    /// The last access that changed it.
    pub change: Access,
    /// Accesses that a change must come after. Subgroups run in turn, so two that are not ordered stand for all.
    pub uses: [Access; 2],
    /// Whether the block read it before any write of its own.
    pub is_input: bool,
}

impl History {
    pub fn is_written(&self) -> bool {
        self.change.exists()
    }

    #[inline]
    fn note_use(&mut self, clock: &Clock, access: Access) {
        self.uses[usize::from(!clock.orders(self.uses[0], access))] = access;
    }

    #[inline]
    pub fn read(&mut self, clock: &Clock, access: Access, must_be_written: bool) -> Result<(), Conflict> {
        if self.change.kind == AccessKind::Copy || !clock.orders(self.change, access) {
            return Err(Conflict::With(self.change));
        }
        if self.change.kind == AccessKind::Atomic
            && let Some(&other) =
                self.uses.iter().find(|other| other.kind == AccessKind::Atomic && !clock.orders(**other, access))
        {
            return Err(Conflict::With(other));
        }
        if !self.is_written() {
            if must_be_written {
                return Err(Conflict::Unwritten);
            }
            self.is_input |= self.uses[0].kind != AccessKind::Write;
        }
        self.note_use(clock, access);
        Ok(())
    }

    /// A write that leaves the byte as it is races only with a later change.
    #[inline]
    pub fn write(&mut self, clock: &Clock, access: Access, changes: bool) -> Result<(), Conflict> {
        if self.change.kind == AccessKind::Copy {
            return Err(Conflict::With(self.change));
        }
        if changes {
            let both_atomic = |other: Access| other.kind == AccessKind::Atomic && access.kind == AccessKind::Atomic;
            let mut earlier = [self.change, self.uses[0], self.uses[1]].into_iter();
            if let Some(other) = earlier.find(|&other| !clock.orders(other, access) && !both_atomic(other)) {
                return Err(Conflict::With(other));
            }
            self.change = access;
        }
        if !changes || access.kind == AccessKind::Atomic {
            self.note_use(clock, access);
        }
        Ok(())
    }
}
