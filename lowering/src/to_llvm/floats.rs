//! Scalar functions of floats, and the formats that are computed as `f32`.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{FloatPredicate, IntPredicate, Scalar};
use laneflow_ir::{NewOp, OpDef, Type, Value};
use smallvec::SmallVec;

use super::elementwise::Apply;
use super::{Allowed, Converter};
use crate::build::Llvm;

fn instruction(function: Scalar) -> Option<&'static OpDef> {
    Some(match function {
        Scalar::AddF => &llvm::FADD,
        Scalar::SubF => &llvm::FSUB,
        Scalar::MulF => &llvm::FMUL,
        Scalar::DivF => &llvm::FDIV,
        Scalar::NegF => &llvm::FNEG,
        _ => return None,
    })
}

/// Whether both vendors have the function on 16-bit floats.
fn works_on_halves(function: Scalar) -> bool {
    use Scalar::*;
    instruction(function).is_some() || matches!(function, CmpF | Fma | AbsF | Maximum | Minimum | MaxNum | MinNum)
}

impl Converter<'_> {
    /// `None` if the function has no conversion, or none for these types.
    pub(super) fn float(&mut self, apply: Apply<'_>, arguments: &[Value]) -> Option<Value> {
        let Apply { function, from, to, op } = apply;
        let is_known = |ty| self.cx.float_format(ty).is_none() || self.width(ty) >= 16;
        if !is_known(from) || !is_known(to) || op.case("roundingmode").is_some_and(|mode| mode != "to_nearest_even") {
            return None;
        }
        if matches!(function, Scalar::SignedToFloat | Scalar::UnsignedToFloat) {
            return Some(self.int_to_float(arguments[0], function == Scalar::SignedToFloat, to));
        }
        let is_narrow = self.width(from) == 16 && !works_on_halves(function);
        let widens = is_narrow || self.is_emulated(from);
        let wide: SmallVec<[Value; 3]> = (arguments.iter().enumerate())
            .map(|(index, &value)| {
                let is_exponent = function == Scalar::PowFI && index == 1;
                if widens && !is_exponent { self.widen(value, from) } else { value }
            })
            .collect();
        let value = self.compute(apply, &wide)?;
        Some(if self.cx.float_format(to).is_some() && (widens || function == Scalar::CastF) {
            self.round(value, to)
        } else {
            value
        })
    }

    fn compute(&mut self, apply: Apply<'_>, arguments: &[Value]) -> Option<Value> {
        let (function, a) = (apply.function, arguments[0]);
        if let Some(def) = instruction(function) {
            let new = NewOp::new(def).operands(arguments.iter().copied()).result(self.b.ty(a));
            return Some(self.b.value(apply.with_fastmath(new)));
        }
        let allowed = Allowed { approximation: apply.has_fastmath("afn"), ignoring_nan: apply.has_fastmath("nnan") };
        let call = |this: &mut Self, function, arguments: &[Value]| {
            this.unit.backend.function(&mut this.b, function, arguments, allowed)
        };
        Some(match function {
            Scalar::CastF => a,
            Scalar::CmpF => self.b.fcmp(FloatPredicate::of(apply.op)?, a, arguments[1]),
            Scalar::FloatToSigned | Scalar::FloatToUnsigned => {
                let def = if function == Scalar::FloatToSigned { &llvm::FPTOSI } else { &llvm::FPTOUI };
                let to = self.element(apply.to);
                let converted = self.b.unary(def, a, if to == Type::I1 { Type::I32 } else { to });
                self.b.resize(converted, to, false)
            }
            Scalar::IsNan => self.b.fcmp(FloatPredicate::Uno, a, a),
            Scalar::IsInf | Scalar::IsFinite | Scalar::IsNormal => self.classify(apply, a)?,
            Scalar::ClampF => {
                let raised = call(self, Scalar::Maximum, &[a, arguments[1]])?;
                call(self, Scalar::Minimum, &[raised, arguments[2]])?
            }
            _ => call(self, function, arguments)?,
        })
    }

    fn classify(&mut self, apply: Apply<'_>, value: Value) -> Option<Value> {
        let ty = self.b.ty(value);
        let magnitude = self.unit.backend.function(&mut self.b, Scalar::AbsF, &[value], Allowed::default())?;
        let compare = |this: &mut Self, predicate, bound| {
            let bound = this.b.bits(this.cx.float_format(ty)?.encode(bound)? as u64, ty);
            Some(this.b.fcmp(predicate, magnitude, bound))
        };
        if apply.function == Scalar::IsInf {
            return compare(self, FloatPredicate::Oeq, f64::INFINITY);
        }
        let is_finite = compare(self, FloatPredicate::Olt, f64::INFINITY)?;
        let least_normal = match apply.from {
            _ if apply.function == Scalar::IsFinite => return Some(is_finite),
            Type::F16 => 1.0 / 16384.0,
            Type::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let is_large = compare(self, FloatPredicate::Oge, least_normal)?;
        Some(self.b.binary(&llvm::AND, is_finite, is_large))
    }

    /// Whether the vendor's LLVM has no type for the format.
    fn is_emulated(&self, format: Type) -> bool {
        self.element(format) != format
    }

    fn int_to_float(&mut self, value: Value, signed: bool, to: Type) -> Value {
        let value = if self.b.ty(value) == Type::I1 { self.b.resize(value, Type::I32, signed) } else { value };
        // An emulated format is reached through one that holds the integer exactly, where there is one.
        let exact = if self.width(self.b.ty(value)) <= 16 { Type::F32 } else { Type::F64 };
        let first = if self.is_emulated(to) { exact } else { to };
        let converted = self.b.unary(if signed { &llvm::SITOFP } else { &llvm::UITOFP }, value, first);
        self.round(converted, to)
    }

    /// A float of 16 bits, or a `tf32`, as an `f32`.
    fn widen(&mut self, value: Value, from: Type) -> Value {
        match self.b.ty(value) {
            _ if from == Type::TF32 => value,
            Type::I16 => {
                let bits = self.b.resize(value, Type::I32, false);
                let bits = self.b.with_bits(&llvm::SHL, bits, 16);
                self.b.bitcast(bits, Type::F32)
            }
            _ => self.b.unary(&llvm::FPEXT, value, Type::F32),
        }
    }

    /// The number of format `to` that is nearest to an `f32` or `f64`, ties to even.
    fn round(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        if from == to {
            return value;
        }
        if !self.is_emulated(to) {
            return self.b.unary(
                if self.width(to) > self.width(from) { &llvm::FPEXT } else { &llvm::FPTRUNC },
                value,
                to,
            );
        }
        let dropped: u64 = if to == Type::TF32 { 13 } else { 16 };
        let bits = if from == Type::F64 { self.round_to_odd(value) } else { self.b.bitcast(value, Type::I32) };
        let kept = self.b.with_bits(&llvm::LSHR, bits, dropped);
        let is_odd = self.b.with_bits(&llvm::AND, kept, 1);
        let bias = self.b.with_bits(&llvm::ADD, is_odd, (1 << (dropped - 1)) - 1);
        let rounded = self.b.binary(&llvm::ADD, bits, bias);
        let (is_nan, quiet) =
            (self.b.fcmp(FloatPredicate::Uno, value, value), self.b.with_bits(&llvm::OR, bits, 1 << 22));
        let rounded = self.b.choose(is_nan, quiet, rounded);
        if to == Type::TF32 {
            let rounded = self.b.with_bits(&llvm::AND, rounded, u64::MAX << dropped);
            return self.b.bitcast(rounded, Type::F32);
        }
        let rounded = self.b.with_bits(&llvm::LSHR, rounded, dropped);
        self.b.resize(rounded, Type::I16, false)
    }

    /// The bits of an `f64` cut to an `f32`, with the last set if anything was lost, so that a second rounding is right.
    fn round_to_odd(&mut self, value: Value) -> Value {
        let nearest = self.b.unary(&llvm::FPTRUNC, value, Type::F32);
        let back = self.b.unary(&llvm::FPEXT, nearest, Type::F64);
        let [back_bits, exact_bits] = [back, value].map(|value| self.b.bitcast(value, Type::I64));
        let [grew, differs] = [IntPredicate::Ugt, IntPredicate::Ne].map(|predicate| {
            let holds = self.b.icmp(predicate, back_bits, exact_bits);
            self.b.resize(holds, Type::I32, false)
        });
        let bits = self.b.bitcast(nearest, Type::I32);
        let toward_zero = self.b.binary(&llvm::SUB, bits, grew);
        self.b.binary(&llvm::OR, toward_zero, differs)
    }
}
