//! The `vector` dialect.

use laneflow_ir::OpRef;
use laneflow_ir::dialects::vector::combiner;

use super::decoder::Decoder;
use super::scalar::{self, Map};
use super::types::{Result, element, register_count, shape, unknown};
use crate::array::{each_position, linear};
use crate::failure::Fault;
use crate::memory::GARBAGE;
use crate::registers::Slots;
use crate::{Element, FailureKind};

/// The function that an op's property names, or the sum if it has none.
pub(super) fn combining(op: OpRef<'_>, prop: &str) -> Result<Map> {
    let element = element(op, op.result_type())?;
    let function = combiner(op.case(prop).unwrap_or("add"), matches!(element, Element::Float(_)));
    function.and_then(|function| scalar::closed(function, element)).map_or_else(|| unknown(op), Ok)
}

fn numbers(op: OpRef<'_>, prop: &str) -> Vec<usize> {
    op.ints(prop).into_iter().flatten().map(|number| number as usize).collect()
}

impl Decoder<'_> {
    pub(super) fn vector(&mut self, op: OpRef<'_>, name: &str) -> Result {
        let operands = self.all(op.operands());
        let from = op.operands().first().map_or_else(Vec::new, |&first| shape(op.cx, op.body.ty(first)));
        let to = op.results().next().map_or_else(Vec::new, |first| shape(op.cx, op.body.ty(first)));
        if op.results().len() > 0 {
            self.check_room(op, to.iter().product())?;
        }
        match name {
            "shape_cast" => self.define(op, operands[0]),
            "bitcast" => self.reinterpret(op),
            "from_elements" => self.define_joined(op, operands),
            "to_elements" => {
                self.values.extend(op.results().zip(operands[0].each()));
                Ok(())
            }
            "broadcast" => self.rearrange(op, |at| {
                let own = at[at.len() - from.len()..].iter().zip(&from).map(|(at, size)| at % size);
                operands[0].one(linear(own, &from))
            }),
            "transpose" => {
                let order = numbers(op, "permutation");
                let steps: Vec<usize> = order.iter().map(|&dim| from[dim + 1..].iter().product()).collect();
                self.rearrange(op, |at| operands[0].one(at.iter().zip(&steps).map(|(at, step)| at * step).sum()))
            }
            "extract_strided_slice" => {
                let offsets = numbers(op, "offsets");
                let moved = |(dim, at): (usize, &usize)| at + offsets.get(dim).unwrap_or(&0);
                self.rearrange(op, |at| operands[0].one(linear(at.iter().enumerate().map(moved), &from)))
            }
            "insert_strided_slice" => {
                let offsets = numbers(op, "offsets");
                let leading = to.len() - from.len();
                let mut all: Vec<_> = operands[1].each().collect();
                let mut inserted = operands[0].each();
                each_position(&from, |at| {
                    let at = std::iter::repeat_n(&0, leading).chain(at).zip(&offsets).map(|(at, offset)| at + offset);
                    all[linear(at, &to)] = inserted.next().unwrap_or(operands[0]);
                });
                self.define_joined(op, all)
            }
            "shuffle" => self.shuffle_rows(op, from.iter().skip(1).product()),
            "interleave" => self.define_joined(op, operands[0].each().zip(operands[1].each()).flat_map(<[_; 2]>::from)),
            "deinterleave" => {
                for (first, result) in op.results().enumerate() {
                    let slots = self.join(operands[0].each().skip(first).step_by(2));
                    self.values.insert(result, slots);
                }
                Ok(())
            }
            "extract" => {
                self.at_position(op, &op.mixed("dynamic_position", "static_position"), operands[0], &from, None)
            }
            "insert" => {
                let position = op.mixed("dynamic_position", "static_position");
                self.at_position(op, &position, operands[1], &to, Some(operands[0]))
            }
            "step" => {
                let slots = self.table(to[0], |register, _| register as u64);
                self.define(op, slots)
            }
            "create_mask" => self.mask(op, operands, &to),
            "constant_mask" => {
                let bounds = op.ints("mask_dim_sizes").into_iter().flatten().map(|bound| self.number(bound)).collect();
                self.mask(op, bounds, &to)
            }
            "reduction" => self.reduce(op, &from, &[0]),
            "multi_reduction" => self.reduce(op, &from, &numbers(op, "reduction_dims")),
            "load" | "store" => self.memref_access(op, "base"),
            "print" => self.print_vector(op),
            _ => unknown(op),
        }
    }

    /// Defines the result by the register that each of its elements comes from.
    fn rearrange(&mut self, op: OpRef<'_>, source: impl Fn(&[usize]) -> Slots) -> Result {
        let mut parts = Vec::new();
        each_position(&shape(op.cx, op.result_type()), |at| parts.push(source(at)));
        self.define_joined(op, parts)
    }

    /// Picks the rows of two operands that the op's `mask` names.
    pub(super) fn shuffle_rows(&mut self, op: OpRef<'_>, row: usize) -> Result {
        let first = self.operand(op, 0);
        let second = self.operand(op, 1);
        let bits = GARBAGE & crate::array::mask(element(op, op.result_type())?.bits());
        let pick = |position: i64| match usize::try_from(position).map(|position| position * row) {
            Ok(start) if start < first.count => first.part(start, row),
            Ok(start) => second.part(start - first.count, row),
            Err(_) => self.table(row, |_, _| bits),
        };
        let rows: Vec<_> = op.ints("mask").into_iter().flatten().map(pick).collect();
        self.define_joined(op, rows)
    }

    /// Extracts the part of a vector at a position, or replaces it with `inserted`.
    pub(super) fn at_position(
        &mut self,
        op: OpRef<'_>,
        position: &[std::result::Result<i64, laneflow_ir::Value>],
        whole: Slots,
        shape: &[usize],
        inserted: Option<Slots>,
    ) -> Result {
        let length = shape[position.len()..].iter().product();
        if let Ok(fixed) = position.iter().copied().collect::<std::result::Result<Vec<i64>, _>>() {
            if fixed.iter().any(|&at| at < 0) {
                return self.fill(op, GARBAGE);
            }
            let start = linear(fixed.into_iter().map(|at| at as usize), shape) * length;
            let Some(inserted) = inserted else { return self.define(op, whole.part(start, length)) };
            let rest = whole.part(start + length, whole.count - start - length);
            return self.define_joined(op, [whole.part(0, start), inserted, rest]);
        }
        let indices: Vec<_> = position.iter().map(|at| at.map_or_else(|value| Err(self.get(value)), Ok)).collect();
        let shape = shape.to_vec();
        let out = self.place(op, op.result())?;
        self.emit(out.count, move |m| {
            for lane in m.lanes() {
                let mut start = 0;
                for (index, &size) in indices.iter().zip(&shape) {
                    let index = index.unwrap_or_else(|slots| m.regs[slots.at(0, lane)] as i64);
                    if !(0..size as i64).contains(&index) {
                        let complaint = format_args!("is out of bounds: position {index} in a dimension of {size}");
                        return Err(Fault::new(FailureKind::OutOfBounds, Some(lane), complaint));
                    }
                    start = start * size + index as usize;
                }
                let part = start * length..(start + 1) * length;
                for register in 0..out.count {
                    let source = match inserted {
                        None => whole.at(part.start + register, lane),
                        Some(inserted) if part.contains(&register) => inserted.at(register - part.start, lane),
                        Some(_) => whole.at(register, lane),
                    };
                    m.regs[out.at(register, lane)] = m.regs[source];
                }
            }
            Ok(())
        });
        Ok(())
    }

    fn mask(&mut self, op: OpRef<'_>, bounds: Vec<Slots>, shape: &[usize]) -> Result {
        let shape = if shape.is_empty() { vec![1] } else { shape.to_vec() };
        let out = self.place(op, op.result())?;
        self.emit(out.count, move |m| {
            let mut register = 0;
            each_position(&shape, |at| {
                for lane in 0..out.lanes {
                    let is_set =
                        at.iter().zip(&bounds).all(|(&at, bound)| (at as i64) < m.regs[bound.at(0, lane)] as i64);
                    m.regs[out.at(register, lane)] = is_set.into();
                }
                register += 1;
            });
            Ok(())
        });
        Ok(())
    }

    /// Combines the layers along some dimensions as a tree, which keeps rounding errors small, and then the accumulator.
    fn reduce(&mut self, op: OpRef<'_>, from: &[usize], reduced: &[usize]) -> Result {
        let source = self.operand(op, 0);
        let layer = register_count(op, op.result_type())?;
        let mut dims: Vec<usize> = (0..from.len()).collect();
        dims.sort_by_key(|dim| !reduced.contains(dim));
        let (sizes, steps): (Vec<usize>, Vec<usize>) =
            dims.iter().map(|&dim| (from[dim], from[dim + 1..].iter().product::<usize>())).unzip();
        let mut parts = Vec::new();
        each_position(&sizes, |at| parts.push(source.one(at.iter().zip(&steps).map(|(at, step)| at * step).sum())));
        let mut layers = self.join(parts);
        while layers.count > layer {
            let half = layers.count / layer / 2 * layer;
            let combined = self.map(combining(op, "kind")?, &[layers.part(0, half), layers.part(half, half)]);
            let odd = layers.part(2 * half, layers.count - 2 * half);
            layers = if odd.count == 0 { combined } else { self.join([combined, odd]) };
        }
        if let Some(start) = self.named(op, "acc") {
            layers = self.map(combining(op, "kind")?, &[start, layers]);
        }
        self.define(op, layers)
    }
}
