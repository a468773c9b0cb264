//! What the rows of several files start from.

use laneflow_ir::row::{Key, Prop};
use laneflow_ir::{OpDef, Type};

use crate::attrs::{MmaShape, SHAPE};

pub(super) const MMA_SHAPE: Key<MmaShape> = Key::new(Prop::custom("shape", SHAPE));

/// An op with no operands and no results.
pub(super) const BARE: OpDef = OpDef::new("->", "attr-dict");

/// A boolean that is false unless it is written.
pub(super) const fn switch(name: &'static str) -> Prop {
    Prop::int(name, Type::I1).or("false")
}
