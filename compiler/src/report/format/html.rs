//! One page with no script. A tile's name links to its panel, which the style sheet shows while it is the target.

use std::fmt::{Formatter, Result};

use super::grid::Grid;
use super::phrases::{conversion, demand, heading, lines, printable};
use super::svg::Drawings;
use crate::report::{Function, Report, Site, Tile, Value};

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">"#;

struct Page<'a, 'b, 'f> {
    /// The tile that is shown until one is chosen.
    opening: Option<&'a Value>,
    drawings: Drawings<'a>,
    out: &'b mut Formatter<'f>,
}

fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

/// One of our sentences, with what it has between backticks as code.
fn prose(sentence: &str) -> String {
    let part = |(index, part)| if index % 2 == 0 { escaped(part) } else { format!("<code>{}</code>", escaped(part)) };
    sentence.split('`').enumerate().map(part).collect()
}

pub(super) fn write(report: &Report, out: &mut Formatter<'_>) -> Result {
    let title = escaped(&format!("{} of {}", report.analysis, report.file));
    writeln!(out, "{HEAD}\n<title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>", include_str!("page.css"))?;
    let tiles = report.functions.iter().flat_map(|function| &function.values).filter(|value| value.tile.is_some());
    let opening = tiles.min_by_key(|value| value.tile.as_ref().is_some_and(|tile| tile.conversions.is_empty()));
    let mut page = Page { opening, drawings: Drawings::default(), out };
    report.functions.iter().enumerate().try_for_each(|(id, function)| page.function(id, function))?;
    page.drawings.define(page.out)?;
    writeln!(page.out, "</html>")
}

impl<'a> Page<'a, '_, '_> {
    fn function(&mut self, id: usize, function: &'a Function) -> Result {
        writeln!(self.out, "<h2>{}</h2>\n<table>", escaped(&heading(function)))?;
        for (number, row) in lines(function) {
            let class = if row.unreached.is_some() { " class=\"never\"" } else { "" };
            write!(self.out, "<tr{class}><th>{number}<td><pre>{}</pre><td>", escaped(row.text))?;
            for &(position, value, fact) in &row.values {
                let name = escaped(&value.name);
                let fact = escaped(fact);
                let Some(tile) = &value.tile else {
                    write!(self.out, "<div><b>{name}</b>: {fact}</div>")?;
                    continue;
                };
                let mark = if tile.conversions.is_empty() { "" } else { " <mark>conflict</mark>" };
                write!(self.out, "<div><a href=\"#v{id}-{position}\">{name}</a>: {fact}{mark}")?;
                let class = if self.opening.is_some_and(|first| std::ptr::eq(first, value)) { "opening" } else { "" };
                writeln!(self.out, "\n<section id=\"v{id}-{position}\" class=\"{class}\">")?;
                self.panel(id, function, value, tile)?;
                write!(self.out, "</section></div>")?;
            }
            row.note().into_iter().try_for_each(|note| write!(self.out, "<em>{}</em>", prose(&note)))?;
            writeln!(self.out)?;
        }
        writeln!(self.out, "</table>")
    }

    fn panel(&mut self, id: usize, function: &Function, value: &Value, tile: &'a Tile) -> Result {
        let quote = |site: &Site| escaped(function.line(site.position.line).unwrap_or_default().trim());
        let out = &mut *self.out;
        let ty = escaped(value.ty.as_deref().unwrap_or_default());
        writeln!(out, "<h2>{} <small>{ty}</small></h2>", escaped(&value.name))?;
        writeln!(out, "<p><code>{}</code>", escaped(&tile.attribute))?;
        write!(
            out,
            "<p>{} elements to a {}; {} on line {}",
            tile.registers,
            tile.owner,
            prose(&tile.reason),
            tile.decided_by.position.line
        )?;
        if let Some(leader) = tile.led_by {
            write!(out, ", by way of <a href=\"#v{id}-{leader}\">{}</a>", escaped(&function.values[leader].name))?;
        }
        writeln!(out, "<blockquote>{}</blockquote>", quote(&tile.decided_by))?;
        self.drawings.show(Grid::of(tile), out)?;
        if !tile.demands.is_empty() {
            writeln!(out, "<h3>Demands</h3>\n<ul>")?;
            tile.demands.iter().try_for_each(|each| writeln!(out, "<li>{}", prose(&demand(each))))?;
            writeln!(out, "</ul>")?;
        }
        for each in &tile.conversions {
            writeln!(out, "<h3>Conversion <mark>cost {}</mark></h3>\n<p>{}", each.cost, prose(&conversion(each)))?;
            writeln!(out, "<blockquote>{}</blockquote>", quote(&each.user))?;
            self.drawings.show(Grid::in_layout(tile, each.to), out)?;
        }
        Ok(())
    }
}
