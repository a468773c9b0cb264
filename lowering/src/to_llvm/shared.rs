//! The variables in a workgroup's memory. What a kernel may not declare lies in one array that its launch asks for.

use laneflow_ir::dialects::llvm::{self, Linkage};
use laneflow_ir::row::{Key, Prop};
use laneflow_ir::{BodyId, Context, Diagnostic, ErrorKind, Loc, Module, OpRef, Result, Type, Value};

use super::converter::{Converter, SharedVariable};
use crate::build::{Llvm, SHARED};
use crate::symbols;

/// The attribute of an external `llvm.mlir.global` in shared memory that says how much of it a kernel uses.
const DYNAMIC_BYTES: Key<i64> = Key::attribute(Prop::int("dynamic_bytes", Type::I64).optional());
/// How the name of each variable that is made here starts.
pub(crate) const SHARED_PREFIX: &str = "__shared_";

/// How much shared memory a launch must ask for, if `global` is the array that conversion declared for that.
pub fn dynamic_bytes(global: OpRef<'_>) -> Option<u64> {
    let array = global.cx.type_as::<llvm::ArrayType>(global.get(llvm::Global::global_type)?)?;
    let is_ours = array.length == 0 && global.symbol_name()?.starts_with(SHARED_PREFIX);
    global.get(DYNAMIC_BYTES).filter(|_| is_ours).map(i64::unsigned_abs)
}

impl Converter<'_> {
    /// The address of some more shared memory.
    pub(super) fn shared_variable(&mut self, bytes: u64, alignment: u64, loc: Loc) -> Result<Value> {
        let chip = self.unit.target;
        let function = self.old.op(self.cx, self.old.root());
        let with_this = |is_dynamic: bool| {
            let others = self.shared.iter().filter(|other| is_dynamic || !other.is_dynamic);
            others.map(|other| other.bytes.next_multiple_of(other.alignment)).fold(bytes, u64::saturating_add)
        };
        let total = with_this(true);
        let limit = u64::from(chip.shared_bytes());
        if total > limit {
            let message = format!("this brings shared memory to {total} bytes, but {chip} allows {limit}");
            return Err(Diagnostic::error(loc, message).with_kind(ErrorKind::Capacity).help(
                "use smaller tiles, or reuse a buffer; for a private buffer of tile code, state `known_block_size`",
            ));
        }
        let is_dynamic = self.is_kernel && with_this(false) > chip.limits().static_shared_bytes.unwrap_or(limit);
        // All external arrays start at the same address, so a kernel has only one.
        let position = self.shared.iter().position(|other| is_dynamic && other.is_dynamic).unwrap_or_else(|| {
            let name = format!("{SHARED_PREFIX}{}_{}", symbols::name(function), self.shared.len());
            self.shared.push(SharedVariable { name, bytes: 0, alignment, is_dynamic, loc });
            self.shared.len() - 1
        });
        let variable = &mut self.shared[position];
        let start = variable.bytes.next_multiple_of(alignment);
        (variable.bytes, variable.alignment) = (start + bytes, variable.alignment.max(alignment));
        let address = llvm::AddressOf::new(self.cx.symbol_attr(&variable.name)).op(self.cx);
        Ok(self.in_prologue(|b| {
            let first = b.value(address.result(llvm::ptr_type(b.cx, SHARED)));
            let skipped = (start > 0).then(|| b.bits(start, Type::I64));
            skipped.map_or(first, |skipped| b.gep(first, Type::I8, skipped))
        }))
    }
}

pub(super) fn define(cx: &Context, module: &mut Module, scope: BodyId, all: impl Iterator<Item = SharedVariable>) {
    let body = &mut module[scope];
    let Some(start) = body.entry().map(|block| body.start(block)) else { return };
    for variable in all {
        let (declared, linkage) =
            if variable.is_dynamic { (0, Linkage::External) } else { (variable.bytes, Linkage::Internal) };
        let global = llvm::Global {
            addr_space: Some(SHARED.into()),
            alignment: Some(variable.alignment as i64),
            ..llvm::Global::new(cx.name(&variable.name), llvm::array_type(cx, declared, Type::I8), linkage)
        };
        let global = global.op(cx).with(cx, DYNAMIC_BYTES, variable.is_dynamic.then_some(variable.bytes as i64));
        let global = global.region(body.new_region());
        let global = body.create(&global, variable.loc);
        body.place(global, start);
    }
}
