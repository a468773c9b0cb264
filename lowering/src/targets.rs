//! The targets that a context knows.

use laneflow_ir::{Context, Diagnostic, ErrorKind, Loc, Result};

use crate::intrinsics::Registry;
use crate::target::Target;

/// The targets that a context knows, in the order of registration.
#[derive(Clone, Default)]
pub struct Targets(Vec<&'static dyn Target>);

impl Targets {
    /// Those of a context.
    pub fn of(cx: &Context) -> &Self {
        static NONE: Targets = Targets(Vec::new());
        cx.extension().unwrap_or(&NONE)
    }

    /// Makes a target known, with its dialect and its intrinsics. It takes the place of any other of its name.
    pub fn register(cx: &mut Context, target: &'static dyn Target) {
        if let Some(dialect) = target.dialect() {
            cx.register(dialect);
        }
        if let Some(table) = target.intrinsics() {
            Registry::include(cx, table);
        }
        let Self(known) = cx.extension_mut();
        match known.iter_mut().find(|other| other.name() == target.name()) {
            Some(other) => *other = target,
            None => known.push(target),
        }
    }

    /// Each of them.
    pub fn iter(&self) -> impl Iterator<Item = &'static dyn Target> + Clone {
        self.0.iter().copied()
    }

    /// The one of this name. The error lists them all.
    pub fn named(&self, name: &str) -> Result<&'static dyn Target> {
        self.iter().find(|target| target.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.iter().map(Target::name).collect();
            let message = format!("there is no target `{name}`; choose one of {}", names.join(", "));
            Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Usage)
        })
    }

    /// The name of each target's dialect, once, with the first target that has it.
    pub fn dialects(&self) -> Vec<(&'static str, &'static dyn Target)> {
        let mut dialects = Vec::new();
        for (dialect, target) in self.iter().filter_map(|target| Some((target.dialect()?.name(), target))) {
            if dialects.iter().all(|&(known, _)| known != dialect) {
                dialects.push((dialect, target));
            }
        }
        dialects
    }
}
