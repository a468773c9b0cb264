//! Arithmetic on integers, any of which may be an address.

use laneflow_analysis::int::{Binary, IntOp};
use laneflow_analysis::{Facts, Lattice};

use super::{Buffers, Number, Pointer};
use crate::OpRef;
use crate::flow::int_op;

/// The fact of each integer result of an op that accesses no memory.
pub(super) fn result(op: OpRef<'_>, cx: &Facts<'_, Pointer>) -> Pointer {
    match int_op(op) {
        Some(IntOp::Constant(bits)) => Pointer::number(Number::Exactly(bits as i64)),
        Some(IntOp::ResizeSigned | IntOp::ResizeUnsigned) => cx.operand(0).clone(),
        Some(IntOp::Compare(_)) => Pointer::number(Number::ANY),
        Some(IntOp::Rearrange(count)) => one_of(cx.operands().take(count as usize)),
        Some(IntOp::Binary(binary)) => arithmetic(binary, cx.operand(0), cx.operand(1)),
        _ => Pointer::plain(scrambled(cx.operands()), Number::ANY),
    }
}

pub(super) fn one_of<'a>(choices: impl Iterator<Item = &'a Pointer>) -> Pointer {
    let mut joined = Pointer::bottom();
    for choice in choices {
        joined.join(choice);
    }
    joined
}

fn arithmetic(binary: Binary, left: &Pointer, right: &Pointer) -> Pointer {
    let buffers = match binary {
        Binary::Add(_) => left.buffers.plus(&right.buffers),
        Binary::Sub(_) => left.buffers.minus(&right.buffers),
        _ => scrambled([left, right].into_iter()),
    };
    let number = match binary {
        Binary::Add(_) => left.address.plus(right.address),
        Binary::Sub(_) => left.address.minus(right.address),
        Binary::Mul(_) => left.address.times(right.address),
        Binary::Shl(_) => left.address.shifted_left(right.address),
        Binary::And => left.address.masked(right.address),
        // A remainder is the dividend less a multiple of the divisor.
        Binary::RemS | Binary::RemU => left.address.mixed(right.address),
        Binary::Or | Binary::Xor => left.address.mixed(right.address),
        Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU => left.address.mixed(right.address),
        _ => Number::ANY,
    };
    Pointer::plain(buffers, number)
}

/// The buffers of a value that is computed from these in a way that need not leave an address.
fn scrambled<'a>(operands: impl Iterator<Item = &'a Pointer>) -> Buffers {
    let mut buffers = Buffers::number();
    for operand in operands {
        buffers.join(&operand.buffers);
    }
    buffers
}
