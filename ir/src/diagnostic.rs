//! Errors as values: what is wrong, where, and what to do.

use std::fmt::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Context, Loc};

/// The result of anything that bad input can stop.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A located error. [`Diagnostic::render`] shows it with its source lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

/// What sort of fault an error reports, and so who can mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text cannot be read as MLIR.
    Syntax,
    /// The IR breaks a rule of its ops or of SSA.
    Invalid,
    /// The IR is valid, but a pass or the target cannot do what it asks.
    Unsupported,
    /// The kernel needs more than the chip has, such as threads or shared memory.
    Capacity,
    /// The options or the arguments of a call do not suit each other, the kernel or this build.
    Usage,
    /// A program or a driver that Laneflow calls is missing, or failed.
    Tool,
    /// A kernel went wrong as it ran.
    Execution,
    /// A pass has a bug.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    kind: ErrorKind,
    loc: Loc,
    message: String,
    notes: Vec<(Loc, String)>,
    help: Option<String>,
}

impl Diagnostic {
    /// An error at `loc`. Its kind is [`ErrorKind::Unsupported`] until [`Self::with_kind`] gives another.
    #[cold]
    pub fn error(loc: impl Into<Loc>, message: impl Into<String>) -> Self {
        let kind = ErrorKind::Unsupported;
        Self(Box::new(Parts { kind, loc: loc.into(), message: message.into(), notes: Vec::new(), help: None }))
    }

    /// Says what sort of fault it is.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Adds another place that bears on the error.
    pub fn note(mut self, loc: impl Into<Loc>, message: impl Into<String>) -> Self {
        self.0.notes.push((loc.into(), message.into()));
        self
    }

    /// Says what to do.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the error is.
    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The other places that bear on it.
    pub fn notes(&self) -> &[(Loc, String)] {
        &self.0.notes
    }

    /// What to do.
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// `file:line:column: error: ...` and the source line, then the notes and the advice.
    pub fn render(&self, cx: &Context) -> String {
        let mut out = String::new();
        render_part(cx, self.0.loc, "error", &self.0.message, &mut out);
        if let (Some(pos), Some(stated)) = (self.0.loc.pos, self.0.loc.stated)
            && let Some((file, line, column)) = cx.file_position(stated)
            && cx.file_position(cx.location_of(pos.into())) != Some((file, line, column))
        {
            let _ = writeln!(out, "{}:{line}:{column}: note: the op was generated from here", &cx[file]);
        }
        for (loc, note) in &self.0.notes {
            render_part(cx, *loc, "note", note, &mut out);
        }
        if let Some(help) = &self.0.help {
            let _ = writeln!(out, "help: {help}");
        }
        out
    }
}

fn render_part(cx: &Context, loc: Loc, severity: &str, message: &str, out: &mut String) {
    let Some((pos, source)) = loc.pos.and_then(|pos| Some((pos, cx.source_at(pos)?))) else {
        if let Some((file, line, column)) = loc.stated.and_then(|stated| cx.file_position(stated)) {
            let _ = write!(out, "{}:{line}:{column}: ", &cx[file]);
        }
        let _ = writeln!(out, "{severity}: {message}");
        return;
    };
    let (line, column) = source.line_column(pos);
    let _ = writeln!(out, "{}:{line}:{column}: {severity}: {message}", source.name());
    let text = source.line(line);
    let start = text.floor_char_boundary(column as usize - 1);
    let word = text[start..].bytes().skip(1).take_while(|&byte| crate::text::is_suffix_byte(byte)).count();
    let span = start..text.ceil_char_boundary(start + 1 + word);
    let snippet = Snippet::source(text).line_start(line as usize).annotation(AnnotationKind::Primary.span(span));
    let _ = writeln!(out, "{}", Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]));
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Diagnostic {}
