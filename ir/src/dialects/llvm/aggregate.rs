//! Taking vectors, structs and arrays apart, and putting them together.

use super::nested_member_type;
use crate::row::{Moves, Prop, PropKind};
use crate::text::{Parser, Printer};
use crate::{Context, NewOp, OpRef, Result, Shape, Type, TypeKind, Value, families, ops};

families! {
    struct ExtractElement(vector: Value = "T=vector", position: Value = "int") -> "res: elem(T)" for EXTRACTELEMENT;
    struct InsertElement(
        vector: Value = "T=vector",
        value: Value = "elem(T)",
        position: Value = "int",
    ) -> "res: T" for INSERTELEMENT;
    struct ShuffleVector(v1: Value = "T=vector", v2: Value = "T") -> "res: vector" for SHUFFLEVECTOR;
        required { mask: Shape = Prop::ints("mask", Type::I32) }
    struct ExtractValue(container: Value = "any") -> "res: any" for EXTRACTVALUE;
        required { position: Shape = Prop::ints("position", Type::I64) }
    struct InsertValue(container: Value = "T", value: Value = "any") -> "res: T" for INSERTVALUE;
        required { position: Shape = Prop::ints("position", Type::I64) }
}

ops! {
    pub(super) AGGREGATE_OPS;
    EXTRACTELEMENT = "llvm.extractelement"
        ExtractElement::row("$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)").pure().verify(super::has_llvm_types)
        .moves(Moves::First(1));
    INSERTELEMENT = "llvm.insertelement"
        InsertElement::row("$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)").pure().verify(super::has_llvm_types)
        .moves(Moves::First(2));
    /// A negative entry of `mask` gives a poison element.
    SHUFFLEVECTOR = "llvm.shufflevector" ShuffleVector::custom(parse_shuffle, print_shuffle)
        .pure().verify(verify_shuffle).moves(Moves::First(2));
    EXTRACTVALUE = "llvm.extractvalue" ExtractValue::custom(parse_extract, print_member)
        .pure().verify(|op| verify_member(op, op.result_type()));
    INSERTVALUE = "llvm.insertvalue" InsertValue::custom(parse_insert, print_member)
        .pure().verify(|op| verify_member(op, op.operand_type(1)));
}

/// Reads `[numbers] attr-dict : type`, and sets the op's one property to the numbers.
fn parse_numbers_and_type(p: &mut Parser<'_>, op: &mut NewOp) -> Result<(Shape, Type)> {
    let prop = op.def().props[0];
    let numbers = p.prop(prop.kind)?;
    op.set_prop(prop.name, numbers);
    p.attr_dict(op)?;
    Ok((p.cx.as_ints(numbers).unwrap_or_default(), p.colon_type()?))
}

fn print_numbers_and_type(p: &mut Printer<'_>, op: OpRef<'_>) {
    let name = op.def().props[0].name;
    if let Some(numbers) = op.prop(name) {
        p.prop(PropKind::Ints(Type::I64), numbers);
    }
    p.attr_dict(op, &[name]).text(" : ").ty(op.operand_type(0));
}

fn shuffled_type(cx: &Context, input: Type, length: usize) -> Option<Type> {
    let &TypeKind::Vector { scalable, element, .. } = &cx[input] else { return None };
    (length > 0).then(|| cx.ty(TypeKind::Vector { shape: Shape::from_elem(length as i64, 1), scalable, element }))
}

fn parse_shuffle(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let start = p.offset();
    let first = p.operand()?;
    p.expect(",")?;
    let (second, (mask, ty)) = (p.operand()?, parse_numbers_and_type(p, op)?);
    op.push_group(p.check_types(&[first, second], &[ty, ty])?);
    let result = shuffled_type(p.cx, ty, mask.len());
    op.push_results([result.ok_or_else(|| p.error_at(start, "a shuffle needs vectors and a mask that is not empty"))?]);
    Ok(())
}

fn print_shuffle(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_numbers_and_type(p.text(" ").values(op.operands()).text(" "), op);
}

fn verify_shuffle(op: OpRef<'_>) -> Result<()> {
    let mask = op.ints("mask").unwrap_or_default();
    let input = op.operand_type(0);
    let limit = op.cx.element_count(input).unwrap_or(0).saturating_mul(2);
    super::has_llvm_types(op)?;
    op.ensure(mask.iter().all(|&entry| entry < limit), format_args!("has only {limit} elements to choose from"))?;
    let fits = shuffled_type(op.cx, input, mask.len()) == Some(op.result_type());
    op.ensure(fits, "needs a result with one element for each entry of its mask")
}

/// Reads `%container[position] : type`, and returns the types of the container and of the member.
fn parse_member(p: &mut Parser<'_>, op: &mut NewOp) -> Result<(Type, Type)> {
    let container = p.operand()?;
    let start = p.offset();
    let (path, ty) = parse_numbers_and_type(p, op)?;
    op.push_group([p.check_type(container, ty)?]);
    let missing = || p.error_at(start, format!("{} has no member at this position", p.cx.type_text(ty)));
    Ok((ty, nested_member_type(p.cx, ty, &path).ok_or_else(missing)?))
}

fn parse_extract(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_member(p, op).map(|(_, member)| op.push_results([member]))
}

fn parse_insert(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let value = p.operand()?;
    p.expect(",")?;
    let (container, member) = parse_member(p, op)?;
    op.push_group([p.check_type(value, member)?]);
    op.push_results([container]);
    Ok(())
}

fn print_member(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").list(op.operands().iter().rev(), |p, &value| p.value(value));
    print_numbers_and_type(p, op);
}

fn verify_member(op: OpRef<'_>, member: Type) -> Result<()> {
    let found = nested_member_type(op.cx, op.operand_type(0), &op.ints("position").unwrap_or_default());
    op.ensure(found == Some(member), format_args!("finds no {} at its position", op.cx.type_text(member)))
}
