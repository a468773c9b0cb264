//! The SPIR-V module being built: its ids, its sections, and what it has only once.

use std::collections::BTreeSet;

use laneflow_ir::{Context, Name, Type};
use rspirv::binary::Assemble;
use rspirv::dr::{Function, Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{AddressingModel, BuiltIn, Capability, Decoration, MemoryModel, Op, SourceLanguage, Word};
use rustc_hash::FxHashMap;

use super::outcome::Outcome;

/// The most operands of one instruction, whose length in words has 16 bits, with room for a type and a result.
const MAX_OPERANDS: usize = 0xFFFF - 3;

pub(super) struct Assembly<'a> {
    pub cx: &'a Context,
    pub module: Module,
    pub imports: Vec<Function>,
    pub types: FxHashMap<Type, Word>,
    pub builtins: FxHashMap<(BuiltIn, Type), Word>,
    pub files: FxHashMap<Name, Word>,
    /// Whether some sum must not be fused with a product.
    pub forbids_contraction: bool,
    shared: FxHashMap<(Op, Option<Word>, Vec<Operand>), Word>,
    capabilities: BTreeSet<Capability>,
    opencl: Option<Word>,
    last_id: Word,
}

pub(super) fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

/// An instruction with no result.
pub(super) fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

/// Checks that one instruction can hold this many words.
pub(super) fn check_length(words: usize) -> Outcome<()> {
    if words <= MAX_OPERANDS { Ok(()) } else { Err(format!("needs {words} words, too many for a SPIR-V instruction")) }
}

impl<'a> Assembly<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self {
            cx,
            module: Module::new(),
            imports: Vec::new(),
            types: FxHashMap::default(),
            builtins: FxHashMap::default(),
            files: FxHashMap::default(),
            forbids_contraction: false,
            shared: FxHashMap::default(),
            capabilities: [Capability::Addresses, Capability::Kernel].into(),
            opencl: None,
            last_id: 0,
        }
    }

    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    /// A new instruction at module level.
    pub fn define(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// A type or constant, defined on the first request.
    pub fn share(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands);
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.define(op, ty, key.2.clone());
            self.shared.insert(key, id);
            id
        })
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, details: impl IntoIterator<Item = Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(details);
        self.module.annotations.push(statement(Op::Decorate, operands.collect()));
    }

    pub fn name(&mut self, id: Word, name: &str) {
        self.module.debug_names.push(statement(Op::Name, vec![Operand::IdRef(id), name.into()]));
    }

    /// The `OpenCL.std` set of instructions.
    pub fn opencl(&mut self) -> Word {
        self.opencl.unwrap_or_else(|| {
            let id = self.id();
            let import = Instruction::new(Op::ExtInstImport, None, Some(id), vec!["OpenCL.std".into()]);
            self.module.ext_inst_imports.push(import);
            *self.opencl.insert(id)
        })
    }

    fn extensions(&self) -> BTreeSet<&'static str> {
        // `Groups` is part of the core, although the grammar also lists an extension that has it.
        let needed = self.capabilities.iter().filter(|&&capability| capability != Capability::Groups);
        needed.filter_map(|&capability| Operand::from(capability).required_extensions().first().copied()).collect()
    }

    pub fn finish(mut self) -> Vec<Word> {
        if self.module.entry_points.is_empty() {
            self.require(Capability::Linkage);
        }
        let extensions = self.extensions().into_iter().map(|name| statement(Op::Extension, vec![name.into()]));
        let capabilities = self.capabilities.iter().map(|&needed| statement(Op::Capability, vec![needed.into()]));
        let model = vec![AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()];
        let language = vec![SourceLanguage::OpenCL_C.into(), Operand::LiteralBit32(200_000)];
        let mut header = ModuleHeader::new(self.last_id + 1);
        header.set_version(1, 4);
        let mut module = Module {
            header: Some(header),
            capabilities: capabilities.collect(),
            extensions: extensions.collect(),
            memory_model: Some(statement(Op::MemoryModel, model)),
            ..self.module
        };
        module.debug_string_source.push(statement(Op::Source, language));
        module.functions.splice(0..0, self.imports);
        module.assemble()
    }
}
