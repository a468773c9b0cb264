//! The rows of the dialect, and its attributes.

use std::collections::HashMap;
use std::sync::LazyLock;

use laneflow_ir::row::Prop;
use laneflow_ir::{Dialect, OpDef, OpRef, Result, Type};

use crate::Instruction;
pub use crate::attrs::*;

/// Selects an op's instruction, or says why there is none.
type Select = fn(OpRef<'_>) -> Result<Instruction>;

/// Declares rows as `ops!` does, each followed by `=>` and its [`Select`], which is also its verifier.
macro_rules! instructions {
    ($($(#[$doc:meta])* $ident:ident = $name:literal $row:expr => $select:expr;)*) => {
        laneflow_ir::ops! {
            pub(super) OPS;
            $($(#[$doc])* $ident = $name $row.verify(|op| crate::Instruction::select(op).map(drop));)*
        }
        pub(super) static SELECTORS: &[super::Select] = &[$($select),*];
    };
}

macro_rules! families {
    ($($family:ident)*) => {
        $(pub use $family::*;)*

        /// The `nvvm` dialect.
        pub static DIALECT: Dialect = Dialect::new("nvvm", &[$($family::OPS),*]).enums(ENUMS).attrs(RECORDS)
            .verify_attribute(crate::launch_bounds::verify_attribute)
            .verify(crate::target::verify_module);

        pub(crate) fn selector(def: &'static OpDef) -> Option<Select> {
            static BY_ROW: LazyLock<HashMap<&OpDef, Select>> = LazyLock::new(|| {
                let families = [$($family::OPS.iter().copied().zip($family::SELECTORS.iter().copied())),*];
                families.into_iter().flatten().collect()
            });
            BY_ROW.get(def).copied()
        }
    };
}

mod barrier;
mod bulk;
mod convert;
mod copy;
mod fence;
mod matrix;
mod mbarrier;
mod product;
mod registers;
mod scalar;
mod tensor;
mod tensor_memory;
mod tensor_product;
mod warp;
mod warpgroup;
mod wmma;

families!(
    barrier bulk convert copy fence matrix mbarrier product registers scalar
    tensor tensor_memory tensor_product warp warpgroup wmma
);

/// An op with no operands and no results.
const BARE: OpDef = OpDef::new("->", "attr-dict");

/// A boolean that is false unless it is written.
const fn switch(name: &'static str) -> Prop {
    Prop::int(name, Type::I1).or("false")
}
