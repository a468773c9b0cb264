//! Finding an op's results without running it, and without a new op.
//!
//! An op is folded by its row's [`Scalar`] meaning, whatever its dialect. An op whose behaviour is undefined on its
//! operands, such as a division by zero, stays. Poison may become any value.

mod constant;
mod float;
mod folded;
mod identity;
mod int;

use laneflow_ir::row::Scalar;
use laneflow_ir::{Attr, AttrKind, OpRef, Type, Value};
use smallvec::SmallVec;

pub use constant::{constant_value, materialize};
pub(crate) use constant::{element, has_constants, is_number, uniform_bits};
pub use folded::{Fold, Folded};
pub(crate) use identity::producer;
pub(crate) use int::Width;

/// What each result of an op is, if constant operands or an identity such as `x + 0` decide them all.
pub fn fold(op: OpRef<'_>) -> Option<SmallVec<[Folded; 2]>> {
    let Some(meaning) = op.def().meaning else {
        let rule =
            op.def().interface::<Fold>().filter(|_| op.effects().is_empty() && op.body.regions(op.id).is_empty())?;
        let constants = op.operands().iter().map(|&operand| constant_value(op.cx, op.body, operand));
        return rule.apply(op, &constants.collect::<SmallVec<[_; 3]>>());
    };
    let constants = op.operands().iter().map(|&operand| constant_value(op.cx, op.body, operand));
    let are_constant = constants.clone().all(|constant| constant.is_some());
    match are_constant.then(|| evaluate(op, &constants.flatten().collect::<SmallVec<[Attr; 3]>>())).flatten() {
        Some(results) => Some(results.into_iter().map(Folded::Constant).collect()),
        None => identity::fold(op, meaning).filter(|results| {
            results.iter().all(|result| matches!(result, Folded::Value(_))) || has_constants(op.cx, op.result_type())
        }),
    }
}

/// The results that an op would have on these operands, which are numbers or dense elements of its operands' types.
///
/// `None` if the op has no meaning, if a result is undefined, and for integers of more than 128 bits.
pub fn evaluate(op: OpRef<'_>, operands: &[Attr]) -> Option<SmallVec<[Attr; 2]>> {
    let cx = op.cx;
    let meaning = op.def().meaning?;
    let stored = |&attr: &Attr| if let AttrKind::Dense(dense) = &cx[attr] { dense.stored().len() } else { 1 };
    let count = operands.iter().map(stored).max().filter(|_| operands.iter().all(|attr| stored(attr) > 0))?;
    let from = cx.element(op.body.ty(*op.operands().first()?));
    let to = cx.element(op.result_type());
    if operands.len() != op.operands().len() || !constant::is_number(cx, to) {
        return None;
    }
    let elements = (0..count).map(|position| {
        let bits: Option<SmallVec<[u128; 3]>> = operands.iter().map(|&attr| element(cx, attr, position)).collect();
        scalar(op, meaning, from, to, &bits?)
    });
    let elements: SmallVec<[[u128; 2]; 1]> = elements.collect::<Option<_>>()?;
    let result = |(index, value): (usize, Value)| match elements.as_slice() {
        [only] => cx.splat_attr(only[index], op.body.ty(value)),
        all => cx.dense_attr(op.body.ty(value), all.iter().map(|bits| bits[index])),
    };
    Some(op.results().enumerate().map(result).collect())
}

/// The bits of up to two results on scalars.
fn scalar(op: OpRef<'_>, meaning: Scalar, from: Type, to: Type, operands: &[u128]) -> Option<[u128; 2]> {
    let cx = op.cx;
    let only = match (meaning, operands) {
        (Scalar::Select, &[condition, if_true, if_false]) => Some(if condition == 0 { if_false } else { if_true }),
        (Scalar::Bitcast, &[bits]) => (from != Type::TF32 && to != Type::TF32).then_some(bits),
        (Scalar::AddCarry | Scalar::MulWideS | Scalar::MulWideU, &[a, b]) => {
            return Width::of(cx, from)?.extended(meaning, a, b);
        }
        _ => match (Width::of(cx, from), Width::of(cx, to)) {
            (Some(from), Some(to)) => int::evaluate(op, meaning, from, to, operands),
            _ => float::evaluate(op, meaning, from, to, operands),
        },
    };
    only.map(|bits| [bits, 0])
}
