//! The kernels that PTX declares.

use laneflow_lowering::driver::Entry;
use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;

/// Each `.entry` of the text, by name. Of two with one name, the first counts.
pub(super) fn read(ptx: &str) -> FxHashMap<String, Entry> {
    let pattern = |text| Regex::new(text).expect("a valid pattern");
    let skipped = pattern(r#"//[^\n]*|(?s:/\*.*?\*/)|"[^"\n]*""#);
    let code = skipped.replace_all(ptx, |found: &Captures<'_>| " ".repeat(found[0].len()));
    let number = pattern(r"\.[bsuf](8|16|32|64|128)\b[^\[]*(?:\[\s*(\d+)\s*\])?");
    let size = |declaration| {
        let parts = number.captures(declaration)?;
        let count = parts.get(2).map_or(Ok(1), |count| count.as_str().parse::<usize>()).ok()?;
        count.checked_mul(parts[1].parse::<usize>().ok()? / 8)
    };
    let mut entries = FxHashMap::default();
    for entry in pattern(r"\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?").captures_iter(&code) {
        let name = entry.get(1).expect("the name is not optional");
        let list = entry.get(2).map_or("", |list| list.as_str().trim());
        let sizes = list.split_terminator(',').map(size).collect();
        entries.entry(name.as_str().to_owned()).or_insert(Entry { offset: name.start(), sizes });
    }
    entries
}
