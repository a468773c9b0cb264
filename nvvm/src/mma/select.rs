//! The instruction of each op of the `mma.sync` family.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{OpRef, Result, Type};

use super::syntax::implied_type;
use super::{MATRICES, Mma, TYPE_PROPS};
use crate::query::{Query, part};
use crate::{Argument, Instruction, Needs};

/// The products of 4- and 6-bit floats.
const CONSUMER_BLACKWELL: Needs = Needs::family(&[120, 121], 87);

/// The product that the op names, whether or not there is one.
pub(super) fn named_by(op: OpRef<'_>) -> Mma {
    let register = |group| op.group(group).first().map(|&value| op.body.ty(value));
    let input = |index: usize| {
        op.case(TYPE_PROPS[index]).or_else(|| implied_type(op.cx, register(MATRICES[index].1)?)).unwrap_or("no type")
    };
    Mma {
        shape: op.sizes(["m", "n", "k"]),
        inputs: [input(0), input(1)],
        accumulator: register("operandC").map_or(Type::F32, |ty| op.cx.element(ty)),
        saturates: op.case("intOverflowBehavior") == Some("satfinite"),
        is_sparse: op.has("sparseMetadata"),
        kind: op.case("kind"),
    }
}

/// Checks that there is such a product, and that the op has its registers. Gives the element of the result too.
pub(super) fn check(op: OpRef<'_>) -> Result<(Mma, Type)> {
    let (cx, mma) = (op.cx, named_by(op));
    let ([m, n, k], [a, b], sum) = (mma.shape, mma.inputs, cx.type_text(mma.accumulator));
    let kind = mma.kind.map(|kind| format!(" and the kind {kind}")).unwrap_or_default();
    op.ensure(mma.exists(), format_args!("has no instruction for {sum} += {a} * {b} in the shape m{m}n{n}k{k}{kind}"))?;
    for ((letter, group), (count, ty)) in MATRICES.into_iter().zip(mma.registers(cx)) {
        let fits = op.group(group).len() == count && op.group(group).iter().all(|&value| op.body.ty(value) == ty);
        op.ensure(fits, format_args!("needs {count} of `{}` for {letter}", cx.type_text(ty)))?;
    }
    let is_wide = llvm::member_type(cx, op.result_type(), 0) == Some(Type::F32);
    let result = if mma.is_quad_pair() && is_wide { Type::F32 } else { mma.accumulator };
    op.expect_result(Mma { accumulator: result, ..mma }.result_type(cx))?;
    let layouts = (op.case("layoutA").unwrap_or("row"), op.case("layoutB").unwrap_or("col"));
    op.ensure(mma.is_quad_pair() || layouts == ("row", "col"), "needs the layout `row` for A and `col` for B")?;
    let can_overflow = mma.accumulator == Type::I32 && a != "b1";
    op.ensure(
        !can_overflow || op.prop("intOverflowBehavior").is_some(),
        "needs an `intOverflowBehavior` for integers",
    )?;
    Ok((mma, result))
}

/// `m16n8k16.row.col`
fn geometry(op: OpRef<'_>, Mma { shape: [m, n, k], .. }: Mma) -> String {
    format!("m{m}n{n}k{k}.{}.{}", op.case("layoutA").unwrap_or("row"), op.case("layoutB").unwrap_or("col"))
}

/// The part of an intrinsic's name that follows its geometry.
fn types(op: OpRef<'_>, mma: Mma, result: Type) -> String {
    let ([a, b], c, d) = (mma.inputs, op.cx.type_text(mma.accumulator), op.cx.type_text(result));
    let saturation = part(mma.saturates && matches!(a, "s8" | "u8" | "s4" | "u4"), "satfinite.");
    match a {
        "f16" => format!("{d}.{c}"),
        _ if a.starts_with('e') => format!("{d}.{a}.{b}.{c}"),
        _ if a == b => format!("{saturation}{a}"),
        _ => format!("{saturation}{a}.{b}"),
    }
}

/// A call on the op's operands, of which the sparsity selector is an immediate.
fn call(op: OpRef<'_>, mma: Mma, name: String) -> Instruction {
    let mut call = Instruction::direct(op, name);
    if let &[value] = op.group("sparsitySelector") {
        // It picks the lanes of each four that give the metadata.
        let [_, (registers, _), _] = mma.registers(op.cx);
        let choices = if mma.bits() >= 16 { 8 } else { 4 } / registers as i64;
        call.arguments[op.body.group_positions(op.id, "sparsitySelector").start] =
            Argument::Immediate { value, name: "selector", bounds: (0, choices - 1) };
    }
    call
}

pub(crate) fn dense(op: OpRef<'_>) -> Result<Instruction> {
    let (mma, result) = check(op)?;
    let bit_op = match (mma.inputs[0], op.word("b1Op")) {
        ("b1", "none") => return Err(op.error("needs a `b1Op` for single bits")),
        ("b1", bit_op) => format!("{}.", bit_op.replace('_', ".")),
        _ => String::new(),
    };
    let name = format!("mma.{bit_op}{}.{}", geometry(op, mma), types(op, mma, result));
    Ok(call(op, mma, name).needing_if(bit_op == "and.popc.", Needs::since(80, 71)))
}

pub(crate) fn sparse(op: OpRef<'_>) -> Result<Instruction> {
    let ((mma, result), is_ordered) = (check(op)?, op.is_on("orderedMetadata"));
    op.ensure(is_ordered || mma.kind.is_none(), "needs `orderedMetadata` with a `kind`")?;
    let (order, kind) = (part(is_ordered, "ordered.metadata."), part(mma.kind.is_some(), "kind.f8f6f4."));
    Ok(call(op, mma, format!("mma.sp.{order}{}.{kind}{}", geometry(op, mma), types(op, mma, result)))
        .needing(Needs::since(80, if is_ordered { 85 } else { 71 }))
        .needing_if(mma.inputs[0].starts_with('e'), Needs::since(89, 84))
        .needing_if(mma.kind.is_some(), CONSUMER_BLACKWELL))
}

pub(crate) fn block_scaled(op: OpRef<'_>) -> Result<Instruction> {
    let (mma, result) = check(op)?;
    let (kind, count, format) = (op.word("kind"), &op.word("scaleVecSize")[1..], op.word("blockScaleFormat"));
    op.ensure(
        matches!(
            (kind, count, format),
            ("mxf8f6f4", "1", "ue8m0") | ("mxf4" | "mxf4nvf4", "2", "ue8m0") | ("mxf4nvf4", "4", "ue4m3")
        ),
        format_args!("cannot scale the kind {kind} with x{count} of {format}"),
    )?;
    op.ensure(!mma.is_sparse || op.is_on("orderedMetadata"), "needs `orderedMetadata`")?;
    let (sparsity, geometry, types) =
        (part(mma.is_sparse, "sp.ordered.metadata."), geometry(op, mma), types(op, mma, result));
    Ok(call(op, mma, format!("mma.{sparsity}block.scale.{geometry}.{kind}.scale.{count}x.{types}.{format}"))
        .needing(CONSUMER_BLACKWELL)
        .needing_if(mma.is_sparse && kind != "mxf8f6f4", Needs::only(&[120, 121], 87)))
}
