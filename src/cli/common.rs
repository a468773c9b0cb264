//! What every command uses.

use std::fmt::Display;
use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Why a command failed, as the text for standard error.
pub enum Failure {
    /// Bad input, or a check that did not hold.
    Input(String),
    /// A command line that makes no sense.
    Usage(String),
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::Input(format!("error: {message}\n"))
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(format!("error: {message}\n"))
    }
}

/// Reads one of `all` by its name.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let named = move |given: String| all.iter().copied().find(|&one| name(one) == given).ok_or("no such value");
    PossibleValuesParser::new(all.iter().map(move |&one| name(one))).try_map(named)
}

/// Starts the worker threads, one for each core if `count` is `None`. The main thread is one of them.
pub fn start_threads(count: Option<usize>) -> Result<(), Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0)).use_current_thread();
    pool.build_global().map_err(|error| Failure::input(format_args!("cannot start threads: {error}")))
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub fn tell(text: impl Display) {
    let _ = write!(io::stderr(), "{text}");
}
