//! The `cf` dialect, and the syntax of a switch, which the `llvm` dialect shares.

use crate::dialects::keys;
use crate::row::{Control, Memory, Prop};
use crate::text::{Parser, Printer};
use crate::{Attr, AttrKind, Dialect, NewOp, OpDef, OpRef, Result, Shape, Type, Value, families, ops};

families! {
    struct CondBr(condition: Value = "i1") -> "" for COND_BR;
        optional { branch_weights: Shape = keys::BRANCH_WEIGHTS.prop() }
    struct Switch(flag: Value = "int") -> "" for SWITCH;
        optional { case_values: Attr = keys::CASE_VALUES.prop() }
    struct Assert(arg: Value = "i1") -> "" for ASSERT;
        required { message: Attr = Prop::string("msg") }
}

ops! {
    OPS;
    BR = "cf.br" OpDef::new("->", "successor attr-dict").control(Control::Branch);
    COND_BR = "cf.cond_br"
        CondBr::row("$condition (`weights` `(` $branch_weights^ `)`)? `,` successor `,` successor attr-dict")
        .control(Control::CondBranch);
    SWITCH = "cf.switch" Switch::custom(parse_switch, print_switch)
        .control(Control::Switch)
        .verify(verify_switch);
    /// Stops the program with a message unless its operand is true.
    ASSERT = "cf.assert" Assert::row("$arg `,` $msg attr-dict").accesses(Memory::Nothing);
}

pub(super) static DIALECT: Dialect = Dialect::new("cf", &[OPS]);

/// The bits of each case of a switch, zero-extended.
pub fn case_values(op: OpRef<'_>) -> impl Iterator<Item = u128> {
    let values = op.prop("case_values").map(|values| &op.cx[values]);
    let cases = 0..op.body.successors(op.id).len().saturating_sub(1);
    cases.filter_map(move |case| if let AttrKind::Dense(dense) = values? { Some(dense.bits(case)) } else { None })
}

/// Checks that a switch's cases have the type of its first operand.
pub(crate) fn verify_switch(op: OpRef<'_>) -> Result<()> {
    let fits =
        |values| matches!(&op.cx[values], AttrKind::Dense(dense) if op.cx.element(dense.ty()) == op.operand_type(0));
    op.ensure(op.prop("case_values").is_none_or(fits), "needs dense `case_values` of its operand's type")
}

/// Reads `value: successor`, if next, and any more after commas. Sets `case_values`.
pub(crate) fn parse_cases(p: &mut Parser<'_>, op: &mut NewOp, ty: Type) -> Result<()> {
    let mut values = Vec::new();
    while !p.sees("]") && (values.is_empty() || p.eat(",")) {
        values.push(p.scalar_bits(ty)?);
        p.expect(":")?;
        let (block, operands) = p.successor()?;
        op.push_successor(block, operands);
    }
    if !values.is_empty() {
        op.set_prop("case_values", p.cx.dense_attr(p.cx.vector_type(&[values.len() as i64], ty), values));
    }
    Ok(())
}

/// Writes each case on a line of its own, with commas between them.
pub(crate) fn print_cases(p: &mut Printer<'_>, op: OpRef<'_>) {
    for (position, (bits, successor)) in case_values(op).zip(op.body.successors(op.id).skip(1)).enumerate() {
        let ty = if op.operand_type(0) == Type::I1 { Type::I8 } else { op.operand_type(0) };
        p.text(if position > 0 { "," } else { "" })
            .newline()
            .text("  ")
            .scalar(bits, ty)
            .text(": ")
            .successor(successor);
    }
}

fn parse_switch(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let flag = p.operand()?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(flag, ty)?]);
    [",", "[", "default", ":"].into_iter().try_for_each(|token| p.expect(token))?;
    let (block, operands) = p.successor()?;
    op.push_successor(block, operands);
    if p.eat(",") {
        parse_cases(p, op, ty)?;
    }
    p.expect("]")?;
    p.attr_dict(op)
}

fn print_switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    let successors = op.body.successors(op.id);
    p.text(" ").typed_values(&op.operands()[..1]).text(", [").newline().text("  default: ");
    p.list(successors.clone().take(1), Printer::successor).text(if successors.len() > 1 { "," } else { "" });
    print_cases(p, op);
    p.newline().text("]").attr_dict(op, &["case_values"]);
}
