//! Layouts as `#xegpu.layout` and `#xegpu.slice` attributes.

use laneflow_ir::{Attr, Context, Shape};

use super::{Digit, Layout, Level, MAX_OWNERS};
use crate::{LayoutAttr, SliceAttr};

impl Level {
    fn owners(self) -> &'static str {
        match self {
            Self::Subgroups => "subgroups",
            Self::Lanes => "lanes",
        }
    }

    /// How many owners share each dimension, and what each is dealt at a time.
    fn fields(self, attr: &LayoutAttr) -> (&Shape, &Shape) {
        match self {
            Self::Subgroups => (&attr.sg_layout, &attr.sg_data),
            Self::Lanes => (&attr.lane_layout, &attr.lane_data),
        }
    }

    /// How many owners a layout or slice attribute has at this level; `None` if it does not speak of it.
    pub(crate) fn owner_count(self, cx: &Context, attr: Attr) -> Option<i64> {
        let counts = self.fields(LayoutAttr::flatten(cx, attr)?.0).0;
        (!counts.is_empty()).then(|| counts.iter().fold(1, |all: i64, &count| all.saturating_mul(count)))
    }
}

/// A layout attribute less some of its dimensions.
fn slice(cx: &Context, parent: Attr, dims: Shape) -> Attr {
    if dims.is_empty() { parent } else { cx.custom_attr(SliceAttr { parent, dims }) }
}

/// A layout or slice attribute whose layout is what `edit` makes of it, if it makes anything.
pub(crate) fn edit_attr(
    cx: &Context,
    attr: Attr,
    edit: impl FnOnce(&LayoutAttr) -> Option<LayoutAttr>,
) -> Option<Attr> {
    let (written, kept) = LayoutAttr::flatten(cx, attr)?;
    let sliced = (0..written.rank()).filter(|dim| !kept.contains(dim)).map(|dim| dim as i64).collect();
    Some(slice(cx, cx.custom_attr(edit(written)?), sliced))
}

impl Layout {
    /// What an attribute says of a tile at one level: `None` if nothing, or why it cannot hold.
    pub fn from_attr(cx: &Context, attr: Attr, level: Level, shape: &[i64]) -> Result<Option<Self>, String> {
        let Some((written, kept)) = LayoutAttr::flatten(cx, attr) else { return Ok(None) };
        let Some(owners) = level.owner_count(cx, attr) else { return Ok(None) };
        if kept.len() != shape.len() {
            return Err(format!("the layout has {} dimensions, but the tile has {}", kept.len(), shape.len()));
        }
        if owners > MAX_OWNERS.into() {
            return Err(format!("the layout has {owners} {}, but the limit is {MAX_OWNERS}", level.owners()));
        }
        let (counts, data) = level.fields(written);
        let mut digits = Vec::new();
        let mut packing = None;
        for position in 0..counts.len() {
            let written_dim = written.order.get(position).map_or(counts.len() - 1 - position, |&dim| dim as usize);
            let count = counts[written_dim];
            let Some(dim) = kept.iter().position(|&other| other == written_dim) else {
                digits.push(Digit::new(None, count, 0));
                continue;
            };
            let size = shape[dim];
            if size < 1 {
                return Err(format!("a dimension of {size} elements cannot be dealt"));
            }
            let whole_share = if level == Level::Subgroups { (size / count).max(1) } else { 1 };
            let run = data.get(written_dim).map_or(whole_share, |&run| run.min(size));
            let sharers = count.min(size / run);
            if size % (sharers * run) != 0 || count % sharers != 0 {
                return Err(format!("{size} elements cannot be dealt to {count} {}, {run} at a time", level.owners()));
            }
            digits.extend([Digit::new(Some(dim), sharers, run), Digit::new(None, count / sharers, 0)]);
            packing = packing.or((level == Level::Lanes && count == 1 && run > 1).then_some((dim, run)));
        }
        let layout = Self::try_new(digits).map_err(|flaw| flaw.to_string())?;
        Ok(Some(layout.with_packing(packing)))
    }

    /// The attribute that says this of a tile. Copies become dimensions that a slice takes away.
    ///
    /// XeGPU can say only a [simple](Self::is_simple) layout. Any other gives a string of its words, which no op takes.
    pub fn to_attr(&self, cx: &Context, level: Level, shape: &[i64]) -> Attr {
        if !self.is_simple() {
            return cx.str_attr(&self.to_string());
        }
        let undealt_run = |dim: usize| match (level, self.packing()) {
            (Level::Subgroups, _) => shape[dim],
            (Level::Lanes, packing) => packing.filter(|packing| packing.0 == dim).map_or(1, |packing| packing.1),
        };
        let mut counts = Shape::from_elem(1, shape.len());
        let mut data: Shape = (0..shape.len()).map(undealt_run).collect();
        let mut order = Shape::new();
        // An attribute has at least one dimension.
        let filler = (shape.is_empty() && self.digits().is_empty()).then(|| Digit::copies(1));
        for digit in self.digits().iter().copied().chain(filler) {
            let dim = digit.dim().unwrap_or(counts.len());
            counts.resize(counts.len().max(dim + 1), 1);
            data.resize(counts.len(), 1);
            counts[dim] = digit.size();
            data[dim] = digit.stride().max(1);
            order.push(dim as i64);
        }
        let sliced: Shape = (shape.len() as i64..counts.len() as i64).collect();
        if order.is_sorted_by(|faster, slower| faster > slower) {
            order.clear();
        } else {
            let rest: Shape = (0..counts.len() as i64).rev().filter(|dim| !order.contains(dim)).collect();
            order.extend(rest);
        }
        let parent = cx.custom_attr(match level {
            Level::Subgroups => LayoutAttr { sg_layout: counts, sg_data: data, order, ..Default::default() },
            Level::Lanes => LayoutAttr { lane_layout: counts, lane_data: data, order, ..Default::default() },
        });
        slice(cx, parent, sliced)
    }
}
