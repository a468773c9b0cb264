//! The atoms that take a tile into shared memory, and from there into registers.

use super::atom::{Atom, Completion, Element, Operand, Place, Scope, SharedLayout};
use crate::Layout;

/// What a swizzle moves as one, and the length of a fragment's rows.
pub(crate) const CHUNK_BYTES: i64 = 16;

/// The rows of a fragment, after which a swizzle repeats.
pub(crate) const FRAGMENT_ROWS: i64 = 8;

/// An instruction that copies a box from global memory in the background. It can fill what lies outside a surface with
/// zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyInstruction {
    /// The rows of the box.
    pub rows: u32,
    /// The bytes of each row.
    pub bytes: u32,
    /// The bytes that the address and the pitch in global memory must be multiples of.
    pub alignment: u32,
    /// Where the box goes.
    pub destination: Place,
    scope: Scope,
    completion: Completion,
}

impl CopyInstruction {
    /// A lane's copy to shared memory of so many bytes, aligned to their number, which completes by groups.
    pub const fn of_lane(bytes: u32) -> Self {
        Self::of_box(1, bytes, bytes, Place::Shared(SharedLayout::rows(bytes)))
    }

    /// A lane's copy of a box, which completes by groups.
    pub const fn of_box(rows: u32, bytes: u32, alignment: u32, destination: Place) -> Self {
        Self { rows, bytes, alignment, destination, scope: Scope::Lane, completion: Completion::Groups }
    }

    /// The same instruction, with this scope and this way to complete.
    pub const fn issued_by(self, scope: Scope, completion: Completion) -> Self {
        Self { scope, completion, ..self }
    }

    pub(super) fn can_be_scheduled(&self) -> bool {
        *self == Self::of_lane(self.bytes) && i64::from(self.bytes) <= CHUNK_BYTES
    }
}

impl Atom for CopyInstruction {
    fn scope(&self) -> Scope {
        self.scope
    }

    fn completion(&self) -> Completion {
        self.completion
    }

    fn operands(&self, _: u32) -> Vec<Operand> {
        let shape = [self.rows.into(), self.bytes.into()];
        let places = [Place::Global { alignment: self.alignment }, self.destination];
        places.map(|place| Operand { shape, element: Element::Bits(8), place }).into()
    }
}

/// An instruction that loads fragments, which are small matrices, from shared memory into a subgroup's registers.
///
/// With `r` rows to a fragment, lane `f * r + i` gives the address of row `i` of fragment `f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FragmentInstruction {
    /// The width of an element.
    pub bits: u32,
    /// The rows and columns of one fragment.
    pub shape: [i64; 2],
    /// How one fragment is dealt to the lanes.
    pub layout: Layout,
    /// The number of fragments.
    pub count: u32,
}

impl FragmentInstruction {
    /// A row with these fields.
    pub const fn new(bits: u32, shape: [i64; 2], layout: Layout, count: u32) -> Self {
        Self { bits, shape, layout, count }
    }

    fn row_bytes(&self) -> i64 {
        self.shape[1].saturating_mul(self.bits.into()) / 8
    }

    pub(crate) fn can_be_scheduled(&self) -> bool {
        let has_chunks = self.row_bytes() == CHUNK_BYTES && [8, 16, 32, 64].contains(&self.bits);
        self.shape[0] == FRAGMENT_ROWS && has_chunks && self.layout.is_simple()
    }
}

impl Atom for FragmentInstruction {
    fn operands(&self, _: u32) -> Vec<Operand> {
        let shape = [self.shape[0].saturating_mul(self.count.into()), self.shape[1]];
        // No layout has this alignment, so a row too long to count is refused.
        let alignment = u32::try_from(self.row_bytes()).unwrap_or(0);
        let places = [Place::Shared(SharedLayout::rows(alignment)), Place::registers(self.layout)];
        places.map(|place| Operand { shape, element: Element::Bits(self.bits), place }).into()
    }
}
