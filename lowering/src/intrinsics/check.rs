//! Finding the names of a table that cannot be told apart.

use rustc_hash::FxHashMap;

use super::entry::{Intrinsic, Mangling};
use super::findings::{Finding, Findings, Severity};
use super::{read, types};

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
