//! Loops and choices whose regions run one after another.

use crate::dialects::func::HANDS_ON;
use crate::dialects::keys;
use crate::dialects::rules::entry_arguments;
use crate::row::{Control, IntPredicate, Prop, Speculation, Traits, Values};
use crate::text::{Argument, Operand, Parser, Printer};
use crate::{NewOp, OpRef, Result, Shape, Type, Value, families, ops};

families! {
    struct For(
        lower: Value = "T=int",
        upper: Value = "T",
        step: Value = "T",
        inits: Values = "any*",
    ) -> "results: any*" for FOR;
        flags { is_unsigned = Prop::unit("unsignedCmp") }
    struct If(condition: Value = "i1") -> "results: any*" for IF;
    struct While(inits: Values = "any*") -> "results: any*" for WHILE;
    struct IndexSwitch(arg: Value = "index") -> "results: any*" for INDEX_SWITCH;
        required { cases: Shape = Prop::ints("cases", Type::I64) }
    struct ExecuteRegion() -> "results: any*" for EXECUTE_REGION;
        flags { no_inline = keys::NO_INLINE.prop() }
    struct Condition(condition: Value = "i1", args: Values = "any*") -> "" for CONDITION;
}

impl For {
    /// The comparison of the counter with `upper` that lets the loop go on.
    pub fn less_than(&self) -> IntPredicate {
        if self.is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt }
    }
}

ops! {
    pub(super) SEQUENTIAL_OPS;
    FOR = "scf.for" For::custom(parse_for, print_for)
        .regions(&["body"])
        .control(Control::For)
        .with(Traits::SINGLE_BLOCK)
        .implicit_terminator(&YIELD);
    IF = "scf.if" If::custom(parse_if, print_if)
        .regions(&["then", "else"])
        .control(Control::If)
        .speculation(Speculation::Always)
        .with(Traits::SINGLE_BLOCK)
        .implicit_terminator(&YIELD);
    WHILE = "scf.while" While::custom(parse_while, print_while)
        .regions(&["before", "after"])
        .control(Control::While)
        .with(Traits::SINGLE_BLOCK);
    INDEX_SWITCH = "scf.index_switch" IndexSwitch::custom(parse_switch, print_switch)
        .regions(&["default", "cases*"])
        .control(Control::IndexSwitch)
        .with(Traits::SINGLE_BLOCK)
        .implicit_terminator(&YIELD)
        .verify(verify_switch);
    EXECUTE_REGION = "scf.execute_region" ExecuteRegion::custom(parse_execute, print_execute)
        .regions(&["body"])
        .control(Control::Execute);
    YIELD = "scf.yield" HANDS_ON.control(Control::Yield);
    CONDITION = "scf.condition" Condition::row("`(` $condition `)` attr-dict ($args^ `:` type($args))?")
        .control(Control::Condition);
}

/// Reads `(%argument = %value, ...)`.
pub(crate) fn parse_assignments<'a>(p: &mut Parser<'a>) -> Result<(Vec<Argument<'a>>, Vec<Operand>)> {
    let assignment = |p: &mut Parser<'a>| Ok((p.argument(Type::NONE)?, p.expect("=").and_then(|()| p.operand())?));
    Ok(p.list("(", ")", assignment)?.into_iter().unzip())
}

/// Writes `(%argument = %value, ...)`.
pub(crate) fn print_assignments(p: &mut Printer<'_>, arguments: &[Value], values: &[Value]) {
    p.text("(")
        .list(arguments.iter().zip(values), |p, (&argument, &value)| p.value(argument).text(" = ").value(value))
        .text(")");
}

pub(super) fn print_parenthesized_results(p: &mut Printer<'_>, op: OpRef<'_>) {
    if op.results().len() > 0 {
        p.text(" -> (").types_of(op.results()).text(")");
    }
}

fn parse_for(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.set_prop("unsignedCmp", p.eat("unsigned").then_some(crate::Attr::UNIT));
    let mut arguments = vec![p.argument(Type::INDEX)?];
    let mut operands = ["=", "to", "step"]
        .into_iter()
        .map(|token| p.expect(token).and_then(|()| p.operand()))
        .collect::<Result<Vec<_>>>()?;
    let mut results = Vec::new();
    if p.eat("iter_args") {
        let (carried, inits) = parse_assignments(p)?;
        arguments.extend(carried);
        operands.extend(inits);
        p.expect("->")?;
        results = p.result_types()?;
    }
    let counter = if p.eat(":") { p.ty()? } else { Type::INDEX };
    let types = [&[counter; 3][..], &results].concat();
    op.push_group(p.check_types(&operands, &types)?);
    arguments.iter_mut().zip(&types[2..]).for_each(|(argument, &ty)| argument.ty = ty);
    op.push_results(results);
    op.push_region(p.region(&arguments)?);
    p.attr_dict(op)
}

fn print_for(p: &mut Printer<'_>, op: OpRef<'_>) {
    let arguments = entry_arguments(op, 0);
    p.text(if op.prop("unsignedCmp").is_some() { " unsigned " } else { " " }).value(arguments[0]);
    p.text(" = ").value(op.operand(0)).text(" to ").value(op.operand(1)).text(" step ").value(op.operand(2));
    if arguments.len() > 1 {
        print_assignments(p.text(" iter_args"), &arguments[1..], op.group("inits"));
    }
    print_parenthesized_results(p, op);
    if op.operand_type(0) != Type::INDEX {
        p.text(" : ").ty(op.operand_type(0));
    }
    p.region_with_named_arguments(op.body.regions(op.id)[0]).attr_dict(op, &["unsignedCmp"]);
}

fn parse_if(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.push_group([p.value_of(Type::I1)?]);
    op.push_results(p.arrow_types()?);
    op.push_region(p.region(&[])?);
    if p.eat("else") {
        op.push_region(p.region(&[])?);
    }
    p.attr_dict(op)
}

fn print_if(p: &mut Printer<'_>, op: OpRef<'_>) {
    let regions = op.body.regions(op.id);
    print_parenthesized_results(p.text(" ").value(op.operand(0)), op);
    p.region(regions[0]);
    if !op.body.blocks(regions[1]).is_empty() {
        p.text(" else").region(regions[1]);
    }
    p.attr_dict(op, &[]);
}

fn parse_while(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let (mut arguments, inits) = if p.peek() == b'(' { parse_assignments(p)? } else { Default::default() };
    p.expect(":")?;
    let (inputs, results) = p.function_type()?;
    op.push_group(p.check_types(&inits, &inputs)?);
    arguments.iter_mut().zip(inputs).for_each(|(argument, ty)| argument.ty = ty);
    op.push_results(results);
    op.push_region(p.region(&arguments)?);
    p.expect("do")?;
    op.push_region(p.region(&[])?);
    p.keyword_attr_dict(op)
}

fn print_while(p: &mut Printer<'_>, op: OpRef<'_>) {
    let body = op.body;
    let regions = op.body.regions(op.id);
    if !op.operands().is_empty() {
        print_assignments(p.text(" "), entry_arguments(op, 0), op.operands());
    }
    p.text(" : ").function_type(&body.types(op.operands().iter().copied()), &body.types(op.results()));
    p.region_with_named_arguments(regions[0]).text(" do").region(regions[1]).keyword_attr_dict(op, &[]);
}

fn parse_switch(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.push_group([p.value_of(Type::INDEX)?]);
    p.attr_dict(op)?;
    if p.eat("->") {
        op.push_results(p.types()?);
    }
    let mut values = Vec::new();
    let mut regions = Vec::new();
    while p.eat("case") {
        values.push(p.integer()?);
        regions.push(p.region(&[])?);
    }
    op.set_prop("cases", p.cx.i64s_attr(&values));
    p.expect("default")?;
    op.push_region(p.region(&[])?);
    regions.into_iter().for_each(|region| op.push_region(region));
    Ok(())
}

fn print_switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    let regions = op.body.regions(op.id);
    p.text(" ").value(op.operand(0)).attr_dict(op, &["cases"]);
    if op.results().len() > 0 {
        p.text(" -> ").types_of(op.results());
    }
    for (value, &region) in op.ints("cases").into_iter().flatten().zip(&regions[1..]) {
        p.newline().text("case ").int(value).region_with_terminator(region);
    }
    p.newline().text("default").region(regions[0]);
}

fn verify_switch(op: OpRef<'_>) -> Result<()> {
    let mut cases = op.ints("cases").unwrap_or_default();
    op.ensure(cases.len() + 1 == op.body.regions(op.id).len(), "needs one region for each case, and a default")?;
    cases.sort_unstable();
    op.ensure(cases.windows(2).all(|pair| pair[0] != pair[1]), "has a case twice")
}

fn parse_execute(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.push_results(p.arrow_types()?);
    op.set_prop("no_inline", p.eat("no_inline").then_some(crate::Attr::UNIT));
    op.push_region(p.region(&[])?);
    p.attr_dict(op)
}

fn print_execute(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.arrow_types(&op.body.types(op.results())).text(if op.prop("no_inline").is_some() { " no_inline" } else { "" });
    p.region(op.body.regions(op.id)[0]).attr_dict(op, &["no_inline"]);
}
