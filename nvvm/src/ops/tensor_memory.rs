//! Blackwell's tensor memory: allocating it, moving data to and from it, and waiting for it.

use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::common::BARE;
use super::mbarrier::shared_suffix;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Argument, Instruction, Needs};

const GROUP: Prop = Prop::case("group", &CTA_GROUP).or("#nvvm.cta_group<cta_1>");
const ACCESS: Prop = Prop::case("shape", &TCGEN05_ACCESS_SHAPE);

const fn of_group(signature: &'static str, syntax: &'static str) -> OpDef {
    OpDef::new(signature, syntax).props(&[GROUP]).with(Traits::CONVERGENT)
}

instructions! {
    /// Allocates columns, and writes their address to shared memory.
    TCGEN05_ALLOC = "nvvm.tcgen05.alloc" of_group("addr: !llvm.ptr, nCols: i32 ->", "$addr `,` $nCols attr-dict `:` type(operands)")
        => |op| Ok(grouped(op, &format!("alloc{}", shared_suffix(op)?)));
    /// Frees columns.
    TCGEN05_DEALLOC = "nvvm.tcgen05.dealloc"
        of_group("taddr: !llvm.ptr<6>, nCols: i32 ->", "$taddr `,` $nCols attr-dict `:` type(operands)")
        => |op| Ok(grouped(op, "dealloc"));
    /// Promises that the block allocates no more.
    TCGEN05_RELINQUISH_ALLOC_PERMIT = "nvvm.tcgen05.relinquish_alloc_permit" BARE.props(&[GROUP]).with(Traits::CONVERGENT)
        => |op| Ok(grouped(op, "relinq.alloc.permit"));
    /// Arrives at an mbarrier once this thread's products and copies have finished.
    TCGEN05_COMMIT = "nvvm.tcgen05.commit" of_group(
            "addr: !llvm.ptr, multicastMask: i16? ->",
            "$addr (`,` `multicast_mask` `=` $multicastMask^)? attr-dict `:` type(operands)",
        ) => |op| Ok(grouped(op, &format!("commit{}{}", part(op.has("multicastMask"), ".mc"), shared_suffix(op)?)));
    /// Starts to move the rows of a matrix down by one.
    TCGEN05_SHIFT = "nvvm.tcgen05.shift" of_group("taddr: !llvm.ptr<6> ->", "$taddr attr-dict `:` type(operands)")
        => |op| Ok(grouped(op, "shift.down").needing(Needs::only(&[100, 103, 110], 86)));
    /// Starts a copy from the shared memory that a descriptor names.
    TCGEN05_CP = "nvvm.tcgen05.cp" of_group("taddr: !llvm.ptr<6>, smem_desc: i64 ->", "$taddr `,` $smem_desc attr-dict")
        .props(&[
            Prop::case("shape", &TCGEN05_COPY_SHAPE),
            GROUP,
            Prop::case("multicast", &TCGEN05_MULTICAST).or("#nvvm.tcgen05_cp_multicast<none>"),
            Prop::case("srcFormat", &TCGEN05_SOURCE_FORMAT).optional(),
        ]) => copy;
    /// Starts a warp's load into registers.
    TCGEN05_LD = "nvvm.tcgen05.ld" OpDef::new(
            "tmemAddr: !llvm.ptr<6>, offset: i64? -> res: i32|vector",
            "$tmemAddr (`,` $offset^)? (`pack` $pack^)? attr-dict `:` type($res)",
        )
        .props(&[Prop::unit("pack"), ACCESS])
        .with(Traits::CONVERGENT) => |op| access(op, "ld", op.result_type());
    /// Starts a warp's store from registers.
    TCGEN05_ST = "nvvm.tcgen05.st" OpDef::new(
            "tmemAddr: !llvm.ptr<6>, val: i32|vector, offset: i64? ->",
            "$tmemAddr `,` $val (`,` $offset^)? (`unpack` $unpack^)? attr-dict `:` type($val)",
        )
        .props(&[Prop::unit("unpack"), ACCESS])
        .with(Traits::CONVERGENT) => |op| access(op, "st", op.operand_type(1));
    /// Waits for the warp's loads, or its stores.
    TCGEN05_WAIT = "nvvm.tcgen05.wait"
        OpDef::new("->", "$kind attr-dict").props(&[Prop::case("kind", &TCGEN05_WAIT_KIND)]).with(Traits::CONVERGENT)
        => |op| Ok(tcgen05(if op.word("kind") == "load" { "wait.ld" } else { "wait.st" }));
    /// Orders the asynchronous ops on tensor memory against a barrier.
    TCGEN05_FENCE = "nvvm.tcgen05.fence" OpDef::new("->", "$kind attr-dict").props(&[Prop::case("kind", &TCGEN05_FENCE_KIND)])
        => |op| Ok(tcgen05(&format!("fence.{}.thread.sync", op.word("kind"))));
}

/// A call of `tcgen05.{name}`, with no arguments yet.
pub(super) fn tcgen05(name: &str) -> Instruction {
    Instruction::call(format!("tcgen05.{name}")).needing(Needs::TCGEN05)
}

fn grouped(op: OpRef<'_>, name: &str) -> Instruction {
    tcgen05(&format!("{name}.cg{}", op.index("group") + 1)).values(op.operands())
}

fn copy(op: OpRef<'_>) -> Result<Instruction> {
    let shape = op.word("shape").trim_start_matches("shape_");
    let multicast = op.word("multicast");
    let allowed: &[_] = match shape {
        "64x128b" => &["warpx2_02_13", "warpx2_01_23"],
        "32x128b" => &["warpx4"],
        _ => &["none"],
    };
    op.ensure(allowed.contains(&multicast), format_args!("needs the multicast {} for {shape}", allowed.join(" or ")))?;
    let multicast = if multicast == "none" { String::new() } else { format!("_{multicast}") };
    let format = op.case("srcFormat").map(|format| format!(".{format}")).unwrap_or_default();
    Ok(grouped(op, &format!("cp.{shape}{multicast}{format}")))
}

fn access(op: OpRef<'_>, direction: &str, ty: Type) -> Result<Instruction> {
    let shape = op.word("shape").trim_start_matches("shape_");
    let each = match shape {
        "16x128b" => 2,
        "16x256b" => 4,
        _ => 1,
    };
    let registers = op.cx.element_count(ty).unwrap_or(1);
    let is_whole = ty == if registers == 1 { Type::I32 } else { op.cx.vector_type(&[registers], Type::I32) };
    op.ensure(
        is_whole && registers.count_ones() == 1 && (each..=128).contains(&registers),
        format_args!("moves a number of i32 that is a power of two from {each} to 128 for {shape}"),
    )?;
    op.ensure(op.has("offset") == (shape == "16x32bx2"), "needs an offset exactly if its shape is 16x32bx2")?;
    let immediate = |&value| Argument::Immediate { value, name: "offset", bounds: (0, u32::MAX.into()) };
    Ok(tcgen05(&format!("{direction}.{shape}.x{}", registers / each))
        .values(op.group("tmemAddr"))
        .with(op.group("offset").iter().map(immediate))
        .values(op.group("val"))
        .int((op.is_on("pack") || op.is_on("unpack")).into(), Type::I1))
}
