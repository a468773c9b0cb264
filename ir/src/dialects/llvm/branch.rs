//! The ops that end a block.

use crate::dialects::cf;
use crate::dialects::keys;
use crate::row::Control;
use crate::text::{Parser, Printer};
use crate::{Attr, NewOp, OpDef, OpRef, Result, Shape, Value, families, ops};

families! {
    struct CondBr(condition: Value = "i1") -> "" for COND_BR;
        optional { branch_weights: Shape = keys::BRANCH_WEIGHTS.prop() }
    struct Switch(value: Value = "int") -> "" for SWITCH;
        optional { case_values: Attr = keys::CASE_VALUES.prop(), branch_weights: Shape = keys::BRANCH_WEIGHTS.prop() }
}

ops! {
    pub(super) BRANCH_OPS;
    BR = "llvm.br" OpDef::new("->", "successor attr-dict").control(Control::Branch);
    COND_BR = "llvm.cond_br"
        CondBr::row("$condition (`weights` `(` $branch_weights^ `)`)? `,` successor `,` successor attr-dict")
        .control(Control::CondBranch);
    SWITCH = "llvm.switch" Switch::custom(parse_switch, print_switch)
        .control(Control::Switch).verify(cf::verify_switch);
    UNREACHABLE = "llvm.unreachable" OpDef::new("->", "attr-dict").control(Control::Unreachable);
}

fn parse_switch(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let value = p.operand()?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(value, ty)?]);
    p.expect(",")?;
    let (block, operands) = p.successor()?;
    op.push_successor(block, operands);
    p.expect("[")?;
    cf::parse_cases(p, op, ty)?;
    p.expect("]")?;
    p.attr_dict(op)
}

fn print_switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").typed_values(&op.operands()[..1]).text(", ");
    p.list(op.body.successors(op.id).take(1), Printer::successor).text(" [");
    cf::print_cases(p, op);
    p.newline().text("]").attr_dict(op, &["case_values"]);
}
