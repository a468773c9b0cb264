//! The atoms that move a block between global memory and a subgroup.

use super::atom::{Atom, Element, Operand, Place};
use crate::{Digit, Layout};

/// Which way an instruction moves data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Into registers.
    Load,
    /// Out of registers.
    Store,
    /// Into the cache.
    Prefetch,
}

/// How a block is dealt to the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlockForm {
    /// A run of one dimension; lanes take its elements in turn.
    Linear,
    /// Lanes take the columns, and go on in the next row if a row is too short.
    Plain,
    /// Each lane takes a column, with the elements of neighbouring rows packed into 32 bits.
    Packed,
    /// Each lane takes a row.
    Transposed,
}

/// An instruction that moves `count` blocks that lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BlockInstruction {
    /// The direction.
    pub access: Access,
    /// How the lanes share a block.
    pub form: BlockForm,
    /// The width of an element.
    pub bits: u32,
    /// The rows and columns of one block. A [`BlockForm::Linear`] one has one row.
    pub shape: [i64; 2],
    /// The number of blocks.
    pub count: i64,
    /// How many neighbouring elements the hardware moves as one wider element.
    pub grouping: i64,
}

impl BlockInstruction {
    /// A row for an instruction that the hardware has.
    pub const fn new(access: Access, form: BlockForm, bits: u32, shape: [i64; 2], count: i64) -> Self {
        Self { access, form, bits, shape, count, grouping: 1 }
    }

    /// The same instruction, used for elements of fewer bits. If those do not divide its own, no target may have it.
    pub const fn for_narrower(self, bits: u32) -> Self {
        let parts = if bits > 0 && self.bits.is_multiple_of(bits) { (self.bits / bits) as i64 } else { 0 };
        let shape = [self.shape[0], self.shape[1].saturating_mul(parts)];
        Self { bits, shape, grouping: self.grouping.saturating_mul(parts), ..self }
    }

    /// The layout of one block. Every lane holds all of a block that cannot be dealt to so many.
    pub fn layout(&self, lanes: u32) -> Layout {
        self.dealt_to(lanes).unwrap_or_else(|| Layout::replicated(lanes))
    }

    pub(super) fn dealt_to(&self, lanes: u32) -> Option<Layout> {
        let columns = u32::try_from(self.shape[1]).ok()?;
        let words = columns.checked_div(u32::try_from(self.grouping).ok()?)?;
        let across = lanes.min(words);
        if across == 0 {
            return None;
        }
        Some(match self.form {
            BlockForm::Linear => Layout::new([Digit::along(0, lanes, 1)]),
            BlockForm::Plain => {
                Layout::new([Digit::along(1, across, columns / across), Digit::along(0, lanes / across, 1)])
            }
            BlockForm::Packed => Layout::new([Digit::along(1, lanes, 1)]).packed(0, 32u32.checked_div(self.bits)?),
            BlockForm::Transposed => Layout::new([Digit::along(0, lanes, 1)]),
        })
    }
}

impl Atom for BlockInstruction {
    /// Those of one block. What it asks of the surface is in the target's [`SurfaceRules`].
    fn operands(&self, lanes: u32) -> Vec<Operand> {
        // A run has one dimension, which is the second of an operand.
        let dealt = match self.form {
            BlockForm::Linear => self.layout(lanes).map_dims(|_| Some(1)),
            _ => self.layout(lanes),
        };
        let memory = Place::Global { alignment: self.bits.div_ceil(8) };
        let places = match self.access {
            Access::Load => [memory, Place::registers(dealt)],
            Access::Store => [Place::registers(dealt), memory],
            Access::Prefetch => [memory, Place::Cache],
        };
        places.map(|place| Operand { shape: self.shape, element: Element::Bits(self.bits), place }).into()
    }
}

/// What block instructions ask of memory, in bytes. The default asks nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SurfaceRules {
    /// The alignment of a surface's first element.
    pub base_alignment: i64,
    /// The narrowest surface.
    pub least_width: i64,
    /// The greatest width and pitch in bytes, and the most rows.
    pub greatest_extent: i64,
    /// What the distance between rows must be a multiple of.
    pub pitch_multiple: i64,
    /// What a surface's width, and the start of a block within a row, must be multiples of.
    pub column_multiple: i64,
    /// The alignment of a [`BlockForm::Linear`] load.
    pub linear_load_alignment: i64,
    /// The alignment of a [`BlockForm::Linear`] store.
    pub linear_store_alignment: i64,
}

impl Default for SurfaceRules {
    fn default() -> Self {
        Self {
            base_alignment: 1,
            least_width: 0,
            greatest_extent: i64::MAX,
            pitch_multiple: 1,
            column_multiple: 1,
            linear_load_alignment: 1,
            linear_store_alignment: 1,
        }
    }
}
