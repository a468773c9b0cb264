//! Scalar functions as instructions of `OpenCL.std`, with what it takes to give them MLIR's meaning.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{FloatPredicate, Scalar};
use laneflow_ir::{Builder, Type, Value};

use super::builtins::evaluate;
use crate::build::{Llvm, integer};
use crate::primitives::Allowed;

/// The name of a function in `OpenCL.std`, and whether it has a `native_` form.
fn opencl_name(function: Scalar) -> Option<(&'static str, bool)> {
    use Scalar::*;
    #[rustfmt::skip]
    let name = match function {
        Exp => "exp", Exp2 => "exp2", ExpM1 => "expm1", Pow => "pow",
        Log => "log", Log2 => "log2", Log10 => "log10", Log1p => "log1p",
        Sqrt => "sqrt", Rsqrt => "rsqrt", Cbrt => "cbrt", Erf => "erf", Erfc => "erfc",
        Sin => "sin", Cos => "cos", Tan => "tan", Asin => "asin", Acos => "acos", Atan => "atan", Atan2 => "atan2",
        Sinh => "sinh", Cosh => "cosh", Tanh => "tanh", Asinh => "asinh", Acosh => "acosh", Atanh => "atanh",
        Ceil => "ceil", Floor => "floor", Round => "round", RoundEven => "rint", Trunc => "trunc",
        AbsF => "fabs", CopySign => "copysign", Fma => "fma", RemF => "fmod",
        MaxNum => "fmax", MinNum => "fmin",
        CountOnes => "popcount", LeadingZeros => "clz", TrailingZeros => "ctz",
        _ => return None,
    };
    Some((name, matches!(function, Exp | Exp2 | Log | Log2 | Log10 | Sqrt | Rsqrt | Sin | Cos | Tan)))
}

/// Calls an instruction of `OpenCL.std` whose result has the type of its first argument.
pub fn standard(b: &mut Builder<'_>, name: &str, arguments: &[Value]) -> Value {
    evaluate(b, &format!("__spirv_ocl_{name}"), arguments, b.ty(arguments[0]))
}

/// See [`Target::function`](crate::Target::function).
pub fn function(b: &mut Builder<'_>, function: Scalar, arguments: &[Value], allowed: Allowed) -> Option<Value> {
    let ty = b.ty(arguments[0]);
    Some(match function {
        Scalar::PowFI => integer_power(b, arguments[0], arguments[1]),
        Scalar::Maximum | Scalar::Minimum => extreme(b, function == Scalar::Maximum, arguments, allowed)?,
        // OpenCL does not round this correctly. A target can mend it together with the roots that were written so.
        Scalar::Sqrt if ty == Type::F32 && !allowed.approximation => b.unary(&llvm::INTR_SQRT, arguments[0], ty),
        _ => {
            let (name, has_native) = opencl_name(function)?;
            let prefix = if has_native && allowed.approximation && ty == Type::F32 { "native_" } else { "" };
            standard(b, &format!("{prefix}{name}"), arguments)
        }
    })
}

fn integer_power(b: &mut Builder<'_>, base: Value, exponent: Value) -> Value {
    if b.ty(exponent) != Type::I64 {
        let exponent = b.resize(exponent, Type::I32, true);
        return standard(b, "pown", &[base, exponent]);
    }
    // A large exponent is even once it is a float, so the sign comes from the integer.
    let magnitude = standard(b, "fabs", &[base]);
    let rounded = b.unary(&llvm::SITOFP, exponent, b.ty(base));
    let power = standard(b, "pow", &[magnitude, rounded]);
    let signed = standard(b, "copysign", &[power, base]);
    let is_odd = b.resize(exponent, Type::I1, false);
    b.choose(is_odd, signed, power)
}

/// `maximumf` or `minimumf`. OpenCL's `fmax` and `fmin` drop a NaN, and do not order -0 below +0.
fn extreme(b: &mut Builder<'_>, is_maximum: bool, operands: &[Value], allowed: Allowed) -> Option<Value> {
    let ty = b.ty(operands[0]);
    let mut result = standard(b, if is_maximum { "fmax" } else { "fmin" }, operands);
    if !allowed.ignoring_zero_sign {
        // The greater is negative only if both are, and the lesser is if either is.
        let width = b.cx.bit_width(ty)?;
        let sign: u64 = 1 << (width - 1);
        let (merge, mask, others) =
            if is_maximum { (&llvm::AND, &llvm::OR, !sign) } else { (&llvm::OR, &llvm::AND, sign) };
        let bits = integer(width)?;
        let [lhs, rhs, found] = [operands[0], operands[1], result].map(|value| b.bitcast(value, bits));
        let signs = b.binary(merge, lhs, rhs);
        let only_sign = b.with_bits(mask, signs, others);
        let signed = b.binary(merge, found, only_sign);
        result = b.bitcast(signed, ty);
    }
    if !allowed.ignoring_nan {
        let has_nan = b.fcmp(FloatPredicate::Uno, operands[0], operands[1]);
        let nan = b.float(f64::NAN, ty);
        result = b.choose(has_nan, nan, result);
    }
    Some(result)
}
