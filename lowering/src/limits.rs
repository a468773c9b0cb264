//! What a chip can launch.

/// The most that a kernel can have, beside the threads and the shared memory that distribution [asks for](laneflow_xegpu::Target).
///
/// State what differs from [`Limits::OPENCL`], since more fields may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The threads along each axis of a block, if that is not all of them.
    pub block: Option<[u32; 3]>,
    /// The blocks along each axis of a grid, if there is a limit.
    pub grid: Option<[u32; 3]>,
    /// The values that a launch passes, if there is a limit.
    pub parameters: Option<u64>,
    /// The bytes of those values.
    pub parameter_bytes: u64,
    /// The bytes of shared memory that a kernel can declare, if not all. Each launch must ask for the rest.
    pub static_shared_bytes: Option<u64>,
    /// The bytes of a thread's private memory, along a chain of calls, if there is a limit.
    pub private_bytes: Option<u64>,
}

impl Limits {
    /// The 1 KiB of parameters that OpenCL promises of every full device, and as many of them as SPIR-V allows.
    pub const OPENCL: Self = Self {
        block: None,
        grid: None,
        parameters: Some(crate::spirv::MOST_PARAMETERS as u64),
        parameter_bytes: 1 << 10,
        static_shared_bytes: None,
        private_bytes: None,
    };
}
