//! The device code of a file, at any step of its compile.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::pass::PassManager;
use crate::ir::{self, BodyId, Context, Diagnostic, Module, OpRef, Result, Symbols, text};
use crate::lowering::LlvmOptions;
use crate::manifest::Condition;
use crate::pipeline::LaneCode;
use crate::sim::{Failure, Kernel};
use crate::{Chip, Options, Pipeline, device};

#[derive(Clone)]
pub(super) struct Code<'a> {
    pub cx: &'a Context,
    pub module: Module,
    scope: BodyId,
    /// Whether the file says that it is for NVIDIA.
    is_for_warps: bool,
    conditions: FxHashMap<BodyId, Vec<Condition>>,
}

impl<'a> Code<'a> {
    pub fn read(cx: &'a Context, name: &str, source: String) -> Result<Self> {
        let mut module = text::parse(cx, cx.add_source(name, source)?)?;
        ir::verify(cx, &module)?;
        let names_nvvm = |id| {
            let (body, targets) = (&module[id], cx.items(module.root(cx, id).prop("targets")));
            targets.iter().any(|&target| cx.attr_text(target).starts_with("#nvvm."))
                || body.walk().any(|op| body.def(op).dialect() == "nvvm")
        };
        let is_for_warps = module.bodies(module.top()).into_iter().any(names_nvvm);
        let scope = device::isolate(cx, &mut module)?;
        Ok(Self { cx, module, scope, is_for_warps, conditions: FxHashMap::default() })
    }

    /// Compiles it as far as lane code with the vendor's ops.
    pub fn compile(&mut self, options: &Options) -> Result<()> {
        let LaneCode { scope, assumed } = Pipeline::new(options).run(self.cx, &mut self.module, |_| {})?;
        self.scope = scope;
        self.conditions = self.kernels().map(|(id, _)| (id, Condition::gather(assumed.of(id)))).collect();
        Ok(())
    }

    /// What a kernel was compiled to assume.
    pub fn conditions(&self, name: &str) -> Result<&[Condition]> {
        Ok(self.conditions.get(&self.find(name)?).map_or(&[], Vec::as_slice))
    }

    /// The `llvm` dialect that compiled code becomes.
    pub fn in_llvm_dialect(&self, chip: Chip) -> Result<Self> {
        let mut code = self.clone();
        chip.lower_to_llvm(self.cx, &mut code.module, self.scope, LlvmOptions::default())?;
        Ok(code)
    }

    /// Compiled code in which NVIDIA's formulas stand for the math functions.
    pub fn with_formulas(&self) -> Result<Self> {
        let mut manager = PassManager::default();
        manager.push(crate::passes().create("nvidia-expand-math", "").expect("the pass takes no options"));
        let mut code = self.clone();
        manager.run(self.cx, &mut code.module)?;
        Ok(code)
    }

    pub fn lanes(&self, target: Option<Chip>) -> u32 {
        target.map_or(if self.is_for_warps { 32 } else { 16 }, Chip::lanes)
    }

    pub fn kernels(&self) -> impl Iterator<Item = (BodyId, &str)> {
        let name = |id| (id, self.module.root(self.cx, id).str("sym_name").unwrap_or_default());
        device::kernels(self.cx, &self.module, self.scope).map(name)
    }

    fn choice(&self, message: String) -> Diagnostic {
        let names: Vec<_> = self.kernels().map(|(_, name)| name).collect();
        Diagnostic::error(self.module.root(self.cx, self.scope).loc(), message)
            .help(format!("name one of: {}", names.join(", ")))
    }

    pub fn only_kernel(&self, named: Option<&str>) -> Result<String> {
        match (named, &self.kernels().collect::<Vec<_>>()[..]) {
            (Some(name), _) | (None, &[(_, name)]) => Ok(name.into()),
            _ => Err(self.choice("there are several kernels".into())),
        }
    }

    fn find(&self, name: &str) -> Result<BodyId> {
        let found = self.kernels().find(|kernel| kernel.1 == name);
        found.map(|(id, _)| id).ok_or_else(|| self.choice(format!("there is no kernel `@{name}`")))
    }

    pub fn root(&self, name: &str) -> Result<OpRef<'_>> {
        Ok(self.module.root(self.cx, self.find(name)?))
    }

    /// # Panics
    /// If there is no such kernel.
    pub fn kernel(&self, name: &str, lanes: u32) -> Result<Kernel, Failure> {
        Kernel::new(self.cx, &self.module, self.find(name).expect("the kernel was found before"), lanes)
    }

    /// Every op of a kernel and of the functions that it may call, with those functions themselves.
    pub fn ops_of(&self, name: &str) -> Result<Vec<OpRef<'_>>> {
        let symbols = Symbols::new(self.cx, &self.module)?;
        let mut pending = vec![self.find(name)?];
        let mut seen = FxHashSet::from_iter(pending.clone());
        let mut ops = Vec::new();
        while let Some(function) = pending.pop() {
            let body = &self.module[function];
            let callees = body.walk().filter_map(|op| symbols.callee(self.cx, &self.module, function, op));
            pending.extend(callees.filter(|&callee| seen.insert(callee)));
            ops.extend([body.root()].into_iter().chain(body.walk()).map(|op| body.op(self.cx, op)));
        }
        Ok(ops)
    }
}
