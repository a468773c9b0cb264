//! Loading a matrix from shared memory with the instructions that deal 8 rows of 16 bytes to the lanes.

use laneflow_ir::dialects::{memref, vector};
use laneflow_ir::{Op, Type, Value};

use super::Distributor;
use super::registers::part_registers;
use crate::own_ops::LoadFragments;
use crate::stage::Chunks;
use crate::target::{CHUNK_BYTES, FRAGMENT_ROWS};
use crate::{FragmentInstruction, Layout, Level, MemDesc, Target, access, ops};

/// The fragments that one instruction may load, down and across, most first.
const GROUPS: [[i64; 2]; 6] = [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]];

/// How a tile is loaded as fragments.
struct Cover<'a> {
    instruction: &'a FragmentInstruction,
    /// The fragments of the tile, and of one instruction, down and across.
    counts: [i64; 2],
    group: [i64; 2],
}

impl<'a> Cover<'a> {
    fn of(target: &'a dyn Target, bits: u32, shape: &[i64], layout: &Layout) -> Option<Self> {
        let &[rows, columns] = shape else { return None };
        let with = |group: [i64; 2], instruction: &'a FragmentInstruction| {
            let [height, width] = instruction.shape;
            let suits = instruction.bits == bits
                && i64::from(instruction.count) == group[0] * group[1]
                && instruction.layout.agrees_with(layout)
                && rows % (height * group[0]) == 0
                && columns % (width * group[1]) == 0;
            suits.then_some(Self { instruction, counts: [rows / height, columns / width], group })
        };
        GROUPS.into_iter().find_map(|group| target.fragment_instructions().iter().find_map(|row| with(group, row)))
    }

    /// Where each fragment of an instruction lies among the others.
    fn places(&self, goes_across: bool) -> Vec<[i64; 2]> {
        let [down, across] = self.group;
        let place = |index| if goes_across { [index / across, index % across] } else { [index % down, index / down] };
        (0..down * across).map(place).collect()
    }
}

impl Distributor<'_, '_> {
    /// Distributes an `xegpu.load_matrix` if its layout is a fragment's and its rows are aligned.
    pub(super) fn load_fragments(&mut self, op: Op, matrix: &MemDesc) -> Option<()> {
        let cx = self.b.cx;
        let view = self.view(op);
        let (Some(chunks), memory) = Chunks::of(cx, view.body, ops::memory(view)?) else { return None };
        let buffer = ops::CreateMemDesc::of(self.view(view.body.defining_op(memory)?))?.source;
        let tile = view.result();
        let (layout, shape) = self.plan.tile(tile);
        let bits = cx.bit_width(matrix.element)?;
        let cover = Cover::of(self.target, bits, shape, &layout)?;
        let fragment = cover.instruction.shape;
        let bytes = i64::from(bits / 8);
        let pitch = matrix.steps()[0].2 * bytes;
        // A matrix instruction wants consecutive registers to go down its factor, and this order saves moving them.
        let places = cover.places(view.body.users(tile).all(|user| view.body.is(user, &vector::TRANSPOSE)));

        let offsets = access::offsets(view, 2);
        let [top, left] = [0, 1].map(|dim| self.b.mixed(offsets[dim]));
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
        let mut addresses: Vec<Option<Value>> = vec![None; chunks.group() as usize];
        let ty = self.lane_type(places.len() * layout.registers(&fragment), matrix.element);
        let dealt = cover.instruction.layout.to_attr(cx, Level::Lanes, &fragment);
        let starts = |dim: usize| (0..cover.counts[dim]).step_by(cover.group[dim] as usize);
        let mut loaded = Vec::new();
        for (i, j) in starts(0).flat_map(|i| starts(1).map(move |j| (i, j))) {
            let within = j % chunks.group();
            let first = *addresses[within as usize].get_or_insert_with(|| {
                let column = self.b.add_int(column, within * fragment[1]);
                let column = chunks.column(&mut self.b, row, column, bytes);
                let across = self.b.mul_int(column, bytes);
                let distance = self.b.add(down, across);
                self.b.add(base, distance)
            });
            let address = self.b.add_int(first, i * FRAGMENT_ROWS * pitch + (j - within) * CHUNK_BYTES);
            let origins = places.iter().map(move |place| [(i + place[0]) * fragment[0], (j + place[1]) * fragment[1]]);
            let registers = origins.flat_map(move |origin| part_registers(&layout, shape, &origin, &fragment));
            loaded.push((registers, self.b.value(LoadFragments::new(address, dealt).op(cx).result(ty))));
        }
        self.define(op, self.assemble(loaded.into_iter()), layout);
        Some(())
    }
}
