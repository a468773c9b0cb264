//! The forms of a report, one in each file.

mod dot;
mod explanation;
mod grid;
mod html;
mod svg;
mod text;

use std::collections::BTreeMap;
use std::fmt;

use super::{Conversion, Demand, Function, Report, Tile, Value};

/// A form of a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The facts beside the source lines.
    Text,
    /// The report's fields.
    Json,
    /// The def-use graph with the facts, for Graphviz.
    Dot,
    /// One page that needs no other file.
    Html,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Text, Self::Json, Self::Dot, Self::Html];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Dot => "dot",
            Self::Html => "html",
        }
    }
}

impl Report {
    /// The report in one of its forms.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => fmt::from_fn(|out| text::write(self, out)).to_string(),
            Format::Json => serde_json::to_string_pretty(self).expect("a report holds no map, so it is JSON") + "\n",
            Format::Dot => fmt::from_fn(|out| dot::write(self, out)).to_string(),
            Format::Html => fmt::from_fn(|out| html::write(self, out)).to_string(),
        }
    }
}

/// A source line with what is known there.
#[derive(Default)]
struct Row<'a> {
    text: &'a str,
    /// The values that have a fact, with their positions among the function's.
    values: Vec<(usize, &'a Value, &'a str)>,
    /// The first op that never runs.
    unreached: Option<&'a str>,
    /// The line at which lanes part, if only some run this one.
    parted: Option<u32>,
}

impl Row<'_> {
    /// What is known of the line's ops, beyond the facts of their values.
    fn note(&self) -> Option<String> {
        let never = self.unreached.filter(|_| self.values.is_empty()).map(|op| format!("`{op}` never runs"));
        never.or_else(|| Some(format!("lanes parted on line {}", self.parted?)))
    }
}

fn rows(function: &Function) -> BTreeMap<u32, Row<'_>> {
    let mut rows: BTreeMap<_, _> =
        function.lines.iter().map(|(number, text)| (*number, Row { text, ..Row::default() })).collect();
    for (position, value) in function.values.iter().enumerate() {
        if let Some(fact) = &value.fact {
            rows.entry(value.site.position.line).or_default().values.push((position, value, fact));
        }
    }
    for site in &function.unreached {
        rows.entry(site.position.line).or_default().unreached.get_or_insert(&site.op);
    }
    for op in &function.divergent {
        rows.entry(op.site.position.line).or_default().parted.get_or_insert(op.branch.position.line);
    }
    rows
}

/// Text from the source, with the characters that would steer a terminal, break a line or reorder one spelled out.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let is_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if is_layout || character.is_control() && character != '\t' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn heading(function: &Function) -> String {
    let target = function.target.as_ref().map_or_else(String::new, |chip| format!(" on {chip}"));
    format!("@{}{target}", printable(&function.name))
}

/// A sentence for each demand on a tile, and for each conversion of it.
fn conflicts(tile: &Tile) -> impl Iterator<Item = String> {
    tile.demands.iter().map(demand).chain(tile.conversions.iter().map(conversion))
}

fn demand(Demand { layout, firm, loop_depth, anchor }: &Demand) -> String {
    let verb = if *firm { "demands" } else { "prefers" };
    let depth = if *loop_depth == 0 { String::new() } else { format!(", at loop depth {loop_depth},") };
    format!("`{}` on line {}{depth} {verb} {layout}", anchor.op, anchor.position.line)
}

fn conversion(Conversion { layout, method, cost, user, .. }: &Conversion) -> String {
    format!("`{}` on line {} gets {layout} through {method}, at cost {cost}", user.op, user.position.line)
}
