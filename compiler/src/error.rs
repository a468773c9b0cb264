//! Why a compile failed, in a form that outlives its context.

use std::fmt;

use crate::ir::{Context, Diagnostic, Loc};

/// Why a compile failed. It displays as the command line shows it, with the lines of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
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
    pub(crate) fn new(cx: &Context, diagnostic: &Diagnostic) -> Self {
        let message = |loc: Loc, text: &str| Message {
            text: text.to_owned(),
            position: loc.pos.and_then(|pos| Some(cx.source_at(pos)?.line_column(pos))),
        };
        Self(Box::new(Parts {
            cause: message(diagnostic.loc(), diagnostic.message()),
            notes: diagnostic.notes().iter().map(|(loc, note)| message(*loc, note)).collect(),
            help: diagnostic.advice().map(str::to_owned),
            rendered: diagnostic.render(cx),
        }))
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
