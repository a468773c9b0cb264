//! The atoms that multiply matrices.

use laneflow_ir::Type;

use super::atom::{Atom, Completion, Element, LONGEST_SIDE, Operand, Place, Scope};
use crate::Layout;

/// An instruction that adds the product of an MxK and a KxN matrix to an MxN one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixInstruction {
    /// M, N and K.
    pub shape: [i64; 3],
    /// The element type of both factors.
    pub factor: Type,
    /// The element type of the sum.
    pub accumulator: Type,
    /// How the left factor, the right factor and the sum are dealt to a subgroup's lanes, if they are in registers.
    pub layouts: [Layout; 3],
    /// The place of each that is not in the registers of one subgroup.
    elsewhere: [Option<Place>; 3],
    scope: Scope,
    completion: Completion,
}

impl MatrixInstruction {
    /// An instruction that one subgroup does at once, with all three matrices in its registers.
    pub const fn new(shape: [i64; 3], factor: Type, accumulator: Type, layouts: [Layout; 3]) -> Self {
        let elsewhere = [None; 3];
        Self { shape, factor, accumulator, layouts, elsewhere, scope: Scope::Subgroup, completion: Completion::AtOnce }
    }

    /// An instruction whose left factor, right factor and sum are in these places.
    pub fn placed(shape: [i64; 3], factor: Type, accumulator: Type, places: [Place; 3]) -> Self {
        let layouts = places.map(|place| match place {
            Place::Registers { lanes, .. } => lanes,
            _ => Layout::default(),
        });
        let elsewhere =
            [0, 1, 2].map(|operand| Some(places[operand]).filter(|&place| place != Place::registers(layouts[operand])));
        Self { elsewhere, ..Self::new(shape, factor, accumulator, layouts) }
    }

    /// The same instruction, with this scope and this way to complete.
    pub const fn issued_by(self, scope: Scope, completion: Completion) -> Self {
        Self { scope, completion, ..self }
    }

    /// The shapes of the left factor, the right factor and the sum.
    pub fn operand_shapes(&self) -> [[i64; 2]; 3] {
        let [m, n, k] = self.shape;
        [[m, k], [k, n], [m, n]]
    }

    /// Where the left factor, the right factor and the sum are.
    pub fn places(&self) -> [Place; 3] {
        [0, 1, 2].map(|operand| self.elsewhere[operand].unwrap_or_else(|| Place::registers(self.layouts[operand])))
    }

    /// How many elements each lane has of the left factor, the right factor and the sum; `None` unless all three are in
    /// the registers of one subgroup, with sizes that a target may have.
    pub fn lane_lengths(&self) -> Option<[i64; 3]> {
        let shapes = self.operand_shapes();
        let length = |operand: usize| self.layouts[operand].registers(&shapes[operand]) as i64;
        let is_modest = self.shape.iter().all(|side| (1..=LONGEST_SIDE).contains(side));
        (self.elsewhere == [None; 3] && is_modest).then(|| [0, 1, 2].map(length))
    }

    pub(super) fn can_be_scheduled(&self) -> bool {
        let is_in_registers = self.elsewhere == [None; 3] && self.layouts.iter().all(Layout::is_simple);
        self.scope == Scope::Subgroup && self.completion == Completion::AtOnce && is_in_registers
    }
}

impl Atom for MatrixInstruction {
    fn scope(&self) -> Scope {
        self.scope
    }

    fn completion(&self) -> Completion {
        self.completion
    }

    fn operands(&self, _: u32) -> Vec<Operand> {
        let elements = [self.factor, self.factor, self.accumulator].map(Element::Of);
        let operands = self.operand_shapes().into_iter().zip(elements).zip(self.places());
        operands.map(|((shape, element), place)| Operand { shape, element, place }).collect()
    }
}
