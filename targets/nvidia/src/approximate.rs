//! The chip's approximate instructions, which `fastmath<afn>` allows.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

use laneflow_ir::dialects::{arith, llvm};
use laneflow_ir::row::{Flags, Scalar};
use laneflow_ir::{Builder, Type, Value};
use laneflow_lowering::build::Llvm;

/// Keeping subnormal results would take four instructions, where a softmax takes one for each element.
const EXP2: &str = "llvm.nvvm.ex2.approx.ftz.f32";
const LOG2: &str = "llvm.nvvm.lg2.approx.f";
const RSQRT: &str = "llvm.nvvm.rsqrt.approx.f";
const SIN: &str = "llvm.nvvm.sin.approx.f";
const COS: &str = "llvm.nvvm.cos.approx.f";

/// The function of an `f32`, if there are instructions for it.
pub(crate) fn build(b: &mut Builder<'_>, function: Scalar, x: Value) -> Option<Value> {
    Some(match function {
        Scalar::Exp2 => call(b, EXP2, x),
        Scalar::Log2 => call(b, LOG2, x),
        Scalar::Rsqrt => call(b, RSQRT, x),
        Scalar::Sin => call(b, SIN, x),
        Scalar::Cos => call(b, COS, x),
        Scalar::Exp => {
            let exponent = times(b, x, LOG2_E);
            call(b, EXP2, exponent)
        }
        Scalar::Log | Scalar::Log10 => {
            let octaves = call(b, LOG2, x);
            times(b, octaves, if function == Scalar::Log { LN_2 } else { LOG10_2 })
        }
        Scalar::Tan => {
            let sine = call(b, SIN, x);
            let cosine = call(b, COS, x);
            b.binary(&arith::DIVF, sine, cosine)
        }
        // `tanh.approx` has no intrinsic of its own: LLVM selects it for the generic one with this flag.
        Scalar::Tanh => {
            let tanh = llvm::intrinsic_call(b.cx, "llvm.tanh.f32", [x], Some(Type::F32));
            b.value(tanh.with(b.cx, llvm::FASTMATH_FLAGS, Flags::from(arith::FastMath::Approximate)))
        }
        _ => return None,
    })
}

fn call(b: &mut Builder<'_>, name: &str, x: Value) -> Value {
    b.intrinsic(name, &[x], Type::F32)
}

fn times(b: &mut Builder<'_>, x: Value, factor: f64) -> Value {
    let factor = b.constant(b.cx.splat_attr((factor as f32).to_bits().into(), Type::F32));
    b.binary(&arith::MULF, x, factor)
}
