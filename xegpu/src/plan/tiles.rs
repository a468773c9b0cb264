//! What planning decides: the layout of every tile of one function.

use cranelift_entity::SecondaryMap;
use laneflow_ir::row::Effects;
use laneflow_ir::{Body, Result, Type, Value};

use super::rules::Rules;
use crate::Layout;

/// The layout of each tile, with the type that it had as a whole tile, which distribution changes.
pub(super) type Tiles = SecondaryMap<Value, Option<(Layout, Type)>>;

/// The layout of every tile of one function.
pub(crate) struct Plan<'a> {
    pub rules: Rules<'a>,
    tiles: Tiles,
}

impl<'a> Plan<'a> {
    /// Fails if owners that hold copies would each have the effects of an op with a layout rule.
    pub(super) fn new(rules: Rules<'a>, tiles: Tiles, body: &Body) -> Result<Self> {
        let plan = Self { rules, tiles };
        for op in plan.rules.declaring_ops().into_iter().map(|op| body.op(plan.rules.cx, op)) {
            let Some(main) = plan.rules.main_tile(op).filter(|_| op.own_effects().contains(Effects::WRITE)) else {
                continue;
            };
            let planned = plan.tile(main).0;
            let as_operand = op.operands().iter().position(|&operand| operand == main);
            let needed =
                as_operand.and_then(|operand| plan.rules.needs(op, plan.rules.rule(op), operand, Some(planned)));
            let layout = needed.unwrap_or(planned);
            if layout.has_copies() {
                return Err(op
                    .error(format_args!("may write to memory, but would run once for each copy in `{layout}`"))
                    .help("declare its effects in its row, or give it a tile that is dealt with no copies"));
            }
        }
        Ok(plan)
    }

    /// The layout of a tile; `None` for any other value.
    #[inline]
    pub fn layout(&self, value: Value) -> Option<Layout> {
        self.tiles[value].map(|(layout, _)| layout)
    }

    /// The layout and shape of a tile. A scalar counts as a tile with no dimensions that every owner has.
    #[inline]
    pub fn tile(&self, value: Value) -> (Layout, &'a [i64]) {
        match self.tiles[value] {
            Some((layout, ty)) => (layout, self.rules.cx.vector_shape(ty).expect("a tile is a vector")),
            None => (self.rules.everywhere, &[]),
        }
    }

    /// The shape of a tile.
    pub fn shape(&self, value: Value) -> &'a [i64] {
        self.tile(value).1
    }

    /// Layouts of a bitcast's source and result in which no element changes owner, as near to their own as can be.
    pub fn bitcast_layouts(&self, source: Value, result: Value) -> (Layout, Layout) {
        let (given, from) = self.tile(source);
        let (wanted, to) = self.tile(result);
        let last = from.len() - 1;
        let rescale = |layout: Layout| Some((layout, layout.rescaled(last, from[last], to[last])?));
        let whole = self.rules.everywhere;
        rescale(given).or_else(|| rescale(wanted.rescaled(last, to[last], from[last])?)).unwrap_or((whole, whole))
    }

    pub(super) fn set(&mut self, value: Value, layout: Layout, ty: Type) {
        self.tiles[value] = Some((layout, ty));
    }
}
