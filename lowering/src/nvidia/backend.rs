//! Ids, barriers, shuffles and the math that PTX has, as intrinsics.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{IntPredicate, Scalar};
use laneflow_ir::{Attr, Builder, Context, NewOp, Type, Value};

use super::Cuda;
use crate::build::Llvm;
use crate::to_llvm::{Allowed, Backend, Id, Shuffle, Source};

const LANES: i64 = 32;

fn special_register(b: &mut Builder<'_>, name: &str, axis: usize) -> Value {
    b.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][axis]), &[], Type::I32)
}

impl Cuda {
    /// The lanes that make a shuffle together with this one: the first `width`, or else all the others.
    fn team(&self, b: &mut Builder<'_>, width: Value) -> Value {
        let (all, lanes) = (b.word(-1), b.word(LANES));
        if b.as_int(width) == Some(LANES) {
            return all;
        }
        let spare = b.binary(&llvm::SUB, lanes, width);
        let first = b.binary(&llvm::LSHR, all, spare);
        let (others, lane) = (b.binary(&llvm::XOR, first, all), self.id(b, Id::Lane, false));
        let is_among_first = b.icmp(IntPredicate::Ult, lane, width);
        b.choose(is_among_first, first, others)
    }
}

impl Backend for Cuda {
    fn bf16(&self) -> Type {
        Type::BF16
    }

    fn generic_space(&self) -> u32 {
        0
    }

    fn convention(&self) -> &'static str {
        "ccc"
    }

    fn register_elements(&self, bits: u32) -> usize {
        (32 / bits).max(1) as usize
    }

    fn access_elements(&self, bytes: u64, alignment: u64) -> usize {
        (alignment.min(16) / bytes).max(1) as usize
    }

    fn has_paired_arithmetic(&self) -> bool {
        true
    }

    fn kernel(&self, cx: &Context, function: NewOp, block_size: Option<&[i64]>) -> NewOp {
        let marks = ["gpu.kernel", "nvvm.kernel"].map(|name| (cx.name(name), Attr::UNIT));
        let size = block_size.map(|size| (cx.name("nvvm.reqntid"), cx.i32s_attr(size)));
        function.attrs(Some(cx.dict_attr(marks.into_iter().chain(size).collect())))
    }

    fn id(&self, b: &mut Builder<'_>, id: Id, converged: bool) -> Value {
        match id {
            Id::Thread(axis) => special_register(b, "tid", axis),
            Id::BlockSize(axis) => special_register(b, "ntid", axis),
            Id::Block(axis) => special_register(b, "ctaid", axis),
            Id::GridSize(axis) => special_register(b, "nctaid", axis),
            Id::Lane => b.intrinsic("llvm.nvvm.read.ptx.sreg.laneid", &[], Type::I32),
            Id::SubgroupCount => {
                let threads = special_register(b, "ntid", 0);
                b.with_bits(&llvm::LSHR, threads, LANES.ilog2().into())
            }
            Id::Subgroup => {
                let thread = special_register(b, "tid", 0);
                let warp = b.with_bits(&llvm::LSHR, thread, LANES.ilog2().into());
                // Taking it from one lane lets ptxas keep it, and what follows from it, in uniform registers.
                let from_first = Shuffle { source: Source::Lane, operand: b.word(0), width: b.word(LANES) };
                if converged { self.shuffle(b, warp, from_first) } else { warp }
            }
        }
    }

    fn barrier(&self, b: &mut Builder<'_>) {
        let name = b.word(0);
        b.void_intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[name]);
    }

    fn shuffle(&self, b: &mut Builder<'_>, word: Value, shuffle: Shuffle) -> Value {
        let (mode, bound) = match shuffle.source {
            Source::Xor => ("bfly", LANES - 1),
            Source::Up => ("up", 0),
            Source::Down => ("down", LANES - 1),
            Source::Lane => ("idx", LANES - 1),
        };
        let (ty, arguments) = (b.ty(word), [self.team(b, shuffle.width), word, shuffle.operand, b.word(bound)]);
        b.intrinsic(&format!("llvm.nvvm.shfl.sync.{mode}.{}", b.cx.type_text(ty)), &arguments, ty)
    }

    fn function(&self, b: &mut Builder<'_>, function: Scalar, arguments: &[Value], _: Allowed) -> Option<Value> {
        use Scalar::*;
        #[rustfmt::skip]
        let name = match function {
            Sqrt => "sqrt", Fma => "fma", AbsF => "fabs", CopySign => "copysign",
            Ceil => "ceil", Floor => "floor", Round => "round", RoundEven => "roundeven", Trunc => "trunc",
            Maximum => "maximum", Minimum => "minimum", MaxNum => "maxnum", MinNum => "minnum",
            CountOnes => "ctpop", LeadingZeros => "ctlz", TrailingZeros => "cttz",
            _ => return None,
        };
        let zero_is_poison = matches!(function, LeadingZeros | TrailingZeros).then(|| b.bits(0, Type::I1));
        let (ty, arguments) = (b.ty(arguments[0]), [arguments, zero_is_poison.as_slice()].concat());
        Some(b.intrinsic(&format!("llvm.{name}.{}", b.cx.type_text(ty)), &arguments, ty))
    }
}
