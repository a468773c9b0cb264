//! What is short to write, but would take LLVM more time or memory than there is.

use laneflow_ir::dialects::llvm::{self, ArrayType};
use laneflow_ir::{Attr, AttrKind, Body, Context, OpRef, Result, Type, with_stack};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most numbers that a splat other than zero may stand for.
const MAX_SPLAT: u64 = 1 << 22;
/// The most numbers in a variable that starts as anything but zeros. PTX lists its every byte.
const MAX_INITIALIZED: u64 = 1 << 26;
/// The most numbers in one value. The back end gives each a register.
const MAX_REGISTERS: u64 = 1 << 16;
const MAX_INT_WIDTH: u32 = 4096;
/// The most edges from or to one block in a function that is optimized. LLVM's time grows as their square.
const MAX_OPTIMIZED_EDGES: usize = 2048;
/// Likewise for its blocks.
const MAX_OPTIMIZED_BLOCKS: usize = 1 << 15;

/// How many numbers and pointers a type holds, and the bits of the widest.
fn measure(cx: &Context, ty: Type) -> (u64, u32) {
    let of = |member| with_stack(|| measure(cx, member));
    if let Some(array) = cx.type_as::<ArrayType>(ty) {
        let (count, width) = of(array.element);
        (count.max(1).saturating_mul(array.length), width)
    } else if let Some(fields) = llvm::struct_fields(cx, ty) {
        let fields = fields.iter().map(|&field| of(field));
        fields.fold((0, 0), |all, field| (all.0.saturating_add(field.0), all.1.max(field.1)))
    } else {
        (cx.element_count(ty).map_or(1, i64::unsigned_abs), cx.bit_width(cx.element(ty)).unwrap_or(0))
    }
}

/// Checks the attribute `value` of `op` as a constant of type `ty`.
pub(super) fn check_splats(op: OpRef<'_>, value: Attr, ty: Type) -> Result<()> {
    let cx = op.cx;
    match &cx[value] {
        AttrKind::Array(items) => items.iter().zip(0..).try_for_each(|(&item, position)| {
            llvm::member_type(cx, ty, position).map_or(Ok(()), |member| with_stack(|| check_splats(op, item, member)))
        }),
        AttrKind::Dense(dense) if dense.splat().is_none_or(|bits| bits == 0) => Ok(()),
        AttrKind::Dense(_) | AttrKind::Int(..) | AttrKind::Float(..) => {
            let complaint = format_args!("has a splat of more than {MAX_SPLAT} elements, and LLVM would store each");
            op.ensure(measure(cx, ty).0 <= MAX_SPLAT, complaint)
        }
        _ => Ok(()),
    }
}

pub(super) fn check_initialized(global: OpRef<'_>, ty: Type) -> Result<()> {
    let complaint = format_args!("has more than {MAX_INITIALIZED} elements, so it must start as zeros");
    global.ensure(measure(global.cx, ty).0 <= MAX_INITIALIZED, complaint)
}

/// Checks each value of a function that goes to the back end.
pub(super) fn check_values(function: OpRef<'_>) -> Result<()> {
    let cx = function.cx;
    let body = function.body;
    let mut seen = FxHashSet::default();
    let mut check = |op: OpRef<'_>, ty: Type| {
        if !seen.insert(ty) {
            return Ok(());
        }
        let (count, width) = measure(cx, ty);
        op.ensure(count <= MAX_REGISTERS, format_args!("has a value of more than {MAX_REGISTERS} elements"))?;
        op.ensure(width <= MAX_INT_WIDTH, format_args!("has an integer of more than {MAX_INT_WIDTH} bits"))
    };
    let parameters = llvm::signature(function).into_iter().flat_map(|ty| ty.parameters.iter().chain(&ty.result));
    parameters.copied().try_for_each(|ty| check(function, ty))?;
    body.walk()
        .map(|id| body.op(cx, id))
        .try_for_each(|op| op.results().try_for_each(|value| check(op, body.ty(value))))
}

pub(crate) fn is_too_branchy_to_optimize(body: &Body) -> bool {
    if body.regions(body.root()).iter().any(|&region| body.blocks(region).len() > MAX_OPTIMIZED_BLOCKS) {
        return true;
    }
    let mut edges_to = FxHashMap::<_, usize>::default();
    body.walk().any(|op| {
        body.successors(op).enumerate().any(|(position, (target, _))| {
            let arrived = edges_to.entry(target).or_default();
            *arrived += 1;
            (position + 1).max(*arrived) > MAX_OPTIMIZED_EDGES
        })
    })
}
