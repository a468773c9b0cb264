//! A body, block, op or value has the same number in the engine as in the IR.

use cranelift_entity::EntityRef;
use laneflow_analysis::{self as engine, Func};

use crate::{Block, BodyId, Op, Value};

macro_rules! same_ids {
    ($($ours:ty = $theirs:ty;)*) => {$(
        impl From<$ours> for $theirs {
            #[inline]
            fn from(id: $ours) -> Self {
                Self::new(id.index())
            }
        }

        impl From<$theirs> for $ours {
            #[inline]
            fn from(id: $theirs) -> Self {
                Self::new(id.index())
            }
        }
    )*};
}

same_ids! {
    BodyId = Func;
    Block = engine::Block;
    Op = engine::Op;
    Value = engine::Value;
}

#[inline]
pub(super) fn ids(values: &[Value]) -> impl Iterator<Item = engine::Value> {
    values.iter().map(|&value| value.into())
}
