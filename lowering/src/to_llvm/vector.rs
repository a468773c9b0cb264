//! The `vector` dialect. Moving elements to static places only renames registers.

use std::rc::Rc;

use laneflow_ir::dialects::{llvm, vector};
use laneflow_ir::row::{IntPredicate, Scalar};
use laneflow_ir::{OpRef, Result, Shape, Type, Value};

use super::Converter;
use super::elementwise::{Apply, combiner};
use super::regs::{Reg, Regs};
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
        let list = |name| op.ints(name).unwrap_or_default();
        match op.def() {
            def if def == &vector::SHAPE_CAST || def == &vector::BITCAST => self.reinterpret(op),
            def if def == &vector::EXTRACT => self.extract_part(op),
            def if def == &vector::INSERT => self.insert_part(op),
            def if def == &vector::INSERT_STRIDED_SLICE => self.insert_slice(op, &list("offsets")),
            def if def == &vector::SHUFFLE => self.shuffle_rows(op, &list("mask")),
            def if def == &vector::STEP => self.define_each(op, |_, position| Reg::Bits(position as u64)),
            def if def == &vector::FROM_ELEMENTS => {
                self.define_each(op, |this, position| this.regs(op.operand(position))[0])
            }
            def if def == &vector::TO_ELEMENTS => op
                .results()
                .zip(self.regs(op.operand(0)).iter())
                .try_for_each(|(result, &reg)| self.define(result, [reg])),
            def if def == &vector::BROADCAST => {
                let (from, to) = (shape_of(op, op.operand(0)), shape_of(op, op.result()));
                let own = steps(from).into_iter().zip(from).map(|(step, &size)| if size == 1 { 0 } else { step });
                self.gather(op, 0, &std::iter::repeat_n(0, to.len() - from.len()).chain(own).collect::<Shape>())
            }
            def if def == &vector::TRANSPOSE => {
                let steps = steps(shape_of(op, op.operand(0)));
                self.gather(op, 0, &list("permutation").iter().map(|&dim| steps[dim as usize]).collect::<Shape>())
            }
            def if def == &vector::EXTRACT_STRIDED_SLICE => {
                let steps = steps(shape_of(op, op.operand(0)));
                self.gather(op, dot(list("offsets"), &steps), &steps)
            }
            def if def == &vector::CONSTANT_MASK => {
                let bounds: Vec<_> = list("mask_dim_sizes").iter().map(|&size| Reg::Bits(size as u64)).collect();
                self.mask(op, &bounds)
            }
            def if def == &vector::CREATE_MASK => {
                self.mask(op, &op.operands().iter().map(|&size| self.regs(size)[0]).collect::<Vec<_>>())
            }
            def if def == &vector::REDUCTION => self.reduce(op, &[0]),
            def if def == &vector::MULTI_REDUCTION => self.reduce(op, &list("reduction_dims")),
            def if def == &vector::LOAD => self.load_element(op),
            def if def == &vector::STORE => self.store_element(op),
            _ => self.elementwise(op),
        }
    }

    /// Defines the result as the operand's elements from `start` on, with these steps.
    fn gather(&mut self, op: OpRef<'a>, start: usize, steps: &[i64]) -> Result<()> {
        let (source, shape) = (self.regs(op.operand(0)), shape_of(op, op.result()));
        self.define_each(op, |_, position| source[start + place(shape, position, steps)])
    }

    fn shuffle_rows(&mut self, op: OpRef<'a>, mask: &[i64]) -> Result<()> {
        let (first, second) = (self.regs(op.operand(0)), self.regs(op.operand(1)));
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
    fn destination(&mut self, op: OpRef<'a>) -> Regs {
        let vector = op.operand(1);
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

    fn insert_slice(&mut self, op: OpRef<'a>, offsets: &[i64]) -> Result<()> {
        let (shape, steps) = (shape_of(op, op.operand(0)), steps(shape_of(op, op.result())));
        let start = dot(offsets.iter().copied(), &steps);
        let part = self.regs(op.operand(0));
        let mut regs = self.destination(op);
        let places = Rc::make_mut(&mut regs);
        for (position, &reg) in part.iter().enumerate() {
            places[start + place(shape, position, &steps[steps.len() - shape.len()..])] = reg;
        }
        self.define(op.result(), regs)
    }

    /// The places in `vector` where an extract's or insert's part may start, each with the condition that it does.
    /// A position that is known has no condition, and one that is outside has no place.
    fn candidates(&mut self, op: OpRef<'a>, vector: Value) -> Vec<(usize, Option<Value>)> {
        let shape = shape_of(op, vector);
        let mut found = vec![(0, None)];
        for ((index, &size), step) in
            self.mixed(op, "dynamic_position", "static_position").into_iter().zip(shape).zip(steps(shape))
        {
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

    fn extract_part(&mut self, op: OpRef<'a>) -> Result<()> {
        let (source, element) = (self.regs(op.operand(0)), self.element(op.result_type()));
        let candidates = self.candidates(op, op.operand(0));
        self.define_each(op, |this, position| {
            candidates.iter().fold(Reg::Poison, |old, &(start, condition)| {
                this.replaced_if(condition, source[start + position], old, element)
            })
        })
    }

    fn insert_part(&mut self, op: OpRef<'a>) -> Result<()> {
        let (part, element) = (self.regs(op.operand(0)), self.element(op.result_type()));
        let mut regs = self.destination(op);
        for (start, condition) in self.candidates(op, op.result()) {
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

    /// The function with which an op reduces, which its property `prop` names.
    pub(super) fn reduction(&self, op: OpRef<'a>, prop: &str) -> Result<Apply<'a>> {
        let element = self.cx.element(op.result_type());
        let function: Option<Scalar> =
            op.case(prop).and_then(|kind| combiner(kind, self.cx.float_format(element).is_some()));
        Ok(Apply { op, function: function.ok_or_else(|| self.unsupported(op))?, from: element, to: element })
    }

    /// Folds the operand's elements, in order, into the accumulator.
    fn reduce(&mut self, op: OpRef<'a>, dims: &[i64]) -> Result<()> {
        let (apply, element) = (self.reduction(op, "kind")?, self.element(op.result_type()));
        let shape = shape_of(op, op.operand(0));
        let kept: Shape =
            shape.iter().zip(0..).map(|(&size, dim)| if dims.contains(&dim) { 1 } else { size }).collect();
        let steps: Shape =
            steps(&kept).into_iter().zip(&kept).map(|(step, &size)| if size == 1 { 0 } else { step }).collect();
        let mut sums: Vec<_> = match op.operands().get(1) {
            Some(&accumulator) => self.regs(accumulator).iter().copied().map(Some).collect(),
            None => vec![None],
        };
        for (position, &reg) in self.regs(op.operand(0)).iter().enumerate() {
            let sum = &mut sums[place(shape, position, &steps)];
            let pair = sum.map(|sum| [sum, reg].map(|reg| self.scalar(reg, element)));
            *sum = Some(pair.map(|pair| self.apply(apply, &pair)).transpose()?.map_or(reg, Reg::from));
        }
        self.define_each(op, |_, position| sums[position].unwrap_or(Reg::Poison))
    }
}
