//! Calls of functions and intrinsics, and inline assembly.
//!
//! The operands of a call are the callee if it is a pointer, the arguments, and then those of its operand bundles.

use super::arithmetic::has_llvm_types;
use super::attrs::MemoryEffects;
use super::attrs::{
    CALLING_CONVENTION, CONVENTION_PROP, CallingConvention, FASTMATH_PROP, MEMORY_EFFECTS_PROP, TAIL_CALL, TailCall,
    parse_keyword, print_keywords,
};
use super::behaviour::{Behaviour, Callees};
use super::function::signature;
use super::host::{self, LANDINGPAD};
use super::types::{FuncType, address_space, void_type};
use crate::dialects::arith::FastMath;
use crate::dialects::func;
use crate::dialects::keys;
use crate::row::{Control, Effects, EnumDef, EnumSpelling, Flags, Prop, PropKind, Resolve, Traits, Values};
use crate::text::{Parser, Printer};
use crate::{Attr, Context, NewOp, OpRef, Result, Shape, Type, Value, families, keywords, ops};

const BUNDLE_SIZES: Prop = Prop::ints("op_bundle_sizes", Type::I32).optional();
const BUNDLE_TAGS: Prop = Prop::array("op_bundle_tags").optional();
const BUNDLE_PROPS: [&str; 2] = [BUNDLE_SIZES.name, BUNDLE_TAGS.name];
keywords! {
    /// The syntax of inline assembly for x86.
    pub enum AsmDialect { Att("att"), Intel("intel") }
}
/// How the text writes an [`AsmDialect`].
static ASM_DIALECT: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), AsmDialect::KEYWORDS);

families! {
    struct Call(callee_operands: Values = "any*") -> "result: any?" for CALL;
        optional {
            callee: Attr = keys::CALLEE.prop(),
            var_callee_type: Type = Prop::ty("var_callee_type"),
            fastmath: Flags<FastMath> = FASTMATH_PROP,
            convention: CallingConvention = CONVENTION_PROP,
            tail_call_kind: TailCall = Prop::case("TailCallKind", &TAIL_CALL),
            memory_effects: Attr = MEMORY_EFFECTS_PROP,
            arg_attrs: Attr = keys::ARG_ATTRS.prop(),
            res_attrs: Attr = keys::RES_ATTRS.prop(),
            op_bundle_sizes: Shape = BUNDLE_SIZES,
            op_bundle_tags: Attr = BUNDLE_TAGS,
        }
        flags {
            convergent = Prop::unit("convergent"),
            no_unwind = Prop::unit("no_unwind"),
            will_return = Prop::unit("will_return"),
            no_inline = keys::NO_INLINE.prop(),
            always_inline = Prop::unit("always_inline"),
            inline_hint = Prop::unit("inline_hint"),
        }
    struct Invoke(callee_operands: Values = "any*") -> "result: any?" for INVOKE;
        optional {
            callee: Attr = keys::CALLEE.prop(),
            var_callee_type: Type = Prop::ty("var_callee_type"),
            convention: CallingConvention = CONVENTION_PROP,
            arg_attrs: Attr = keys::ARG_ATTRS.prop(),
            res_attrs: Attr = keys::RES_ATTRS.prop(),
            branch_weights: Shape = keys::BRANCH_WEIGHTS.prop(),
            op_bundle_sizes: Shape = BUNDLE_SIZES,
            op_bundle_tags: Attr = BUNDLE_TAGS,
        }
    struct CallIntrinsic(args: Values = "any*") -> "results: any?" for CALL_INTRINSIC;
        required { intrinsic: Attr = Prop::string("intrin") }
        optional {
            fastmath: Flags<FastMath> = FASTMATH_PROP,
            arg_attrs: Attr = keys::ARG_ATTRS.prop(),
            res_attrs: Attr = keys::RES_ATTRS.prop(),
            op_bundle_sizes: Shape = BUNDLE_SIZES,
            op_bundle_tags: Attr = BUNDLE_TAGS,
        }
    struct Assume(cond: Value = "i1", op_bundle_operands: Values = "any*") -> "" for INTR_ASSUME;
        optional { op_bundle_sizes: Shape = BUNDLE_SIZES, op_bundle_tags: Attr = BUNDLE_TAGS }
    struct InlineAsm(arguments: Values = "any*") -> "res: any?" for INLINE_ASM;
        required { asm_string: Attr = Prop::string("asm_string"), constraints: Attr = Prop::string("constraints") }
        optional {
            tail_call_kind: TailCall = Prop::case("tail_call_kind", &TAIL_CALL),
            asm_dialect: AsmDialect = Prop::case("asm_dialect", &ASM_DIALECT),
            operand_attrs: Attr = Prop::array("operand_attrs"),
        }
        flags { has_side_effects = Prop::unit("has_side_effects"), is_align_stack = Prop::unit("is_align_stack") }
}

ops! {
    pub(super) CALL_OPS;
    /// Calls its `callee`, or without one its first operand. See [`call_arguments`].
    CALL = "llvm.call" Call::custom(parse_call, print_call)
        .control(Control::Call).refine_effects(call_effects).generic_props(bundle_segments).verify(verify_call);
    /// A [`CALL`] that goes on in its first successor, or in its second if the callee throws.
    INVOKE = "llvm.invoke" Invoke::custom(parse_call, print_call)
        .with(Traits::TERMINATOR).generic_props(bundle_segments).split_operands(split_invoke)
        .verify(verify_invoke).verify_symbols(verify_invoked);
    /// Calls the intrinsic named `intrin`, with or without the suffixes of its overloaded types.
    CALL_INTRINSIC = "llvm.call_intrinsic" CallIntrinsic::custom(parse_intrinsic, print_intrinsic)
        .refine_effects(call_effects).generic_props(bundle_segments).verify(verify_intrinsic);
    INTR_ASSUME = "llvm.intr.assume" Assume::custom(parse_assume, print_assume)
        .effects(Effects::WRITE).generic_props(bundle_sizes).verify(verify_bundles);
    INLINE_ASM = "llvm.inline_asm" InlineAsm::row(
            "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)? \
             (`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)? \
             (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints \
             operands `:` functional-type(operands, results)",
        );
}

fn is_indirect(op: OpRef<'_>) -> bool {
    (op.is(&CALL) || op.is(&INVOKE)) && op.prop("callee").is_none()
}

/// How many operands come before those of the bundles.
fn unbundled(op: OpRef<'_>) -> usize {
    let bundled: i64 = op.ints(BUNDLE_SIZES.name).iter().flatten().sum();
    op.body.own_operands(op.id).len().saturating_sub(bundled as usize)
}

/// The operands that a call passes as arguments.
pub fn call_arguments(op: OpRef<'_>) -> &[Value] {
    op.operands().get(usize::from(is_indirect(op))..unbundled(op)).unwrap_or_default()
}

/// The tag and the operands of each operand bundle of a call.
pub fn operand_bundles(op: OpRef<'_>) -> impl Iterator<Item = (Attr, &[Value])> {
    let mut rest = &op.operands()[unbundled(op)..];
    let tags = op.cx.items(op.prop(BUNDLE_TAGS.name)).iter().zip(op.ints(BUNDLE_SIZES.name).unwrap_or_default());
    tags.map_while(move |(&tag, size)| Some((tag, rest.split_off(..size as usize)?)))
}

fn bundle_sizes(op: OpRef<'_>) -> Vec<(&'static str, Attr)> {
    op.prop(BUNDLE_SIZES.name).is_none().then(|| (BUNDLE_SIZES.name, op.cx.i32s_attr(&[]))).into_iter().collect()
}

fn bundle_segments(op: OpRef<'_>) -> Vec<(&'static str, Attr)> {
    let passed = op.body.successors(op.id).map(|(_, passed)| passed.len());
    let bundled = op.body.own_operands(op.id).len() - unbundled(op);
    let segments: Vec<_> =
        [unbundled(op)].into_iter().chain(passed).chain([bundled]).map(|count| count as i64).collect();
    [bundle_sizes(op), vec![("operandSegmentSizes", op.cx.i32s_attr(&segments))]].concat()
}

fn split_invoke(segments: Option<&[i64]>, _: Option<&[i64]>) -> Option<(i64, Vec<i64>)> {
    let &[arguments, normal, unwind, bundled] = segments? else { return None };
    Some((arguments.checked_add(bundled)?, vec![normal, unwind]))
}

fn verify_bundles(op: OpRef<'_>) -> Result<()> {
    let sizes = op.ints(BUNDLE_SIZES.name).unwrap_or_default();
    let fits =
        sizes.len() == op.cx.items(op.prop(BUNDLE_TAGS.name)).len() && sizes.len() == operand_bundles(op).count();
    op.ensure(fits, "needs a tag and operands for each of its `op_bundle_sizes`")
}

fn verify_call(op: OpRef<'_>) -> Result<()> {
    let has_pointer = op.operands().first().is_some_and(|&callee| address_space(op.cx, op.body.ty(callee)).is_some());
    has_llvm_types(op)?;
    verify_bundles(op)?;
    op.ensure(has_pointer || !is_indirect(op), "needs a callee: a symbol, or a pointer as its first operand")
}

fn verify_invoke(op: OpRef<'_>) -> Result<()> {
    let Ok([_, (unwind, _)]) = <[_; 2]>::try_from(op.body.successors(op.id).collect::<Vec<_>>()) else {
        return Err(op.error("needs 2 successors"));
    };
    verify_call(op)?;
    host::verify_successors(op)?;
    let own = op.body.own_operands(op.id).len();
    let lands = op.body.first_op(unwind);
    // The generic form puts the operands of bundles after those of successors, and an op here has its own first.
    op.ensure(own == unbundled(op) || own == op.operands().len(), "passes values to bundles or to blocks, not both")?;
    op.ensure(lands.is_some_and(|first| op.body.is(first, &LANDINGPAD)), "must unwind to an `llvm.landingpad`")
}

fn verify_invoked(op: OpRef<'_>, resolve: Resolve<'_>) -> Result<()> {
    let Some(callee) = op.prop("callee") else { return Ok(()) };
    let missing = || op.error(format_args!("calls `{}`, which is no `llvm.func`", op.cx.attr_text(callee)));
    verify_callee(op, resolve(callee).and_then(signature).ok_or_else(missing)?)
}

fn verify_intrinsic(op: OpRef<'_>) -> Result<()> {
    has_llvm_types(op)?;
    verify_bundles(op)?;
    op.ensure(op.str("intrin").is_some_and(|name| name.starts_with("llvm.")), "needs a name that starts with `llvm.`")
}

/// Checks a call against the `llvm.func` that it names.
pub(crate) fn verify_callee(call: OpRef<'_>, callee: &FuncType) -> Result<()> {
    let given = call.body.types(call_arguments(call).iter().copied());
    let takes = if callee.is_variadic { given.starts_with(&callee.parameters) } else { *given == *callee.parameters };
    let returns = call.results().next().map(|result| call.body.ty(result)) == callee.result;
    if takes && returns {
        return Ok(());
    }
    let ty = call.cx.custom_type(callee.clone());
    Err(call.error(format_args!("has arguments or a result that do not match {}", call.cx.type_text(ty))))
}

/// Reads `["tag"(%a : type), ...]` if it is next, and returns the operands.
fn parse_bundles(p: &mut Parser<'_>, op: &mut NewOp) -> Result<Vec<Value>> {
    let mut operands = Vec::new();
    let mut sizes = Vec::new();
    let bundle = |p: &mut Parser<'_>| {
        let tag = p.string_attr()?;
        p.expect("(")?;
        let values = p.typed_values()?;
        sizes.push(values.len() as i64);
        operands.extend(values);
        p.expect(")").map(|()| tag)
    };
    let tags = if p.peek() == b'[' { p.list("[", "]", bundle)? } else { Vec::new() };
    if !tags.is_empty() {
        op.set_prop(BUNDLE_TAGS.name, p.cx.array_attr(tags));
        op.set_prop(BUNDLE_SIZES.name, p.cx.i32s_attr(&sizes));
    }
    Ok(operands)
}

fn print_bundles(p: &mut Printer<'_>, op: OpRef<'_>) {
    if operand_bundles(op).next().is_some() {
        p.text(" [").list(operand_bundles(op), |p, (tag, values)| match values {
            [] => p.attr(tag).text("()"),
            _ => p.attr(tag).text("(").typed_values(values).text(")"),
        });
        p.text("]");
    }
}

/// Reads everything from the arguments on.
fn parse_arguments(p: &mut Parser<'_>, op: &mut NewOp, pointer: Option<crate::text::Operand>) -> Result<()> {
    let arguments = p.list("(", ")", Parser::operand)?;
    let mut successors = Vec::new();
    for keyword in ["to", "unwind"].into_iter().filter(|_| *op.def() == INVOKE) {
        p.expect(keyword)?;
        successors.push(p.successor()?);
    }
    if *op.def() != CALL_INTRINSIC && p.eat("vararg") {
        p.expect("(")?;
        op.set_prop("var_callee_type", p.prop(PropKind::Type)?);
        p.expect(")")?;
    }
    let bundled = parse_bundles(p, op)?;
    p.attr_dict(op)?;
    p.expect(":")?;
    let mut operands = Vec::new();
    if let Some(pointer) = pointer {
        let ty = p.ty()?;
        operands.push(p.check_type(pointer, ty)?);
        p.expect(",")?;
    }
    let inputs = p.list("(", ")", func::type_with_attrs)?;
    p.expect("->")?;
    let results = if p.peek() == b'(' { p.list("(", ")", func::type_with_attrs)? } else { vec![(p.ty()?, None)] };
    for (prop, each) in [("arg_attrs", &inputs), ("res_attrs", &results)] {
        op.set_prop(prop, func::dictionaries(p.cx, each).or(op.get_prop(prop)));
    }
    operands.extend(p.check_types(&arguments, &inputs.iter().map(|input| input.0).collect::<Vec<_>>())?);
    op.push_group(operands.into_iter().chain(bundled));
    successors.into_iter().for_each(|(block, operands)| op.push_successor(block, operands));
    op.push_results(results.into_iter().map(|result| result.0).filter(|&ty| ty != void_type(p.cx)));
    Ok(())
}

fn print_arguments(p: &mut Printer<'_>, op: OpRef<'_>, written: &[&str]) {
    let with_attrs = |p: &mut Printer<'_>, prop: &str, values: &[Value]| {
        let dict = |position: usize| op.cx.items(op.prop(prop)).get(position).copied();
        p.text("(").list(values.iter().enumerate(), |p, (at, &value)| p.ty(op.body.ty(value)).optional_dict(dict(at)));
        p.text(")");
    };
    p.text("(").values(call_arguments(op)).text(")");
    for (keyword, successor) in [" to ", " unwind "].into_iter().zip(op.body.successors(op.id)) {
        p.text(keyword).successor(successor);
    }
    if let Some(ty) = op.type_prop("var_callee_type") {
        p.text(" vararg(").ty(ty).text(")");
    }
    print_bundles(p, op);
    p.attr_dict(op, &[written, &BUNDLE_PROPS, &["var_callee_type", "arg_attrs", "res_attrs"]].concat()).text(" : ");
    if is_indirect(op) {
        p.ty(op.operand_type(0)).text(", ");
    }
    with_attrs(p, "arg_attrs", call_arguments(op));
    match op.results().next() {
        Some(result) if op.prop("res_attrs").is_none() => _ = p.text(" -> ").ty(op.body.ty(result)),
        result => with_attrs(p.text(" -> "), "res_attrs", result.as_slice()),
    }
}

fn parse_call(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    parse_keyword(p, op, "CConv", &CALLING_CONVENTION);
    if *op.def() == CALL {
        parse_keyword(p, op, "TailCallKind", &TAIL_CALL);
    }
    let pointer = (p.peek() == b'%').then(|| p.operand()).transpose()?;
    if pointer.is_none() {
        op.set_prop("callee", p.prop(PropKind::SymbolRef)?);
    }
    parse_arguments(p, op, pointer)
}

fn print_call(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_keywords(p, op, &["CConv", "TailCallKind"]);
    match op.prop("callee") {
        Some(callee) => p.text(" ").attr(callee),
        None => p.text(" ").value(op.operand(0)),
    };
    print_arguments(p, op, &["CConv", "TailCallKind", "callee"]);
}

fn parse_intrinsic(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.set_prop("intrin", p.string_attr()?);
    parse_arguments(p, op, None)
}

fn print_intrinsic(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_arguments(p.text(" ").list(op.prop("intrin"), Printer::attr), op, &["intrin"]);
}

fn parse_assume(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let condition = p.operand()?;
    let bundled = parse_bundles(p, op)?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(condition, ty)?]);
    op.push_group(bundled);
    p.attr_dict(op)
}

fn print_assume(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_bundles(p.text(" ").value(op.operand(0)), op);
    p.text(" : i1").attr_dict(op, &BUNDLE_PROPS);
}

/// A [`CALL_INTRINSIC`].
pub fn intrinsic_call(
    cx: &Context,
    name: &str,
    arguments: impl IntoIterator<Item = Value>,
    result: Option<Type>,
) -> NewOp {
    NewOp::new(&CALL_INTRINSIC).prop("intrin", cx.str_attr(name)).operands(arguments).results(result)
}

impl Behaviour {
    /// All that is known of an `llvm.call` or an `llvm.call_intrinsic`. `None` for any other op.
    pub fn of_call(op: OpRef<'_>) -> Option<Self> {
        if !op.is(&CALL) && !op.is(&CALL_INTRINSIC) {
            return None;
        }
        let listed = op.cx.intrinsics().and_then(|table| table.behaviour(op));
        let callees = op.body.declarations::<Callees>();
        let declared = op.prop("callee").and_then(|callee| callees?.get(&callee).copied());
        let mut known = listed.into_iter().chain(declared).fold(Self::stated(op), Self::and);
        // Until the declarations have been shared, the callee's may say so.
        known.is_convergent |= callees.is_none() && listed.is_none() && op.prop("callee").is_some();
        // A bundle may give a call effects that its callee does not have.
        Some(if operand_bundles(op).next().is_some() { Self { memory: MemoryEffects::ANY, ..known } } else { known })
    }
}

/// Never ending, unwinding and waiting for other lanes can all be observed, so they count as writes.
fn call_effects(op: OpRef<'_>) -> Effects {
    let known = Behaviour::of_call(op).unwrap_or_default();
    match known.memory.anywhere() {
        _ if known.memory == MemoryEffects::ANY => Effects::all(),
        effects if known.will_return && known.never_unwinds && !known.is_convergent => effects,
        effects => effects | Effects::WRITE,
    }
}
