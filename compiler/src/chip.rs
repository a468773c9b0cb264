//! Handles on a target, and on a form of artifact.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::ir::{BodyId, Context, Module, Result};
use crate::lowering::{self, Form, LlvmOptions, Target};

/// A GPU. Get a stock one by parsing its name or from [`Chip::all`]. Two chips are equal if their names are.
#[derive(Clone, Copy)]
pub struct Chip(&'static dyn Target);

impl Chip {
    /// The chip that a target describes.
    pub const fn new(target: &'static dyn Target) -> Self {
        Self(target)
    }

    /// Everything that the compiler asks of it.
    pub fn target(self) -> &'static dyn Target {
        self.0
    }

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// The lanes of a subgroup.
    pub fn lanes(self) -> u32 {
        self.0.lanes()
    }

    /// Makes this chip the only target of the `gpu.module` `scope`.
    pub fn attach(self, cx: &Context, module: &mut Module, scope: BodyId) {
        lowering::attach(cx, module, scope, self.0);
    }

    /// See [`lowering::select_instructions`].
    pub fn lower_to_vendor_ops(self, cx: &Context, module: &mut Module, scope: BodyId) -> Result<()> {
        lowering::select_instructions(cx, module, scope, self.0)
    }

    /// See [`lowering::convert_to_llvm`].
    pub fn lower_to_llvm(self, cx: &Context, module: &mut Module, scope: BodyId, options: LlvmOptions) -> Result<()> {
        lowering::convert_to_llvm(cx, module, scope, self.0, options)
    }
}

impl PartialEq for Chip {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Chip {}

impl Hash for Chip {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Chip").field(&self.name()).finish()
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The form of an artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Emit(pub Form);

#[expect(non_upper_case_globals, reason = "they read as the cases of an open enumeration")]
impl Emit {
    /// Lane code with the chip's own ops, as MLIR text.
    pub const Mlir: Self = Self(Form::MLIR);
    /// LLVM IR, as text. Needs the `llvm` feature.
    pub const Llvm: Self = Self(Form::LLVM);
    /// A SPIR-V binary.
    pub const Spirv: Self = Self(Form::SPIRV);

    /// The name that `--emit` takes.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// The form that a chip's driver takes.
    pub fn default_for(chip: Chip) -> Self {
        chip.target().forms().first().map_or(Self::Mlir, |&form| Self(form))
    }

    /// Whether there is such a form for a chip.
    pub fn suits(self, chip: Chip) -> bool {
        self == Self::Mlir || chip.target().forms().contains(&self.0)
    }

    /// Whether this build of Laneflow can write the form.
    pub fn is_available(self) -> bool {
        self.0.is_available()
    }
}

impl fmt::Display for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
