//! A location as a stack of positions in files.

use std::sync::Arc;

use laneflow_ir::dialects::llvm::DebugNode;
use laneflow_ir::{Attr, Context, Location, Name, with_stack};
use rustc_hash::{FxHashMap, FxHashSet};

/// Calls that are inlined deeper are left out. Aliases can double a chain with every line.
const MAX_FRAMES: usize = 1000;

pub(super) fn mnemonic(cx: &Context, attr: Attr) -> &'static str {
    cx.attr_as::<DebugNode>(attr).map_or("", DebugNode::mnemonic)
}

/// Whether an attribute is a scope that code can be in.
pub(super) fn is_local_scope(cx: &Context, attr: Attr) -> bool {
    matches!(mnemonic(cx, attr), "di_subprogram" | "di_lexical_block" | "di_lexical_block_file")
}

/// A position in a function's own code, or in code that was inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    /// The scope that the location gives it. Without one, the outermost frame is in the function's subprogram.
    pub scope: Option<Attr>,
    pub file: Name,
    /// 0 is no line in particular.
    pub line: u32,
    pub column: u32,
}

/// Reads the frames of locations, each once.
pub(crate) struct Frames<'a> {
    cx: &'a Context,
    known: FxHashMap<Attr, Arc<[Frame]>>,
    without_position: FxHashSet<Attr>,
}

impl<'a> Frames<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, known: FxHashMap::default(), without_position: FxHashSet::default() }
    }

    /// The frames of a location, from the outermost call to the op itself. A fused one has those of its first part
    /// that has any.
    pub fn of(&mut self, location: Attr) -> Arc<[Frame]> {
        self.known.get(&location).cloned().unwrap_or_else(|| {
            let mut frames = Vec::new();
            self.collect(location, None, &mut frames);
            self.known.entry(location).or_insert(frames.into()).clone()
        })
    }

    fn collect(&mut self, location: Attr, scope: Option<Attr>, frames: &mut Vec<Frame>) {
        let cx = self.cx;
        let before = frames.len();
        if before == MAX_FRAMES || self.without_position.contains(&location) {
            return;
        }
        with_stack(|| match cx.as_location(location) {
            Some(&Location::File { file, line, column, .. }) => frames.push(Frame { scope, file, line, column }),
            Some(&Location::Named(_, Some(child))) => self.collect(child, scope, frames),
            Some(&Location::CallSite { callee, caller }) => {
                self.collect(caller, scope, frames);
                self.collect(callee, None, frames);
            }
            Some(Location::Fused { parts, metadata }) => {
                let scope = metadata.filter(|&metadata| is_local_scope(cx, metadata)).or(scope);
                for &part in parts {
                    if frames.len() == before {
                        self.collect(part, scope, frames);
                    }
                }
            }
            _ => {}
        });
        if frames.len() == before {
            self.without_position.insert(location);
        }
    }
}
