//! The symbols of a module: globals, imports, exports and entry points.

use std::collections::BTreeSet;

use laneflow_ir::dialects::llvm::{self, Linkage};
use laneflow_ir::{OpRef, Type};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, LinkageType, Op, StorageClass, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::{Assembly, check_length, ids, statement};
use super::mangling;
use super::outcome::{Outcome, parts};
use super::types::{in_memory, storage_class};

/// The most parameters of a function, by the specification's universal limits.
pub const MOST_PARAMETERS: usize = 255;

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub op: OpRef<'a>,
    pub id: Word,
}

/// What one function refers to.
#[derive(Default)]
pub(super) struct Uses {
    pub variables: BTreeSet<Word>,
    pub callees: BTreeSet<Word>,
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    by_name: FxHashMap<&'a str, Symbol<'a>>,
    imported: FxHashSet<Word>,
    pub uses: FxHashMap<Word, Uses>,
}

/// It is empty for an op that is no symbol, which [`Symbols::add`] refuses.
pub(super) fn name(op: OpRef<'_>) -> &str {
    op.symbol_name().unwrap_or_default()
}

fn is_local(op: OpRef<'_>) -> bool {
    matches!(op.get(llvm::Func::linkage), Some(Linkage::Internal | Linkage::Private))
}

impl<'a> Symbols<'a> {
    pub fn add(&mut self, out: &mut Assembly<'_>, op: OpRef<'a>) -> Outcome<()> {
        if name(op).contains('\0') {
            return Err("has a name with a zero byte, which SPIR-V cannot hold".into());
        }
        check_length(name(op).len())?;
        let id = if op.is(&llvm::FUNC) { out.id() } else { out.global(op, &parts(llvm::Global::of(op))?)? };
        self.by_name.insert(name(op), Symbol { op, id });
        Ok(())
    }

    pub fn get(&self, name: &str) -> Outcome<Symbol<'a>> {
        self.by_name.get(name).copied().ok_or_else(|| format!("names `@{name}`, which its module does not define"))
    }

    /// Declares a function of another module, once.
    pub fn import(&mut self, out: &mut Assembly<'_>, Symbol { op, id }: Symbol<'_>) -> Outcome<()> {
        if self.imported.insert(id) {
            let parameters = out.parameter_types(op)?;
            let function = out.function(op, id, &parameters)?;
            out.imports.push(function);
            out.link(id, name(op), LinkageType::Import);
        }
        Ok(())
    }

    /// Makes a function that has been written an entry point or an export, if it is one.
    pub fn publish(&self, out: &mut Assembly<'_>, function: OpRef<'_>) -> Outcome<()> {
        let id = self.get(name(function))?.id;
        if llvm::is_kernel(function) {
            let variables = self.variables_under(id);
            check_length(variables.len() + name(function).len())?;
            let head = vec![ExecutionModel::Kernel.into(), IdRef(id), name(function).into()];
            out.module.entry_points.push(statement(Op::EntryPoint, [head, ids(variables)].concat()));
            out.execution_modes(function, id)?;
        } else if !is_local(function) {
            out.link(id, name(function), LinkageType::Export);
        }
        Ok(())
    }

    /// The variables that a function uses, itself or through its callees.
    fn variables_under(&self, function: Word) -> BTreeSet<Word> {
        let mut variables = BTreeSet::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![function];
        while let Some(next) = pending.pop() {
            if let Some(uses) = self.uses.get(&next) {
                variables.extend(&uses.variables);
                pending.extend(uses.callees.iter().filter(|&&callee| seen.insert(callee)));
            }
        }
        variables
    }
}

impl Assembly<'_> {
    pub fn link(&mut self, id: Word, name: &str, kind: LinkageType) {
        self.require(Capability::Linkage);
        self.decorate(id, Decoration::LinkageAttributes, [name.into(), kind.into()]);
    }

    pub fn align(&mut self, id: Word, bytes: Option<i64>) {
        if let Some(bytes @ 1..) = bytes.and_then(|bytes| u32::try_from(bytes).ok()) {
            self.decorate(id, Decoration::Alignment, [LiteralBit32(bytes)]);
        }
    }

    /// A pointer that is passed to an import has the pointee that the mangled name gives it.
    pub fn parameter_types(&mut self, function: OpRef<'_>) -> Outcome<Vec<Word>> {
        let signature = llvm::signature(function).filter(|ty| !ty.is_variadic);
        let parameters = &signature.ok_or("is variadic, or calls what is; SPIR-V has no such functions")?.parameters;
        if parameters.len() > MOST_PARAMETERS {
            let count = parameters.len();
            return Err(format!("needs {count} parameters, and a function of SPIR-V has at most {MOST_PARAMETERS}"));
        }
        let is_import = function.body.entry().is_none();
        let pointees = if is_import { mangling::pointees(self.cx, name(function)) } else { Vec::new() };
        let parameter = |(position, &ty): (usize, &Type)| match pointees.get(position) {
            Some(&pointee) if llvm::address_space(self.cx, ty).is_some() => self.pointer_to(ty, pointee),
            _ if ty == Type::I1 && llvm::is_kernel(function) => self.ty(Type::I8),
            _ => self.ty(ty),
        };
        parameters.iter().enumerate().map(parameter).collect()
    }

    /// A function with no blocks yet.
    pub fn function(&mut self, op: OpRef<'_>, id: Word, parameters: &[Word]) -> Outcome<Function> {
        let result = self.result_type(llvm::signature(op).and_then(|ty| ty.result))?;
        let ty = self.share(Op::TypeFunction, None, ids([&[result], parameters].concat()));
        let mut control = FunctionControl::NONE;
        control.set(FunctionControl::INLINE, op.is_set(llvm::Func::always_inline));
        control.set(FunctionControl::DONT_INLINE, op.is_set(llvm::Func::no_inline));
        self.name(id, name(op));
        let parameter = |&ty| Instruction::new(Op::FunctionParameter, Some(ty), Some(self.id()), Vec::new());
        Ok(Function {
            def: Some(Instruction::new(Op::Function, Some(result), Some(id), vec![control.into(), IdRef(ty)])),
            parameters: parameters.iter().map(parameter).collect(),
            blocks: Vec::new(),
            end: Some(statement(Op::FunctionEnd, Vec::new())),
        })
    }

    fn execution_modes(&mut self, kernel: OpRef<'_>, id: Word) -> Outcome<()> {
        let mut modes = Vec::from_iter(self.forbids_contraction.then_some((ExecutionMode::ContractionOff, Vec::new())));
        if let Some(lanes) = kernel.get(llvm::Func::intel_reqd_sub_group_size) {
            self.require(Capability::SubgroupDispatch);
            modes.push((ExecutionMode::SubgroupSize, vec![lanes]));
        }
        for (key, mode) in [
            (llvm::Func::reqd_work_group_size, ExecutionMode::LocalSize),
            (llvm::Func::work_group_size_hint, ExecutionMode::LocalSizeHint),
        ] {
            match kernel.get(key) {
                Some(sizes) if sizes.len() != 3 => return Err(format!("needs three numbers in `{}`", key.name())),
                sizes => modes.extend(sizes.map(|sizes| (mode, sizes.to_vec()))),
            }
        }
        for (mode, numbers) in modes {
            let numbers = numbers.into_iter().map(|number| LiteralBit32(number as u32));
            let operands: Vec<Operand> = [IdRef(id), mode.into()].into_iter().chain(numbers).collect();
            self.module.execution_modes.push(statement(Op::ExecutionMode, operands));
        }
        Ok(())
    }

    fn global(&mut self, op: OpRef<'_>, global: &llvm::Global) -> Outcome<Word> {
        let class = storage_class(global.addr_space.unwrap_or(0) as u32)?;
        let ty = in_memory(self.cx, global.global_type)?;
        match class {
            StorageClass::Function | StorageClass::Generic => {
                return Err("needs address space 1, 2 or 3 in SPIR-V".into());
            }
            StorageClass::Workgroup if global.value.is_some() => {
                return Err("is local memory, which has no value".into());
            }
            _ if op.body.region_entry(op.id, 0).is_some() => {
                return Err("needs its value as an attribute in SPIR-V".into());
            }
            _ => {}
        }
        let value = global.value.map(|value| self.constant(value, ty)).transpose()?;
        let pointee = self.ty(ty)?;
        let pointer = self.pointer(class, pointee);
        let id = self.define(Op::Variable, Some(pointer), [vec![class.into()], ids(value)].concat());
        self.name(id, name(op));
        self.align(id, global.alignment);
        if global.constant {
            self.decorate(id, Decoration::Constant, []);
        }
        if !is_local(op) && class != StorageClass::Workgroup {
            self.link(id, name(op), value.map_or(LinkageType::Import, |_| LinkageType::Export));
        }
        Ok(id)
    }
}
