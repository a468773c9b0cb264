//! Modules of any size, each with the passes that it is a test of. A name and a size always give the same text.

mod calls;
mod indexing;
mod kernels;
mod located;
mod stencils;
mod writer;

use writer::Writer;

/// One kind of module.
pub struct Workload {
    /// What the benchmarks call it.
    pub name: &'static str,
    /// The flags for `laneflow opt` and `mlir-opt`.
    pub flags: &'static [&'static str],
    write: fn(&mut Writer, usize),
}

const RANGES: &str = "--int-range-optimizations";
const DISTRIBUTE: &[&str] =
    &["--xevm-attach-target=chip=pvc", "--xegpu-propagate-layout", "--xegpu-subgroup-distribute"];
const SCOPES: &[&str] = &["--ensure-debug-info-scope-on-llvm-func", "--mlir-print-debuginfo"];

/// Every workload.
pub const WORKLOADS: [Workload; 8] = [
    Workload { name: "ranges-wide", flags: &[RANGES], write: indexing::many_functions },
    Workload { name: "ranges-deep", flags: &[RANGES], write: indexing::one_function },
    Workload { name: "ranges-cfg", flags: &[RANGES], write: indexing::branching_functions },
    Workload { name: "calls", flags: &["--sccp", RANGES], write: calls::trees },
    Workload { name: "licm", flags: &["--loop-invariant-code-motion"], write: stencils::nests },
    Workload { name: "kernels", flags: DISTRIBUTE, write: kernels::many },
    Workload { name: "kernel-unrolled", flags: DISTRIBUTE, write: kernels::unrolled },
    Workload { name: "debug-scopes", flags: SCOPES, write: located::functions },
];

impl Workload {
    /// A module of at least `ops` ops, and at most a function more.
    pub fn text(&self, ops: usize) -> String {
        let mut writer = Writer::new();
        (self.write)(&mut writer, ops);
        writer.finish()
    }
}
