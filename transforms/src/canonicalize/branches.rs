//! Branches, calls, and the arguments of blocks.

use laneflow_ir::dialects::{builtin, cf, func, keys};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::{Control, Values};
use laneflow_ir::{Block, Body, NewOp, Op, OpRef, Point, Region, Value};
use rustc_hash::FxHashMap;

use super::arithmetic::negated;
use super::edit::{Edit, made_by, number};
use crate::simplify::blocks::{branching_regions, incoming_edges, is_branch, only_successor};
use crate::simplify::decided::jump;

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    match op.def() {
        def if def == &cf::ASSERT => (number(op, cf::Assert::of(op)?.arg)? != 0).then(Edit::erase),
        def if def == &func::CALL_INDIRECT => {
            let func::CallIndirect { callee, arguments, arg_attrs, res_attrs } = func::CallIndirect::of(op)?;
            let callee = func::Constant::of(op.definition(callee)?)?.value;
            let call = func::Call { arg_attrs, res_attrs, ..func::Call::new(arguments, callee) };
            Some(Edit::instead(op, call.op(op.cx)))
        }
        def if def == &builtin::UNREALIZED_CONVERSION_CAST => {
            let inner = made_by(op, *op.operands().first()?, def);
            let undone = inner.filter(|inner| inner.results().eq(op.operands().iter().copied()));
            let fits = |cast: &OpRef<'_>| op.body.types(cast.operands().iter().copied()) == op.body.types(op.results());
            [op].into_iter().chain(undone).find(fits).map(|cast| Edit::Values(Values::from_slice(cast.operands())))
        }
        _ => None,
    }
}

/// A conditional branch or a switch.
pub(super) fn rewrite(rewriter: &mut Rewriter<'_>, id: Op) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    let first = op.body.successors(id).next()?;
    if op.body.successors(id).all(|other| other == first) {
        return jump(rewriter, id, 0);
    }
    let is_plain = op.def().control == Control::CondBranch && !op.is_set(keys::BRANCH_WEIGHTS);
    let mut new = NewOp::like(op.body, id).operand(negated(op, op.operand(0)).filter(|_| is_plain)?);
    for (block, passed) in [op.body.successors(id).nth(1)?, first] {
        new.push_successor(block, passed.iter().copied());
    }
    Edit::instead(op, new).apply(rewriter, id);
    Some(())
}

/// Skips the blocks that only jump on, and replaces the arguments that always get one value. Tells whether it did any.
pub(super) fn tidy(body: &mut Body) -> bool {
    let regions = branching_regions(body);
    regions.into_iter().fold(false, |changed, region| changed | forward_arguments(body, region) | skip(body, region))
}

fn forward_arguments(body: &mut Body, region: Region) -> bool {
    let edges = incoming_edges(body, region);
    let mut changed = false;
    for block in body.reachable_blocks(region) {
        let Some(edges) = edges.get(&block).filter(|edges| edges.iter().all(|&(op, _)| is_branch(body, op))) else {
            continue;
        };
        for position in 0..body.arguments(block).len() {
            let argument = body.arguments(block)[position];
            let passed =
                edges.iter().filter_map(|&(branch, index)| Some(body.successors(branch).nth(index)?.1[position]));
            let mut others = passed.filter(|&value| value != argument);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            if let Some(only) = only.filter(|_| body.is_used(argument)) {
                body.replace_uses(argument, only);
                changed = true;
            }
        }
    }
    changed
}

/// Where a block that only jumps on ends up, and with what.
type Shortcuts = FxHashMap<Block, (Block, Values)>;

/// The edge that stands for one into `block` with these values.
fn follow(body: &Body, shortcuts: &Shortcuts, (block, passed): (Block, &[Value])) -> (Block, Values) {
    let Some((target, values)) = shortcuts.get(&block) else { return (block, Values::from_slice(passed)) };
    let is_argument = |value| body.defining_op(value).is_none() && body.defining_block(value) == Some(block);
    (
        *target,
        values.iter().map(|&value| if is_argument(value) { passed[body.position(value)] } else { value }).collect(),
    )
}

fn skip(body: &mut Body, region: Region) -> bool {
    let order = body.reachable_blocks(region);
    let mut shortcuts = Shortcuts::default();
    let rank: FxHashMap<Block, usize> = order.iter().enumerate().map(|(rank, &block)| (block, rank)).collect();
    // Only jumps forward are followed, so that there is no cycle, and a chain is walked once, from its end.
    for &block in order.iter().skip(1).rev() {
        let is_plain_jump = |&op: &Op| body.def(op).control == Control::Branch && body.attrs(op).is_none();
        let Some(branch) = body.first_op(block).filter(is_plain_jump) else { continue };
        let Some((next, passed)) = only_successor(body, branch).filter(|(next, _)| rank[next] > rank[&block]) else {
            continue;
        };
        if body.arguments(block).iter().all(|&argument| body.users(argument).all(|user| user == branch)) {
            shortcuts.insert(block, follow(body, &shortcuts, (next, &passed)));
        }
    }
    let mut changed = false;
    for block in order {
        let Some(branch) = body.last_op(block).filter(|&op| is_branch(body, op)) else { continue };
        if !body.successors(branch).any(|(target, _)| shortcuts.contains_key(&target)) {
            continue;
        }
        let edges: Vec<_> = body.successors(branch).map(|edge| follow(body, &shortcuts, edge)).collect();
        // LLVM gives a block one value for each predecessor, however many edges come from it.
        let mut first_values = FxHashMap::default();
        if edges.iter().all(|(target, values)| *first_values.entry(*target).or_insert(values) == values) {
            let like = NewOp::mapped(body, branch, |operand| operand);
            let new = edges.into_iter().fold(like, |new, (target, values)| new.successor(target, values));
            let new = body.create(&new, body.loc(branch));
            body.place(new, Point::Before(branch));
            body.erase(branch);
            changed = true;
        }
    }
    changed
}
