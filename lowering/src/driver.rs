//! Running an artifact on a GPU.
//!
//! A [`Driver`] opens a [`Card`], which loads a [`Program`], whose kernels are launched with copies of their buffers.
//! That is all that `run` and `check` need of a vendor's runtime.

use laneflow_ir::{OpRef, Result};

use crate::target::Target;

/// A vendor's runtime.
pub trait Driver: Sync {
    /// The name that `--device` takes.
    fn name(&self) -> &'static str;

    /// A chip whose code every card runs. A program is in its first [form](Target::forms), and a launch has its lanes
    /// and its limits.
    fn oldest_target(&self) -> &'static dyn Target;

    /// Whether a card may round this op otherwise than the simulator does, as a matrix instruction may.
    fn rounds_otherwise(&self, op: OpRef<'_>) -> bool {
        let _ = op;
        false
    }

    /// The first GPU.
    fn open(&self) -> Result<Box<dyn Card>>;
}

/// A GPU that is open on this thread.
pub trait Card {
    /// What its maker calls it.
    fn name(&self) -> &str;

    /// The chip to compile for, if none is asked for.
    fn target(&self) -> Result<&'static dyn Target>;

    /// The most shared memory that a block can have, in bytes.
    fn shared_bytes(&self) -> u64;

    /// Makes an artifact ready to launch.
    fn load(&self, artifact: Artifact<'_>) -> Result<Box<dyn Program + '_>>;
}

/// Compiled code.
#[derive(Clone, Copy, Debug)]
pub struct Artifact<'a> {
    /// What errors call it.
    pub name: &'a str,
    /// The chip that its manifest names.
    pub chip: &'a str,
    /// The code.
    pub bytes: &'a [u8],
}

/// An artifact on a card.
pub trait Program {
    /// What the artifact declares of a kernel; `None` if it has none of that name.
    fn entry(&self, kernel: &str) -> Option<&Entry>;

    /// Runs a kernel to its end, and gives each buffer as it leaves it.
    fn launch(&self, launch: &Launch<'_>) -> Result<Vec<Vec<u8>>, LaunchError>;
}

/// A kernel as its artifact declares it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Where its name stands in the artifact, if that is text.
    pub offset: usize,
    /// The bytes of each parameter; `None` for one that is no number or array of numbers.
    pub sizes: Vec<Option<usize>>,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// The shared memory beyond what the kernel declares.
    pub dynamic_shared_bytes: u32,
    /// The memory to copy to the card.
    pub buffers: &'a [&'a [u8]],
    /// One for each parameter of the [`Entry`].
    pub arguments: &'a [Word],
}

/// A value that a launch passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A number, in as many of the low bytes as its parameter has.
    Bits(u64),
    /// An address on the card.
    Address {
        /// The position of one of the launch's buffers.
        buffer: usize,
        /// How many bytes after its start.
        offset: u64,
    },
}

/// Why a launch did not run to its end, in the driver's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LaunchError {
    /// The buffer at this position could not be copied to the card.
    Copy(usize, String),
    /// The kernel did not start.
    Refused(String),
    /// It started, and went wrong.
    Fault(String),
}
