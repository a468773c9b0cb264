//! `OpLine`: the file and line that each instruction came from.

use laneflow_ir::{Name, OpRef};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::{Op, Word};

use super::assembly::{Assembly, check_length, statement};
use super::outcome::Outcome;
use crate::debug_info::{Frames, subprogram_of};

/// Marks the instructions of one function, if it has a subprogram.
pub(super) struct Lines<'a> {
    frames: Option<Frames<'a>>,
    /// The file, line and column in force.
    current: Option<(Name, u32, u32)>,
}

impl<'a> Lines<'a> {
    pub fn new(function: OpRef<'a>) -> Self {
        Self { frames: subprogram_of(function).map(|_| Frames::new(function.cx)), current: None }
    }

    /// A mark holds only to the end of its block.
    pub fn end_block(&mut self) {
        self.current = None;
    }

    /// What must go before the instructions of `op`. SPIR-V has no inlined calls, so it names the innermost frame.
    pub fn mark(&mut self, out: &mut Assembly<'_>, op: OpRef<'_>) -> Outcome<Option<Instruction>> {
        let Some(frames) = self.frames.as_mut().map(|frames| frames.of(op.cx.location_of(op.loc()))) else {
            return Ok(None);
        };
        let wanted = frames.last().filter(|last| last.line > 0).map(|last| (last.file, last.line, last.column));
        if std::mem::replace(&mut self.current, wanted) == wanted {
            return Ok(None);
        }
        let Some((file, line, column)) = wanted else { return Ok(Some(statement(Op::NoLine, Vec::new()))) };
        Ok(Some(statement(Op::Line, vec![IdRef(out.file(file)?), LiteralBit32(line), LiteralBit32(column)])))
    }
}

impl Assembly<'_> {
    /// The `OpString` of a path.
    fn file(&mut self, path: Name) -> Outcome<Word> {
        if let Some(&id) = self.files.get(&path) {
            return Ok(id);
        }
        // A zero would end the string before its instruction ends.
        let id = self.id();
        let text = self.cx[path].replace('\0', "\u{fffd}");
        check_length(text.len() / 4 + 1).map_err(|_| "comes from a file whose name is too long for SPIR-V")?;
        self.module.debug_string_source.push(Instruction::new(Op::String, None, Some(id), vec![text.into()]));
        self.files.insert(path, id);
        Ok(id)
    }
}
