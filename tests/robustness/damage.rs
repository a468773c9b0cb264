//! Kernels with one number changed, or cut off. `examples/damage.rs` includes this file by its path.

use std::fmt;
use std::ops::Range;

use crate::survive;

const NUMBERS: [&str; 4] = ["0", "3", "17", "4294967296"];

/// Some bytes of a text, and what takes their place.
pub struct Damage<'a> {
    text: &'a str,
    bytes: Range<usize>,
    patch: &'static str,
}

/// Each run of digits changed to each of a few numbers.
pub fn numbers(text: &str) -> impl Iterator<Item = Damage<'_>> {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let runs = runs.scan(0, |end, run| Some(std::mem::replace(end, *end + run.len())..*end));
    let digits = runs.filter(|run| text.as_bytes()[run.start].is_ascii_digit());
    let all = digits.flat_map(move |bytes| NUMBERS.map(|patch| Damage { text, bytes: bytes.clone(), patch }));
    all.filter(|damage| text[damage.bytes.clone()] != *damage.patch)
}

/// The text cut off before each character.
pub fn cuts(text: &str) -> impl Iterator<Item = Damage<'_>> {
    text.char_indices().map(|(at, _)| Damage { text, bytes: at..text.len(), patch: "" })
}

impl Damage<'_> {
    /// Compiles and checks the damaged kernel, and says if it compiles.
    ///
    /// # Panics
    /// Unless each step gives a result or a located error, or if compiling changes what the kernel computes.
    pub fn survive(&self) -> bool {
        let text = [&self.text[..self.bytes.start], self.patch, &self.text[self.bytes.end..]].concat();
        if !survive::reading(&text) {
            return false;
        }
        survive::checking(&text);
        survive::compiling(&text) > 0
    }
}

impl fmt::Display for Damage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = &self.text[..self.bytes.start];
        let line = before.split('\n').count();
        let column = before.rsplit('\n').next().unwrap_or("").len() + 1;
        match self.patch {
            "" => write!(f, "{line}:{column}: cut off"),
            patch => write!(f, "{line}:{column}: {} changed to {patch}", &self.text[self.bytes.clone()]),
        }
    }
}
