//! `--verify-diagnostics`: comparing what was reported with the `expected-error {{...}}` comments of the input.

use std::ops::Range;

use laneflow::ir::{Diagnostic, Loc, Source};
use regex_lite::Regex;

const COMMENT: &str = r"expected-(error|note|warning|remark)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}";

struct Expectation<'a> {
    comment: Loc,
    severity: &'a str,
    /// The line that the diagnostic points at; `None` if it points nowhere.
    line: Option<i64>,
    text: &'a str,
    pattern: Regex,
}

/// Every way in which `reported` differs from what the comments in this part of the source expect.
///
/// An error must be expected, unless `only_expected`; a note need not be.
pub fn check(
    source: &Source,
    part: Range<usize>,
    reported: Option<Diagnostic>,
    only_expected: bool,
) -> Vec<Diagnostic> {
    let mut unmet = match expectations(source, part) {
        Ok(expectations) => expectations,
        Err(malformed) => return vec![malformed],
    };
    let mut meets = |severity: &str, loc: Loc, message: &str| {
        let line = loc.pos.map(|pos| i64::from(source.line_column(pos).0));
        unmet.extract_if(.., |e| e.severity == severity && e.line == line && e.pattern.is_match(message)).count() > 0
    };
    let mut problems = Vec::new();
    if let Some(error) = reported {
        if !meets("error", error.loc(), error.message()) && !only_expected {
            problems.push(Diagnostic::error(error.loc(), format!("unexpected error: {}", error.message())));
        }
        for (loc, note) in error.notes() {
            meets("note", *loc, note);
        }
    }
    let missing = |e: &Expectation<'_>| {
        Diagnostic::error(e.comment, format!("expected {} \"{}\" was not produced", e.severity, e.text))
    };
    problems.extend(unmet.iter().map(missing));
    problems
}

fn expectations(source: &Source, part: Range<usize>) -> Result<Vec<Expectation<'_>>, Diagnostic> {
    let comment = Regex::new(COMMENT).expect("the pattern is valid");
    let found = comment.captures_iter(&source.text()[part.clone()]).map(|found| {
        let pos = source.pos(part.start + found.get(0).map_or(0, |whole| whole.start()));
        (pos, i64::from(source.line_column(pos).0), found)
    });
    let found: Vec<_> = found.collect();
    // `@above` and `@below` pass over the lines of other expectations.
    let next_plain_line = |mut line: i64, step: i64| {
        while found.binary_search_by_key(&line, |(_, line, _)| *line).is_ok() {
            line += step;
        }
        line
    };
    let read = found.iter().map(|&(pos, own_line, ref groups)| {
        let group = |index| groups.get(index).map_or("", |group| group.as_str());
        let line = match group(3) {
            "unknown" => None,
            "above" => Some(next_plain_line(own_line, -1)),
            "below" => Some(next_plain_line(own_line, 1)),
            "" => Some(own_line),
            offset => Some(offset.parse().map_or(i64::MAX, |offset| own_line.saturating_add(offset))),
        };
        let text = group(4);
        let pattern = if group(2).is_empty() { regex_lite::escape(text) } else { with_regex_blocks(text) };
        let pattern =
            Regex::new(&pattern).map_err(|error| Diagnostic::error(pos, format!("invalid regex: {error}")))?;
        Ok(Expectation { comment: pos.into(), severity: group(1), line, text, pattern })
    });
    read.collect()
}

/// The regex for a text that is literal outside its `{{...}}` blocks.
fn with_regex_blocks(mut text: &str) -> String {
    let mut pattern = String::new();
    while let Some((literal, rest)) = text.split_once("{{")
        && let Some((block, rest)) = rest.split_once("}}")
    {
        pattern += &format!("{}(?:{block})", regex_lite::escape(literal));
        text = rest;
    }
    pattern + &regex_lite::escape(text)
}
