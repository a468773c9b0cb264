//! Running kernels, and checking that compiling keeps their results.
//!
//! A file's device code is a `Code`. It runs in the simulator as it is written or once a pipeline has compiled it, or on
//! a `Card` as an artifact. Either way a kernel is then a `Runnable`.

mod arguments;
mod assumptions;
mod card;
mod check;
mod code;
mod options;
mod run;
mod runnable;
mod signature;
mod stop;

pub(crate) use self::check::check;
pub use self::check::{CheckError, CheckOptions, Checked, Difference};
pub(crate) use self::code::Tools;
pub use self::options::{Argument, Device, Output, Progress, RunOptions};
pub(crate) use self::run::run;
