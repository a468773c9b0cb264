//! The lane code that copies a tile into shared memory. Neighbouring lanes take neighbouring units of a row.

use laneflow_ir::dialects::{arith, memref};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Result, Type, Value};

use super::{Load, Stager, Swizzle};
use crate::Surface;
use crate::access::{self, Offset};
use crate::build::guard;
use crate::surface::element_bytes;

/// The rows after which a swizzle repeats.
const SWIZZLE_ROWS: i64 = 8;

/// What a lane copies in one round.
#[derive(Clone, Copy)]
struct Unit {
    /// In the tile, in elements.
    position: [Value; 2],
    /// From the start of the tile's copy, and from its first element in global memory.
    shared_bytes: Value,
    global_bytes: Value,
}

impl Stager<'_, '_> {
    /// Starts to copy the tile at `offsets` of a descriptor to byte `start` of the scratch buffer, unless it is not
    /// `wanted`. What lies outside the surface becomes zero.
    pub(super) fn copy(
        &mut self,
        load: &Load,
        (descriptor, offsets): (Value, &[Offset]),
        start: Value,
        mut wanted: Option<Value>,
    ) -> Result<()> {
        let (cx, outside) = (self.b.cx, self.b.point);
        let Some(create) = self.b.body.defining_op(descriptor) else { return Ok(()) };
        self.b.loc = load.loc;
        // Copies that have masks anyway take one more for free. The others keep none.
        if let Some(wanted) = wanted.take_if(|_| load.fit.is_inside == [true; 2]) {
            self.b.point = guard(self.b, wanted);
        }
        let (bytes, row_bytes) = (element_bytes(cx, load.element), load.row_bytes(self.b));
        let (address, sizes, strides) = Surface::of(self.b.body.op(cx, create)).build(self.b);
        let origin = [0, 1].map(|dim| access::as_value(self.b, offsets[dim]));
        let (address, pitch) = (self.b.cast_int(address, Type::INDEX), self.b.mul_int(strides[0], bytes));
        let skipped = self.distance(origin, pitch, bytes);
        let from = self.b.add(address, skipped);
        let buffer = self.scratch.view(self.b, start, load.shape[0] * row_bytes)?;
        let to = self.b.unary(&memref::EXTRACT_ALIGNED_POINTER_AS_INDEX, buffer, Type::INDEX);

        let per_row = row_bytes / load.fit.unit;
        let (units, rows_per_round) = (load.shape[0] * per_row, self.threads / per_row);
        let is_regular = self.threads % (per_row * SWIZZLE_ROWS) == 0;
        let mut previous: Option<Unit> = None;
        for first in (0..units).step_by(self.threads as usize) {
            let index = self.b.add_int(self.thread, first);
            let unit = match previous.filter(|_| is_regular) {
                Some(previous) => self.rows_below(previous, rows_per_round, row_bytes, pitch),
                None => self.unit(load, index, pitch),
            };
            previous = Some(unit);
            if first + self.threads > units {
                let units = self.b.index(units);
                let has_unit = self.b.compare(IntPredicate::Ult, index, units);
                self.b.point = guard(self.b, has_unit);
            }
            let position = [0, 1].map(|dim| self.b.add(origin[dim], unit.position[dim]));
            let filled = self.filled(load, position, &sizes, wanted);
            let (to, from) = (self.b.add(to, unit.shared_bytes), self.b.add(from, unit.global_bytes));
            let copy = self.staging.copy(self.b, to, from, load.fit.unit, filled);
            self.ordered(copy);
        }
        self.b.point = outside;
        Ok(())
    }

    /// The bytes that a row and a column lie from the first.
    fn distance(&mut self, [row, column]: [Value; 2], pitch: Value, bytes: i64) -> Value {
        let (down, across) = (self.b.mul(row, pitch), self.b.mul_int(column, bytes));
        self.b.add(down, across)
    }

    /// The unit with this row-major number.
    fn unit(&mut self, load: &Load, index: Value, pitch: Value) -> Unit {
        let (bytes, row_bytes) = (element_bytes(self.b.cx, load.element), load.row_bytes(self.b));
        let (per_row, shared_pitch) = (self.b.index(row_bytes / load.fit.unit), self.b.index(row_bytes));
        let (row, within) =
            (self.b.binary(&arith::DIVUI, index, per_row), self.b.binary(&arith::REMUI, index, per_row));
        let position = [row, self.b.mul_int(within, load.fit.unit / bytes)];
        let swizzled = Swizzle::new(row_bytes).column(self.b, row, within, load.fit.unit);
        let shared_bytes = self.distance([row, swizzled], shared_pitch, load.fit.unit);
        Unit { position, shared_bytes, global_bytes: self.distance(position, pitch, bytes) }
    }

    fn rows_below(&mut self, unit: Unit, rows: i64, row_bytes: i64, pitch: Value) -> Unit {
        let down = self.b.mul_int(pitch, rows);
        Unit {
            position: [self.b.add_int(unit.position[0], rows), unit.position[1]],
            shared_bytes: self.b.add_int(unit.shared_bytes, rows * row_bytes),
            global_bytes: self.b.add(unit.global_bytes, down),
        }
    }

    /// How many bytes of the unit at a position lie inside the surface; `None` if all do.
    fn filled(&mut self, load: &Load, position: [Value; 2], sizes: &[Value], wanted: Option<Value>) -> Option<Value> {
        // As an unsigned number, a negative position is past any size.
        let [rows, columns] = [0, 1].map(|dim| {
            (!load.fit.is_inside[dim]).then(|| self.b.compare(IntPredicate::Ult, position[dim], sizes[dim]))
        });
        let in_column = self.both(wanted, columns);
        let is_inside = self.both(in_column, rows)?;
        let (none, mut all) = (self.b.index(0), self.b.index(load.fit.unit));
        if !load.fit.has_whole_units {
            let left = self.b.binary(&arith::SUBI, sizes[1], position[1]);
            let left = self.b.mul_int(left, element_bytes(self.b.cx, load.element));
            all = self.b.binary(&arith::MINUI, left, all);
        }
        Some(self.b.select(is_inside, all, none))
    }
}
