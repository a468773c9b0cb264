//! The barriers in shared memory that count arrivals and bytes.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Prop;
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::common::switch;
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{CLUSTER, GENERIC, Query, SHARED, part};
use crate::{Argument, Instruction, Needs};

const SCOPE: Prop = Prop::case("scope", &MEM_SCOPE).or("#nvvm.mem_scope<cta>");
const ORDERED: &[Prop] = &[SCOPE, switch("relaxed")];

const ARRIVE: OpDef = OpDef::new(
    "addr: !llvm.ptr, count: i32? -> res: i64?",
    "$addr (`,` $count^)? attr-dict `:` type($addr) (`->` type($res)^)?",
)
.props(ORDERED);
const ARRIVE_EARLY: OpDef = OpDef::new(
    "addr: !llvm.ptr, count: i32 -> res: i64",
    "$addr `,` $count attr-dict `:` type(operands) `->` type($res)",
);
const TRANSFER: OpDef =
    OpDef::new("addr: !llvm.ptr, txcount: i32 ->", "$addr `,` $txcount attr-dict `:` type(operands)").props(&[SCOPE]);

instructions! {
    /// Makes a barrier whose phases each wait for `count` arrivals.
    MBARRIER_INIT = "nvvm.mbarrier.init" OpDef::new(
            "addr: !llvm.ptr, count: i32, predicate: i1? ->",
            "$addr `,` $count (`,` `predicate` `=` $predicate^)? attr-dict `:` type(operands)",
        ) => init;
    /// Frees a barrier's memory for other uses.
    MBARRIER_INVAL = "nvvm.mbarrier.inval" OpDef::new("addr: !llvm.ptr ->", "$addr attr-dict `:` type(operands)")
        => |op| plain(op, "inval");
    /// Has the phase wait for more bytes.
    MBARRIER_EXPECT_TX = "nvvm.mbarrier.expect_tx" TRANSFER => |op| transfer(op, "expect");
    /// Counts bytes as having come.
    MBARRIER_COMPLETE_TX = "nvvm.mbarrier.complete_tx" TRANSFER => |op| transfer(op, "complete");
    /// Arrives `count` times, or once, and gives the state to wait with.
    MBARRIER_ARRIVE = "nvvm.mbarrier.arrive" ARRIVE => arrive_and_stay;
    /// Arrives, and has later phases wait for as many fewer arrivals.
    MBARRIER_ARRIVE_DROP = "nvvm.mbarrier.arrive_drop" ARRIVE => |op| arrive(op, "arrive.drop", "count");
    /// An arrival that must not be the last of its phase.
    MBARRIER_ARRIVE_NOCOMPLETE = "nvvm.mbarrier.arrive.nocomplete" ARRIVE_EARLY => |op| plain(op, "arrive.noComplete");
    /// A [`MBARRIER_ARRIVE_DROP`] that must not be the last of its phase.
    MBARRIER_ARRIVE_DROP_NOCOMPLETE = "nvvm.mbarrier.arrive_drop.nocomplete" ARRIVE_EARLY
        => |op| plain(op, "arrive.drop.noComplete");
    /// [`MBARRIER_EXPECT_TX`], and then one arrival.
    MBARRIER_ARRIVE_EXPECT_TX = "nvvm.mbarrier.arrive.expect_tx" OpDef::new(
            "addr: !llvm.ptr, txcount: i32, predicate: i1? -> res: i64?",
            "$addr `,` $txcount (`,` `predicate` `=` $predicate^)? attr-dict `:` type(operands) (`->` type($res)^)?",
        )
        .props(ORDERED) => arrive_expecting;
    /// [`MBARRIER_EXPECT_TX`], and then one [`MBARRIER_ARRIVE_DROP`].
    MBARRIER_ARRIVE_DROP_EXPECT_TX = "nvvm.mbarrier.arrive_drop.expect_tx" OpDef::new(
            "addr: !llvm.ptr, txcount: i32 -> res: i64?",
            "$addr `,` $txcount attr-dict `:` type(operands) (`->` type($res)^)?",
        )
        .props(ORDERED) => |op| arrive(op, "arrive.drop.expect.tx", "txcount");
    /// Whether the phase with this state or parity has ended.
    MBARRIER_TEST_WAIT = "nvvm.mbarrier.test.wait" OpDef::new(
            "addr: !llvm.ptr, stateOrPhase: i64|i32 -> res: i1",
            "$addr `,` $stateOrPhase attr-dict `:` type(operands) `->` type($res)",
        )
        .props(ORDERED) => |op| wait(op, "test");
    /// The same, after waiting a while for it.
    MBARRIER_TRY_WAIT = "nvvm.mbarrier.try_wait" OpDef::new(
            "addr: !llvm.ptr, stateOrPhase: i64|i32, ticks: i32? -> res: i1",
            "$addr `,` $stateOrPhase (`,` $ticks^)? attr-dict `:` type(operands) `->` type($res)",
        )
        .props(ORDERED) => |op| wait(op, "try");
    /// Waits until the phase with this parity has ended.
    MBARRIER_TRY_WAIT_PARITY = "nvvm.mbarrier.try_wait.parity"
        OpDef::new("addr: !llvm.ptr, phase: i32, ticks: i32 ->", "$addr `,` $phase `,` $ticks attr-dict `:` type(operands)")
        => wait_in_loop;
}

/// `.shared`, or nothing for a generic address.
pub(super) fn shared_suffix(op: OpRef<'_>) -> Result<&'static str> {
    Ok(part(op.space("addr", &[GENERIC, SHARED])? == SHARED, ".shared"))
}

fn plain(op: OpRef<'_>, action: &str) -> Result<Instruction> {
    Ok(Instruction::direct(op, format!("mbarrier.{action}{}", shared_suffix(op)?)))
}

/// The call on the address alone, for an intrinsic that is named after its order, scope and space.
/// Its oldest form needs `least`.
fn scoped(op: OpRef<'_>, action: &str, spaces: &[u32], least: Needs) -> Result<Instruction> {
    let scope = op.word("scope");
    let is_remote = op.space("addr", spaces)? == CLUSTER;
    op.ensure(matches!(scope, "cta" | "cluster"), "takes only the scopes `cta` and `cluster`")?;
    let (space, name) = if is_remote { (CLUSTER, "cluster") } else { (SHARED, "cta") };
    let order = part(op.is_on("relaxed"), ".relaxed");
    Ok(Instruction::call(format!("mbarrier.{action}{order}.scope.{scope}.space.{name}"))
        .with([Argument::Cast(op.one("addr"), llvm::ptr_type(op.cx, space))])
        .needing(if scope == "cta" { least } else { Needs::BULK })
        .needing_if(op.is_on("relaxed"), Needs::since(90, 86)))
}

fn init(op: OpRef<'_>) -> Result<Instruction> {
    if !op.has("predicate") {
        return plain(op, "init");
    }
    let mut assembly = Assembly::new(op);
    let address = assembly.read(op.group("addr"))?;
    let count = assembly.read(op.group("count"))?;
    assembly.finish(&format!("mbarrier.init{}.b64 [{address}], {count};", shared_suffix(op)?))
}

fn transfer(op: OpRef<'_>, action: &str) -> Result<Instruction> {
    Ok(scoped(op, &format!("{action}.tx"), &[SHARED, CLUSTER], Needs::BULK)?.values(op.group("txcount")))
}

fn arrive(op: OpRef<'_>, action: &str, count: &str) -> Result<Instruction> {
    let call = scoped(op, action, &[GENERIC, SHARED, CLUSTER], Needs::BULK)?.with([op.or(count, 1, Type::I32)]);
    if op.space("addr", &[CLUSTER]).is_err() {
        return Ok(call.returning(Type::I64));
    }
    op.ensure(op.results().len() == 0, "returns no state of a barrier in shared::cluster memory").map(|()| call)
}

fn arrive_and_stay(op: OpRef<'_>) -> Result<Instruction> {
    let call = arrive(op, "arrive", "count")?;
    if op.has("count") || !is_basic(op) {
        return Ok(call);
    }
    // The one form that chips before clusters have.
    Ok(Instruction::call("mbarrier.arrive.shared").with([call.arguments[0]]).returning(Type::I64))
}

/// Whether the op is on a barrier of this block, with the default scope and order.
fn is_basic(op: OpRef<'_>) -> bool {
    op.word("scope") == "cta" && !op.is_on("relaxed") && shared_suffix(op).is_ok()
}

fn arrive_expecting(op: OpRef<'_>) -> Result<Instruction> {
    if !op.has("predicate") {
        return arrive(op, "arrive.expect.tx", "txcount");
    }
    op.ensure(
        is_basic(op) && op.results().len() == 0,
        "takes a predicate only with no result, on a barrier of this block, with the default scope and order",
    )?;
    let mut assembly = Assembly::new(op);
    let address = assembly.read(op.group("addr"))?;
    let bytes = assembly.read(op.group("txcount"))?;
    let text = format!("mbarrier.arrive.expect_tx{}.b64 _, [{address}], {bytes};", shared_suffix(op)?);
    Ok(assembly.finish(&text)?.needing(Needs::BULK))
}

fn wait(op: OpRef<'_>, kind: &str) -> Result<Instruction> {
    let has_parity = op.operand_type(1) == Type::I32;
    let action = format!("{kind}.wait{}{}", part(has_parity, ".parity"), part(op.has("ticks"), ".tl"));
    let least = if kind == "try" { Needs::CLUSTERS } else { Needs::since(80, if has_parity { 71 } else { 70 }) };
    Ok(scoped(op, &action, &[GENERIC, SHARED], least)?.values(&op.operands()[1..]))
}

fn wait_in_loop(op: OpRef<'_>) -> Result<Instruction> {
    let mut assembly = Assembly::new(op);
    let address = assembly.read(op.group("addr"))?;
    let rest = assembly.read(&op.operands()[1..])?;
    // The braces keep the names apart from those of other copies.
    let text = format!(
        "{{\n\t.reg .pred ended;\nwaiting:\n\tmbarrier.try_wait.parity{}.b64 ended, [{address}], {rest};\n\t\
         @!ended bra waiting;\n\t}}",
        shared_suffix(op)?
    );
    Ok(assembly.finish(&text)?.needing(Needs::CLUSTERS))
}
