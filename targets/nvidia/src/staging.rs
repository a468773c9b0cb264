//! Staging with `cp.async` and `ldmatrix`.

use laneflow_ir::dialects::{llvm, vector};
use laneflow_ir::{Builder, NewOp, Op, Type, Value};
use laneflow_nvvm::ops as nvvm;
use laneflow_xegpu::{Layout, Staging};

use super::chips::Cuda;
use super::target::fragment;
use laneflow_lowering::build::{GLOBAL, Llvm, SHARED};

/// Only copies of this size may bypass the L1 cache.
const WIDEST_COPY: i64 = 16;

fn pointer(b: &mut Builder<'_>, address: Value, space: u32) -> Value {
    let address = b.cast_int(address, Type::I64);
    b.unary(&llvm::INTTOPTR, address, llvm::ptr_type(b.cx, space))
}

fn bytes_of(b: &Builder<'_>, integer: Type) -> u64 {
    b.cx.int_width(integer).map_or(1, |bits| u64::from(bits / 8))
}

impl Staging for Cuda {
    fn shared_bytes(&self) -> i64 {
        self.shared_bytes.into()
    }

    fn copy(&self, b: &mut Builder<'_>, to: Value, from: Value, bytes: i64, filled: Option<Value>) -> Op {
        let (cx, pointers) = (b.cx, [pointer(b, to, SHARED), pointer(b, from, GLOBAL)]);
        let copy = NewOp::new(&nvvm::CP_ASYNC_SHARED_GLOBAL).operands(pointers).group(filled);
        let cache = nvvm::CACHE_MODIFIER.case(cx, if bytes == WIDEST_COPY { "cg" } else { "ca" });
        b.op(copy.prop("size", cx.int_attr(bytes.into(), Type::I32)).prop("modifier", cache))
    }

    fn load_global(&self, b: &mut Builder<'_>, address: Value, ty: Type) -> Value {
        let from = pointer(b, address, GLOBAL);
        b.load(from, ty, bytes_of(b, ty))
    }

    fn store_shared(&self, b: &mut Builder<'_>, value: Value, address: Value) {
        let to = pointer(b, address, SHARED);
        b.store(value, to, bytes_of(b, b.ty(value)));
    }

    fn commit(&self, b: &mut Builder<'_>) -> Op {
        b.op(NewOp::new(&nvvm::CP_ASYNC_COMMIT_GROUP))
    }

    fn wait(&self, b: &mut Builder<'_>, pending: u32) -> Op {
        b.op(NewOp::new(&nvvm::CP_ASYNC_WAIT_GROUP).prop("n", b.cx.int_attr(pending.into(), Type::I32)))
    }

    fn fragment_layout(&self, bits: u32, transposed: bool) -> Option<Layout> {
        match (bits, transposed) {
            (8 | 16 | 32, false) => Some(fragment(1, 32 / bits)),
            (16, true) => Some(fragment(0, 2)),
            _ => None,
        }
    }

    fn load_fragments(&self, b: &mut Builder<'_>, address: Value, transposed: bool, ty: Type) -> Value {
        let (cx, address) = (b.cx, pointer(b, address, SHARED));
        let bits = cx.element_count(ty).unwrap_or(0) * i64::from(cx.bit_width(cx.element(ty)).unwrap_or(0));
        let count = bits / 32;
        let registers = vec![Type::I32; count as usize];
        let load = NewOp::new(&nvvm::LDMATRIX)
            .operand(address)
            .prop("num", cx.int_attr(count.into(), Type::I32))
            .prop("layout", nvvm::MMA_LAYOUT.case(cx, if transposed { "col" } else { "row" }))
            .prop("shape", nvvm::matrix_shape(cx, 8, 8))
            .prop("eltType", nvvm::MATRIX_ELEMENT.case(cx, "b16"));
        let loaded = b.value(load.result(if count == 1 { Type::I32 } else { llvm::struct_type(cx, &registers) }));
        let words: Vec<Value> = match count {
            1 => vec![loaded],
            _ => (0..registers.len()).map(|position| b.member(loaded, position, Type::I32)).collect(),
        };
        let words =
            b.value(NewOp::new(&vector::FROM_ELEMENTS).operands(words).result(cx.vector_type(&[count], Type::I32)));
        b.reinterpret(words, ty)
    }
}
