//! Covering a tile with a target's block instructions.

use laneflow_ir::OpRef;

use crate::{Access, BlockForm, BlockInstruction, Layout, Target, TensorDesc, ops};

/// One instruction of a cover, and the row and column of the tile where it starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub instruction: BlockInstruction,
    pub origin: [i64; 2],
}

/// The direction of an op on a block descriptor.
pub(crate) fn block_access(op: OpRef<'_>) -> Option<Access> {
    let rows = [(&ops::LOAD_ND, Access::Load), (&ops::STORE_ND, Access::Store), (&ops::PREFETCH_ND, Access::Prefetch)];
    rows.into_iter().find(|(def, _)| op.is(def)).map(|(_, access)| access)
}

/// The largest instructions that move a tile of one or two dimensions between memory and `layout`.
pub(crate) fn cover(
    target: &dyn Target,
    access: Access,
    bits: u32,
    shape: &[i64],
    layout: &Layout,
) -> Option<Vec<Piece>> {
    let (size, forms): ([i64; 2], &[BlockForm]) = match *shape {
        [length] => ([1, length], &[BlockForm::Linear]),
        [rows, columns] if layout.packing().is_some_and(|(dim, _)| dim == 0) => {
            ([rows, columns], &[BlockForm::Packed, BlockForm::Plain])
        }
        [rows, columns] => ([rows, columns], &[BlockForm::Plain, BlockForm::Packed, BlockForm::Transposed]),
        _ => return None,
    };
    let suits = |row: &&BlockInstruction| {
        row.access == access && row.bits == bits && row.shape[0] <= size[0] && row.shape[1] * row.count <= size[1]
    };
    let deals_alike =
        |row: &&BlockInstruction| access == Access::Prefetch || row.layout(target.lanes()).agrees_with(layout);
    forms.iter().find_map(|&form| {
        let rows: Vec<_> = target
            .block_instructions()
            .iter()
            .filter(suits)
            .filter(|row| row.form == form)
            .filter(deals_alike)
            .collect();
        cover_with(&rows, size)
    })
}

/// Takes the widest strip of columns that some instructions can fill from top to bottom, and so on to the right.
fn cover_with(rows: &[&BlockInstruction], [height, width]: [i64; 2]) -> Option<Vec<Piece>> {
    let span = |row: &BlockInstruction| row.shape[1] * row.count;
    let mut pieces = Vec::new();
    let mut x = 0;
    while x < width {
        let strip = rows
            .iter()
            .filter(|row| span(row) <= width - x && height % row.shape[0] == 0)
            .map(|row| span(row))
            .max()?;
        let mut y = 0;
        while y < height {
            let fitting = rows.iter().filter(|row| span(row) == strip && row.shape[0] <= height - y);
            let instruction = **fitting.min_by_key(|row| (-row.shape[0], row.grouping, row.count))?;
            pieces.push(Piece { instruction, origin: [y, x] });
            y += instruction.shape[0];
        }
        x += strip;
    }
    Some(pieces)
}

/// The instruction that a lane-level block access names by its descriptor and properties.
pub(crate) fn instruction_of(target: &dyn Target, op: OpRef<'_>, desc: &TensorDesc) -> Option<BlockInstruction> {
    let (form, shape) = match desc.shape[..] {
        [length] => (BlockForm::Linear, [1, length]),
        [rows, columns] if op.get(ops::LoadNd::transpose).is_some_and(|order| order[0] == 1) => {
            (BlockForm::Transposed, [rows, columns])
        }
        [rows, columns] if op.is_set(ops::LoadNd::packed) => (BlockForm::Packed, [rows, columns]),
        [rows, columns] => (BlockForm::Plain, [rows, columns]),
        _ => return None,
    };
    let wanted = (block_access(op)?, form, op.cx.bit_width(desc.element)?, shape, desc.array_length);
    let matching = target
        .block_instructions()
        .iter()
        .filter(|row| (row.access, row.form, row.bits, row.shape, row.count) == wanted);
    matching.min_by_key(|row| row.grouping).copied()
}
