//! The size of a launch, and its limits.

/// How many threads run a kernel, and what they may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The subgroups of a block.
    pub subgroups: u32,
    /// The size of `gpu.dynamic_shared_memory`.
    pub dynamic_shared_bytes: usize,
    /// The most steps that one block may take. A step is an op on up to 32 elements.
    pub step_limit: u64,
    /// Whether a bank conflict in an `ldmatrix` or a `cp.async` is a fault.
    pub forbids_bank_conflicts: bool,
}

impl Launch {
    /// The step limit of a new launch.
    pub const STEP_LIMIT: u64 = 30_000_000;

    /// A launch with as much dynamic shared memory as any chip has.
    pub fn new(grid: [u32; 3], subgroups: u32) -> Self {
        Self {
            grid,
            subgroups,
            dynamic_shared_bytes: 227 << 10,
            step_limit: Self::STEP_LIMIT,
            forbids_bank_conflicts: false,
        }
    }

    /// How many blocks there are.
    pub fn blocks(&self) -> u64 {
        self.grid.iter().fold(1, |blocks, &size| blocks.saturating_mul(size.into()))
    }

    pub(crate) fn coordinates(&self, block: u64) -> [u64; 3] {
        let [x, y, _] = self.grid.map(u64::from);
        [block % x, block / x % y, block / x / y]
    }
}
