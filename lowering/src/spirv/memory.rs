//! Addresses, loads, stores and atomics.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{OpRef, Type};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, LiteralBit32};
use rspirv::spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

use super::assembly::{check_length, ids, statement};
use super::function::Writer;
use super::types::{array_length, in_memory};
use super::{Outcome, Typed, unsupported};

impl Writer<'_, '_> {
    /// An op with no result.
    pub fn effect(&mut self, op: OpRef<'_>, name: &str) -> Outcome<()> {
        let (code, operands) = match name {
            "store" => self.store(op)?,
            "fence" => (Op::MemoryBarrier, ids([self.scope(op)?, self.semantics(op, "ordering")?])),
            "intr.memcpy" => (Op::CopyMemorySized, ids(op.operands().iter().map(|&value| self.value(value).id))),
            // These only tell the optimizer something.
            "intr.assume" | "intr.lifetime.start" | "intr.lifetime.end" | "intr.prefetch" => return Ok(()),
            _ if name.starts_with("intr.dbg.") => return Ok(()),
            _ => return unsupported(),
        };
        self.code.push(statement(code, operands));
        Ok(())
    }

    /// A pointer to bytes as a pointer to `pointee`.
    pub fn pointing_to(&mut self, pointer: Typed, pointee: Type) -> Outcome<Word> {
        let ty = self.out.pointer_to(pointer.ty, pointee)?;
        Ok(if pointee == Type::I8 { pointer.id } else { self.emit_as(Op::Bitcast, ty, ids([pointer.id])) })
    }

    /// A pointer to `pointee` as the pointer to bytes of type `ty`.
    fn pointing_to_bytes(&mut self, pointer: Word, pointee: Type, ty: Type) -> Outcome<Word> {
        Ok(if pointee == Type::I8 { pointer } else { self.emit(Op::Bitcast, ty, ids([pointer]))?.id })
    }

    pub fn variable(&mut self, ty: Word) -> Word {
        let (class, id) = (StorageClass::Function, self.out.id());
        let pointer = self.out.pointer(class, ty);
        self.variables.push(Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()]));
        id
    }

    pub fn alloca(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let count = self.known(op.operand(0)).and_then(|count| u64::try_from(count).ok());
        let count = count.ok_or("needs a constant size in SPIR-V")?;
        if llvm::address_space(self.cx, op.result_type()) != Some(0) {
            return Err("needs address space 0 in SPIR-V".into());
        }
        let array = self.out.array(self.element_type(op)?, count.max(1))?;
        let variable = self.variable(array);
        self.out.align(variable, op.int("alignment"));
        Ok(self.emit(Op::Bitcast, op.result_type(), ids([variable]))?.id)
    }

    pub fn address_of(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let global = self.symbols.get(op.str("global_name").unwrap_or_default())?;
        let ty = global.op.type_prop("global_type").ok_or("cannot take the address of a function in SPIR-V")?;
        if llvm::address_space(self.cx, op.result_type()).map(i64::from) != global.op.int("addr_space") {
            return Err("needs a result in the address space of its global".into());
        }
        self.uses.variables.insert(global.id);
        self.pointing_to_bytes(global.id, in_memory(self.cx, ty)?, op.result_type())
    }

    fn element_type(&self, op: OpRef<'_>) -> Outcome<Type> {
        let ty = in_memory(self.cx, op.type_prop("elem_type").unwrap_or(Type::NONE))?;
        // LLVM pads a vector to a power of two.
        Ok(match array_length(self.cx, ty) {
            Some(length) => llvm::array_type(self.cx, u64::from(length).next_power_of_two(), self.cx.element(ty)),
            None => ty,
        })
    }

    pub fn element_address(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let (cx, mut pointee) = (self.cx, self.element_type(op)?);
        let mut operands = vec![self.pointing_to(self.operand(op, 0), pointee)?];
        for (position, index) in llvm::gep_indices(op).enumerate() {
            operands.push(match index {
                Ok(number) => self.out.word(number as u32)?,
                Err(value) => self.widen_boolean(self.value(value), true)?.id,
            });
            if position > 0 {
                let field = index.ok().filter(|_| llvm::struct_fields(cx, pointee).is_some());
                pointee = llvm::member_type(cx, pointee, field.unwrap_or(0)).unwrap_or(cx.element(pointee));
            }
        }
        check_length(operands.len())?;
        let is_inbounds = op.has_flag("noWrapFlags", "inbounds_flag");
        let code = if is_inbounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        let ty = self.out.pointer_to(op.result_type(), pointee)?;
        let address = if operands.len() > 1 { self.emit_as(code, ty, ids(operands)) } else { operands[0] };
        self.pointing_to_bytes(address, pointee, op.result_type())
    }

    pub fn load(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let ty = in_memory(self.cx, op.result_type())?;
        let loaded = if is_atomic(op) {
            let operands = self.atomic_operands(op, self.operand(op, 0), ty, &["ordering"])?;
            self.emit(Op::AtomicLoad, ty, operands)?
        } else {
            let pointer = self.pointing_to(self.operand(op, 0), ty)?;
            self.emit(Op::Load, ty, [ids([pointer]), memory_access(op)].concat())?
        };
        if ty == op.result_type() { Ok(loaded) } else { self.low_bit(loaded) }
    }

    fn store(&mut self, op: OpRef<'_>) -> Outcome<(Op, Vec<Operand>)> {
        let (value, pointer) = (self.operand(op, 0), self.operand(op, 1));
        let ty = in_memory(self.cx, value.ty)?;
        let value = if ty == value.ty { value } else { self.extend_boolean(value, ty, false)? };
        Ok(if is_atomic(op) {
            (Op::AtomicStore, [self.atomic_operands(op, pointer, ty, &["ordering"])?, ids([value.id])].concat())
        } else {
            (Op::Store, [ids([self.pointing_to(pointer, ty)?, value.id]), memory_access(op)].concat())
        })
    }

    pub fn read_modify_write(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let (kind, ty) = (op.case("bin_op").unwrap_or_default(), op.result_type());
        let code = match kind {
            "xchg" => Op::AtomicExchange,
            "add" => Op::AtomicIAdd,
            "sub" => Op::AtomicISub,
            "_and" => Op::AtomicAnd,
            "_or" => Op::AtomicOr,
            "_xor" => Op::AtomicXor,
            "max" => Op::AtomicSMax,
            "min" => Op::AtomicSMin,
            "umax" => Op::AtomicUMax,
            "umin" => Op::AtomicUMin,
            "fadd" | "fsub" => Op::AtomicFAddEXT,
            "fmax" => Op::AtomicFMaxEXT,
            "fmin" => Op::AtomicFMinEXT,
            _ => return Err(format!("has no `{kind}` in SPIR-V; use a loop of `llvm.cmpxchg`")),
        };
        float_atomic_capability(code, ty).into_iter().for_each(|capability| self.out.require(capability));
        let value = self.operand(op, 1);
        let value = if kind == "fsub" { self.apply(Op::FNegate, ty, &[value])? } else { value };
        let operands = self.atomic_operands(op, self.operand(op, 0), ty, &["ordering"])?;
        self.emit(code, ty, [operands, ids([value.id])].concat())
    }

    pub fn compare_exchange(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let (expected, new) = (self.operand(op, 1), self.operand(op, 2));
        let operands =
            self.atomic_operands(op, self.operand(op, 0), new.ty, &["success_ordering", "failure_ordering"])?;
        let old = self.emit(Op::AtomicCompareExchange, new.ty, [operands, ids([new.id, expected.id])].concat())?;
        let was_replaced = self.apply(Op::IEqual, Type::I1, &[old, expected])?;
        self.construct(op.result_type(), &[old, was_replaced])
    }

    /// The pointer, the scope, and the semantics of each ordering.
    fn atomic_operands(
        &mut self,
        op: OpRef<'_>,
        pointer: Typed,
        ty: Type,
        orderings: &[&str],
    ) -> Outcome<Vec<Operand>> {
        match ty {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::I16 | Type::I32 | Type::F16 | Type::F32 | Type::F64 => {}
            _ => return Err(format!("cannot be atomic on {} in SPIR-V", self.cx.type_text(ty))),
        }
        let head = [self.pointing_to(pointer, ty), self.scope(op)];
        let all = head.into_iter().chain(orderings.iter().map(|prop| self.semantics(op, prop)));
        all.map(|id| id.map(Operand::IdRef)).collect()
    }

    fn scope(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let scope = match op.str("syncscope").unwrap_or_default() {
            "" | "system" => Scope::CrossDevice,
            "device" | "agent" => Scope::Device,
            "workgroup" | "block" => Scope::Workgroup,
            "subgroup" => Scope::Subgroup,
            "singlethread" => Scope::Invocation,
            other => return Err(format!("has the scope `{other}`, but SPIR-V has device, workgroup and subgroup")),
        };
        self.out.word(scope as u32)
    }

    fn semantics(&mut self, op: OpRef<'_>, prop: &str) -> Outcome<Word> {
        let order = match op.case(prop) {
            Some("acquire") => MemorySemantics::ACQUIRE,
            Some("release") => MemorySemantics::RELEASE,
            Some("acq_rel") => MemorySemantics::ACQUIRE_RELEASE,
            Some("seq_cst") => MemorySemantics::SEQUENTIALLY_CONSISTENT,
            _ => return self.out.word(0),
        };
        self.out.word((order | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY).bits())
    }
}

fn is_atomic(op: OpRef<'_>) -> bool {
    op.enum_value("ordering").is_some_and(|ordering| ordering != 0)
}

fn memory_access(op: OpRef<'_>) -> Vec<Operand> {
    let alignment = op.int("alignment").and_then(|bytes| u32::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
    let mut access = MemoryAccess::NONE;
    access.set(MemoryAccess::VOLATILE, op.prop("volatile_").is_some());
    access.set(MemoryAccess::ALIGNED, alignment.is_some());
    access.set(MemoryAccess::NONTEMPORAL, op.prop("nontemporal").is_some());
    (!access.is_empty()).then(|| access.into()).into_iter().chain(alignment.map(LiteralBit32)).collect()
}

fn float_atomic_capability(code: Op, ty: Type) -> Option<Capability> {
    use Capability::*;
    let by_width = match code {
        Op::AtomicFAddEXT => [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT],
        Op::AtomicFMaxEXT | Op::AtomicFMinEXT => {
            [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]
        }
        _ => return None,
    };
    [Type::F16, Type::F32, Type::F64].iter().position(|&float| float == ty).map(|width| by_width[width])
}
