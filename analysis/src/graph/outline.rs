//! The one pass over the host: copies out a function's segments, ops and jumps.

use super::table::Few;
use super::{Cell, IdMap, NONE, Span};
use crate::host::Effect;
use crate::{Block, Control, Func, Host, Op, Role, Target};

pub(super) struct OutlineOp {
    pub op: Op,
    pub effect: Effect,
    /// The results follow the operands in `cells`.
    pub operands: Span,
    pub results: Span,
    pub jumps: Span,
    /// Asked of the analysis at most once.
    pub role: std::cell::OnceCell<Role>,
}

pub(super) struct OutlineSegment {
    pub parameters: Span,
    pub ops: Span,
    pub jumps: Span,
}

/// A function as the host gave it. Segments are in order of discovery, the entry first.
#[derive(Default)]
pub(super) struct Outline {
    pub ops: Vec<OutlineOp>,
    pub segments: Few<OutlineSegment>,
    pub cells: Vec<Cell>,
    pub control: Control,
    /// The segment where each jump lands, or `NONE` if no op stands there.
    pub targets: Few<u32>,
    pub blocks: Few<(Block, u32)>,
}

impl Outline {
    pub fn new<H: Host>(host: &H, func: Func, entry: Block) -> Self {
        let size = host.size_hint(func);
        let mut outline =
            Self { ops: Vec::with_capacity(size), cells: Vec::with_capacity(4 * size), ..Self::default() };
        outline.control.jumps.reserve(size / 4);
        outline.control.arguments.reserve(size / 4);
        let mut block_segments = IdMap::default();
        let mut after_segments = IdMap::with_ids(size);
        let mut pending = Few::from_elem(entry, 1);
        while let Some(block) = pending.pop() {
            if block_segments.get(block.0).is_some() {
                continue;
            }
            block_segments.set(block.0, outline.segments.len());
            outline.blocks.push((block, outline.segments.len() as u32));
            let known_jumps = outline.control.jumps.len();
            outline.scan(host, func, block, &mut after_segments);
            pending.extend(outline.control.jumps[known_jumps..].iter().rev().filter_map(|jump| match jump.target {
                Target::Block(block) => Some(block),
                Target::After(_) => None,
            }));
        }
        let segment = |target| match target {
            Target::Block(block) => block_segments.get(block.0),
            Target::After(op) => after_segments.get(op.0),
        };
        outline.targets = outline.control.jumps.iter().map(|j| segment(j.target).map_or(NONE, |s| s as u32)).collect();
        assert!(!outline.targets.contains(&0), "the host jumps to the entry block of {func}");
        outline
    }

    fn scan<H: Host>(&mut self, host: &H, func: Func, block: Block, after_segments: &mut IdMap) {
        let mut parameters = Span::append(&mut self.cells, host.parameters(func, block).map(Cell::from));
        let mut ops = host.ops(func, block).peekable();
        while let Some(op) = ops.next() {
            let first_jump = self.control.jumps.len();
            host.control(func, op, &mut self.control);
            let effect = std::mem::take(&mut self.control.effect);
            let operands = Span::append(&mut self.cells, host.operands(func, op).map(Cell::from));
            let results = Span::append(&mut self.cells, host.results(func, op).map(Cell::from));
            let jumps = Span::new(first_jump, self.control.jumps.len());
            self.ops.push(OutlineOp { op, effect, operands, results, jumps, role: Default::default() });
            if effect == Effect::Jump && (results.len() > 0 || ops.peek().is_some()) {
                self.end_segment(parameters);
                after_segments.set(op.0, self.segments.len());
                parameters = results;
            }
        }
        self.end_segment(parameters);
    }

    fn end_segment(&mut self, parameters: Span) {
        let (first_op, first_jump) = self.segments.last().map_or((0, 0), |last| (last.ops.end, last.jumps.end));
        let ops = Span { start: first_op, end: self.ops.len() as u32 };
        let jumps = Span { start: first_jump, end: self.control.jumps.len() as u32 };
        self.segments.push(OutlineSegment { parameters, ops, jumps });
    }

    /// Where a segment's jumps land, `NONE` included.
    pub fn successors(&self, segment: usize) -> &[u32] {
        &self.targets[self.segments[segment].jumps.range()]
    }
}
