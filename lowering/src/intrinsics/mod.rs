//! The one table of the functions that a back end knows by name: intrinsics and builtins.
//!
//! Lowering checks and declares calls by it, passes and analyses take effects and ranges from it, and LLVM IR is
//! printed with its names for immediates. `docs/intrinsics.md` describes the notation of a table.
//!
//! ```
//! use laneflow_lowering::intrinsics::Registry;
//!
//! let mut registry = Registry::default();
//! registry.register("acme_rotate(T=ints, const amount: i32 in 1..=7) -> T; pure")?;
//! assert_eq!(registry.find("llvm.acme.rotate.v4i8").unwrap().name(), "llvm.acme.rotate");
//!
//! let mut cx = laneflow_ir::Context::new();
//! registry.install(&mut cx);
//! # Ok::<(), laneflow_lowering::intrinsics::Findings>(())
//! ```

mod annotate;
mod check;
mod entry;
mod findings;
mod read;
mod show;
mod types;
#[cfg(feature = "llvm")]
pub(crate) mod variadic;

use std::any::Any;
use std::sync::{Arc, LazyLock, OnceLock};

use laneflow_ir::dialects::keys::CALLEE;
use laneflow_ir::dialects::llvm::{Behaviour, CallIntrinsic, Intrinsics};
use laneflow_ir::{Context, OpRef};
use rustc_hash::FxHashMap;

use entry::Mangling;
pub use entry::{Intrinsic, MAX_RESULTS};
pub use findings::{Finding, Findings, Severity};
#[cfg(feature = "llvm")]
pub(crate) use show::{attributes, memory_attribute};

/// The functions whose calls LLVM replaces with facts about the chip.
pub const REFLECTIONS: [&str; 3] = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"];

type Entries = FxHashMap<Arc<str>, Intrinsic>;

/// A table that is part of the program, such as a [target's](crate::Target::intrinsics).
///
/// It is read when it is first asked, since a large one takes longer than a whole compile. So it is not checked then:
/// call [`Registry::check_standard`] in a test.
#[derive(Debug)]
pub struct Table {
    text: &'static str,
    prefixes: &'static [&'static str],
    entries: OnceLock<Entries>,
}

impl Table {
    /// The table with this text, in which each name starts with one of `prefixes`.
    pub const fn new(text: &'static str, prefixes: &'static [&'static str]) -> Self {
        Self { text, prefixes, entries: OnceLock::new() }
    }

    /// Whether it has the prefix of a name.
    pub fn may_hold(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Its intrinsics, in no order.
    pub fn intrinsics(&self) -> impl Iterator<Item = &Intrinsic> {
        self.entries().values()
    }

    fn entries(&self) -> &Entries {
        self.entries.get_or_init(|| {
            let entries = read::table(self.text).0.into_iter();
            entries.map(|(_, intrinsic)| (Arc::clone(&intrinsic.name), intrinsic)).collect()
        })
    }
}

static GENERIC: Table = Table::new(include_str!("tables/generic.txt"), &["llvm."]);
static OPENCL: Table = Table::new(include_str!("tables/opencl.txt"), &["__spirv_"]);

/// The intrinsics of LLVM and OpenCL, those of a context's targets, and those that an embedder has added.
#[derive(Clone, Debug)]
pub struct Registry {
    standard: Vec<&'static Table>,
    added: Entries,
}

impl Default for Registry {
    /// Those of LLVM and OpenCL. The targets' join them when it is [installed](Self::install).
    fn default() -> Self {
        Self { standard: vec![&GENERIC, &OPENCL], added: Entries::default() }
    }
}

impl Registry {
    /// The registry that was [installed](Self::install) in a context, or else the standard one.
    pub fn of(cx: &Context) -> &Self {
        static DEFAULT: LazyLock<Registry> = LazyLock::new(Registry::default);
        cx.intrinsics().and_then(|table| (table as &dyn Any).downcast_ref()).unwrap_or(&DEFAULT)
    }

    /// Makes this the table that everything working in the context reads. The tables of its targets stay.
    pub fn install(mut self, cx: &mut Context) {
        for &table in &Self::of(cx).standard {
            if !self.includes(table) {
                self.standard.push(table);
            }
        }
        cx.set_intrinsics(Arc::new(self));
    }

    /// Adds a standard table to the registry of a context.
    pub fn include(cx: &mut Context, table: &'static Table) {
        if !Self::of(cx).includes(table) {
            let mut registry = Self::of(cx).clone();
            registry.standard.push(table);
            registry.install(cx);
        }
    }

    fn includes(&self, table: &Table) -> bool {
        self.standard.iter().any(|&known| std::ptr::eq(known, table))
    }

    fn all_standard(&self) -> impl Iterator<Item = &Intrinsic> {
        self.standard.iter().flat_map(|table| table.intrinsics())
    }

    fn find_standard(&self, name: &str) -> Option<&Intrinsic> {
        self.standard.iter().filter(|table| table.may_hold(name)).find_map(|table| table.entries().get(name))
    }

    /// Checks a table and adds its intrinsics. Gives its notes, or with any error adds nothing and gives all findings.
    pub fn register(&mut self, table: &str) -> Result<Findings, Findings> {
        let (entries, findings) = check::table(table, self.added.values().chain(self.all_standard()));
        if findings.has_errors() {
            return Err(findings);
        }
        self.added.extend(entries.into_iter().map(|intrinsic| (Arc::clone(&intrinsic.name), intrinsic)));
        Ok(findings)
    }

    /// Checks the standard tables as [`Self::register`] checks an embedder's.
    pub fn check_standard(&self) -> Findings {
        let text: String = self.standard.iter().map(|table| table.text).collect();
        check::table(&text, std::iter::empty()).1
    }

    /// Every intrinsic, by name.
    pub fn all(&self) -> Vec<&Intrinsic> {
        let mut all: Vec<_> = self.all_standard().chain(self.added.values()).collect();
        all.sort_unstable_by_key(|intrinsic| intrinsic.name());
        all
    }

    /// The intrinsic that a name stands for, with or without the mangling of an overload.
    pub fn find(&self, symbol: &str) -> Option<&Intrinsic> {
        let named = |name: &str| self.find_standard(name).or_else(|| self.added.get(name));
        let builtin =
            || named(crate::spirv::mangling::split(symbol).0).filter(|one| one.mangling() == Mangling::OpenCl);
        let overloaded = || {
            let cuts = symbol.rmatch_indices('.').map(|(dot, _)| (&symbol[..dot], &symbol[dot + 1..]));
            let mut stems = cuts.filter(|(_, suffix)| types::could_be_mangled(suffix));
            stems.find_map(|(stem, _)| named(stem).filter(|one| one.mangling() == Mangling::Suffixes))
        };
        named(symbol).or_else(builtin).or_else(overloaded)
    }

    /// The intrinsic that an `llvm.call` or an `llvm.call_intrinsic` names.
    pub fn callee(&self, call: OpRef<'_>) -> Option<&Intrinsic> {
        self.find(call.text(CallIntrinsic::intrinsic).or_else(|| call.text(CALLEE))?)
    }

    /// Whether an embedder registered it, so that LLVM may not know it.
    #[cfg(feature = "llvm")]
    pub(crate) fn is_added(&self, intrinsic: &Intrinsic) -> bool {
        self.added.get(intrinsic.name()).is_some_and(|added| std::ptr::eq(added, intrinsic))
    }
}

impl Intrinsics for Registry {
    fn behaviour(&self, call: OpRef<'_>) -> Option<Behaviour> {
        self.callee(call).filter(|intrinsic| intrinsic.bind_call(call).is_some()).map(Intrinsic::behaviour)
    }
}
