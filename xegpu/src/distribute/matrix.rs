//! Loads and stores of a matrix in shared memory, of which each lane moves its own runs.

use laneflow_ir::row::Mixed;
use laneflow_ir::{Context, Op, Shape, Value};

use super::distributor::Distributor;
use crate::access::{self, Offsets};
use crate::build::{guard, reshape};
use crate::layout::gcd;
use crate::stage::Chunks;
use crate::surface::element_bytes;
use crate::{Layout, MemDesc, ops};

/// The most bits that a lane moves to or from shared memory at once.
const WIDEST_ACCESS: u32 = 128;

/// The most neighbouring elements of a matrix that one access can move.
fn longest_run(cx: &Context, matrix: &MemDesc) -> i64 {
    let is_row_major = matrix.layout.block.is_empty() && matrix.contiguous_run() > 1;
    let bits = cx.bit_width(matrix.element).filter(|_| is_row_major);
    bits.map_or(1, |bits| (WIDEST_ACCESS / bits.max(8)).max(1).into())
}

impl Distributor<'_, '_> {
    pub(super) fn matrix_access(&mut self, op: Op) {
        let cx = self.b.cx;
        let memory = access::memory(self.view(op));
        let matrix = MemDesc::of(cx, self.b.ty(memory)).expect("the verifier has seen a matrix");
        let stored = ops::stored_value(self.view(op));
        if stored.is_none() && self.load_fragments(op, matrix).is_some() {
            return;
        }
        let tile = stored.unwrap_or_else(|| self.b.body.result(op, 0));
        let (layout, shape) = self.plan.tile(tile);
        let element = self.element(tile);
        let (chunks, memory) = Chunks::of(cx, self.b.body, memory);
        // The tile has the matrix's last dimensions.
        let leading = matrix.shape.len().saturating_sub(shape.len());
        let start = self.lane_start(access::offsets(self.view(op), matrix.shape.len()), leading, &layout);

        let length = gcd(layout.row_run(shape), longest_run(cx, matrix)) as usize;
        let run_shape: Shape = (1..matrix.shape.len()).map(|_| 1).chain([length as i64]).collect();
        let mut values: Vec<Option<Value>> = vec![None; layout.registers(shape) / length];
        if stored.is_some() {
            for (value, run) in values.iter_mut().zip(self.registers_in(tile, layout).chunks(length)) {
                let run = self.run_value(run);
                *value = Some(if length > 1 { reshape(&mut self.b, run, &run_shape) } else { run });
            }
            if let Some(is_first) = self.lane.is_first_copy(&mut self.b, &layout) {
                self.b.point = guard(&mut self.b, is_first);
            }
        }

        let b = &mut self.b;
        let mut loaded = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            let mut offsets = start.clone();
            for (offset, coord) in offsets[leading..].iter_mut().zip(layout.element(shape, 0, index * length)) {
                *offset = access::add(b, *offset, Mixed::Constant(coord));
            }
            if let Some(chunks) = chunks {
                let [row, column] = [0, 1].map(|dim| b.mixed(offsets[dim]));
                offsets[1] = Mixed::Value(chunks.column(b, row, column, element_bytes(cx, element)));
            }
            let new = access::access_like(b, op, value, memory, &offsets);
            if value.is_some() {
                b.op(new);
            } else if length == 1 {
                loaded.push(b.value(new.result(element)));
            } else {
                let run = b.value(new.result(cx.vector_type(&run_shape, element)));
                loaded.push(reshape(b, run, &[length as i64]));
            }
        }
        if stored.is_none() {
            let share = self.share_of_runs(loaded, length);
            self.define(op, share, layout);
        }
    }

    /// `start`, whose dimensions after the `leading` ones are a tile's, moved to the lane's first element.
    fn lane_start(&mut self, mut start: Offsets, leading: usize, layout: &Layout) -> Offsets {
        for (dim, start) in start[leading..].iter_mut().enumerate().filter(|(dim, _)| layout.digit(*dim).is_some()) {
            let offset = self.lane.offset(&mut self.b, layout, dim);
            *start = access::add(&mut self.b, *start, Mixed::Value(offset));
        }
        start
    }
}
