//! Reductions: first within each lane, then by butterflies among the lanes that share the reduced dimensions.

use laneflow_ir::dialects::gpu::ShuffleMode;
use laneflow_ir::{Op, Result, Shape, Type, Value};

use super::distributor::{Distributor, Register, Share};
use crate::build::combiner;
use crate::layout::{all_coords, linearize};
use crate::reindex::{Reduction, reduced_layout};

impl Distributor<'_, '_> {
    pub(super) fn reduce(&mut self, op: Op) -> Result<()> {
        let view = self.view(op);
        let Reduction { source, start, kept } = Reduction::of(view, |tile| self.plan.shape(tile).len());
        let combine = combiner(view)?;
        let (layout, shape) = self.plan.tile(source);
        let (planned, result_shape) = self.plan.tile(view.result());

        // Each layer has one register for every element of the result that the lane has a part in.
        let local = layout.local_shape(shape);
        let registers = self.registers_in(source, layout);
        let reduced = |coords: &[i64]| -> Shape {
            (0..shape.len()).filter(|dim| !kept.contains(dim)).map(|dim| coords[dim]).collect()
        };
        let mut layers = vec![Vec::new(); reduced(&local).iter().product::<i64>() as usize];
        for (coords, &register) in all_coords(&local).zip(registers.iter()) {
            layers[linearize(&reduced(&coords), &reduced(&local)) as usize].push(register);
        }
        let mut partial: Vec<Value> = layers.iter().map(|layer| self.pack(layer)).collect();
        while partial.len() > 1 {
            partial = partial
                .chunks(2)
                .map(|pair| pair[1..].iter().fold(pair[0], |left, &right| self.b.binary(combine, left, right)))
                .collect();
        }

        let mut total = partial[0];
        for (digit, place) in layout.places().filter(|(digit, _)| digit.dim().is_some_and(|dim| !kept.contains(&dim))) {
            for distance in (0..digit.size().ilog2()).map(|bit| place << bit) {
                let distance = self.b.int(distance, Type::I32);
                let own = self.registers_of(&Share::Vector(total));
                let mut partner = |&register: &Register| {
                    let own = self.scalar(register);
                    Register::scalar(self.shuffle(ShuffleMode::Xor, own, distance))
                };
                let partners: Vec<Register> = own.iter().map(&mut partner).collect();
                let partners = self.pack(&partners);
                total = self.b.binary(combine, total, partners);
            }
        }

        let mut share = self.relayout(Share::Vector(total), result_shape, reduced_layout(&layout, &kept), planned);
        if let Some(start) = start {
            let start = self.vector_in(start, planned);
            let total = self.pack(&self.registers_of(&share));
            share = Share::Vector(self.b.binary(combine, start, total));
        }
        self.define(op, share, planned);
        Ok(())
    }
}
