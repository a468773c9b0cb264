//! Copying functions into their callers, where what they do cannot be compiled behind a call.

use laneflow_ir::dialects::{func, gpu, keys, scf};
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Context, Module, NewOp, Op, Point, Result, Symbols, Type, Value, ValueMap};
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use crate::{CodeLevel, MemDesc, TensorDesc, code_levels, private};

/// The most ops that copies may add to a module. Calls that fan out would otherwise grow it without bound.
const MOST_COPIED_OPS: usize = 1 << 20;

/// Whether a function needs what only its caller has: the memory behind a descriptor or, in workgroup code, the
/// kernel's shared memory.
fn needs_its_caller(cx: &Context, body: &Body, level: CodeLevel) -> bool {
    let root = body.op(cx, body.root());
    let (inputs, results) = root.get(keys::FUNCTION_TYPE).and_then(|ty| cx.signature(ty)).unwrap_or_default();
    let is_descriptor = |&ty: &Type| TensorDesc::of(cx, ty).is_some() || MemDesc::of(cx, ty).is_some();
    !gpu::is_kernel(root)
        && (matches!(level, CodeLevel::Workgroup(_)) || inputs.iter().chain(results).any(is_descriptor))
}

/// Inlines and removes the functions that need their callers, unless they are recursive. Only kernels are entered from
/// outside, so the other functions become private, which lets them take each lane's share of a tile.
pub(crate) fn inline_where_needed(cx: &Context, module: &mut Module, functions: &[BodyId]) -> Result<()> {
    if functions.iter().all(|&id| gpu::is_kernel(module.root(cx, id))) {
        return Ok(());
    }
    let mut inlined = FxHashSet::default();
    let levels = code_levels(cx, module, functions)?;
    // A private buffer may have to move to shared memory, along with all that is derived from it.
    let has_private_buffers = functions
        .iter()
        .zip(&levels)
        .any(|(&id, &level)| level == CodeLevel::Subgroup && private::is_declared_in(cx, &module[id]));
    for (&id, level) in functions.iter().zip(levels) {
        let root = module[id].root();
        let body = &mut module[id];
        let may_see_private_buffers =
            has_private_buffers && level == CodeLevel::Subgroup && !gpu::is_kernel(body.op(cx, root));
        inlined.extend((may_see_private_buffers || needs_its_caller(cx, body, level)).then_some(id));
        if level == CodeLevel::Subgroup && body.is(root, &func::FUNC) {
            body.set(cx, root, keys::SYM_VISIBILITY, cx.str_attr("private"));
        }
    }
    let symbols = Symbols::new(cx, module)?;
    let calls = |module: &Module, id: BodyId| -> Vec<(Op, BodyId)> {
        let calls = module[id].walk().filter(|&op| module[id].def(op).control == Control::Call);
        calls.filter_map(|call| Some((call, symbols.callee(cx, module, id, call)?))).collect()
    };
    let edges = functions.iter().flat_map(|&id| calls(module, id).into_iter().map(move |(_, callee)| (id, callee)));
    let graph = DiGraph::<(), ()>::from_edges(edges.map(|(caller, callee)| (caller.as_u32(), callee.as_u32())));
    let mut copied = 0;
    // Callees come first, so what is copied has nothing left to inline.
    for cycle in petgraph::algo::kosaraju_scc(&graph) {
        let is_recursive = cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]);
        let callers = cycle.into_iter().filter(|&node| graph.neighbors(node).next().is_some());
        let cycle: Vec<BodyId> = callers.map(|node| BodyId::from_u32(node.index() as u32)).collect();
        if is_recursive {
            cycle.iter().for_each(|id| _ = inlined.remove(id));
        }
        for caller in cycle {
            for (call, callee) in calls(module, caller).into_iter().filter(|(_, callee)| inlined.contains(callee)) {
                copied += module[callee].op_count();
                let complaint = format_args!("must be inlined, which would add more than {MOST_COPIED_OPS} ops");
                module[caller].op(cx, call).ensure(copied <= MOST_COPIED_OPS, complaint)?;
                let from = std::mem::take(&mut module[callee]);
                inline(cx, &mut module[caller], call, &from);
                module[callee] = from;
            }
        }
    }
    functions.iter().filter(|id| inlined.contains(id)).for_each(|&id| module.remove(id));
    Ok(())
}

/// Replaces a call with the ops of `callee`, or with an `scf.execute_region` of them if there are several blocks.
fn inline(cx: &Context, body: &mut Body, call: Op, callee: &Body) {
    let region = body.copy_region(callee, callee.regions(callee.root())[0], &mut ValueMap::default());
    let blocks = body.blocks(region).to_vec();
    let outermost = blocks.iter().flat_map(|&block| body.ops(block));
    let copies: Vec<Op> = outermost.flat_map(|op| std::iter::once(op).chain(body.walk_within(op))).collect();
    copies.into_iter().for_each(|op| body.set_loc(op, body.loc(op).inlined_at(cx, body.loc(call))));
    for (parameter, argument) in body.arguments(blocks[0]).to_vec().into_iter().zip(body.operands(call).to_vec()) {
        body.replace_uses(parameter, argument);
    }
    body.retain_arguments(blocks[0], |_| false);
    let last_ops = blocks.iter().filter_map(|&block| body.last_op(block));
    let returns: Vec<Op> = last_ops.filter(|&op| body.def(op).control == Control::Return).collect();
    if let (&[block], &[end]) = (&blocks[..], &returns[..]) {
        let ops: Vec<Op> = body.ops(block).filter(|&op| op != end).collect();
        ops.into_iter().for_each(|op| body.place(op, Point::Before(call)));
        let results = body.operands(end).to_vec();
        body.erase(end);
        return body.replace(call, &results);
    }
    for end in returns {
        let yielded = body.create(&NewOp::new(&scf::YIELD).group(body.operands(end).iter().copied()), body.loc(end));
        body.place(yielded, Point::Before(end));
        body.erase(end);
    }
    let new = NewOp::new(&scf::EXECUTE_REGION).results(body.types(body.results(call))).region(region);
    let new = body.create(&new, body.loc(call));
    body.place(new, Point::Before(call));
    let results: Vec<Value> = body.results(new).collect();
    body.replace(call, &results);
}
