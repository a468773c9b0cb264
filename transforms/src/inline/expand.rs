//! Putting callees in the place of calls.

use laneflow_ir::dialects::scf;
use laneflow_ir::row::{Control, Values};
use laneflow_ir::{Block, Body, BodyId, Context, Module, NewOp, Op, Point, Region, ValueMap};

use super::plan::{Plan, is_alloca};
use crate::simplify::blocks;
use crate::simplify::decided::branch_like;

/// A copy of a function with the plan's calls inlined; `None` if it has none.
pub(super) fn function(cx: &Context, module: &Module, plan: &Plan, id: BodyId) -> Option<Body> {
    let mut pending: Vec<(Op, BodyId)> = plan.calls(id).collect();
    let mut body = (!pending.is_empty()).then(|| module[id].clone())?;
    // The last call goes first, so that splitting blocks moves no op twice.
    while let Some((call, callee)) = pending.pop() {
        let from = &module[callee];
        let mut map = ValueMap::default();
        let region = body.copy_region(from, from.regions(from.root())[0], &mut map);
        pending.extend(plan.calls(callee).filter_map(|(inner, callee)| Some((map.op(inner)?, callee))));
        note_call_site(cx, &mut body, from.walk().filter_map(|op| map.op(op)), call);
        replace_call(&mut body, call, region);
    }
    blocks::branching_regions(&body).into_iter().for_each(|region| blocks::put_in_order(&mut body, region));
    Some(body)
}

fn note_call_site(cx: &Context, body: &mut Body, copies: impl Iterator<Item = Op>, call: Op) {
    for op in copies {
        body.set_loc(op, body.loc(op).inlined_at(cx, body.loc(call)));
    }
}

fn replace_call(body: &mut Body, call: Op, callee: Region) -> Option<()> {
    let entry = *body.blocks(callee).first()?;
    for position in 0..body.arguments(entry).len() {
        body.replace_uses(body.arguments(entry)[position], body.operands(call)[position]);
    }
    body.retain_arguments(entry, |_| false);
    move_allocas(body, entry, call);
    let last_ops = body.blocks(callee).iter().filter_map(|&block| body.last_op(block));
    let returns: Vec<Op> = last_ops.filter(|&op| body.def(op).control == Control::Return).collect();
    let results = match returns[..] {
        [only] if body.blocks(callee).len() == 1 => {
            let results = Values::from_slice(body.operands(only));
            body.erase(only);
            while let Some(op) = body.first_op(entry) {
                body.place(op, Point::Before(call));
            }
            results
        }
        _ if matches!(body.def(body.parent(call)?).control, Control::Function | Control::Execute) => {
            branch_through(body, call, callee, &returns)?
        }
        _ => {
            returns.into_iter().for_each(|op| hand_on(body, op, |values| NewOp::new(&scf::YIELD).group(values)));
            let new = NewOp::new(&scf::EXECUTE_REGION).results(body.types(body.results(call))).region(callee);
            let wrapper = body.create(&new, body.loc(call));
            body.place(wrapper, Point::Before(call));
            body.results(wrapper).collect()
        }
    };
    body.replace(call, &results);
    Some(())
}

/// Splits the call's block and puts the callee's blocks between the halves. Gives what stands for the results.
fn branch_through(body: &mut Body, call: Op, callee: Region, returns: &[Op]) -> Option<Values> {
    let head = body.block_of(call)?;
    let region = body.region_of(head)?;
    let loc = body.loc(call);
    let branch = branch_like(body.def(call));
    let blocks = body.take_blocks(callee);
    blocks.iter().for_each(|&block| body.push_block(region, block));
    let tail = body.append_block(region, &body.types(body.results(call)), loc);
    while let Some(op) = body.next_op(call) {
        body.place(op, Point::End(tail));
    }
    let enter = body.create(&NewOp::new(branch).successor(blocks[0], []), loc);
    body.place(enter, Point::End(head));
    returns.iter().for_each(|&op| hand_on(body, op, |values| NewOp::new(branch).successor(tail, values)));
    Some(Values::from_slice(body.arguments(tail)))
}

/// Replaces a return by another terminator with its operands.
fn hand_on(body: &mut Body, op: Op, terminator: impl Fn(Values) -> NewOp) {
    let new = body.create(&terminator(Values::from_slice(body.operands(op))), body.loc(op));
    body.place(new, Point::Before(op));
    body.erase(op);
}

/// Moves the callee's stack slots out of any loop around the call, where each trip would take new ones.
fn move_allocas(body: &mut Body, entry: Block, call: Op) -> Option<()> {
    let allocas: Vec<Op> = body.ops(entry).filter(|&op| is_alloca(body, op)).collect();
    allocas.first()?;
    // Threads must not come to share a slot, so it stays within a parallel loop or a launch.
    let starts_frame = |op: Op| matches!(body.def(op).control, Control::None | Control::Function);
    let mut around = std::iter::successors(Some(call), |&op| body.parent(op));
    let outermost = around.find(|&op| body.parent(op).is_some_and(starts_frame))?;
    let frame = body.blocks(body.region_of(body.block_of(outermost)?)?)[0];
    for op in allocas.into_iter().rev() {
        let sizes: Vec<Op> = body.operands(op).iter().filter_map(|&size| body.defining_op(size)).collect();
        [op].into_iter().chain(sizes).for_each(|op| body.place(op, body.start(frame)));
    }
    Some(())
}
