//! Making and finding compile units, subprograms, files and blocks.

use laneflow_ir::dialects::keys::SYM_NAME;
use laneflow_ir::dialects::llvm::DebugNode;
use laneflow_ir::{Attr, Context, Field, Loc, Location, OpRef};
use rustc_hash::FxHashSet;

use super::emission::EmissionKind;
use super::frames::{Frame, Frames, mnemonic};

const UNKNOWN_FILE: &str = "<unknown>";

/// `fused<metadata>[location]`
pub(super) fn fused(cx: &Context, metadata: Attr, location: Attr) -> Attr {
    cx.location_attr(Location::Fused { parts: [location].into(), metadata: Some(metadata) })
}

/// The first node of a kind that is fused into a function's or a module's location.
fn fused_node(cx: &Context, loc: Loc, wanted: &str) -> Option<Attr> {
    let mut pending = vec![loc.stated?];
    let mut seen = FxHashSet::default();
    while let Some(next) = pending.pop() {
        match cx.as_location(next).filter(|_| seen.insert(next)) {
            Some(&Location::Fused { metadata: Some(node), .. }) if mnemonic(cx, node) == wanted => return Some(node),
            Some(Location::Fused { parts, .. }) => pending.extend(parts.iter().rev()),
            Some(Location::Named(_, child)) => pending.extend(child),
            Some(Location::CallSite { callee, caller }) => pending.extend([callee, caller]),
            _ => {}
        }
    }
    None
}

/// The `#llvm.di_subprogram` of a function.
pub(crate) fn subprogram_of(function: OpRef<'_>) -> Option<Attr> {
    fused_node(function.cx, function.loc(), "di_subprogram")
}

/// Where a function or a module starts.
pub(super) fn start(cx: &Context, loc: Loc) -> Option<Frame> {
    Frames::new(cx).of(cx.location_of(loc)).first().copied()
}

/// The `#llvm.di_file` of a path. It is split as text, so that the output is the same on every host.
pub(super) fn file(cx: &Context, path: &str) -> Attr {
    let (directory, name) = match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some((_, "")) | None => ("", path),
        Some(parts) => parts,
    };
    let text = |text| Field::Attr(cx.str_attr(text));
    DebugNode::attr(cx, "di_file", [("name", text(name)), ("directory", text(directory))])
}

/// The name of a scope's file, and its whole path.
pub(super) fn file_names(cx: &Context, scope: Attr) -> (&str, String) {
    let file = cx.attr_as::<DebugNode>(scope).and_then(|scope| cx.attr_as::<DebugNode>(scope.child("file")?));
    let text = |key| file.and_then(|file| file.text(cx, key));
    let name = text("name").unwrap_or(UNKNOWN_FILE);
    match text("directory").filter(|directory| !directory.is_empty() && !name.starts_with('/')) {
        Some(directory) => (name, format!("{}/{name}", directory.trim_end_matches('/'))),
        None => (name, name.to_owned()),
    }
}

/// The part of `scope` that was written in another file.
pub(super) fn block_in_file(cx: &Context, scope: Attr, path: &str) -> Attr {
    let fields =
        [("scope", Field::Attr(scope)), ("file", Field::Attr(file(cx, path))), ("discriminator", Field::Int(0))];
    DebugNode::attr(cx, "di_lexical_block_file", fields)
}

/// The compile unit in a module's location, or a new one.
pub(super) fn compile_unit(cx: &Context, module: Loc, kind: EmissionKind) -> Attr {
    fused_node(cx, module, "di_compile_unit").unwrap_or_else(|| {
        let path = start(cx, module).map_or(UNKNOWN_FILE, |start| &cx[start.file]);
        let fields = [
            ("id", Field::Attr(cx.distinct_attr())),
            ("sourceLanguage", Field::Word(cx.name("DW_LANG_C"))),
            ("file", Field::Attr(file(cx, path))),
            // As `mlir-opt` has it, for the tools that look.
            ("producer", Field::Attr(cx.str_attr("MLIR"))),
            ("isOptimized", Field::Word(cx.name("true"))),
            ("emissionKind", Field::Word(cx.name(kind.name()))),
        ];
        DebugNode::attr(cx, "di_compile_unit", fields)
    })
}

/// A function's location, with a new subprogram of `unit` unless it has one.
pub(super) fn with_subprogram(function: OpRef<'_>, unit: Attr) -> Attr {
    let cx = function.cx;
    let location = function.cx.location_of(function.loc());
    if subprogram_of(function).is_some() {
        return location;
    }
    let start = start(cx, function.loc());
    let unit_file = || cx.attr_as::<DebugNode>(unit)?.child("file");
    let file = start.map(|start| file(cx, &cx[start.file])).or_else(unit_file).map(Field::Attr);
    let line = Some(Field::Int(start.map_or(1, |start| start.line.into())));
    let name = function.get_attr(SYM_NAME).map(Field::Attr);
    let is_defined = function.body.entry().is_some();
    let ty = DebugNode::attr(cx, "di_subroutine_type", [("callingConvention", Field::Word(cx.name("DW_CC_normal")))]);
    let fields = [
        ("id", is_defined.then(|| Field::Attr(cx.distinct_attr()))),
        ("compileUnit", is_defined.then_some(Field::Attr(unit))),
        ("scope", file),
        ("name", name),
        ("linkageName", name),
        ("file", file),
        ("line", line),
        ("scopeLine", line),
        ("subprogramFlags", Some(Field::Word(cx.name(if is_defined { "Definition|Optimized" } else { "Optimized" })))),
        ("type", Some(Field::Attr(ty))),
    ];
    let fields = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
    fused(cx, DebugNode::attr(cx, "di_subprogram", fields), location)
}
