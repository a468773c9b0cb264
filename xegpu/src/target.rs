//! What distribution needs to know of a GPU: its lanes, and its instructions as rows of shapes, types and layouts.

use laneflow_ir::Type;

use crate::{Digit, Layout, Staging};

/// A GPU, as far as tiles are concerned.
pub trait Target: Sync {
    /// The lanes in a subgroup: a power of two, at most 64.
    fn lanes(&self) -> u32;

    /// The matrix instructions. Of those that fit a product, the first is used.
    fn matrix_instructions(&self) -> &[MatrixInstruction];

    /// The instructions that move a block between global memory and a subgroup. Without one, each lane moves its own elements.
    fn block_instructions(&self) -> &[BlockInstruction] {
        &[]
    }

    /// What the block instructions ask of memory.
    fn surface_rules(&self) -> SurfaceRules {
        SurfaceRules::default()
    }

    /// How the factors of products go through shared memory, if that is faster than loading them into registers.
    #[doc(hidden)]
    fn staging(&self) -> Option<&dyn Staging> {
        None
    }

    /// Whether hand-written lane code, which XeGPU defines for Intel's 16 lanes, means on this target what it says.
    fn runs_xe_lane_code(&self) -> bool {
        false
    }
}

/// An instruction that adds the product of an MxK and a KxN matrix to an MxN one, all held in a subgroup's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixInstruction {
    /// M, N and K.
    pub shape: [i64; 3],
    /// The element type of both factors.
    pub factor: Type,
    /// The element type of the sum.
    pub accumulator: Type,
    /// The layouts of the left factor, the right factor and the sum.
    pub layouts: [Layout; 3],
}

impl MatrixInstruction {
    /// A row with these fields.
    pub const fn new(shape: [i64; 3], factor: Type, accumulator: Type, layouts: [Layout; 3]) -> Self {
        Self { shape, factor, accumulator, layouts }
    }

    /// The shapes of the left factor, the right factor and the sum.
    pub fn operand_shapes(&self) -> [[i64; 2]; 3] {
        let [m, n, k] = self.shape;
        [[m, k], [k, n], [m, n]]
    }
}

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

    /// The same instruction, used for elements of fewer bits.
    pub const fn for_narrower(self, bits: u32) -> Self {
        let grouping = (self.bits / bits) as i64;
        Self { bits, shape: [self.shape[0], self.shape[1] * grouping], grouping, ..self }
    }

    /// The layout of one block.
    pub fn layout(&self, lanes: u32) -> Layout {
        let columns = self.shape[1] as u32;
        let across = lanes.min(columns / self.grouping as u32);
        match self.form {
            BlockForm::Linear => Layout::new([Digit::along(0, lanes, 1)]),
            BlockForm::Plain => {
                Layout::new([Digit::along(1, across, columns / across), Digit::along(0, lanes / across, 1)])
            }
            BlockForm::Packed => Layout::new([Digit::along(1, lanes, 1)]).packed(0, 32 / self.bits),
            BlockForm::Transposed => Layout::new([Digit::along(0, lanes, 1)]),
        }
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
