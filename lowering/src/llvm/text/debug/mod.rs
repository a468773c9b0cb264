//! Debug attributes and locations as LLVM's metadata.

mod nodes;
mod spell;

use std::collections::VecDeque;
use std::fmt::{Display, Write};

use laneflow_ir::dialects::llvm::{self, DebugNode};
use laneflow_ir::row::Control;
use laneflow_ir::{Attr, Context, Loc, Op, OpRef, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::Listing;
use super::spelling::list;
use crate::debug_info::{Frames, subprogram_of};
use nodes::{expression, is_distinct};

/// The last line of the metadata. Its node has a number that no other reaches.
const VERSION: &str = r#"!llvm.module.flags = !{!4000000000} !4000000000 = !{i32 2, !"Debug Info Version", i32 3}"#;

/// How much of a module's debug information is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// All that it has.
    AsWritten,
    /// Only lines, as assembler directives. With anything more, `ptxas` does not optimize.
    Lines,
}

/// The number of a metadata node.
type Id = usize;

/// What the instructions of one function refer to.
#[derive(Default)]
pub(super) struct Attachments {
    subprogram: Option<Id>,
    locations: FxHashMap<Op, Id>,
    /// For each `llvm.intr.dbg` op, the arguments of its record but the value.
    records: FxHashMap<Op, String>,
}

impl Attachments {
    /// Writes ` !dbg !1`, if the function has a subprogram.
    pub fn subprogram(&self, out: &mut String) {
        self.subprogram.inspect(|id| _ = write!(out, " !dbg !{id}"));
    }

    /// Ends the line of an op: with its location if it became an instruction, or with its debug record.
    pub fn end_line<T: Display>(&self, line: &mut String, op: OpRef<'_>, is_blank: bool, value: impl FnOnce() -> T) {
        _ = match (self.records.get(&op.id), record_kind(op), self.locations.get(&op.id)) {
            (Some(arguments), Some("label"), _) => write!(line, "#dbg_label({arguments})"),
            (Some(arguments), Some(kind), _) => write!(line, "#dbg_{kind}({}, {arguments})", value()),
            (_, _, Some(id)) if !is_blank => write!(line, ", !dbg !{id}"),
            _ => Ok(()),
        };
    }
}

fn record_kind(op: OpRef<'_>) -> Option<&str> {
    op.name().strip_prefix("llvm.intr.dbg.")
}

/// The metadata of a module. Each node gets its number when it is first named, and is written later.
pub(super) struct Metadata<'a> {
    cx: &'a Context,
    detail: Detail,
    frames: Frames<'a>,
    /// By number: the text, and the op that first needed it.
    nodes: Vec<(String, Loc)>,
    /// By [`Self::identity`].
    numbers: FxHashMap<Attr, Id>,
    /// The numbers that have a definition, and not only uses by a recursive id.
    defined: FxHashSet<Id>,
    unwritten: VecDeque<(Id, &'a DebugNode)>,
    /// By line, column, scope and call.
    locations: FxHashMap<(u32, u32, Id, Option<Id>), Id>,
    /// The global variables of each compile unit.
    globals: FxHashMap<Id, Vec<Id>>,
    owners: FxHashMap<Id, Loc>,
    origin: Loc,
}

impl<'a> Metadata<'a> {
    pub fn new(cx: &'a Context, detail: Detail) -> Self {
        Self {
            cx,
            detail,
            frames: Frames::new(cx),
            nodes: Vec::new(),
            numbers: FxHashMap::default(),
            defined: FxHashSet::default(),
            unwritten: VecDeque::new(),
            locations: FxHashMap::default(),
            globals: FxHashMap::default(),
            owners: FxHashMap::default(),
            origin: Loc::UNKNOWN,
        }
    }

    /// Numbers all that a function refers to.
    pub fn function(&mut self, function: OpRef<'a>) -> Result<Attachments> {
        let cx = self.cx;
        let body = function.body;
        let mut found = Attachments::default();
        let is_wanted = |&subprogram: &Attr| match body.entry() {
            Some(_) => cx.attr_as(subprogram).is_some_and(|node| is_distinct(cx, node)),
            None => {
                self.detail == Detail::AsWritten && cx.attr_as(subprogram).is_some_and(|node| !is_distinct(cx, node))
            }
        };
        let Some(subprogram) = subprogram_of(function).filter(is_wanted) else { return Ok(found) };
        self.origin = function.loc();
        let id = *found.subprogram.insert(self.number(subprogram));
        if body.entry().is_some() {
            let has_unit = cx.attr_as::<DebugNode>(subprogram).and_then(|node| node.get("compileUnit")).is_some();
            function.ensure(has_unit, "has a subprogram that is a definition, but names no compile unit")?;
            if let Some(first) = self.owners.insert(id, function.loc()) {
                return Err(function.error("has the subprogram of another function").note(first, "that one is here"));
            }
        }
        let mut known = FxHashMap::default();
        for op in body.walk().map(|op| body.op(cx, op)) {
            self.origin = op.loc();
            let location = cx.location_of(op.loc());
            let place = *known.entry(location).or_insert_with(|| self.location(location, subprogram));
            // LLVM needs a location on every call that it might inline.
            let fallback = || (op.def().control == Control::Call).then(|| self.position(0, 0, id, None));
            found.locations.extend(place.map(|place| place.0).or_else(fallback).map(|id| (op.id, id)));
            found.records.extend(place.and_then(|place| self.record(op, place)).map(|text| (op.id, text)));
        }
        Ok(found)
    }

    /// Writes `, !dbg !1` for each variable that a global holds.
    pub fn global(&mut self, out: &mut String, global: OpRef<'a>) {
        let cx = self.cx;
        self.origin = global.loc();
        for &expression in cx.items(global.get(llvm::DEBUG_EXPRESSIONS).filter(|_| self.detail == Detail::AsWritten)) {
            let Some(variable) = cx.attr_as::<DebugNode>(expression).and_then(|node| node.child("var")) else {
                continue;
            };
            let id = self.number(expression);
            _ = write!(out, ", !dbg !{id}");
            let unit_of = |scope| {
                let node = cx.attr_as::<DebugNode>(scope)?;
                node.child("compileUnit").or((node.mnemonic() == "di_compile_unit").then_some(scope))
            };
            if let Some(unit) = self.enclosing(variable).find_map(unit_of) {
                let unit = self.number(unit);
                self.globals.entry(unit).or_default().push(id);
            }
        }
    }

    /// The `DILocation` of an op and its innermost scope, if the location leads back to the function.
    fn location(&mut self, location: Attr, subprogram: Attr) -> Option<(Id, Attr)> {
        let frames = self.frames.of(location);
        let (outermost, inlined) = frames.split_first()?;
        let scope = outermost.scope.unwrap_or(subprogram);
        if self.subprogram_around(scope) != Some(self.identity(subprogram)) {
            return None;
        }
        let inlined = inlined.iter().filter_map(|frame| Some((frame, frame.scope?)));
        std::iter::once((outermost, scope)).chain(inlined).fold(None, |call, (frame, scope)| {
            let id = self.number(scope);
            Some((self.position(frame.line, frame.column, id, call.map(|(call, _)| call)), scope))
        })
    }

    fn position(&mut self, line: u32, column: u32, scope: Id, call: Option<Id>) -> Id {
        // LLVM has 16 bits for a column.
        let column = u16::try_from(column).unwrap_or(0).into();
        *self.locations.entry((line, column, scope, call)).or_insert_with(|| {
            let call = call.map(|call| format!(", inlinedAt: !{call}")).unwrap_or_default();
            self.nodes
                .push((format!("!DILocation(line: {line}, column: {column}, scope: !{scope}{call})"), self.origin));
            self.nodes.len() - 1
        })
    }

    /// The arguments of an `llvm.intr.dbg` op's record. LLVM refuses a variable outside its own subprogram.
    fn record(&mut self, op: OpRef<'_>, (location, scope): (Id, Attr)) -> Option<String> {
        record_kind(op).filter(|_| self.detail == Detail::AsWritten)?;
        let subject = op.get(llvm::DebugVariable::var_info).or(op.get(llvm::DebugLabel::label))?;
        self.subprogram_around(subject).filter(|&own| Some(own) == self.subprogram_around(scope))?;
        let subject = self.number(subject);
        if op.is(&llvm::INTR_DBG_LABEL) {
            return Some(format!("!{subject}, !{location}"));
        }
        let expression =
            expression(self.cx, op.get(llvm::DebugVariable::location_expr).and_then(|attr| self.cx.attr_as(attr)));
        Some(format!("!{subject}, {expression}, !{location}"))
    }

    /// A node, its scope, the scope of that, and so on.
    fn enclosing(&self, node: Attr) -> impl Iterator<Item = Attr> + use<'a> {
        let cx = self.cx;
        std::iter::successors(Some(node), move |&node| cx.attr_as::<DebugNode>(node)?.child("scope"))
    }

    fn subprogram_around(&self, node: Attr) -> Option<Attr> {
        let is_subprogram =
            |&attr: &Attr| self.cx.attr_as::<DebugNode>(attr).map(DebugNode::mnemonic) == Some("di_subprogram");
        self.enclosing(node).find(is_subprogram).map(|subprogram| self.identity(subprogram))
    }

    /// Attributes cannot form cycles. So MLIR gives a recursive node an id, and unrolls it a little at each use.
    fn identity(&self, attr: Attr) -> Attr {
        self.cx.attr_as::<DebugNode>(attr).and_then(|node| node.child("recId")).unwrap_or(attr)
    }

    fn number(&mut self, attr: Attr) -> Id {
        let id = *self.numbers.entry(self.identity(attr)).or_insert_with(|| {
            self.nodes.push((String::new(), self.origin));
            self.nodes.len() - 1
        });
        let node = self.cx.attr_as::<DebugNode>(attr).filter(|node| node.text(self.cx, "isRecSelf") != Some("true"));
        self.unwritten.extend(node.filter(|_| self.defined.insert(id)).map(|node| (id, node)));
        id
    }

    /// Writes every node.
    pub fn finish(mut self, out: &mut Listing) -> Result<()> {
        let mut units = Vec::new();
        while let Some((id, node)) = self.unwritten.pop_front() {
            self.origin = self.nodes[id].1;
            self.nodes[id].0 = self.spell(id, node);
            units.extend((node.mnemonic() == "di_compile_unit").then(|| format!("!{id}")));
        }
        for (id, (text, origin)) in self.nodes.iter().enumerate() {
            if text.is_empty() {
                let message = "this debug information refers to a recursive id that nothing defines";
                return Err(laneflow_ir::Diagnostic::error(*origin, message));
            }
            _ = write!(out.line(*origin), "!{id} = {text}");
        }
        if let Some(&(_, origin)) = self.nodes.first() {
            _ = write!(out.line(origin), "!llvm.dbg.cu = !{{{}}}", list(&units));
            out.line(origin).push_str(VERSION);
        }
        Ok(())
    }
}

/// A text with the same code and metadata, whose mistakes LLVM reports quietly. `None` if `text` is one itself.
///
/// Given a [`VERSION`], LLVM's parser verifies the module, prints what is wrong, and drops bad debug information.
/// Without one it drops all of it unseen, except for the nodes that are named elsewhere.
pub(crate) fn trial(text: &str) -> Option<String> {
    let (before, after) = text.rsplit_once(VERSION)?;
    let names = before.lines().filter_map(|line| line.split(' ').next());
    let nodes = names.filter(|name| name.strip_prefix('!').is_some_and(|id| id.parse::<Id>().is_ok()));
    Some(format!("{before}!nodes = !{{{}}}{after}", list(nodes)))
}

/// How the verifier's last complaint starts, which it has about every [`trial`].
pub(crate) const TRIAL_COMPLAINT: &str = "DICompileUnit not listed";
