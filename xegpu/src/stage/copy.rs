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
    /// In the tile, in elements, as `i32`s.
    position: [Value; 2],
    /// Its addresses in shared and in global memory.
    to: Value,
    from: Value,
}

/// The part of a tile that lies in its surface along one dimension, as `i32`s. It is the same in all lanes, and leaves
/// each of their masks one narrow comparison.
#[derive(Clone, Copy)]
struct Window {
    /// `None` if the tile never starts before the surface.
    first: Option<Value>,
    length: Value,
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
        let windows = [0, 1].map(|dim| self.window(load, dim, origin[dim], sizes[dim]));

        let per_row = row_bytes / load.fit.unit;
        let (units, rows_per_round) = (load.shape[0] * per_row, self.threads / per_row);
        let is_regular = self.threads % (per_row * SWIZZLE_ROWS) == 0;
        let mut previous: Option<Unit> = None;
        for first in (0..units).step_by(self.threads as usize) {
            let index = self.b.add_int(self.thread, first);
            let unit = match previous.filter(|_| is_regular) {
                Some(previous) => self.rows_below(previous, rows_per_round, row_bytes, pitch),
                None => self.unit(load, [to, from], index, pitch),
            };
            previous = Some(unit);
            if first + self.threads > units {
                let units = self.b.index(units);
                let has_unit = self.b.compare(IntPredicate::Ult, index, units);
                self.b.point = guard(self.b, has_unit);
            }
            let filled = self.filled(load, unit.position, windows, wanted);
            let copy = self.staging.copy(self.b, unit.to, unit.from, load.fit.unit, filled);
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

    /// The unit with this row-major number in the tile that starts at these addresses.
    fn unit(&mut self, load: &Load, [to, from]: [Value; 2], index: Value, pitch: Value) -> Unit {
        let (bytes, row_bytes) = (element_bytes(self.b.cx, load.element), load.row_bytes(self.b));
        let (per_row, shared_pitch) = (self.b.index(row_bytes / load.fit.unit), self.b.index(row_bytes));
        let (row, within) =
            (self.b.binary(&arith::DIVUI, index, per_row), self.b.binary(&arith::REMUI, index, per_row));
        let position = [row, self.b.mul_int(within, load.fit.unit / bytes)];
        let swizzled = Swizzle::new(row_bytes).column(self.b, row, within, load.fit.unit);
        let shared_bytes = self.distance([row, swizzled], shared_pitch, load.fit.unit);
        let global_bytes = self.distance(position, pitch, bytes);
        Unit {
            position: position.map(|place| self.b.cast_int(place, Type::I32)),
            to: self.b.add(to, shared_bytes),
            from: self.b.add(from, global_bytes),
        }
    }

    /// The distance is added last, so that a constant one becomes the instruction's offset and takes no register.
    fn rows_below(&mut self, unit: Unit, rows: i64, row_bytes: i64, pitch: Value) -> Unit {
        let down = self.b.mul_int(pitch, rows);
        Unit {
            position: [self.b.add_int(unit.position[0], rows), unit.position[1]],
            to: self.b.add_int(unit.to, rows * row_bytes),
            from: self.b.add(unit.from, down),
        }
    }

    /// `None` if the whole tile is inside.
    fn window(&mut self, load: &Load, dim: usize, origin: Value, size: Value) -> Option<Window> {
        if load.fit.is_inside[dim] {
            return None;
        }
        let b = &mut *self.b;
        let (zero, extent) = (b.index(0), b.index(load.shape[dim]));
        let (start, first) = if load.fit.may_start_before[dim] {
            let start = b.binary(&arith::MAXSI, origin, zero);
            let before = b.binary(&arith::SUBI, start, origin);
            (start, Some(b.binary(&arith::MINUI, before, extent)))
        } else {
            (origin, None)
        };
        let passed = b.binary(&arith::MINUI, start, size);
        let left = b.binary(&arith::SUBI, size, passed);
        let length = b.binary(&arith::MINUI, left, extent);
        Some(Window { first: first.map(|first| b.cast_int(first, Type::I32)), length: b.cast_int(length, Type::I32) })
    }

    /// How many bytes of the unit at a position lie inside the surface; `None` if all do.
    fn filled(
        &mut self,
        load: &Load,
        position: [Value; 2],
        windows: [Option<Window>; 2],
        wanted: Option<Value>,
    ) -> Option<Value> {
        // As an unsigned number, a place before the window is past any length.
        let [rows, columns] = [0, 1].map(|dim| {
            let Window { first, length } = windows[dim]?;
            Some((first.map_or(position[dim], |first| self.b.binary(&arith::SUBI, position[dim], first)), length))
        });
        let (none, mut all) = (self.b.int(0, Type::I32), self.b.int(load.fit.unit, Type::I32));
        if let Some((place, length)) = columns.filter(|_| !load.fit.has_whole_units) {
            let left = self.b.binary(&arith::SUBI, length, place);
            let left = self.b.mul_int(left, element_bytes(self.b.cx, load.element));
            all = self.b.binary(&arith::MINUI, left, all);
        }
        // Each condition that fails empties the next window. A lane's units mostly share all but the last.
        let mut is_inside = wanted;
        for (place, length) in [columns, rows].into_iter().flatten() {
            let length = is_inside.map_or(length, |is_inside| self.b.select(is_inside, length, none));
            is_inside = Some(self.b.compare(IntPredicate::Ult, place, length));
        }
        Some(self.b.select(is_inside?, all, none))
    }
}
