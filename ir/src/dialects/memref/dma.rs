//! Ops that move memory in the background.

use crate::dialects::rules::{self, parse_indices};
use crate::row::{Effects, Memory, Prop, Values};
use crate::text::{Parser, Printer};
use crate::{Attr, NewOp, OpDef, OpRef, Result, Type, TypeKind, Value, families, ops};

/// Each flag of `memref.prefetch`, with its keywords for false and true.
const IS_WRITE: (&str, [&str; 2]) = (Prefetch::is_write.name(), ["read", "write"]);
const IS_DATA: (&str, [&str; 2]) = (Prefetch::is_data_cache.name(), ["instr", "data"]);

families! {
    struct Prefetch(memref: Value = "memref", indices: Values = "index*") -> "" for PREFETCH;
        required {
            is_write: bool = Prop::int("isWrite", Type::I1),
            locality_hint: i64 = Prop::int("localityHint", Type::I32),
            is_data_cache: bool = Prop::int("isDataCache", Type::I1),
        }
}

ops! {
    pub(super) OPS;
    PREFETCH = "memref.prefetch" Prefetch::custom(parse_prefetch, print_prefetch)
        .effects(Effects::READ.union(Effects::WRITE))
        .verify(verify_prefetch).accesses(Memory::Nothing);
    DMA_START = "memref.dma_start" OpDef::custom("operands: memref|index* ->", parse_start, print_start).verify(verify_start);
    DMA_WAIT = "memref.dma_wait" OpDef::new(
            "tagMemRef: memref, tagIndices: index*, numElements: index ->",
            "$tagMemRef `[` $tagIndices `]` `,` $numElements attr-dict `:` type($tagMemRef)",
        )
        .verify(|op| rules::indexes(op, "tagMemRef", "tagIndices"));
}

fn parse_flag(p: &mut Parser<'_>, op: &mut NewOp, (prop, [no, yes]): (&str, [&str; 2])) -> Result<()> {
    p.expect(",")?;
    op.set_prop(prop, if p.eat(no) { Attr::FALSE } else { p.expect(yes).map(|()| Attr::TRUE)? });
    Ok(())
}

fn parse_prefetch(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let memref = p.operand()?;
    let indices = parse_indices(p)?;
    parse_flag(p, op, IS_WRITE)?;
    [",", "locality", "<"].into_iter().try_for_each(|token| p.expect(token))?;
    op.set_prop("localityHint", p.cx.int_attr(p.integer::<i32>()?.into(), Type::I32));
    p.expect(">")?;
    parse_flag(p, op, IS_DATA)?;
    p.attr_dict(op)?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(memref, ty)?]);
    op.push_group(indices);
    Ok(())
}

fn print_prefetch(p: &mut Printer<'_>, op: OpRef<'_>) {
    let [access, cache] =
        [IS_WRITE, IS_DATA].map(|(prop, words)| words[usize::from(op.prop(prop) == Some(Attr::TRUE))]);
    p.text(" ").value(op.operand(0)).text("[").values(op.group("indices")).text("], ").text(access);
    p.text(", locality<").int(op.int("localityHint").unwrap_or_default()).text(">, ").text(cache);
    p.attr_dict(op, &[IS_WRITE.0, "localityHint", IS_DATA.0]).text(" : ").ty(op.operand_type(0));
}

fn verify_prefetch(op: OpRef<'_>) -> Result<()> {
    op.ensure(matches!(op.int("localityHint"), Some(0..=3)), "needs a locality from 0 to 3")?;
    rules::indexes(op, "memref", "indices")
}

fn parse_start(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let mut values = Vec::new();
    let mut memrefs = Vec::new();
    p.separated(|p| {
        let operand = p.operand()?;
        if p.peek() == b'[' {
            memrefs.push(operand);
            values.extend(std::iter::once(operand.value).chain(parse_indices(p)?));
        } else {
            values.push(p.check_type(operand, Type::INDEX)?);
        }
        Ok(())
    })?;
    p.attr_dict(op)?;
    let types = p.expect(":").and_then(|()| p.types())?;
    p.check_types(&memrefs, &types)?;
    op.push_group(values);
    Ok(())
}

/// The source, destination and tag, each with its indices, with the count before the tag; then the two strides, if any.
fn start_parts<'a>(op: OpRef<'a>) -> Option<([&'a [Value]; 4], &'a [Value])> {
    let mut rest = op.operands();
    let are_indices = |values: &[Value]| values.iter().all(|&value| op.body.ty(value) == Type::INDEX);
    let access = |rest: &mut &'a [Value]| {
        let TypeKind::MemRef { shape: Some(shape), .. } = &op.cx[op.body.ty(*rest.first()?)] else { return None };
        rest.split_off(..=shape.len()).filter(|part| are_indices(&part[1..]))
    };
    let parts = [access(&mut rest)?, access(&mut rest)?, rest.split_off(..1)?, access(&mut rest)?];
    (are_indices(parts[2]) && are_indices(rest) && matches!(rest.len(), 0 | 2)).then_some((parts, rest))
}

fn print_start(p: &mut Printer<'_>, op: OpRef<'_>) {
    let Some(([source, target, count, tag], strides)) = start_parts(op) else { return };
    let access = |p: &mut Printer<'_>, part: &[Value]| _ = p.value(part[0]).text("[").values(&part[1..]).text("]");
    access(p.text(" "), source);
    access(p.text(", "), target);
    access(p.text(", ").values(count).text(", "), tag);
    p.text(if strides.is_empty() { "" } else { ", " }).values(strides);
    p.attr_dict(op, &[]).text(" : ").types_of([source[0], target[0], tag[0]]);
}

fn verify_start(op: OpRef<'_>) -> Result<()> {
    op.ensure(
        start_parts(op).is_some(),
        "takes a source and a destination with their indices, a count, a tag with its indices, and two strides or none",
    )
}
