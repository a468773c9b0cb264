//! Addresses, loads, stores and atomics.

use laneflow_ir::dialects::keys;
use laneflow_ir::dialects::llvm::{self, AtomicOp, AtomicOrdering, NoWrap};
use laneflow_ir::row::Mixed;
use laneflow_ir::{OpRef, Type};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, LiteralBit32};
use rspirv::spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

use super::assembly::{check_length, ids, statement};
use super::function::{Typed, Writer};
use super::outcome::{Outcome, parts, required, unsupported};
use super::types::{array_length, in_memory};

impl Writer<'_, '_> {
    /// An op with no result.
    pub fn effect(&mut self, op: OpRef<'_>, name: &str) -> Outcome<()> {
        let (code, operands) = match name {
            "store" => self.store(op)?,
            "fence" => {
                (Op::MemoryBarrier, ids([self.scope(op)?, self.semantics(required(op, llvm::Fence::ordering)?)?]))
            }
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
        let class = StorageClass::Function;
        let id = self.out.id();
        let pointer = self.out.pointer(class, ty);
        self.variables.push(Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()]));
        id
    }

    pub fn alloca(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let alloca = parts(llvm::Alloca::of(op))?;
        let count = self.known(alloca.array_size).and_then(|count| u64::try_from(count).ok());
        let count = count.ok_or("needs a constant size in SPIR-V")?;
        if llvm::address_space(self.cx, op.result_type()) != Some(0) {
            return Err("needs address space 0 in SPIR-V".into());
        }
        let array = self.out.array(self.element_type(alloca.elem_type)?, count.max(1))?;
        let variable = self.variable(array);
        self.out.align(variable, alloca.alignment);
        Ok(self.emit(Op::Bitcast, op.result_type(), ids([variable]))?.id)
    }

    pub fn address_of(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let global = self.symbols.get(parts(op.text(llvm::AddressOf::global_name))?)?;
        let ty = global.op.get(llvm::Global::global_type).ok_or("cannot take the address of a function in SPIR-V")?;
        if llvm::address_space(self.cx, op.result_type()).map(i64::from) != global.op.get(llvm::Global::addr_space) {
            return Err("needs a result in the address space of its global".into());
        }
        self.uses.variables.insert(global.id);
        self.pointing_to_bytes(global.id, in_memory(self.cx, ty)?, op.result_type())
    }

    fn element_type(&self, stated: Type) -> Outcome<Type> {
        let ty = in_memory(self.cx, stated)?;
        // LLVM pads a vector to a power of two.
        Ok(match array_length(self.cx, ty) {
            Some(length) => llvm::array_type(self.cx, u64::from(length).next_power_of_two(), self.cx.element(ty)),
            None => ty,
        })
    }

    pub fn element_address(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let cx = self.cx;
        let step = parts(llvm::GetElementPtr::of(op))?;
        let mut pointee = self.element_type(step.elem_type)?;
        let mut operands = vec![self.pointing_to(self.value(step.base), pointee)?];
        for (position, index) in llvm::gep_indices(op).enumerate() {
            operands.push(match index {
                Mixed::Constant(number) => self.out.word(number as u32)?,
                Mixed::Value(value) => self.widen_boolean(self.value(value), true)?.id,
            });
            if position > 0 {
                let field = index.constant().filter(|_| llvm::struct_fields(cx, pointee).is_some());
                pointee = llvm::member_type(cx, pointee, field.unwrap_or(0)).unwrap_or(cx.element(pointee));
            }
        }
        check_length(operands.len())?;
        let is_inbounds = step.no_wrap.is_some_and(|flags| flags.has(NoWrap::InboundsFlag));
        let code = if is_inbounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        let ty = self.out.pointer_to(op.result_type(), pointee)?;
        let address = if operands.len() > 1 { self.emit_as(code, ty, ids(operands)) } else { operands[0] };
        self.pointing_to_bytes(address, pointee, op.result_type())
    }

    pub fn load(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let ty = in_memory(self.cx, op.result_type())?;
        let load = parts(llvm::Load::of(op))?;
        let loaded = if let Some(ordering) = atomic(load.ordering) {
            let operands = self.atomic_operands(op, self.value(load.addr), ty, &[ordering])?;
            self.emit(Op::AtomicLoad, ty, operands)?
        } else {
            let pointer = self.pointing_to(self.value(load.addr), ty)?;
            self.emit(Op::Load, ty, [ids([pointer]), memory_access(op)].concat())?
        };
        if ty == op.result_type() { Ok(loaded) } else { self.low_bit(loaded) }
    }

    fn store(&mut self, op: OpRef<'_>) -> Outcome<(Op, Vec<Operand>)> {
        let store = parts(llvm::Store::of(op))?;
        let value = self.value(store.value);
        let pointer = self.value(store.addr);
        let ty = in_memory(self.cx, value.ty)?;
        let value = if ty == value.ty { value } else { self.extend_boolean(value, ty, false)? };
        Ok(if let Some(ordering) = atomic(store.ordering) {
            (Op::AtomicStore, [self.atomic_operands(op, pointer, ty, &[ordering])?, ids([value.id])].concat())
        } else {
            (Op::Store, [ids([self.pointing_to(pointer, ty)?, value.id]), memory_access(op)].concat())
        })
    }

    pub fn read_modify_write(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let llvm::AtomicRmw { ptr, val, bin_op: kind, ordering, .. } = parts(llvm::AtomicRmw::of(op))?;
        let ty = op.result_type();
        let code = match kind {
            AtomicOp::Xchg => Op::AtomicExchange,
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::Sub => Op::AtomicISub,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::Max => Op::AtomicSMax,
            AtomicOp::Min => Op::AtomicSMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::FAdd | AtomicOp::FSub => Op::AtomicFAddEXT,
            AtomicOp::FMax => Op::AtomicFMaxEXT,
            AtomicOp::FMin => Op::AtomicFMinEXT,
            _ => return Err(format!("has no `{kind}` in SPIR-V; use a loop of `llvm.cmpxchg`")),
        };
        float_atomic_capability(code, ty).into_iter().for_each(|capability| self.out.require(capability));
        let value = self.value(val);
        let value = if kind == AtomicOp::FSub { self.apply(Op::FNegate, ty, &[value])? } else { value };
        let operands = self.atomic_operands(op, self.value(ptr), ty, &[ordering])?;
        self.emit(code, ty, [operands, ids([value.id])].concat())
    }

    pub fn compare_exchange(&mut self, op: OpRef<'_>) -> Outcome<Typed> {
        let swap = parts(llvm::CmpXchg::of(op))?;
        let expected = self.value(swap.cmp);
        let new = self.value(swap.val);
        let operands =
            self.atomic_operands(op, self.value(swap.ptr), new.ty, &[swap.success_ordering, swap.failure_ordering])?;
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
        orderings: &[AtomicOrdering],
    ) -> Outcome<Vec<Operand>> {
        match ty {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::I16 | Type::I32 | Type::F16 | Type::F32 | Type::F64 => {}
            _ => return Err(format!("cannot be atomic on {} in SPIR-V", self.cx.type_text(ty))),
        }
        let head = [self.pointing_to(pointer, ty), self.scope(op)];
        let all = head.into_iter().chain(orderings.iter().map(|&ordering| self.semantics(ordering)));
        all.map(|id| id.map(Operand::IdRef)).collect()
    }

    fn scope(&mut self, op: OpRef<'_>) -> Outcome<Word> {
        let scope = match op.text(llvm::Fence::syncscope).unwrap_or("system") {
            "" | "system" => Scope::CrossDevice,
            "device" | "agent" => Scope::Device,
            "workgroup" | "block" => Scope::Workgroup,
            "subgroup" => Scope::Subgroup,
            "singlethread" => Scope::Invocation,
            other => return Err(format!("has the scope `{other}`, but SPIR-V has device, workgroup and subgroup")),
        };
        self.out.word(scope as u32)
    }

    fn semantics(&mut self, ordering: AtomicOrdering) -> Outcome<Word> {
        let order = match ordering {
            AtomicOrdering::Acquire => MemorySemantics::ACQUIRE,
            AtomicOrdering::Release => MemorySemantics::RELEASE,
            AtomicOrdering::AcqRel => MemorySemantics::ACQUIRE_RELEASE,
            AtomicOrdering::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT,
            _ => return self.out.word(0),
        };
        self.out.word((order | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY).bits())
    }
}

/// The ordering of a load or a store, if it is atomic.
fn atomic(ordering: Option<AtomicOrdering>) -> Option<AtomicOrdering> {
    ordering.filter(|&ordering| ordering != AtomicOrdering::NotAtomic)
}

fn memory_access(op: OpRef<'_>) -> Vec<Operand> {
    let alignment = op.get(keys::ALIGNMENT).and_then(|bytes| u32::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
    let mut access = MemoryAccess::NONE;
    access.set(MemoryAccess::VOLATILE, op.is_set(llvm::Load::is_volatile));
    access.set(MemoryAccess::ALIGNED, alignment.is_some());
    access.set(MemoryAccess::NONTEMPORAL, op.is_set(llvm::Load::nontemporal));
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
