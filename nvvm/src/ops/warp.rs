//! What the lanes of a warp do together: shuffles, votes and reductions.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::switch;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Instruction, Needs};

const fn together(signature: &'static str, syntax: &'static str) -> OpDef {
    OpDef::new(signature, syntax).with(Traits::CONVERGENT)
}

instructions! {
    /// Waits for the lanes of a mask, and orders their accesses to memory.
    BAR_WARP_SYNC = "nvvm.bar.warp.sync" together("mask: i32 ->", "$mask attr-dict `:` type($mask)")
        => |op| Ok(Instruction::direct(op, "bar.warp.sync"));
    /// The value of another lane and, if asked, whether there is such a lane.
    SHFL_SYNC = "nvvm.shfl.sync" together(
            "thread_mask: i32, val: i32|f32, offset: i32, mask_and_clamp: i32 -> res: any",
            "$kind $thread_mask `,` $val `,` $offset `,` $mask_and_clamp attr-dict `:` type($val) `->` type($res)",
        )
        .props(&[Prop::case("kind", &SHUFFLE_KIND), Prop::unit("return_value_and_is_valid")]) => shuffle;
    /// Combines a predicate of each lane.
    VOTE_SYNC = "nvvm.vote.sync" together("mask: i32, pred: i1 -> res: i32|i1", "$kind $mask `,` $pred attr-dict `->` type($res)")
        .props(&[Prop::case("kind", &VOTE_KIND)]) => vote;
    /// The lanes that have the same value as this one.
    MATCH_SYNC = "nvvm.match.sync"
        together("thread_mask: i32, val: i32|i64 -> res: any", "$kind $thread_mask `,` $val attr-dict `:` type($val) `->` type($res)")
        .props(&[Prop::case("kind", &MATCH_KIND)]) => matching;
    /// Reduces a value of each lane.
    REDUX_SYNC = "nvvm.redux.sync" together(
            "val: T=i32|f32, mask_and_clamp: i32 -> res: T",
            "$kind $val `,` $mask_and_clamp attr-dict `:` type($val) `->` type($res)",
        )
        .props(&[Prop::case("kind", &REDUX_KIND), switch("abs"), switch("nan")]) => reduce;
    /// True on exactly one lane of the mask.
    ELECT_SYNC = "nvvm.elect.sync" together("membermask: i32? -> pred: i1", "($membermask^)? attr-dict `->` type($pred)")
        .with(Traits::PER_LANE) => elect;
}

fn with_flag(op: OpRef<'_>, ty: Type) -> Type {
    llvm::struct_type(op.cx, &[ty, Type::I1])
}

fn shuffle(op: OpRef<'_>) -> Result<Instruction> {
    let (ty, is_flagged) = (op.operand_type(1), op.is_on("return_value_and_is_valid"));
    op.expect_result(if is_flagged { with_flag(op, ty) } else { ty }).map_err(|error| {
        error.help("it returns a flag beside the value exactly if it has `return_value_and_is_valid`")
    })?;
    Ok(Instruction::direct(
        op,
        format!("shfl.sync.{}.{}{}", op.word("kind"), op.cx.type_text(ty), part(is_flagged, "p")),
    ))
}

fn vote(op: OpRef<'_>) -> Result<Instruction> {
    op.expect_result(if op.word("kind") == "ballot" { Type::I32 } else { Type::I1 })?;
    Ok(Instruction::direct(op, format!("vote.{}.sync", op.word("kind"))))
}

fn matching(op: OpRef<'_>) -> Result<Instruction> {
    let (kind, ty) = (op.word("kind"), op.cx.type_text(op.operand_type(1)));
    op.expect_result(if kind == "all" { with_flag(op, Type::I32) } else { Type::I32 })?;
    Ok(Instruction::direct(op, format!("match.{kind}.sync.{ty}{}", part(kind == "all", "p"))))
}

fn reduce(op: OpRef<'_>) -> Result<Instruction> {
    let (kind, is_float) = (op.word("kind"), op.result_type() == Type::F32);
    op.ensure(
        kind.starts_with('f') == is_float,
        "takes the type f32 for `fmin` and `fmax`, and i32 for the other kinds",
    )?;
    op.ensure(is_float || !op.is_on("abs") && !op.is_on("nan"), "takes `abs` and `nan` only for f32")?;
    let name = format!("redux.sync.{kind}{}{}", part(op.is_on("abs"), ".abs"), part(op.is_on("nan"), ".NaN"));
    Ok(Instruction::direct(op, name).needing_if(is_float, Needs::family(&[100, 103], 86)))
}

fn elect(op: OpRef<'_>) -> Result<Instruction> {
    let call = Instruction::call("elect.sync").with([op.or("membermask", -1, Type::I32)]);
    Ok(call.returning(with_flag(op, Type::I32)).needing(Needs::since(90, 80)))
}
