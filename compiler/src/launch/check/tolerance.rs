//! How far the floats of two runs of one kernel may differ.

use crate::ir::row::Scalar;
use crate::ir::{FloatFormat, OpRef};

/// Who may round in a way of their own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Liberty {
    /// The compiler sums in another order.
    Order,
    /// Math functions are approximated too.
    Functions,
    /// A card's tensor cores have their own order too.
    Products,
}

/// The format of an op's result, if that is floats.
fn format(op: OpRef<'_>) -> Option<FloatFormat> {
    // This one returns a structure of what its last operands are.
    let typical = if op.name() == "nvvm.mma.sync" { op.operands().last().copied() } else { op.results().next() };
    op.cx.float_format(op.cx.element(op.body.ty(typical?)))
}

/// Whether an op is a function of floats that no chip rounds correctly.
pub(super) fn is_approximated(op: OpRef<'_>) -> bool {
    const EXACT: [&str; 10] =
        ["absf", "copysign", "ceil", "floor", "round", "roundeven", "trunc", "fma", "sqrt", "clampf"];
    op.name().strip_prefix("math.").is_some_and(|name| !EXACT.contains(&name)) && format(op).is_some()
}

/// Whether an op may be rounded otherwise than the simulator rounds it in the source.
fn is_inexact(op: OpRef<'_>, liberty: Liberty) -> bool {
    let Some(format) = format(op) else { return false };
    let combiner = ["kind", "op", "bin_op"].into_iter().find_map(|prop| op.case(prop));
    // A product sums in the order of K at every level, but each instruction rounds its narrow sums.
    let is_narrow_product = op.name() == "xegpu.dpas" && format.storage_bits() < 32;
    matches!(combiner, Some("add" | "mul" | "addf" | "mulf" | "fadd"))
        || is_narrow_product
        || ["reassoc", "arcp", "contract", "afn"].iter().any(|flag| op.has_flag("fastmath", flag))
        || liberty >= Liberty::Functions && is_approximated(op)
        || liberty >= Liberty::Products && matches!(op.name(), "xegpu.dpas" | "nvvm.mma.sync")
}

/// Whether a kernel with these ops may give a zero of either sign.
pub(super) fn leaves_zeros_open(ops: &[OpRef<'_>]) -> bool {
    const EXTREMES: [&str; 5] = ["maxnum", "minnum", "fmax", "fmin", "clampf"];
    // A product may be padded, and adding +0 to -0 loses the sign.
    const PRODUCTS: [&str; 2] = ["xegpu.dpas", "vector.contract"];
    ops.iter().any(|&op| {
        let combiner = ["kind", "op", "bin_op"].into_iter().find_map(|prop| op.case(prop));
        let is_extreme = |name: &str| EXTREMES.iter().any(|part| name.contains(part));
        is_extreme(op.name())
            || combiner.is_some_and(is_extreme)
            || PRODUCTS.contains(&op.name())
            || ["fastmath", "fastmathFlags"].iter().any(|flags| op.has_flag(flags, "nsz"))
            || is_inexact(op, Liberty::Order)
    })
}

/// The relative error to allow a kernel with these ops: none unless some rounding may change, and then a few units in
/// the last place of the narrowest format that it rounds to.
pub(super) fn of(ops: &[OpRef<'_>], liberty: Liberty) -> f64 {
    if !ops.iter().any(|&op| is_inexact(op, liberty)) {
        return 0.0;
    }
    let computes = |op: OpRef<'_>| op.def().meaning.is_some_and(|it| !matches!(it, Scalar::Select | Scalar::Bitcast));
    let rounding = ops.iter().filter(|&&op| is_inexact(op, liberty) || computes(op));
    let errors = rounding.filter_map(|&op| format(op)).map(|format| match format {
        FloatFormat::F64 => 1e-12,
        FloatFormat::F32 => 2e-5,
        FloatFormat::F16 | FloatFormat::TF32 => 4e-3,
        FloatFormat::BF16 => 3e-2,
        _ => 0.25,
    });
    errors.fold(0.0, f64::max)
}
