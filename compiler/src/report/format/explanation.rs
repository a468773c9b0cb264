//! An explanation as a tree of text.

use std::fmt::{Display, Formatter, Result};

use super::grid::Grid;
use super::phrases::{conflicts, printable};
use crate::report::{Chain, Explanation, Step};

/// The most bytes of a source line that are quoted.
const QUOTED: usize = 100;

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (index, Chain { analysis, position, steps, tile }) in self.chains.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            let file = printable(&self.file);
            let value = printable(&steps[0].value);
            let function = printable(&steps[0].function);
            writeln!(out, "{gap}{file}:{}:{}: {analysis} of {value} in @{function}", position.line, position.column)?;
            Tree { steps, told: vec![false; steps.len()], out }.step(0, &steps[0].function, 0)?;
            if let Some(tile) = tile {
                writeln!(out, "as an attribute: {}", tile.attribute)?;
                conflicts(tile).try_for_each(|sentence| writeln!(out, "{}", printable(&sentence)))?;
                Grid::of(tile).draw("", out)?;
            }
        }
        Ok(())
    }
}

struct Tree<'a, 'b> {
    steps: &'a [Step],
    told: Vec<bool>,
    out: &'a mut Formatter<'b>,
}

impl Tree<'_, '_> {
    /// Recurses at most once for each step, and a chain has few.
    fn step(&mut self, position: usize, within: &str, indent: usize) -> Result {
        let step = &self.steps[position];
        let elsewhere = if step.function == within { String::new() } else { format!(" in @{}", step.function) };
        write!(self.out, "{:indent$}{}: {}", "", printable(&format!("{}{elsewhere}", step.value)), step.fact)?;
        if std::mem::replace(&mut self.told[position], true) {
            return writeln!(self.out, " (see above)");
        }
        if let [leaf] = step.causes.as_slice()
            && position > 0
            && leaf.from.is_empty()
            && step.omitted == 0
        {
            let line = leaf.source.as_ref().map_or_else(String::new, |(at, _)| format!(", line {}", at.line));
            return writeln!(self.out, " ({}{line})", printable(&leaf.reason));
        }
        writeln!(self.out)?;
        for cause in &step.causes {
            write!(self.out, "{:indent$}  {}", "", printable(&cause.reason))?;
            if let Some((position, text)) = &cause.source {
                let (shown, rest) = text.split_at(text.floor_char_boundary(QUOTED));
                let cut = if rest.is_empty() { "" } else { "..." };
                write!(self.out, ", line {}: {}{cut}", position.line, printable(shown))?;
            }
            writeln!(self.out)?;
            cause.from.iter().try_for_each(|&source| self.step(source, &step.function, indent + 4))?;
        }
        if step.omitted > 0 {
            writeln!(self.out, "{:indent$}    ... and {} more", "", step.omitted)?;
        }
        Ok(())
    }
}
