//! Ops that describe memory, or see the same memory another way.

use crate::dialects::affine;
use crate::dialects::rules::{self, all_compatible, compatible, dims, ranked, same_element};
use crate::flow::IntRange;
use crate::row::{Directive, Effects, Memory, MixedList, Prop, Slot, Values, join_mixed};
use crate::text::{Draft, Parser, Printer};
use crate::types::{dynamic_product as product, dynamic_sum as sum};
use crate::{Attr, DYNAMIC, OpDef, OpRef, Result, Shape, Type, TypeKind, Value, families, ops};

families! {
    /// `memref.cast` and `memref.memory_space_cast`.
    struct Cast(source: Value = "memref") -> "dest: memref";
    /// `memref.subview` and `memref.reinterpret_cast`.
    struct StridedView(
        source: Value = "memref",
        offsets: Values = "index*",
        sizes: Values = "index*",
        strides: Values = "index*",
    ) -> "result: memref";
        required {
            static_offsets: Shape = Prop::ints("static_offsets", Type::I64),
            static_sizes: Shape = Prop::ints("static_sizes", Type::I64),
            static_strides: Shape = Prop::ints("static_strides", Type::I64),
        }
    struct View(
        source: Value = "memref",
        byte_shift: Value = "index",
        sizes: Values = "index*",
    ) -> "result: memref" for VIEW;
    struct CollapseShape(src: Value = "memref") -> "result: memref" for COLLAPSE_SHAPE;
        required { reassociation: Attr = Prop::array("reassociation") }
    struct ExpandShape(src: Value = "memref", output_shape: Values = "index*") -> "result: memref" for EXPAND_SHAPE;
        required {
            reassociation: Attr = Prop::array("reassociation"),
            static_output_shape: Shape = Prop::ints("static_output_shape", Type::I64),
        }
    struct Reshape(source: Value = "memref", shape: Value = "memref") -> "result: memref" for RESHAPE;
    struct Transpose(input: Value = "memref") -> "result: memref" for TRANSPOSE;
        required { permutation: Attr = Prop::any("permutation") }
    struct DistinctObjects(operands: Values = "memref*") -> "results: memref*" for DISTINCT_OBJECTS;
    struct AssumeAlignment(memref: Value = "T=memref") -> "result: T" for ASSUME_ALIGNMENT;
        required { alignment: i64 = Prop::int("alignment", Type::I32) }
    struct Dim(source: Value = "memref", index: Value = "index") -> "result: index" for DIM;
    struct Rank(memref: Value = "memref") -> "result: index" for RANK;
    struct ExtractAlignedPointerAsIndex(
        source: Value = "memref",
    ) -> "aligned_pointer: index" for EXTRACT_ALIGNED_POINTER_AS_INDEX;
    struct ExtractStridedMetadata(
        source: Value = "memref",
    ) -> "base_buffer: memref, offset: index, sizes: index*, strides: index*" for EXTRACT_STRIDED_METADATA;
}

impl StridedView {
    /// The offsets, each a number or a value.
    pub fn mixed_offsets(&self) -> MixedList {
        join_mixed(&self.offsets, &self.static_offsets)
    }

    /// The sizes, each a number or a value.
    pub fn mixed_sizes(&self) -> MixedList {
        join_mixed(&self.sizes, &self.static_sizes)
    }

    /// The strides, each a number or a value.
    pub fn mixed_strides(&self) -> MixedList {
        join_mixed(&self.strides, &self.static_strides)
    }
}

impl ExpandShape {
    /// The sizes of the result, each a number or a value.
    pub fn mixed_output_shape(&self) -> MixedList {
        join_mixed(&self.output_shape, &self.static_output_shape)
    }
}

const CONVERTS: OpDef = Cast::row("$source attr-dict `:` type($source) `to` type($dest)").pure();
const STRIDED: OpDef = StridedView::row("").pure();

ops! {
    pub(super) OPS;
    CAST = "memref.cast" CONVERTS.verify(verify_cast);
    MEMORY_SPACE_CAST = "memref.memory_space_cast" CONVERTS.verify(verify_space_cast);
    SUBVIEW = "memref.subview" STRIDED
        .syntax(
            "$source mixed($offsets, $static_offsets) ` ` mixed($sizes, $static_sizes) ` ` mixed($strides, $static_strides)
             attr-dict `:` type($source) `to` type($result)",
        )
        .verify(verify_subview);
    REINTERPRET_CAST = "memref.reinterpret_cast" STRIDED
        .syntax(
            "$source `to` `offset` `` `:` mixed($offsets, $static_offsets) `,` `sizes` `` `:` mixed($sizes, $static_sizes)
             `,` `strides` `` `:` mixed($strides, $static_strides) attr-dict `:` type($source) `to` type($result)",
        )
        .verify(verify_reinterpret);
    VIEW = "memref.view"
        View::row("$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")
        .pure().verify(verify_view);
    COLLAPSE_SHAPE = "memref.collapse_shape"
        CollapseShape::row("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .pure().verify(|op| verify_grouping(op, op.operand_type(0), op.result_type()));
    EXPAND_SHAPE = "memref.expand_shape" ExpandShape::row(
            "$src $reassociation `output_shape` ` ` mixed($output_shape, $static_output_shape) attr-dict `:` type($src) `into` type($result)",
        )
        .pure().verify(verify_expand);
    RESHAPE = "memref.reshape" Reshape::row("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .effects(Effects::READ).verify(verify_reshape).accesses(Memory::Through("shape"));
    TRANSPOSE = "memref.transpose"
        Transpose::row("$input custom<Map>($permutation) attr-dict `:` type($input) `to` type($result)")
        .directives(&[Directive { name: "Map", parse: parse_permutation, print: print_permutation }])
        .pure().verify(verify_transpose);
    /// Promises that its operands do not overlap.
    DISTINCT_OBJECTS = "memref.distinct_objects"
        DistinctObjects::row("$operands attr-dict `:` custom<Both>(type($operands))")
        .directives(&[Directive { name: "Both", parse: parse_both_types, print: print_both_types }]).pure().verify(verify_distinct);
    ASSUME_ALIGNMENT = "memref.assume_alignment"
        AssumeAlignment::row("$memref `,` $alignment attr-dict `:` type($memref)")
        .pure().verify(rules::alignment);
    /// Undefined for an index that is out of range, and so not speculated without proof.
    DIM = "memref.dim" Dim::row("attr-dict $source `,` $index `:` type($source)")
        .effects(Effects::empty()).range(dimension_range)
        .verify(|op| op.ensure(op.cx.shape(op.operand_type(0)) != Some(&[]), "needs a memref with dimensions"));
    RANK = "memref.rank" Rank::row("$memref attr-dict `:` type($memref)").pure();
    EXTRACT_ALIGNED_POINTER_AS_INDEX = "memref.extract_aligned_pointer_as_index"
        ExtractAlignedPointerAsIndex::row("$source `:` type($source) `->` type(results) attr-dict").pure();
    EXTRACT_STRIDED_METADATA = "memref.extract_strided_metadata"
        ExtractStridedMetadata::row("$source `:` type($source) `->` type(results) attr-dict")
        .pure().verify(verify_metadata);
}

/// The layout and the memory space.
pub(super) fn placement(op: OpRef<'_>, ty: Type) -> (Option<Attr>, Option<Attr>) {
    match op.cx[ty] {
        TypeKind::MemRef { layout, space, .. } => (layout, space),
        _ => (None, None),
    }
}

fn strides(op: OpRef<'_>, ty: Type) -> Result<(Shape, i64)> {
    op.cx.strides(ty).ok_or_else(|| op.error(format_args!("needs a strided memref, not {}", op.cx.type_text(ty))))
}

fn keeps_space(op: OpRef<'_>) -> Result<()> {
    op.ensure(placement(op, op.operand_type(0)).1 == placement(op, op.result_type()).1, "must keep the memory space")
}

pub(super) fn keeps_space_and_element(op: OpRef<'_>) -> Result<()> {
    same_element(op, op.operand_type(0), op.result_type()).and_then(|()| keeps_space(op))
}

/// Checks that two memrefs have the same elements and may have the same shape.
pub(crate) fn verify_alike(op: OpRef<'_>, a: Type, b: Type) -> Result<()> {
    same_element(op, a, b)?;
    let agree = op.cx.shape(a).zip(op.cx.shape(b)).is_none_or(|(a, b)| all_compatible(a, b));
    op.ensure(agree, "needs memrefs whose sizes agree where both are known")
}

fn verify_cast(op: OpRef<'_>) -> Result<()> {
    let from = op.operand_type(0);
    let to = op.result_type();
    verify_alike(op, from, to).and_then(|()| keeps_space(op))?;
    match (op.cx.shape(from), op.cx.shape(to)) {
        (None, None) => Err(op.error("needs a known rank on one side")),
        (Some(shape), Some(_)) if placement(op, from).0 != placement(op, to).0 => {
            let from = strides(op, from)?;
            let to = strides(op, to)?;
            let agree = (0..shape.len()).all(|dim| shape[dim] == 1 || compatible(from.0[dim], to.0[dim]));
            op.ensure(agree && compatible(from.1, to.1), "needs strides and offsets that agree where both are known")
        }
        _ => Ok(()),
    }
}

fn verify_space_cast(op: OpRef<'_>) -> Result<()> {
    let [from, to] =
        [op.operand_type(0), op.result_type()].map(|ty| (op.cx.shape(ty), op.cx.element(ty), placement(op, ty).0));
    op.ensure(from == to, "may change only the memory space")
}

/// The static offsets, sizes and strides.
fn strided_lists(op: OpRef<'_>) -> Result<[Shape; 3]> {
    keeps_space_and_element(op)?;
    let offsets = rules::mixed(op, "offsets", "static_offsets")?;
    let sizes = rules::mixed(op, "sizes", "static_sizes")?;
    op.ensure(offsets.iter().chain(&sizes).all(|&n| n >= 0 || n == DYNAMIC), "cannot have a negative offset or size")?;
    Ok([offsets, sizes, rules::mixed(op, "strides", "static_strides")?])
}

/// The dimensions of its source that the result of a `memref.subview` keeps; it drops others of size 1.
/// `None` only for an invalid op.
pub fn subview_kept_dims(op: OpRef<'_>) -> Option<Vec<usize>> {
    let sizes = op.ints("static_sizes")?;
    let steps = op.ints("static_strides")?;
    let source = op.cx.strides(op.operand_type(0))?.0;
    let result = op.cx.strides(op.result_type())?.0;
    let mut wanted = op.cx.shape(op.result_type())?.iter().zip(result).peekable();
    let mut kept = Vec::new();
    for (dim, ((size, step), stride)) in sizes.iter().zip(steps).zip(source).enumerate() {
        match wanted.next_if_eq(&(size, product(step, stride))) {
            Some(_) => kept.push(dim),
            None if *size == 1 => {}
            None => return None,
        }
    }
    wanted.next().is_none().then_some(kept)
}

/// For each collapsed dimension of a valid `memref.collapse_shape` or `expand_shape`, the expanded ones that make it up.
pub fn reassociation(op: OpRef<'_>) -> Vec<Vec<usize>> {
    let group = |&dims| op.cx.as_ints(dims).into_iter().flatten().map(|dim| dim as usize).collect();
    op.cx.items(op.prop("reassociation")).iter().map(group).collect()
}

/// For each dimension of the result of a `memref.transpose`, that of its source. `None` only for an invalid op.
pub fn transposed_dims(op: OpRef<'_>) -> Option<Vec<usize>> {
    let order = affine::map_of(op, "permutation")?.as_projection()?;
    Some(order.iter().map(|&dim| dim as usize).collect())
}

fn verify_subview(op: OpRef<'_>) -> Result<()> {
    let ([offsets, sizes, steps], shape) = (strided_lists(op)?, dims(op, op.operand_type(0)));
    let ((source, base), (_, offset)) = (strides(op, op.operand_type(0))?, strides(op, op.result_type())?);
    let is_complete = [&offsets, &sizes, &steps].iter().all(|list| list.len() == shape.len());
    op.ensure(is_complete, "needs an offset, a size and a stride for each dimension")?;
    for (dim, &extent) in shape.iter().enumerate().filter(|&(dim, &extent)| extent != DYNAMIC && sizes[dim] != 0) {
        let last = sum(offsets[dim], product(sum(sizes[dim], -1), steps[dim]));
        let fits = [offsets[dim], last].iter().all(|index| *index == DYNAMIC || (0..extent).contains(index));
        op.ensure(fits, format_args!("runs out of bounds in dimension {dim}, of size {extent}"))?;
    }
    op.ensure(subview_kept_dims(op).is_some(), "has a result whose sizes or strides do not follow from its operands")?;
    let wanted = offsets.iter().zip(source).fold(base, |all, (&index, stride)| sum(all, product(index, stride)));
    let text = if wanted == DYNAMIC { "?".into() } else { wanted.to_string() };
    op.ensure(offset == wanted, format_args!("needs a result with `offset: {text}`"))
}

fn verify_reinterpret(op: OpRef<'_>) -> Result<()> {
    let ([offsets, sizes, steps], (strides, offset)) = (strided_lists(op)?, strides(op, op.result_type())?);
    let follows = |found: &[i64], given: &[i64]| {
        found.len() == given.len() && found.iter().zip(given).all(|(found, given)| found == given || *found == DYNAMIC)
    };
    op.ensure(follows(&[offset], &offsets), "needs one offset, which its result's type agrees with")?;
    op.ensure(follows(dims(op, op.result_type()), &sizes), "needs sizes that its result's type agrees with")?;
    op.ensure(follows(&strides, &steps), "needs strides that its result's type agrees with")
}

pub(super) fn has_no_layout(op: OpRef<'_>) -> Result<()> {
    let is_plain = [op.operand_type(0), op.result_type()].iter().all(|&ty| placement(op, ty).0.is_none());
    op.ensure(is_plain, "needs memrefs with no layout")
}

fn verify_view(op: OpRef<'_>) -> Result<()> {
    let source = op.operand_type(0);
    op.ensure(dims(op, source).len() == 1 && op.cx.element(source) == Type::I8, "needs a source of i8 and rank 1")?;
    has_no_layout(op).and_then(|()| keeps_space(op))?;
    rules::one_for_each_dynamic(op, "sizes", ranked(op, op.result_type())?)
}

fn verify_reshape(op: OpRef<'_>) -> Result<()> {
    same_element(op, op.operand_type(0), op.result_type()).and_then(|()| has_no_layout(op))?;
    let shape = op.operand_type(1);
    let fits = matches!(dims(op, shape), &[length] if op.cx.shape(op.result_type()).is_none_or(|to| to.len() as i64 == length));
    op.ensure(
        fits && op.cx.int_width(op.cx.element(shape)).is_some(),
        "needs a shape of one integer for each dimension",
    )
}

fn verify_grouping(op: OpRef<'_>, expanded: Type, collapsed: Type) -> Result<()> {
    keeps_space_and_element(op)?;
    let ((fine_strides, fine_offset), (coarse_strides, coarse_offset)) =
        (strides(op, expanded)?, strides(op, collapsed)?);
    let fine = dims(op, expanded);
    let coarse = dims(op, collapsed);
    op.ensure(compatible(fine_offset, coarse_offset), "must keep the offset")?;
    let groups: Option<Vec<Shape>> =
        op.cx.items(op.prop("reassociation")).iter().map(|&group| op.cx.as_ints(group)).collect();
    let groups = groups.filter(|groups| groups.len() == coarse.len() && groups.iter().all(|group| !group.is_empty()));
    let groups = groups.ok_or_else(|| op.error("needs one group of dimensions for each collapsed dimension"))?;
    if groups.is_empty() {
        return op.ensure(fine.iter().all(|&size| size == 1), "needs sizes of 1 on the other side of rank 0");
    }
    op.ensure(
        groups.iter().flatten().copied().eq(0..fine.len() as i64),
        "needs groups that list every dimension in order",
    )?;
    for (position, group) in groups.iter().enumerate() {
        let group = group.iter().map(|&dim| (fine[dim as usize], fine_strides[dim as usize]));
        let is_dynamic = group.clone().any(|dim| dim.0 == DYNAMIC);
        let size = if is_dynamic { DYNAMIC } else { group.clone().map(|dim| dim.0).fold(1, product) };
        op.ensure(
            size == coarse[position],
            format_args!("needs collapsed size {position} to be the product of its group"),
        )?;
        let mut next = coarse_strides[position];
        for (size, stride) in group.rev().filter(|dim| dim.0 != 1) {
            op.ensure(
                size == DYNAMIC || compatible(stride, next),
                format_args!("needs group {position} to be contiguous"),
            )?;
            next = product(stride, size);
        }
    }
    Ok(())
}

fn verify_expand(op: OpRef<'_>) -> Result<()> {
    verify_grouping(op, op.result_type(), op.operand_type(0))?;
    let given = rules::mixed(op, "output_shape", "static_output_shape")?;
    let shape = dims(op, op.result_type());
    let agrees =
        given.len() == shape.len() && shape.iter().zip(given).all(|(&size, given)| size == DYNAMIC || size == given);
    op.ensure(agrees, "needs an output shape that its result's type agrees with")
}

fn verify_metadata(op: OpRef<'_>) -> Result<()> {
    let rank = strides(op, op.operand_type(0))?.0.len();
    keeps_space_and_element(op)?;
    op.ensure(op.cx.shape(op.result_type()) == Some(&[]), "gives a base buffer of rank 0")?;
    op.ensure(op.results().len() == 2 + 2 * rank, "gives a size and a stride for each dimension")
}

fn parse_permutation(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    crate::affine_map::parse_bare_map(p).map(|map| draft.set_prop("permutation", map))
}

fn print_permutation(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" ").text(&affine::map_of(op, "permutation").map(ToString::to_string).unwrap_or_default());
}

fn verify_transpose(op: OpRef<'_>) -> Result<()> {
    keeps_space_and_element(op)?;
    let from = op.operand_type(0);
    let to = op.result_type();
    let ((steps, offset), map) = (strides(op, from)?, affine::required_map(op, "permutation")?);
    let order = map.as_projection().filter(|order| order.len() == steps.len() && map.dims() == steps.len());
    let order = order.ok_or_else(|| op.error("needs a permutation of its operand's dimensions"))?;
    let permute = |list: &[i64]| order.iter().map(|&dim| list[dim as usize]).collect::<Shape>();
    let follows = permute(dims(op, from))[..] == *dims(op, to) && strides(op, to)? == (permute(&steps), offset);
    op.ensure(follows, "needs a result with its operand's sizes and strides, permuted")
}

fn parse_both_types(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let types = p.types()?;
    draft.types("operands").extend_from_slice(&types);
    draft.types("results").extend(types);
    Ok(())
}

fn print_both_types(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" ").types_of(op.results());
}

fn verify_distinct(op: OpRef<'_>) -> Result<()> {
    let agree = op.body.types(op.operands().iter().copied()) == op.body.types(op.results());
    op.ensure(agree && !op.operands().is_empty(), "needs operands, and a result of the type of each")
}

/// The range of `memref.dim`.
fn dimension_range(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    let bounds = |&size: &i64| {
        if size == DYNAMIC { IntRange::from_signed(0, i64::MAX, 64) } else { IntRange::from_signed(size, size, 64) }
    };
    let shape = op.cx.shape(op.operand_type(0)).unwrap_or(&[DYNAMIC]);
    let index = op.body.constant(op.operand(1)).and_then(|index| op.cx.as_int(index));
    let chosen = index.and_then(|index| shape.get(usize::try_from(index).ok()?));
    chosen.and_then(bounds).or_else(|| shape.iter().filter_map(bounds).reduce(|a, b| a.union(&b)))
}
