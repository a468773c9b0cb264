//! Writing a module: its outline in order, and its functions in parallel.

mod aliases;
mod attrs;
mod declarative;
mod names;
mod op;
mod tasks;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use aliases::Aliases;
pub(crate) use attrs::{write_attr, write_type};
pub use attrs::{write_list, write_shape, write_string, write_symbol};
use names::Names;
use tasks::{LINES_PER_TASK, Sink, in_order};

use crate::row::Traits;
use crate::{Attr, Body, BodyId, Context, Module, Op, Region};

/// Roughly how much text there is for each op id, of which some are of erased ops.
const BYTES_PER_OP: usize = 48;
/// A function with more ops is printed by several tasks.
const LARGE_FUNCTION: usize = 4 * LINES_PER_TASK;

/// How to write a module.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Every op in the generic form.
    pub generic: bool,
    /// The location after every op and block argument.
    pub locations: bool,
    /// Locations and debug attributes in place, and not as aliases.
    pub local_scope: bool,
}

/// Text of the outline, and what follows it at this indentation.
struct Piece<'a> {
    text: String,
    indent: usize,
    later: Later<'a>,
    /// Roughly.
    lines: usize,
}

/// What the outline leaves to the tasks.
enum Later<'a> {
    Nothing,
    Function(BodyId),
    /// Neighbouring ops of a function that is too large for one task.
    Ops {
        ops: Vec<Op>,
        body: &'a Body,
        names: Arc<Names>,
        default_dialect: &'static str,
    },
}

/// The output, and the names of one body's values and blocks.
pub struct Printer<'a> {
    /// The context.
    pub cx: &'a Context,
    /// The text so far.
    pub out: String,
    module: &'a Module,
    body: &'a Body,
    options: PrintOptions,
    aliases: &'a Aliases,
    names: Arc<Names>,
    indent: usize,
    /// The dialect whose prefix is left out in the region being written.
    default_dialect: &'static str,
    spacing: declarative::Spacing,
    pieces: Vec<Piece<'a>>,
    /// The region whose ops are left for later.
    shared_out: Option<Region>,
}

/// The text of a module that has passed the verifier.
pub fn print(cx: &Context, module: &Module, options: PrintOptions) -> String {
    let mut text = String::new();
    let Ok(()) = stream::<Infallible>(cx, module, options, &mut |part| {
        text.push_str(part);
        Ok(())
    });
    text
}

/// Like [`print()`], but writes the text as it is made, in parts large enough to need no buffer.
pub fn write(cx: &Context, module: &Module, options: PrintOptions, mut out: impl io::Write) -> io::Result<()> {
    stream(cx, module, options, &mut |part| out.write_all(part.as_bytes()))
}

fn stream<E>(cx: &Context, module: &Module, options: PrintOptions, sink: Sink<'_, E>) -> Result<(), E> {
    let aliases = Aliases::new(cx, module, options);
    let mut outline = Printer::new(cx, module, options, &aliases);
    outline.whole_body(module.top());
    outline.text("\n").leave(Later::Nothing, 0);
    let print_pieces = |pieces: &[Piece<'_>]| {
        let mut printer = Printer::new(cx, module, options, &aliases);
        printer.out.reserve(pieces.iter().map(|piece| piece.lines * BYTES_PER_OP).sum());
        pieces.iter().for_each(|piece| printer.piece(piece));
        printer.out
    };
    let [leading, trailing] = aliases.defined();
    let define = |attrs: &[Attr]| aliases.definitions(cx, attrs);
    in_order(leading, |_| 1, define, sink)?;
    in_order(&outline.pieces, |piece| piece.lines, print_pieces, sink)?;
    in_order(trailing, |_| 1, define, sink)?;
    sink(&module.file_metadata)
}

impl<'a> Printer<'a> {
    fn new(cx: &'a Context, module: &'a Module, options: PrintOptions, aliases: &'a Aliases) -> Self {
        let (out, names, spacing, pieces) = Default::default();
        Self {
            cx,
            out,
            module,
            body: &module[module.top()],
            options,
            aliases,
            names,
            indent: 0,
            default_dialect: "builtin",
            spacing,
            pieces,
            shared_out: None,
        }
    }

    fn whole_body(&mut self, id: BodyId) {
        self.body = &self.module[id];
        Arc::make_mut(&mut self.names).assign(self.cx, self.body, self.options.generic);
        self.op(self.body.root());
    }

    /// Writes a nested module now, and leaves a function, or the ops of a large one, for later.
    fn nested_body(&mut self, id: BodyId) {
        let inner = &self.module[id];
        let is_module = inner.def(inner.root()).has(Traits::SYMBOL_TABLE);
        if !is_module && inner.op_count() <= LARGE_FUNCTION {
            return self.leave(Later::Function(id), inner.op_count());
        }
        let body = self.body;
        let names = std::mem::take(&mut self.names);
        self.shared_out = inner.regions(inner.root()).first().copied().filter(|_| !is_module);
        let dialect = self.default_dialect;
        self.default_dialect = if is_module { dialect } else { "builtin" };
        self.whole_body(id);
        (self.body, self.names, self.default_dialect, self.shared_out) = (body, names, dialect, None);
    }

    fn leave(&mut self, later: Later<'a>, lines: usize) {
        self.pieces.push(Piece { text: std::mem::take(&mut self.out), indent: self.indent, later, lines });
    }

    fn leave_ops(&mut self, ops: impl Iterator<Item = Op>) {
        let body = self.body;
        let mut ops = ops.peekable();
        while ops.peek().is_some() {
            let mut run = Vec::new();
            let mut lines = 0;
            while let Some(op) = ops.next_if(|_| lines < LINES_PER_TASK) {
                lines += 1 + body.walk_within(op).count();
                run.push(op);
            }
            let names = self.names.clone();
            let default_dialect = self.default_dialect;
            self.leave(Later::Ops { ops: run, body, names, default_dialect }, lines);
        }
    }

    fn piece(&mut self, piece: &Piece<'a>) {
        self.text(&piece.text).indent = piece.indent;
        match &piece.later {
            Later::Nothing => {}
            Later::Function(id) => self.whole_body(*id),
            Later::Ops { ops, body, names, default_dialect } => {
                let own_names = std::mem::replace(&mut self.names, names.clone());
                let own_dialect = std::mem::replace(&mut self.default_dialect, default_dialect);
                self.body = body;
                ops.iter().for_each(|&op| self.newline().op(op));
                (self.names, self.default_dialect) = (own_names, own_dialect);
            }
        }
    }
}
