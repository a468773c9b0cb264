//! A tile as rows and columns of owners.

use std::fmt;

use crate::report::Tile;
use crate::xegpu::Layout;

/// The most rows, and the most columns, that are drawn.
const SIDE: i64 = 32;

/// The top left of a tile's last two dimensions. A cell is an element, or the block that a subgroup is dealt at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Grid<'a> {
    shape: &'a [i64],
    layout: Layout,
    pub owner: &'static str,
    pub rows: Axis,
    pub columns: Axis,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Axis {
    pub cells: i64,
    /// How many elements a cell spans.
    pub step: i64,
}

impl<'a> Grid<'a> {
    pub fn of(tile: &'a Tile) -> Self {
        Self::in_layout(tile, tile.layout)
    }

    pub fn in_layout(tile: &'a Tile, layout: Layout) -> Self {
        let axis = |from_last: usize| {
            let Some(dim) = tile.shape.len().checked_sub(from_last) else { return Axis { cells: 1, step: 1 } };
            let dealt = layout.digit(dim).map_or(tile.shape[dim], |digit| digit.stride());
            let step = if tile.owner == "subgroup" { dealt.max(1) } else { 1 };
            Axis { cells: (tile.shape[dim] / step).min(SIDE), step }
        };
        Self { shape: &tile.shape, layout, owner: tile.owner, rows: axis(2), columns: axis(1) }
    }

    fn extent(&self) -> [i64; 2] {
        [self.rows, self.columns].map(|axis| axis.cells * axis.step)
    }

    pub fn is_whole(&self) -> bool {
        self.extent().iter().product::<i64>() == self.shape.iter().product::<i64>()
    }

    pub fn shows_elements(&self) -> bool {
        self.rows.step == 1 && self.columns.step == 1
    }

    /// The first owner of a cell, and the register of the cell's first element.
    pub fn cell(&self, row: i64, column: i64) -> (u32, usize) {
        let mut coords = vec![0; self.shape.len()];
        let last = [column * self.columns.step, row * self.rows.step];
        coords.iter_mut().rev().zip(last).for_each(|(coord, at)| *coord = at);
        (self.layout.owner(&coords, 0), self.layout.register(self.shape, &coords))
    }

    /// What the number in a cell is.
    pub fn caption(&self) -> String {
        let (first, [rows, columns]) = (if self.layout.has_copies() { "first " } else { "" }, self.extent());
        let block = format!("{}x{} block", self.rows.step, self.columns.step);
        let cell = if self.shows_elements() { "element" } else { &block };
        let part = if self.is_whole() { String::new() } else { format!(" of the first {rows}x{columns}") };
        format!("the {first}{} that holds each {cell}{part}", self.owner)
    }

    /// Draws the owners as text. A run of equal rows is drawn once, and so is a pattern that repeats.
    pub fn draw(&self, margin: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{margin}{}:", self.caption())?;
        let Axis { cells, step } = self.rows;
        let owners = |row| (0..self.columns.cells).map(|column| self.cell(row, column).0).collect::<Vec<_>>();
        let dealt = self.shape.len().checked_sub(2).filter(|&dim| self.layout.digit(dim).is_some());
        let period = dealt.map_or(cells, |dim| (self.layout.period(dim) / step).min(cells));
        let rows: Vec<_> = (0..period).map(|row| (row * step, owners(row))).collect();
        for run in rows.chunk_by(|a, b| a.1 == b.1) {
            let first = run[0].0;
            let last = run[run.len() - 1].0 + step - 1;
            let label = if first == last { format!("row {first}") } else { format!("rows {first}-{last}") };
            write!(out, "{margin}  {label:12}")?;
            run[0].1.iter().try_for_each(|owner| write!(out, "{owner:3}"))?;
            writeln!(out)?;
        }
        if period < cells { writeln!(out, "{margin}  and so on, every {} rows", period * step) } else { Ok(()) }
    }
}
