//! The descriptors of tiles in memory.

use laneflow_ir::dialects::arith;
use laneflow_ir::flow::Space;
use laneflow_ir::row::PropKind;
use laneflow_ir::text::{Parser, write_shape};
use laneflow_ir::{Attr, Builder, Context, Custom, Result, Shape, Type, Value};

use super::attrs::{LayoutAttr, MemLayout, parse_fields};
use super::distribution::deals_evenly;
use super::keywords::MEMORY_SPACE;

/// `#xegpu.block_tdesc_attr` or `#xegpu.scatter_tdesc_attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Encoding {
    is_scattered: bool,
    is_shared: bool,
    /// The array length or the chunk size.
    count: i64,
    checks_bounds: bool,
}

impl Encoding {
    const BLOCK: Self = Self { is_scattered: false, is_shared: false, count: 1, checks_bounds: true };

    fn count_name(&self) -> &'static str {
        if self.is_scattered { "chunk_size" } else { "array_length" }
    }

    pub(super) fn parse(p: &mut Parser<'_>, is_scattered: bool) -> Result<Attr> {
        let mut encoding = Self { is_scattered, ..Self::BLOCK };
        parse_fields(p, |p, name| {
            match name {
                "memory_space" => {
                    let start = p.offset();
                    let space = p.prop(PropKind::Enum(&MEMORY_SPACE))?;
                    let space = MEMORY_SPACE.read(p.cx, space);
                    encoding.is_shared = space.ok_or_else(|| p.error_at(start, "expected `global` or `slm`"))? != 0;
                }
                "boundary_check" if !is_scattered => encoding.checks_bounds = p.scalar_bits(Type::I1)? != 0,
                _ if name == encoding.count_name() => {
                    let start = p.offset();
                    let count = p.attr()?;
                    let count = p.cx.as_int(count).filter(|count| (1..1 << 31).contains(count));
                    encoding.count =
                        count.ok_or_else(|| p.error_at(start, format!("`{name}` must be from 1 to 2^31")))?;
                }
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(p.cx.custom_attr(encoding))
    }
}

impl Custom for Encoding {
    fn name(&self) -> &'static str {
        if self.is_scattered { "#xegpu.scatter_tdesc_attr" } else { "#xegpu.block_tdesc_attr" }
    }

    fn print(&self, _: &Context, out: &mut String) {
        let fields = [
            self.is_shared.then(|| "memory_space = slm".to_owned()),
            (self.count != 1).then(|| format!("{} = {} : i64", self.count_name(), self.count)),
            (!self.checks_bounds).then(|| "boundary_check = false".to_owned()),
        ];
        out.extend(["<", &fields.into_iter().flatten().collect::<Vec<_>>().join(", "), ">"]);
    }
}

/// Reads `<8x16xf32, attribute, ...>`.
fn parse_shaped(p: &mut Parser<'_>) -> Result<(Shape, Type, Vec<Attr>)> {
    p.expect("<")?;
    let start = p.offset();
    let shape = p.shape()?;
    let element = p.ty()?;
    let mut attrs = Vec::new();
    while p.eat(",") {
        attrs.push(p.attr()?);
    }
    let count = shape
        .iter()
        .try_fold(1i32, |count, &size| count.checked_mul(i32::try_from(size).ok().filter(|&size| size > 0)?));
    if shape.is_empty() || count.is_none() || p.cx.bit_width(element).is_none_or(|bits| bits == 0) {
        return Err(p.error_at(
            start,
            "a descriptor needs static sizes above 0, fewer than 2^31 elements, and numbers as elements",
        ));
    }
    p.expect(">").map(|()| (shape, element, attrs))
}

/// `!xegpu.tensor_desc`: a block of a surface, or a set of scattered chunks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorDesc {
    /// The shape of one block; for scattered chunks, their count and, unless it is 1, their size.
    pub shape: Shape,
    /// The type of each element.
    pub element: Type,
    /// How many blocks lie side by side.
    pub array_length: i64,
    /// The elements in each chunk; `None` for a block.
    pub chunk_size: Option<i64>,
    /// Whether it lies in shared memory.
    pub is_shared: bool,
    /// Whether the block may reach outside the surface.
    pub checks_bounds: bool,
    /// How the tile is spread over subgroups and lanes.
    pub layout: Option<Attr>,
}

impl TensorDesc {
    /// One block in global memory, with no layout.
    pub fn block(shape: &[i64], element: Type) -> Self {
        Self {
            shape: shape.into(),
            element,
            array_length: 1,
            chunk_size: None,
            is_shared: false,
            checks_bounds: true,
            layout: None,
        }
    }

    /// The descriptor that a type is.
    pub fn of(cx: &Context, ty: Type) -> Option<&Self> {
        cx.type_as(ty)
    }

    /// The elements in all its blocks.
    pub fn element_count(&self) -> i64 {
        self.shape.iter().product::<i64>() * self.array_length
    }

    pub(super) fn parse(p: &mut Parser<'_>) -> Result<Type> {
        let (cx, start, (shape, element, attrs)) = (p.cx, p.offset(), parse_shaped(p)?);
        let mut desc = Self::block(&shape, element);
        for attr in attrs {
            if let Some(encoding) = cx.attr_as::<Encoding>(attr) {
                (desc.is_shared, desc.checks_bounds) = (encoding.is_shared, encoding.checks_bounds);
                desc.chunk_size = encoding.is_scattered.then_some(encoding.count);
                desc.array_length = if encoding.is_scattered { 1 } else { encoding.count };
            } else if LayoutAttr::flatten(cx, attr).is_some_and(|(_, kept)| kept.len() == shape.len()) {
                desc.layout = Some(attr);
            } else {
                return Err(p.error_at(start, "a descriptor takes an encoding, and a layout of its own rank"));
            }
        }
        match desc.flaw(cx) {
            Some(flaw) => Err(p.error_at(start, flaw)),
            None => Ok(cx.custom_type(desc)),
        }
    }

    fn flaw(&self, cx: &Context) -> Option<String> {
        // MLIR does not hold a slice against the shape.
        let layout = self.layout.and_then(|layout| cx.attr_as::<LayoutAttr>(layout));
        if let Some(chunk) = self.chunk_size.filter(|&chunk| chunk > 1) {
            if self.shape.len() < 2 || self.shape.last() != Some(&chunk) {
                return Some("the last of two or more sizes must be the chunk size".into());
            }
            let per_word = i64::from(32 / cx.bit_width(self.element)?).max(1);
            let of_lane = layout.and_then(|layout| layout.lane_data.last().copied());
            if [chunk].into_iter().chain(of_lane).any(|size| size % per_word != 0) {
                return Some(format!(
                    "a chunk, and the last size of its `lane_data`, must be a multiple of {per_word} elements, which is 32 bits"
                ));
            }
        }
        let is_uneven = layout.is_some_and(|layout| !deals_evenly(layout, &self.shape));
        is_uneven.then(|| format!("the layout does not deal a tile of shape {:?} evenly", self.shape))
    }
}

impl Custom for TensorDesc {
    fn name(&self) -> &'static str {
        "!xegpu.tensor_desc"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        let is_scattered = self.chunk_size.is_some();
        let count = self.chunk_size.unwrap_or(self.array_length);
        let encoding = Encoding { is_scattered, is_shared: self.is_shared, count, checks_bounds: self.checks_bounds };
        let encoding = (encoding != Encoding::BLOCK).then(|| cx.custom_attr(encoding));
        print_shaped(cx, out, self, &[encoding, self.layout]);
    }

    fn shaped(&self) -> Option<(&[i64], Type)> {
        Some((&self.shape, self.element))
    }
}

fn print_shaped(cx: &Context, out: &mut String, ty: &dyn Custom, attrs: &[Option<Attr>]) {
    out.push('<');
    ty.shaped().into_iter().for_each(|(shape, element)| write_shape(cx, out, shape, element));
    out.extend(attrs.iter().flatten().flat_map(|&attr| [", ", cx.attr_text(attr)]).chain([">"]));
}

/// `!xegpu.mem_desc`: a matrix in shared memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemDesc {
    /// The size of each dimension.
    pub shape: Shape,
    /// The type of each element.
    pub element: Type,
    /// How it lies in memory. The default is row-major.
    pub layout: MemLayout,
}

impl MemDesc {
    /// A row-major matrix.
    pub fn new(shape: &[i64], element: Type) -> Self {
        Self { shape: shape.into(), element, layout: MemLayout::default() }
    }

    /// The descriptor that a type is.
    pub fn of(cx: &Context, ty: Type) -> Option<&Self> {
        cx.type_as(ty)
    }

    pub(super) fn parse(p: &mut Parser<'_>) -> Result<Type> {
        let (start, (shape, element, attrs)) = (p.offset(), parse_shaped(p)?);
        let fits =
            |sizes: &Shape| (sizes.is_empty() || sizes.len() == shape.len()) && sizes.iter().all(|&size| size > 0);
        let divides = |block: &Shape| block.iter().zip(&shape).all(|(block, size)| size % block == 0);
        let layout = match attrs[..] {
            [] => Some(MemLayout::default()),
            [attr] => {
                p.cx.attr_as::<MemLayout>(attr)
                    .filter(|it| fits(&it.stride) && fits(&it.block) && divides(&it.block))
                    .cloned()
            }
            _ => None,
        };
        let flaw = "a `mem_layout` needs a stride above 0 for each dimension, and blocks that divide the matrix";
        Ok(p.cx.custom_type(Self { layout: layout.ok_or_else(|| p.error_at(start, flaw))?, shape, element }))
    }

    /// For each dimension: the size of a block, the step from block to block, and the step within one. All in elements.
    pub fn steps(&self) -> Vec<(i64, i64, i64)> {
        let rank = self.shape.len();
        let stride =
            |dim: usize| self.layout.stride.get(dim).copied().unwrap_or_else(|| self.shape[dim + 1..].iter().product());
        if self.layout.block.is_empty() {
            return (0..rank).map(|dim| (self.shape[dim], 0, stride(dim))).collect();
        }
        // Elements within a block, and the blocks themselves, follow each other in the order of the strides.
        let mut order: Vec<usize> = (0..rank).rev().collect();
        order.sort_by_key(|&dim| stride(dim));
        let block = &self.layout.block;
        let mut steps = vec![(0, 0, 0); rank];
        let mut inner = 1i64;
        let mut outer = block.iter().product::<i64>();
        for (position, &dim) in order.iter().enumerate() {
            steps[dim] = (block[dim], outer, inner);
            let extent = order.get(position + 1).map_or(self.shape[dim], |&next| stride(next) / stride(dim));
            (inner, outer) = (inner * block[dim], outer.saturating_mul(extent / block[dim]));
        }
        steps
    }

    /// How many elements of a row lie next to each other in memory, counted from a multiple of that number.
    pub fn contiguous_run(&self) -> i64 {
        self.steps().last().map_or(1, |&(block, _, step)| if step == 1 { block } else { 1 })
    }

    /// Builds the distance, in elements, of the element at these `index` coordinates from the first.
    pub fn linear_offset(&self, b: &mut Builder<'_>, coordinates: &[Value]) -> Value {
        let mut offset = b.index(0);
        for ((block, outer, inner), &coordinate) in self.steps().into_iter().zip(coordinates) {
            let mut within = coordinate;
            if outer != 0 {
                let block = b.index(block);
                let which = b.binary(&arith::DIVUI, coordinate, block);
                let start = b.mul_int(which, outer);
                (offset, within) = (b.add(offset, start), b.binary(&arith::REMUI, coordinate, block));
            }
            let step = b.mul_int(within, inner);
            offset = b.add(offset, step);
        }
        offset
    }
}

impl Custom for MemDesc {
    fn name(&self) -> &'static str {
        "!xegpu.mem_desc"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        print_shaped(
            cx,
            out,
            self,
            &[(self.layout != MemLayout::default()).then(|| cx.custom_attr(self.layout.clone()))],
        );
    }

    fn shaped(&self) -> Option<(&[i64], Type)> {
        Some((&self.shape, self.element))
    }
}

/// Whether a memref, a pointer or a descriptor is of the memory that a workgroup shares.
pub(crate) fn is_shared(cx: &Context, ty: Type) -> bool {
    Space::named_by(cx, ty) == Some(Space::Shared)
        || MemDesc::of(cx, ty).is_some()
        || TensorDesc::of(cx, ty).is_some_and(|desc| desc.is_shared)
}
