//! What becomes of a layout when its tile changes shape and no element changes owner.

use super::{Digit, Layout};

pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Layout {
    /// Deals `owners` out over a shape, from its last dimension, with `run` neighbours in that one kept together.
    /// Owners that the sizes leave no room for hold copies.
    pub(crate) fn along_rows(shape: &[i64], owners: u32, run: i64) -> Self {
        let mut left = i64::from(owners);
        let mut digits = smallvec::SmallVec::<[Digit; 4]>::new();
        for (dim, &size) in shape.iter().enumerate().rev() {
            let stride = if dim + 1 == shape.len() { gcd(size, run) } else { 1 };
            let sharers = gcd(size / stride, left);
            left /= sharers;
            digits.push(Digit::along(dim, sharers as u32, stride as u32));
        }
        Self::new(digits.into_iter().chain([Digit::copies(left as u32)]))
    }

    /// Cuts a shape into one contiguous piece for each owner, from its first dimension.
    pub(crate) fn in_bands(shape: &[i64], owners: u32) -> Self {
        let mut left = i64::from(owners);
        let mut digits = Vec::new();
        for (dim, &size) in shape.iter().enumerate() {
            let sharers = gcd(size, left);
            left /= sharers;
            digits.push(Digit::along(dim, sharers as u32, (size / sharers) as u32));
        }
        Self::new(digits.into_iter().rev().chain([Digit::copies(left as u32)]))
    }

    /// Renames the dimensions. Owners that differed along one that `rename` drops now hold copies.
    ///
    /// This is a transpose, a reduction, or a broadcast read in either direction.
    pub fn map_dims(&self, rename: impl Fn(usize) -> Option<usize>) -> Self {
        let moved = |digit: &Digit| {
            digit.dim().and_then(&rename).map_or(digit.as_copies(), |dim| Digit { dim: Some(dim as u8), ..*digit })
        };
        let layout = Self::new(self.digits().iter().map(moved));
        match self.packing.and_then(|(dim, count)| Some((rename(dim.into())?, count))) {
            Some((dim, count)) => layout.packed(dim, count.into()),
            None => layout,
        }
    }

    /// The nearest layout that suits a shape: where a dimension is too short for all its owners, the rest hold copies.
    pub(crate) fn fitted(&self, shape: &[i64]) -> Self {
        let split = |digit: &Digit| {
            let size = digit.dim().and_then(|dim| shape.get(dim)).filter(|&size| size % digit.stride() == 0);
            let sharers = size.map_or(1, |size| gcd(size / digit.stride(), digit.size()));
            [Digit { size: sharers as u8, ..*digit }, Digit::copies((digit.size() / sharers) as u32)]
        };
        let packing = self
            .packing
            .filter(|&(dim, count)| shape.get(usize::from(dim)).is_some_and(|size| size % i64::from(count) == 0));
        Self { packing, ..Self::new(self.digits().iter().flat_map(split)) }
    }

    /// The layout after the elements of shape `from` are renumbered, in row-major order, as shape `to`.
    /// `None` if that would need two digits along one dimension, or the layout does not suit `from`.
    pub fn reshaped(&self, from: &[i64], to: &[i64]) -> Option<Self> {
        if !self.fits(from) {
            return None;
        }
        let step = |shape: &[i64], dim: usize| shape[dim + 1..].iter().product::<i64>();
        let home = |stride: i64| {
            (0..to.len()).rev().find(|&dim| stride < step(to, dim) * to[dim]).filter(|&dim| stride % step(to, dim) == 0)
        };
        let mut digits = smallvec::SmallVec::<[Digit; 6]>::new();
        for digit in self.digits() {
            let Some(old_dim) = digit.dim() else {
                digits.push(*digit);
                continue;
            };
            // A digit that spans several of the new dimensions splits into one for each.
            let (mut linear, mut left) = (digit.stride() * step(from, old_dim), digit.size());
            while left > 1 {
                let dim = home(linear)?;
                let stride = linear / step(to, dim);
                let size = left.min(to[dim] / stride);
                if size < 2 || left % size != 0 || to[dim] % (stride * size) != 0 {
                    return None;
                }
                let is_taken = digits.iter().any(|other| other.dim() == Some(dim));
                match digits.last_mut() {
                    Some(last) if last.dim() == Some(dim) && last.period() == stride => last.size *= size as u8,
                    _ if is_taken => return None,
                    _ => digits.push(Digit::along(dim, size as u32, stride.try_into().ok()?)),
                }
                (linear, left) = (linear * size, left / size);
            }
        }
        let packing = self.fitted(from).packing.and_then(|(dim, count)| {
            let linear = step(from, dim.into());
            home(linear)
                .filter(|&dim| step(to, dim) == linear && to[dim] % i64::from(count) == 0)
                .map(|dim| (dim, count))
        });
        Some(packing.into_iter().fold(Self::new(digits), |layout, (dim, count)| layout.packed(dim, count.into())))
    }

    /// The layout after a bitcast makes dimension `dim`, the last, `to` elements long instead of `from`.
    /// `None` if an owner would hold only a part of a new element.
    pub fn rescaled(&self, dim: usize, from: i64, to: i64) -> Option<Self> {
        let scale = |digit: &Digit| match digit.dim() == Some(dim) {
            true if digit.stride() * to % from != 0 => None,
            true => Some(Digit { stride: (digit.stride() * to / from).try_into().ok()?, ..*digit }),
            false => Some(*digit),
        };
        Some(Self::new(self.digits().iter().map(scale).collect::<Option<smallvec::SmallVec<[Digit; 6]>>>()?))
    }
}
