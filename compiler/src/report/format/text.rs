//! The facts beside the source lines.

use std::collections::hash_map::Entry;
use std::fmt::{Formatter, Result};

use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::phrases::{Line, conflicts, heading, lines, printable};
use crate::report::{Report, Tile, Value};

/// Lines longer than this do not push the facts of the others to the right.
const ALIGNED: usize = 72;
const MARGIN: &str = "      :     ";

/// The value that each grid was drawn for.
type Drawn<'a> = FxHashMap<Grid<'a>, &'a Value>;

pub(super) fn write(report: &Report, out: &mut Formatter<'_>) -> Result {
    for function in &report.functions {
        let file = printable(&report.file);
        let line = function.position.line;
        writeln!(out, "{file}:{line}: {} of {}", report.analysis, heading(function))?;
        let rows = lines(function);
        let mut drawn = Drawn::default();
        let widths = rows.values().map(|row| row.text.chars().count());
        let width = widths.filter(|&width| width <= ALIGNED).max().unwrap_or(0);
        for (number, row) in &rows {
            match (printable(row.text), remark(row)) {
                (text, None) => writeln!(out, "{number:5} | {text}")?,
                (text, Some(remark)) => writeln!(out, "{number:5} | {text:width$}  // {}", printable(&remark))?,
            }
            for &(_, value, fact) in &row.values {
                value.tile.iter().try_for_each(|tile| write_tile(value, fact, tile, &mut drawn, out))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn remark(row: &Line<'_>) -> Option<String> {
    let short = row.values.iter().filter(|(_, value, _)| value.tile.is_none());
    let facts: Vec<_> = short.map(|(_, value, fact)| format!("{}: {fact}", value.name)).chain(row.note()).collect();
    (!facts.is_empty()).then(|| facts.join("; "))
}

fn write_tile<'a>(
    value: &'a Value,
    fact: &str,
    tile: &'a Tile,
    drawn: &mut Drawn<'a>,
    out: &mut Formatter<'_>,
) -> Result {
    writeln!(out, "{MARGIN}{}: {fact}; {} to a {}", printable(&value.name), tile.registers, tile.owner)?;
    writeln!(out, "{MARGIN}  {} on line {}", printable(&tile.reason), tile.decided_by.position.line)?;
    // A lone demand that is met has just been told.
    if !tile.conversions.is_empty() || tile.demands.iter().any(|demand| demand.layout != fact) {
        conflicts(tile).try_for_each(|sentence| writeln!(out, "{MARGIN}  {}", printable(&sentence)))?;
    }
    let grid = Grid::of(tile);
    match drawn.entry(grid) {
        Entry::Vacant(slot) if grid.is_whole() => {
            slot.insert(value);
            grid.draw(&format!("{MARGIN}  "), out)
        }
        Entry::Vacant(_) => Ok(()),
        Entry::Occupied(like) => {
            writeln!(
                out,
                "{MARGIN}  drawn as {} on line {}",
                printable(&like.get().name),
                like.get().site.position.line
            )
        }
    }
}
