//! Whether two runs agree.

use std::fmt;

use super::Device;
use crate::ir::row::Scalar;
use crate::ir::{FloatFormat, OpRef};
use crate::sim::{Array, Element};

/// Where the results of two runs first differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The parameter's name, without the `%`.
    pub parameter: String,
    /// The coordinates of the first element that differs, in row-major order.
    pub position: Vec<usize>,
    /// The type of the elements.
    pub element: Element,
    /// The bits that the source leaves there.
    pub expected: u64,
    /// The bits that the other code leaves there.
    pub found: u64,
    /// How many of the parameter's elements differ.
    pub count: usize,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameter, position, element, .. } = self;
        let [expected, found] = [self.expected, self.found].map(|bits| element.show(bits));
        write!(f, "`%{parameter}{position:?}` is {found}, but the source gives {expected}")
    }
}

/// The format of an op's result, if that is floats.
fn format(op: OpRef<'_>) -> Option<FloatFormat> {
    // This one returns a structure of what its last operands are.
    let typical = if op.name() == "nvvm.mma.sync" { op.operands().last().copied() } else { op.results().next() };
    op.cx.float_format(op.cx.element(op.body.ty(typical?)))
}

/// Whether a card has its own way to round an op: tensor cores sum in another order, and math functions approximate.
fn is_up_to_the_card(op: OpRef<'_>) -> bool {
    let is_exact = |name| {
        matches!(name, "absf" | "copysign" | "ceil" | "floor" | "round" | "roundeven" | "trunc" | "fma" | "sqrt")
    };
    matches!(op.name(), "xegpu.dpas" | "nvvm.mma.sync")
        || op.name().strip_prefix("math.").is_some_and(|it| !is_exact(it))
}

/// Whether compiling, or the device, may change how an op rounds.
fn is_inexact(op: OpRef<'_>, device: Device) -> bool {
    let Some(format) = format(op) else { return false };
    let combiner = ["kind", "op", "bin_op"].into_iter().find_map(|prop| op.case(prop));
    // A product sums in the order of K at every level, but each instruction rounds its narrow sums.
    let is_narrow_product = op.name() == "xegpu.dpas" && format.storage_bits() < 32;
    matches!(combiner, Some("add" | "mul" | "addf" | "mulf" | "fadd"))
        || is_narrow_product
        || op.prop("fastmath").is_some()
        || device != Device::Simulator && is_up_to_the_card(op)
}

/// The relative error to allow: none unless some rounding may change, and then a few units in the last place
/// of the narrowest format that the code rounds to.
pub(super) fn tolerance<'a>(ops: impl Iterator<Item = OpRef<'a>>, device: Device) -> f64 {
    let (mut any_is_inexact, mut widest) = (false, 0.0f64);
    for op in ops {
        let is_inexact = is_inexact(op, device);
        any_is_inexact |= is_inexact;
        let rounds = is_inexact || op.def().meaning.is_some_and(|it| !matches!(it, Scalar::Select | Scalar::Bitcast));
        widest = widest.max(match format(op).filter(|_| rounds) {
            None => 0.0,
            Some(FloatFormat::F64) => 1e-12,
            Some(FloatFormat::F32) => 2e-5,
            Some(FloatFormat::F16 | FloatFormat::TF32) => 4e-3,
            Some(FloatFormat::BF16) => 3e-2,
            Some(_) => 0.25,
        });
    }
    if any_is_inexact { widest } else { 0.0 }
}

/// How many elements a run changed.
pub(super) fn changed(before: &Array, after: &Array) -> usize {
    before.bits().zip(after.bits()).filter(|(before, after)| before != after).count()
}

/// Integers must be equal. A float may be off by `tolerance` times its own magnitude plus the median one of the results,
/// which allows for sums that cancel. Zeros of either sign are alike, and so are all NaNs.
pub(super) fn difference(
    parameter: &str,
    [before, expected, found]: [&Array; 3],
    tolerance: f64,
) -> Option<Difference> {
    let element = expected.element();
    let results = before.bits().zip(expected.bits()).filter(|(before, after)| before != after && tolerance > 0.0);
    let mut sizes: Vec<f64> =
        results.map(|(_, bits)| element.decode(bits).abs()).filter(|size| size.is_normal()).collect();
    let middle = sizes.len() / 2;
    let typical = if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 };
    let is_close = |a: f64, b: f64| {
        a == b || a.is_nan() && b.is_nan() || a.is_finite() && (a - b).abs() <= tolerance * (a.abs() + typical)
    };
    let agree = |a, b| a == b || matches!(element, Element::Float(_)) && is_close(element.decode(a), element.decode(b));
    let mut differing = expected.bits().zip(found.bits()).enumerate().filter(|&(_, (a, b))| !agree(a, b));
    let (mut number, (expected_bits, found)) = differing.next()?;
    let mut position = expected.shape().to_vec();
    for size in position.iter_mut().rev() {
        (*size, number) = (number % *size, number / *size);
    }
    Some(Difference {
        parameter: parameter.into(),
        position,
        element,
        expected: expected_bits,
        found,
        count: 1 + differing.count(),
    })
}
