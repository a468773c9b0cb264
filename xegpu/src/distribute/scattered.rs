//! Gathers, scatters and atomics: each lane makes one access for each run of a chunk that it holds.

use laneflow_ir::{NewOp, Op, Result, Type, Value};

use super::Distributor;
use super::lane::first_copy;
use super::registers::Register;
use crate::build::{all_of, extract, splat};
use crate::layout::gcd;
use crate::{TensorDesc, access, ops};

/// The most elements in one lane's access.
const LONGEST_RUN: i64 = 8;

impl Distributor<'_, '_> {
    pub(super) fn scattered(&mut self, op: Op) -> Result<()> {
        if self.b.body.is(op, &ops::CREATE_TDESC) {
            let (result, body) = (self.b.body.result(op, 0), &*self.b.body);
            let stranger = body.users(result).find(|&user| !body.is(user, &ops::ATOMIC_RMW));
            return stranger.map_or(Ok(()), |user| {
                Err(self
                    .view(user)
                    .error("cannot take a scattered descriptor out of its function")
                    .help("pass the source and the offsets instead"))
            });
        }
        let access::Scattered { source, offsets, mask, value } = access::Scattered::of(self.view(op))?;
        let (result, is_atomic) = (self.b.body.results(op).next(), self.b.body.is(op, &ops::ATOMIC_RMW));
        let lead = result.or(value).unwrap_or(offsets);
        let ((layout, shape), grid) = (self.plan.tile(lead), self.plan.tile(offsets).1);
        let grid_layout = layout.map_dims(|dim| (dim < grid.len()).then_some(dim));
        let has_chunks = shape.len() > grid.len();
        let run = if has_chunks && !is_atomic { gcd(layout.row_run(shape), LONGEST_RUN) as usize } else { 1 };

        let starts = self.registers_in(offsets, grid_layout);
        let masks = mask.map(|mask| {
            (
                self.plan.tile(mask).1,
                self.registers_in(mask, layout.map_dims(|dim| (dim < self.plan.tile(mask).1.len()).then_some(dim))),
            )
        });
        let values = value.map(|value| self.registers_in(value, layout));
        let is_first = value.and_then(|_| self.lane.is_first_copy(&mut self.b, &layout));
        let mut results = Vec::new();
        for register in (0..layout.registers(shape)).step_by(run) {
            let coords = layout.element(shape, 0, register);
            let mut offset = self.scalar(starts[layout.register(grid, &coords)]);
            if has_chunks {
                let own = self.lane.offset(&mut self.b, &layout, grid.len());
                let within = self.b.add_int(own, coords[grid.len()]);
                offset = self.b.add(offset, within);
            }
            let mask = masks.as_ref().map(|(shape, masks)| self.scalar(masks[layout.register(shape, &coords)]));
            let mask = all_of(&mut self.b, mask.into_iter().chain(is_first));
            let value = values.as_ref().map(|values| self.run_value(&values[register..register + run]));
            let ty = result
                .map(|result| if run > 1 { self.lane_type(run, self.element(result)) } else { self.element(result) });
            results.extend(match (is_atomic, mask, value) {
                (true, Some(mask), Some(value)) => Some(self.atomic(op, source, offset, mask, value)),
                _ => self.one_access(
                    op,
                    NewOp::new(self.b.body.def(op))
                        .operands(value)
                        .operands([source, offset])
                        .operands(mask)
                        .results(ty),
                    run,
                ),
            });
        }
        if result.is_some() {
            if is_first.is_some() {
                let table: Vec<i64> = (0..layout.owners()).map(|lane| first_copy(&layout, lane).into()).collect();
                let first = self.lane.lookup(&mut self.b, &table, Type::I32);
                results.iter_mut().for_each(|result| *result = self.shuffle("idx", *result, first));
            }
            let share = if run == 1 {
                results.into_iter().map(Register::scalar).collect()
            } else {
                self.assemble(
                    results.into_iter().enumerate().map(|(index, value)| (index * run..(index + 1) * run, value)),
                )
            };
            self.define(op, share, layout);
        }
        Ok(())
    }

    fn one_access(&mut self, like: Op, mut new: NewOp, run: usize) -> Option<Value> {
        if run > 1 {
            new.set_prop("chunk_size", self.b.cx.int_attr(run as i128, Type::I64));
        }
        if self.b.body.is(like, &ops::PREFETCH) {
            new.set_prop("offset_align_byte", self.b.body.prop(like, "offset_align_byte"));
        }
        let op = self.b.op(access::with_hints(&self.b, like, new));
        self.b.body.results(op).next()
    }

    fn atomic(&mut self, like: Op, source: Value, offset: Value, mask: Value, value: Value) -> Value {
        let (cx, element) = (self.b.cx, self.b.ty(value));
        let desc = TensorDesc {
            chunk_size: Some(1),
            is_shared: crate::surface::is_shared(cx, self.b.ty(source)),
            ..TensorDesc::block(&[1], element)
        };
        let [offset, mask, value] = [offset, mask, value].map(|scalar| splat(&mut self.b, scalar, &[1]));
        let descriptor =
            self.b.value(NewOp::new(&ops::CREATE_TDESC).operands([source, offset]).result(cx.custom_type(desc)));
        let new = NewOp::new(&ops::ATOMIC_RMW)
            .operands([descriptor, mask, value])
            .prop("kind", self.b.body.prop(like, "kind"));
        let old = self.b.value(new.result(self.b.ty(value)));
        extract(&mut self.b, old, &[0])
    }
}
