//! The 2D blocks that `cl_intel_subgroup_2d_block_io` has.

use laneflow_ir::{OpRef, Result, Type};

use super::xevm;

/// What is done with a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    /// Reads so that each 32-bit register holds neighbouring rows of one column.
    ReadPacked,
    /// Reads so that each lane holds a row.
    ReadTransposed,
    Write,
    Prefetch,
}

/// One 2D block access: `count` blocks side by side, each of `rows` by `columns` elements of `bits` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block2d {
    pub action: Action,
    pub bits: i64,
    pub rows: i64,
    pub columns: i64,
    pub count: i64,
}

impl Block2d {
    /// The access that an `xevm` op makes.
    pub fn of(op: OpRef<'_>) -> Self {
        use xevm::BlockLoad2d as Keys;
        let action = match () {
            () if op.is(&xevm::BLOCKSTORE2D) => Action::Write,
            () if op.is(&xevm::BLOCKPREFETCH2D) => Action::Prefetch,
            () if op.get(Keys::transpose) == Some(true) => Action::ReadTransposed,
            () if op.get(Keys::pack_register) == Some(true) => Action::ReadPacked,
            () => Action::Read,
        };
        let [bits, rows, columns] = [Keys::element_bits, Keys::tile_height, Keys::tile_width]
            .map(|key| op.get(key).expect("every 2D access has a width and a shape"));
        // A store has one block.
        Self { action, bits, rows, columns, count: op.get(Keys::blocks).unwrap_or(1) }
    }

    /// All that [exist](Self::exists).
    pub fn all() -> impl Iterator<Item = Self> {
        use Action::*;
        let mut blocks = Vec::new();
        for action in [Read, ReadPacked, ReadTransposed, Write, Prefetch] {
            for (bits, count) in [8, 16, 32].into_iter().flat_map(|bits| [1, 2, 4].map(|count| (bits, count))) {
                for columns in [8, 16, 32] {
                    blocks.extend([1, 2, 4, 8, 16, 32].map(|rows| Self { action, bits, rows, columns, count }));
                }
            }
        }
        blocks.into_iter().filter(|block| block.exists())
    }

    /// Whether the hardware has it.
    pub fn exists(self) -> bool {
        use Action::*;
        matches!(
            (self.action, self.bits, self.columns, self.rows, self.count),
            (Read | Prefetch, 8, 32, 1 | 2 | 4 | 8 | 16 | 32, 1 | 2)
                | (Read | Prefetch, 8, 16, 8 | 16 | 32, 4)
                | (Read | Prefetch, 16, 16, 1 | 2 | 4 | 8 | 16 | 32, 1 | 2)
                | (Read | Prefetch, 32, 8, 1 | 2 | 4 | 8 | 16 | 32, 1 | 2)
                | (Read | Prefetch, 32, 16, 1 | 2 | 4 | 8 | 16 | 32, 1)
                | (ReadPacked | Prefetch, 8, 16, 32, 1 | 2 | 4)
                | (ReadPacked, 16, 16, 16 | 32, 1 | 2)
                | (ReadTransposed, 32, 8, 16 | 32, 1)
                | (Write, 8, 16 | 32, 1 | 2 | 4 | 8, 1)
                | (Write, 16 | 32, 16, 1 | 2 | 4 | 8, 1)
        )
    }

    /// How many registers each lane has, and the integer type of each.
    pub fn registers(self) -> (i64, Type) {
        let (bits, ty) = match (self.action, self.bits, self.columns) {
            (Action::ReadPacked, ..) | (_, 32, _) => (32, Type::I32),
            (_, 8, 16) => (8, Type::I8),
            _ => (16, Type::I16),
        };
        ((self.rows * self.columns * self.bits / (16 * bits)).max(1) * self.count, ty)
    }

    /// The name of the builtin.
    pub fn builtin(self) -> String {
        let action = match self.action {
            Action::Read => "read",
            Action::ReadPacked => "read_transform",
            Action::ReadTransposed => "read_transpose",
            Action::Write => "write",
            Action::Prefetch => "prefetch",
        };
        let Self { bits, rows, columns, count, .. } = self;
        format!("intel_sub_group_2d_block_{action}_{bits}b_{rows}r{columns}x{count}c")
    }

    /// Fails at `op` unless the access exists and moves as many bits for each lane as `data` has.
    pub fn check(self, op: OpRef<'_>, data: Option<Type>) -> Result<()> {
        let Self { bits, rows, columns, count, .. } = self;
        if !self.exists() {
            let is_of_kind = |block: &Self| block.action == self.action && block.bits == bits && block.count == 1;
            let shapes = Self::all().filter(is_of_kind).map(|block| format!("{}x{}", block.rows, block.columns));
            let help = match shapes.reduce(|all, more| format!("{all}, {more}")) {
                Some(shapes) => format!("single blocks of this kind are {shapes}"),
                None => "write the kernel on tiles, which are split into blocks that exist".into(),
            };
            let complaint = format!(
                "asks for {count} of {rows}x{columns} {bits}-bit elements, but there is no `{}`",
                self.builtin()
            );
            return Err(op.error(complaint).help(help));
        }
        let (registers, register) = self.registers();
        let wanted = registers * i64::from(op.cx.bit_width(register).unwrap_or(0));
        let fits = data.is_none_or(|data| laneflow_lowering::build::total_bits(op.cx, data) == Some(wanted));
        op.ensure(fits, format_args!("moves {wanted} bits for each lane, which its vector does not have"))
    }
}

/// Fails at `op` unless a 1D block access gives each lane a value of this type.
pub(crate) fn check_1d(op: OpRef<'_>, data: Type) -> Result<()> {
    let shape = (op.cx.element(data), op.cx.element_count(data).unwrap_or(1));
    let exists =
        matches!(shape, (Type::I8 | Type::I16, 16) | (Type::I8 | Type::I16 | Type::I32 | Type::I64, 1 | 2 | 4 | 8));
    op.ensure(exists, "can give each lane 1, 2, 4 or 8 elements, or 16 of at most two bytes")
}

#[cfg(test)]
mod tests {
    use super::Action::*;
    use super::*;
    use laneflow_lowering::intrinsics::Registry;

    #[test]
    fn the_registry_has_exactly_the_blocks_that_exist() {
        let mut cx = laneflow_ir::Context::new();
        laneflow_lowering::Targets::register(&mut cx, &crate::PVC);
        let registry = Registry::of(&cx);
        let sizes = [1, 2, 4, 8, 16, 32, 64];
        for action in [Read, ReadPacked, ReadTransposed, Write, Prefetch] {
            for (bits, rows) in [8, 16, 32].into_iter().flat_map(|bits| sizes.map(|rows| (bits, rows))) {
                for (columns, count) in sizes.into_iter().flat_map(|columns| [1, 2, 4].map(|count| (columns, count))) {
                    let block = Block2d { action, bits, rows, columns, count };
                    assert_eq!(registry.find(&block.builtin()).is_some(), block.exists(), "{block:?}");
                }
            }
        }
    }
}
