//! Finding the loads that the staging instructions can do.

use laneflow_analysis::int::{IntFact, Ranges};
use laneflow_analysis::{Func, Solution, Solver};
use laneflow_ir::dialects::{gpu, memref};
use laneflow_ir::flow::Program;
use laneflow_ir::row::Traits;
use laneflow_ir::{Attr, Body, BodyId, Context, Module, Op, OpRef, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHUNK_BYTES, Load, Staging, declared_bytes};
use crate::legalize::{AccessFacts, multiple};
use crate::reindex::Reindex;
use crate::surface::element_bytes;
use crate::{Layout, MemDesc, Target, TensorDesc, access, ops};

/// The narrowest copy.
const LEAST_COPY_BYTES: i64 = 4;

/// On an `xegpu.load_matrix`: each row that it reads starts at a multiple of 16 bytes.
pub(crate) const ALIGNED: &str = "aligned";

/// How a load's tile lies in its surface.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The bytes of one copy.
    pub unit: i64,
    /// Along each dimension.
    pub is_inside: [bool; 2],
    pub may_start_before: [bool; 2],
    /// Whether the edge of the surface never cuts through a copy.
    pub has_whole_units: bool,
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
        let (fit, desc) = (*self.fits.get(&op.id)?, TensorDesc::of(op.cx, op.operand_type(0))?);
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

fn solve_ranges(cx: &Context, module: &Module, functions: &[BodyId]) -> Result<Solution<IntFact>> {
    let solved: Vec<Func> = functions.iter().map(|&id| id.into()).collect();
    Ok(Solver::new(&Program::new(cx, module)?).only(&solved).forward(&Ranges))
}

/// The candidates of some normalized functions.
pub(crate) fn candidates<'a>(
    cx: &Context,
    module: &Module,
    functions: &[BodyId],
    instructions: (&'a dyn Target, &'a dyn Staging),
) -> Result<FxHashMap<BodyId, Candidates<'a>>> {
    let ranges = solve_ranges(cx, module, functions)?;
    let scopes: FxHashSet<BodyId> = functions.iter().filter_map(|&id| module.parent(id)).collect();
    let helpers =
        scopes.into_iter().flat_map(|scope| module.children(scope)).filter(|&id| !gpu::is_kernel(module.root(cx, id)));
    let in_helpers: i64 = helpers.map(|id| declared_bytes(cx, &module[id])).sum();
    let found = module.map_each(functions, |id, body| {
        let loads = if keeps_subgroups_together(cx, body) { factor_loads(cx, body) } else { Vec::new() };
        let fit = |op: Op| Some((op, fit(&AccessFacts::new(body.op(cx, op), id, &ranges).ok()?)?));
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

fn fit(facts: &AccessFacts) -> Option<Fit> {
    let (&[_, columns], bytes) = (&facts.desc.shape[..], facts.element_bytes) else { return None };
    let unit = (facts.contiguous_run() * bytes).min(CHUNK_BYTES);
    let suits = !facts.desc.is_shared && facts.desc.array_length == 1 && [1, 2, 4].contains(&bytes);
    (suits && columns * bytes % CHUNK_BYTES == 0 && unit >= LEAST_COPY_BYTES).then(|| Fit {
        unit,
        is_inside: [facts.is_inside(0), facts.is_inside(1)],
        may_start_before: [facts.may_start_before(0), facts.may_start_before(1)],
        has_whole_units: facts.aligned_run() * bytes >= unit,
    })
}

/// Marks the program's own loads from shared memory that can load fragments.
pub(crate) fn mark_aligned_loads(cx: &Context, module: &mut Module, functions: &[BodyId]) -> Result<()> {
    let loads = |body: &Body| -> Vec<Op> { body.walk().filter(|&op| body.is(op, &ops::LOAD_MATRIX)).collect() };
    let functions: Vec<BodyId> = functions.iter().copied().filter(|&id| !loads(&module[id]).is_empty()).collect();
    if functions.is_empty() {
        return Ok(());
    }
    let ranges = solve_ranges(cx, module, &functions)?;
    let mark = |id: BodyId, body: &mut Body| {
        for op in loads(body) {
            let known =
                |value: Value| ranges.fact_before(id.into(), op.into(), value.into()).range().map_or(1, multiple);
            if has_aligned_rows(body.op(cx, op), known).unwrap_or(false) {
                body.set_attrs(op, cx.with_entry(body.attrs(op), ALIGNED, Some(Attr::UNIT)));
            }
        }
        Ok(())
    };
    module.edit_each(&functions, mark).map(drop)
}

/// `multiple_of` says what an `index` is a multiple of. A kernel's own buffers are aligned.
fn has_aligned_rows(load: OpRef<'_>, multiple_of: impl Fn(Value) -> i64) -> Option<bool> {
    let (cx, body) = (load.cx, load.body);
    let (matrix, create) = (MemDesc::of(cx, load.operand_type(0))?, body.defining_op(load.operand(0))?);
    let [(_, 0, pitch), (_, 0, 1)] = matrix.steps()[..] else { return None };
    let (mut buffer, mut start) = (*body.operands(create).first()?, 0);
    if let Some(view) = body.defining_op(buffer).filter(|&op| body.is(op, &memref::VIEW)) {
        (buffer, start) = (body.operands(view)[0], multiple_of(body.operands(view)[1]));
    }
    let is_declared = match body.defining_op(buffer) {
        Some(op) => body.is(op, &memref::ALLOCA),
        None => body.is(body.root(), &gpu::FUNC) && gpu::attributions(body.op(cx, body.root())).0.contains(&buffer),
    };
    let (bytes, column) = (element_bytes(cx, matrix.element), access::offsets(load, 2)[1].unwrap_or_else(multiple_of));
    let distances = [start, pitch.wrapping_mul(bytes), column.wrapping_mul(bytes)];
    Some(
        is_declared
            && cx.strides(body.ty(buffer))?.1 == 0
            && distances.iter().all(|distance| distance % CHUNK_BYTES == 0),
    )
}
