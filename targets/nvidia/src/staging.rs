//! Selecting `cp.async` for copies and waits, and `ldmatrix` for loads of fragments.

use laneflow_ir::dialects::{llvm, vector};
use laneflow_ir::{NewOp, OpRef, Result, Type, Value};
use laneflow_lowering::build::{GLOBAL, Llvm, SHARED};
use laneflow_lowering::select::Selector;
use laneflow_nvvm::ops as nvvm;
use laneflow_xegpu::own_ops::{LaneCopy, LoadFragments, WaitCopies};

use crate::target::{FRAGMENTS, fragment};

/// Only copies of this size may bypass the L1 cache.
const WIDEST_COPY: i64 = 16;

pub(crate) fn copy(s: &mut Selector<'_>, copy: &LaneCopy) {
    let cx = s.b.cx;
    let pointers = [s.pointer(copy.to, SHARED), s.pointer(copy.from, GLOBAL)];
    let new = NewOp::new(&nvvm::CP_ASYNC_SHARED_GLOBAL).operands(pointers).group(copy.filled);
    let cache = nvvm::CACHE_MODIFIER.case(cx, if copy.bytes == WIDEST_COPY { "cg" } else { "ca" });
    s.b.op(new.prop("size", cx.int_attr(copy.bytes.into(), Type::I32)).prop("modifier", cache));
}

pub(crate) fn commit(s: &mut Selector<'_>) {
    s.b.op(NewOp::new(&nvvm::CP_ASYNC_COMMIT_GROUP));
}

pub(crate) fn wait(s: &mut Selector<'_>, wait: &WaitCopies) {
    s.b.op(NewOp::new(&nvvm::CP_ASYNC_WAIT_GROUP).prop("n", s.b.cx.int_attr(wait.pending.into(), Type::I32)));
}

pub(crate) fn load_fragments(s: &mut Selector<'_>, op: OpRef<'_>, load: &LoadFragments) -> Result<Value> {
    let cx = op.cx;
    let atom = load.atom(op, &FRAGMENTS)?;
    let is_transposed = atom.layout != fragment(1, 32 / atom.bits);
    let new = NewOp::new(&nvvm::LDMATRIX)
        .operand(s.pointer(load.address, SHARED))
        .prop("num", cx.int_attr(atom.count.into(), Type::I32))
        .prop("layout", nvvm::MMA_LAYOUT.case(cx, if is_transposed { "col" } else { "row" }))
        .prop("shape", nvvm::matrix_shape(cx, 8, 8))
        .prop("eltType", nvvm::MATRIX_ELEMENT.case(cx, "b16"));
    // Each fragment gives a lane one register.
    let b = &mut s.b;
    let words: Vec<Value> = match atom.count as usize {
        1 => vec![b.value(new.result(Type::I32))],
        count => {
            let loaded = b.value(new.result(llvm::struct_type(cx, &vec![Type::I32; count])));
            (0..count).map(|position| b.member(loaded, position, Type::I32)).collect()
        }
    };
    let words =
        b.value(vector::FromElements::new(words).op(cx).result(cx.vector_type(&[atom.count.into()], Type::I32)));
    Ok(b.reinterpret(words, op.result_type()))
}
