//! One test for all the block instructions of a loop and of the code around it.
//!
//! Where a block instruction and general code meet, Intel's compiler copies the block from one set of registers to
//! another, and so it does with a product's sums. In a main loop that doubles the instructions, and spills. So the test
//! goes as early as the surfaces are known, and the rest of that block is there twice:
//!
//! ```text
//! if every surface suits its instruction:  loop { block loads; product };  block stores
//! else:                                    loop { general loads; product };  general stores
//! ```
//!
//! The first version is then what the code would be if everything were proved.

use cranelift_entity::SecondaryMap;
use laneflow_ir::dialects::memref;
use laneflow_ir::row::Control;
use laneflow_ir::{Body, BodyId, Builder, Op, Point, Result, Value, ValueMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::{Choice, Fast};
use super::origin::{Agreement, Origin};
use crate::build::{all_of, branch};
use crate::needs::Need;
use crate::surface::accessed_memory;
use crate::{Surface, TensorDesc, order};

/// Each version is another copy of some code. Loops past these test their surfaces in every trip.
const MOST_VERSIONS: usize = 4;

/// Makes the versions, and adds the choices of the general ones.
pub(super) fn split(
    b: &mut Builder<'_>,
    choices: &mut FxHashMap<Op, Choice>,
    function: BodyId,
    agreement: Option<&Agreement>,
) -> Result<()> {
    for _ in 0..MOST_VERSIONS {
        let Some(version) = Version::find(b, choices, function, agreement) else { break };
        version.make(b, choices)?;
    }
    Ok(())
}

/// Whether the subgroups that run a function may wait for each other in it.
pub(super) fn has_waits(body: &Body) -> bool {
    body.walk().any(|op| order::may_wait_for_workgroup(body, op))
}

/// Whether an access is a block instruction only if its surface passes a test.
fn tests_surface(choice: &Choice) -> bool {
    matches!(choice.fast, Some(Fast::Block(_))) && choice.needs.iter().any(|need| !need.is_of_block())
}

/// An access whose surface must be tested.
struct Tested {
    op: Op,
    origin: Origin,
    /// The number, in the order of a walk, of the first op before which its surface is known.
    ready: usize,
}

struct Version {
    /// The ops from some place in a block up to its terminator.
    ops: Vec<Op>,
    /// The accesses in them whose surfaces are tested before.
    tested: Vec<Tested>,
}

impl Version {
    /// The version for the first loop that would test the same surface in every trip.
    fn find(
        b: &Builder<'_>,
        choices: &FxHashMap<Op, Choice>,
        function: BodyId,
        agreement: Option<&Agreement>,
    ) -> Option<Self> {
        if !choices.values().any(tests_surface) {
            return None;
        }
        let body = &*b.body;
        let mut numbers = SecondaryMap::<Op, usize>::new();
        body.walk().zip(1..).for_each(|(op, number)| numbers[op] = number);
        let known_from = |&input: &Value| match body.defining_op(input) {
            Some(op) => numbers[op] + 1,
            None => body.defining_block(input).and_then(|block| body.first_op(block)).map_or(0, |op| numbers[op]),
        };
        let tested = |op: Op| {
            choices.get(&op).filter(|choice| tests_surface(choice))?;
            let origin = Origin::of(b.cx, body, accessed_memory(body.op(b.cx, op)))?;
            Some(Tested { op, ready: origin.inputs.iter().map(known_from).max().unwrap_or(0), origin })
        };
        let mut tested: Vec<Tested> = body.walk().filter_map(tested).collect();

        // Subgroups that wait for each other must take the same version.
        if has_waits(body) {
            tested.retain(|access| access.origin.is_same_in_workgroup(b, function, agreement));
        }
        let around = |op: Op| std::iter::successors(Some(op), |&op| body.parent(op)).filter(|&op| op != body.root());
        let is_loop = |op: &Op| matches!(body.def(*op).control, Control::For | Control::While);
        let steady_loop = |access: &Tested| around(access.op).find(is_loop).filter(|&op| numbers[op] >= access.ready);
        let repeated = tested.iter().find_map(steady_loop)?;
        let ready =
            tested.iter().filter(|access| steady_loop(access) == Some(repeated)).map(|access| access.ready).max()?;

        let outermost = around(repeated).take_while(|&op| numbers[op] >= ready).last()?;
        let block = body.block_of(outermost)?;
        let is_setup = |&op: &Op| numbers[op] < ready || body.def(op).effects.is_empty() && body.regions(op).is_empty();
        let mut ops: Vec<Op> = body.ops(block).skip_while(is_setup).collect();
        let end = numbers[ops.pop()?];
        let start = numbers[*ops.first()?];
        tested.retain(|access| access.ready <= start && (start..end).contains(&numbers[access.op]));
        // An access in a later block could not tell which version its descriptor came from.
        let outlives = |value: Value| body.users(value).any(|user| numbers[user] >= end);
        let is_descriptor = |value: &Value| TensorDesc::of(b.cx, body.ty(*value)).is_some();
        let keeps_descriptors = !ops.iter().flat_map(|&op| body.results(op)).filter(is_descriptor).any(outlives);
        keeps_descriptors.then_some(Self { ops, tested })
    }

    fn make(mut self, b: &mut Builder<'_>, choices: &mut FxHashMap<Op, Choice>) -> Result<()> {
        let passes = self.test(b, choices);
        let end = b.body.after(self.ops[self.ops.len() - 1]);
        let mut inside: Vec<Op> =
            self.ops.iter().flat_map(|&op| [op].into_iter().chain(b.body.walk_within(op))).collect();
        // Both versions use the same buffers.
        let is_buffer = |op: &mut Op| {
            [&memref::ALLOCA, &memref::ALLOC].contains(&b.body.def(*op)) && b.body.operands(*op).is_empty()
        };
        let buffers: Vec<Op> = inside.extract_if(.., is_buffer).collect();
        self.ops.retain(|op| !buffers.contains(op));
        buffers.iter().for_each(|&buffer| b.body.place(buffer, Point::Before(self.ops[0])));

        let original = b.body.clone();
        let mut copies = ValueMap::default();
        inside.iter().flat_map(|&op| original.operands(op)).for_each(|&operand| copies.insert(operand, operand));
        let general: Vec<Op> = self.ops.iter().map(|&op| b.body.copy_op(&original, op, &mut copies)).collect();
        for &op in &inside {
            if let Some((choice, copy)) = choices.get(&op).zip(copies.op(op)) {
                let mut choice = Choice { op: copy, ..choice.clone() };
                choice.fast.take_if(|_| self.tested.iter().any(|access| access.op == op) || !choice.needs.is_empty());
                choice.needs.clear();
                choices.insert(copy, choice);
            }
        }

        let inside: FxHashSet<Op> = inside.into_iter().collect();
        let later_uses = |value: Value| -> Vec<(Op, usize)> {
            original.uses(value).map(|used| original.user(used)).filter(|(user, _)| !inside.contains(user)).collect()
        };
        let results = self.ops.iter().flat_map(|&op| original.results(op));
        let outliving: Vec<Value> = results.filter(|&value| !later_uses(value).is_empty()).collect();
        b.point = end;
        let merged = branch(b, passes, &original.types(outliving.iter().copied()), |b, passes| {
            if passes { &self.ops } else { &general }.iter().for_each(|&op| b.body.place(op, b.point));
            Ok(outliving.iter().filter_map(|&value| if passes { Some(value) } else { copies.get(value) }).collect())
        })?;
        for (&value, merged) in outliving.iter().zip(merged) {
            later_uses(value).into_iter().for_each(|(user, operand)| b.body.set_operand(user, operand, merged));
        }
        Ok(())
    }

    /// Builds the test of the surfaces, which their accesses then no longer need.
    fn test(&self, b: &mut Builder<'_>, choices: &mut FxHashMap<Op, Choice>) -> Value {
        b.before(self.ops[0]);
        let mut copies = FxHashMap::default();
        let mut done: FxHashSet<(Value, Need)> = FxHashSet::default();
        let mut tests = Vec::new();
        for access in &self.tested {
            let choice = choices.get_mut(&access.op).expect("a tested access has a choice");
            let descriptor = accessed_memory(b.body.op(b.cx, access.op));
            let mut needs: Vec<Need> = choice.needs.extract_if(.., |need| !need.is_of_block()).collect();
            needs.retain(|&need| done.insert((descriptor, need)));
            let descriptor = access.origin.rebuild(b, descriptor, &mut copies);
            let create = b.body.defining_op(descriptor).expect("a surface's descriptor is created in its function");
            let surface = Surface::of(b.body.op(b.cx, create));
            tests.extend(choice.facts.test(b, &needs, &surface, &choice.facts.offsets));
        }
        all_of(b, tests).unwrap_or_else(|| b.int(1, laneflow_ir::Type::I1))
    }
}
