//! Choosing the calls to inline.

use cranelift_entity::SecondaryMap;
use laneflow_analysis::Host;
use laneflow_ir::dialects::{func, keys, llvm, memref, vector};
use laneflow_ir::flow::Program;
use laneflow_ir::{Body, BodyId, Op, OpRef};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// A function of at most this many ops, with all that is inlined into it, is inlined whatever has been spent.
const SMALL: u64 = 32;
/// The ops that any input may grow by.
const ALLOWANCE: u64 = 20_000;
/// How many times its size the code may grow by, beyond that.
const GROWTH: u64 = 4;

#[derive(Clone, Default)]
struct Function {
    /// Its ops; once decided, with those of the calls that are inlined into it.
    size: u64,
    /// The calls in it that may be inlined, in order.
    calls: Vec<(Op, BodyId)>,
    /// How many such calls there are of it.
    callers: u64,
    /// Whether it is needed even if all of those are inlined.
    is_needed: bool,
    is_inlined: bool,
}

pub(super) struct Plan(SecondaryMap<BodyId, Function>);

impl Plan {
    /// `threshold` is the greatest size of a callee, in percent of its caller's.
    pub fn new(program: &Program<'_>, functions: &[BodyId], threshold: Option<u64>) -> Self {
        let mut all = SecondaryMap::<BodyId, Function>::new();
        let mut graph = DiGraph::<BodyId, ()>::new();
        let mut nodes = SecondaryMap::<BodyId, NodeIndex>::new();
        for &id in functions {
            all[id].size = program.module[id].walk().count() as u64;
            all[id].is_needed = program.is_open(id.into());
            nodes[id] = graph.add_node(id);
        }
        for &id in functions {
            let body = &program.module[id];
            for call in body.walk().map(|op| body.op(program.cx, op)) {
                let Some(callee) = program.direct_callee(id, call) else { continue };
                graph.add_edge(nodes[id], nodes[callee], ());
                if may_replace(call)
                    && program.module.parent(callee) == program.module.parent(id)
                    && threshold.is_none_or(|percent| all[callee].size * 100 / all[id].size.max(1) <= percent)
                {
                    all[id].calls.push((call.id, callee));
                    all[callee].callers += 1;
                } else {
                    all[callee].is_needed = true;
                }
            }
        }
        let mut budget = ALLOWANCE + GROWTH * all.values().map(|function| function.size).sum::<u64>();
        // Callees come before their callers.
        for component in kosaraju_scc(&graph) {
            let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            for id in component.into_iter().map(|node| graph[node]) {
                let inlined = all[id].calls.iter().map(|&(_, callee)| &all[callee]).filter(|callee| callee.is_inlined);
                let size = all[id].size + inlined.map(|callee| callee.size).sum::<u64>();
                let function = &mut all[id];
                let copies = function.callers.saturating_sub(u64::from(!function.is_needed));
                let cost = if size <= SMALL { 0 } else { size.saturating_mul(copies) };
                function.size = size;
                function.is_inlined = function.callers > 0
                    && !is_recursive
                    && cost <= budget
                    && may_copy(program.module.root(program.cx, id));
                budget -= if function.is_inlined { cost } else { 0 };
            }
        }
        Self(all)
    }

    /// Whether a function is still there afterwards.
    pub fn stays(&self, id: BodyId) -> bool {
        let function = &self.0[id];
        function.is_needed || function.callers > 0 && !function.is_inlined
    }

    /// The calls to inline in a function, in order, each with its callee.
    pub fn calls(&self, id: BodyId) -> impl Iterator<Item = (Op, BodyId)> {
        self.0[id].calls.iter().copied().filter(|&(_, callee)| self.0[callee].is_inlined)
    }
}

fn may_replace(call: OpRef<'_>) -> bool {
    !call.is_set(keys::NO_INLINE) && !copies_argument(call) && !call.parent().is_some_and(|op| op.is(&vector::MASK))
}

/// Whether a call or function has a parameter that points to the callee's own copy of something.
fn copies_argument(op: OpRef<'_>) -> bool {
    let is_copied = |&dict| llvm::COPIED_PARAMETER.iter().any(|kind| op.cx.entry(Some(dict), kind).is_some());
    op.cx.items(op.get(keys::ARG_ATTRS)).iter().any(is_copied)
}

/// Whether a function's body means the same in its caller.
fn may_copy(function: OpRef<'_>) -> bool {
    let OpRef { cx, body, .. } = function;
    let ty = function.get(keys::FUNCTION_TYPE).and_then(|ty| cx.type_as::<llvm::FuncType>(ty));
    let forbids =
        |&word| matches!(cx.as_str(word), Some("noinline" | "optnone" | "noduplicate" | "strictfp" | "naked"));
    let needs_own_frame = |op: Op| {
        is_alloca(body, op) && !is_fixed_slot(body, op)
            || body.is(op, &llvm::BLOCKTAG)
            // Two copies would promise that they do not alias each other.
            || body.op(cx, op).is_set(llvm::NOALIAS_SCOPES)
    };
    (function.is(&func::FUNC) || function.is(&llvm::FUNC))
        && !function.is_set(keys::NO_INLINE)
        && !function.is_set(llvm::OPTIMIZE_NONE)
        && !function.is_set(llvm::PERSONALITY)
        && !function.is_set(llvm::GARBAGE_COLLECTOR)
        && !ty.is_some_and(|ty| ty.is_variadic)
        && !cx.items(function.get(llvm::Func::passthrough)).iter().any(forbids)
        && !copies_argument(function)
        && !body.walk().any(needs_own_frame)
}

pub(super) fn is_alloca(body: &Body, op: Op) -> bool {
    body.is(op, &llvm::ALLOCA) || body.is(op, &memref::ALLOCA)
}

/// Whether an `alloca` runs once in each call and has a constant size, so that it can move to the caller's start.
fn is_fixed_slot(body: &Body, op: Op) -> bool {
    body.block_of(op) == body.entry() && body.operands(op).iter().all(|&size| body.constant(size).is_some())
}
