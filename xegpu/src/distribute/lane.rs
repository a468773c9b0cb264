//! Values that depend on nothing but the lane's id. Each is computed once, at the start of the function.

use laneflow_ir::dialects::{arith, gpu, vector};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Block, Body, Builder, DYNAMIC, Op, Point, Type, Value};
use rustc_hash::FxHashMap;

use crate::layout::owner_offset;
use crate::{Layout, build};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Function {
    Among(u64),
    Offset(Layout, usize),
    Linear(Vec<i64>, Type),
    Table(Vec<i64>, Type),
}

pub(crate) struct LaneFunctions {
    lanes: u32,
    id: Value,
    entry: Block,
    /// A stand-in that the values go before.
    end: Op,
    known: FxHashMap<Function, Value>,
}

impl LaneFunctions {
    pub fn new(b: &mut Builder<'_>, entry: Block, lanes: u32) -> Self {
        b.point = b.body.start(entry);
        b.loc = b.body.loc(b.body.root());
        let new = gpu::SubgroupId { upper_bound: Some(lanes.into()) }.op_of(b.cx, &gpu::LANE_ID).result(Type::INDEX);
        let id = b.value(new.clone());
        let end = b.op(new);
        Self { lanes, id, entry, end, known: FxHashMap::default() }
    }

    pub fn finish(self, body: &mut Body) {
        body.erase(self.end);
    }

    /// The first place in a block that these values and all constants come before.
    pub fn start_of(&self, body: &Body, block: Block) -> Point {
        if block == self.entry { body.after(self.end) } else { body.start(block) }
    }

    fn once(
        &mut self,
        b: &mut Builder<'_>,
        function: Function,
        build: impl FnOnce(&mut Builder<'_>) -> Value,
    ) -> Value {
        *self.known.entry(function).or_insert_with(|| {
            let outside = std::mem::replace(&mut b.point, Point::Before(self.end));
            let value = build(b);
            b.point = outside;
            value
        })
    }

    /// Whether the lane's bit is set in `lanes`.
    pub fn is_among(&mut self, b: &mut Builder<'_>, lanes: u64) -> Value {
        let id = self.id;
        let ty = if self.lanes > 32 { Type::I64 } else { Type::I32 };
        self.once(b, Function::Among(lanes), |b| {
            let set = b.int(lanes as i64, ty);
            let id = b.cast_int(id, ty);
            let one = b.int(1, ty);
            let shifted = b.binary(&arith::SHRUI, set, id);
            let bit = b.binary(&arith::ANDI, shifted, one);
            b.compare(IntPredicate::Eq, bit, one)
        })
    }

    /// Whether the lane is the first of those that hold copies of its elements; `None` if there are no copies.
    pub fn is_first_copy(&mut self, b: &mut Builder<'_>, layout: &Layout) -> Option<Value> {
        let is_first = |lane: &u32| first_copy(layout, *lane) == *lane;
        layout.has_copies().then(|| self.is_among(b, (0..self.lanes).filter(is_first).map(|lane| 1 << lane).sum()))
    }

    /// See [`owner_offset`].
    pub fn offset(&mut self, b: &mut Builder<'_>, layout: &Layout, dim: usize) -> Value {
        let id = self.id;
        self.once(b, Function::Offset(*layout, dim), |b| owner_offset(b, id, layout, dim))
    }

    /// The lane's entry in a table of the bits of scalars of type `ty`.
    pub fn lookup(&mut self, b: &mut Builder<'_>, table: &[i64], ty: Type) -> Value {
        let Self { id, lanes, .. } = *self;
        let steps: Vec<i64> = (0..lanes.ilog2()).map(|bit| table[1 << bit].wrapping_sub(table[0])).collect();
        let sum = |lane: usize| {
            steps
                .iter()
                .enumerate()
                .filter(|(bit, _)| lane >> bit & 1 == 1)
                .fold(table[0], |sum, (_, step)| sum.wrapping_add(*step))
        };
        if table.iter().all(|&entry| entry == table[0]) {
            return b.int(table[0], ty);
        }
        if b.cx.int_width(ty).is_none_or(|width| width == 1)
            || table.iter().enumerate().any(|(lane, &entry)| entry != sum(lane))
        {
            let look_up =
                |b: &mut Builder<'_>| packed_entry(b, id, table, ty).unwrap_or_else(|| entry(b, id, table, ty));
            return self.once(b, Function::Table(table.to_vec(), ty), look_up);
        }
        self.linear(b, table[0], &steps, ty)
    }

    /// The integer of type `ty` that is `first` in the first lane, and to which each bit of a lane's id adds its step.
    pub fn linear(&mut self, b: &mut Builder<'_>, first: i64, steps: &[i64], ty: Type) -> Value {
        if steps.iter().all(|&step| step == 0) {
            return b.int(first, ty);
        }
        let id = self.id;
        let varying = self.once(b, Function::Linear(steps.to_vec(), ty), |b| weighted_bits(b, id, steps, ty));
        b.add_int(varying, first)
    }
}

/// The first of the lanes that hold the same elements as `lane`.
pub(super) fn first_copy(layout: &Layout, lane: u32) -> u32 {
    let moving = layout.places().filter(|(digit, _)| digit.dim().is_some());
    moving.map(|(digit, place)| i64::from(lane) / place % digit.size() * place).sum::<i64>() as u32
}

/// An entry of a table. It costs a comparison and a selection for each of the others.
fn entry(b: &mut Builder<'_>, position: Value, table: &[i64], ty: Type) -> Value {
    if let [only] = *table {
        return b.int(only, ty);
    }
    let entries =
        b.cx.dense_attr(b.cx.vector_type(&[table.len() as i64], ty), table.iter().map(|&entry| entry as u128));
    let entries = b.constant(entries);
    b.value(vector::Extract::new(entries, [position], [DYNAMIC][..].into()).op(b.cx).result(ty))
}

/// The same for integers that lie within 256 of each other, as lane numbers do: four or more share a word.
fn packed_entry(b: &mut Builder<'_>, position: Value, table: &[i64], ty: Type) -> Option<Value> {
    let least = *table.iter().min().filter(|_| b.cx.int_width(ty).is_some())?;
    let spread = u8::try_from(table.iter().max()?.checked_sub(least)?).ok()?;
    let width = i64::from((spread.checked_ilog2()? + 1).next_power_of_two());
    let per_word = 32 / width;
    let count = table.len() as u32;
    let pack = |entries: &[i64]| entries.iter().rev().fold(0, |word, entry| word << width | (entry - least));
    let words: Vec<i64> = table.chunks(per_word as usize).map(pack).collect();
    let word = build::digit_value(b, position, per_word, words.len() as i64, count);
    let word = entry(b, word, &words, Type::I32);
    let field = build::digit_value(b, position, 1, per_word, count);
    let field = b.cast_int(field, Type::I32);
    let shift = b.mul_int(field, width);
    let mask = b.int((1 << width) - 1, Type::I32);
    let shifted = b.binary(&arith::SHRUI, word, shift);
    let above_least = b.binary(&arith::ANDI, shifted, mask);
    let above_least = b.cast_int(above_least, ty);
    Some(b.add_int(above_least, least))
}

/// The sum of `steps[i]` over the bits `i` that are set in `id`. Bits whose steps double are taken together.
fn weighted_bits(b: &mut Builder<'_>, id: Value, steps: &[i64], ty: Type) -> Value {
    let mut sum = b.index(0);
    let mut bit = 0;
    for run in steps.chunk_by(|step, next| step.wrapping_mul(2) == *next) {
        if run[0] != 0 {
            let digit = build::digit_value(b, id, 1 << bit, 1 << run.len(), 1 << steps.len());
            let term = b.mul_int(digit, run[0]);
            sum = b.add(sum, term);
        }
        bit += run.len();
    }
    b.cast_int(sum, ty)
}
