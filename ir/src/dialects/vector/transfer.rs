//! `vector.transfer_read` and `vector.transfer_write`, and `vector.mask`, which guards them and other ops.

use super::dims::{Dims, dims_of, vector_of};
use crate::dialects::affine::{self, AffineExpr, AffineMap};
use crate::dialects::func::HANDS_ON;
use crate::dialects::rules::{self, dims, group_type, has_type};
use crate::row::{Control, Effects, Memory, Prop, Traits, Values};
use crate::text::{Operand, Parser, Printer};
use crate::{Attr, Context, NewOp, OpRef, Point, Result, Type, TypeKind, Value, families, ops};

const MAP: &str = "permutation_map";

families! {
    struct TransferRead(
        base: Value = "T=memref|tensor",
        indices: Values = "index*",
        padding: Value = "elem(T)",
        mask: Option<Value> = "vector?",
    ) -> "vector: vector" for TRANSFER_READ;
        required { permutation_map: Attr = Prop::any(MAP), in_bounds: Attr = Prop::array("in_bounds") }
    struct TransferWrite(
        value: Value = "vector",
        base: Value = "T=memref|tensor",
        indices: Values = "index*",
        mask: Option<Value> = "vector?",
    ) -> "result: T=tensor?" for TRANSFER_WRITE;
        required { permutation_map: Attr = Prop::any(MAP), in_bounds: Attr = Prop::array("in_bounds") }
    struct Mask(mask: Value = "vector", passthru: Option<Value> = "any?") -> "results: any*" for MASK;
}

ops! {
    pub(super) OPS;
    TRANSFER_READ = "vector.transfer_read" TransferRead::custom(parse_read, print_read)
        .effects(Effects::READ).verify(|op| verify_transfer(op, op.result_type())).accesses(Memory::Through("base"));
    TRANSFER_WRITE = "vector.transfer_write" TransferWrite::custom(parse_write, print_write)
        .effects(Effects::WRITE).verify(|op| verify_transfer(op, op.operand_type(0))).accesses(Memory::Through("base"));
    /// Runs the one op in its region on the elements where the mask is set.
    MASK = "vector.mask" Mask::custom(parse_mask, print_mask)
        .regions(&["maskRegion"]).effects(Effects::empty()).with(Traits::RECURSIVE_EFFECTS.union(Traits::SINGLE_BLOCK))
        .verify(verify_mask);
    YIELD = "vector.yield" HANDS_ON.control(Control::Yield).verify(|op| rules::within(op, &MASK));
}

/// Whether the op is within a `vector.mask`, where it skips the elements that are masked off and must stay alone.
#[inline]
pub fn is_masked(body: &crate::Body, op: crate::Op) -> bool {
    body.parent(op).is_some_and(|parent| body.is(parent, &MASK))
}

/// The dimensions of the vector that step through `base`, which are those that its elements do not have.
fn transfer_rank(cx: &Context, base: Type, vector: Type) -> usize {
    let rank = |ty| cx.vector_shape(ty).map_or(0, <[i64]>::len);
    rank(vector).saturating_sub(rank(cx.element(base)))
}

/// The map that the custom form leaves out.
fn default_map(cx: &Context, base: Type, vector: Type) -> AffineMap {
    AffineMap::minor_identity(cx.shape(base).map_or(0, <[i64]>::len), transfer_rank(cx, base, vector))
}

/// Reads `, %mask`, the dictionary and the two types.
fn parse_tail(p: &mut Parser<'_>, op: &mut NewOp) -> Result<(Option<Operand>, Type, Type)> {
    let mask = p.eat(",").then(|| p.operand()).transpose()?;
    p.attr_dict(op)?;
    let first = p.colon_type()?;
    p.expect(",")?;
    Ok((mask, first, p.ty()?))
}

fn add_defaults(cx: &Context, op: &mut NewOp, base: Type, vector: Type) {
    let map = op.get_prop(MAP).unwrap_or_else(|| cx.custom_attr(default_map(cx, base, vector)));
    let rank = cx.attr_as::<AffineMap>(map).map_or(0, |map| map.results().len());
    op.set_prop(MAP, map);
    op.set_prop("in_bounds", op.get_prop("in_bounds").unwrap_or_else(|| cx.array_attr(vec![Attr::FALSE; rank])));
}

fn parse_read(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let base = p.operand()?;
    let indices = rules::parse_indices(p)?;
    let padding = p.expect(",").and_then(|()| p.operand())?;
    let (mask, base_type, vector) = parse_tail(p, op)?;
    op.push_group([p.check_type(base, base_type)?]);
    op.push_group(indices);
    op.push_group([p.check_type(padding, p.cx.element(base_type))?]);
    op.push_group(mask.map(|mask| mask.value));
    op.push_results([vector]);
    add_defaults(p.cx, op, base_type, vector);
    Ok(())
}

fn parse_write(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let value = p.operand()?;
    let base = p.expect(",").and_then(|()| p.operand())?;
    let indices = rules::parse_indices(p)?;
    let (mask, vector, base_type) = parse_tail(p, op)?;
    op.push_group([p.check_type(value, vector)?]);
    op.push_group([p.check_type(base, base_type)?]);
    op.push_group(indices);
    op.push_group(mask.map(|mask| mask.value));
    op.push_results(matches!(p.cx[base_type], TypeKind::Tensor { .. }).then_some(base_type));
    add_defaults(p.cx, op, base_type, vector);
    Ok(())
}

/// Writes from `%base[...]` up to the colon.
fn print_access(p: &mut Printer<'_>, op: OpRef<'_>, vector: Type) {
    p.values(op.group("base")).text("[").values(op.group("indices")).text("]");
    for &value in op.group("padding").iter().chain(op.group("mask")) {
        p.text(", ").value(value);
    }
    let has_default_map = affine::map_of(op, MAP) == Some(&default_map(op.cx, group_type(op, "base"), vector));
    let promises_bounds = op.cx.items(op.prop("in_bounds")).contains(&Attr::TRUE);
    p.attr_dict(op, &[if has_default_map { MAP } else { "" }, if promises_bounds { "" } else { "in_bounds" }])
        .text(" : ");
}

fn print_read(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_access(p.text(" "), op, op.result_type());
    p.types_of([op.operand(0), op.result()]);
}

fn print_write(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_access(p.text(" ").value(op.operand(0)).text(", "), op, op.operand_type(0));
    p.types_of([op.operand(0), op.operand(1)]);
}

fn verify_transfer(op: OpRef<'_>, vector: Type) -> Result<()> {
    let cx = op.cx;
    let base = group_type(op, "base");
    let map = affine::required_map(op, MAP)?;
    rules::indexes(op, "base", "indices")?;
    let row_bits =
        |ty| Some(i128::from(cx.bit_width(cx.element(ty))?) * i128::from(*dims(op, ty).last().unwrap_or(&1)));
    let remainder =
        row_bits(vector).zip(row_bits(cx.element(base))).and_then(|(row, element)| row.checked_rem(element));
    op.ensure(remainder.is_none_or(|bits| bits == 0), "needs each row of its vector to be whole elements of its base")?;
    let rank = transfer_rank(cx, base, vector);
    let fits = (map.dims(), map.symbols(), map.results().len()) == (dims(op, base).len(), 0, rank);
    op.ensure(fits, format_args!("needs a `{MAP}` from the dimensions of its base to the {rank} of its vector"))?;
    let is_broadcast = |result: &&AffineExpr| result.as_constant() == Some(0) && *op.def().declared() == TRANSFER_READ;
    let stepped = AffineMap::new(map.dims(), 0, map.results().iter().filter(|result| !is_broadcast(result)).cloned());
    op.ensure(stepped.as_projection().is_some(), format_args!("needs a `{MAP}` that gives distinct dimensions"))?;
    let in_bounds = cx.items(op.prop("in_bounds"));
    let are_flags = in_bounds.len() == rank && in_bounds.iter().all(|&flag| flag == Attr::TRUE || flag == Attr::FALSE);
    op.ensure(are_flags, format_args!("needs `in_bounds` to be {rank} of `true` and `false`"))?;
    let writes_tensor = *op.def().declared() == TRANSFER_WRITE && matches!(cx[base], TypeKind::Tensor { .. });
    op.ensure(!writes_tensor || op.results().len() == 1, "writes a tensor, so it needs a result")?;
    op.group("mask").iter().try_for_each(|&mask| has_type(op, "the mask", op.body.ty(mask), mask_type(op, map, vector)))
}

/// A mask follows the dimensions of the base, before they are permuted or broadcast.
fn mask_type(op: OpRef<'_>, map: &AffineMap, vector: Type) -> Type {
    let sizes = map.results().iter().zip(dims_of(op, vector));
    let mut sizes: Vec<_> = sizes.filter_map(|(result, size)| Some((result.as_dim()?, size))).collect();
    sizes.sort_unstable();
    let shape: Dims = sizes.into_iter().map(|(_, size)| size).collect();
    vector_of(op.cx, if shape.is_empty() { &[(1, false)] } else { &shape }, Type::I1)
}

fn parse_mask(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let loc = p.loc();
    let mask = p.operand()?;
    let passthru = p.eat(",").then(|| p.operand()).transpose()?;
    let region = p.region(&[])?;
    let body = p.body();
    let block = body.blocks(region).last().copied().unwrap_or_else(|| body.append_block(region, &[], loc));
    if body.last_op(block).is_none_or(|last| !body.is(last, &YIELD)) {
        let results = body.last_op(block).into_iter().flat_map(|masked| body.results(masked));
        let terminator = body.create(&NewOp::new(&YIELD).group(results), loc);
        body.place(terminator, Point::End(block));
    }
    op.push_region(region);
    p.attr_dict(op)?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(mask, ty)?]);
    op.push_group(passthru.map(|passthru| passthru.value));
    op.push_results(p.arrow_types()?);
    Ok(())
}

fn print_mask(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").values(op.operands()).region(op.body.regions(op.id)[0]).attr_dict(op, &[]);
    p.text(" : ").ty(op.operand_type(0)).arrow_types(&op.body.types(op.results()));
}

fn verify_mask(op: OpRef<'_>) -> Result<()> {
    rules::yields_results(op, rules::terminator(op, 0, &YIELD)?)?;
    op.ensure(op.cx.element(op.operand_type(0)) == Type::I1, "needs a mask of i1")?;
    let is_single = op.body.region_entry(op.id, 0).is_some_and(|block| op.body.ops(block).nth(2).is_none());
    op.ensure(is_single && rules::entry_arguments(op, 0).is_empty(), "holds one op at most, and takes no arguments")?;
    let masked = op.body.region_entry(op.id, 0).and_then(|block| op.body.first_op(block));
    if let Some(wanted) = masked.and_then(|id| wanted_mask(OpRef { id, ..op })) {
        has_type(op, "its mask", op.operand_type(0), wanted)?;
    }
    let passthru = op.body.types(op.group("passthru").iter().copied());
    op.ensure(passthru.is_empty() || passthru == op.body.types(op.results()), "needs a passthru of its result's type")
}

/// The mask that an op takes from `vector.mask`, where one vector of the op decides it.
fn wanted_mask(op: OpRef<'_>) -> Option<Type> {
    let vector = if op.is(&TRANSFER_READ) || op.is(&super::GATHER) {
        op.result_type()
    } else {
        [&TRANSFER_WRITE, &super::REDUCTION, &super::MULTI_REDUCTION].contains(&op.def()).then(|| op.operand_type(0))?
    };
    Some(affine::map_of(op, MAP).map_or_else(|| op.cx.with_element(vector, Type::I1), |map| mask_type(op, map, vector)))
}
