//! Workgroup code that tells its subgroups apart. Each is a lane of the registers, and they run in step.

use laneflow_ir::OpRef;
use laneflow_ir::dialects::{gpu, memref, vector};

use super::decoder::Decoder;
use super::types::Result;
use crate::FailureKind;
use crate::failure::Fault;
use crate::machine::Machine;
use crate::program::Runner;
use crate::registers::Slots;

/// Whether it shows how many subgroups run an op on scalars.
pub(super) fn may_run_once(op: OpRef<'_>) -> bool {
    [&memref::ATOMIC_RMW, &gpu::PRINTF, &vector::PRINT].contains(&op.def())
}

/// Whether all lanes are running, and have the same words in some registers.
fn are_alike(m: &Machine<'_>, operands: &[Slots]) -> bool {
    let mut registers = operands.iter().flat_map(|slots| slots.each()).map(|register| &m.regs[register.words()]);
    m.active == m.full && registers.all(|words| words.iter().all(|&word| word == words[0]))
}

impl Decoder<'_> {
    pub(super) fn tells_subgroups_apart(&self) -> bool {
        matches!(self.program.runner, Runner::Workgroup(_)) && self.program.width > 1
    }

    /// Where the subgroups differ at a tile op, each does its share, which only the compiler's layout names.
    pub(super) fn require_alike(&mut self, op: OpRef<'_>) {
        let operands = self.all(op.operands());
        self.emit(operands.iter().map(|slots| slots.count).sum(), move |m| {
            let complaint = "cannot be simulated: it works on a workgroup's tile, but differs between subgroups";
            are_alike(m, &operands).then_some(()).ok_or_else(|| Fault::new(FailureKind::Unsupported, None, complaint))
        });
    }

    /// Decodes an op with an effect. If all subgroups reach it with equal operands, the workgroup runs it once.
    pub(super) fn once_if_alike(&mut self, op: OpRef<'_>, decode: impl FnOnce(&mut Self) -> Result) -> Result {
        let operands = self.all(op.operands());
        let is_once = self.fresh(1);
        self.emit(1, move |m| {
            let once = are_alike(m, &operands);
            m.regs[is_once.start] = once.into();
            m.active = if once { 1 } else { m.active };
            Ok(())
        });
        decode(self)?;
        let results: Vec<_> = op.results().flat_map(|result| self.get(result).each()).collect();
        self.emit(1, move |m| {
            if m.regs[is_once.start] == 1 {
                m.active = m.full;
                for register in &results {
                    let first = m.regs[register.start];
                    m.regs[register.words()].fill(first);
                }
            }
            Ok(())
        });
        Ok(())
    }
}
