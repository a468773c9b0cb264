//! The error of a pipeline that cannot be built.

use std::fmt;

/// A pass or an option that does not exist, or an option's bad value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassError(pub String);

impl fmt::Display for PassError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PassError {}
