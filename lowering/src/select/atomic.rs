//! Atomic updates: one instruction where the vendor has it, and else a loop of compare-and-swap.

use laneflow_ir::dialects::arith::{self, AtomicKind};
use laneflow_ir::dialects::llvm::{self, AtomicOp, AtomicOrdering};
use laneflow_ir::dialects::{memref, scf};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, NewOp, OpDef, OpRef, Result, Type, Value};
use laneflow_xegpu::ops;

use super::selector::{Selector, not_lane_code, stored};
use crate::build::{Llvm, integer};
use crate::target::Target;

/// An update is atomic among all threads of the GPU.
const SCOPE: &str = "device";

/// The operation of `llvm.atomicrmw` for a kind, if it has one.
fn operation(kind: AtomicKind) -> Option<AtomicOp> {
    use AtomicKind::*;
    Some(match kind {
        Assign => AtomicOp::Xchg,
        AddI => AtomicOp::Add,
        AndI => AtomicOp::And,
        OrI => AtomicOp::Or,
        XorI => AtomicOp::Xor,
        MaxS => AtomicOp::Max,
        MinS => AtomicOp::Min,
        MaxU => AtomicOp::UMax,
        MinU => AtomicOp::UMin,
        AddF => AtomicOp::FAdd,
        MulI | MulF | MaximumF | MinimumF | MaxNumF | MinNumF => return None,
    })
}

/// The op that combines two values for a kind, and whether they are floats. An assignment has none.
fn combiner(kind: AtomicKind) -> Option<(&'static OpDef, bool)> {
    use AtomicKind::*;
    Some(match kind {
        Assign => return None,
        AddI => (&arith::ADDI, false),
        MulI => (&arith::MULI, false),
        AndI => (&arith::ANDI, false),
        OrI => (&arith::ORI, false),
        XorI => (&arith::XORI, false),
        MaxS => (&arith::MAXSI, false),
        MinS => (&arith::MINSI, false),
        MaxU => (&arith::MAXUI, false),
        MinU => (&arith::MINUI, false),
        AddF => (&arith::ADDF, true),
        MulF => (&arith::MULF, true),
        MaximumF => (&arith::MAXIMUMF, true),
        MinimumF => (&arith::MINIMUMF, true),
        MaxNumF => (&arith::MAXNUMF, true),
        MinNumF => (&arith::MINNUMF, true),
    })
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, op: OpRef<'_>, target: &dyn Target) -> Result<Value> {
        let cx = op.cx;
        let ty = op.result_type();
        let element = stored(op, cx.element(ty))?;
        let on_memref = memref::AtomicRmw::of(op);
        // As in MLIR's own lowerings, `memref`'s atomic also orders the accesses around it, and XeGPU's only itself.
        let (kind, value, ordering) = match (&on_memref, ops::AtomicRmw::of(op)) {
            (Some(atomic), _) => (atomic.kind, atomic.value, AtomicOrdering::AcqRel),
            (_, Some(atomic)) => (atomic.kind, atomic.value, AtomicOrdering::Monotonic),
            _ => return Err(not_lane_code(op)),
        };
        let combine = combiner(kind);
        let fits = combine.is_none_or(|(_, on_floats)| on_floats == cx.float_format(element).is_some());
        op.ensure(fits && cx.element(ty) != Type::I1, format_args!("cannot apply `{kind}` to `{}`", cx.type_text(ty)))?;
        let value = self.only(op, value)?;
        let update = |b: &mut Builder<'_>, pointer| {
            let bits = cx.bit_width(element).and_then(integer).unwrap_or(element);
            let carrier = if combine.is_some() { element } else { bits };
            let value = b.reinterpret(value, carrier);
            let old = match operation(kind).filter(|&operation| target.has_atomic(operation, carrier)) {
                Some(operation) => {
                    let update = llvm::AtomicRmw::new(pointer, value, operation, ordering);
                    b.value(llvm::AtomicRmw { syncscope: Some(cx.str_attr(SCOPE)), ..update }.op(cx).result(carrier))
                }
                None => swap_until_done(b, pointer, bits, ordering, |b, old| {
                    let old = b.reinterpret(old, carrier);
                    combine.map_or(value, |(def, _)| b.binary(def, old, value))
                }),
            };
            b.reinterpret(old, ty)
        };
        if let Some(atomic) = on_memref {
            let memory = self.whole(atomic.memref);
            let index = self.linear(&atomic.indices, &memory.strides);
            let pointer = self.advance(memory.pointer, element, index);
            return Ok(update(&mut self.b, pointer));
        }
        let pointer = self.lane_address(op, element)?;
        self.masked(op, |b| Some(update(b, pointer)))?.ok_or_else(|| not_lane_code(op))
    }
}

/// Replaces the integer of type `bits` at `pointer` with what `update` makes of it, and returns what was there.
fn swap_until_done(
    b: &mut Builder<'_>,
    pointer: Value,
    bits: Type,
    ordering: AtomicOrdering,
    update: impl FnOnce(&mut Builder<'_>, Value) -> Value,
) -> Value {
    if matches!(bits, Type::I32 | Type::I64) {
        return swap_word(b, pointer, bits, ordering, update);
    }
    // Anything narrower is a field of the aligned word around it.
    let address = b.unary(&llvm::PTRTOINT, pointer, Type::I64);
    let [zero, three] = [0, 3].map(|number| b.int(number, Type::I64));
    let within = b.binary(&arith::ANDI, address, three);
    let back = b.binary(&arith::SUBI, zero, within);
    let aligned = b.gep(pointer, Type::I8, back);
    let within = b.cast_int(within, Type::I32);
    let shift = b.mul_int(within, 8);
    let field = |b: &mut Builder<'_>, word| {
        let shifted = b.binary(&arith::SHRUI, word, shift);
        b.cast_int(shifted, bits)
    };
    let old = swap_word(b, aligned, Type::I32, ordering, |b, word| {
        let old = field(b, word);
        let new = update(b, old);
        let new = b.reinterpret(new, bits);
        let change = b.binary(&arith::XORI, old, new);
        let change = b.unary(&arith::EXTUI, change, Type::I32);
        let change = b.binary(&arith::SHLI, change, shift);
        b.binary(&arith::XORI, word, change)
    });
    field(b, old)
}

fn swap_word(
    b: &mut Builder<'_>,
    pointer: Value,
    ty: Type,
    ordering: AtomicOrdering,
    update: impl FnOnce(&mut Builder<'_>, Value) -> Value,
) -> Value {
    let cx = b.cx;
    // The first guess is zero: a plain load would race with the other lanes' swaps.
    let guess = b.zero(ty);
    let Ok(attempt) = b.region::<std::convert::Infallible>(&[ty], |b, expected| {
        let new = update(b, expected[0]);
        let new = b.reinterpret(new, ty);
        let swap = llvm::CmpXchg::new(pointer, expected[0], new, ordering, AtomicOrdering::Monotonic);
        let swap = llvm::CmpXchg { syncscope: Some(cx.str_attr(SCOPE)), ..swap };
        let outcome = b.value(swap.op(cx).result(llvm::struct_type(cx, &[ty, Type::I1])));
        let found = b.member(outcome, 0, ty);
        let failed = b.compare(IntPredicate::Ne, found, expected[0]);
        b.op(NewOp::new(&scf::CONDITION).operands([failed, found]));
        Ok(())
    });
    let Ok(again) = b.region::<std::convert::Infallible>(&[ty], |b, found| {
        b.op(NewOp::new(&scf::YIELD).operand(found[0]));
        Ok(())
    });
    b.value(NewOp::new(&scf::WHILE).operand(guess).result(ty).region(attempt).region(again))
}
