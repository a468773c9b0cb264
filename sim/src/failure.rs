//! Why a kernel did not run to its end.

use std::fmt::{self, Display};

use laneflow_ir::{Diagnostic, ErrorKind, Loc, OpRef};

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// The arguments or the launch do not suit the kernel.
    Launch,
    /// The kernel holds something that the simulator does not have. It may well be right.
    Unsupported,
    /// An access outside its buffer, or a position outside its vector.
    OutOfBounds,
    /// A read of shared memory that nothing has written.
    Unwritten,
    /// Two accesses of the same memory that nothing orders, one of which changes it.
    Race,
    /// A barrier or collective that only some reach, or whose operands differ between lanes.
    Divergence,
    /// An integer division by zero, or of the least integer by -1.
    Division,
    /// A block took more steps than its launch allows.
    StepLimit,
    /// A misaligned access, a failed assertion, a promise about memory that does not hold, or another broken rule of an instruction.
    Illegal,
    /// Shared memory would serve an instruction in more turns than it must, and the launch forbids that.
    BankConflict,
    /// This machine has too little memory for the launch.
    OutOfMemory,
}

/// Why a kernel did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// The op at fault, with the block, subgroup and lane that ran it.
    pub diagnostic: Diagnostic,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, diagnostic: Diagnostic) -> Self {
        let error_kind = match kind {
            FailureKind::Launch => ErrorKind::Usage,
            FailureKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Execution,
        };
        Self { kind, diagnostic: diagnostic.with_kind(error_kind) }
    }

    pub(crate) fn launch(loc: Loc, message: impl Display) -> Self {
        Self::new(FailureKind::Launch, Diagnostic::error(loc, message.to_string()))
    }

    pub(crate) fn illegal(loc: Loc, message: impl Display) -> Self {
        Self::new(FailureKind::Illegal, Diagnostic::error(loc, message.to_string()))
    }

    pub(crate) fn out_of_memory(loc: Loc, bytes: usize) -> Self {
        let message = format!("out of memory: cannot allocate {bytes} bytes for this");
        Self::new(FailureKind::OutOfMemory, Diagnostic::error(loc, message))
    }

    pub(crate) fn unsupported(op: OpRef<'_>, why: impl Display) -> Self {
        Self::new(FailureKind::Unsupported, op.error(format_args!("cannot be simulated: {why}")))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), ..self }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Failure {}

/// A failure of an instruction, which does not know where it runs.
#[derive(Debug)]
pub(crate) struct Fault {
    pub kind: FailureKind,
    /// What follows the op's name.
    pub complaint: String,
    pub lane: Option<usize>,
    pub other: Option<Other>,
    pub help: Option<&'static str>,
}

/// Another instruction that has a part in a fault.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Other {
    pub pc: u32,
    pub block: Option<u64>,
    pub subgroup: usize,
    pub lane: Option<usize>,
    /// What it does there, such as `reads it`.
    pub action: &'static str,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    pub fn new(kind: FailureKind, lane: Option<usize>, complaint: impl Display) -> Box<Self> {
        Box::new(Self { kind, complaint: complaint.to_string(), lane, other: None, help: None })
    }

    #[cold]
    pub fn out_of_memory() -> Box<Self> {
        Self::new(FailureKind::OutOfMemory, None, "runs the simulator out of memory").help("try a smaller launch")
    }

    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane);
        self
    }

    pub fn with(mut self: Box<Self>, other: Other) -> Box<Self> {
        self.other = Some(other);
        self
    }

    pub fn help(mut self: Box<Self>, help: &'static str) -> Box<Self> {
        self.help = Some(help);
        self
    }
}

/// A fault, with the instruction and the subgroup that met it.
#[derive(Debug)]
pub(crate) struct Stop {
    pub fault: Box<Fault>,
    pub pc: u32,
    pub subgroup: usize,
}

impl Stop {
    /// It is told at the kernel's first instruction, since no other is to blame.
    pub fn out_of_memory() -> Self {
        Self { fault: Fault::out_of_memory(), pc: 0, subgroup: 0 }
    }
}
