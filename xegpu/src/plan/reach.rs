//! Which tiles a block access needs in a [simple](crate::Layout::is_simple) layout.
//!
//! In lane code a block access names its layout with an XeGPU attribute. Only a reshape turns a simple layout into
//! another kind, so it must not hand one to a tile that is connected to such an access by anything but reshapes. That
//! would trade one conversion at the reshape for one at each access.

use cranelift_entity::EntityRef;
use laneflow_ir::dialects::vector;
use laneflow_ir::{Body, Context, Value};
use petgraph::unionfind::UnionFind;

use super::classify::{Rule, is_tile};
use crate::{blocks, edges};

/// The tiles of one function that block accesses reach.
pub(super) struct BlockReach(Vec<bool>);

impl BlockReach {
    pub fn new(cx: &Context, body: &Body) -> Self {
        let mut connected = UnionFind::<usize>::new(body.value_count());
        let mut accessed = Vec::new();
        for op in std::iter::once(body.root()).chain(body.walk()).map(|op| body.op(cx, op)) {
            let values = op.operands().iter().copied().chain(edges::defined_values(body, op.id));
            let tiles: Vec<Value> = values.filter(|&value| is_tile(op, value)).collect();
            for &tile in &tiles {
                connected.union(tile.index(), edges::representative(body, tile).index());
            }
            match Rule::of(op) {
                Rule::Control => {
                    for (operand, value) in op.operands().iter().enumerate() {
                        if let Some(receiver) = edges::receiver(body, op.id, operand) {
                            connected.union(value.index(), receiver.index());
                        }
                    }
                }
                // Another function may access what a call or a return hands it.
                Rule::Opaque => accessed.extend(tiles),
                _ if blocks::block_access(op).is_some() => accessed.extend(tiles),
                _ if op.is(&vector::SHAPE_CAST) => {}
                _ => tiles.iter().for_each(|tile| _ = connected.union(tile.index(), tiles[0].index())),
            }
        }
        let representatives = connected.into_labeling();
        let mut is_reached = vec![false; representatives.len()];
        accessed.into_iter().for_each(|tile| is_reached[representatives[tile.index()]] = true);
        Self(representatives.iter().map(|&representative| is_reached[representative]).collect())
    }

    /// A tile that was made later counts as reached.
    pub fn contains(&self, tile: Value) -> bool {
        self.0.get(tile.index()).is_none_or(|&is_reached| is_reached)
    }
}
