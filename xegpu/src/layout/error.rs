//! Why a layout cannot be made.

use std::fmt;

/// Why a layout or a map cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LayoutError {
    /// A size or a stride is below 1, or a number is too large to be stored.
    OutOfRange,
    /// A layout has more than 65,535 owners, or more than ten digits. Up to 2,047 owners always have room.
    TooManyOwners,
    /// Two digits move along one dimension, and the longer stride is no multiple of the other's period.
    Overlap,
    /// A shape or a count of owners is not a multiple of what would divide it.
    Indivisible,
    /// The result is a function that no digits describe.
    NotInDigits,
    /// A swizzle does not permute its units.
    BadSwizzle,
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfRange => "a size, a stride or a dimension is out of range",
            Self::TooManyOwners => "it has too many owners",
            Self::Overlap => "two digits along one dimension overlap",
            Self::Indivisible => "it does not divide evenly",
            Self::NotInDigits => "no digits describe it",
            Self::BadSwizzle => "a swizzle needs powers of two, and a period that is a multiple of its width",
        })
    }
}

impl std::error::Error for LayoutError {}
