//! Ids, barriers, shuffles and math as the calls that stand for SPIR-V's instructions.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{FloatPredicate, Scalar};
use laneflow_ir::{Builder, Context, NewOp, Type, Value};

use super::builtins::{CONVENTION, builtin};
use super::mangle::{Param, mangle};
use super::{Xe, spirv_names as spirv};
use crate::build::{Llvm, call, with_case};
use crate::to_llvm::{Allowed, Backend, Id, Shuffle, Source};

/// The name of a function in `OpenCL.std`, and whether it has a `native_` form.
fn opencl_name(function: Scalar) -> Option<(&'static str, bool)> {
    use Scalar::*;
    #[rustfmt::skip]
    let name = match function {
        Exp => "exp", Exp2 => "exp2", ExpM1 => "expm1", Pow => "pow", PowFI => "pown",
        Log => "log", Log2 => "log2", Log10 => "log10", Log1p => "log1p",
        Sqrt => "sqrt", Rsqrt => "rsqrt", Cbrt => "cbrt", Erf => "erf", Erfc => "erfc",
        Sin => "sin", Cos => "cos", Tan => "tan", Asin => "asin", Acos => "acos", Atan => "atan", Atan2 => "atan2",
        Sinh => "sinh", Cosh => "cosh", Tanh => "tanh", Asinh => "asinh", Acosh => "acosh", Atanh => "atanh",
        Ceil => "ceil", Floor => "floor", Round => "round", RoundEven => "rint", Trunc => "trunc",
        AbsF => "fabs", CopySign => "copysign", Fma => "fma", RemF => "fmod",
        MaxNum | Maximum => "fmax", MinNum | Minimum => "fmin",
        CountOnes => "popcount", LeadingZeros => "clz", TrailingZeros => "ctz",
        _ => return None,
    };
    Some((name, matches!(function, Exp | Exp2 | Log | Log2 | Log10 | Sqrt | Rsqrt | Sin | Cos | Tan)))
}

/// Calls a builtin whose integer parameters are signed.
fn evaluate(b: &mut Builder<'_>, name: &str, arguments: &[Value], result: Type) -> Value {
    let params: Vec<_> = arguments.iter().map(|&argument| Param::Signed(b.ty(argument))).collect();
    b.value(call(b.cx, &mangle(b.cx, name, &params), CONVENTION, arguments).result(result))
}

pub(super) fn read_id(b: &mut Builder<'_>, id: Id) -> Value {
    let (name, axis) = match id {
        Id::Thread(axis) => ("LocalInvocationId", Some(axis)),
        Id::BlockSize(axis) => ("WorkgroupSize", Some(axis)),
        Id::Block(axis) => ("WorkgroupId", Some(axis)),
        Id::GridSize(axis) => ("NumWorkgroups", Some(axis)),
        Id::Lane => ("SubgroupLocalInvocationId", None),
        Id::Subgroup => ("SubgroupId", None),
        Id::SubgroupCount => ("NumSubgroups", None),
    };
    let (ty, axis) = (if axis.is_some() { Type::I64 } else { Type::I32 }, axis.map(|axis| b.word(axis as i64)));
    evaluate(b, &format!("__spirv_BuiltIn{name}"), axis.as_slice(), ty)
}

impl Backend for Xe {
    fn bf16(&self) -> Type {
        Type::I16
    }

    fn generic_space(&self) -> u32 {
        4
    }

    fn convention(&self) -> &'static str {
        CONVENTION
    }

    fn register_elements(&self, bits: u32) -> usize {
        if bits == 8 { 16 } else { 8 }
    }

    fn access_elements(&self, bytes: u64, _: u64) -> usize {
        self.register_elements(8 * bytes as u32)
    }

    fn has_paired_arithmetic(&self) -> bool {
        false
    }

    fn kernel(&self, cx: &Context, function: NewOp, block_size: Option<&[i64]>) -> NewOp {
        with_case(cx, function, "CConv", ["spir_kernelcc"])
            .prop("intel_reqd_sub_group_size", cx.int_attr(16, Type::I32))
            .prop("reqd_work_group_size", block_size.map(|size| cx.i32s_attr(size)))
    }

    fn id(&self, b: &mut Builder<'_>, id: Id, _: bool) -> Value {
        read_id(b, id)
    }

    fn barrier(&self, b: &mut Builder<'_>) {
        let semantics = spirv::ACQUIRE_RELEASE | spirv::WORKGROUP_MEMORY | spirv::GLOBAL_MEMORY;
        let arguments = [spirv::WORKGROUP, spirv::WORKGROUP, semantics].map(|number| b.word(number));
        builtin(b, "__spirv_ControlBarrier", &[Param::Signed(Type::I32); 3], &arguments, None);
    }

    fn shuffle(&self, b: &mut Builder<'_>, word: Value, shuffle: Shuffle) -> Value {
        let operand = match shuffle.source {
            Source::Xor | Source::Lane => shuffle.operand,
            Source::Up | Source::Down => {
                let lane = self.id(b, Id::Lane, false);
                let other =
                    b.binary(if shuffle.source == Source::Up { &llvm::SUB } else { &llvm::ADD }, lane, shuffle.operand);
                b.with_bits(&llvm::AND, other, 15)
            }
        };
        let name = if shuffle.source == Source::Xor {
            "__spirv_SubgroupShuffleXorINTEL"
        } else {
            "__spirv_SubgroupShuffleINTEL"
        };
        let symbol = mangle(b.cx, name, &[Param::Signed(b.ty(word)), Param::Unsigned(Type::I32)]);
        b.value(call(b.cx, &symbol, CONVENTION, &[word, operand]).result(b.ty(word)))
    }

    fn function(&self, b: &mut Builder<'_>, function: Scalar, arguments: &[Value], allowed: Allowed) -> Option<Value> {
        let (ty, mut arguments) = (Some(b.ty(arguments[0])).filter(|&ty| ty != Type::I1)?, arguments.to_vec());
        let (mut name, has_native) = opencl_name(function)?;
        if function == Scalar::PowFI && b.ty(arguments[1]) == Type::I64 {
            (name, arguments[1]) = ("pow", b.unary(&llvm::SITOFP, arguments[1], ty));
        } else if function == Scalar::PowFI {
            arguments[1] = b.resize(arguments[1], Type::I32, true);
        }
        let prefix = if has_native && allowed.approximation && ty == Type::F32 { "native_" } else { "" };
        let value = evaluate(b, &format!("__spirv_ocl_{prefix}{name}"), &arguments, ty);
        if !matches!(function, Scalar::Maximum | Scalar::Minimum) || allowed.ignoring_nan {
            return Some(value);
        }
        let has_nan = b.fcmp(FloatPredicate::Uno, arguments[0], arguments[1]);
        let nan = b.bits(b.cx.float_format(ty)?.encode(f64::NAN)? as u64, ty);
        Some(b.choose(has_nan, nan, value))
    }
}
