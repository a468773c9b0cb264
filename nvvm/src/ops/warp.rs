//! What the lanes of a warp do together: shuffles, votes and reductions.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type, Value, families};

use super::common::switch;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Instruction, Needs};

const fn together(signature: &'static str, syntax: &'static str) -> OpDef {
    OpDef::new(signature, syntax).with(Traits::CONVERGENT)
}

families! {
    /// A meeting of some lanes.
    struct BarWarpSync(mask: Value = "i32") -> "" for BAR_WARP_SYNC;
    /// A move between lanes.
    struct ShflSync(
        thread_mask: Value = "i32",
        val: Value = "i32|f32",
        offset: Value = "i32",
        mask_and_clamp: Value = "i32",
    ) -> "res: any" for SHFL_SYNC;
        required { kind: ShuffleKind = Prop::case("kind", &SHUFFLE_KIND) }
        flags { gives_validity = Prop::unit("return_value_and_is_valid") }
    /// A vote of some lanes.
    struct VoteSync(mask: Value = "i32", pred: Value = "i1") -> "res: i32|i1" for VOTE_SYNC;
        required { kind: VoteKind = Prop::case("kind", &VOTE_KIND) }
}

instructions! {
    /// Waits for the lanes of a mask, and orders their accesses to memory.
    BAR_WARP_SYNC = "nvvm.bar.warp.sync" BarWarpSync::row("$mask attr-dict `:` type($mask)").with(Traits::CONVERGENT)
        => |op| Ok(Instruction::direct(op, "bar.warp.sync"));
    /// The value of another lane and, if asked, whether there is such a lane.
    SHFL_SYNC = "nvvm.shfl.sync" ShflSync::row(
            "$kind $thread_mask `,` $val `,` $offset `,` $mask_and_clamp attr-dict `:` type($val) `->` type($res)",
        )
        .with(Traits::CONVERGENT) => shuffle;
    /// Combines a predicate of each lane.
    VOTE_SYNC = "nvvm.vote.sync" VoteSync::row("$kind $mask `,` $pred attr-dict `->` type($res)")
        .with(Traits::CONVERGENT) => vote;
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
    let kind = op.required(ShflSync::kind)?;
    let ty = op.body.ty(op.one("val"));
    let is_flagged = op.is_set(ShflSync::gives_validity);
    op.expect_result(if is_flagged { with_flag(op, ty) } else { ty }).map_err(|error| {
        error.help("it returns a flag beside the value exactly if it has `return_value_and_is_valid`")
    })?;
    Ok(Instruction::direct(op, format!("shfl.sync.{kind}.{}{}", op.cx.type_text(ty), part(is_flagged, "p"))))
}

fn vote(op: OpRef<'_>) -> Result<Instruction> {
    let kind = op.required(VoteSync::kind)?;
    op.expect_result(if kind == VoteKind::Ballot { Type::I32 } else { Type::I1 })?;
    Ok(Instruction::direct(op, format!("vote.{kind}.sync")))
}

fn matching(op: OpRef<'_>) -> Result<Instruction> {
    let kind = op.word("kind");
    let ty = op.cx.type_text(op.body.ty(op.one("val")));
    op.expect_result(if kind == "all" { with_flag(op, Type::I32) } else { Type::I32 })?;
    Ok(Instruction::direct(op, format!("match.{kind}.sync.{ty}{}", part(kind == "all", "p"))))
}

fn reduce(op: OpRef<'_>) -> Result<Instruction> {
    let kind = op.word("kind");
    let is_float = op.result_type() == Type::F32;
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
