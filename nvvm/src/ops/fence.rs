//! Fences.

use laneflow_ir::row::Prop;
use laneflow_ir::{OpDef, OpRef, Result, families};

use super::common::BARE;
use crate::attrs::*;
use crate::query::{GENERIC, Query};
use crate::{Argument, Instruction, Needs};

const SCOPE: Prop = Prop::case("scope", &MEM_SCOPE);
const ORDER: Prop = Prop::case("order", &MEM_ORDER);
const FROM_GENERIC: Prop = Prop::case("fromProxy", &PROXY).or("#nvvm.proxy_kind<generic>");
const TO_TENSOR_MAP: &[Prop] = &[SCOPE, FROM_GENERIC, Prop::case("toProxy", &PROXY).or("#nvvm.proxy_kind<tensormap>")];

families! {
    /// A fence for the threads of a scope.
    struct MemoryBarrier() -> "" for MEMORY_BARRIER;
        required { scope: MemScope = SCOPE }
}

instructions! {
    /// Orders this thread's earlier accesses before its later ones, for the threads of a scope.
    MEMORY_BARRIER = "nvvm.memory.barrier" MemoryBarrier::row("$scope attr-dict")
        => |op| op.required(MemoryBarrier::scope).map(membar);
    /// [`MEMORY_BARRIER`] for a cluster.
    FENCE_SC_CLUSTER = "nvvm.fence.sc.cluster" BARE => |_| Ok(membar(MemScope::Cluster));
    /// Releases the mbarriers that this thread has initialized to the cluster.
    FENCE_MBARRIER_INIT = "nvvm.fence.mbarrier.init" BARE
        => |_| Ok(Instruction::call("fence.mbarrier_init.release.cluster").needing(Needs::BULK));
    /// Orders ordinary accesses and those through a proxy, both ways.
    FENCE_PROXY = "nvvm.fence.proxy" BARE.props(&[Prop::case("kind", &PROXY), Prop::case("space", &SHARED_SPACE).optional()]) => proxy;
    /// Lets tensor copies see the released changes to the tensor map at an address.
    FENCE_PROXY_ACQUIRE = "nvvm.fence.proxy.acquire" OpDef::new(
            "addr: !llvm.ptr, size: i32 ->",
            "$scope $addr `,` $size (`from_proxy` `=` $fromProxy^)? (`to_proxy` `=` $toProxy^)? attr-dict",
        )
        .props(TO_TENSOR_MAP) => acquire_tensor_map;
    /// Releases this thread's changes to tensor maps.
    FENCE_PROXY_RELEASE = "nvvm.fence.proxy.release"
        OpDef::new("->", "$scope (`from_proxy` `=` $fromProxy^)? (`to_proxy` `=` $toProxy^)? attr-dict").props(TO_TENSOR_MAP)
        => |op| tensor_map(op, "release");
    /// A fence of a cluster for shared memory alone.
    FENCE_SYNC_RESTRICT = "nvvm.fence.sync_restrict" BARE.props(&[ORDER]) => |op| restricted(op, "fence");
    /// The same, from ordinary accesses to asynchronous ones.
    FENCE_PROXY_SYNC_RESTRICT = "nvvm.fence.proxy.sync_restrict"
        BARE.props(&[ORDER, FROM_GENERIC, Prop::case("toProxy", &PROXY).or("#nvvm.proxy_kind<async>")])
        => |op| one_way(op, "async").and_then(|()| restricted(op, "fence.proxy.async_generic"));
}

fn membar(scope: MemScope) -> Instruction {
    match scope {
        MemScope::Cluster => Instruction::call("fence.sc.cluster").needing(Needs::CLUSTERS),
        MemScope::Gpu => Instruction::call("membar.gl"),
        MemScope::Cta | MemScope::Sys => Instruction::call(format!("membar.{scope}")),
    }
}

fn proxy(op: OpRef<'_>) -> Result<Instruction> {
    let (name, needs) = match (op.word("kind"), op.case("space")) {
        (kind @ ("tensormap" | "generic"), _) => return Err(op.error(format_args!("has no form for the {kind} proxy"))),
        ("async.shared", Some(space)) => (format!("async.shared_{space}"), Needs::BULK),
        ("async.shared", None) | (_, Some(_)) => {
            return Err(op.error("has a `space` exactly if its kind is `async.shared`"));
        }
        (kind, None) => (kind.to_owned(), if kind == "alias" { Needs::since(80, 75) } else { Needs::BULK }),
    };
    Ok(Instruction::call(format!("fence.proxy.{name}")).needing(needs))
}

/// Both properties are left out when they name the only proxies that PTX has the fence for.
fn one_way(op: OpRef<'_>, to: &str) -> Result<()> {
    let fits =
        op.case("fromProxy").is_none_or(|from| from == "generic") && op.case("toProxy").is_none_or(|own| own == to);
    op.ensure(fits, format_args!("goes only from the generic proxy to the {to} proxy"))
}

fn tensor_map(op: OpRef<'_>, order: &str) -> Result<Instruction> {
    one_way(op, "tensormap")?;
    Ok(Instruction::call(format!("fence.proxy.tensormap_generic.{order}.{}", op.word("scope")))
        .needing(Needs::since(90, 83)))
}

fn acquire_tensor_map(op: OpRef<'_>) -> Result<Instruction> {
    op.space("addr", &[GENERIC])?;
    let size = Argument::Immediate { value: op.one("size"), name: "size", bounds: (128, 128) };
    Ok(tensor_map(op, "acquire")?.values(op.group("addr")).with([size]))
}

fn restricted(op: OpRef<'_>, fence: &str) -> Result<Instruction> {
    let (order, space) = match op.word("order") {
        "acquire" => ("acquire", "cluster"),
        "release" => ("release", "cta"),
        _ => return Err(op.error("takes only the orders `acquire` and `release`")),
    };
    Ok(Instruction::call(format!("{fence}.{order}.sync_restrict.space.{space}.scope.cluster"))
        .needing(Needs::since(90, 86)))
}
