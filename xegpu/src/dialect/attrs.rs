//! The attributes that describe layouts, as they are written.

use std::fmt::Write;

use laneflow_ir::text::{Parser, write_list};
use laneflow_ir::{Attr, Context, Custom, Result, Shape};

/// Reads `<name = ..., name = ...>`. `field` reads what follows a name and `=`, or returns false if it knows no such name.
pub(super) fn parse_fields<'a>(
    p: &mut Parser<'a>,
    mut field: impl FnMut(&mut Parser<'a>, &str) -> Result<bool>,
) -> Result<()> {
    let mut seen = Vec::new();
    let one_field = |p: &mut Parser<'a>| {
        let start = p.offset();
        let name = p.word()?;
        p.expect("=")?;
        if seen.contains(&name) || !field(p, name)? {
            return Err(p.error_at(start, format!("`{name}` is unknown here, or given twice")));
        }
        seen.push(name);
        Ok(())
    };
    p.list("<", ">", one_field).map(drop)
}

fn parse_sizes(p: &mut Parser<'_>) -> Result<Shape> {
    Ok(p.list("[", "]", |p| p.integer::<i32>().map(i64::from))?.into())
}

/// Writes the lists that are not empty as `<name = [1, 2], ...>`.
fn print_lists(out: &mut String, fields: &[(&str, &Shape)]) {
    out.push('<');
    write_list(out, fields.iter().filter(|(_, sizes)| !sizes.is_empty()), |out, (name, sizes)| {
        _ = write!(out, "{name} = {sizes:?}")
    });
    out.push('>');
}

/// `#xegpu.layout`, or the older `#xegpu.sg_map`. A field that was left out is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LayoutAttr {
    /// How many subgroups share each dimension.
    pub sg_layout: Shape,
    /// The piece that a subgroup is dealt at a time.
    pub sg_data: Shape,
    /// The piece that one instruction handles.
    pub inst_data: Shape,
    /// How many lanes share each dimension.
    pub lane_layout: Shape,
    /// The piece that a lane is dealt at a time.
    pub lane_data: Shape,
    /// The dimensions from the one along which ids count fastest. Empty is the last one first.
    pub order: Shape,
}

impl LayoutAttr {
    fn fields(&self) -> [(&str, &Shape); 6] {
        let Self { sg_layout, sg_data, inst_data, lane_layout, lane_data, order } = self;
        [
            ("sg_layout", sg_layout),
            ("sg_data", sg_data),
            ("inst_data", inst_data),
            ("lane_layout", lane_layout),
            ("lane_data", lane_data),
            ("order", order),
        ]
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.sg_layout.len().max(self.inst_data.len()).max(self.lane_layout.len())
    }

    pub(super) fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        let start = p.offset();
        let mut layout = Self::default();
        parse_fields(p, |p, name| {
            *match name {
                "sg_layout" => &mut layout.sg_layout,
                "sg_data" => &mut layout.sg_data,
                "inst_data" => &mut layout.inst_data,
                "lane_layout" | "wi_layout" => &mut layout.lane_layout,
                "lane_data" | "wi_data" => &mut layout.lane_data,
                "order" => &mut layout.order,
                _ => return Ok(false),
            } = parse_sizes(p)?;
            Ok(true)
        })?;
        layout.flaw().map_or_else(|| Ok(p.cx.custom_attr(layout.clone())), |flaw| Err(p.error_at(start, flaw)))
    }

    fn flaw(&self) -> Option<&'static str> {
        let fields = self.fields();
        let rank = self.rank();
        if rank == 0 {
            Some("a layout needs `sg_layout`, `inst_data` or `lane_layout`")
        } else if fields.iter().any(|(_, sizes)| !sizes.is_empty() && sizes.len() != rank) {
            Some("the lists of a layout must be equally long")
        } else if fields[..5].iter().any(|(_, sizes)| sizes.iter().any(|&size| size < 1)) {
            Some("the sizes of a layout must be above 0")
        } else if self.sg_data.len() > self.sg_layout.len() || self.lane_data.len() > self.lane_layout.len() {
            Some("`sg_data` needs `sg_layout`, and `lane_data` needs `lane_layout`")
        } else if !self.order.is_empty() && self.sg_layout.is_empty() && self.lane_layout.is_empty() {
            Some("`order` needs `sg_layout` or `lane_layout`")
        } else {
            let is_permutation = (0..self.order.len() as i64).all(|dim| self.order.contains(&dim));
            (!is_permutation).then_some("`order` must name each dimension once")
        }
    }

    /// The layout within a layout or slice attribute, and which of its dimensions the slices leave.
    pub fn flatten(cx: &Context, mut attr: Attr) -> Option<(&Self, Vec<usize>)> {
        let mut slices = Vec::new();
        while let Some(slice) = cx.attr_as::<SliceAttr>(attr) {
            slices.push(&slice.dims);
            attr = slice.parent;
        }
        let layout = cx.attr_as::<Self>(attr)?;
        let slice = |kept: Vec<usize>, dims: &&Shape| {
            (0..).zip(kept).filter(|(at, _)| !dims.contains(at)).map(|(_, dim)| dim).collect()
        };
        Some((layout, slices.iter().rev().fold((0..layout.rank()).collect(), slice)))
    }
}

impl Custom for LayoutAttr {
    fn name(&self) -> &'static str {
        "#xegpu.layout"
    }

    fn print(&self, _: &Context, out: &mut String) {
        print_lists(out, &self.fields());
    }
}

/// `#xegpu.slice`: a layout with some dimensions taken away. Owners that differed only along them hold copies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SliceAttr {
    /// A layout or another slice.
    pub parent: Attr,
    /// The dimensions that are taken away.
    pub dims: Shape,
}

impl SliceAttr {
    pub(super) fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        p.expect("<")?;
        let start = p.offset();
        let parent = p.attr()?;
        [",", "dims", "="].into_iter().try_for_each(|token| p.expect(token))?;
        let dims = parse_sizes(p)?;
        p.expect(">")?;
        let rank = LayoutAttr::flatten(p.cx, parent).map_or(0, |(_, kept)| kept.len() as i64);
        if rank == 0 || (0..rank).filter(|dim| dims.contains(dim)).count() != dims.len() {
            return Err(p.error_at(start, "a slice needs a layout, and distinct dimensions of it"));
        }
        Ok(p.cx.custom_attr(Self { parent, dims }))
    }
}

impl Custom for SliceAttr {
    fn name(&self) -> &'static str {
        "#xegpu.slice"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        let _ = write!(out, "<{}, dims = {:?}>", cx.attr_text(self.parent), self.dims);
    }
}

/// `#xegpu.mem_layout`: how a matrix lies in shared memory. A field that was left out is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemLayout {
    /// The shape of the pieces that are each contiguous.
    pub block: Shape,
    /// The step of each dimension, before blocking.
    pub stride: Shape,
}

impl MemLayout {
    pub(super) fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        let mut layout = Self::default();
        parse_fields(p, |p, name| {
            *match name {
                "block" => &mut layout.block,
                "stride" => &mut layout.stride,
                _ => return Ok(false),
            } = parse_sizes(p)?;
            Ok(true)
        })?;
        Ok(p.cx.custom_attr(layout))
    }
}

impl Custom for MemLayout {
    fn name(&self) -> &'static str {
        "#xegpu.mem_layout"
    }

    fn print(&self, _: &Context, out: &mut String) {
        print_lists(out, &[("block", &self.block), ("stride", &self.stride)]);
    }
}

/// Whether a property of this name holds a layout.
#[inline]
pub(crate) fn names_layout(name: &str) -> bool {
    name.starts_with("layout") || name.ends_with("layout")
}
