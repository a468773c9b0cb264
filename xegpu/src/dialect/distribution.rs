//! Whether a layout, as it is written, deals a tile evenly.

use laneflow_ir::{Attr, Context, Shape};

use super::LayoutAttr;

/// A layout or a slice of one, with only the dimensions that the slice leaves. `order` is left out.
pub(super) fn sliced(cx: &Context, attr: Attr) -> Option<LayoutAttr> {
    let (layout, kept) = LayoutAttr::flatten(cx, attr)?;
    let pick = |sizes: &Shape| kept.iter().filter_map(|&dim| sizes.get(dim).copied()).collect();
    Some(LayoutAttr {
        sg_layout: pick(&layout.sg_layout),
        sg_data: pick(&layout.sg_data),
        inst_data: pick(&layout.inst_data),
        lane_layout: pick(&layout.lane_layout),
        lane_data: pick(&layout.lane_data),
        order: Shape::new(),
    })
}

/// Whether subgroups, instructions and lanes in turn get equal pieces of a tile. Only subgroups may hold copies.
pub(super) fn deals_evenly(layout: &LayoutAttr, tile: &[i64]) -> bool {
    let deals = |(dim, &size): (usize, &i64)| {
        let of_subgroup = subgroup_piece(size, layout.sg_layout.get(dim), layout.sg_data.get(dim))?;
        let of_instruction = piece(of_subgroup, None, layout.inst_data.get(dim))?;
        piece(of_instruction, layout.lane_layout.get(dim), layout.lane_data.get(dim))
    };
    layout.rank() == tile.len() && tile.iter().enumerate().all(|size| deals(size).is_some())
}

/// What each of some `owners` is dealt at a time along a dimension of `size` elements.
fn piece(size: i64, owners: Option<&i64>, data: Option<&i64>) -> Option<i64> {
    let share = quotient(size, *owners.unwrap_or(&1))?;
    let data = *data.unwrap_or(&share);
    quotient(share, data).map(|_| data)
}

/// Like [`piece`], but the deal may wrap round, so that several subgroups get the same elements.
fn subgroup_piece(size: i64, owners: Option<&i64>, data: Option<&i64>) -> Option<i64> {
    if data == Some(&size) {
        return Some(size);
    }
    let owners = *owners.unwrap_or(&1);
    let share = quotient(size, owners).or_else(|| quotient(owners, size).map(|_| size))?;
    let data = *data.unwrap_or(&share);
    quotient(share, data).or_else(|| quotient(data, share)).map(|_| data)
}

/// `whole` over `part`, if nothing remains.
fn quotient(whole: i64, part: i64) -> Option<i64> {
    (whole.checked_rem(part)? == 0).then(|| whole / part)
}
