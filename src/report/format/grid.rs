//! A tile as rows and columns of owners.

use std::fmt;

use crate::report::Tile;

/// The most rows, and the most columns, that are drawn.
const SIDE: i64 = 32;

/// The top left of a tile's last two dimensions.
pub(super) struct Grid<'a> {
    tile: &'a Tile,
    pub rows: i64,
    pub columns: i64,
}

impl<'a> Grid<'a> {
    pub fn of(tile: &'a Tile) -> Self {
        let mut sizes = tile.shape.iter().rev().map(|&size| size.min(SIDE));
        let (columns, rows) = (sizes.next().unwrap_or(1), sizes.next().unwrap_or(1));
        Self { tile, rows, columns }
    }

    pub fn is_whole(&self) -> bool {
        self.rows * self.columns == self.tile.shape.iter().product::<i64>()
    }

    /// The first owner of an element, and its register.
    pub fn cell(&self, row: i64, column: i64) -> (u32, usize) {
        let mut coords = vec![0; self.tile.shape.len()];
        coords.iter_mut().rev().zip([column, row]).for_each(|(coord, at)| *coord = at);
        (self.tile.layout.owner(&coords, 0), self.tile.layout.register(&self.tile.shape, &coords))
    }

    /// What the number in a cell is.
    pub fn caption(&self) -> String {
        let first = if self.tile.layout.has_copies() { "first " } else { "" };
        let part =
            if self.is_whole() { String::new() } else { format!(" of the first {}x{}", self.rows, self.columns) };
        format!("the {first}{} that holds each element{part}", self.tile.owner)
    }

    /// Draws the owners as text. A run of equal rows is drawn once, and so is a pattern that repeats.
    pub fn draw(&self, margin: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{margin}{}:", self.caption())?;
        let owners = |row| (0..self.columns).map(|column| self.cell(row, column).0).collect::<Vec<_>>();
        let digit = self.tile.shape.len().checked_sub(2).and_then(|dim| self.tile.layout.digit(dim));
        let period = digit.map_or(self.rows, |digit| digit.period().min(self.rows));
        let rows: Vec<_> = (0..period).map(|row| (row, owners(row))).collect();
        for run in rows.chunk_by(|a, b| a.1 == b.1) {
            let (first, last) = (run[0].0, run[run.len() - 1].0);
            let label = if first == last { format!("row {first}") } else { format!("rows {first}-{last}") };
            write!(out, "{margin}  {label:10}")?;
            run[0].1.iter().try_for_each(|owner| write!(out, "{owner:3}"))?;
            writeln!(out)?;
        }
        if period < self.rows { writeln!(out, "{margin}  and so on, every {period} rows") } else { Ok(()) }
    }
}
