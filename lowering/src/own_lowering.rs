//! Ops whose rows say how they are lowered.

use laneflow_ir::{Body, Builder, Context, ErrorKind, Op, OpRef, Result, Value};

use crate::target::Target;

/// Builds what replaces an op, just before it, and gives a value for each result.
type Lower = fn(&mut Builder<'_>, OpRef<'_>, &dyn Target) -> Result<Vec<Value>>;

/// How an op of lane code becomes ops that the compiler knows. A row [implements](laneflow_ir::OpDef::implements) it.
///
/// It is applied after distribution and before instructions are selected, so the op's vectors are one lane's elements.
/// It may build any op that lane code may hold, the target's own, and others that have a `Lowering`. The op has no regions.
///
/// ```
/// use laneflow_ir::dialects::arith;
/// use laneflow_ir::{OpDef, ops};
/// use laneflow_lowering::Lowering;
///
/// static BY_PRODUCT: Lowering = Lowering(|b, op, _| Ok(vec![b.binary(&arith::MULF, op.operand(0), op.operand(0))]));
/// ops! {
///     OPS;
///     SQUARE = "toy.square" OpDef::new("value: T=floats -> result: T", "").pure().implements(&[&BY_PRODUCT]);
/// }
/// assert!(SQUARE.interface::<Lowering>().is_some());
/// ```
#[derive(Clone, Copy)]
pub struct Lowering(pub Lower);

/// Lowerings that go on building each other's ops for this many rounds are taken to be in a circle.
const MOST_ROUNDS: usize = 16;

/// Leaves no op that has a [`Lowering`] in a function.
pub(crate) fn apply(cx: &Context, body: &mut Body, target: &dyn Target) -> Result<()> {
    let Some(entry) = body.entry() else { return Ok(()) };
    let mut rounds = 0;
    loop {
        let lowering = |op| Some((op, body.def(op).interface::<Lowering>()?));
        let pending: Vec<(Op, &Lowering)> = body.walk().filter_map(lowering).collect();
        let Some(&(first, _)) = pending.first() else { return Ok(()) };
        if rounds == MOST_ROUNDS {
            let error = body.op(cx, first).error(format_args!("is still there after {rounds} rounds of lowering"));
            return Err(error.with_kind(ErrorKind::Internal));
        }
        rounds += 1;

        let old = body.clone();
        let mut b = Builder::new(cx, body, entry);
        let mut replacements = Vec::with_capacity(pending.len());
        for &(op, Lowering(lower)) in &pending {
            let view = old.op(cx, op);
            view.ensure(old.regions(op).is_empty(), "has regions, which a row's lowering cannot replace")?;
            let values = lower(b.before(op), view, target)?;
            if !values.iter().map(|&value| b.ty(value)).eq(view.results().map(|result| old.ty(result))) {
                let error = view.error("has a lowering that does not give the types of its results");
                return Err(error.with_kind(ErrorKind::Internal));
            }
            replacements.push(values);
        }
        // A lowering may give back an operand, which an earlier op of this round may have made.
        for ((op, _), values) in pending.into_iter().zip(replacements).rev() {
            body.replace(op, &values);
        }
    }
}
