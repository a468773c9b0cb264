//! Reading an op whose line has been seen before, but for the names of its values. In a large file most are.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Parser;
use crate::{NewOp, Op, Result, Type, Value};

/// A longer line is read anew each time.
const MAX_LINE: usize = 512;
/// The table starts afresh when it has this many.
const MAX_TEMPLATES: usize = 4096;

/// An op as it was read from a line.
struct Template {
    op: NewOp,
    /// For each operand: which of the line's values it is, and the type that it had.
    operands: SmallVec<[(usize, Type); 4]>,
}

/// The text of an op up to its location or the end of its line, taken apart.
#[derive(Default)]
struct Line {
    /// The text without the names of values, and then the kind of token that follows, which the grammar may look at.
    skeleton: Vec<u8>,
    values: Vec<Value>,
    /// Where the op starts, and where that token does.
    extent: Option<(usize, usize)>,
}

#[derive(Default)]
pub(super) struct Templates {
    known: FxHashMap<Box<[u8]>, Template>,
    latest: Line,
}

impl Parser<'_> {
    /// Reads the next op if it repeats an earlier one, with operands of the same types.
    pub(super) fn repeated_op(&mut self) -> Result<Option<Op>> {
        let start = self.at;
        // Until the outline has been read, an alias may yet give a line another meaning.
        let end = if self.outline.is_none() { self.take_line_apart() } else { None };
        self.at = start;
        self.templates.latest.extent = end.map(|end| (start, end));
        let Templates { known, latest } = &mut self.templates;
        let Some((end, template)) = end.and_then(|end| Some((end, known.get_mut(&latest.skeleton[..])?))) else {
            return Ok(None);
        };
        for (operand, &(written, ty)) in template.op.operands.iter_mut().zip(&template.operands) {
            *operand = latest.values[written];
            if self.frame.body.ty(*operand) != ty {
                return Ok(None);
            }
        }
        let op = self.frame.body.create(&template.op, self.source.pos(start).into());
        self.at = end;
        if self.peek() == b'l' {
            self.locate(op, start)?;
        }
        Ok(Some(op))
    }

    /// Keeps the op that has just been read from `start`, if its line alone says what it is.
    pub(super) fn remember_op(&mut self, op: &NewOp, start: usize) {
        let Templates { known, latest: Line { skeleton, values, extent } } = &mut self.templates;
        let is_plain = op.def.regions.is_empty() && op.regions.is_empty() && op.successors.is_empty();
        let is_repeated = |position: usize| op.operands[..position].contains(&op.operands[position]);
        if *extent != Some((start, self.at))
            || !is_plain
            || values.len() != op.operands.len()
            || (0..values.len()).any(is_repeated)
        {
            return;
        }
        let written =
            |&operand| Some((values.iter().position(|&value| value == operand)?, self.frame.body.ty(operand)));
        if let Some(operands) = op.operands.iter().map(written).collect() {
            if known.len() == MAX_TEMPLATES {
                known.clear();
            }
            known.insert(skeleton[..].into(), Template { op: op.clone(), operands });
        }
    }

    /// Fills the latest line and returns where it ends, unless a value is undefined or the op may go on past it.
    fn take_line_apart(&mut self) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let window = &bytes[..bytes.len().min(self.at + MAX_LINE)];
        self.templates.latest.skeleton.clear();
        self.templates.latest.values.clear();
        let mut from = self.at;
        let follower = loop {
            let at = from + memchr::memchr3(b'%', b'\n', b'(', window.get(from..)?)?;
            self.templates.latest.skeleton.extend_from_slice(&bytes[from..=at]);
            from = at + 1;
            match bytes[at] {
                b'%' => {
                    let value;
                    (value, from) = self.known_value_at(at)?;
                    self.templates.latest.values.push(value);
                }
                b'(' if bytes[..at].ends_with(b" loc") => {
                    self.at = at.checked_sub("loc".len())?;
                    break b'(';
                }
                b'(' => {}
                _ => {
                    self.seek(at);
                    match self.peek() {
                        next @ (b'%' | b'}' | b'^') => break next,
                        _ if self.peek_word().bytes().any(|byte| byte == b'.') => break b'.',
                        _ => return None,
                    }
                }
            }
        };
        self.templates.latest.skeleton.push(follower);
        Some(self.at)
    }
}
