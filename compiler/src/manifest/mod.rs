//! What a host needs to know to launch the kernels of an artifact.

mod condition;
mod role;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use self::condition::{BrokenCondition, Condition, Expression, Operation, Passed};
pub use self::role::Role;
pub(crate) use condition::admit;

/// The kernels of an artifact.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// [`Self::VERSION`] when it was written. Reading any other fails.
    #[serde(deserialize_with = "known_version")]
    pub version: u32,
    /// The chip's name.
    pub target: String,
    /// The kernels, in the order of the source.
    pub kernels: Vec<Kernel>,
}

impl Manifest {
    /// Goes up when a field changes its meaning or goes away, and not when one is added.
    pub const VERSION: u32 = 1;
}

fn known_version<'a, D: Deserializer<'a>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        Manifest::VERSION => Ok(Manifest::VERSION),
        other => Err(de::Error::custom(format!("this Laneflow reads version {}, not {other}", Manifest::VERSION))),
    }
}

/// One entry point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol in the artifact.
    pub name: String,
    /// The parameters of the source. A launch passes the arguments of each in turn.
    pub parameters: Vec<Parameter>,
    /// The lanes of a subgroup. A block is (subgroups x lanes, 1, 1).
    pub lanes: u32,
    /// The only block size that the kernel may be launched with, if there is one.
    pub block_size: Option<[u32; 3]>,
    /// All the shared memory that the kernel uses.
    pub shared_memory_bytes: u64,
    /// How much of that a launch must ask for. The kernel declares the rest.
    pub dynamic_shared_memory_bytes: u64,
    /// Whether Intel's driver should build the kernel with `-ze-opt-large-register-file`, lest its tiles spill.
    pub large_register_file: bool,
    /// What the arguments must keep to. There is nothing, unless it was compiled with
    /// [`assume_aligned`](crate::Options::assume_aligned).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<Condition>,
}

impl Kernel {
    /// Checks a launch against what the kernel [assumes](Self::assumes). `argument` gives each value that is passed.
    pub fn admits(&self, argument: impl Fn(Passed) -> Option<i64>) -> Result<(), BrokenCondition> {
        let name = |position: usize| self.parameters.get(position)?.name.clone();
        admit(&self.name, &self.assumes, &name, &argument)
    }
}

/// A parameter of a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source, without the `%`, if it has one.
    pub name: Option<String>,
    /// Its MLIR type.
    #[serde(rename = "type")]
    pub ty: String,
    /// What a launch passes for it.
    pub arguments: Vec<Argument>,
}

/// One value that a launch passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// What it is of its parameter.
    pub role: Role,
    /// `ptr` for a 64-bit address, and otherwise an MLIR type such as `i64` or `f32`.
    #[serde(rename = "type")]
    pub ty: String,
}
