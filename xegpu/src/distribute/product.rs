//! Cutting a matrix product into the target's instructions.

use laneflow_ir::{Op, Result, Value};
use rustc_hash::FxHashMap;

use super::Distributor;
use super::registers::{Share, part_registers};
use crate::MatrixInstruction;
use crate::ops::Dpas;
use crate::own_ops::Mma;
use crate::plan::matrix_instruction;

/// The positions of an instruction's operands.
const LEFT: usize = 0;
const RIGHT: usize = 1;
const SUM: usize = 2;

impl Distributor<'_, '_> {
    pub(super) fn product(&mut self, op: Op) -> Result<()> {
        let view = self.view(op);
        let Dpas { lhs, rhs, acc, .. } = Dpas::of(view).ok_or_else(|| view.error("is no matrix product"))?;
        let shapes = [lhs, rhs, view.result()].map(|tile| self.plan.tile(tile).1);
        let whole @ [m, n, k] = [shapes[SUM][0], shapes[SUM][1], shapes[LEFT][1]];
        let row = matrix_instruction(self.target, self.element(lhs), whole)
            .ok_or_else(|| view.error("fits no instruction of the target"))?;
        let layouts = row.layouts;
        if row.shape == whole {
            let left = self.vector_in(lhs, layouts[LEFT]);
            let right = self.vector_in(rhs, layouts[RIGHT]);
            let sum = acc.map(|sum| self.vector_in(sum, layouts[SUM]));
            let sum = self.instruction(row, left, right, sum);
            self.define(op, Share::Vector(sum), layouts[SUM]);
            return Ok(());
        }

        let parts = row.operand_shapes();
        let operands = [lhs, rhs].into_iter().chain(acc).zip(layouts);
        let registers: Vec<_> = operands.map(|(tile, layout)| self.registers_in(tile, layout)).collect();
        let mut fragments = FxHashMap::default();
        let mut fragment = |this: &mut Self, operand: usize, origin: [i64; 2]| {
            *fragments.entry((operand, origin)).or_insert_with(|| {
                let places = part_registers(&layouts[operand], shapes[operand], &origin, &parts[operand]);
                this.pack(&places.map(|place| registers[operand][place]).collect::<Vec<_>>())
            })
        };
        let starts = |size: i64, step: i64| (0..size).step_by(step as usize);
        let origins: Vec<[i64; 2]> =
            starts(m, row.shape[0]).flat_map(|i| starts(n, row.shape[1]).map(move |j| [i, j])).collect();
        let mut sums: Vec<Option<Value>> =
            origins.iter().map(|&origin| acc.map(|_| fragment(self, SUM, origin))).collect();
        // K is the outer loop, so that neighbouring instructions do not wait for each other.
        for depth in starts(k, row.shape[2]) {
            for (&[i, j], sum) in origins.iter().zip(&mut sums) {
                let left = fragment(self, LEFT, [i, depth]);
                let right = fragment(self, RIGHT, [depth, j]);
                *sum = Some(self.instruction(row, left, right, *sum));
            }
        }
        let places = |origin| part_registers(&layouts[SUM], shapes[SUM], origin, &parts[SUM]);
        let pieces = origins.iter().map(|origin| places(&origin[..])).zip(sums.into_iter().flatten());
        self.define(op, self.assemble(pieces), layouts[SUM]);
        Ok(())
    }

    fn instruction(&mut self, row: &MatrixInstruction, left: Value, right: Value, sum: Option<Value>) -> Value {
        let ty = self.lane_type(row.layouts[SUM].registers(&row.operand_shapes()[SUM]), row.accumulator);
        let product = match self.names_atoms {
            true => Mma::new(left, right, sum, row.shape[..].into()).op(self.b.cx),
            false => Dpas::new(left, right, sum).op(self.b.cx),
        };
        self.b.value(product.result(ty))
    }

    /// The share whose registers are given piece by piece: which ones, and the vector or scalar that holds them in order.
    pub(super) fn assemble(&self, pieces: impl Iterator<Item = (impl Iterator<Item = usize>, Value)>) -> Share {
        let held = |value: Value| {
            if self.b.cx.vector_shape(self.b.ty(value)).is_some() { Share::Vector(value) } else { self.share(value) }
        };
        let mut placed: Vec<_> =
            pieces.flat_map(|(places, value)| places.zip(self.registers_of(&held(value)).to_vec())).collect();
        placed.sort_by_key(|(place, _)| *place);
        placed.into_iter().map(|(_, register)| register).collect()
    }
}
