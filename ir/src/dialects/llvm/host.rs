//! The ops that only code for a CPU has: exceptions, computed jumps, coroutines, annotations, flattened matrices and
//! the floating-point environment.

use super::{ArrayType, has_llvm_types};
use crate::row::{Effects, EnumDef, EnumSpelling, Prop, Traits};
use crate::text::{Parser, Printer};
use crate::{Attr, NewOp, OpDef, OpRef, Result, Type, ops};

static ROUNDING: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I64),
    &["towardzero", "tonearest", "upward", "downward", "tonearestaway", "", "", "dynamic"],
);
static EXCEPTIONS: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), &["ignore", "maytrap", "strict"]);
const ROUNDING_PROP: Prop = Prop::case("roundingmode", &ROUNDING);
const EXCEPTIONS_PROP: Prop = Prop::case("fpExceptionBehavior", &EXCEPTIONS);
const ROUNDED_CAST: OpDef = OpDef::new(
    "arg: any -> res: any",
    "$arg $roundingmode $fpExceptionBehavior attr-dict `:` type($arg) `to` type($res)",
)
.props(&[ROUNDING_PROP, EXCEPTIONS_PROP]);

const NULLARY: OpDef = OpDef::new("-> res: any", "attr-dict `:` type($res)");
const ROWS: Prop = Prop::int("rows", Type::I32);
const COLUMNS: Prop = Prop::int("columns", Type::I32);
const MATRIX_ACCESS: &[Prop] = &[Prop::int("isVolatile", Type::I1), ROWS, COLUMNS];

const fn call(signature: &'static str) -> OpDef {
    OpDef::new(signature, "operands attr-dict `:` functional-type(operands, results)")
}

ops! {
    pub(super) HOST_OPS;
    /// An operand that is an array is a filter, and any other a catch clause.
    LANDINGPAD = "llvm.landingpad" OpDef::custom("clauses: any* -> res: any", parse_landing, print_landing)
        .props(&[super::keys::IS_CLEANUP.prop()])
        .verify(|op| op.ensure(op.prop("cleanup").is_some() || !op.operands().is_empty(), "needs a clause or `cleanup`"));
    RESUME = "llvm.resume" OpDef::new("value: any ->", "$value attr-dict `:` type($value)").with(Traits::TERMINATOR);
    INDIRECTBR = "llvm.indirectbr" OpDef::custom("addr: !llvm.ptr ->", parse_indirect, print_indirect)
        .with(Traits::TERMINATOR).generic_props(passed_counts)
        .split_operands(|_, passed| Some((1, passed?.to_vec()))).verify(verify_successors);
    INTR_EH_TYPEID_FOR = "llvm.intr.eh.typeid.for" call("type_info: !llvm.ptr -> res: any");

    INTR_CORO_ID = "llvm.intr.coro.id" call("align: i32, promise: !llvm.ptr, coroaddr: !llvm.ptr, fnaddrs: !llvm.ptr -> res: any");
    INTR_CORO_BEGIN = "llvm.intr.coro.begin" call("token: !llvm.token, mem: !llvm.ptr -> res: any");
    INTR_CORO_END = "llvm.intr.coro.end" call("handle: !llvm.ptr, unwind: i1, retvals: !llvm.token -> res: any");
    INTR_CORO_FREE = "llvm.intr.coro.free" call("id: !llvm.token, handle: !llvm.ptr -> res: any");
    INTR_CORO_PROMISE = "llvm.intr.coro.promise" call("handle: !llvm.ptr, align: i32, from: i1 -> res: !llvm.ptr");
    INTR_CORO_SAVE = "llvm.intr.coro.save" call("handle: !llvm.ptr -> res: any");
    INTR_CORO_RESUME = "llvm.intr.coro.resume" OpDef::new("handle: !llvm.ptr ->", "$handle attr-dict `:` type($handle)");
    INTR_CORO_SUSPEND = "llvm.intr.coro.suspend"
        OpDef::custom("save: !llvm.token, final: i1 -> res: any", parse_suspend, print_suspend);
    INTR_CORO_SIZE = "llvm.intr.coro.size" NULLARY;
    INTR_CORO_ALIGN = "llvm.intr.coro.align" NULLARY;

    INTR_ANNOTATION = "llvm.intr.annotation"
        OpDef::new("integer: T=int, annotation: !llvm.ptr, fileName: !llvm.ptr, line: i32 -> res: T", "");
    INTR_PTR_ANNOTATION = "llvm.intr.ptr.annotation"
        OpDef::new("ptr: T=!llvm.ptr, annotation: !llvm.ptr, fileName: !llvm.ptr, line: i32, attr: !llvm.ptr -> res: T", "");
    INTR_VAR_ANNOTATION = "llvm.intr.var.annotation"
        OpDef::new("val: !llvm.ptr, annotation: !llvm.ptr, fileName: !llvm.ptr, line: i32, attr: !llvm.ptr ->", "");

    INTR_MATRIX_MULTIPLY = "llvm.intr.matrix.multiply" call("lhs: vector, rhs: vector -> res: vector")
        .props(&[Prop::int("lhs_rows", Type::I32), Prop::int("lhs_columns", Type::I32), Prop::int("rhs_columns", Type::I32)])
        .effects(Effects::empty()).verify(has_llvm_types);
    INTR_MATRIX_TRANSPOSE = "llvm.intr.matrix.transpose"
        OpDef::new("matrix: vector -> res: vector", "$matrix attr-dict `:` type($matrix) `into` type($res)")
        .props(&[ROWS, COLUMNS]).effects(Effects::empty()).verify(has_llvm_types);
    INTR_MATRIX_COLUMN_MAJOR_LOAD = "llvm.intr.matrix.column.major.load" OpDef::new(
            "data: !llvm.ptr, stride: int -> res: vector",
            "$data `,` ` ` `<` `stride` `=` $stride `>` attr-dict `:` type($res) `from` type($data) `stride` type($stride)",
        )
        .props(MATRIX_ACCESS);
    INTR_MATRIX_COLUMN_MAJOR_STORE = "llvm.intr.matrix.column.major.store" OpDef::new(
            "matrix: vector, data: !llvm.ptr, stride: int ->",
            "$matrix `,` $data `,` ` ` `<` `stride` `=` $stride `>` attr-dict `:` type($matrix) `to` type($data) `stride` type($stride)",
        )
        .props(MATRIX_ACCESS);

    INTR_EXPERIMENTAL_CONSTRAINED_FPTRUNC = "llvm.intr.experimental.constrained.fptrunc" ROUNDED_CAST;
    INTR_EXPERIMENTAL_CONSTRAINED_SITOFP = "llvm.intr.experimental.constrained.sitofp" ROUNDED_CAST;
    INTR_EXPERIMENTAL_CONSTRAINED_UITOFP = "llvm.intr.experimental.constrained.uitofp" ROUNDED_CAST;
    INTR_EXPERIMENTAL_CONSTRAINED_FPEXT = "llvm.intr.experimental.constrained.fpext" ROUNDED_CAST
        .syntax("$arg $fpExceptionBehavior attr-dict `:` type($arg) `to` type($res)").props(&[EXCEPTIONS_PROP]);
}

/// The keyword for an operand of a [`LANDINGPAD`] that has this type.
pub fn landing_clause(cx: &crate::Context, ty: Type) -> &'static str {
    if cx.type_as::<ArrayType>(ty).is_some() { "filter" } else { "catch" }
}

fn parse_landing(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    op.set_prop("cleanup", p.eat("cleanup").then_some(Attr::UNIT));
    let mut clauses = Vec::new();
    while p.eat("(") {
        if !p.eat("filter") {
            p.expect("catch")?;
        }
        let clause = p.operand()?;
        let ty = p.colon_type()?;
        clauses.push(p.check_type(clause, ty)?);
        p.expect(")")?;
    }
    op.push_group(clauses);
    p.attr_dict(op)?;
    p.colon_type().map(|ty| op.push_results([ty]))
}

fn print_landing(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(op.prop("cleanup").map_or("", |_| " cleanup"));
    for &clause in op.operands() {
        p.text(" (").text(landing_clause(op.cx, op.body.ty(clause))).text(" ").typed_values(&[clause]).text(")");
    }
    p.attr_dict(op, &["cleanup"]).text(" : ").ty(op.result_type());
}

fn parse_indirect(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let address = p.operand()?;
    let ty = p.colon_type()?;
    op.push_group([p.check_type(address, ty)?]);
    p.expect(",")?;
    p.list("[", "]", |p| p.successor().map(|(block, operands)| op.push_successor(block, operands)))?;
    p.attr_dict(op)
}

fn print_indirect(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").typed_values(&op.operands()[..1]).text(", [");
    p.list(op.body.successors(op.id), Printer::successor).text("]").attr_dict(op, &[]);
}

fn passed_counts(op: OpRef<'_>) -> Vec<(&'static str, Attr)> {
    let counts: Vec<_> = op.body.successors(op.id).map(|(_, passed)| passed.len() as i64).collect();
    vec![("indbr_operand_segments", op.cx.i32s_attr(&counts))]
}

pub(super) fn verify_successors(op: OpRef<'_>) -> Result<()> {
    let types = |values: &[_]| op.body.types(values.iter().copied());
    let fits = op.body.successors(op.id).all(|(block, passed)| types(passed) == types(op.body.arguments(block)));
    op.ensure(fits, "passes a block other values than it takes")
}

fn parse_suspend(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let token = p.cx.ty(crate::TypeKind::Opaque("!llvm.token".into()));
    let (save, (), last) = (p.operand()?, p.expect(",")?, p.operand()?);
    op.push_group(p.check_types(&[save, last], &[token, Type::I1])?);
    p.attr_dict(op)?;
    p.colon_type().map(|ty| op.push_results([ty]))
}

fn print_suspend(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ").values(op.operands()).attr_dict(op, &[]).text(" : ").ty(op.result_type());
}
