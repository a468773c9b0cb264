//! Finding the names of a table that cannot be told apart.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::entry::{Intrinsic, Mangling};
use super::{read, types};

/// Whether a finding stops a table from being registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Note,
}

/// One remark on a table. It displays as `LINE: error: ...`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The line of the table, counted from 1.
    pub line: usize,
    /// How much it matters.
    pub severity: Severity,
    /// What was found.
    pub message: String,
}

/// All remarks on a table, by line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Findings(Vec<Finding>);

impl Findings {
    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}: {}",
            self.line,
            if self.severity == Severity::Error { "error" } else { "note" },
            self.message
        )
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|finding| writeln!(f, "{finding}"))
    }
}

impl std::error::Error for Findings {}

/// Reads a table, and checks its names against each other and against those already known.
pub(super) fn table<'a>(text: &str, known: impl Iterator<Item = &'a Intrinsic>) -> (Vec<Intrinsic>, Findings) {
    let (entries, mut findings) = read::table(text);
    let mut report = |line, message| findings.push(Finding { line, severity: Severity::Error, message });
    let mut all: FxHashMap<_, _> = known.map(|one| (one.name(), (None, one.mangling()))).collect();
    for (line, one) in &entries {
        if all.insert(one.name(), (Some(*line), one.mangling())).is_some() {
            report(*line, format!("`{}` is already an intrinsic", one.name()));
        }
    }
    for (name, &(line, _)) in &all {
        for (stem, suffix) in name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..])) {
            if let Some(&(stem_line, Mangling::Suffixes)) = all.get(stem)
                && let Some(line) = line.max(stem_line)
                && types::could_be_mangled(suffix)
            {
                report(
                    line,
                    format!("`{name}` could be an overload of `{stem}`, since `{suffix}` could be a mangled type"),
                );
            }
        }
    }
    findings.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
    (entries.into_iter().map(|(_, one)| one).collect(), Findings(findings))
}
