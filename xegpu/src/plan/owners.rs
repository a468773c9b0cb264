//! What differs between planning for subgroups and planning for lanes: defaults and costs.

use laneflow_ir::{OpRef, Type};

use crate::{Access, Layout, Level, MatrixInstruction, Target, blocks};

/// A rough count of a lane's instructions, times how often they run.
pub(crate) type Cost = u64;

/// The most elements of one tile that a lane may hold.
pub(crate) const MAX_REGISTERS: usize = 1 << 13;

/// What one register costs to get from another lane: a few shuffles and the selects around them.
const SHUFFLED: Cost = 12;
/// What one register costs to load or store without a block instruction: its address, its mask and the access.
const SCATTERED: Cost = 4;
/// What one element costs to get from another subgroup, through shared memory and two barriers.
const SHARED: Cost = 16;
/// The longest run of a row that a lane takes by default, where no block instruction says otherwise.
const WIDE_ACCESS: i64 = 4;

#[derive(Clone, Copy)]
pub(crate) enum Owners<'a> {
    Subgroups(u32),
    Lanes(&'a dyn Target),
}

/// The first instruction whose shape divides that of a product.
pub(crate) fn matrix_instruction(target: &dyn Target, factor: Type, [m, n, k]: [i64; 3]) -> Option<&MatrixInstruction> {
    let divides = |row: &&MatrixInstruction| row.shape.iter().zip([m, n, k]).all(|(part, whole)| whole % part == 0);
    target.matrix_instructions().iter().filter(|row| row.factor == factor).find(divides)
}

impl<'a> Owners<'a> {
    pub fn level(self) -> Level {
        match self {
            Self::Subgroups(_) => Level::Subgroups,
            Self::Lanes(_) => Level::Lanes,
        }
    }

    pub fn count(self) -> u32 {
        match self {
            Self::Subgroups(count) => count,
            Self::Lanes(target) => target.lanes(),
        }
    }

    pub fn replicated(self) -> Layout {
        Layout::replicated(self.count())
    }

    /// Whether each owner has room for its share.
    pub fn can_hold(self, shape: &[i64], layout: &Layout) -> bool {
        matches!(self, Self::Subgroups(_)) || layout.registers(shape) <= MAX_REGISTERS
    }

    /// The layout of a tile that nothing has a wish about.
    pub fn default_layout(self, shape: &[i64]) -> Layout {
        match self {
            Self::Subgroups(count) => Layout::in_bands(shape, count),
            Self::Lanes(target) if target.block_instructions().is_empty() => {
                let each = shape.iter().product::<i64>() / i64::from(target.lanes());
                Layout::along_rows(shape, target.lanes(), 1 << each.clamp(1, WIDE_ACCESS).ilog2())
            }
            Self::Lanes(target) => Layout::along_rows(shape, target.lanes(), 1),
        }
    }

    /// The instruction that a lane-level plan builds a product from.
    pub fn instruction(self, dpas: OpRef<'_>) -> Option<&'a MatrixInstruction> {
        let Self::Lanes(target) = self else { return None };
        let (&[m, k], &[_, n]) = (dpas.cx.shape(dpas.operand_type(0))?, dpas.cx.shape(dpas.operand_type(1))?) else {
            return None;
        };
        matrix_instruction(target, dpas.cx.element(dpas.operand_type(0)), [m, n, k])
    }

    pub fn conversion_cost(self, shape: &[i64], from: &Layout, to: &Layout) -> Cost {
        if from.agrees_with(to) {
            return 0;
        }
        let (held, wanted) = (from.registers(shape) as Cost, to.registers(shape) as Cost);
        match self {
            Self::Subgroups(_) => SHARED * (held + wanted),
            Self::Lanes(_) if from.covers(to) => held,
            Self::Lanes(_) => SHUFFLED * wanted,
        }
    }

    /// The cost of moving a tile between global memory and a layout.
    pub fn access_cost(self, access: Access, bits: u32, shape: &[i64], layout: &Layout) -> Cost {
        let registers = layout.registers(shape) as Cost;
        match self {
            Self::Subgroups(_) => registers,
            Self::Lanes(target) => blocks::cover(target, access, bits, shape, layout)
                .map_or(SCATTERED * registers, |pieces| pieces.len() as Cost),
        }
    }
}
