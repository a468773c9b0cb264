//! The one table of the functions that a back end knows by name: LLVM's intrinsics and Intel's builtins.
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
mod read;
mod show;
mod types;
#[cfg(feature = "llvm")]
pub(crate) mod variadic;

use std::any::Any;
use std::sync::{Arc, LazyLock};

use laneflow_ir::dialects::llvm::{Behaviour, Intrinsics};
use laneflow_ir::{Context, OpRef};
use rustc_hash::FxHashMap;

pub use check::{Finding, Findings, Severity};
use entry::Mangling;
pub use entry::{Intrinsic, MAX_RESULTS};
#[cfg(feature = "llvm")]
pub(crate) use show::{attributes, memory_attribute};

type Table = FxHashMap<Arc<str>, Intrinsic>;

const STANDARD_TABLES: [&str; 3] =
    [include_str!("tables/generic.txt"), include_str!("tables/nvidia.txt"), include_str!("tables/intel.txt")];

/// Each is read when it is first asked: NVIDIA's takes longer than a whole compile for Intel.
static STANDARD: [LazyLock<Table>; 3] =
    [LazyLock::new(read_standard::<0>), LazyLock::new(read_standard::<1>), LazyLock::new(read_standard::<2>)];

fn read_standard<const INDEX: usize>() -> Table {
    let entries = read::table(STANDARD_TABLES[INDEX]).0.into_iter();
    entries.map(|(_, intrinsic)| (Arc::clone(&intrinsic.name), intrinsic)).collect()
}

/// The one standard table that may hold a name.
fn standard_table(name: &str) -> &'static Table {
    let [generic, nvidia, intel] = &STANDARD;
    match name.strip_prefix("llvm.") {
        Some(rest) if rest.starts_with("nvvm.") => nvidia,
        Some(_) => generic,
        None => intel,
    }
}

fn all_standard<'a>() -> impl Iterator<Item = &'a Intrinsic> {
    STANDARD.iter().flat_map(|table| table.values())
}

/// The standard intrinsics, and those that an embedder has added.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    added: Table,
}

impl Registry {
    /// The registry that was [installed](Self::install) in a context, or else the standard one.
    pub fn of(cx: &Context) -> &Self {
        static DEFAULT: LazyLock<Registry> = LazyLock::new(Registry::default);
        cx.intrinsics().and_then(|table| (table as &dyn Any).downcast_ref()).unwrap_or(&DEFAULT)
    }

    /// Makes this the table that everything working in the context reads.
    pub fn install(self, cx: &mut Context) {
        cx.set_intrinsics(Arc::new(self));
    }

    /// Checks a table and adds its intrinsics. Gives its notes, or with any error adds nothing and gives all findings.
    pub fn register(&mut self, table: &str) -> Result<Findings, Findings> {
        let (entries, findings) = check::table(table, self.added.values().chain(all_standard()));
        if findings.has_errors() {
            return Err(findings);
        }
        self.added.extend(entries.into_iter().map(|intrinsic| (Arc::clone(&intrinsic.name), intrinsic)));
        Ok(findings)
    }

    /// Checks the standard tables as [`Self::register`] checks an embedder's.
    pub fn check_standard() -> Findings {
        check::table(&STANDARD_TABLES.concat(), std::iter::empty()).1
    }

    /// Every intrinsic, by name.
    pub fn all(&self) -> Vec<&Intrinsic> {
        let mut all: Vec<_> = all_standard().chain(self.added.values()).collect();
        all.sort_unstable_by_key(|intrinsic| intrinsic.name());
        all
    }

    /// The intrinsic that a name stands for, with or without the mangling of an overload.
    pub fn find(&self, symbol: &str) -> Option<&Intrinsic> {
        let named = |name: &str| self.added.get(name).or_else(|| standard_table(name).get(name));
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
        self.find(call.cx.as_str(call.prop("intrin").or(call.prop("callee"))?)?)
    }

    /// Whether an embedder registered it, so that LLVM may not know it.
    #[cfg(feature = "llvm")]
    pub(crate) fn is_added(&self, intrinsic: &Intrinsic) -> bool {
        self.added.contains_key(intrinsic.name())
    }
}

impl Intrinsics for Registry {
    fn behaviour(&self, call: OpRef<'_>) -> Option<Behaviour> {
        self.callee(call).filter(|intrinsic| intrinsic.bind_call(call).is_some()).map(Intrinsic::behaviour)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_standard_intrinsic_is_in_the_table_that_its_name_leads_to() {
        for intrinsic in all_standard() {
            assert!(standard_table(intrinsic.name()).contains_key(intrinsic.name()), "{}", intrinsic.name());
        }
    }
}
