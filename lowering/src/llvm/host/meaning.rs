//! What LLVM's instructions and intrinsics compute.

use inkwell::llvm_sys::{LLVMIntPredicate, LLVMOpcode};
use laneflow_analysis::int::{Binary, IntOp, IntRange, Predicate, WideRange, Wrap};

use super::Action;
use super::raw::Raw;

/// The action of an instruction that the engine does not follow.
pub(super) fn action(instruction: Raw<'_>) -> Action {
    use LLVMOpcode::*;
    let is_pure = match instruction.opcode() {
        Some(LLVMCall) => instruction.callee().is_some_and(|callee| callee.has_function_attribute("speculatable")),
        Some(LLVMLoad) => instruction.is_simple_load(),
        Some(LLVMStore | LLVMFence | LLVMAtomicCmpXchg | LLVMAtomicRMW | LLVMVAArg) => false,
        Some(LLVMLandingPad | LLVMCatchPad | LLVMCleanupPad) => false,
        _ => !instruction.is_terminator(),
    };
    match int_op(instruction).filter(|_| instruction.width().is_some()) {
        Some(op) => Action::Int(op),
        None if is_pure => Action::Pure,
        None => Action::Effect,
    }
}

/// `freeze` is left out: it may turn poison into any value.
fn int_op(instruction: Raw<'_>) -> Option<IntOp> {
    use LLVMOpcode::*;
    let (nsw, nuw) = instruction.wrap_flags();
    let wrap = Wrap::from_flags(nsw, nuw);
    let binary = match instruction.opcode()? {
        LLVMAdd => Binary::Add(wrap),
        LLVMSub => Binary::Sub(wrap),
        LLVMMul => Binary::Mul(wrap),
        LLVMShl => Binary::Shl(wrap),
        LLVMUDiv => Binary::DivU,
        LLVMSDiv => Binary::DivS,
        LLVMURem => Binary::RemU,
        LLVMSRem => Binary::RemS,
        LLVMLShr => Binary::ShrU,
        LLVMAShr => Binary::ShrS,
        LLVMAnd => Binary::And,
        LLVMOr => Binary::Or,
        LLVMXor => Binary::Xor,
        LLVMICmp => return instruction.predicate().map(|llvm| IntOp::Compare(predicate(llvm))),
        LLVMSelect => return Some(IntOp::Select),
        LLVMTrunc | LLVMZExt => return Some(IntOp::ResizeUnsigned),
        LLVMSExt => return Some(IntOp::ResizeSigned),
        LLVMExtractElement => return Some(IntOp::Rearrange(1)),
        LLVMShuffleVector if instruction.operands().get(1)?.is_poison() => return Some(IntOp::Rearrange(1)),
        LLVMInsertElement | LLVMShuffleVector => return Some(IntOp::Rearrange(2)),
        LLVMCall => return intrinsic_op(&instruction.callee()?.name()),
        _ => return None,
    };
    Some(IntOp::Binary(binary))
}

fn predicate(llvm: LLVMIntPredicate) -> Predicate {
    use LLVMIntPredicate::*;
    match llvm {
        LLVMIntEQ => Predicate::Eq,
        LLVMIntNE => Predicate::Ne,
        LLVMIntUGT => Predicate::Ugt,
        LLVMIntUGE => Predicate::Uge,
        LLVMIntULT => Predicate::Ult,
        LLVMIntULE => Predicate::Ule,
        LLVMIntSGT => Predicate::Sgt,
        LLVMIntSGE => Predicate::Sge,
        LLVMIntSLT => Predicate::Slt,
        LLVMIntSLE => Predicate::Sle,
    }
}

/// The name of an intrinsic, without `llvm.` and its last type.
fn intrinsic(name: &str) -> Option<&str> {
    Some(name.strip_prefix("llvm.")?.rsplit_once('.')?.0)
}

fn intrinsic_op(name: &str) -> Option<IntOp> {
    Some(match intrinsic(name)? {
        "smin" => IntOp::Binary(Binary::MinS),
        "smax" => IntOp::Binary(Binary::MaxS),
        "umin" => IntOp::Binary(Binary::MinU),
        "umax" => IntOp::Binary(Binary::MaxU),
        "abs" => IntOp::Abs,
        "expect" | "vector.reverse" => IntOp::Rearrange(1),
        "vector.reduce.smin" | "vector.reduce.smax" | "vector.reduce.umin" | "vector.reduce.umax" => {
            IntOp::Rearrange(1)
        }
        _ => return None,
    })
}

/// The range that an intrinsic's result has whatever its operands are.
pub(super) fn intrinsic_range(name: &str, width: u32) -> Option<IntRange> {
    match intrinsic(name)?.split('.').next()? {
        "ctpop" | "ctlz" | "cttz" => IntRange::from_unsigned(0, width.into(), width),
        "scmp" | "ucmp" => IntRange::from_signed(-1, 1, width),
        _ => None,
    }
}

/// The range of an integer constant, or of a vector of them.
pub(super) fn constant_range(constant: Raw<'_>, width: u32) -> Option<IntRange> {
    let elements = if constant.number().is_some() { vec![constant] } else { constant.elements()? };
    let ranges = elements.iter().filter(|element| !element.is_poison());
    ranges.map(|element| Some(IntRange::constant(element.number()?, width))).reduce(|a, b| Some(a?.union(&b?)))?
}

/// The range of an integer constant of more than 64 bits.
pub(super) fn wide_constant(constant: Raw<'_>) -> Option<WideRange> {
    let width = constant.width().filter(|&width| width > 64)?;
    let number = constant.wide_number()?;
    WideRange::new(number, number, width)
}

/// The range that `!range` states.
pub(super) fn metadata_range(instruction: Raw<'_>, width: u32) -> Option<IntRange> {
    let bounds = instruction.range_metadata()?;
    bounds.chunks_exact(2).map(|pair| IntRange::from_half_open(pair[0], pair[1], width)).reduce(|a, b| a.union(&b))
}
