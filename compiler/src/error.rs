//! Why a compile, a run or an analysis failed, in a form that outlives its context.

use std::fmt;

use crate::ir::{Context, Diagnostic, ErrorKind, Loc};

/// Why a compile, a run or an analysis failed. It displays as the command line shows it, with the lines of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    kind: ErrorKind,
    cause: Message,
    notes: Vec<Message>,
    help: Option<String>,
    rendered: String,
}

/// A statement about a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// What is stated.
    pub text: String,
    /// The line and the byte column in the source, both from 1; `None` if the source is not at fault.
    pub position: Option<(u32, u32)>,
}

impl Error {
    /// A diagnostic, with all that it needs of its context.
    pub fn new(cx: &Context, diagnostic: &Diagnostic) -> Self {
        let message = |loc: Loc, text: &str| Message {
            text: text.to_owned(),
            position: loc.pos.and_then(|pos| Some(cx.source_at(pos)?.line_column(pos))),
        };
        Self(Box::new(Parts {
            kind: diagnostic.kind(),
            cause: message(diagnostic.loc(), diagnostic.message()),
            notes: diagnostic.notes().iter().map(|(loc, note)| message(*loc, note)).collect(),
            help: diagnostic.advice().map(str::to_owned),
            rendered: diagnostic.render(cx),
        }))
    }

    /// What sort of fault it is, and so who can mend it.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, and where.
    pub fn cause(&self) -> &Message {
        &self.0.cause
    }

    /// The other places that bear on it.
    pub fn notes(&self) -> &[Message] {
        &self.0.notes
    }

    /// What to do.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.rendered.trim_end())
    }
}

impl std::error::Error for Error {}

/// An error in what the caller asks for.
pub(crate) fn usage(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(loc, message).with_kind(ErrorKind::Usage)
}
