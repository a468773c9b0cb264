//! A lane's share of a tile, as one vector or as registers that lie in several.

use std::rc::Rc;

use laneflow_ir::dialects::vector;
use laneflow_ir::{Builder, Shape, Value};
use rustc_hash::FxHashMap;

use super::distributor::Distributor;
pub(super) use super::distributor::{Register, Share};
use crate::Layout;
use crate::build::{extract, splat};

fn length(b: &Builder<'_>, vector: Value) -> u32 {
    b.cx.element_count(b.ty(vector)).unwrap_or(1) as u32
}

impl Distributor<'_, '_> {
    /// The share of a tile, or a scalar as a share of one register.
    pub(super) fn share(&self, value: Value) -> Share {
        self.shares[value].clone().unwrap_or_else(|| [Register::scalar(value)].into_iter().collect())
    }

    /// The share of a tile in a layout that need not be its own.
    pub(super) fn share_in(&mut self, tile: Value, layout: Layout) -> Share {
        let (own, shape) = self.plan.tile(tile);
        self.relayout(self.share(tile), shape, own, layout)
    }

    pub(super) fn registers_of(&self, share: &Share) -> Rc<[Register]> {
        match share {
            Share::Vector(value) => (0..length(&self.b, *value))
                .map(|position| Register { value: *value, position: Some(position) })
                .collect(),
            Share::Parts(registers) => registers.clone(),
        }
    }

    pub(super) fn registers_in(&mut self, tile: Value, layout: Layout) -> Rc<[Register]> {
        let share = self.share_in(tile, layout);
        self.registers_of(&share)
    }

    pub(super) fn vector(&mut self, tile: Value) -> Value {
        self.vector_in(tile, self.plan.tile(tile).0)
    }

    pub(super) fn vector_in(&mut self, tile: Value, layout: Layout) -> Value {
        let share = self.share_in(tile, layout);
        self.pack_share(&share)
    }

    pub(super) fn pack_share(&mut self, share: &Share) -> Value {
        match share {
            Share::Vector(value) => *value,
            Share::Parts(registers) => self.pack(registers),
        }
    }

    pub(super) fn scalar(&mut self, register: Register) -> Value {
        register.position.map_or(register.value, |position| extract(&mut self.b, register.value, &[position.into()]))
    }

    /// The share whose registers are these runs, each of which is a scalar if it is one long.
    pub(super) fn share_of_runs(&self, runs: Vec<Value>, length: usize) -> Share {
        if length == 1 {
            return runs.into_iter().map(Register::scalar).collect();
        }
        let registers = |value| (0..length as u32).map(move |position| Register { value, position: Some(position) });
        runs.into_iter().flat_map(registers).collect()
    }

    /// Some registers as a vector, or one as a scalar.
    pub(super) fn run_value(&mut self, run: &[Register]) -> Value {
        if let [only] = run { self.scalar(*only) } else { self.pack(run) }
    }

    /// Makes one vector of some registers.
    pub(super) fn pack(&mut self, registers: &[Register]) -> Value {
        let first = registers[0];
        let count = registers.len();
        let second = registers.iter().find(|register| register.value != first.value).unwrap_or(&first).value;
        let ty = self.lane_type(count, self.element(first.value));
        if registers
            .iter()
            .all(|register| register.position.is_some() && [first.value, second].contains(&register.value))
        {
            let skipped =
                |register: &Register| if register.value == first.value { 0 } else { length(&self.b, first.value) };
            let mask: Shape =
                registers.iter().map(|register| (skipped(register) + register.position.unwrap_or(0)).into()).collect();
            if self.b.ty(first.value) == ty && mask.iter().copied().eq(0..count as i64) {
                return first.value;
            }
            return self.b.value(vector::Shuffle::new(first.value, second, mask).op(self.b.cx).result(ty));
        }
        if registers.iter().all(|register| *register == first) {
            return splat(&mut self.b, first.value, &[count as i64]);
        }
        let mut taken_apart = FxHashMap::default();
        let mut element = |register: &Register| {
            let Some(position) = register.position else { return register.value };
            let op = *taken_apart.entry(register.value).or_insert_with(|| {
                let types = std::iter::repeat_n(self.b.cx.element(ty), length(&self.b, register.value) as usize);
                self.b.op(vector::ToElements::new(register.value).op(self.b.cx).results(types))
            });
            self.b.body.result(op, position as usize)
        };
        let elements: Vec<Value> = registers.iter().map(&mut element).collect();
        self.b.value(vector::FromElements::new(elements).op(self.b.cx).result(ty))
    }
}

/// The registers of a tile's share that hold a part of the tile, which starts at a multiple of the layout's periods.
pub(super) fn part_registers(
    layout: &Layout,
    shape: &[i64],
    origin: &[i64],
    part: &[i64],
) -> impl Iterator<Item = usize> + use<> {
    let local = layout.local_shape(shape);
    let start = layout.register(shape, origin);
    crate::layout::all_coords(&layout.local_shape(part))
        .map(move |coords| start + crate::layout::linearize(&coords, &local) as usize)
}
