//! Barriers of a block and of a cluster, and the control of threads and grids.

use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type, Value, families};

use super::common::BARE;
use crate::assembly::Assembly;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Argument, Form, Instruction, Needs};

const CLUSTER_BARRIER: OpDef = BARE.props(&[Prop::unit("aligned")]).with(Traits::CONVERGENT);

families! {
    /// A barrier of a block.
    struct Barrier(
        id: Option<Value> = "i32?",
        threads: Option<Value> = "i32?",
        predicate: Option<Value> = "i32?",
    ) -> "res: i32?" for BARRIER;
        optional { reduction: BarrierReduction = Prop::case("reductionOp", &BARRIER_REDUCTION) }
}

instructions! {
    /// Waits for the threads of the block, or for a number of them, and may reduce a predicate over them.
    BARRIER = "nvvm.barrier" Barrier::row(
            "(`id` `=` $id^)? (`number_of_threads` `=` $threads^)? \
             (qualified($reductionOp)^ $predicate)? (`->` type($res)^)? attr-dict",
        )
        .with(Traits::CONVERGENT) => barrier;
    /// Waits for the threads of the block.
    BARRIER0 = "nvvm.barrier0" BARE.with(Traits::CONVERGENT)
        => |_| Ok(Instruction::call("barrier.cta.sync.aligned.all").int(0, Type::I32));
    /// Counts toward a barrier without waiting.
    BARRIER_ARRIVE = "nvvm.barrier.arrive" OpDef::new(
            "id: i32?, threads: i32 ->",
            "(`id` `=` $id^)? `number_of_threads` `=` $threads attr-dict",
        )
        .with(Traits::CONVERGENT) => |op| Ok(at_barrier(op, "arrive.aligned.count"));
    /// Arrives at the cluster's barrier, and releases this thread's accesses.
    CLUSTER_ARRIVE = "nvvm.cluster.arrive" CLUSTER_BARRIER => |op| Ok(cluster(op, "arrive"));
    /// Arrives at the cluster's barrier, and orders nothing.
    CLUSTER_ARRIVE_RELAXED = "nvvm.cluster.arrive.relaxed" CLUSTER_BARRIER
        => |op| Ok(cluster(op, "arrive.relaxed").needing(Needs::BULK));
    /// Waits until all threads of the cluster have arrived.
    CLUSTER_WAIT = "nvvm.cluster.wait" CLUSTER_BARRIER => |op| Ok(cluster(op, "wait"));
    /// Asks to take over the work of a cluster that has not started. The answer lands in shared memory.
    TRY_CANCEL = "nvvm.clusterlaunchcontrol.try.cancel" OpDef::new(
            "smemAddress: !llvm.ptr<3>, mbarrier: !llvm.ptr<3> ->",
            "(`multicast` $multicast^ `,`)? $smemAddress `,` $mbarrier attr-dict",
        )
        .props(&[Prop::unit("multicast")]) => try_cancel;
    /// Reads the answer to a [`TRY_CANCEL`].
    QUERY_CANCEL = "nvvm.clusterlaunchcontrol.query.cancel"
        OpDef::new("response: int -> res: i1|i32", "`query` `=` $query_type `,` $response attr-dict `:` type($res)")
        .props(&[Prop::case("query_type", &CANCEL_QUERY)]) => query_cancel;
    /// Lets dependent grids start, or waits for those that this one depends on.
    GRIDDEPCONTROL = "nvvm.griddepcontrol" OpDef::new("->", "$kind attr-dict").props(&[Prop::case("kind", &GRID_ACTION)])
        => |op| Ok(Instruction::call(format!("griddepcontrol.{}", op.word("kind").replace('_', "."))).needing(Needs::CLUSTERS));
    /// Changes how many registers each thread of a warpgroup has.
    SETMAXREGISTER = "nvvm.setmaxregister" OpDef::new("->", "$action $regCount attr-dict")
        .props(&[Prop::int("regCount", Type::I32), Prop::case("action", &REGISTER_ACTION)])
        .with(Traits::CONVERGENT) => set_registers;
    /// Suspends the thread for about this many nanoseconds.
    NANOSLEEP = "nvvm.nanosleep" OpDef::new("duration: i32 ->", "attr-dict $duration") => |op| Ok(Instruction::direct(op, "nanosleep"));
    /// Ends the thread.
    EXIT = "nvvm.exit" BARE => |_| Ok(Instruction::call("exit"));
    /// Stops the thread for a debugger.
    BREAKPOINT = "nvvm.breakpoint" BARE => |_| Ok(Instruction::new(Form::Intrinsic("llvm.debugtrap".into())));
    /// Signals events to a performance monitor.
    PMEVENT = "nvvm.pmevent" OpDef::new("->", "attr-dict (`id` `=` $eventId^)? (`mask` `=` $maskedEventId^)?")
        .props(&[Prop::int("maskedEventId", Type::I16).optional(), Prop::int("eventId", Type::I32).optional()]) => event;
}

fn at_barrier(op: OpRef<'_>, action: &str) -> Instruction {
    let call = Instruction::call(format!("barrier.cta.{action}"));
    call.with([op.or("id", 0, Type::I32)]).values(op.group("threads"))
}

fn barrier(op: OpRef<'_>) -> Result<Instruction> {
    let threads = if op.has("threads") { "count" } else { "all" };
    op.ensure(op.has("id") || !op.has("threads"), "needs a barrier `id` with `number_of_threads`")?;
    match (op.get(Barrier::reduction), op.group("predicate"), op.results().len()) {
        (None, [], 0) => Ok(at_barrier(op, &format!("sync.aligned.{threads}"))),
        (Some(kind), &[predicate], results) => {
            op.ensure(!op.has("id") && results == 1, "has a result and no `id` when it is a reduction")?;
            let call = at_barrier(op, &format!("red.{kind}.aligned.{threads}")).with([Argument::IsSet(predicate)]);
            Ok(call.returning(if kind == BarrierReduction::Popc { Type::I32 } else { Type::I1 }))
        }
        _ => Err(op.error("needs a reduction, its predicate and a result together")),
    }
}

fn cluster(op: OpRef<'_>, action: &str) -> Instruction {
    Instruction::call(format!("barrier.cluster.{action}{}", part(op.is_on("aligned"), ".aligned")))
        .needing(Needs::CLUSTERS)
}

fn try_cancel(op: OpRef<'_>) -> Result<Instruction> {
    let name = format!("clusterlaunchcontrol.try_cancel.async{}.shared", part(op.is_on("multicast"), ".multicast"));
    Ok(Instruction::direct(op, name).needing(Needs::since(100, 86)).needing_if(op.is_on("multicast"), Needs::NARROW))
}

fn query_cancel(op: OpRef<'_>) -> Result<Instruction> {
    op.ensure(op.operand_type(0) == op.cx.int_type(128), "needs `response` to be of type i128")?;
    let axis = op.word("query_type").strip_prefix("get_first_cta_id_");
    op.expect_result(if axis.is_some() { Type::I32 } else { Type::I1 })?;
    let query = axis.map_or("is_canceled".into(), |axis| format!("get_first_ctaid.{axis}"));
    Ok(Instruction::direct(op, format!("clusterlaunchcontrol.query_cancel.{query}")).needing(Needs::since(100, 86)))
}

fn set_registers(op: OpRef<'_>) -> Result<Instruction> {
    let count = op.number("regCount");
    op.ensure(
        count % 8 == 0 && (24..=256).contains(&count),
        "needs a register count that is a multiple of 8, from 24 to 256",
    )?;
    let call = Instruction::call(format!("setmaxnreg.{}.sync.aligned.u32", &op.word("action")[..3]));
    Ok(call.int(count, Type::I32).needing(Needs::family(&[90, 100, 103, 110, 120, 121], 80)))
}

fn event(op: OpRef<'_>) -> Result<Instruction> {
    let mask = match (op.int("eventId"), op.int("maskedEventId")) {
        (Some(id @ 0..16), None) => 1 << id,
        (None, Some(mask)) => mask,
        _ => return Err(op.error("needs either an `id` from 0 to 15 or a `mask`")),
    };
    if mask as i16 >= 0 {
        return Ok(Instruction::call("pm.event.mask").int(mask, Type::I16));
    }
    // LLVM would write the mask as a negative number, which `ptxas` refuses.
    Ok(Assembly::new(op).finish_hint(format!("pmevent.mask {};", mask as u16)))
}
