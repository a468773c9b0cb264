//! The ops of the `llvm` dialect that have no scalar function.

use laneflow_ir::dialects::llvm::{ArrayType, gep_indices, struct_fields};
use laneflow_ir::{OpRef, Type};

use super::access::Chunks;
use super::decoder::Decoder;
use super::scalar;
use super::types::{Result, element, element_bytes, register_count, unknown};
use crate::array::{mask, signed};
use crate::memory::GARBAGE;

/// The bytes from one value to the next in an array.
fn stride(op: OpRef<'_>, ty: Type) -> Result<usize> {
    match op.cx.type_as::<ArrayType>(ty) {
        Some(array) => Ok(laneflow_ir::with_stack(|| stride(op, array.element))?.saturating_mul(array.length as usize)),
        None => Ok((element_bytes(op, ty)? * register_count(op, ty)?).next_power_of_two()),
    }
}

impl Decoder<'_> {
    pub(super) fn llvm(&mut self, op: OpRef<'_>, name: &str) -> Result {
        let operands = self.all(op.operands());
        match name {
            "mlir.undef" | "mlir.poison" => self.fill(op, GARBAGE),
            "mlir.zero" => self.fill(op, 0),
            "bitcast" => self.reinterpret(op),
            "freeze" | "inttoptr" | "addrspacecast" => self.define(op, operands[0]),
            "ptrtoint" => {
                let kept = mask(element(op, op.result_type())?.bits());
                let slots = self.map(scalar::unary(move |address| address & kept), &operands);
                self.define(op, slots)
            }
            "call_intrinsic" => self.called(op.str("intrin").unwrap_or_default(), |this| this.intrinsic(op)),
            "alloca" => {
                let count = op.body.constant(op.operand(0)).and_then(|count| op.cx.as_int(count));
                let Some((count, ty)) = count.zip(op.type_prop("elem_type")) else { return unknown(op) };
                let bytes = stride(op, ty)?.saturating_mul(count as usize);
                let address = self.declare(op, "a private buffer".into(), Some(bytes), false)?;
                self.fill(op, address)
            }
            "getelementptr" => self.element_address(op),
            "load" => self.transfer(op, Chunks::at(operands[0])),
            "store" => self.transfer(op, Chunks::at(operands[1])),
            "atomicrmw" => self.atomic(op, op.case("bin_op").unwrap_or_default(), Chunks::at(operands[0]), operands[1]),
            "cmpxchg" => self.compare_and_swap(op),
            "extractvalue" | "insertvalue" => self.member(op),
            "shufflevector" => self.shuffle_rows(op, 1),
            "extractelement" | "insertelement" => {
                let position = op.operand(operands.len() - 1);
                let whole = operands[0];
                let known = op.body.constant(position).and_then(|position| op.cx.as_int(position));
                self.at_position(
                    op,
                    &[known.filter(|at| (0..whole.count as i64).contains(at)).ok_or(position)],
                    whole,
                    &[whole.count],
                    (operands.len() == 3).then(|| operands[1]),
                )
            }
            "mlir.addressof" => {
                let symbol = self.symbol(op, "global_name")?;
                let global = self.module[symbol.body].op(op.cx, symbol.op);
                let (Some(3), Some(ty)) = (global.int("addr_space"), global.type_prop("global_type")) else {
                    return unknown(op);
                };
                let address = self.shared_global(op, Some(symbol), Some(stride(op, ty)?).filter(|&bytes| bytes > 0))?;
                self.fill(op, address)
            }
            "intr.assume" => {
                self.assert(operands[0], "is given false".into());
                Ok(())
            }
            "fence" | "intr.prefetch" | "intr.dbg.value" | "intr.dbg.declare" | "intr.dbg.label" => Ok(()),
            _ => unknown(op),
        }
    }

    fn element_address(&mut self, op: OpRef<'_>) -> Result {
        let mut address = self.operand(op, 0);
        let mut stepped = op.type_prop("elem_type");
        for index in gep_indices(op) {
            let Some(ty) = stepped else { return unknown(op) };
            let (index, bits) = match index {
                Ok(number) => (self.number(number), 64),
                Err(value) => (self.get(value), element(op, op.body.ty(value))?.bits()),
            };
            let scale = stride(op, ty)? as u64;
            let count = address.count.max(index.count);
            let [base, index] = [address, index].map(|slots| self.stretch(slots, count));
            address = self.map2(base, index, move |base, index| {
                base.wrapping_add((signed(index, bits) as u64).wrapping_mul(scale))
            });
            stepped = op.cx.type_as::<ArrayType>(ty).map(|array| array.element);
        }
        self.define(op, address)
    }

    /// A structure's registers are those of its fields in turn.
    fn member(&mut self, op: OpRef<'_>) -> Result {
        let whole = self.operand(op, 0);
        let mut ty = op.operand_type(0);
        let mut start = 0;
        for position in op.ints("position").into_iter().flatten() {
            let Some(fields) = struct_fields(op.cx, ty) else { return unknown(op) };
            start +=
                fields[..position as usize].iter().map(|&field| register_count(op, field)).sum::<Result<usize>>()?;
            ty = fields[position as usize];
        }
        let end = start + register_count(op, ty)?;
        match self.named(op, "value") {
            Some(inserted) => {
                self.define_joined(op, [whole.part(0, start), inserted, whole.part(end, whole.count - end)])
            }
            None => self.define(op, whole.part(start, end - start)),
        }
    }

    fn compare_and_swap(&mut self, op: OpRef<'_>) -> Result {
        let operands = [0, 1, 2].map(|index| self.operand(op, index));
        let size = element_bytes(op, op.operand_type(1))?;
        let out = self.place(op, op.result())?;
        self.program.has_atomics = true;
        self.emit(4, move |m| {
            for lane in m.lanes() {
                let [address, expected, new] = operands.map(|slots| m.regs[slots.at(0, lane)]);
                let old = m.memory.update(lane, address, size, |old| if old == expected { new } else { old })?;
                (m.regs[out.at(0, lane)], m.regs[out.at(1, lane)]) = (old, (old == expected).into());
            }
            Ok(())
        });
        Ok(())
    }
}
