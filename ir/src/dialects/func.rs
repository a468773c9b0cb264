//! The `func` dialect, and the syntax that the functions of every dialect share.

use crate::dialects::keys;
use crate::row::{Control, Lanes, Prop, Resolve, Values};
use crate::text::{Argument, Parser, Printer};
use crate::{Attr, AttrKind, Context, Dialect, Name, NewOp, OpDef, OpRef, Result, Type, Value, families, ops};

families! {
    /// Ends a block by handing on values, as `func.return` and `scf.yield` do.
    struct HandsOn(values: Values = "any*") -> "";
    struct Func() -> "" for FUNC;
        required { sym_name: Name = keys::SYM_NAME.prop(), function_type: Type = keys::FUNCTION_TYPE.prop() }
        optional {
            sym_visibility: Attr = keys::SYM_VISIBILITY.prop(),
            arg_attrs: Attr = keys::ARG_ATTRS.prop(),
            res_attrs: Attr = keys::RES_ATTRS.prop(),
        }
        flags { no_inline = keys::NO_INLINE.prop() }
    struct Call(arguments: Values = "any*") -> "outputs: any*" for CALL;
        required { callee: Attr = keys::CALLEE.prop() }
        optional { arg_attrs: Attr = keys::ARG_ATTRS.prop(), res_attrs: Attr = keys::RES_ATTRS.prop() }
        flags { no_inline = keys::NO_INLINE.prop() }
    struct CallIndirect(callee: Value = "any", arguments: Values = "any*") -> "outputs: any*" for CALL_INDIRECT;
        optional { arg_attrs: Attr = keys::ARG_ATTRS.prop(), res_attrs: Attr = keys::RES_ATTRS.prop() }
    struct Constant() -> "result: any" for CONSTANT;
        required { value: Attr = Prop::symbol_ref("value") }
}

/// The family of ops that end a block by handing on any values.
pub(crate) const HANDS_ON: OpDef = HandsOn::row("attr-dict ($values^ `:` type($values))?");

ops! {
    OPS;
    /// A function, or with an empty region the declaration of one.
    FUNC = "func.func" Func::custom(parse_func, print_func)
        .regions(&["body"])
        .control(Control::Function)
        .default_dialect("func")
        .verify(verify_func);
    /// Leaves a function.
    RETURN = "func.return" HANDS_ON.control(Control::Return);
    /// Calls a function by name.
    CALL = "func.call" Call::row("$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)")
        .control(Control::Call);
    /// Calls a function that is a value.
    CALL_INDIRECT = "func.call_indirect" CallIndirect::custom(parse_indirect, print_indirect)
        .verify(verify_indirect);
    /// A function as a value.
    CONSTANT = "func.constant" Constant::row("attr-dict $value `:` type($result)")
        .pure()
        .verify_symbols(verify_constant).lanes(Lanes::Follows);
}

pub(super) static DIALECT: Dialect = Dialect::new("func", &[OPS]);

fn verify_constant(op: OpRef<'_>, resolve: Resolve<'_>) -> Result<()> {
    let function = op.prop("value").and_then(resolve).filter(|function| function.is(&FUNC));
    let ty = function.and_then(|function| function.type_prop("function_type")).ok_or_else(|| {
        op.error(format_args!(
            "names `@{}`, which is no `func.func` of its module",
            op.str("value").unwrap_or_default()
        ))
    })?;
    super::rules::has_type(op, "its result", op.result_type(), ty)
}

/// What `@name(parameters) -> results` says.
#[non_exhaustive]
pub(crate) struct Header<'a> {
    /// The named parameters; none if only their types were written.
    pub arguments: Vec<Argument<'a>>,
    /// The types of the parameters.
    pub inputs: Vec<Type>,
    /// The types of the results.
    pub results: Vec<Type>,
    /// Whether the parameters end in `...`.
    pub is_variadic: bool,
}

/// One dictionary for each item, or nothing if all are empty.
pub(super) fn dictionaries(cx: &Context, each: &[(Type, Option<Attr>)]) -> Option<Attr> {
    let all = each.iter().map(|(_, dict)| dict.unwrap_or_else(|| cx.dict_attr(Vec::new())));
    each.iter().any(|(_, dict)| !cx.entries(*dict).is_empty()).then(|| cx.array_attr(all))
}

pub(super) fn type_with_attrs(p: &mut Parser<'_>) -> Result<(Type, Option<Attr>)> {
    Ok((p.ty()?, (p.peek() == b'{').then(|| p.attr()).transpose()?))
}

/// Reads `@name(parameters) -> results`, and sets `sym_name`, `arg_attrs` and `res_attrs`.
pub(crate) fn parse_header<'a>(p: &mut Parser<'a>, op: &mut NewOp) -> Result<Header<'a>> {
    op.set_prop("sym_name", p.cx.attr(AttrKind::Str(p.symbol()?)));
    let mut arguments = Vec::new();
    let mut inputs = Vec::new();
    let mut is_variadic = false;
    p.list("(", ")", |p| {
        if p.eat("...") {
            is_variadic = true;
        } else if !arguments.is_empty() || inputs.is_empty() && p.peek() == b'%' {
            let argument = p.typed_argument()?;
            arguments.push(argument);
            inputs.push((argument.ty, argument.attrs));
        } else {
            inputs.push(type_with_attrs(p)?);
            if p.sees("loc") {
                p.attr()?;
            }
        }
        Ok(())
    })?;
    let results = match p.eat("->") {
        false => Vec::new(),
        true if p.peek() == b'(' => p.list("(", ")", type_with_attrs)?,
        true => vec![(p.ty()?, None)],
    };
    op.set_prop("arg_attrs", dictionaries(p.cx, &inputs));
    op.set_prop("res_attrs", dictionaries(p.cx, &results));
    let [inputs, results] = [inputs, results].map(|each| each.into_iter().map(|(ty, _)| ty).collect());
    Ok(Header { arguments, inputs, results, is_variadic })
}

/// The properties that [`print_header`] stands for.
pub(crate) const HEADER_PROPS: [&str; 4] = ["sym_name", "function_type", "arg_attrs", "res_attrs"];

/// Writes ` @name(parameters) -> results`.
pub(crate) fn print_header(p: &mut Printer<'_>, op: OpRef<'_>, inputs: &[Type], results: &[Type], is_variadic: bool) {
    let dict = |prop: &str, position: usize| op.cx.items(op.prop(prop)).get(position).copied();
    p.text(" ").symbol(op.str("sym_name").unwrap_or_default()).text("(");
    p.list(inputs.iter().enumerate(), |p, (position, &ty)| match op.body.region_entry(op.id, 0) {
        Some(entry) => p.argument(entry, position, dict("arg_attrs", position)),
        None => p.ty(ty).optional_dict(dict("arg_attrs", position)),
    });
    if is_variadic {
        p.text(if inputs.is_empty() { "..." } else { ", ..." });
    }
    p.text(")");
    if op.prop("res_attrs").is_none() {
        p.arrow_types(results);
    } else {
        p.text(" -> (")
            .list(results.iter().enumerate(), |p, (position, &ty)| p.ty(ty).optional_dict(dict("res_attrs", position)));
        p.text(")");
    }
}

/// Reads a function's body, if one is next.
pub(crate) fn parse_body<'a>(p: &mut Parser<'a>, op: &mut NewOp, arguments: &[Argument<'a>]) -> Result<()> {
    if p.peek() == b'{' && !p.sees("{-#") {
        op.push_region(p.region(arguments)?);
    }
    Ok(())
}

/// Writes a function's body, if it has one.
pub(crate) fn print_body(p: &mut Printer<'_>, op: OpRef<'_>) {
    if op.body.region_entry(op.id, 0).is_some() {
        p.region_with_named_arguments(op.body.regions(op.id)[0]);
    }
}

fn parse_func(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    if let Some(visibility) = ["private", "public", "nested"].into_iter().find(|keyword| p.eat(keyword)) {
        op.set_prop("sym_visibility", p.cx.str_attr(visibility));
    }
    let start = p.offset();
    let header = parse_header(p, op)?;
    if header.is_variadic {
        return Err(p.error_at(start, "a `func.func` cannot be variadic"));
    }
    op.set_prop("function_type", p.cx.type_attr(p.cx.function_type(&header.inputs, &header.results)));
    p.keyword_attr_dict(op)?;
    parse_body(p, op, &header.arguments)
}

fn print_func(p: &mut Printer<'_>, op: OpRef<'_>) {
    if let Some(visibility) = op.str("sym_visibility") {
        p.text(" ").text(visibility);
    }
    let (inputs, results) = op.type_prop("function_type").and_then(|ty| op.cx.signature(ty)).unwrap_or_default();
    print_header(p, op, inputs, results, false);
    p.keyword_attr_dict(op, &[&HEADER_PROPS[..], &["sym_visibility"]].concat());
    print_body(p, op);
}

fn verify_func(op: OpRef<'_>) -> Result<()> {
    op.ensure(op.type_prop("function_type").is_some_and(|ty| op.cx.signature(ty).is_some()), "needs a function type")?;
    let visibility = op.str("sym_visibility").unwrap_or("public");
    op.ensure(["public", "private", "nested"].contains(&visibility), "is public, private or nested")?;
    op.ensure(
        visibility != "public" || op.body.region_entry(op.id, 0).is_some(),
        "has no body, so it must be `private`",
    )
}

fn parse_indirect(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let callee = p.operand()?;
    let arguments = p.list("(", ")", Parser::operand)?;
    p.attr_dict(op)?;
    p.expect(":")?;
    let (inputs, results) = p.function_type()?;
    op.push_group([p.check_type(callee, p.cx.function_type(&inputs, &results))?]);
    op.push_group(p.check_types(&arguments, &inputs)?);
    op.push_results(results);
    Ok(())
}

fn print_indirect(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").value(op.operand(0)).text("(").values(op.group("arguments")).text(")");
    p.attr_dict(op, &[]).text(" : ").ty(op.operand_type(0));
}

fn verify_indirect(op: OpRef<'_>) -> Result<()> {
    let called_as =
        op.cx.function_type(&op.body.types(op.group("arguments").iter().copied()), &op.body.types(op.results()));
    op.ensure(called_as == op.operand_type(0), "has arguments or results that do not match the callee's type")
}
