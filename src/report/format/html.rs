//! One page with no script. A tile's name links to its panel, which the style sheet shows while it is the target.

use std::fmt::{Formatter, Result};

use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::{conversion, demand, heading, printable, rows};
use crate::report::{Function, Report, Tile, Value};
use crate::xegpu::Layout;

/// The side of an element's square, in pixels.
const CELL: i64 = 28;
/// The golden angle keeps the hues of neighbouring owners apart.
const HUE_STEP: u32 = 137;

/// The number of each grid drawn so far. Tiles of one shape and layout share a drawing.
type Drawn<'a> = FxHashMap<(&'a [i64], Layout), usize>;

fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

pub(super) fn write(report: &Report, out: &mut Formatter<'_>) -> Result {
    let title = escaped(&format!("{} of {}", report.analysis, report.file));
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>")?;
    writeln!(out, "<style>\n{}</style>\n<main>\n<h1>{title}</h1>", include_str!("page.css"))?;
    report.functions.iter().enumerate().try_for_each(|(id, function)| write_source(id, function, out))?;
    writeln!(out, "</main>\n<aside>")?;
    let mut drawn = Drawn::default();
    for (id, function) in report.functions.iter().enumerate() {
        for (position, value) in function.values.iter().enumerate() {
            let Some(tile) = &value.tile else { continue };
            writeln!(out, "<section id=\"v{id}-{position}\">")?;
            write_panel(id, function, value, tile, out)?;
            write_grid(tile, &mut drawn, out)?;
            writeln!(out, "</section>")?;
        }
    }
    writeln!(out, "</aside>\n</html>")
}

fn write_source(id: usize, function: &Function, out: &mut Formatter<'_>) -> Result {
    writeln!(out, "<h2>{}</h2>\n<table>", escaped(&heading(function)))?;
    for (number, row) in rows(function) {
        let class = if row.unreached.is_some() { " class=\"never\" title=\"never runs\"" } else { "" };
        write!(out, "<tr{class}><th>{number}<td><code>{}</code><td>", escaped(row.text))?;
        for (position, value, fact) in row.values {
            let (name, fact) = (escaped(&value.name), escaped(fact));
            match &value.tile {
                None => write!(out, "<div><b>{name}</b>: {fact}</div>")?,
                Some(tile) => {
                    let mark = if tile.conversions.is_empty() { "" } else { " <mark>conflict</mark>" };
                    write!(out, "<div><a href=\"#v{id}-{position}\">{name}</a>: {fact}{mark}</div>")?;
                }
            }
        }
        writeln!(out)?;
    }
    writeln!(out, "</table>")
}

fn write_panel(id: usize, function: &Function, value: &Value, tile: &Tile, out: &mut Formatter<'_>) -> Result {
    writeln!(out, "<h2>{} : {}</h2>", escaped(&value.name), escaped(&value.ty))?;
    writeln!(out, "<p><code>{}</code><br>{} elements to a {}", escaped(&tile.attribute), tile.registers, tile.owner)?;
    write!(out, "<h3>Why</h3>\n<p>{} on line {}", escaped(&tile.reason), tile.decided_by.position.line)?;
    if let Some(leader) = tile.led_by {
        write!(out, ", by way of <a href=\"#v{id}-{leader}\">{}</a>", escaped(&function.values[leader].name))?;
    }
    write_list("Demands", tile.demands.iter().map(demand), out)?;
    write_list("Conversions", tile.conversions.iter().map(conversion), out)
}

fn write_list(title: &str, mut items: impl ExactSizeIterator<Item = String>, out: &mut Formatter<'_>) -> Result {
    if items.len() == 0 {
        return Ok(());
    }
    writeln!(out, "\n<h3>{title}</h3>\n<ul>")?;
    items.try_for_each(|item| writeln!(out, "<li>{}", escaped(&item)))?;
    writeln!(out, "</ul>")
}

fn write_grid<'a>(tile: &'a Tile, drawn: &mut Drawn<'a>, out: &mut Formatter<'_>) -> Result {
    let (grid, next) = (Grid::of(tile), drawn.len());
    let number = *drawn.entry((&tile.shape, tile.layout)).or_insert(next);
    let (width, height) = (grid.columns * CELL, grid.rows * CELL);
    writeln!(out, "\n<h3>Elements</h3>\n<p>{}, above its register", grid.caption())?;
    write!(out, "<p><svg width=\"{width}\" viewBox=\"0 0 {width} {height}\">")?;
    if number != next {
        return writeln!(out, "<use href=\"#g{number}\"/></svg>");
    }
    writeln!(out, "<g id=\"g{number}\" text-anchor=\"middle\" font-size=\"12\">")?;
    for (row, column) in (0..grid.rows).flat_map(|row| (0..grid.columns).map(move |column| (row, column))) {
        let ((owner, register), side, middle) = (grid.cell(row, column), CELL - 1, CELL / 2);
        write!(out, "<g transform=\"translate({} {})\">", column * CELL, row * CELL)?;
        write!(out, "<rect width=\"{side}\" height=\"{side}\" fill=\"hsl({} 70% 80%)\"/>", owner * HUE_STEP % 360)?;
        write!(out, "<text x=\"{middle}\" y=\"13\">{owner}</text>")?;
        writeln!(out, "<text x=\"{middle}\" y=\"24\" font-size=\"9\">r{register}</text></g>")?;
    }
    writeln!(out, "</g></svg>")
}
