//! Keeping the matrix unit busy across a pipeline's barrier.
//!
//! After the barrier every subgroup waits for its first fragments at once. So the last instructions of a step's product
//! are put off until then: their factors cross the barrier in registers. The sums keep their order.

use laneflow_ir::{Builder, NewOp, Op, Point, Value};

use super::ahead::Loop;
use crate::build::{extract_slice, transpose};
use crate::plan::Owners;
use crate::{Target, ops};

/// The position among the carried values of a product's sum, if nothing else in the loop reads that.
fn carried_sum(b: &Builder<'_>, repeated: &Loop, product: Op) -> Option<usize> {
    let (sum, next) = (*b.body.operands(product).get(2)?, b.body.result(product, 0));
    let position = b.body.arguments(repeated.block)[1..].iter().position(|&argument| argument == sum)?;
    let has_one_use = |value: Value| b.body.uses(value).nth(1).is_none();
    (b.body.operands(repeated.end)[position] == next && has_one_use(sum) && has_one_use(next)).then_some(position)
}

pub(super) fn defer_last_product(b: &mut Builder<'_>, target: &dyn Target, repeated: &mut Loop, after_barrier: Point) {
    let Some(product) = b.body.ops(repeated.block).filter(|&op| b.body.is(op, &ops::DPAS)).last() else { return };
    let (cx, view) = (b.cx, b.body.op(b.cx, product));
    let (Some(position), Some(row)) = (carried_sum(b, repeated, product), Owners::Lanes(target).instruction(view))
    else {
        return;
    };
    let ([left, right, sum], ty) = ([0, 1, 2].map(|operand| view.operand(operand)), view.result_type());
    let (Some(&[m, k]), Some(&[_, n])) = (cx.shape(b.ty(left)), cx.shape(ty)) else { return };
    let (deferred, factor) = (row.shape[2], cx.element(b.ty(left)));
    // A narrower sum is rounded once for each product, so it cannot be cut in two.
    if k == deferred || cx.element(ty) != row.accumulator {
        return;
    }
    let multiply = |b: &mut Builder<'_>, factors: &[Value], sum: Value| {
        b.value(NewOp::new(&ops::DPAS).operands([factors[0], factors[1], sum]).result(ty))
    };
    let parts = |b: &mut Builder<'_>, from: i64, depth: i64| {
        [extract_slice(b, left, &[0, from], &[m, depth]), extract_slice(b, right, &[from, 0], &[depth, n])]
    };

    // The right factor crosses transposed, so that the elements which share a register stay neighbours.
    let flipped = |b: &mut Builder<'_>, factors: &[Value]| [factors[0], transpose(b, factors[1], &[1, 0])];

    // The first step adds -0, which changes no sum.
    let types = [[m, deferred], [n, deferred]].map(|shape| cx.vector_type(&shape, factor));
    let nothing = [
        cx.float_attr(-0.0, types[0]).map(|zero| b.constant(zero)).unwrap_or_else(|| b.zero(types[0])),
        b.zero(types[1]),
    ];
    let waiting = repeated.carry(b, &nothing);
    b.before(product).point = after_barrier;
    let waiting = flipped(b, &waiting);
    let sum = multiply(b, &waiting, sum);
    let (now, later) = (parts(b.before(product), 0, k - deferred), parts(b, k - deferred, deferred));
    let (sum, later) = (multiply(b, &now, sum), flipped(b, &later));
    let loc = b.loc;
    b.body.replace(product, &[sum]);
    repeated.hand_on(b, &later);

    (b.point, b.loc) = (b.body.after(repeated.op), loc);
    let results: Vec<Value> = b.body.results(repeated.op).collect();
    let left_over = flipped(b, &results[results.len() - 2..]);
    let total = multiply(b, &left_over, results[position]);
    b.body.replace_uses(results[position], total);
    if let Some(last) = b.body.defining_op(total) {
        b.body.set_operand(last, 2, results[position]);
    }
}
