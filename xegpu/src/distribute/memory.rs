//! Loads, stores and prefetches of blocks, in global and in shared memory.

use std::rc::Rc;

use laneflow_ir::{Attr, Op, Result, Shape, Value};

use super::Distributor;
use super::registers::{Share, part_registers};
use crate::access::{self, Offsets};
use crate::blocks::{self, Piece};
use crate::build::{guard, reshape};
use crate::plan::annotate::block_type;
use crate::stage::Swizzle;
use crate::{Access, BlockForm, Layout, Level, MemDesc, TensorDesc};

/// The most bits that a lane moves to or from shared memory at once.
const WIDEST_SHARED_ACCESS: i64 = 128;

impl<'a> Distributor<'a, '_> {
    /// The block instructions for an access whose value has `layout`.
    fn cover(&mut self, op: Op, access: Access, layout: Layout) -> Option<Rc<[Piece]>> {
        let (cx, target) = (self.plan.rules.cx, self.target);
        let desc = TensorDesc::of(cx, self.b.ty(self.b.body.group(op, "memory")[0])).filter(|desc| !desc.is_shared)?;
        let (bits, shape) = (cx.bit_width(desc.element)?, &desc.shape[..]);
        self.covers
            .entry((access, bits, shape, layout))
            .or_insert_with(|| blocks::cover(target, access, bits, shape, &layout).map(Rc::from))
            .clone()
    }

    /// The access to one piece, with no result yet. `skipped` columns come before the tile.
    fn piece(&mut self, op: Op, piece: &Piece, value: Option<Value>, skipped: i64) -> Result<laneflow_ir::NewOp> {
        let (row, descriptor) = (piece.instruction, self.b.body.group(op, "memory")[0]);
        let leading = usize::from(row.form == BlockForm::Linear);
        let ty = block_type(self.b.cx, self.b.body, descriptor, &row.shape[leading..], row.count);
        let descriptor = self.descriptors.retyped(&mut self.b, op, descriptor, ty)?;
        let (start, origin) =
            (access::offsets(self.view(op), 2 - leading), [piece.origin[0], piece.origin[1] + skipped]);
        let offsets: Offsets = start
            .into_iter()
            .zip(&origin[leading..])
            .map(|(start, &origin)| access::add(&mut self.b, start, Ok(origin)))
            .collect();
        let new = access::access_like(&self.b, op, value, descriptor, &offsets);
        Ok(match row.form {
            BlockForm::Packed => new.prop("packed", Attr::UNIT),
            BlockForm::Transposed => new.prop("transpose", self.b.cx.i64s_attr(&[1, 0])),
            _ => new,
        })
    }

    /// A prefetch that no instruction covers is left out: it changes no result.
    pub(super) fn prefetch(&mut self, op: Op) -> Result<()> {
        let desc = TensorDesc::of(self.b.cx, self.view(op).operand_type(0));
        let (count, width) = desc.map_or((0, 0), |desc| (desc.array_length.min(8), desc.shape[desc.shape.len() - 1]));
        let is_modest = desc.is_some_and(|desc| desc.element_count() <= 1 << 20);
        let pieces =
            is_modest.then(|| self.cover(op, Access::Prefetch, Layout::default())).flatten().unwrap_or_default();
        for (block, piece) in (0..count).flat_map(|block| pieces.iter().map(move |piece| (block, piece))) {
            let new = self.piece(op, piece, None, block * width)?;
            self.b.op(new);
        }
        self.replaced.push(op);
        Ok(())
    }

    pub(super) fn block_access(&mut self, op: Op) -> Result<()> {
        let stored = self.b.body.group(op, "value").first().copied();
        let tile = stored.unwrap_or_else(|| self.b.body.result(op, 0));
        let access = if stored.is_some() { Access::Store } else { Access::Load };
        let (planned, shape) = self.plan.tile(tile);
        // Lane code names an access's layout with an attribute.
        let layout = if planned.is_simple() { planned } else { self.plan.rules.owners.default_layout(shape) };
        let Some(pieces) = self.cover(op, access, layout) else { return self.elementwise_access(op, tile, layout) };
        let places = move |piece: &Piece| {
            let (Piece { instruction: row, origin }, leading) = (*piece, 2 - shape.len());
            let block = move |block| {
                part_registers(
                    &layout,
                    shape,
                    &[origin[0], origin[1] + block * row.shape[1]][leading..],
                    &row.shape[leading..],
                )
            };
            (0..row.count).flat_map(block)
        };
        let is_whole = matches!(&pieces[..], [only] if only.instruction.count == 1);
        if stored.is_some() {
            let share = self.share_in(tile, layout);
            let registers = self.registers_of(&share);
            for piece in pieces.iter() {
                let part = if is_whole {
                    self.pack_share(&share)
                } else {
                    self.pack(&places(piece).map(|place| registers[place]).collect::<Vec<_>>())
                };
                let new = self.piece(op, piece, Some(part), 0)?;
                self.b.op(new);
            }
            return Ok(());
        }
        let mut load = |piece: &Piece| {
            let row = piece.instruction;
            let ty = self.lane_type(
                (row.shape[0] * row.shape[1] * row.count) as usize / layout.owners() as usize,
                self.element(tile),
            );
            self.piece(op, piece, None, 0).map(|new| self.b.value(new.result(ty)))
        };
        let loaded = pieces.iter().map(&mut load).collect::<Result<smallvec::SmallVec<[Value; 4]>>>()?;
        let share =
            if is_whole { Share::Vector(loaded[0]) } else { self.assemble(pieces.iter().map(places).zip(loaded)) };
        self.define(op, share, layout);
        Ok(())
    }

    /// Keeps the access whole, with the layout that says which elements are the lane's. Legalization expands it.
    fn elementwise_access(&mut self, op: Op, tile: Value, layout: Layout) -> Result<()> {
        let cx = self.b.cx;
        let shape = self.plan.shape(tile);
        let descriptor = self.b.body.group(op, "memory")[0];
        let ty = block_type(cx, self.b.body, descriptor, shape, 1);
        let descriptor = self.descriptors.retyped(&mut self.b, op, descriptor, ty)?;
        // The dialect takes a flat value only if it is a part of the block.
        let flat = [layout.registers(shape) as i64];
        let held: &[i64] = if layout.is_replicated() { shape } else { &flat };
        let stored = (self.b.body.results(op).len() == 0)
            .then(|| self.vector_in(tile, layout))
            .map(|share| reshape(&mut self.b, share, held));
        let new = access::access_like(&self.b, op, stored, descriptor, &access::offsets(self.view(op), shape.len()));
        let new = new
            .prop("layout", layout.to_attr(cx, Level::Lanes, shape))
            .results(stored.is_none().then(|| cx.vector_type(held, self.element(tile))));
        let new = self.b.op(new);
        if let Some(loaded) = self.b.body.results(new).next() {
            let share = reshape(&mut self.b, loaded, &flat);
            self.define(op, Share::Vector(share), layout);
        }
        Ok(())
    }

    /// Each lane moves its own runs of a matrix in shared memory.
    pub(super) fn matrix_access(&mut self, op: Op) {
        let (cx, memory, stored) =
            (self.b.cx, self.b.body.group(op, "memory")[0], self.b.body.group(op, "value").first().copied());
        let tile = stored.unwrap_or_else(|| self.b.body.result(op, 0));
        let ((layout, shape), element) = (self.plan.tile(tile), self.element(tile));
        let Some(matrix) = MemDesc::of(cx, self.b.ty(memory)) else { return };
        if stored.is_none() && self.load_fragments(op, matrix).is_some() {
            return;
        }
        let (swizzle, memory) = Swizzle::of(cx, self.b.body, memory);
        let (mut start, leading) =
            (access::offsets(self.view(op), matrix.shape.len()), matrix.shape.len().saturating_sub(shape.len()));
        for (dim, start) in start[leading..].iter_mut().enumerate().filter(|(dim, _)| layout.digit(*dim).is_some()) {
            let offset = self.lane.offset(&mut self.b, &layout, dim);
            *start = access::add(&mut self.b, *start, Err(offset));
        }
        let is_row_major = matrix.layout.block.is_empty() && matrix.contiguous_run() > 1;
        let longest = if is_row_major {
            WIDEST_SHARED_ACCESS / i64::from(cx.bit_width(element).unwrap_or(128).max(8))
        } else {
            1
        };
        let run = crate::layout::gcd(layout.row_run(shape), longest.max(1)) as usize;
        let run_shape: Shape = (1..matrix.shape.len()).map(|_| 1).chain([run as i64]).collect();
        let values: Vec<Option<Value>> = match stored.map(|tile| self.registers_in(tile, layout)) {
            Some(registers) => registers
                .chunks(run)
                .map(|run| {
                    Some(self.run_value(run))
                        .map(|value| if run.len() > 1 { reshape(&mut self.b, value, &run_shape) } else { value })
                })
                .collect(),
            None => vec![None; layout.registers(shape) / run],
        };
        let each_run = |b: &mut laneflow_ir::Builder<'_>| -> Vec<Value> {
            let one_run = |(index, &value): (usize, &Option<Value>)| {
                let mut offsets = start.clone();
                for (offset, coord) in offsets[leading..].iter_mut().zip(layout.element(shape, 0, index * run)) {
                    *offset = access::add(b, *offset, Ok(coord));
                }
                if let Some(swizzle) = swizzle {
                    let [row, column] = [0, 1].map(|dim| access::as_value(b, offsets[dim]));
                    offsets[1] = Err(swizzle.column(b, row, column, crate::surface::element_bytes(cx, element)));
                }
                let ty = value.is_none().then(|| if run > 1 { cx.vector_type(&run_shape, element) } else { element });
                let new = b.op(access::access_like(b, op, value, memory, &offsets).results(ty));
                b.body
                    .results(new)
                    .next()
                    .map(|loaded| if run > 1 { reshape(b, loaded, &[run as i64]) } else { loaded })
            };
            values.iter().enumerate().filter_map(one_run).collect()
        };
        if let Some(is_first) = stored.and_then(|_| self.lane.is_first_copy(&mut self.b, &layout)) {
            self.b.point = guard(&mut self.b, is_first);
        }
        if let (loaded, None) = (each_run(&mut self.b), stored) {
            let share = self
                .assemble(loaded.into_iter().enumerate().map(|(index, value)| (index * run..(index + 1) * run, value)));
            self.define(op, share, layout);
        }
    }

    /// Some registers as a vector, or one as a scalar.
    pub(super) fn run_value(&mut self, run: &[super::registers::Register]) -> Value {
        if let [only] = run { self.scalar(*only) } else { self.pack(run) }
    }
}
