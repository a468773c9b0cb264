//! Ids, barriers, shuffles and math as the calls that stand for SPIR-V's instructions.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Scalar;
use laneflow_ir::{Attr, Body, Builder, Context, NewOp, OpRef, Result, Type, Value};

use super::builtins::{CONVENTION, builtin};
use super::mangle::{Param, mangle};
use super::target::LANES;
use super::{Xe, butterfly, math, rounding, spirv_names as spirv};
use crate::build::{Llvm, call, with_case};
use crate::to_llvm::{Allowed, Backend, Id, Place, Shuffle, Source};

/// The attribute with which a kernel asks for a number of lanes.
const SUBGROUP_SIZE: &str = "intel_reqd_sub_group_size";

/// Refuses lane code that asks for other subgroups than it is compiled for.
pub(crate) fn check_subgroup_size(function: OpRef<'_>) -> Result<()> {
    match function.int(SUBGROUP_SIZE).filter(|&lanes| lanes != LANES.into() && !function.is(&llvm::FUNC)) {
        Some(lanes) => {
            Err(function.error(format_args!("asks for subgroups of {lanes} lanes, but is compiled for {LANES}")))
        }
        None => Ok(()),
    }
}

/// Calls a builtin whose integer parameters are signed.
pub(super) fn evaluate(b: &mut Builder<'_>, name: &str, arguments: &[Value], result: Type) -> Value {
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

    fn kernel(&self, function: NewOp, source: OpRef<'_>) -> NewOp {
        let cx = source.cx;
        with_case(cx, function, "CConv", ["spir_kernelcc"])
            .prop(SUBGROUP_SIZE, cx.int_attr(LANES.into(), Type::I32))
            .attrs(cx.with_entry(None, "gpu.kernel", Some(Attr::UNIT)))
    }

    fn settle_launch(&self, cx: &Context, kernel: &mut Body, block_size: Option<[u32; 3]>) -> Result<()> {
        let size = block_size.map(|size| cx.i32s_attr(&size.map(i64::from)));
        kernel.set_prop(kernel.root(), "reqd_work_group_size", size);
        let kernel = kernel.op(cx, kernel.root());
        match kernel.int(SUBGROUP_SIZE) {
            None | Some(16 | 32) => Ok(()),
            Some(lanes) => {
                Err(kernel.error(format_args!("asks for subgroups of {lanes} lanes, but Xe's have 16 or 32")))
            }
        }
    }

    fn id(&self, b: &mut Builder<'_>, id: Id, _: Place) -> Value {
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
                let lane = read_id(b, Id::Lane);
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

    fn active_lanes(&self, b: &mut Builder<'_>) -> Value {
        let arguments = [b.word(spirv::SUBGROUP), b.bits(1, Type::I1)];
        let words = evaluate(b, "__spirv_GroupNonUniformBallot", &arguments, b.cx.vector_type(&[4], Type::I32));
        let first = b.word(0);
        b.value(NewOp::new(&llvm::EXTRACTELEMENT).operands([words, first]).result(Type::I32))
    }

    fn function(&self, b: &mut Builder<'_>, function: Scalar, arguments: &[Value], allowed: Allowed) -> Option<Value> {
        math::function(b, function, arguments, allowed)
    }

    fn legalize(&self, cx: &Context, function: &mut Body) {
        rounding::expand(cx, function);
        butterfly::separate_chains(cx, function);
    }
}
