//! One digit of an owner's id.

use std::fmt;

use super::LayoutError;

/// One digit of an owner's id, written in mixed radix.
///
/// It has up to 65,535 values, a stride below 2<sup>24</sup> and one of the first 255 dimensions. Any other numbers
/// give a digit of size 0, which no [`Layout`](super::Layout) accepts.
// Six bytes, so that a layout fills one cache line. The order of the fields is the order of digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digit {
    /// Big-endian.
    stride: [u8; 3],
    size: [u8; 2],
    /// One more than the dimension, or 0 for copies.
    dim: u8,
}

impl Digit {
    /// The most dimensions that digits tell apart.
    pub(crate) const MAX_RANK: usize = u8::MAX as usize;

    pub(super) const INVALID: Self = Self { stride: [0; 3], size: [0; 2], dim: 0 };
    const TOO_MANY: Self = Self { stride: [1; 3], ..Self::INVALID };

    /// A digit with `size` values, each of which is `stride` elements further along dimension `dim`.
    pub const fn along(dim: usize, size: u32, stride: u32) -> Self {
        Self::new(Some(dim), size as i64, stride as i64)
    }

    /// A digit with `size` values that makes no difference: its owners hold copies.
    pub const fn copies(size: u32) -> Self {
        Self::new(None, size as i64, 0)
    }

    /// [`Self::along`] a dimension, or else [`Self::copies`].
    pub(crate) const fn new(dim: Option<usize>, size: i64, stride: i64) -> Self {
        if size < 1 {
            return Self::INVALID;
        }
        if size > u16::MAX as i64 {
            return Self::TOO_MANY;
        }
        let copies = Self { size: (size as u16).to_be_bytes(), ..Self::INVALID };
        match dim {
            Some(dim) if size > 1 => match stride.to_be_bytes() {
                [0, 0, 0, 0, 0, high, middle, low] if stride > 0 && dim < Self::MAX_RANK => {
                    Self { stride: [high, middle, low], dim: dim as u8 + 1, ..copies }
                }
                _ => Self::INVALID,
            },
            _ => copies,
        }
    }

    pub(super) fn check(self) -> Result<Self, LayoutError> {
        match self {
            Self::INVALID => Err(LayoutError::OutOfRange),
            Self::TOO_MANY => Err(LayoutError::TooManyOwners),
            _ => Ok(self),
        }
    }

    /// How many values it has.
    #[inline]
    pub fn size(self) -> i64 {
        u16::from_be_bytes(self.size).into()
    }

    /// The dimension that it moves along; `None` for copies.
    #[inline]
    pub fn dim(self) -> Option<usize> {
        self.dim.checked_sub(1).map(usize::from)
    }

    /// How many neighbouring elements have the same value of this digit.
    #[inline]
    pub fn stride(self) -> i64 {
        let [high, middle, low] = self.stride;
        u32::from_be_bytes([0, high, middle, low]).into()
    }

    /// After how many elements each value has had its turn.
    #[inline]
    pub fn period(self) -> i64 {
        self.size() * self.stride()
    }

    /// The same digit with another number of values.
    pub(super) fn resized(self, size: i64) -> Self {
        Self::new(self.dim(), size, self.stride())
    }
}

impl std::hash::Hash for Digit {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_i64(self.stride() << 24 | self.size() << 8 | i64::from(self.dim));
    }
}

impl fmt::Display for Digit {
    /// Such as `4 along dim 1 by 2` or `8 copies`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dim() {
            Some(dim) if self.stride() == 1 => write!(f, "{} along dim {dim}", self.size()),
            Some(dim) => write!(f, "{} along dim {dim} by {}", self.size(), self.stride()),
            None => write!(f, "{} copies", self.size()),
        }
    }
}

impl fmt::Debug for Digit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
