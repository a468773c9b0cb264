//! What to report on.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Chip;

/// A program to analyse.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// The name that reports and errors give it.
    pub name: String,
    /// Its text.
    pub text: String,
    /// The one function to report on. The whole program is analysed all the same.
    pub function: Option<String>,
    /// The chip to find layouts for. By default it is the one that a function's `gpu.module` names, or else `pvc`.
    pub target: Option<Chip>,
}

impl Input {
    /// Every function of this text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), function: None, target: None }
    }
}

/// An analysis that can be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Analysis {
    /// The intervals, strides and known bits of integers.
    Ranges,
    /// The integers that are constant.
    Constants,
    /// The values that an effect, a branch or a caller depends on.
    Liveness,
    /// Which lane or subgroup holds which element of each tile.
    Layouts,
}

impl Analysis {
    /// Every analysis.
    pub const ALL: &[Self] = &[Self::Ranges, Self::Constants, Self::Liveness, Self::Layouts];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ranges => "ranges",
            Self::Constants => "constants",
            Self::Liveness => "liveness",
            Self::Layouts => "layouts",
        }
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Analysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
