//! Maps between axes that move whole digits, which compose and invert.

use smallvec::SmallVec;

use super::LayoutError;

/// The most positions on an axis. It leaves sums and doubles of positions room in an `i64`.
pub(super) const MAX_POSITIONS: i64 = 1 << 48;

/// Something whose positions are counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// The lanes, subgroups or threads that share a tile.
    Owner,
    /// The elements that one owner holds.
    Register,
    /// One dimension of a tile.
    Dim(usize),
    /// The bits of a buffer.
    Memory,
}

/// One digit of a position on an input axis, and what it adds to the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mode {
    /// The axis that it is a digit of.
    pub from: Axis,
    /// How many values it has.
    pub size: i64,
    /// The axis along which each value lies further than the one before, and how far. `None` if all lie in one place.
    pub to: Option<(Axis, i64)>,
}

impl Mode {
    /// A digit of `from` with `size` values, each of which is `stride` further along `to`.
    pub const fn new(from: Axis, size: i64, to: Axis, stride: i64) -> Self {
        Self { from, size, to: Some((to, stride)) }
    }

    /// A digit of `from` with `size` values that makes no difference.
    pub const fn ignored(from: Axis, size: i64) -> Self {
        Self { from, size, to: None }
    }

    /// How far each value lies along `axis` beyond the one before.
    pub fn stride_along(&self, axis: Axis) -> i64 {
        self.to.filter(|to| to.0 == axis).map_or(0, |to| to.1)
    }

    /// Where `steps` of its strides lead.
    fn scaled(&self, steps: i64) -> Option<(Axis, i64)> {
        self.to.map(|(axis, stride)| (axis, stride.saturating_mul(steps)))
    }
}

/// A function from positions on some axes to positions on others: the sum of what each digit of the input adds.
///
/// Digits have any radix. Two maps are equal if they are the same function on the same inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DigitMap {
    /// By input axis, and from the least significant. None has one value, and no two neighbours could be one mode.
    modes: SmallVec<[Mode; 6]>,
}

impl DigitMap {
    /// The map with these modes. Those of one input axis come from the least significant.
    pub fn new(modes: impl IntoIterator<Item = Mode>) -> Result<Self, LayoutError> {
        let mut given: SmallVec<[Mode; 12]> = modes.into_iter().filter(|mode| mode.size != 1).collect();
        given.sort_by_key(|mode| mode.from);
        let mut map = Self::default();
        for mode in given {
            if mode.size < 1 || mode.to.is_some_and(|(_, stride)| stride < 1) {
                return Err(LayoutError::OutOfRange);
            }
            match map.modes.last_mut() {
                Some(last) if last.from == mode.from && last.scaled(last.size) == mode.to => {
                    last.size = last.size.saturating_mul(mode.size);
                }
                _ => map.modes.push(mode),
            }
        }
        let is_bounded = |mode: &Mode| {
            map.size(mode.from) <= MAX_POSITIONS && mode.to.is_none_or(|(axis, _)| map.extent(axis) <= MAX_POSITIONS)
        };
        if map.modes.iter().all(is_bounded) { Ok(map) } else { Err(LayoutError::OutOfRange) }
    }

    /// The map that leaves every position where it is, on axes of these sizes.
    pub fn identity(axes: impl IntoIterator<Item = (Axis, i64)>) -> Result<Self, LayoutError> {
        Self::new(axes.into_iter().map(|(axis, size)| Mode::new(axis, size, axis, 1)))
    }

    /// From the dimensions of a shape to the row-major position on one axis, where each element takes `unit` positions.
    pub fn row_major(shape: &[i64], to: Axis, unit: i64) -> Result<Self, LayoutError> {
        let mut stride = unit;
        Self::new(shape.iter().enumerate().rev().map(|(dim, &size)| {
            let mode = Mode::new(Axis::Dim(dim), size, to, stride);
            stride = stride.saturating_mul(size);
            mode
        }))
    }

    /// The modes, by input axis and from the least significant.
    pub fn modes(&self) -> &[Mode] {
        &self.modes
    }

    /// The modes of one input axis, each with the step on that axis that adds one to it.
    pub fn places(&self, from: Axis) -> impl Iterator<Item = (Mode, i64)> {
        let own = self.modes.iter().filter(move |mode| mode.from == from);
        own.scan(1, |place, &mode| Some((mode, std::mem::replace(place, *place * mode.size))))
    }

    /// How many positions an input axis has.
    pub fn size(&self, from: Axis) -> i64 {
        self.modes.iter().filter(|mode| mode.from == from).fold(1, |size, mode| size.saturating_mul(mode.size))
    }

    /// One more than the furthest position that the map reaches on an output axis.
    pub fn extent(&self, to: Axis) -> i64 {
        let reach = |mode: &Mode| mode.stride_along(to).saturating_mul(mode.size - 1);
        self.modes.iter().map(reach).fold(1, i64::saturating_add)
    }

    /// Where a point lands on the axis `to`. It is at 0 on the axes that it does not name.
    pub fn apply(&self, point: &[(Axis, i64)], to: Axis) -> i64 {
        let distance = |&(from, position): &(Axis, i64)| -> i64 {
            self.places(from).map(|(mode, place)| position / place % mode.size * mode.stride_along(to)).sum()
        };
        point.iter().map(distance).sum()
    }

    /// The map that applies this one and then `next`.
    ///
    /// It fails if this one reaches past the inputs of `next`, or if its digits would carry from one digit of `next`
    /// into another, as runs of two do in runs of three.
    pub fn compose(&self, next: &Self) -> Result<Self, LayoutError> {
        let mut modes = SmallVec::<[Mode; 12]>::new();
        // The greatest value that each digit of `next` takes.
        let mut greatest = SmallVec::<[i64; 12]>::from_elem(0, next.modes.len());
        for mode in &self.modes {
            let Some((axis, mut stride)) = mode.to else {
                modes.push(*mode);
                continue;
            };
            let first = next.modes.partition_point(|onward| onward.from < axis);
            // A mode that spans several digits of `next` is cut into one piece for each.
            let mut left = mode.size;
            for (greatest, (onward, place)) in greatest[first..].iter_mut().zip(next.places(axis)) {
                let end = place * onward.size;
                if left == 1 || stride >= end {
                    continue;
                }
                let size = if stride.saturating_mul(left - 1) < end { left } else { end / stride };
                let is_clean_cut = size == left || end % stride == 0 && left % size == 0;
                *greatest += stride / place * (size - 1);
                if stride % place != 0 || !is_clean_cut || *greatest >= onward.size {
                    return Err(LayoutError::NotInDigits);
                }
                modes.push(Mode { from: mode.from, size, to: onward.scaled(stride / place) });
                stride *= size;
                left /= size;
            }
            if left > 1 {
                return Err(LayoutError::OutOfRange);
            }
        }
        Self::new(modes)
    }

    /// The map back from outputs to inputs. Of several inputs with one output, it gives the first, whose
    /// [ignored](Mode::ignored) digits are zero. It ignores in turn the digits of an output that no input moves.
    ///
    /// It fails unless each stride along an axis is a multiple of the whole span of the next shorter one.
    pub fn invert(&self) -> Result<Self, LayoutError> {
        let mut back = SmallVec::<[(i64, Mode); 12]>::new();
        for of_axis in self.modes.chunk_by(|mode, next| mode.from == next.from) {
            for (mode, place) in self.places(of_axis[0].from) {
                back.extend(mode.to.map(|(axis, stride)| (stride, Mode::new(axis, mode.size, mode.from, place))));
            }
        }
        back.sort_unstable_by_key(|(stride, mode)| (mode.from, *stride));
        let mut modes = SmallVec::<[Mode; 12]>::new();
        for of_axis in back.chunk_by(|(_, mode), (_, next)| mode.from == next.from) {
            let mut filled = 1;
            for &(stride, mode) in of_axis {
                if stride % filled != 0 {
                    return Err(LayoutError::Overlap);
                }
                modes.extend([Mode::ignored(mode.from, stride / filled), mode]);
                filled = stride * mode.size;
            }
        }
        Self::new(modes)
    }
}
