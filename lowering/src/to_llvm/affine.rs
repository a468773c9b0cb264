//! `affine.apply`, `affine.min` and `affine.max`.

use laneflow_ir::dialects::affine::{self, AffineMap, AffineOp, Node};
use laneflow_ir::row::{IntPredicate, Scalar};
use laneflow_ir::{OpRef, Result, Type};

use super::converter::Converter;
use super::reg::Reg;

const MINUS_ONE: Reg = Reg::Bits(u64::MAX);

impl Converter<'_> {
    pub(super) fn affine(&mut self, op: OpRef<'_>) -> Result<()> {
        let affine::Application { operands, map } = affine::Application::of(op).ok_or_else(|| self.unsupported(op))?;
        let map = op.cx.attr_as::<AffineMap>(map).ok_or_else(|| self.unsupported(op))?;
        let keeps_first = if op.is(&affine::MIN) { IntPredicate::Slt } else { IntPredicate::Sgt };
        let mut best = None;
        for expression in map.results() {
            let reg = expression.fold(|node| match node {
                Node::Constant(number) => Reg::Bits(number as u64),
                Node::Dim(dim) => self.regs(operands[dim])[0],
                Node::Symbol(symbol) => self.regs(operands[map.dims() + symbol])[0],
                Node::Negate(inner) => self.multiply_add(inner, MINUS_ONE, Reg::Bits(0)),
                Node::Binary(operator, lhs, rhs) => self.affine_step(operator, lhs, rhs),
            });
            let value = self.scalar(reg, Type::I64);
            best = Some(best.map_or(value, |best| self.first_if(keeps_first, best, value)));
        }
        self.define(op.result(), [best.map_or(Reg::Poison, Reg::from)])
    }

    fn affine_step(&mut self, operator: AffineOp, lhs: Reg, rhs: Reg) -> Reg {
        let mut quotient = |rounding| {
            let [lhs, rhs] = [lhs, rhs].map(|reg| self.scalar(reg, Type::I64));
            Reg::from(self.rounded_quotient(rounding, lhs, rhs))
        };
        match operator {
            AffineOp::FloorDiv => quotient(Scalar::FloorDivS),
            AffineOp::CeilDiv => quotient(Scalar::CeilDivS),
            AffineOp::Mod => {
                let quotient = quotient(Scalar::FloorDivS);
                let negated = self.multiply_add(rhs, MINUS_ONE, Reg::Bits(0));
                self.multiply_add(quotient, negated, lhs)
            }
            AffineOp::Add => self.multiply_add(rhs, Reg::Bits(1), lhs),
            AffineOp::Sub => self.multiply_add(rhs, MINUS_ONE, lhs),
            AffineOp::Mul => self.multiply_add(lhs, rhs, Reg::Bits(0)),
        }
    }
}
