//! The rows of the dialect, and its attributes.

pub use crate::attrs::*;

/// Declares rows as `ops!` does, each followed by `=>` and the function that selects its instruction, which is also its
/// verifier.
macro_rules! instructions {
    ($($(#[$doc:meta])* $ident:ident = $name:literal $row:expr => $select:expr;)*) => {
        laneflow_ir::ops! {
            pub(super) OPS;
            $($(#[$doc])* $ident = $name $row
                .implements(&[&crate::instruction::Selector($select)])
                .verify(|op| crate::Instruction::select(op).map(drop));)*
        }
    };
}

macro_rules! tables {
    ($($module:ident)*) => {
        $(pub use $module::*;)*
        pub(crate) static TABLES: &[&[&laneflow_ir::OpDef]] = &[$($module::OPS),*];
    };
}

mod barrier;
mod bulk;
mod common;
mod convert;
mod copy;
mod fence;
mod matrix;
mod mbarrier;
mod product;
mod product_syntax;
mod registers;
mod scalar;
mod tensor;
mod tensor_memory;
mod tensor_product;
mod warp;
mod warpgroup;
mod wmma;

tables!(
    barrier bulk convert copy fence matrix mbarrier product registers scalar
    tensor tensor_memory tensor_product warp warpgroup wmma
);
