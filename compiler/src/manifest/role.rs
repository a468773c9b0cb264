//! The values that a launch passes for a parameter.

use std::iter::repeat_n;

use serde::{Deserialize, Serialize};

/// What an [`Argument`](super::Argument) is of its parameter. Offsets, sizes and strides count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The whole of a parameter that is no memref.
    Value,
    /// The address that a memref's buffer was allocated at. Kernels do not read it.
    Allocation,
    /// The address that a memref's offset counts from.
    Data,
    /// Where a memref's first element is.
    Offset,
    /// The size of a dimension; there is one for each, from the outermost.
    Size,
    /// The stride of a dimension; there is one for each, from the outermost.
    Stride,
}

impl Role {
    /// The arguments of a memref that is not a bare pointer.
    pub(crate) fn of_descriptor(rank: usize) -> impl Iterator<Item = Self> {
        let dimensions = repeat_n(Self::Size, rank).chain(repeat_n(Self::Stride, rank));
        [Self::Allocation, Self::Data, Self::Offset].into_iter().chain(dimensions)
    }
}
