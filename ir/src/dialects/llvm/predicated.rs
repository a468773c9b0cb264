//! The `llvm.intr.vp` ops, which work on the elements that a mask and a length select.

use super::has_llvm_types;
use crate::row::Effects;
use crate::{OpDef, ops};

const fn masked(signature: &'static str) -> OpDef {
    OpDef::new(signature, "").effects(Effects::empty()).verify(has_llvm_types)
}

const INT_BINARY: OpDef = masked("lhs: ints, rhs: ints, mask: bools, evl: i32 -> res: vector");
const FLOAT_BINARY: OpDef = masked("lhs: floats, rhs: floats, mask: bools, evl: i32 -> res: vector");
const FLOAT_TERNARY: OpDef = masked("op1: floats, op2: floats, op3: floats, mask: bools, evl: i32 -> res: vector");
const UNARY: OpDef = masked("src: vector, mask: bools, evl: i32 -> res: vector");
const INT_REDUCTION: OpDef = masked("start_value: int, val: ints, mask: bools, evl: i32 -> res: int");
const FLOAT_REDUCTION: OpDef = masked("start_value: float, val: floats, mask: bools, evl: i32 -> res: float");
const CHOICE: OpDef = masked("cond: bools, true_val: vector, false_val: vector, evl: i32 -> res: vector");

ops! {
    pub(super) PREDICATED_OPS;
    INTR_VP_ADD = "llvm.intr.vp.add" INT_BINARY;
    INTR_VP_SUB = "llvm.intr.vp.sub" INT_BINARY;
    INTR_VP_MUL = "llvm.intr.vp.mul" INT_BINARY;
    INTR_VP_SDIV = "llvm.intr.vp.sdiv" INT_BINARY;
    INTR_VP_UDIV = "llvm.intr.vp.udiv" INT_BINARY;
    INTR_VP_SREM = "llvm.intr.vp.srem" INT_BINARY;
    INTR_VP_UREM = "llvm.intr.vp.urem" INT_BINARY;
    INTR_VP_AND = "llvm.intr.vp.and" INT_BINARY;
    INTR_VP_OR = "llvm.intr.vp.or" INT_BINARY;
    INTR_VP_XOR = "llvm.intr.vp.xor" INT_BINARY;
    INTR_VP_SHL = "llvm.intr.vp.shl" INT_BINARY;
    INTR_VP_ASHR = "llvm.intr.vp.ashr" INT_BINARY;
    INTR_VP_LSHR = "llvm.intr.vp.lshr" INT_BINARY;
    INTR_VP_SMAX = "llvm.intr.vp.smax" INT_BINARY;
    INTR_VP_SMIN = "llvm.intr.vp.smin" INT_BINARY;
    INTR_VP_UMAX = "llvm.intr.vp.umax" INT_BINARY;
    INTR_VP_UMIN = "llvm.intr.vp.umin" INT_BINARY;
    INTR_VP_FADD = "llvm.intr.vp.fadd" FLOAT_BINARY;
    INTR_VP_FSUB = "llvm.intr.vp.fsub" FLOAT_BINARY;
    INTR_VP_FMUL = "llvm.intr.vp.fmul" FLOAT_BINARY;
    INTR_VP_FDIV = "llvm.intr.vp.fdiv" FLOAT_BINARY;
    INTR_VP_FREM = "llvm.intr.vp.frem" FLOAT_BINARY;
    INTR_VP_FMA = "llvm.intr.vp.fma" FLOAT_TERNARY;
    INTR_VP_FMULADD = "llvm.intr.vp.fmuladd" FLOAT_TERNARY;
    INTR_VP_FNEG = "llvm.intr.vp.fneg" UNARY;
    INTR_VP_TRUNC = "llvm.intr.vp.trunc" UNARY;
    INTR_VP_ZEXT = "llvm.intr.vp.zext" UNARY;
    INTR_VP_SEXT = "llvm.intr.vp.sext" UNARY;
    INTR_VP_FPTRUNC = "llvm.intr.vp.fptrunc" UNARY;
    INTR_VP_FPEXT = "llvm.intr.vp.fpext" UNARY;
    INTR_VP_FPTOUI = "llvm.intr.vp.fptoui" UNARY;
    INTR_VP_FPTOSI = "llvm.intr.vp.fptosi" UNARY;
    INTR_VP_UITOFP = "llvm.intr.vp.uitofp" UNARY;
    INTR_VP_SITOFP = "llvm.intr.vp.sitofp" UNARY;
    INTR_VP_PTRTOINT = "llvm.intr.vp.ptrtoint" UNARY;
    INTR_VP_INTTOPTR = "llvm.intr.vp.inttoptr" UNARY;
    INTR_VP_REDUCE_ADD = "llvm.intr.vp.reduce.add" INT_REDUCTION;
    INTR_VP_REDUCE_MUL = "llvm.intr.vp.reduce.mul" INT_REDUCTION;
    INTR_VP_REDUCE_AND = "llvm.intr.vp.reduce.and" INT_REDUCTION;
    INTR_VP_REDUCE_OR = "llvm.intr.vp.reduce.or" INT_REDUCTION;
    INTR_VP_REDUCE_XOR = "llvm.intr.vp.reduce.xor" INT_REDUCTION;
    INTR_VP_REDUCE_SMAX = "llvm.intr.vp.reduce.smax" INT_REDUCTION;
    INTR_VP_REDUCE_SMIN = "llvm.intr.vp.reduce.smin" INT_REDUCTION;
    INTR_VP_REDUCE_UMAX = "llvm.intr.vp.reduce.umax" INT_REDUCTION;
    INTR_VP_REDUCE_UMIN = "llvm.intr.vp.reduce.umin" INT_REDUCTION;
    INTR_VP_REDUCE_FADD = "llvm.intr.vp.reduce.fadd" FLOAT_REDUCTION;
    INTR_VP_REDUCE_FMUL = "llvm.intr.vp.reduce.fmul" FLOAT_REDUCTION;
    INTR_VP_REDUCE_FMAX = "llvm.intr.vp.reduce.fmax" FLOAT_REDUCTION;
    INTR_VP_REDUCE_FMIN = "llvm.intr.vp.reduce.fmin" FLOAT_REDUCTION;
    INTR_VP_SELECT = "llvm.intr.vp.select" CHOICE;
    INTR_VP_MERGE = "llvm.intr.vp.merge" CHOICE;
    INTR_VP_LOAD = "llvm.intr.vp.load" masked("ptr: !llvm.ptr, mask: bools, evl: i32 -> res: vector").effects(Effects::READ);
    INTR_VP_STORE = "llvm.intr.vp.store" masked("val: vector, ptr: !llvm.ptr, mask: bools, evl: i32 ->").effects(Effects::WRITE);
    INTR_EXPERIMENTAL_VP_STRIDED_LOAD = "llvm.intr.experimental.vp.strided.load"
        masked("ptr: !llvm.ptr, stride: int, mask: bools, evl: i32 -> res: vector").effects(Effects::READ);
    INTR_EXPERIMENTAL_VP_STRIDED_STORE = "llvm.intr.experimental.vp.strided.store"
        masked("val: vector, ptr: !llvm.ptr, stride: int, mask: bools, evl: i32 ->").effects(Effects::WRITE);
}
