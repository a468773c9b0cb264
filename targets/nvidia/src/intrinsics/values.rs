//! The values that go into an instruction and come out of it.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{Builder, NewOp, OpRef, Result, Type, Value};
use laneflow_nvvm::Argument;

use laneflow_lowering::build::Llvm;

pub(super) fn argument(b: &mut Builder<'_>, op: OpRef<'_>, argument: Argument) -> Result<Value> {
    Ok(match argument {
        Argument::Value(value) => value,
        Argument::Cast(value, ty) => cast(b, value, ty),
        Argument::Int(number, ty) => b.bits(number as u64, ty),
        Argument::IsSet(value) => {
            let zero = b.bits(0, b.ty(value));
            b.icmp(IntPredicate::Ne, value, zero)
        }
        Argument::Member(value, position) => {
            let members = llvm::struct_fields(b.cx, b.ty(value)).expect("the verifier has seen a structure");
            b.member(value, position, members[position])
        }
        Argument::Immediate { value, name, bounds: (least, most) } => {
            let number = b.as_int(value).filter(|number| (least..=most).contains(number)).ok_or_else(|| {
                let wanted = if least == most {
                    format!("the constant {least}")
                } else {
                    format!("a constant from {least} to {most}")
                };
                op.error(format_args!("needs `{name}` to be {wanted}"))
                    .help("PTX takes it only as a number in the instruction")
            })?;
            b.bits(number as u64, b.ty(value))
        }
    })
}

/// A value as another type: in another address space, zero-extended or truncated, as the only member of a structure, as
/// the last member of its own, or else with the same bits.
pub(super) fn cast(b: &mut Builder<'_>, value: Value, to: Type) -> Value {
    let cx = b.cx;
    let from = b.ty(value);
    if from == to {
        value
    } else if let Some(members) = llvm::struct_fields(cx, from) {
        b.member(value, members.len() - 1, to)
    } else if llvm::struct_fields(cx, to).is_some() {
        let empty = b.value(NewOp::new(&llvm::POISON).result(to));
        b.with_member(empty, 0, value)
    } else if llvm::address_space(cx, to).is_some() {
        b.unary(&llvm::ADDRSPACECAST, value, to)
    } else if to == Type::INDEX {
        let wide = b.resize(value, Type::I64, false);
        b.cast_int(wide, to)
    } else if cx.int_width(from).is_some() && cx.int_width(to).is_some() {
        b.resize(value, to, false)
    } else {
        b.bitcast(value, to)
    }
}
