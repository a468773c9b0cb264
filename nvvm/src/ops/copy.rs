//! Asynchronous copies of a few bytes for each thread, and prefetches.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Key, Prop};
use laneflow_ir::{OpDef, OpRef, Result, Type, Value, families};

use super::common::{BARE, switch};
use super::mbarrier::shared_suffix;
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{CONSTANT, GENERIC, GLOBAL, LOCAL, Query, part};
use crate::{Argument, Instruction, Needs};

/// Where LLVM keeps a kernel's parameters.
const PARAMETER: u32 = 101;

families! {
    /// A copy from global to shared memory that a thread starts.
    struct CpAsync(
        dst: Value = "!llvm.ptr<3>",
        src: Value = "!llvm.ptr<1>",
        src_size: Option<Value> = "i32?",
    ) -> "" for CP_ASYNC_SHARED_GLOBAL;
        required {
            size: i64 = Prop::int("size", Type::I32),
            modifier: CacheModifier = Prop::case("modifier", &CACHE_MODIFIER),
        }
    /// A wait for a thread's copies.
    struct CpAsyncWaitGroup() -> "" for CP_ASYNC_WAIT_GROUP;
        required { pending: i64 = Prop::int("n", Type::I32) }
    /// A hint that memory will be read.
    struct Prefetch(addr: Value = "!llvm.ptr", predicate: Option<Value> = "i1?") -> "" for PREFETCH;
        optional {
            cache_level: CacheLevel = Prop::case("cacheLevel", &CACHE_LEVEL),
            eviction: Eviction = Prop::case("evictPriority", &EVICTION),
        }
        flags {
            is_tensor_map = Prop::unit("tensormap"),
            is_uniform = Prop::unit("uniform"),
            in_param_space = Prop::unit("in_param_space"),
        }
}

instructions! {
    /// Starts to copy `size` bytes. With `src_size` it reads only that many, and writes zeros after them.
    CP_ASYNC_SHARED_GLOBAL = "nvvm.cp.async.shared.global" CpAsync::row(
            "$dst `,` $src `,` $size `,` `cache` `=` $modifier (`,` $src_size^)? attr-dict `:` type(operands)",
        ) => copy;
    /// Makes a group of the copies that this thread has started since the last one.
    CP_ASYNC_COMMIT_GROUP = "nvvm.cp.async.commit.group" BARE => |_| Ok(Instruction::call("cp.async.commit.group"));
    /// Waits until at most the `n` latest groups of this thread are unfinished.
    CP_ASYNC_WAIT_GROUP = "nvvm.cp.async.wait.group" CpAsyncWaitGroup::row("$n attr-dict")
        => |op| Ok(Instruction::call("cp.async.wait.group").int(pending_groups(op, CpAsyncWaitGroup::pending)?, Type::I32));
    /// Arrives at an mbarrier once this thread's copies have finished.
    CP_ASYNC_MBARRIER_ARRIVE = "nvvm.cp.async.mbarrier.arrive"
        OpDef::new("addr: !llvm.ptr ->", "$addr attr-dict `:` type(operands)").props(&[switch("noinc")]) => arrive;
    /// Brings the line at an address into a cache, or a tensor map into its own.
    PREFETCH = "nvvm.prefetch" Prefetch::row(
            "(`level` `=` $cacheLevel^ (`uniform` $uniform^)? `,`)? \
             (`tensormap` $tensormap^ (`in_param_space` $in_param_space^)? `,`)? \
             (`evict_priority` `=` $evictPriority^ `,`)? $addr (`,` `predicate` `=` $predicate^)? attr-dict `:` type(operands)",
        ) => prefetch;
}

/// How many groups a wait leaves unfinished.
pub(super) fn pending_groups(op: OpRef<'_>, key: Key<i64>) -> Result<i64> {
    let pending = op.required(key)?;
    op.ensure(pending >= 0, "cannot wait for a negative number of groups").map(|()| pending)
}

fn copy(op: OpRef<'_>) -> Result<Instruction> {
    let cache = op.required(CpAsync::modifier)?;
    let size = op.required(CpAsync::size)?;
    op.ensure(matches!(cache, CacheModifier::Ca | CacheModifier::Cg), "takes only the cache modifiers `ca` and `cg`")?;
    op.ensure(matches!(size, 4 | 8 | 16), format_args!("copies 4, 8 or 16 bytes, not {size}"))?;
    op.ensure(cache == CacheModifier::Ca || size == 16, "takes the cache modifier `cg` only for 16 bytes")?;
    Ok(Instruction::direct(op, format!("cp.async.{cache}.shared.global.{size}{}", part(op.has("src_size"), ".s"))))
}

fn arrive(op: OpRef<'_>) -> Result<Instruction> {
    let shared = shared_suffix(op)?;
    Ok(Instruction::direct(op, format!("cp.async.mbarrier.arrive{}{shared}", part(op.is_on("noinc"), ".noinc"))))
}

fn prefetch(op: OpRef<'_>) -> Result<Instruction> {
    let eviction = op.get(Prefetch::eviction);
    let level = match (op.get(Prefetch::cache_level), op.is_set(Prefetch::is_tensor_map)) {
        (Some(level), false) => level,
        (None, true) => return prefetch_tensor_map(op),
        _ => return Err(op.error("needs either a cache level or `tensormap`")),
    };
    let space = op.space("addr", &[GENERIC, GLOBAL, LOCAL])?;
    op.ensure(
        !op.has("predicate") && !op.is_set(Prefetch::in_param_space),
        "takes a predicate or `in_param_space` only with `tensormap`",
    )?;
    let name = match (op.is_set(Prefetch::is_uniform), eviction, space, level) {
        (true, None, GENERIC, CacheLevel::L1) => "prefetchu.L1".into(),
        (true, ..) => return Err(op.error("is uniform only for a generic pointer and L1, with no eviction priority")),
        (_, Some(priority @ (Eviction::EvictNormal | Eviction::EvictLast)), GLOBAL, CacheLevel::L2) => {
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
    let is_parameter = op.is_set(Prefetch::in_param_space);
    let space = op.space("addr", if is_parameter { &[GENERIC] } else { &[GENERIC, CONSTANT] })?;
    op.ensure(!op.is_set(Prefetch::eviction), "takes no eviction priority with `tensormap`")?;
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
