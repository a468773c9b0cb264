//! How much debug information a compile unit asks for.

use std::str::FromStr;

use laneflow_ir::pass::PassError;

/// How much debug information LLVM is to write for a compile unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmissionKind {
    /// None.
    None,
    /// All of it.
    Full,
    /// DWARF with only lines and inlined calls. Like `Full`, it switches off the optimizer of `ptxas`.
    #[default]
    LineTablesOnly,
    /// Only the assembler's `.file` and `.loc`.
    DebugDirectivesOnly,
}

impl EmissionKind {
    const ALL: [Self; 4] = [Self::None, Self::Full, Self::LineTablesOnly, Self::DebugDirectivesOnly];

    /// The name that MLIR gives it.
    pub fn name(self) -> &'static str {
        ["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"][self as usize]
    }
}

impl FromStr for EmissionKind {
    type Err = PassError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            PassError(format!("`emission-kind` is one of {known}, not `{name}`"))
        })
    }
}
