//! The `laneflow` ops of lane code, which stand for a target's instructions until those are selected.

use laneflow_ir::OpRef;
use laneflow_xegpu::ops::Dpas;
use laneflow_xegpu::own_ops::{self, LaneCopy, LoadFragments, LoadGlobal, Mma, StoreShared, WaitCopies};
use laneflow_xegpu::{Layout, Level};

use super::access::Chunks;
use super::decoder::Decoder;
use super::types::{Result, element, unknown};
use crate::memory::{Space, Spaces, Span, aligned, banks};

/// The rows of a fragment, and the bytes of each.
const ROWS: usize = 8;
const ROW_BYTES: usize = 16;

impl<'a> Decoder<'a> {
    pub(super) fn own(&mut self, op: OpRef<'a>) -> Result {
        match () {
            () if let Some(Mma { lhs, rhs, acc, .. }) = Mma::of(op) => return self.dpas(op, &Dpas::new(lhs, rhs, acc)),
            () if let Some(load) = LoadFragments::of(op) => return self.load_fragments(op, &load),
            () if let Some(copy) = LaneCopy::of(op) => {
                return self.start_copies(op, [copy.to, copy.from], copy.bytes, copy.filled);
            }
            () if let Some(LoadGlobal { address }) = LoadGlobal::of(op) => {
                return self.transfer(op, Chunks::at(self.get(address)), None);
            }
            () if let Some(StoreShared { value, address }) = StoreShared::of(op) => {
                return self.transfer(op, Chunks::at(self.get(address)), Some(value));
            }
            () if op.is(&own_ops::COMMIT_COPIES) => self.commit_copies(),
            () if let Some(wait) = WaitCopies::of(op) => self.wait_for_copies(wait.pending as u64),
            () if op.is(&own_ops::SUBGROUP_BARRIER) => self.fence(Spaces::ALL),
            () => return unknown(op),
        }
        Ok(())
    }

    /// Lanes `8f` to `8f + 7` give the rows of fragment `f`, and the op's layout deals each fragment.
    fn load_fragments(&mut self, op: OpRef<'_>, load: &LoadFragments) -> Result {
        let size = element(op, op.result_type())?.bits() as usize / 8;
        let columns = ROW_BYTES / size;
        let shape = [ROWS as i64, columns as i64];
        let Ok(Some(layout)) = Layout::from_attr(op.cx, load.layout, Level::Lanes, &shape) else { return unknown(op) };
        let addresses = self.get(load.address);
        let out = self.place(op, op.result())?;
        let each = layout.registers(&shape);
        let givers = out.count / each * ROWS;
        if layout.owners() as usize != out.lanes || layout.has_copies() || out.count % each != 0 || givers > out.lanes {
            return unknown(op);
        }
        // The lane and the register of each element of a fragment.
        let place = |index: usize| {
            let coords = [(index / columns) as i64, (index % columns) as i64];
            (layout.owner(&coords, 0) as usize, layout.register(&shape, &coords))
        };
        let places: Vec<(usize, usize)> = (0..ROWS * columns).map(place).collect();
        self.emit(out.count, move |m| {
            m.meet()?;
            for giver in 0..givers {
                let address = m.regs[addresses.at(0, giver)];
                aligned(Some(giver), address, ROW_BYTES as u64)?;
                Space::Shared.check(Some(giver), address)?;
                let take = |column: usize, bits| {
                    let (lane, register) = places[giver % ROWS * columns + column];
                    m.regs[out.at(giver / ROWS * each + register, lane)] = bits;
                };
                // Other lanes get the row, so the subgroup reads it as one.
                m.memory
                    .load(None, Span { address, count: columns, size }, take)
                    .map_err(|fault| fault.in_lane(giver))?;
            }
            if m.launch.forbids_bank_conflicts {
                banks::check((0..givers).map(|giver| (giver, m.regs[addresses.at(0, giver)])), ROW_BYTES)?;
            }
            m.meet()
        });
        Ok(())
    }
}
