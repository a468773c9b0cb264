//! Loading a matrix from shared memory with the instruction that deals 8 rows of 16 bytes to the lanes.

use laneflow_ir::dialects::{memref, vector};
use laneflow_ir::{Op, Type, Value};

use super::Distributor;
use super::registers::part_registers;
use crate::stage::Swizzle;
use crate::target::{CHUNK_BYTES, FRAGMENT_ROWS};
use crate::{MemDesc, access};

/// The fragments that one instruction loads, down and across, most first.
const GROUPS: [[i64; 2]; 6] = [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]];

impl Distributor<'_, '_> {
    /// Distributes an `xegpu.load_matrix` if its layout is a fragment's and its rows are aligned.
    pub(super) fn load_fragments(&mut self, op: Op, matrix: &MemDesc) -> Option<()> {
        let (cx, view, staging) = (self.b.cx, self.view(op), self.target.staging()?);
        let (tile, bits) = (view.result(), cx.bit_width(matrix.element)?);
        let (Some(swizzle), memory) = Swizzle::of(cx, view.body, view.operand(0)) else { return None };
        let (layout, shape) = self.plan.tile(tile);
        let is_dealt = |transposed: &bool| {
            staging.fragment_layout(bits, *transposed).is_some_and(|dealt| dealt.agrees_with(&layout))
        };
        let transposed = [false, true].into_iter().find(is_dealt).filter(|_| shape.len() == 2)?;
        let bytes = i64::from(bits / 8);
        let (fragment, pitch) = ([FRAGMENT_ROWS, CHUNK_BYTES / bytes], matrix.steps()[0].2 * bytes);
        let counts = [shape[0] / fragment[0], shape[1] / fragment[1]];
        let group = GROUPS.into_iter().find(|group| counts[0] % group[0] == 0 && counts[1] % group[1] == 0)?;
        // A matrix instruction wants consecutive registers to go down its factor, and this order saves moving them.
        let goes_across = view.body.users(tile).all(|user| view.body.is(user, &vector::TRANSPOSE));
        let place = |index: i64| {
            if goes_across { [index / group[1], index % group[1]] } else { [index % group[0], index / group[0]] }
        };
        let places: Vec<[i64; 2]> = (0..group[0] * group[1]).map(place).collect();

        let (buffer, offsets) = (view.body.operands(view.body.defining_op(memory)?)[0], access::offsets(view, 2));
        let [top, left] = [0, 1].map(|dim| access::as_value(&mut self.b, offsets[dim]));
        let base = self.b.unary(&memref::EXTRACT_ALIGNED_POINTER_AS_INDEX, buffer, Type::INDEX);
        let of_lane = |lane: i64| places[(lane / FRAGMENT_ROWS) as usize % places.len()];
        let lanes = || 0..i64::from(self.target.lanes());
        let rows: Vec<i64> = lanes().map(|lane| of_lane(lane)[0] * FRAGMENT_ROWS + lane % FRAGMENT_ROWS).collect();
        let columns: Vec<i64> = lanes().map(|lane| of_lane(lane)[1] * fragment[1]).collect();
        let [row, column] = [(top, rows), (left, columns)].map(|(first, table)| {
            let own = self.lane.lookup(&mut self.b, &table, Type::INDEX);
            self.b.add(first, own)
        });
        let down = self.b.mul_int(row, pitch);

        // Only the place within a swizzle's group needs an address of its own; the rest is a constant distance.
        let mut addresses: Vec<Option<Value>> = vec![None; swizzle.group as usize];
        let ty = self.lane_type(places.len() * layout.registers(&fragment), matrix.element);
        let starts = |dim: usize| (0..counts[dim]).step_by(group[dim] as usize);
        let mut loaded = Vec::new();
        for (i, j) in starts(0).flat_map(|i| starts(1).map(move |j| (i, j))) {
            let within = j % swizzle.group;
            let first = *addresses[within as usize].get_or_insert_with(|| {
                let column = self.b.add_int(column, within * fragment[1]);
                let column = swizzle.column(&mut self.b, row, column, bytes);
                let across = self.b.mul_int(column, bytes);
                let distance = self.b.add(down, across);
                self.b.add(base, distance)
            });
            let address = self.b.add_int(first, i * FRAGMENT_ROWS * pitch + (j - within) * CHUNK_BYTES);
            let origins = places.iter().map(move |place| [(i + place[0]) * fragment[0], (j + place[1]) * fragment[1]]);
            let registers = origins.flat_map(move |origin| part_registers(&layout, shape, &origin, &fragment));
            loaded.push((registers, staging.load_fragments(&mut self.b, address, transposed, ty)));
        }
        self.define(op, self.assemble(loaded.into_iter()), layout);
        Some(())
    }
}
