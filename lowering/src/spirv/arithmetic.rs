//! Arithmetic, comparisons and conversions, on scalars and on the vectors that SPIR-V has.

use laneflow_ir::dialects::arith::{FastMath, Overflow};
use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{FloatPredicate, IntPredicate};
use laneflow_ir::{OpRef, Type};
use rspirv::dr::Operand::{IdRef, LiteralExtInstInteger};
use rspirv::spirv::{Decoration, FPFastMathMode, Op, OpenclStd100Op};

use super::function::{Typed, Writer};
use super::outcome::{Outcome, unsupported};

/// The instruction that does the same as an op, where no operand or result is an `i1`.
fn instruction(name: &str) -> Option<Op> {
    Some(match name {
        "add" => Op::IAdd,
        "sub" => Op::ISub,
        "mul" => Op::IMul,
        "sdiv" => Op::SDiv,
        "udiv" => Op::UDiv,
        "srem" => Op::SRem,
        "urem" => Op::UMod,
        "shl" => Op::ShiftLeftLogical,
        "ashr" => Op::ShiftRightArithmetic,
        "lshr" => Op::ShiftRightLogical,
        "and" => Op::BitwiseAnd,
        "or" => Op::BitwiseOr,
        "xor" => Op::BitwiseXor,
        "fneg" => Op::FNegate,
        "fadd" => Op::FAdd,
        "fsub" => Op::FSub,
        "fmul" => Op::FMul,
        "fdiv" => Op::FDiv,
        "frem" => Op::FRem,
        "sext" => Op::SConvert,
        "zext" | "trunc" => Op::UConvert,
        "fpext" | "fptrunc" => Op::FConvert,
        "sitofp" => Op::ConvertSToF,
        "uitofp" => Op::ConvertUToF,
        "fptosi" => Op::ConvertFToS,
        "fptoui" => Op::ConvertFToU,
        "ptrtoint" => Op::ConvertPtrToU,
        "inttoptr" => Op::ConvertUToPtr,
        _ => return None,
    })
}

/// The instruction of `OpenCL.std` that does the same as an intrinsic.
fn library_function(intrinsic: &str) -> Option<OpenclStd100Op> {
    use OpenclStd100Op::*;
    #[rustfmt::skip]
    const FUNCTIONS: &[(&str, OpenclStd100Op)] = &[
        ("fma", fma), ("fmuladd", fma), ("fabs", fabs), ("copysign", copysign), ("maxnum", fmax), ("minnum", fmin),
        ("ceil", ceil), ("floor", floor), ("round", round), ("trunc", trunc), ("roundeven", rint), ("rint", rint),
        ("nearbyint", rint), ("sqrt", sqrt), ("pow", pow), ("powi", pown), ("ldexp", ldexp), ("exp", exp),
        ("exp2", exp2), ("exp10", exp10), ("log", log), ("log2", log2), ("log10", log10), ("sin", sin), ("cos", cos),
        ("tan", tan), ("asin", asin), ("acos", acos), ("atan", atan), ("atan2", atan2), ("sinh", sinh),
        ("cosh", cosh), ("tanh", tanh), ("abs", s_abs), ("smax", s_max), ("smin", s_min), ("umax", u_max),
        ("umin", u_min), ("ctlz", clz), ("cttz", ctz), ("ctpop", popcount), ("sadd.sat", s_add_sat),
        ("uadd.sat", u_add_sat), ("ssub.sat", s_sub_sat), ("usub.sat", u_sub_sat),
    ];
    FUNCTIONS.iter().find(|(name, _)| *name == intrinsic).map(|&(_, function)| function)
}

impl Writer<'_, '_> {
    /// What the op named `llvm.{name}` computes from these operands. `op` has the flags and the predicate.
    pub fn arithmetic(&mut self, op: OpRef<'_>, name: &str, operands: &[Typed], ty: Type) -> Outcome<Typed> {
        let is_boolean = |ty: Type| self.cx.element(ty) == Type::I1;
        match (name, operands) {
            ("select", _) => self.apply(Op::Select, ty, operands),
            ("icmp", &[lhs, rhs]) => self.compare_integers(op, lhs, rhs, ty),
            ("fcmp", _) => self.compare_floats(op, operands, ty),
            ("addrspacecast", &[pointer]) => self.change_space(pointer, ty),
            ("intr.maximum" | "intr.minimum", &[lhs, rhs]) => self.extreme(name == "intr.maximum", lhs, rhs),
            (_, [first, ..]) if is_boolean(first.ty) || is_boolean(ty) => self.on_booleans(op, name, operands, ty),
            _ => {
                let result = self.on_numbers(name, operands, ty)?;
                self.assumptions(op, name, result);
                Ok(result)
            }
        }
    }

    fn on_numbers(&mut self, name: &str, operands: &[Typed], ty: Type) -> Outcome<Typed> {
        match (instruction(name), name.strip_prefix("intr.").and_then(library_function)) {
            (Some(code), _) => self.apply(code, ty, operands),
            (_, Some(OpenclStd100Op::pown | OpenclStd100Op::ldexp)) if self.cx.element(operands[1].ty) != Type::I32 => {
                Err("needs an i32 exponent in SPIR-V".into())
            }
            (_, Some(function)) => self.library_call(function, operands, ty),
            _ => unsupported(),
        }
    }

    fn library_call(&mut self, function: OpenclStd100Op, operands: &[Typed], ty: Type) -> Outcome<Typed> {
        let head = [IdRef(self.out.opencl()), LiteralExtInstInteger(function as u32)];
        self.emit(Op::ExtInst, ty, head.into_iter().chain(operands.iter().map(|operand| IdRef(operand.id))).collect())
    }

    fn assumptions(&mut self, op: OpRef<'_>, name: &str, result: Typed) {
        match name {
            "add" | "sub" | "mul" | "shl" => {
                for (flag, decoration) in
                    [(Overflow::Nsw, Decoration::NoSignedWrap), (Overflow::Nuw, Decoration::NoUnsignedWrap)]
                {
                    if op.overflow().has(flag) {
                        self.out.decorate(result.id, decoration, []);
                    }
                }
            }
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                use FPFastMathMode as Mode;
                let allowed = op.fastmath();
                let mut mode = Mode::NONE;
                mode.set(Mode::NOT_NAN, allowed.has(FastMath::NoNaN));
                mode.set(Mode::NOT_INF, allowed.has(FastMath::NoInf));
                mode.set(Mode::NSZ, allowed.has(FastMath::NoSignedZeros));
                mode.set(Mode::ALLOW_RECIP, allowed.has(FastMath::Reciprocal));
                mode.set(Mode::FAST, FastMath::ALL.iter().all(|&flag| allowed.has(flag)));
                self.out.forbids_contraction |= !allowed.has(FastMath::Contract);
                if !mode.is_empty() {
                    self.out.decorate(result.id, Decoration::FPFastMathMode, [mode.into()]);
                }
            }
            _ => {}
        }
    }

    /// SPIR-V's booleans are not numbers: they have logic of their own, and else are computed as `i32`.
    fn on_booleans(&mut self, op: OpRef<'_>, name: &str, operands: &[Typed], ty: Type) -> Outcome<Typed> {
        match name {
            "and" | "mul" | "intr.umin" | "intr.smax" => self.apply(Op::LogicalAnd, ty, operands),
            "or" | "intr.umax" | "intr.smin" => self.apply(Op::LogicalOr, ty, operands),
            "xor" | "add" | "sub" => self.apply(Op::LogicalNotEqual, ty, operands),
            // For each of these, every result that is defined is the first operand.
            "udiv" | "sdiv" | "shl" | "lshr" | "ashr" | "intr.abs" | "intr.ctpop" => Ok(operands[0]),
            "urem" | "srem" => self.splat(0, ty),
            "zext" | "sext" => self.extend_boolean(operands[0], ty, name == "sext"),
            "trunc" => self.low_bit(operands[0]),
            "uitofp" | "sitofp" | "inttoptr" => {
                let number = self.widen_boolean(operands[0], name == "sitofp")?;
                self.on_numbers(name, &[number], ty)
            }
            "fptoui" | "fptosi" | "ptrtoint" => {
                let number = self.arithmetic(op, name, operands, self.cx.with_element(ty, Type::I32))?;
                self.low_bit(number)
            }
            _ => unsupported(),
        }
    }

    pub fn extend_boolean(&mut self, boolean: Typed, ty: Type, is_signed: bool) -> Outcome<Typed> {
        let choices = [boolean, self.splat(if is_signed { u128::MAX } else { 1 }, ty)?, self.splat(0, ty)?];
        self.apply(Op::Select, ty, &choices)
    }

    /// An `i1` as an `i32`; any other value as it is.
    pub fn widen_boolean(&mut self, value: Typed, is_signed: bool) -> Outcome<Typed> {
        if self.cx.element(value.ty) != Type::I1 {
            return Ok(value);
        }
        self.extend_boolean(value, self.cx.with_element(value.ty, Type::I32), is_signed)
    }

    pub fn low_bit(&mut self, number: Typed) -> Outcome<Typed> {
        let one = self.splat(1, number.ty)?;
        let bit = self.apply(Op::BitwiseAnd, number.ty, &[number, one])?;
        self.apply(Op::IEqual, self.cx.with_element(number.ty, Type::I1), &[bit, one])
    }

    fn compare_integers(&mut self, op: OpRef<'_>, lhs: Typed, rhs: Typed, ty: Type) -> Outcome<Typed> {
        let code = match IntPredicate::of(op).ok_or("needs a predicate")? {
            IntPredicate::Eq => Op::IEqual,
            IntPredicate::Ne => Op::INotEqual,
            IntPredicate::Slt => Op::SLessThan,
            IntPredicate::Sle => Op::SLessThanEqual,
            IntPredicate::Sgt => Op::SGreaterThan,
            IntPredicate::Sge => Op::SGreaterThanEqual,
            IntPredicate::Ult => Op::ULessThan,
            IntPredicate::Ule => Op::ULessThanEqual,
            IntPredicate::Ugt => Op::UGreaterThan,
            IntPredicate::Uge => Op::UGreaterThanEqual,
        };
        // Sign extension keeps both the signed and the unsigned order.
        let mut as_number = |value: Typed| match llvm::address_space(self.cx, value.ty) {
            Some(_) => self.apply(Op::ConvertPtrToU, Type::I64, &[value]),
            None => self.widen_boolean(value, true),
        };
        let operands = [as_number(lhs)?, as_number(rhs)?];
        self.apply(code, ty, &operands)
    }

    fn compare_floats(&mut self, op: OpRef<'_>, operands: &[Typed], ty: Type) -> Outcome<Typed> {
        let code = match FloatPredicate::of(op).ok_or("needs a predicate")? {
            FloatPredicate::False => return self.splat(0, ty),
            FloatPredicate::True => return self.splat(1, ty),
            FloatPredicate::Oeq => Op::FOrdEqual,
            FloatPredicate::Ogt => Op::FOrdGreaterThan,
            FloatPredicate::Oge => Op::FOrdGreaterThanEqual,
            FloatPredicate::Olt => Op::FOrdLessThan,
            FloatPredicate::Ole => Op::FOrdLessThanEqual,
            FloatPredicate::One => Op::FOrdNotEqual,
            FloatPredicate::Ord => Op::Ordered,
            FloatPredicate::Ueq => Op::FUnordEqual,
            FloatPredicate::Ugt => Op::FUnordGreaterThan,
            FloatPredicate::Uge => Op::FUnordGreaterThanEqual,
            FloatPredicate::Ult => Op::FUnordLessThan,
            FloatPredicate::Ule => Op::FUnordLessThanEqual,
            FloatPredicate::Une => Op::FUnordNotEqual,
            FloatPredicate::Uno => Op::Unordered,
        };
        self.apply(code, ty, operands)
    }

    fn change_space(&mut self, pointer: Typed, ty: Type) -> Outcome<Typed> {
        match [pointer.ty, ty].map(|ty| llvm::address_space(self.cx, ty).unwrap_or(0)) {
            [from, to] if from == to => Ok(pointer),
            [0 | 1 | 3, 4] => self.apply(Op::PtrCastToGeneric, ty, &[pointer]),
            [4, 0 | 1 | 3] => self.apply(Op::GenericCastToPtr, ty, &[pointer]),
            [from, to] => Err(format!("cannot cast from address space {from} to {to} in SPIR-V")),
        }
    }

    /// `maximum` or `minimum`. OpenCL's `fmax` and `fmin` drop a NaN and do not order zeros.
    fn extreme(&mut self, is_maximum: bool, lhs: Typed, rhs: Typed) -> Outcome<Typed> {
        let cx = self.cx;
        let ty = lhs.ty;
        let boolean = cx.with_element(ty, Type::I1);
        let integer = cx.with_element(ty, cx.int_type(cx.bit_width(cx.element(ty)).unwrap_or(0)));
        let (function, merge) =
            if is_maximum { (OpenclStd100Op::fmax, Op::BitwiseAnd) } else { (OpenclStd100Op::fmin, Op::BitwiseOr) };
        let bits = [self.bitcast(lhs, integer)?, self.bitcast(rhs, integer)?];
        // Equal operands differ at most in the sign of a zero.
        let merged = self.apply(merge, integer, &bits)?;
        let equal = self.apply(Op::FOrdEqual, boolean, &[lhs, rhs])?;
        let choices = [equal, self.bitcast(merged, ty)?, self.library_call(function, &[lhs, rhs], ty)?];
        let ordered = self.apply(Op::Select, ty, &choices)?;
        let choices = [self.apply(Op::Unordered, boolean, &[lhs, rhs])?, self.splat(u128::MAX, ty)?, ordered];
        self.apply(Op::Select, ty, &choices)
    }
}
