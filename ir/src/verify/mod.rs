//! Checking that a module is valid: each op against its row, control flow, dominance and symbols.

mod control;
mod dominance;
mod row;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

pub use dominance::Dominators;
pub(crate) use dominance::definition_order;

use crate::dialects::{builtin, keys};
use crate::row::{Control, Traits, VerifySymbolsFn};
use crate::{Block, Body, BodyId, Context, Def, Diagnostic, Module, Op, OpRef, Region, Result, Symbols, Value};

/// Checking the symbols that a body names is little work.
const BODIES_PER_TASK: usize = 64;
const OPS_PER_TASK: usize = 4096;

/// Checks a whole module, its bodies in parallel. Returns the first error in the order of the text.
pub fn verify(cx: &Context, module: &Module) -> Result<()> {
    check_module(cx, module).map_err(|error| error.with_kind(crate::ErrorKind::Invalid))
}

fn check_module(cx: &Context, module: &Module) -> Result<()> {
    let symbols = Symbols::new(cx, module)?;
    let check = |id, body: &Body| {
        let mut verifier = Verifier::new(cx, module, &symbols, id);
        verifier.op(body.root()).map(|()| (verifier.calls, verifier.symbol_users))
    };
    let bodies = module.bodies(module.top());
    // A call is checked against its callee only once every function is known to be well-formed.
    let calls = module.map_each(&bodies, check)?;
    let jobs = bodies.into_par_iter().zip(calls).with_min_len(BODIES_PER_TASK);
    let outcomes = jobs.map(|(id, (calls, symbol_users))| {
        calls
            .into_iter()
            .try_for_each(|(call, callee)| control::call(module[id].op(cx, call), module.root(cx, callee)))?;
        let resolve = |name| symbols.resolve(cx, id, name).map(|symbol| module[symbol.body].op(cx, symbol.op));
        symbol_users.into_iter().try_for_each(|(op, verify)| verify(module[id].op(cx, op), &resolve))
    });
    outcomes.find_first(Result::is_err).unwrap_or(Ok(()))?;
    cx.dialects().iter().filter_map(|dialect| dialect.verify).try_for_each(|verify| verify(cx, module))
}

/// Checks the ops of a large body against their rows in parallel. The walk that follows finds the first that fails.
fn rows_hold(cx: &Context, body: &Body) -> bool {
    let ops = (0..body.op_count()).into_par_iter().with_min_len(OPS_PER_TASK).map(Op::new);
    ops.filter(|&op| body.block_of(op).is_some()).all(|op| row::check(body.op(cx, op)).is_ok())
}

/// Has each dialect check the attributes that bear its prefix.
fn dialect_attributes(op: OpRef<'_>) -> Result<()> {
    for &(name, value) in op.cx.entries(op.body.attrs(op.id)) {
        let name = &op.cx[name];
        let Some((prefix, _)) = name.split_once('.') else { continue };
        let dialects = op.cx.dialects().iter().filter(|dialect| dialect.name == prefix);
        dialects.filter_map(|dialect| dialect.verify_attribute).try_for_each(|verify| verify(op, name, value))?;
    }
    Ok(())
}

/// What is known of a region while it is being checked.
#[derive(Clone, Copy)]
struct Open {
    block: Block,
    /// Whether ops must come after those whose results they use.
    is_ordered: bool,
    /// How many ops around it are isolated from above.
    isolation: u32,
}

struct Verifier<'a> {
    cx: &'a Context,
    module: &'a Module,
    symbols: &'a Symbols,
    id: BodyId,
    body: &'a Body,
    /// Whether every op but the root is already known to agree with its row.
    rows_hold: bool,
    open: Vec<Option<Open>>,
    isolation: u32,
    finished: FixedBitSet,
    dominators: Dominators,
    calls: Vec<(Op, BodyId)>,
    symbol_users: Vec<(Op, VerifySymbolsFn)>,
}

impl<'a> Verifier<'a> {
    fn new(cx: &'a Context, module: &'a Module, symbols: &'a Symbols, id: BodyId) -> Self {
        let body = &module[id];
        let open = vec![None; body.region_count()];
        let finished = FixedBitSet::with_capacity(body.op_count());
        Self {
            cx,
            module,
            symbols,
            id,
            body,
            rows_hold: body.op_count() > 2 * OPS_PER_TASK && rows_hold(cx, body),
            open,
            isolation: 0,
            finished,
            dominators: Dominators::default(),
            calls: Vec::new(),
            symbol_users: Vec::new(),
        }
    }

    fn op(&mut self, id: Op) -> Result<()> {
        let op = self.body.op(self.cx, id);
        let block = self.body.block_of(id);
        if !self.rows_hold || block.is_none() {
            row::check(op)?;
        }
        let is_earlier_in_block =
            |other: Op| self.finished.contains(other.index()) && self.body.block_of(other) == block;
        for (position, &value) in op.operands().iter().enumerate() {
            if !self.body.defining_op(value).is_some_and(is_earlier_in_block)
                && !self.is_available(value)
                && !self.is_unreachable_use(id, value)
            {
                return Err(self.unavailable(op, position));
            }
        }
        let def = op.def();
        if def.control != Control::None || self.body.successor_ranges(id).len() > 0 {
            control::check(op)?;
            self.note_call(op)?;
        }
        if let Some(verify) = def.verify_symbols.filter(|_| !self.may_have_own_symbols(op)) {
            self.symbol_users.push((id, verify));
        }
        if let Some(verify) = def.verify_place {
            let Self { cx, module, .. } = *self;
            let resolve =
                |name| self.symbols.resolve(cx, self.id, name).map(|found| module[found.body].op(cx, found.op));
            verify(op, &self.around(op), &resolve)?;
        }
        if self.body.attrs(id).is_some() {
            dialect_attributes(op)?;
        }
        let isolates = u32::from(def.has(Traits::ISOLATED));
        self.isolation += isolates;
        self.body.regions(id).iter().try_for_each(|&region| crate::with_stack(|| self.region(op, region)))?;
        self.isolation -= isolates;
        self.finished.insert(id.index());
        def.verify.map_or(Ok(()), |verify| verify(op))
    }

    /// The ops around `op`, from the innermost on.
    fn around(&self, op: OpRef<'a>) -> Vec<OpRef<'a>> {
        let bodies = std::iter::successors(self.module.parent(self.id), |&id| self.module.parent(id));
        let in_body = std::iter::successors(op.parent(), |outer| outer.parent());
        in_body.chain(bodies.map(|id| self.module.root(self.cx, id))).collect()
    }

    fn note_call(&mut self, op: OpRef<'_>) -> Result<()> {
        let Some(callee) = op.get(keys::CALLEE).filter(|_| op.def().control == Control::Call) else { return Ok(()) };
        if let Some(function) = self.symbols.callee(self.cx, self.module, self.id, op.id) {
            self.calls.push((op.id, function));
        } else if self.symbols.resolve(self.cx, self.id, callee).is_none() && !self.may_have_own_symbols(op) {
            return Err(
                op.error(format_args!("calls `{}`, which its module does not define", self.cx.attr_text(callee)))
            );
        }
        Ok(())
    }

    /// Whether an op around `op` might be a scope of symbols that [`Symbols`] does not see.
    fn may_have_own_symbols(&self, op: OpRef<'_>) -> bool {
        let mut around =
            std::iter::successors(op.parent(), |outer| outer.parent()).filter(|outer| outer.id != self.body.root());
        around.any(|outer| outer.is(&builtin::UNREGISTERED) || outer.def().has(Traits::SYMBOL_TABLE))
    }

    fn region(&mut self, owner: OpRef<'_>, region: Region) -> Result<()> {
        let body = self.body;
        let def = owner.def();
        let blocks = body.blocks(region);
        let is_free_form = def.has(Traits::SYMBOL_TABLE) || owner.is(&builtin::UNREGISTERED) && blocks.len() == 1;
        if blocks.len() > 1 {
            self.dominators.add_region(body, region);
        }
        for &block in blocks {
            self.open[region.index()] = Some(Open { block, is_ordered: !is_free_form, isolation: self.isolation });
            for op in body.ops(block) {
                self.op(op)?;
                let ends_block = body.def(op).has(Traits::TERMINATOR) || body.successor_ranges(op).len() > 0;
                body.op(self.cx, op)
                    .ensure(!ends_block || body.next_op(op).is_none(), "must be the last op of its block")?;
            }
            let last = body.last_op(block);
            let may_end = |op: Op| body.def(op).has(Traits::TERMINATOR) || body.is(op, &builtin::UNREGISTERED);
            if !(is_free_form || def.has(Traits::NO_TERMINATOR) || last.is_some_and(may_end)) {
                let loc = last.map_or(owner.loc(), |last| body.loc(last));
                return Err(Diagnostic::error(loc, format!("a block of `{}` ends without a terminator", owner.name())));
            }
        }
        self.open[region.index()] = None;
        Ok(())
    }

    /// Whether the op being checked may use `value`.
    #[inline]
    fn is_available(&self, value: Value) -> bool {
        let Some(home) = self.body.defining_block(value) else { return false };
        let Some(open) = self.body.region_of(home).and_then(|region| self.open[region.index()]) else { return false };
        open.isolation == self.isolation
            && match self.body.value_def(value) {
                _ if !open.is_ordered => true,
                _ if home != open.block => self.dominators.dominates(home, open.block),
                Def::Result(op) => self.finished.contains(op.index()),
                Def::Argument(_) => true,
            }
    }

    /// Whether `user` stands directly in a block that no path reaches, where it may use any value in scope.
    #[cold]
    fn is_unreachable_use(&self, user: Op, value: Value) -> bool {
        let body = self.body;
        let home = body.defining_block(value).and_then(|home| self.open[body.region_of(home)?.index()]);
        let is_unreachable = |block| {
            body.region_of(block).is_some_and(|region| body.blocks(region)[0] != block)
                && !self.dominators.reaches(block)
        };
        home.is_some_and(|home| home.isolation == self.isolation) && body.block_of(user).is_some_and(is_unreachable)
    }

    fn unavailable(&self, op: OpRef<'_>, position: usize) -> Diagnostic {
        let value = op.operand(position);
        let name = self.body.name(value).and_then(|pos| self.cx.value_name_at(pos));
        let name = name.map_or_else(|| format!("operand {position}"), |name| format!("`{name}`"));
        op.error(format_args!("uses {name}, whose definition does not dominate this use"))
            .note(self.body.value_loc(value), "it is defined here")
    }
}
