//! Atomic updates: one instruction where the vendor has it, and else a loop of compare-and-swap.

use laneflow_ir::dialects::{arith, llvm, memref, scf};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, NewOp, OpDef, OpRef, Result, Type, Value};

use super::selector::{Selector, not_lane_code, stored};
use crate::build::{Llvm, integer, with_case};
use crate::target::Target;

/// For each kind: its operation in `llvm.atomicrmw`, if it has one, and the op that combines two values.
static KINDS: [(&str, &str, Option<&OpDef>); 16] = [
    ("assign", "xchg", None),
    ("addi", "add", Some(&arith::ADDI)),
    ("andi", "_and", Some(&arith::ANDI)),
    ("ori", "_or", Some(&arith::ORI)),
    ("xori", "_xor", Some(&arith::XORI)),
    ("maxs", "max", Some(&arith::MAXSI)),
    ("mins", "min", Some(&arith::MINSI)),
    ("maxu", "umax", Some(&arith::MAXUI)),
    ("minu", "umin", Some(&arith::MINUI)),
    ("addf", "fadd", Some(&arith::ADDF)),
    ("muli", "", Some(&arith::MULI)),
    ("mulf", "", Some(&arith::MULF)),
    ("maximumf", "", Some(&arith::MAXIMUMF)),
    ("minimumf", "", Some(&arith::MINIMUMF)),
    ("maxnumf", "", Some(&arith::MAXNUMF)),
    ("minnumf", "", Some(&arith::MINNUMF)),
];

/// An update is atomic among all threads of the GPU.
const SCOPE: &str = "device";

impl Selector<'_> {
    pub(super) fn atomic(&mut self, op: OpRef<'_>, target: &dyn Target) -> Result<Value> {
        let (cx, ty) = (op.cx, op.result_type());
        let element = stored(op, cx.element(ty))?;
        let kind = KINDS.iter().find(|kind| Some(kind.0) == op.case("kind"));
        let &(name, operation, combine) = kind.ok_or_else(|| not_lane_code(op))?;
        let fits = combine.is_none() || name.ends_with('f') == cx.float_format(element).is_some();
        op.ensure(fits && cx.element(ty) != Type::I1, format_args!("cannot apply `{name}` to `{}`", cx.type_text(ty)))?;
        let value = self.only(op, op.group("value")[0])?;
        // As in MLIR's own lowerings, `memref`'s atomic also orders the accesses around it, and XeGPU's only itself.
        let ordering = if op.is(&memref::ATOMIC_RMW) { "acq_rel" } else { "monotonic" };
        let update = |b: &mut Builder<'_>, pointer| {
            let bits = cx.bit_width(element).and_then(integer).unwrap_or(element);
            let carrier = if combine.is_some() { element } else { bits };
            let value = b.reinterpret(value, carrier);
            let old = if !operation.is_empty() && target.has_atomic(operation, carrier) {
                let update = NewOp::new(&llvm::ATOMICRMW).operands([pointer, value]).result(carrier);
                let update = with_case(cx, update, "bin_op", [operation]);
                b.value(with_case(cx, update, "ordering", [ordering]).prop("syncscope", cx.str_attr(SCOPE)))
            } else {
                swap_until_done(b, pointer, bits, ordering, |b, old| {
                    let old = b.reinterpret(old, carrier);
                    combine.map_or(value, |def| b.binary(def, old, value))
                })
            };
            b.reinterpret(old, ty)
        };
        if op.is(&memref::ATOMIC_RMW) {
            let memory = self.whole(op.operand(1));
            let index = self.linear(op.group("indices"), &memory.strides);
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
    ordering: &str,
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
    let (aligned, within) = (b.gep(pointer, Type::I8, back), b.cast_int(within, Type::I32));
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
    ordering: &str,
    update: impl FnOnce(&mut Builder<'_>, Value) -> Value,
) -> Value {
    let cx = b.cx;
    // The first guess is zero: a plain load would race with the other lanes' swaps.
    let guess = b.zero(ty);
    let Ok(attempt) = b.region::<std::convert::Infallible>(&[ty], |b, expected| {
        let new = update(b, expected[0]);
        let operands = [pointer, expected[0], b.reinterpret(new, ty)];
        let swap = NewOp::new(&llvm::CMPXCHG).operands(operands).result(llvm::struct_type(cx, &[ty, Type::I1]));
        let swap = with_case(cx, swap, "success_ordering", [ordering]);
        let swap = with_case(cx, swap, "failure_ordering", ["monotonic"]);
        let outcome = b.value(swap.prop("syncscope", cx.str_attr(SCOPE)));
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
