//! Debug attributes and locations as LLVM's metadata.

use std::collections::VecDeque;
use std::fmt::{Display, Write};

use laneflow_ir::dialects::llvm::{self, DebugNode};
use laneflow_ir::row::Control;
use laneflow_ir::{Attr, AttrKind, Context, Field, Loc, Op, OpRef, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Listing;
use super::spelling::{Quoted, list};
use crate::debug_info::{EmissionKind, Frames, subprogram_of};

/// How much of a module's debug information is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::llvm) enum Detail {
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
        let (nodes, numbers, defined, unwritten, locations, globals, owners, origin) = Default::default();
        Self {
            cx,
            detail,
            frames: Frames::new(cx),
            nodes,
            numbers,
            defined,
            unwritten,
            locations,
            globals,
            owners,
            origin,
        }
    }

    /// Numbers all that a function refers to.
    pub fn function(&mut self, function: OpRef<'a>) -> Result<Attachments> {
        let (cx, body, mut found) = (self.cx, function.body, Attachments::default());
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
        for &expression in cx.items(global.attr("dbg_exprs").filter(|_| self.detail == Detail::AsWritten)) {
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
        let subject = op.prop("varInfo").or(op.prop("label"))?;
        self.subprogram_around(subject).filter(|&own| Some(own) == self.subprogram_around(scope))?;
        let subject = self.number(subject);
        if op.is(&llvm::INTR_DBG_LABEL) {
            return Some(format!("!{subject}, !{location}"));
        }
        let expression = expression(self.cx, op.prop("locationExpr").and_then(|attr| self.cx.attr_as(attr)));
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
            let id = self.nodes.len();
            _ = write!(out.line(origin), "!llvm.dbg.cu = !{{{}}}", list(&units));
            _ = write!(
                out.line(origin),
                "!llvm.module.flags = !{{!{id}}} !{id} = !{{i32 2, !\"Debug Info Version\", i32 3}}"
            );
        }
        Ok(())
    }

    fn spell(&mut self, id: Id, node: &DebugNode) -> String {
        let (cx, mnemonic) = (self.cx, node.mnemonic());
        if mnemonic == "di_annotation" {
            let strings: Vec<_> = node.fields().map(|(key, value)| format!("!{}", self.value(key, value))).collect();
            return format!("!{{{}}}", list(&strings));
        }
        let is_written = |key: &str| match key {
            "id" | "recId" | "isRecSelf" => false,
            "retainedNodes" => self.detail == Detail::AsWritten,
            _ => true,
        };
        let given: Vec<_> = node.fields().filter(|field| is_written(field.0)).collect();
        let given = given.into_iter().map(|(key, value)| (field_name(mnemonic, key), self.value(key, value)));
        let mut fields: Vec<_> = given.collect();
        for &(key, absent) in needed_fields(mnemonic) {
            if fields.iter().all(|field| field.0 != key) {
                fields.push((key, absent.to_owned()));
            }
        }
        let globals = self.globals.get(&id).map(|ids| format!("!{{{}}}", list(ids.iter().map(|id| format!("!{id}")))));
        fields.extend(globals.map(|globals| ("globals", globals)));
        // `di_lexical_block` is `DILexicalBlock`.
        let name: String = mnemonic.split('_').skip(1).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let distinct = if is_distinct(cx, node) { "distinct " } else { "" };
        format!("{distinct}!DI{name}({})", list(fields.iter().map(|(key, value)| format!("{key}: {value}"))))
    }

    fn value(&mut self, key: &str, value: Field) -> String {
        let cx = self.cx;
        let flags = |prefix: &str, words: &str| {
            let each = words.split('|').map(|flag| match flag {
                "Bit0" => "DIFlagPrivate".to_owned(),
                "Bit1" => "DIFlagProtected".to_owned(),
                _ => format!("{prefix}{flag}"),
            });
            each.collect::<Vec<_>>().join(" | ")
        };
        match value {
            Field::Int(number) => (number as u64).to_string(),
            Field::Word(word) => match (key, &cx[word]) {
                ("flags", words) => flags("DIFlag", words),
                ("subprogramFlags", words) => flags("DISPFlag", words),
                ("emissionKind", _) if self.detail == Detail::Lines => EmissionKind::DebugDirectivesOnly.name().into(),
                ("emissionKind", "None") => "NoDebug".into(),
                ("emissionKind", "Full") => "FullDebug".into(),
                (_, word) => word.into(),
            },
            Field::Attr(attr) => match (&cx[attr], cx.attr_as::<DebugNode>(attr)) {
                (AttrKind::Str(text), _) => Quoted(cx[*text].as_bytes()).to_string(),
                (AttrKind::Bytes(bytes), _) => Quoted(bytes).to_string(),
                (AttrKind::Int(number, _), _) => number.to_string(),
                (AttrKind::Array(items), _) => {
                    let items: Vec<_> = items.iter().map(|&item| self.value(key, Field::Attr(item))).collect();
                    format!("!{{{}}}", list(&items))
                }
                (_, Some(node)) if node.mnemonic() == "di_null_type" => "null".into(),
                (_, Some(node)) if node.mnemonic() == "di_expression" => expression(cx, Some(node)),
                _ => format!("!{}", self.number(attr)),
            },
        }
    }
}

fn expression(cx: &Context, node: Option<&DebugNode>) -> String {
    let operations = node.and_then(|node| node.text(cx, "operations")).unwrap_or_default();
    format!("!DIExpression({})", list(operations.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty())))
}

/// Whether LLVM must keep a node apart from others with the same fields.
fn is_distinct(cx: &Context, node: &DebugNode) -> bool {
    match node.mnemonic() {
        "di_compile_unit" | "di_lexical_block" | "di_lexical_block_file" | "di_global_variable" => true,
        "di_subprogram" => node.text(cx, "subprogramFlags").is_some_and(|flags| flags.contains("Definition")),
        "di_composite_type" => matches!(
            node.text(cx, "tag"),
            Some("DW_TAG_class_type" | "DW_TAG_enumeration_type" | "DW_TAG_structure_type" | "DW_TAG_union_type")
        ),
        _ => false,
    }
}

/// LLVM's name for a field.
fn field_name(mnemonic: &str, key: &'static str) -> &'static str {
    match key {
        "name" if mnemonic == "di_file" => "filename",
        "alignInBits" => "align",
        "callingConvention" => "cc",
        "compileUnit" => "unit",
        "decl" => "declaration",
        "isDefined" => "isDefinition",
        "isLocalToUnit" => "isLocal",
        "offsetInBits" => "offset",
        "sizeInBits" => "size",
        "sourceLanguage" => "language",
        "stringLengthExp" => "stringLengthExpression",
        "stringLocationExp" => "stringLocationExpression",
        "subprogramFlags" => "spFlags",
        _ => key,
    }
}

/// The fields that MLIR may leave out, but that LLVM needs or has another default for.
fn needed_fields(mnemonic: &str) -> &'static [(&'static str, &'static str)] {
    match mnemonic {
        "di_subprogram" => &[("spFlags", "0")],
        "di_subroutine_type" => &[("types", "!{}")],
        "di_derived_type" => &[("baseType", "null")],
        "di_global_variable" => &[("isDefinition", "false")],
        "di_global_variable_expression" => &[("expr", "!DIExpression()")],
        "di_label" => &[("name", "\"\""), ("file", "null"), ("line", "0")],
        "di_module" => &[("scope", "null"), ("name", "\"\"")],
        "di_namespace" => &[("scope", "null")],
        _ => &[],
    }
}
