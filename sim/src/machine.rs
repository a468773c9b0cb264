//! Decoded code, and the state that it works on.

use std::ops::Range;

use laneflow_ir::Loc;
use rustc_hash::FxHashMap;

use crate::Launch;
use crate::failure::{FailureKind, Fault, Outcome};
use crate::memory::{Memory, Spaces, Variables};

/// Consecutive registers. A register has a 64-bit word for each lane, which holds one zero-extended element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slots {
    /// The first word.
    pub start: usize,
    pub count: usize,
    pub lanes: usize,
}

impl Slots {
    /// The word of one lane in one register.
    #[inline]
    pub fn at(self, register: usize, lane: usize) -> usize {
        self.start + register * self.lanes + lane
    }

    #[inline]
    pub fn words(self) -> Range<usize> {
        self.start..self.at(self.count, 0)
    }

    pub fn part(self, first: usize, count: usize) -> Self {
        Self { start: self.at(first, 0), count, ..self }
    }

    pub fn one(self, register: usize) -> Self {
        self.part(register, 1)
    }

    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        (0..self.count).map(move |register| self.one(register))
    }
}

pub(crate) type Run = Box<dyn Fn(&mut Machine<'_>) -> Outcome + Send + Sync>;

pub(crate) enum Action {
    Run(Run),
    Jump(usize),
    /// Jumps in the lanes where the condition is false.
    Unless(Slots, usize),
    /// Jumps by the operand, or else to the last.
    Switch(Slots, FxHashMap<u64, usize>, usize),
    /// Calls the function with this number.
    Call(usize),
    Return,
    /// Waits for the block, and orders its accesses of some memory.
    Barrier(Spaces),
}

/// The op that an instruction is part of.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub name: &'static str,
    pub loc: Loc,
}

pub(crate) struct Instruction {
    pub action: Action,
    /// The steps that it counts as.
    pub cost: u64,
    pub origin: Origin,
}

/// Who runs one copy of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    /// A workgroup of this many subgroups. Where it tells them apart, each is a lane of the registers.
    Workgroup(u32),
    Subgroup,
    Lane,
}

/// A kernel and the functions that it calls. Lanes that part meet again at the first instruction that all reach, so a
/// loop comes before what follows it.
pub(crate) struct Program {
    pub code: Vec<Instruction>,
    /// Where each function starts. The kernel is the first.
    pub entries: Vec<usize>,
    /// The registers at the start, which hold the constants.
    pub image: Vec<u64>,
    pub parameters: Vec<Slots>,
    pub variables: Variables,
    /// The instructions of each call of a builtin or an intrinsic, and its name.
    pub builtins: Vec<(Range<usize>, String)>,
    /// The threads of a block along each axis, if the kernel states them.
    pub block_size: Option<[u32; 3]>,
    pub runner: Runner,
    /// The words of a register.
    pub width: usize,
    /// Whether it is written on whole tiles, so that the accesses of a subgroup are in order with no fence.
    pub is_tile_code: bool,
    pub has_atomics: bool,
}

/// A bit for each lane.
pub(crate) type Mask = u64;

pub(crate) const MOST_LANES: usize = Mask::BITS as usize;

/// The lanes in a mask.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub Mask);

impl Lanes {
    pub fn all(count: usize) -> Mask {
        Mask::MAX >> (MOST_LANES - count)
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

/// A block, as the subgroup that is running sees it.
pub(crate) struct Machine<'a> {
    pub regs: Vec<u64>,
    /// The lanes that are running.
    pub active: Mask,
    /// Every lane.
    pub full: Mask,
    pub subgroup: usize,
    pub block: [u64; 3],
    pub launch: &'a Launch,
    pub memory: Memory<'a>,
    /// Room that an instruction may use while it runs.
    pub scratch: Vec<u64>,
    /// What the block has printed.
    pub printed: String,
}

impl Machine<'_> {
    #[inline]
    pub fn lanes(&self) -> Lanes {
        Lanes(self.active)
    }

    pub fn first_lane(&self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// Copies registers in the lanes that are running.
    #[inline]
    pub fn copy(&mut self, from: Slots, to: Slots) {
        if self.active == self.full {
            return self.regs.copy_within(from.words(), to.start);
        }
        for register in 0..from.count {
            for lane in self.lanes() {
                self.regs[to.at(register, lane)] = self.regs[from.at(register, lane)];
            }
        }
    }

    /// Fails unless the lanes of a mask are running.
    pub fn require(&self, members: Mask) -> Outcome {
        let Some(absent) = Lanes(members & !self.active).next() else { return Ok(()) };
        let complaint = format_args!("needs its lanes to run it together, but lane {absent} does not reach it");
        Err(Fault::new(FailureKind::Divergence, Some(self.first_lane()), complaint))
    }

    /// Starts a collective of the lanes of a mask.
    pub fn meet_among(&mut self, members: Mask) -> Outcome {
        self.require(members)?;
        self.memory.lanes_meet();
        Ok(())
    }

    /// Starts a collective of all lanes.
    pub fn meet(&mut self) -> Outcome {
        self.meet_among(self.full)
    }

    /// The word that all running lanes must have in a register.
    pub fn uniform(&self, register: Slots) -> Outcome<u64> {
        let first = self.regs[register.at(0, self.first_lane())];
        match self.lanes().find(|&lane| self.regs[register.at(0, lane)] != first) {
            None => Ok(first),
            lane => Err(Fault::new(FailureKind::Divergence, lane, "needs the same address and offsets in every lane")),
        }
    }
}
