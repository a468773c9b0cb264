//! Asynchronous copies of a few bytes for each thread, and prefetches.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Prop;
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::mbarrier::shared_suffix;
use super::{BARE, switch};
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{CONSTANT, GENERIC, GLOBAL, LOCAL, Query, part};
use crate::{Argument, Instruction, Needs};

/// Where LLVM keeps a kernel's parameters.
const PARAMETER: u32 = 101;

instructions! {
    /// Starts to copy `size` bytes. With `cpSize` it reads only that many, and writes zeros after them.
    CP_ASYNC_SHARED_GLOBAL = "nvvm.cp.async.shared.global" OpDef::new(
            "dst: !llvm.ptr<3>, src: !llvm.ptr<1>, cpSize: i32? ->",
            "$dst `,` $src `,` $size `,` `cache` `=` $modifier (`,` $cpSize^)? attr-dict `:` type(operands)",
        )
        .props(&[Prop::int("size", Type::I32), Prop::case("modifier", &CACHE_MODIFIER)]) => copy;
    /// Makes a group of the copies that this thread has started since the last one.
    CP_ASYNC_COMMIT_GROUP = "nvvm.cp.async.commit.group" BARE => |_| Ok(Instruction::call("cp.async.commit.group"));
    /// Waits until at most the `n` latest groups of this thread are unfinished.
    CP_ASYNC_WAIT_GROUP = "nvvm.cp.async.wait.group" OpDef::new("->", "$n attr-dict").props(&[Prop::int("n", Type::I32)])
        => |op| Ok(Instruction::call("cp.async.wait.group").int(pending_groups(op, "n")?, Type::I32));
    /// Arrives at an mbarrier once this thread's copies have finished.
    CP_ASYNC_MBARRIER_ARRIVE = "nvvm.cp.async.mbarrier.arrive"
        OpDef::new("addr: !llvm.ptr ->", "$addr attr-dict `:` type(operands)").props(&[switch("noinc")]) => arrive;
    /// Brings the line at an address into a cache, or a tensor map into its own.
    PREFETCH = "nvvm.prefetch" OpDef::new(
            "addr: !llvm.ptr, predicate: i1? ->",
            "(`level` `=` $cacheLevel^ (`uniform` $uniform^)? `,`)? \
             (`tensormap` $tensormap^ (`in_param_space` $in_param_space^)? `,`)? \
             (`evict_priority` `=` $evictPriority^ `,`)? $addr (`,` `predicate` `=` $predicate^)? attr-dict `:` type(operands)",
        )
        .props(&[
            Prop::case("cacheLevel", &CACHE_LEVEL).optional(), Prop::case("evictPriority", &EVICTION).optional(),
            Prop::unit("tensormap"), Prop::unit("uniform"), Prop::unit("in_param_space"),
        ]) => prefetch;
}

/// How many groups a wait leaves unfinished.
pub(super) fn pending_groups(op: OpRef<'_>, prop: &str) -> Result<i64> {
    op.ensure(op.number(prop) >= 0, "cannot wait for a negative number of groups").map(|()| op.number(prop))
}

fn copy(op: OpRef<'_>) -> Result<Instruction> {
    let (cache, size) = (op.word("modifier"), op.number("size"));
    op.ensure(matches!(cache, "ca" | "cg"), "takes only the cache modifiers `ca` and `cg`")?;
    op.ensure(matches!(size, 4 | 8 | 16), format_args!("copies 4, 8 or 16 bytes, not {size}"))?;
    op.ensure(cache == "ca" || size == 16, "takes the cache modifier `cg` only for 16 bytes")?;
    Ok(Instruction::direct(op, format!("cp.async.{cache}.shared.global.{size}{}", part(op.has("cpSize"), ".s"))))
}

fn arrive(op: OpRef<'_>) -> Result<Instruction> {
    let shared = shared_suffix(op)?;
    Ok(Instruction::direct(op, format!("cp.async.mbarrier.arrive{}{shared}", part(op.is_on("noinc"), ".noinc"))))
}

fn prefetch(op: OpRef<'_>) -> Result<Instruction> {
    let (level, eviction) = match (op.case("cacheLevel"), op.is_on("tensormap")) {
        (Some(level), false) => (level, op.case("evictPriority")),
        (None, true) => return prefetch_tensor_map(op),
        _ => return Err(op.error("needs either a cache level or `tensormap`")),
    };
    let space = op.space("addr", &[GENERIC, GLOBAL, LOCAL])?;
    op.ensure(
        !op.has("predicate") && !op.is_on("in_param_space"),
        "takes a predicate or `in_param_space` only with `tensormap`",
    )?;
    let name = match (op.is_on("uniform"), eviction, space, level) {
        (true, None, GENERIC, "L1") => "prefetchu.L1".into(),
        (true, ..) => return Err(op.error("is uniform only for a generic pointer and L1, with no eviction priority")),
        (_, Some(priority @ ("evict_normal" | "evict_last")), GLOBAL, "L2") => {
            format!("prefetch.global.L2::{priority}")
        }
        (_, Some(_), ..) => {
            return Err(op.error(
                "takes only the eviction priorities `evict_normal` and `evict_last`, for a global pointer and L2",
            ));
        }
        _ => format!("prefetch.{}{}{level}", part(space == GLOBAL, "global."), part(space == LOCAL, "local.")),
    };
    // Every chip has these, but LLVM selects their intrinsics only from sm_90 on.
    let mut assembly = Assembly::new(op);
    let address = assembly.read(op.group("addr"))?;
    Ok(assembly.finish_hint(format!("{name} [{address}];")).needing_if(eviction.is_some(), Needs::since(80, 74)))
}

fn prefetch_tensor_map(op: OpRef<'_>) -> Result<Instruction> {
    let is_parameter = op.is_on("in_param_space");
    let space = op.space("addr", if is_parameter { &[GENERIC] } else { &[GENERIC, CONSTANT] })?;
    op.ensure(op.prop("evictPriority").is_none(), "takes no eviction priority with `tensormap`")?;
    let instruction = if op.has("predicate") {
        let mut assembly = Assembly::new(op);
        let address = assembly.read(op.group("addr"))?;
        assembly.finish(&format!("prefetch{}.tensormap [{address}];", part(space == CONSTANT, ".const")))?
    } else {
        let space = if is_parameter { PARAMETER } else { space };
        let address = Argument::Cast(op.one("addr"), llvm::ptr_type(op.cx, space));
        Instruction::call(format!("prefetch.tensormap.p{space}")).with([address])
    };
    Ok(instruction.needing(Needs::BULK))
}
