//! Runs GPU kernels on the CPU: tile code, and lane code with `xegpu`, `xevm` or `nvvm` ops.
//!
//! - A [`Kernel`] is decoded once into flat code. Each instruction works on all lanes of a subgroup at a time.
//! - Blocks run in parallel, and neither the results nor the first [`Failure`] depend on the number of threads.
//! - This crate does not know how the compiler chooses layouts. Where an instruction spreads a matrix over lanes, it
//!   follows the vendor's document, so that a fault in the compiler's tables shows as a difference.

mod array;
mod block;
mod decode;
mod failure;
mod float;
mod grid;
mod kernel;
mod machine;
mod memory;
mod parameter;

pub use array::{Array, Element};
pub use failure::{Failure, FailureKind};
pub use kernel::{Kernel, Launch};
pub use parameter::{Parameter, Passing, Placement};
