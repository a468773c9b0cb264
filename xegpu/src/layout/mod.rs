//! The layout algebra: which owner holds which element of a tile, in which register, and where it lies in memory.
//!
//! An *owner* is a lane of a subgroup, a subgroup of a workgroup, or a thread of a workgroup. Everything here is one idea:
//! write a number in mixed radix, and let each digit move some distance along some axis.
//!
//! | Type | Maps | For |
//! |---|---|---|
//! | [`Layout`] | An owner's id to the elements that it holds | Planning. It is small, `Copy`, and suits many shapes |
//! | [`MemoryLayout`] | An element to its address in bits, with a [`Swizzle`] on top | Shared memory |
//! | [`DigitMap`] | Any [axes](Axis) to any others | Calculating: both of the above give one, and it composes and inverts |
//!
//! # An example
//!
//! Four owners share a 2x4 tile in two ways. A cell shows `owner.register`:
//!
//! ```text
//! 4 along dim 1           2 along dim 1 by 2, 2 along dim 0
//! 0.0  1.0  2.0  3.0      0.0  0.1  1.0  1.1
//! 0.1  1.1  2.1  3.1      2.0  2.1  3.0  3.1
//! ```
//!
//! To convert the first into the second, go from the second's owner and register to the element, and from there
//! backward through the first:
//!
//! ```
//! use laneflow_xegpu::layout::{Axis, Digit, Layout};
//!
//! let columns = Layout::try_new([Digit::along(1, 4, 1)])?;
//! let pairs = Layout::try_new([Digit::along(1, 2, 2), Digit::along(0, 2, 1)])?;
//! let conversion = pairs.map(&[2, 4])?.compose(&columns.map(&[2, 4])?.invert()?)?;
//!
//! // Owner 3 gets its register 0 from register 1 of owner 2.
//! let wanted = [(Axis::Owner, 3), (Axis::Register, 0)];
//! assert_eq!(conversion.apply(&wanted, Axis::Owner), 2);
//! assert_eq!(conversion.apply(&wanted, Axis::Register), 1);
//! # Ok::<(), laneflow_xegpu::layout::LayoutError>(())
//! ```
//!
//! # Two levels
//!
//! A subgroup's share of a workgroup's tile is itself a tile, which its lanes share. [`Layout::product`] joins the two
//! layouts into one over the workgroup's threads, and [`Layout::divide`] parts them again.
//!
//! # Ops of your own
//!
//! A [`LayoutRule`] on an op's row says how the dimensions of its tiles correspond.

mod attr;
mod coords;
mod dealing;
mod digit;
mod error;
mod levels;
mod map;
mod memory;
mod offsets;
mod reshape;
mod rule;
#[cfg(test)]
mod tests;

pub(crate) use attr::edit_attr;
pub use coords::Coords;
pub(crate) use coords::{all_coords, delinearize, gcd, linearize};
pub use dealing::Layout;
pub use digit::Digit;
pub use error::LayoutError;
pub use levels::Level;
pub(crate) use levels::MAX_OWNERS;
pub use map::{Axis, DigitMap, Mode};
pub use memory::{MemoryLayout, Swizzle};
pub(crate) use offsets::{mapped_offset, owner_offset};
pub(crate) use rule::{Correspondence, TileRule};
pub use rule::{DemandFn, LayoutRule};
