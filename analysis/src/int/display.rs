//! How a range is written.

use std::fmt;

use super::IntRange;
use super::reduce::Draft;

/// Shows the signed interval, then whatever else is known that does not follow from it.
impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_constant(), self.width) {
            (Some(bit), 1) => return write!(f, "{}", bit == 1),
            (None, 1) => return write!(f, "[false, true]"),
            (Some(_), _) => return write!(f, "{}", self.smin),
            (None, _) => write!(f, "[{}, {}]", self.smin, self.smax)?,
        }
        if self.stride > 1 {
            write!(f, " step {}", self.stride)?;
        }
        let strided = Draft::full(self.width).signed(self.smin, self.smax).stride(self.smin, self.stride);
        let implied = strided.finish().unwrap_or(*self);
        if (self.umin, self.umax) != (implied.umin, implied.umax) {
            write!(f, " unsigned [{}, {}]", self.umin, self.umax)?;
        }
        if implied.bits.unknown & !self.bits.unknown != 0 {
            write!(f, " bits {:#x} unknown {:#x}", self.bits.ones, self.bits.unknown)?;
        }
        Ok(())
    }
}

impl fmt::Debug for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width)
    }
}
