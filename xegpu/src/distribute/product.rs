//! Cutting a matrix product into the target's instructions.

use laneflow_ir::{NewOp, Op, Result, Value};
use rustc_hash::FxHashMap;

use super::Distributor;
use super::registers::{Share, part_registers};
use crate::ops;
use crate::plan::matrix_instruction;

impl Distributor<'_, '_> {
    pub(super) fn product(&mut self, op: Op) -> Result<()> {
        let operands: smallvec::SmallVec<[Value; 3]> = self.b.body.operands(op).into();
        let shapes = [operands[0], operands[1], self.b.body.result(op, 0)].map(|tile| self.plan.tile(tile).1);
        let (m, n, k) = (shapes[2][0], shapes[2][1], shapes[0][1]);
        let row = matrix_instruction(self.target, self.element(operands[0]), [m, n, k])
            .ok_or_else(|| self.view(op).error("fits no instruction of the target"))?;
        let (parts, layouts) = (row.operand_shapes(), row.layouts);
        let ty = self.lane_type(layouts[2].registers(&parts[2]), row.accumulator);
        if row.shape == [m, n, k] {
            let operands: smallvec::SmallVec<[Value; 3]> =
                operands.iter().zip(layouts).map(|(&tile, layout)| self.vector_in(tile, layout)).collect();
            let sum = self.b.value(NewOp::new(&ops::DPAS).operands(operands).result(ty));
            self.define(op, Share::Vector(sum), layouts[2]);
            return Ok(());
        }

        let registers: Vec<_> =
            operands.iter().zip(layouts).map(|(&tile, layout)| self.registers_in(tile, layout)).collect();
        let mut fragments = FxHashMap::default();
        let mut fragment = |this: &mut Self, operand: usize, origin: [i64; 2]| {
            let all = registers.get(operand)?;
            let part = || {
                part_registers(&layouts[operand], shapes[operand], &origin, &parts[operand])
                    .map(|register| all[register])
                    .collect::<Vec<_>>()
            };
            Some(*fragments.entry((operand, origin)).or_insert_with(|| this.pack(&part())))
        };
        let starts = |size: i64, step: i64| (0..size).step_by(step as usize);
        let origins: Vec<[i64; 2]> =
            starts(m, row.shape[0]).flat_map(|i| starts(n, row.shape[1]).map(move |j| [i, j])).collect();
        let mut sums: Vec<Option<Value>> = origins.iter().map(|&origin| fragment(self, 2, origin)).collect();
        // K is the outer loop, so that neighbouring instructions do not wait for each other.
        for depth in starts(k, row.shape[2]) {
            for (&[i, j], sum) in origins.iter().zip(&mut sums) {
                let operands = [fragment(self, 0, [i, depth]), fragment(self, 1, [depth, j]), *sum];
                *sum = Some(self.b.value(NewOp::new(&ops::DPAS).operands(operands.into_iter().flatten()).result(ty)));
            }
        }
        let pieces = origins
            .iter()
            .zip(sums.into_iter().flatten())
            .map(|(origin, sum)| (part_registers(&layouts[2], shapes[2], origin, &parts[2]), sum));
        self.define(op, self.assemble(pieces), layouts[2]);
        Ok(())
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
