//! The text that modules were read from.

use std::num::NonZeroU32;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::{Context, Diagnostic, Loc, Result};

/// A byte in one of a [`Context`]'s sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos(NonZeroU32);

/// One file's name and text.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Sources share one space of positions; this one's start here.
    base: NonZeroU32,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// The name that diagnostics show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The position of the byte at `offset`.
    #[inline]
    pub fn pos(&self, offset: usize) -> Pos {
        Pos(self.base.saturating_add(offset as u32))
    }

    /// The inverse of [`Self::pos`].
    pub fn offset(&self, pos: Pos) -> usize {
        (pos.0.get() - self.base.get()) as usize
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_newlines()).collect())
    }

    /// The line and byte column of a position, both from 1.
    pub fn line_column(&self, pos: Pos) -> (u32, u32) {
        let starts = self.line_starts();
        let offset = self.offset(pos);
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, (offset - starts[line - 1]) as u32 + 1)
    }

    /// The text of a line, counted from 1, without its end.
    pub fn line(&self, line: u32) -> &str {
        let start = self.line_starts().get((line as usize).wrapping_sub(1));
        start.and_then(|&start| self.text[start..].lines().next()).unwrap_or("")
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    list: boxcar::Vec<Source>,
    positions_used: Mutex<u32>,
}

impl Context {
    /// Keeps a file's text for parsing and for diagnostics. A leading byte-order mark is dropped.
    pub fn add_source(&self, name: impl Into<String>, text: impl Into<String>) -> Result<&Source> {
        let name = name.into();
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let mut used = self.sources.positions_used.lock().unwrap_or_else(PoisonError::into_inner);
        let base = NonZeroU32::MIN.saturating_add(*used);
        *used = u32::try_from(*used as usize + text.len() + 1).map_err(|_| {
            Diagnostic::error(Loc::UNKNOWN, format!("`{name}` takes the sources of one context past 4 GiB"))
        })?;
        let index = self.sources.list.push(Source { name, text, base, line_starts: OnceLock::new() });
        Ok(&self.sources.list[index])
    }

    /// The source that holds a position.
    pub fn source_at(&self, pos: Pos) -> Option<&Source> {
        let mut sources = self.sources.list.iter().map(|(_, source)| source);
        sources.find(|source| source.base <= pos.0 && source.offset(pos) <= source.text.len())
    }

    /// The name, with its `%`, that starts at a position.
    pub fn value_name_at(&self, pos: Pos) -> Option<&str> {
        let source = self.source_at(pos)?;
        let rest = source.text.get(source.offset(pos)..).filter(|rest| rest.starts_with('%'))?;
        Some(&rest[..1 + rest[1..].bytes().take_while(|&byte| crate::text::is_suffix_byte(byte)).count()])
    }
}
