//! The two levels of owners, and one layout over both.

use laneflow_ir::Shape;

use super::{Axis, Digit, DigitMap, Layout, LayoutError, Mode, gcd};

/// The most lanes in a subgroup, and the most subgroups in a workgroup.
pub(crate) const MAX_OWNERS: u32 = 64;

/// Who the owners of a layout are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// The subgroups of a workgroup: `sg_layout` and `sg_data`.
    Subgroups,
    /// The lanes of a subgroup: `lane_layout` and `lane_data`.
    Lanes,
}

impl Layout {
    /// The layout over a workgroup's threads in which `subgroups` deals the tile, and `lanes` each subgroup's share.
    /// Thread `t` is lane `t % n` of subgroup `t / n`, where `lanes` has `n` owners.
    ///
    /// ```
    /// use laneflow_xegpu::layout::{Digit, Layout};
    ///
    /// let subgroups = Layout::new([Digit::along(0, 4, 16)]);
    /// let lanes = Layout::new([Digit::along(1, 4, 2), Digit::along(0, 8, 1)]);
    /// let threads = Layout::product(&subgroups, &lanes)?;
    /// assert_eq!(threads.to_string(), "4 along dim 1 by 2, 8 along dim 0, 4 along dim 0 by 16");
    /// assert_eq!(threads.divide(32)?, (subgroups, lanes));
    /// # Ok::<(), laneflow_xegpu::layout::LayoutError>(())
    /// ```
    pub fn product(subgroups: &Self, lanes: &Self) -> Result<Self, LayoutError> {
        // The smallest tile that suits both. Any other gives the same digits.
        let size = |dim: usize| {
            let dealt = subgroups.period(dim) / subgroups.sharers(dim);
            let share = (dealt / gcd(dealt, lanes.period(dim))).checked_mul(lanes.period(dim))?;
            share.checked_mul(subgroups.sharers(dim))
        };
        let shape: Option<Shape> = (0..subgroups.rank().max(lanes.rank())).map(size).collect();
        let shape = shape.ok_or(LayoutError::OutOfRange)?;
        let in_tile = lanes.map(&subgroups.local_shape(&shape))?.compose(&subgroups.share_map(&shape)?)?;
        let threads = Self::try_new(Self::from_map(&in_tile)?.digits().iter().chain(subgroups.digits()).copied())?;
        Ok(threads.with_packing(lanes.packing()))
    }

    /// The layouts of the subgroups and of the lanes whose [product](Self::product) this is, if a subgroup has `lanes`.
    pub fn divide(&self, lanes: u32) -> Result<(Self, Self), LayoutError> {
        let subgroups = self.owners().checked_div(lanes).filter(|subgroups| subgroups * lanes == self.owners());
        let subgroups = subgroups.ok_or(LayoutError::Indivisible)?;
        let shape: Shape = (0..self.rank()).map(|dim| self.period(dim)).collect();
        let threads = self.map(&shape)?;
        let every = |count: u32, step: u32| {
            DigitMap::new([Mode::new(Axis::Owner, count.into(), Axis::Owner, step.into())])?.compose(&threads)
        };
        let subgroups = Self::from_map(&every(subgroups, lanes)?)?;
        let in_share = subgroups.map_from(&shape, Axis::Dim)?.invert()?;
        let lanes = Self::from_map(&every(lanes, 1)?.compose(&in_share)?)?;
        Ok((subgroups, lanes.with_packing(self.packing())))
    }

    /// The fewest dimensions of a tile that it suits.
    fn rank(&self) -> usize {
        self.digits().iter().copied().filter_map(Digit::dim).max().map_or(0, |dim| dim + 1)
    }

    /// From the dimensions of the first owner's share to those of the tile.
    fn share_map(&self, shape: &[i64]) -> Result<DigitMap, LayoutError> {
        DigitMap::new(self.map_from(shape, Axis::Dim)?.modes().iter().copied().filter(|mode| mode.from != Axis::Owner))
    }
}
