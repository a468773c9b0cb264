//! The `vector` dialect. Moving elements to static places only renames registers.

use std::rc::Rc;

use laneflow_ir::dialects::llvm;
use laneflow_ir::dialects::vector::{self, CombiningKind};
use laneflow_ir::row::{IntPredicate, Mixed};
use laneflow_ir::{OpRef, Result, Shape, Type, Value};

use super::converter::Converter;
use super::elementwise::Apply;
use super::reg::{Reg, Regs};
use crate::build::Llvm;

/// The step of each dimension in row-major order.
fn steps(shape: &[i64]) -> Shape {
    (0..shape.len()).map(|dim| shape[dim + 1..].iter().product()).collect()
}

/// The coordinates of a row-major position.
pub(super) fn coordinates(shape: &[i64], position: usize) -> impl Iterator<Item = i64> {
    steps(shape).into_iter().zip(shape).map(move |(step, size)| position as i64 / step % size)
}

/// Where the element at `position` of `shape` lies, if its dimensions have these steps.
fn place(shape: &[i64], position: usize, steps: &[i64]) -> usize {
    dot(coordinates(shape, position), steps)
}

fn dot(coordinates: impl IntoIterator<Item = i64>, steps: &[i64]) -> usize {
    coordinates.into_iter().zip(steps).map(|(coordinate, step)| coordinate * step).sum::<i64>() as usize
}

fn shape_of<'a>(op: OpRef<'a>, value: Value) -> &'a [i64] {
    op.cx.vector_shape(op.body.ty(value)).unwrap_or_default()
}

impl<'a> Converter<'a> {
    pub(super) fn vector(&mut self, op: OpRef<'a>) -> Result<()> {
        match op.def() {
            def if def == &vector::SHAPE_CAST || def == &vector::BITCAST => self.reinterpret(op),
            def if def == &vector::STEP => self.define_each(op, |_, position| Reg::Bits(position as u64)),
            def if def == &vector::FROM_ELEMENTS => {
                self.define_each(op, |this, position| this.regs(op.operand(position))[0])
            }
            _ if let Some(extract) = vector::Extract::of(op) => self.extract_part(op, &extract),
            _ if let Some(insert) = vector::Insert::of(op) => self.insert_part(op, &insert),
            _ if let Some(insert) = vector::InsertStridedSlice::of(op) => self.insert_slice(op, &insert),
            _ if let Some(shuffle) = vector::Shuffle::of(op) => self.shuffle_rows(op, &shuffle),
            _ if let Some(vector::ToElements { source }) = vector::ToElements::of(op) => {
                op.results().zip(self.regs(source).iter()).try_for_each(|(result, &reg)| self.define(result, [reg]))
            }
            _ if let Some(vector::Broadcast { source }) = vector::Broadcast::of(op) => {
                let from = shape_of(op, source);
                let added = shape_of(op, op.result()).len() - from.len();
                let own = steps(from).into_iter().zip(from).map(|(step, &size)| if size == 1 { 0 } else { step });
                self.gather(op, source, 0, &std::iter::repeat_n(0, added).chain(own).collect::<Shape>())
            }
            _ if let Some(vector::Transpose { vector, permutation }) = vector::Transpose::of(op) => {
                let steps = steps(shape_of(op, vector));
                self.gather(op, vector, 0, &permutation.iter().map(|&dim| steps[dim as usize]).collect::<Shape>())
            }
            _ if let Some(slice) = vector::ExtractStridedSlice::of(op) => {
                let steps = steps(shape_of(op, slice.source));
                self.gather(op, slice.source, dot(slice.offsets, &steps), &steps)
            }
            _ if let Some(mask) = vector::ConstantMask::of(op) => {
                self.mask(op, &mask.mask_dim_sizes.iter().map(|&size| Reg::Bits(size as u64)).collect::<Vec<_>>())
            }
            _ if let Some(mask) = vector::CreateMask::of(op) => {
                self.mask(op, &mask.operands.iter().map(|&size| self.regs(size)[0]).collect::<Vec<_>>())
            }
            _ if let Some(all) = vector::Reduction::of(op) => self.reduce(op, all.kind, all.vector, all.acc, &[0]),
            _ if let Some(some) = vector::MultiReduction::of(op) => {
                self.reduce(op, some.kind, some.source, Some(some.acc), &some.reduction_dims)
            }
            _ if let Some(load) = vector::Load::of(op) => self.load_element(op, load.base, &load.indices),
            _ if let Some(store) = vector::Store::of(op) => {
                self.store_element(op, store.value, store.base, &store.indices)
            }
            _ => self.elementwise(op),
        }
    }

    /// Defines the result as the elements of `source` from `start` on, with these steps.
    fn gather(&mut self, op: OpRef<'a>, source: Value, start: usize, steps: &[i64]) -> Result<()> {
        let source = self.regs(source);
        let shape = shape_of(op, op.result());
        self.define_each(op, |_, position| source[start + place(shape, position, steps)])
    }

    fn shuffle_rows(&mut self, op: OpRef<'a>, vector::Shuffle { v1, v2, mask }: &vector::Shuffle) -> Result<()> {
        let first = self.regs(*v1);
        let second = self.regs(*v2);
        let row = self.count(op.result_type()) / mask.len().max(1);
        self.define_each(op, |_, position| match usize::try_from(mask[position / row]) {
            Ok(chosen) => {
                let at = chosen * row + position % row;
                first.get(at).copied().unwrap_or_else(|| second[at - first.len()])
            }
            Err(_) => Reg::Poison,
        })
    }

    /// The registers that an insertion writes into. Its last user takes them over, so that a chain of insertions does
    /// not copy the vector at each step.
    fn destination(&mut self, op: OpRef<'a>, vector: Value) -> Regs {
        let regs = self.regs(vector);
        let is_converted = |user| {
            let is_plain = op.body.regions(user).is_empty();
            is_plain && op.body.results(user).next().is_some_and(|result| self.values[result].is_some())
        };
        // A loop reads its arguments again, as its results.
        let is_result = op.body.defining_op(vector).is_some();
        if is_result && op.body.users(vector).all(|user| user == op.id || is_converted(user)) {
            self.values[vector] = None;
        }
        regs
    }

    fn insert_slice(&mut self, op: OpRef<'a>, insert: &vector::InsertStridedSlice) -> Result<()> {
        let shape = shape_of(op, insert.value);
        let steps = steps(shape_of(op, op.result()));
        let start = dot(insert.offsets.iter().copied(), &steps);
        let part = self.regs(insert.value);
        let mut regs = self.destination(op, insert.dest);
        let places = Rc::make_mut(&mut regs);
        for (position, &reg) in part.iter().enumerate() {
            places[start + place(shape, position, &steps[steps.len() - shape.len()..])] = reg;
        }
        self.define(op.result(), regs)
    }

    /// The places in `vector` where an extract's or insert's part may start, each with the condition that it does.
    /// A position that is known has no condition, and one that is outside has no place.
    fn candidates(&mut self, op: OpRef<'a>, vector: Value, position: &[Mixed]) -> Vec<(usize, Option<Value>)> {
        let shape = shape_of(op, vector);
        let mut found = vec![(0, None)];
        for ((index, &size), step) in self.mixed(position).into_iter().zip(shape).zip(steps(shape)) {
            let choices: Vec<_> = match index {
                Reg::Bits(known) => (known < size as u64).then_some((known, None)).into_iter().collect(),
                _ => (0..size as u64).map(|at| (at, Some(self.compare_index(IntPredicate::Eq, index, at)))).collect(),
            };
            let pairs = found.into_iter().flat_map(|outer| choices.iter().map(move |&inner| (outer, inner)));
            found = pairs.map(|((start, a), (at, b))| (start + at as usize * step as usize, self.both(a, b))).collect();
        }
        found
    }

    fn compare_index(&mut self, predicate: IntPredicate, index: Reg, bits: u64) -> Value {
        let [index, constant] = [index, Reg::Bits(bits)].map(|reg| self.scalar(reg, Type::I64));
        self.b.icmp(predicate, index, constant)
    }

    fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.zip(b).map(|(a, b)| self.b.binary(&llvm::AND, a, b)).or(a).or(b)
    }

    fn replaced_if(&mut self, condition: Option<Value>, new: Reg, old: Reg, element: Type) -> Reg {
        let Some(condition) = condition.filter(|_| old != Reg::Poison && old != new) else { return new };
        let [new, old] = [new, old].map(|reg| self.scalar(reg, element));
        self.b.choose(condition, new, old).into()
    }

    fn extract_part(&mut self, op: OpRef<'a>, extract: &vector::Extract) -> Result<()> {
        let source = self.regs(extract.source);
        let element = self.element(op.result_type());
        let candidates = self.candidates(op, extract.source, &extract.position());
        self.define_each(op, |this, position| {
            candidates.iter().fold(Reg::Poison, |old, &(start, condition)| {
                this.replaced_if(condition, source[start + position], old, element)
            })
        })
    }

    fn insert_part(&mut self, op: OpRef<'a>, insert: &vector::Insert) -> Result<()> {
        let part = self.regs(insert.value);
        let element = self.element(op.result_type());
        let mut regs = self.destination(op, insert.dest);
        for (start, condition) in self.candidates(op, op.result(), &insert.position()) {
            for (old, &new) in Rc::make_mut(&mut regs)[start..].iter_mut().zip(part.iter()) {
                *old = self.replaced_if(condition, new, *old, element);
            }
        }
        self.define(op.result(), regs)
    }

    /// Defines the result as true where each coordinate is below its bound.
    fn mask(&mut self, op: OpRef<'a>, bounds: &[Reg]) -> Result<()> {
        let shape = shape_of(op, op.result());
        self.define_each(op, |this, position| {
            let mut inside = None;
            for (coordinate, &bound) in coordinates(shape, position).chain([0]).zip(bounds) {
                match bound {
                    Reg::Bits(known) if coordinate >= known as i64 => return Reg::Bits(0),
                    Reg::Bits(_) => {}
                    _ => {
                        let is_below = this.compare_index(IntPredicate::Sgt, bound, coordinate as u64);
                        inside = this.both(inside, Some(is_below));
                    }
                }
            }
            inside.map_or(Reg::Bits(1), Reg::from)
        })
    }

    /// The function with which an op reduces.
    pub(super) fn reduction(&self, op: OpRef<'a>, kind: CombiningKind) -> Result<Apply<'a>> {
        let element = self.cx.element(op.result_type());
        let function = kind.function(self.cx.float_format(element).is_some());
        Ok(Apply { op, function: function.ok_or_else(|| self.unsupported(op))?, from: element, to: element })
    }

    /// Folds the elements of `source`, in order, into the accumulator.
    fn reduce(
        &mut self,
        op: OpRef<'a>,
        kind: CombiningKind,
        source: Value,
        accumulator: Option<Value>,
        dims: &[i64],
    ) -> Result<()> {
        let apply = self.reduction(op, kind)?;
        let element = self.element(op.result_type());
        let shape = shape_of(op, source);
        let kept: Shape =
            shape.iter().zip(0..).map(|(&size, dim)| if dims.contains(&dim) { 1 } else { size }).collect();
        let steps: Shape =
            steps(&kept).into_iter().zip(&kept).map(|(step, &size)| if size == 1 { 0 } else { step }).collect();
        let mut sums: Vec<_> = match accumulator {
            Some(accumulator) => self.regs(accumulator).iter().copied().map(Some).collect(),
            None => vec![None],
        };
        for (position, &reg) in self.regs(source).iter().enumerate() {
            let sum = &mut sums[place(shape, position, &steps)];
            let pair = sum.map(|sum| [sum, reg].map(|reg| self.scalar(reg, element)));
            *sum = Some(pair.map(|pair| self.apply(apply, &pair)).transpose()?.map_or(reg, Reg::from));
        }
        self.define_each(op, |_, position| sums[position].unwrap_or(Reg::Poison))
    }
}
