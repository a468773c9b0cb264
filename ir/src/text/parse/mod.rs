//! Reading a file: first everything outside function bodies, then the bodies in parallel.

mod alias;
mod attrs;
mod cursor;
mod declarative;
mod dense;
mod location;
mod name_map;
mod op;
mod properties;
mod repeat;
mod scope;
mod types;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use alias::{Aliases, Expansion};
pub(crate) use cursor::is_suffix_byte;
pub use declarative::Draft;
use repeat::Templates;
use scope::Frame;
pub use scope::{Argument, Operand};

use crate::dialects::builtin;
use crate::module::Slot;
use crate::{BodyId, Context, Diagnostic, Module, Name, NewOp, Result, Source, Type};

/// How deeply regions, types, attributes and locations may nest, all counted together.
pub const MAX_NESTING: usize = 1000;

/// The bodies read so far. Only the first phase has this.
#[derive(Default)]
struct Outline<'a> {
    frames: PrimaryMap<BodyId, Frame<'a>>,
    file_metadata: String,
}

/// A cursor in MLIR text, and the body being read. Every method skips the space and comments after what it reads.
pub struct Parser<'a> {
    /// The context.
    pub cx: &'a Context,
    source: &'a Source,
    /// The source up to the end of what is being read.
    text: &'a str,
    at: usize,
    depth: usize,
    aliases: Arc<Aliases<'a>>,
    expansion: Expansion,
    /// Most types are written many times, and the same way each time.
    type_cache: FxHashMap<&'a str, Type>,
    /// With its quotes. Locations name one file many times in a row.
    last_string: Option<(&'a str, Name)>,
    templates: Templates,
    frame: Frame<'a>,
    outline: Option<Outline<'a>>,
    spare_drafts: Vec<Draft>,
}

/// Reads a module. It is not [verified](crate::verify) yet.
pub fn parse(cx: &Context, source: &Source) -> Result<Module> {
    parse_range(cx, source, 0..source.text().len())
}

/// Reads a module from a part of a source.
///
/// # Panics
/// If `range` is not a valid range of the source's text.
pub fn parse_range(cx: &Context, source: &Source, range: Range<usize>) -> Result<Module> {
    read_module(cx, source, range).map_err(|error| error.with_kind(crate::ErrorKind::Syntax))
}

fn read_module(cx: &Context, source: &Source, range: Range<usize>) -> Result<Module> {
    let mut parser = Parser::new(cx, source, &source.text()[..range.end], Arc::default());
    parser.seek(range.start);
    parser.outline = Some(Outline::default());
    let outlined = parser.top_level();
    let Outline { mut frames, file_metadata } = parser.outline.take().unwrap_or_default();
    let top = frames.push(std::mem::take(&mut parser.frame));

    let new_parser = || Parser::new(cx, source, parser.text, parser.aliases.clone());
    let jobs = frames.values_mut().into_slice().par_iter_mut();
    let outcomes = jobs.map_init(new_parser, |parser, frame| parser.finish_frame(frame, outlined.is_ok()));
    let errors: Vec<Diagnostic> = outcomes.filter_map(Result::err).collect();
    parser.check_expansion()?;
    match errors.into_iter().chain(outlined.err()).min_by_key(|error| error.loc().pos) {
        Some(first) => Err(first),
        None => Ok(assemble(frames, top, file_metadata)),
    }
}

/// Links the bodies into a tree. The file's ops are in the implicit module `top`, which is dropped if they are one module.
fn assemble(frames: PrimaryMap<BodyId, Frame<'_>>, top: BodyId, file_metadata: String) -> Module {
    let slots = frames.into_iter().map(|(_, frame)| Slot { body: frame.body, parent: None }).collect();
    let mut module = Module { slots, top, file_metadata, analyses: Default::default() };
    let body = &module[top];
    let only_op = body.entry().and_then(|block| body.first_op(block).filter(|&op| body.next_op(op).is_none()));
    let only_body = only_op.and_then(|op| body.nested(op));
    module.top = only_body.filter(|&id| module[id].is(module[id].root(), &builtin::MODULE)).unwrap_or(top);
    let mut pending = vec![module.top];
    while let Some(parent) = pending.pop() {
        let body = &module[parent];
        let ops = body.entry().into_iter().flat_map(|block| body.ops(block));
        for (child, op) in ops.filter_map(|op| Some((body.nested(op)?, op))).collect::<Vec<_>>() {
            module.slots[child].parent = Some((parent, op));
            if module[child].def(module[child].root()).has(crate::row::Traits::SYMBOL_TABLE) {
                pending.push(child);
            }
        }
    }
    module
}

impl<'a> Parser<'a> {
    fn new(cx: &'a Context, source: &'a Source, text: &'a str, aliases: Arc<Aliases<'a>>) -> Self {
        let (expansion, type_cache, last_string, templates, frame, spare_drafts) = Default::default();
        Self {
            cx,
            source,
            text,
            at: 0,
            depth: 0,
            aliases,
            expansion,
            type_cache,
            last_string,
            templates,
            frame,
            outline: None,
            spare_drafts,
        }
    }

    fn top_level(&mut self) -> Result<()> {
        if self.text.starts_with("ML\u{ef}R") || self.text.starts_with("ML\u{fffd}R") {
            return Err(self.error("this is MLIR bytecode").help("turn it into text with `mlir-opt FILE -o OUT.mlir`"));
        }
        let loc = self.source.pos(0).into();
        self.frame.body = Module::container(NewOp::new(&builtin::MODULE), loc);
        let block = self.frame.body.entry().expect("a container has a block");
        self.frame.holds_bodies = true;
        self.frame.block_names.push(Default::default());
        while self.at < self.text.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.rest().starts_with("{-#") => self.file_metadata()?,
                _ => self.operation(block)?,
            }
        }
        self.close_block_names()?;
        self.frame.holds_bodies = false;
        Ok(())
    }

    fn file_metadata(&mut self) -> Result<()> {
        let length = self.rest().find("#-}").ok_or_else(|| self.error("this `{-#` has no `#-}`"))? + 3;
        let section = &self.rest()[..length];
        if let Some(outline) = &mut self.outline {
            outline.file_metadata.extend(section.lines().flat_map(|line| ["\n", line]).chain(["\n"]));
        }
        self.seek(self.at + length);
        Ok(())
    }

    /// Reads the function body that the first phase skipped, if any, and resolves what was used before its definition.
    fn finish_frame(&mut self, frame: &mut Frame<'a>, whole_file_was_read: bool) -> Result<()> {
        std::mem::swap(&mut self.frame, frame);
        let mut outcome = self.deferred_region();
        if whole_file_was_read {
            outcome = outcome.and_then(|()| self.check_values_defined()).and_then(|()| self.resolve_late_locations());
        }
        std::mem::swap(&mut self.frame, frame);
        outcome
    }
}
