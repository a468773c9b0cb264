//! What a target is asked to write.

use std::any::Any;
use std::fmt;

use laneflow_ir::{BodyId, Context, Diagnostic, ErrorKind, Loc, Module};

/// A kind of artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    name: &'static str,
    needs_llvm: bool,
}

impl Form {
    /// Lane code with the target's ops, as MLIR text. Every target has this form, and none need write it.
    pub const MLIR: Self = Self::new("mlir");
    /// LLVM IR, as text.
    pub const LLVM: Self = Self::through_llvm("llvm");
    /// A SPIR-V binary.
    pub const SPIRV: Self = Self::new("spirv");

    /// A form that every build can write.
    pub const fn new(name: &'static str) -> Self {
        Self { name, needs_llvm: false }
    }

    /// A form that needs the `llvm` feature.
    pub const fn through_llvm(name: &'static str) -> Self {
        Self { name, needs_llvm: true }
    }

    /// The name that `--emit` takes.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether this build of Laneflow can write it.
    pub fn is_available(self) -> bool {
        cfg!(feature = "llvm") || !self.needs_llvm
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// The error for something, such as `emit ptx`, that a build without the `llvm` feature cannot do.
pub fn lacks_llvm(action: impl fmt::Display) -> Diagnostic {
    let message = format!("this Laneflow was built without the `llvm` feature, so it cannot {action}");
    let error = Diagnostic::error(Loc::UNKNOWN, message).with_kind(ErrorKind::Usage);
    error.help("build it with its default features, which need LLVM 22")
}

/// What a target reads from lane code for its own later use, such as the version of an instruction set.
pub type Needs = Box<dyn Any + Send + Sync>;

/// A module to write, and how.
#[derive(Clone, Copy)]
pub struct Emission<'a> {
    /// The module's context.
    pub cx: &'a Context,
    /// The module.
    pub module: &'a Module,
    /// Its `gpu.module`, which holds `llvm.func`s and their globals.
    pub scope: BodyId,
    /// What to write.
    pub form: Form,
    /// What [`Target::needs`](crate::Target::needs) found in the lane code.
    pub needs: &'a Needs,
    /// The caller's settings, of a type that the target defines.
    pub settings: Option<&'a (dyn Any + Send + Sync)>,
}

impl<'a> Emission<'a> {
    /// The caller's settings, if they are of this type.
    pub fn settings<T: Any>(&self) -> Option<&'a T> {
        self.settings?.downcast_ref()
    }

    /// The error for a form that the target does not write.
    pub fn no_such_form(&self, chip: &str) -> Diagnostic {
        if !self.form.is_available() {
            return lacks_llvm(format_args!("emit {}", self.form));
        }
        Diagnostic::error(Loc::UNKNOWN, format!("there is no {} for {chip}", self.form)).with_kind(ErrorKind::Usage)
    }
}
