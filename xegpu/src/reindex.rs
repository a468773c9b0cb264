//! The ops that only move elements about, as maps from the result's coordinates to an operand's.

use laneflow_ir::dialects::vector;
use laneflow_ir::{OpRef, Shape, Value};
use smallvec::SmallVec;

use crate::layout::{Axis, Coords, DigitMap, Layout, Mode, delinearize, linearize};
use crate::plan::Rule;

#[derive(Clone, Debug)]
pub(crate) enum Movement {
    /// Result dimension `i` is source dimension `order[i]`.
    Transpose(Shape),
    Broadcast,
    Reshape,
    /// The result is the part of the source at these offsets, less leading dimensions of size 1.
    Extract(Coords),
    /// The result is operand 1, with the source put in at these offsets.
    Insert(Coords),
}

/// A movement between two shapes. A scalar has the empty shape.
#[derive(Clone, Debug)]
pub(crate) struct Reindex {
    pub movement: Movement,
    pub source: Shape,
    pub result: Shape,
}

impl Reindex {
    /// Whether the op only moves elements, to places that are known now.
    pub fn describes(op: OpRef<'_>) -> bool {
        Rule::of_stock(op) == Some(Rule::Reindex)
    }

    /// The map of an op that [`Self::describes`], given the shapes that its first operand and its result have as tiles.
    pub fn new(op: OpRef<'_>, source: &[i64], result: &[i64]) -> Self {
        let padded = |mut offsets: Coords, shape: &[i64]| {
            offsets.resize(shape.len(), 0);
            offsets
        };
        let movement = if let Some(transpose) = vector::Transpose::of(op) {
            Movement::Transpose(transpose.permutation)
        } else if let Some(extract) = vector::Extract::of(op) {
            Movement::Extract(padded(extract.static_position, source))
        } else if let Some(slice) = vector::ExtractStridedSlice::of(op) {
            Movement::Extract(padded(slice.offsets, source))
        } else if let Some(insert) = vector::Insert::of(op) {
            Movement::Insert(padded(insert.static_position, result))
        } else if let Some(slice) = vector::InsertStridedSlice::of(op) {
            Movement::Insert(padded(slice.offsets, result))
        } else if op.is(&vector::BROADCAST) {
            Movement::Broadcast
        } else {
            Movement::Reshape
        };
        Self { movement, source: source.into(), result: result.into() }
    }

    pub fn of(op: OpRef<'_>) -> Self {
        let shape = |ty| op.cx.vector_shape(ty).unwrap_or(&[]);
        Self::new(op, shape(op.operand_type(0)), shape(op.result_type()))
    }

    /// How many more dimensions the larger of the two shapes has. They are the leading ones.
    pub fn extra_dims(&self) -> usize {
        self.source.len().abs_diff(self.result.len())
    }

    /// The operand, and the place in it, that an element of the result comes from.
    pub fn origin(&self, coords: &[i64]) -> (usize, Coords) {
        let extra = self.extra_dims();
        let from = match &self.movement {
            Movement::Transpose(order) => {
                let mut from = Coords::from_slice(coords);
                order.iter().zip(coords).for_each(|(&dim, &coord)| from[dim as usize] = coord);
                from
            }
            Movement::Broadcast => coords[extra..].iter().zip(&self.source).map(|(coord, size)| coord % size).collect(),
            Movement::Reshape => delinearize(linearize(coords, &self.result), &self.source),
            Movement::Extract(offsets) => std::iter::repeat_n(&0, extra)
                .chain(coords)
                .zip(offsets)
                .map(|(coord, offset)| coord + offset)
                .collect(),
            Movement::Insert(offsets) => {
                let within: Coords = coords.iter().zip(offsets).map(|(coord, offset)| coord - offset).collect();
                let sizes = std::iter::repeat_n(&1, extra).chain(&self.source);
                if !within.iter().zip(sizes).all(|(coord, &size)| (0..size).contains(coord)) {
                    return (1, coords.into());
                }
                within[extra..].into()
            }
        };
        (0, from)
    }

    /// [`Self::origin`] as a map to the row-major position in the source, along `axis`. `None` for a slice, which
    /// starts at an offset.
    pub fn map(&self, axis: Axis) -> Option<DigitMap> {
        let step = |dim: usize| self.source[dim + 1..].iter().product();
        let mode = |dim: usize, from: Option<usize>| match from {
            Some(from) => Mode::new(Axis::Dim(dim), self.result[dim], axis, step(from)),
            None => Mode::ignored(Axis::Dim(dim), self.result[dim]),
        };
        let dims = 0..self.result.len();
        match &self.movement {
            Movement::Transpose(order) => DigitMap::new(dims.map(|dim| mode(dim, Some(order[dim] as usize)))).ok(),
            Movement::Broadcast => DigitMap::new(dims.map(|dim| mode(dim, self.broadcast_from(dim)))).ok(),
            Movement::Reshape => DigitMap::row_major(&self.result, axis, 1).ok(),
            Movement::Extract(_) | Movement::Insert(_) => None,
        }
    }

    /// The dimension of a broadcast's source that one of its result runs along.
    fn broadcast_from(&self, dim: usize) -> Option<usize> {
        dim.checked_sub(self.extra_dims()).filter(|&from| self.source[from] == self.result[dim])
    }

    /// The layout of the source that best feeds this one of the result.
    pub fn source_layout(&self, result: &Layout) -> Option<Layout> {
        let extra = self.extra_dims();
        Some(match &self.movement {
            Movement::Transpose(order) => result.map_dims(|dim| Some(order[dim] as usize)),
            Movement::Broadcast => result.map_dims(|dim| self.broadcast_from(dim)),
            Movement::Reshape => result.reshaped(&self.result, &self.source)?,
            Movement::Extract(_) => result.map_dims(|dim| Some(dim + extra)).fitted(&self.source),
            Movement::Insert(_) => result.map_dims(|dim| dim.checked_sub(extra)).fitted(&self.source),
        })
    }

    /// The layout of the result that this one of the source best feeds.
    pub fn result_layout(&self, source: &Layout) -> Option<Layout> {
        let extra = self.extra_dims();
        Some(match &self.movement {
            Movement::Transpose(order) => source.map_dims(|dim| order.iter().position(|&from| from as usize == dim)),
            Movement::Broadcast => source.map_dims(|dim| Some(dim + extra)),
            Movement::Reshape => source.reshaped(&self.source, &self.result)?,
            Movement::Extract(_) => source.map_dims(|dim| dim.checked_sub(extra)).fitted(&self.result),
            Movement::Insert(_) => source.map_dims(|dim| Some(dim + extra)).fitted(&self.result),
        })
    }

    /// Whether, with the result in this layout and the source in [`Self::source_layout`], every owner does the same
    /// op on its own shares.
    pub fn is_local(&self, result: &Layout) -> bool {
        let extra = self.extra_dims();
        let Some(source) = self.source_layout(result) else { return false };
        let is_aligned = |whole: &Layout, offsets: &[i64]| {
            whole.digits().iter().all(|digit| digit.dim().is_none_or(|dim| offsets[dim] % digit.period() == 0))
        };
        match &self.movement {
            Movement::Extract(offsets) => {
                source.map_dims(|dim| dim.checked_sub(extra)).agrees_with(result) && is_aligned(&source, offsets)
            }
            Movement::Insert(offsets) => {
                source.map_dims(|dim| Some(dim + extra)).agrees_with(result) && is_aligned(result, offsets)
            }
            _ => true,
        }
    }
}

/// A `vector.multi_reduction` or a `vector.reduction`.
pub(crate) struct Reduction {
    pub source: Value,
    /// What the result starts from.
    pub start: Option<Value>,
    /// The dimensions of the source that the result keeps.
    pub kept: SmallVec<[usize; 4]>,
}

impl Reduction {
    /// `rank` gives that of the source as a tile.
    pub fn of(op: OpRef<'_>, rank: impl FnOnce(Value) -> usize) -> Self {
        if let Some(vector::MultiReduction { source, acc, reduction_dims, .. }) = vector::MultiReduction::of(op) {
            let kept = (0..rank(source)).filter(|&dim| !reduction_dims.contains(&(dim as i64))).collect();
            return Self { source, start: Some(acc), kept };
        }
        let whole = vector::Reduction::of(op).expect("the op is one of the two reductions");
        Self { source: whole.vector, start: whole.acc, kept: SmallVec::new() }
    }
}

/// The layout that a reduction leaves once the owners along the reduced dimensions have met.
pub(crate) fn reduced_layout(source: &Layout, kept: &[usize]) -> Layout {
    source.map_dims(|dim| kept.iter().position(|&other| other == dim))
}
