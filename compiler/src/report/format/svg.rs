//! Grids as SVG, coloured by owner. Each is defined once, however many tiles look like it.

use std::fmt::{Formatter, Result};

use rustc_hash::FxHashMap;

use super::grid::Grid;

/// The side of a cell, and the width of the margin that numbers the rows and columns, in pixels.
const CELL: i64 = 28;

#[derive(Default)]
pub(super) struct Drawings<'a> {
    grids: Vec<Grid<'a>>,
    numbers: FxHashMap<Grid<'a>, usize>,
}

impl<'a> Drawings<'a> {
    /// Writes a figure that refers to the grid's definition.
    pub fn show(&mut self, grid: Grid<'a>, out: &mut Formatter<'_>) -> Result {
        let number = *self.numbers.entry(grid).or_insert_with(|| {
            self.grids.push(grid);
            self.grids.len() - 1
        });
        let [width, height] = [grid.columns, grid.rows].map(|axis| (axis.cells + 1) * CELL);
        write!(out, "<figure><svg role=\"img\" width=\"{width}\" viewBox=\"-{CELL} -{CELL} {width} {height}\">")?;
        let register = if grid.shows_elements() { ", above its register" } else { "" };
        writeln!(out, "<use href=\"#g{number}\"/></svg><figcaption>{}{register}</figcaption></figure>", grid.caption())
    }

    pub fn define(&self, out: &mut Formatter<'_>) -> Result {
        writeln!(out, "<svg width=\"0\" height=\"0\"><defs>")?;
        self.grids.iter().enumerate().try_for_each(|(number, grid)| define(number, grid, out))?;
        writeln!(out, "</defs></svg>")
    }
}

/// The golden angle keeps neighbours' hues apart. It brings owners 8 apart close again, so those differ in lightness.
fn colour(owner: u32) -> String {
    format!("hsl({} 70% {}%)", owner * 137 % 360, [80, 90, 72, 85][owner as usize / 8 % 4])
}

fn define(number: usize, grid: &Grid<'_>, out: &mut Formatter<'_>) -> Result {
    let (Grid { rows, columns, .. }, side, middle) = (grid, CELL - 1, CELL / 2);
    writeln!(out, "<g id=\"g{number}\" class=\"grid\">")?;
    for column in 0..columns.cells {
        write!(out, "<text class=\"axis\" x=\"{}\" y=\"-5\">{}</text>", column * CELL + middle, column * columns.step)?;
    }
    for row in 0..rows.cells {
        writeln!(out, "<text class=\"axis\" x=\"-{middle}\" y=\"{}\">{}</text>", row * CELL + 17, row * rows.step)?;
        for column in 0..columns.cells {
            let (owner, register) = grid.cell(row, column);
            write!(out, "<g transform=\"translate({} {})\">", column * CELL, row * CELL)?;
            write!(out, "<rect width=\"{side}\" height=\"{side}\" fill=\"{}\"/>", colour(owner))?;
            if grid.shows_elements() {
                write!(out, "<text x=\"{middle}\" y=\"13\">{owner}</text>")?;
                writeln!(out, "<text class=\"register\" x=\"{middle}\" y=\"24\">r{register}</text></g>")?;
            } else {
                writeln!(out, "<text x=\"{middle}\" y=\"18\">{owner}</text></g>")?;
            }
        }
    }
    writeln!(out, "</g>")
}
