//! The lane code that copies a tile into shared memory. Neighbouring lanes take neighbouring units of a row.

use laneflow_ir::dialects::{arith, memref};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, Result, Type, Value};

use super::{Load, Stager, Swizzle};
use crate::Surface;
use crate::access::{self, Offsets};
use crate::build::{all_of, fork, guard};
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
pub(super) struct Window {
    /// `None` if the tile never starts before the surface.
    first: Option<Value>,
    pub length: Value,
}

impl Window {
    /// Builds a place in the tile as one in the window. As an unsigned number, one before it is past any length.
    pub fn relative(self, b: &mut Builder<'_>, place: Value) -> Value {
        self.first.map_or(place, |first| b.binary(&arith::SUBI, place, first))
    }
}

/// One copy of a load's tile, perhaps that of a later step of its loop.
pub(super) struct Transfer<'l> {
    pub load: &'l Load,
    pub surface: Surface,
    pub offsets: Offsets,
    /// The byte of the scratch buffer that it goes to.
    pub start: Value,
}

/// Where a transfer's tile lies.
pub(super) struct Placed {
    /// The addresses of its first element in shared and in global memory.
    pub to: Value,
    pub from: Value,
    /// The bytes from one row to the next, and from one column to the next, in global memory.
    pub steps: [Value; 2],
    pub windows: [Option<Window>; 2],
}

impl Stager<'_, '_> {
    /// Starts some copies, unless they are not `wanted`. What lies outside a surface becomes zero.
    ///
    /// They share one test, so that the fast ones stay straight-line code.
    pub(super) fn copy(&mut self, transfers: &[Transfer<'_>], wanted: Option<Value>) -> Result<()> {
        let outside = self.b.point;
        let test = |Transfer { load, surface, offsets, .. }: &Transfer<'_>| {
            load.fit.facts.test(self.b, &load.fit.needs, surface, offsets)
        };
        let tests: Vec<Value> = transfers.iter().filter_map(test).collect();
        if let Some(passes) = all_of(self.b, tests) {
            let [fast, general] = fork(self.b, passes);
            self.b.point = general;
            if let Some(wanted) = wanted {
                self.b.point = guard(self.b, wanted);
            }
            transfers.iter().try_for_each(|transfer| self.copy_elements(transfer))?;
            self.b.point = fast;
        }
        transfers.iter().try_for_each(|transfer| self.copy_units(transfer, wanted))?;
        self.b.point = outside;
        Ok(())
    }

    pub(super) fn place(&mut self, transfer: &Transfer<'_>, has_contiguous_rows: bool) -> Result<Placed> {
        let Transfer { load, surface, offsets, start } = transfer;
        self.b.loc = load.loc;
        let bytes = load.fit.facts.element_bytes;
        let (address, sizes, mut strides) = surface.build(self.b);
        if has_contiguous_rows {
            strides[1] = self.b.index(1);
        }
        let steps = [0, 1].map(|dim| self.b.mul_int(strides[dim], bytes));
        let origin = [0, 1].map(|dim| access::as_value(self.b, offsets[dim]));
        let [down, across] = [0, 1].map(|dim| self.b.mul(origin[dim], steps[dim]));
        let skipped = self.b.add(down, across);
        let address = self.b.cast_int(address, Type::INDEX);
        let from = self.b.add(address, skipped);
        let buffer = self.scratch.view(self.b, *start, load.shape[0] * load.row_bytes(self.b))?;
        let to = self.b.unary(&memref::EXTRACT_ALIGNED_POINTER_AS_INDEX, buffer, Type::INDEX);
        let windows = [0, 1].map(|dim| self.window(load, dim, origin[dim], sizes[dim]));
        Ok(Placed { to, from, steps, windows })
    }

    /// The fast copy, of whole aligned units.
    fn copy_units(&mut self, transfer: &Transfer<'_>, mut wanted: Option<Value>) -> Result<()> {
        let load = transfer.load;
        let outside = self.b.point;
        // Copies that have masks anyway take one more for free. The others keep none.
        if let Some(wanted) = wanted.take_if(|_| (0..2).all(|dim| load.fit.facts.is_inside(dim))) {
            self.b.point = guard(self.b, wanted);
        }
        let Placed { to, from, steps: [pitch, _], windows } = self.place(transfer, true)?;
        let row_bytes = load.row_bytes(self.b);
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
            self.staging.copy(self.b, unit.to, unit.from, load.fit.unit, filled);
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
        if load.fit.facts.is_inside(dim) {
            return None;
        }
        let b = &mut *self.b;
        let (zero, extent) = (b.index(0), b.index(load.shape[dim]));
        let (start, first) = if load.fit.facts.may_start_before(dim) {
            let start = b.binary(&arith::MAXSI, origin, zero);
            let before = b.binary(&arith::SUBI, start, origin);
            (start, Some(b.binary(&arith::MINUI, before, extent)))
        } else {
            (origin, None)
        };
        // A negative size leaves nothing.
        let passed = b.binary(&arith::MINSI, start, size);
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
        let [rows, columns] =
            [0, 1].map(|dim| windows[dim].map(|window| (window.relative(self.b, position[dim]), window.length)));
        let (none, mut all) = (self.b.int(0, Type::I32), self.b.int(load.fit.unit, Type::I32));
        if let Some((place, length)) = columns.filter(|_| !load.fit.has_whole_units()) {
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
