//! Finding the loads that the staging instructions can do.

use laneflow_ir::dialects::{gpu, memref};
use laneflow_ir::row::Traits;
use laneflow_ir::{Body, BodyId, Builder, Context, Module, Op, OpRef, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Load, Staging, Swizzle};
use crate::needs::{AccessFacts, MemoryFacts, Need, Settler, Unproved};
use crate::reindex::Reindex;
use crate::scratch::declared_bytes;
use crate::surface::element_bytes;
use crate::target::CHUNK_BYTES;
use crate::{Layout, MemDesc, Target, TensorDesc, access, ops};

/// The bytes that one copy can move, most first.
const UNITS: [i64; 3] = [CHUNK_BYTES, 8, 4];

/// How a load's tile lies in its surface.
#[derive(Clone)]
pub(super) struct Fit {
    pub facts: AccessFacts,
    /// The bytes of one fast copy.
    pub unit: i64,
    /// What must be tested before the fast copies run.
    pub needs: Vec<Need>,
}

impl Fit {
    /// Whether the edge of the surface never cuts through a fast copy.
    pub fn has_whole_units(&self) -> bool {
        self.facts.has_whole_runs(self.unit / self.facts.element_bytes)
    }
}

/// The loads of one function of workgroup code that may be staged.
#[derive(Default)]
pub(crate) struct Candidates<'a> {
    pub(super) instructions: Option<(&'a dyn Target, &'a dyn Staging)>,
    /// The shared memory that the function and those it may call declare.
    pub(super) declared_bytes: i64,
    fits: FxHashMap<Op, Fit>,
}

impl Candidates<'_> {
    /// A candidate whose tile has this layout, with no pieces yet.
    pub fn load(&self, op: OpRef<'_>, layout: &Layout) -> Option<Load> {
        let (fit, desc) = (self.fits.get(&op.id)?.clone(), TensorDesc::of(op.cx, op.operand_type(0))?);
        Some(Load {
            descriptor: op.operand(0),
            offsets: access::offsets(op, 2),
            shape: [desc.shape[0], desc.shape[1]],
            element: desc.element,
            fit,
            is_shared: layout.has_copies(),
            loc: op.loc(),
            pieces: Vec::new(),
        })
    }
}

/// The candidates of some normalized functions.
pub(crate) fn candidates<'a>(
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    instructions: (&'a dyn Target, &'a dyn Staging),
    unproved: Unproved<'_>,
) -> Result<FxHashMap<BodyId, Candidates<'a>>> {
    let memory = &MemoryFacts::solve(cx, module, functions)?;
    let scopes: FxHashSet<BodyId> = functions.iter().filter_map(|&id| module.parent(id)).collect();
    let helpers =
        scopes.into_iter().flat_map(|scope| module.children(scope)).filter(|&id| !gpu::is_kernel(module.root(cx, id)));
    let in_helpers: i64 = helpers.map(|id| declared_bytes(cx, &module[id])).sum();
    let found = module.map_each(functions, |id, body| {
        let loads = if keeps_subgroups_together(cx, body) { factor_loads(cx, body) } else { Vec::new() };
        let settler = Settler { function: id, memory, unproved };
        let fit = |op: Op| Some((op, fit(body.op(cx, op), &settler)?));
        let (fits, declared_bytes) =
            (loads.into_iter().filter_map(fit).collect(), declared_bytes(cx, body) + in_helpers);
        Ok((id, Candidates { instructions: Some(instructions), declared_bytes, fits }))
    })?;
    Ok(found.into_iter().collect())
}

/// Whether a function is a kernel in which all subgroups take the same way, so that it may hold more barriers.
fn keeps_subgroups_together(cx: &Context, body: &Body) -> bool {
    let may_differ = |op: Op| {
        [&gpu::SUBGROUP_ID, &memref::ATOMIC_RMW].contains(&body.def(op))
            || body.def(op).control == laneflow_ir::row::Control::Call
    };
    body.is(body.root(), &gpu::FUNC) && gpu::is_kernel(body.op(cx, body.root())) && !body.walk().any(may_differ)
}

/// The block loads that a factor of a product is made from, element by element.
fn factor_loads(cx: &Context, body: &Body) -> Vec<Op> {
    let products = body.walk().filter(|&op| body.is(op, &ops::DPAS));
    let mut pending: Vec<Value> = products.flat_map(|op| &body.operands(op)[..2]).copied().collect();
    let (mut seen, mut loads) = (FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        let Some(op) = body.defining_op(value).filter(|&op| seen.insert(op)).map(|op| body.op(cx, op)) else {
            continue;
        };
        if op.is(&ops::LOAD_ND) {
            loads.push(op.id);
        } else if op.def().has(Traits::ELEMENTWISE) || op.is(&ops::CONVERT_LAYOUT) || Reindex::describes(op) {
            pending.extend(op.operands());
        }
    }
    loads
}

fn fit(load: OpRef<'_>, settler: &Settler<'_>) -> Option<Fit> {
    let facts = settler.facts(load).ok()?;
    let bytes = facts.element_bytes;
    let &[_, columns] = &facts.desc.shape[..] else { return None };
    let suits = !facts.desc.is_shared && facts.desc.array_length == 1 && [1, 2, 4].contains(&bytes);
    if !suits || columns * bytes % CHUNK_BYTES != 0 {
        return None;
    }
    let (unit, needs) = UNITS.into_iter().find_map(|unit| Some((unit, facts.for_aligned_runs(unit / bytes)?)))?;
    let needs = settler.settle(load, &facts, needs);
    Some(Fit { facts, unit, needs })
}

/// Marks the program's own loads from shared memory that can load fragments.
pub(crate) fn mark_aligned_loads(cx: &Context, module: &mut Module, functions: &[BodyId]) -> Result<()> {
    let loads = |body: &Body| -> Vec<Op> {
        let is_unmarked = |op: Op| Swizzle::of(cx, body, body.operands(op)[0]).0.is_none();
        body.walk().filter(|&op| body.is(op, &ops::LOAD_MATRIX) && is_unmarked(op)).collect()
    };
    if functions.iter().all(|&id| loads(&module[id]).is_empty()) {
        return Ok(());
    }
    let memory = MemoryFacts::solve(cx, module, functions)?;
    let mark = |id: BodyId, body: &mut Body| {
        let mut aligned = loads(body);
        aligned.retain(|&op| has_aligned_rows(body.op(cx, op), |value| memory.multiple(id, value)) == Some(true));
        let Some(entry) = body.entry() else { return Ok(()) };
        let mut b = Builder::new(cx, body, entry);
        for op in aligned {
            let matrix = b.before(op).body.operands(op)[0];
            let marked = Swizzle::NONE.apply(&mut b, matrix);
            b.body.set_operand(op, 0, marked);
        }
        Ok(())
    };
    module.edit_each(functions, mark).map(drop)
}

/// `multiple_of` says what an `index`, or the address of a memref, is a multiple of.
fn has_aligned_rows(load: OpRef<'_>, multiple_of: impl Fn(Value) -> i64) -> Option<bool> {
    let (cx, body) = (load.cx, load.body);
    let matrix = MemDesc::of(cx, load.operand_type(0))?;
    let [(_, 0, pitch), (_, 0, 1)] = matrix.steps()[..] else { return None };
    let create = body.defining_op(load.operand(0)).filter(|&op| body.is(op, &ops::CREATE_MEM_DESC))?;
    let buffer = body.operands(create)[0];
    let bytes = element_bytes(cx, matrix.element);
    let column = access::offsets(load, 2)[1].unwrap_or_else(&multiple_of);
    let distances = [multiple_of(buffer), pitch.wrapping_mul(bytes), column.wrapping_mul(bytes)];
    let starts_at_base = cx.strides(body.ty(buffer))?.1 == 0;
    Some(starts_at_base && distances.iter().all(|distance| distance % CHUNK_BYTES == 0))
}
