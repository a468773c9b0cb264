//! Bulk (TMA) copies of a run of bytes, and the shared memory of a cluster.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Effects, Key, Prop};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::common::BARE;
use super::copy::pending_groups;
use crate::query::{CLUSTER, GENERIC, Query, SHARED, part};
use crate::{Argument, Instruction, Needs};

const PENDING: Key<i64> = Key::new(Prop::int("group", Type::I32));

instructions! {
    /// Starts a copy from global memory to shared::cluster or shared::cta memory. An mbarrier counts its bytes.
    BULK_LOAD = "nvvm.cp.async.bulk.shared.cluster.global" OpDef::new(
            "dstMem: !llvm.ptr, srcMem: !llvm.ptr<1>, mbar: !llvm.ptr<3>, size: i32, multicastMask: i16?, l2CacheHint: i64? ->",
            "$dstMem `,` $srcMem `,` $mbar `,` $size (`multicast_mask` `=` $multicastMask^)? \
             (`l2_cache_hint` `=` $l2CacheHint^)? attr-dict `:` type($dstMem) `,` type($srcMem)",
        ) => load;
    /// Starts a copy from shared to global memory, as part of a bulk group.
    BULK_STORE = "nvvm.cp.async.bulk.global.shared.cta" OpDef::new(
            "dstMem: !llvm.ptr<1>, srcMem: !llvm.ptr<3>, size: i32, l2CacheHint: i64?, byteMask: i16? ->",
            "$dstMem `,` $srcMem `,` $size (`l2_cache_hint` `=` $l2CacheHint^)? (`byte_mask` `=` $byteMask^)? \
             attr-dict `:` type($dstMem) `,` type($srcMem)",
        ) => store;
    /// Starts a copy to the shared memory of another block.
    BULK_SEND = "nvvm.cp.async.bulk.shared.cluster.shared.cta" OpDef::new(
            "dstMem: !llvm.ptr<7>, srcMem: !llvm.ptr<3>, mbar: !llvm.ptr<3>, size: i32 ->",
            "$dstMem `,` $srcMem `,` $mbar `,` $size attr-dict `:` type($dstMem) `,` type($srcMem)",
        ) => |op| Ok(bulk(op, "shared.cta.to.cluster", &["dstMem", "mbar", "srcMem", "size"]));
    /// Brings bytes into the L2 cache.
    BULK_PREFETCH = "nvvm.cp.async.bulk.prefetch" OpDef::new(
            "srcMem: !llvm.ptr<1>, size: i32, l2CacheHint: i64? ->",
            "$srcMem `,` $size (`l2_cache_hint` `=` $l2CacheHint^)? attr-dict `:` type($srcMem)",
        ) => |op| Ok(bulk(op, "prefetch.L2", &["srcMem", "size"]).with(hint(op)));
    /// Makes a group of the bulk copies that this thread has started since the last one.
    BULK_COMMIT_GROUP = "nvvm.cp.async.bulk.commit.group" BARE => |op| Ok(bulk(op, "commit.group", &[]));
    /// Waits until at most this many groups are unfinished or, with `read`, have yet to read their source.
    BULK_WAIT_GROUP = "nvvm.cp.async.bulk.wait_group" OpDef::new("->", "$group attr-dict")
        .props(&[PENDING.prop(), Prop::unit("read")]) => wait;
    /// Fills shared memory with zeros.
    ST_BULK = "nvvm.st.bulk"
        OpDef::new("addr: !llvm.ptr, size: i64 ->", "$addr `,` `size` `=` $size (`,` `init` `=` $initVal^)? attr-dict `:` type($addr)")
        .props(&[Prop::int("initVal", Type::I64).or("0 : i64")])
        .effects(Effects::WRITE) => fill;
    /// The address of the same shared variable in another block of the cluster.
    MAPA = "nvvm.mapa"
        OpDef::new("a: !llvm.ptr, b: i32 -> res: !llvm.ptr", "$a `,` $b attr-dict `:` type($a) `->` type($res)").pure() => map;
}

/// A call of `cp.async.bulk.{name}` on these operand groups.
pub(super) fn bulk(op: OpRef<'_>, name: &str, groups: &[&str]) -> Instruction {
    let call = Instruction::call(format!("cp.async.bulk.{name}")).needing(Needs::BULK);
    groups.iter().fold(call, |call, group| call.values(op.group(group)))
}

fn is_given(op: OpRef<'_>, group: &str) -> Argument {
    Argument::Int(op.has(group).into(), Type::I1)
}

/// The cache hint, and whether there is one.
pub(super) fn hint(op: OpRef<'_>) -> [Argument; 2] {
    [op.or("l2CacheHint", 0, Type::I64), is_given(op, "l2CacheHint")]
}

/// The multicast mask and the cache hint, and whether there is each.
pub(super) fn mask_and_hint(op: OpRef<'_>) -> [Argument; 4] {
    let [hint, has_hint] = hint(op);
    [op.or("multicastMask", 0, Type::I16), hint, is_given(op, "multicastMask"), has_hint]
}

/// A copy that lands in the block's own shared memory.
pub(super) fn to_own_block(op: OpRef<'_>, call: Instruction) -> Result<Instruction> {
    op.ensure(!op.has("multicastMask"), "cannot multicast to shared::cta memory")
        .map_err(|error| error.help("copy to shared::cluster memory, a `!llvm.ptr<7>`"))?;
    Ok(call.with(hint(op)).needing(Needs::since(90, 86)))
}

fn load(op: OpRef<'_>) -> Result<Instruction> {
    let groups = &["dstMem", "mbar", "srcMem", "size"];
    match op.space("dstMem", &[SHARED, CLUSTER])? {
        SHARED => to_own_block(op, bulk(op, "global.to.shared.cta", groups)),
        _ => Ok(bulk(op, "global.to.shared.cluster", groups).with(mask_and_hint(op))),
    }
}

fn store(op: OpRef<'_>) -> Result<Instruction> {
    let name = format!("shared.cta.to.global{}", part(op.has("byteMask"), ".bytemask"));
    let call = bulk(op, &name, &["dstMem", "srcMem", "size"]).with(hint(op)).values(op.group("byteMask"));
    Ok(call.needing_if(op.has("byteMask"), Needs::since(100, 86)))
}

fn wait(op: OpRef<'_>) -> Result<Instruction> {
    let name = format!("wait.group{}", part(op.is_on("read"), ".read"));
    Ok(bulk(op, &name, &[]).int(pending_groups(op, PENDING)?, Type::I32))
}

fn fill(op: OpRef<'_>) -> Result<Instruction> {
    op.ensure(op.number("initVal") == 0, "fills only with 0")?;
    let space = part(op.space("addr", &[GENERIC, SHARED])? == SHARED, ".shared.cta");
    Ok(Instruction::direct(op, format!("st.bulk{space}")).int(0, Type::I64).needing(Needs::since(100, 86)))
}

fn map(op: OpRef<'_>) -> Result<Instruction> {
    let is_shared = op.space("a", &[GENERIC, SHARED])? == SHARED;
    op.expect_result(llvm::ptr_type(op.cx, if is_shared { CLUSTER } else { GENERIC }))?;
    Ok(Instruction::direct(op, format!("mapa{}", part(is_shared, ".shared.cluster"))).needing(Needs::CLUSTERS))
}
