//! Where an op came from.

use crate::{Attr, AttrKind, Context, Name, Pos};

/// The origin of an op or a block argument. Rewrites pass it on to what they create.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    /// Where it stands in the MLIR text. Diagnostics point here.
    pub pos: Option<Pos>,
    /// The [`Location`] that the text gave it with `loc(...)`. Debug information names this.
    pub stated: Option<Attr>,
}

impl Loc {
    /// No origin.
    pub const UNKNOWN: Loc = Loc { pos: None, stated: None };

    /// The origin of an op's copy that is inlined in place of a call.
    pub fn inlined_at(self, cx: &Context, call: Loc) -> Loc {
        let site = Location::CallSite { callee: cx.location_of(self), caller: cx.location_of(call) };
        Loc { stated: Some(cx.location_attr(site)), ..self }
    }
}

impl From<Pos> for Loc {
    fn from(pos: Pos) -> Self {
        Self { pos: Some(pos), stated: None }
    }
}

/// MLIR's location attributes. Every [`Attr`] within, but metadata, is a location too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// `unknown`
    Unknown,
    /// `"file":line:column`
    File {
        /// The path.
        file: Name,
        /// The line, from 1.
        line: u32,
        /// The column, from 1; 0 is the whole line.
        column: u32,
        /// The line and column where a range ends.
        end: Option<(u32, u32)>,
    },
    /// `"name"(child)`
    Named(Name, Option<Attr>),
    /// `callsite(callee at caller)`
    CallSite {
        /// The place in the inlined function.
        callee: Attr,
        /// The call.
        caller: Attr,
    },
    /// `fused<metadata>[parts]`
    Fused {
        /// The origins.
        parts: Box<[Attr]>,
        /// Anything, such as a debug scope.
        metadata: Option<Attr>,
    },
}

impl Location {
    /// The locations and the metadata directly within.
    pub(crate) fn children(&self) -> impl Iterator<Item = Attr> {
        let (few, many): ([Option<Attr>; 2], &[Attr]) = match self {
            Self::Unknown | Self::File { .. } => ([None, None], &[]),
            Self::Named(_, child) => ([*child, None], &[]),
            Self::CallSite { callee, caller } => ([Some(*callee), Some(*caller)], &[]),
            Self::Fused { parts, metadata } => ([*metadata, None], parts),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }
}

impl Context {
    /// Interns a location.
    pub fn location_attr(&self, location: Location) -> Attr {
        self.attr(AttrKind::Location(location))
    }

    /// The location that an attribute is.
    pub fn as_location(&self, attr: Attr) -> Option<&Location> {
        match &self[attr] {
            AttrKind::Location(location) => Some(location),
            _ => None,
        }
    }

    /// The stated location, or else the place in the MLIR text.
    pub fn location_of(&self, loc: Loc) -> Attr {
        loc.stated.unwrap_or_else(|| {
            let in_text = loc.pos.and_then(|pos| {
                let source = self.source_at(pos)?;
                let (line, column) = source.line_column(pos);
                Some(Location::File { file: self.name(source.name()), line, column, end: None })
            });
            self.location_attr(in_text.unwrap_or(Location::Unknown))
        })
    }

    /// The first file, line and column within a location; for a call site, the callee's.
    pub fn file_position(&self, location: Attr) -> Option<(Name, u32, u32)> {
        let mut pending = vec![location];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(next) = pending.pop() {
            match self.as_location(next).filter(|_| seen.insert(next)) {
                Some(Location::File { file, line, column, .. }) => return Some((*file, *line, *column)),
                Some(Location::Named(_, child)) => pending.extend(child),
                Some(Location::CallSite { callee, caller }) => pending.extend([caller, callee]),
                Some(Location::Fused { parts, .. }) => pending.extend(parts.iter().rev()),
                Some(Location::Unknown) | None => {}
            }
        }
        None
    }
}
