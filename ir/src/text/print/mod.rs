//! Writing a module: its outline in order, and its functions in parallel.

mod aliases;
mod attrs;
mod declarative;
mod names;
mod op;
mod tasks;

use std::convert::Infallible;
use std::io;

use aliases::Aliases;
pub(crate) use attrs::{write_attr, write_type};
pub use attrs::{write_list, write_shape, write_string, write_symbol};
use names::Names;
use tasks::{Sink, in_order};

use crate::row::Traits;
use crate::{Attr, Body, BodyId, Context, Module};

/// Roughly how much text there is for each op id, of which some are of erased ops.
const BYTES_PER_OP: usize = 48;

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

/// Text of the outline, and the function that follows it with its indentation.
struct Piece {
    text: String,
    function: Option<(BodyId, usize)>,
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
    names: Names,
    indent: usize,
    /// The dialect whose prefix is left out in the region being written.
    default_dialect: &'static str,
    spacing: declarative::Spacing,
    pieces: Vec<Piece>,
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
    let text = outline.out + "\n";
    outline.pieces.push(Piece { text, function: None });
    let ops = |piece: &Piece| piece.function.map_or(0, |(function, _)| module[function].op_count());
    let print_pieces = |pieces: &[Piece]| {
        let mut printer = Printer::new(cx, module, options, &aliases);
        printer.out.reserve(pieces.iter().map(ops).sum::<usize>() * BYTES_PER_OP);
        for piece in pieces {
            printer.text(&piece.text);
            if let Some((function, indent)) = piece.function {
                printer.indent = indent;
                printer.whole_body(function);
            }
        }
        printer.out
    };
    let [leading, trailing] = aliases.defined();
    let define = |attrs: &[Attr]| aliases.definitions(cx, attrs);
    in_order(leading, |_| 1, define, sink)?;
    in_order(&outline.pieces, ops, print_pieces, sink)?;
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
        }
    }

    fn whole_body(&mut self, id: BodyId) {
        self.body = &self.module[id];
        self.names.assign(self.cx, self.body, self.options.generic);
        self.op(self.body.root());
    }

    /// Writes a nested module now, and leaves a function for later.
    fn nested_body(&mut self, id: BodyId) {
        if self.module[id].def(self.module[id].root()).has(Traits::SYMBOL_TABLE) {
            let (body, names) = (self.body, std::mem::take(&mut self.names));
            self.whole_body(id);
            (self.body, self.names) = (body, names);
        } else {
            self.pieces.push(Piece { text: std::mem::take(&mut self.out), function: Some((id, self.indent)) });
        }
    }
}
