//! Adding scopes to the locations that name a file. A location keeps its shape, its names and its own scopes.

use laneflow_ir::{Attr, Context, Location, Name, OpRef, with_stack};
use rustc_hash::FxHashMap;

use super::frames::{Frame, is_local_scope};
use super::nodes::{self, fused};

/// The scope that the outermost frame of a location has if nothing is added.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Around {
    /// The function's subprogram.
    Function,
    /// One that the location was given.
    Given,
    /// None, as it is inlined code.
    Nothing,
}

enum Found {
    /// A position in this file, perhaps under names, which takes one scope as a whole.
    Position(Name),
    Scoped(Attr),
}

/// Scopes the locations of one function.
pub(super) struct Scoper<'a> {
    cx: &'a Context,
    subprogram: Attr,
    /// The ways to spell the function's file, the usual one first.
    own_files: [Name; 3],
    blocks: FxHashMap<Name, Attr>,
    known: FxHashMap<(Attr, Around), Option<Attr>>,
}

impl<'a> Scoper<'a> {
    /// `None` if the function has no subprogram.
    pub fn new(function: OpRef<'a>) -> Option<Self> {
        let cx = function.cx;
        let subprogram = nodes::subprogram_of(function)?;
        let (name, path) = nodes::file_names(cx, subprogram);
        let path = cx.name(&path);
        let start = nodes::start(cx, function.loc());
        let own_files = match start {
            Some(start) => [start.file, path, path],
            None => [path, path, cx.name(name)],
        };
        let known = FxHashMap::with_capacity_and_hasher(function.body.op_count(), Default::default());
        Some(Self { cx, subprogram, own_files, blocks: FxHashMap::default(), known })
    }

    /// An op's location with a scope for each frame, or `None` if it names no file.
    pub fn scoped(&mut self, location: Attr) -> Option<Attr> {
        self.within(location, Around::Function)
    }

    /// The location for an op that has these frames, and the name that `unlocated` gave it.
    pub fn placed(&self, unlocated: Attr, frames: &[Frame]) -> Attr {
        let cx = self.cx;
        let positions = frames.iter().map(|&Frame { scope, file, line, column }| {
            let position = cx.location_attr(Location::File { file, line, column, end: None });
            scope.map_or(position, |scope| fused(cx, scope, position))
        });
        let chain = positions.reduce(|caller, callee| cx.location_attr(Location::CallSite { callee, caller }));
        let chain = chain.unwrap_or_else(|| self.somewhere_in_function());
        match cx.as_location(unlocated) {
            Some(&Location::Named(name, _)) => cx.location_attr(Location::Named(name, Some(chain))),
            _ => chain,
        }
    }

    fn somewhere_in_function(&self) -> Attr {
        self.cx.location_attr(Location::File { file: self.own_files[0], line: 0, column: 0, end: None })
    }

    fn within(&mut self, location: Attr, around: Around) -> Option<Attr> {
        if let Some(&known) = self.known.get(&(location, around)) {
            return known;
        }
        let cx = self.cx;
        let subprogram = self.subprogram;
        let scoped = with_stack(|| self.find(location, around)).map(|found| match (found, around) {
            (Found::Scoped(scoped), _) => scoped,
            (Found::Position(_), Around::Given) => location,
            (Found::Position(file), Around::Function) if self.own_files.contains(&file) => location,
            (Found::Position(file), _) => {
                let block = self.blocks.entry(file).or_insert_with(|| nodes::block_in_file(cx, subprogram, &cx[file]));
                fused(cx, *block, location)
            }
        });
        self.known.insert((location, around), scoped);
        scoped
    }

    fn find(&mut self, location: Attr, around: Around) -> Option<Found> {
        let cx = self.cx;
        let scoped = match cx.as_location(location)? {
            Location::Unknown => return None,
            &Location::File { file, .. } => return Some(Found::Position(file)),
            &Location::Named(name, child) => match with_stack(|| self.find(child?, around))? {
                Found::Scoped(child) => Location::Named(name, Some(child)),
                position => return Some(position),
            },
            &Location::CallSite { callee, caller } => {
                let inner = self.within(callee, Around::Nothing);
                let outer = self.within(caller, around);
                inner.or(outer)?;
                // LLVM drops a chain that does not end in the function.
                let stand_in = || if around == Around::Nothing { caller } else { self.somewhere_in_function() };
                Location::CallSite { callee: inner.unwrap_or(callee), caller: outer.unwrap_or_else(stand_in) }
            }
            Location::Fused { parts, metadata } => {
                let scope = metadata.filter(|&metadata| is_local_scope(cx, metadata));
                let around = scope.map_or(around, |_| Around::Given);
                let first = parts.iter().find_map(|&part| self.within(part, around))?;
                // LLVM merges several positions into line 0. So one stands for all, and the metadata keeps the rest.
                match (parts.len(), scope) {
                    (1, _) => Location::Fused { parts: [first].into(), metadata: *metadata },
                    (_, None) => Location::Fused { parts: [first].into(), metadata: Some(location) },
                    (_, Some(_)) => Location::Fused { parts: [fused(cx, location, first)].into(), metadata: scope },
                }
            }
        };
        Some(Found::Scoped(cx.location_attr(scoped)))
    }
}
