//! The `arith` dialect.

use std::cmp::Ordering;

use crate::row::{Directive, EnumDef, EnumSpelling, FloatPredicate, IntPredicate, Prop, Scalar, Slot, Traits};
use crate::text::{Draft, Parser, Printer};
use crate::{Dialect, OpDef, OpRef, Result, Signedness, Type, TypeKind, ops};

/// What a floating-point op may assume or approximate.
pub static FASTMATH: EnumDef = EnumDef::new(
    EnumSpelling::Angled("arith", "fastmath"),
    &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"],
)
.flags(",")
.all("fast");
/// Which overflows of an integer op are poison.
pub static OVERFLOW: EnumDef = EnumDef::new(EnumSpelling::Angled("arith", "overflow"), &["nsw", "nuw"]).flags(", ");
/// See [`IntPredicate`].
pub static INT_PREDICATE: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), IntPredicate::NAMES);
/// See [`FloatPredicate`].
pub static FLOAT_PREDICATE: EnumDef = EnumDef::new(EnumSpelling::Integer(Type::I64), FloatPredicate::NAMES);
/// How a narrowing conversion rounds.
pub static ROUNDING_MODE: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I32),
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"],
);
/// How an atomic op combines the old value with its own.
pub static ATOMIC_KIND: EnumDef = EnumDef::new(
    EnumSpelling::Integer(Type::I64),
    &[
        "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
        "mulf", "muli", "ori", "xori",
    ],
);

/// The optional `fastmath` property.
pub(crate) const FASTMATH_PROP: Prop = Prop::case("fastmath", &FASTMATH).optional();
const CAST_FASTMATH: Prop = FASTMATH_PROP.kept_if_empty();
const OVERFLOW_PROP: Prop = Prop::case("overflowFlags", &OVERFLOW).optional();
const ROUNDING_PROP: Prop = Prop::case("roundingmode", &ROUNDING_MODE).optional();

/// The family of ops on two integers of one type.
pub(crate) const INT_BINARY: OpDef =
    OpDef::new("lhs: T=ints, rhs: T -> result: T", "$lhs `,` $rhs attr-dict `:` type($result)");
const WRAPPING: OpDef = INT_BINARY
    .syntax("$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)")
    .props(&[OVERFLOW_PROP]);
const MAY_BE_EXACT: OpDef =
    INT_BINARY.syntax("$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)").props(&[Prop::unit("isExact")]);
const WIDE_PRODUCT: OpDef =
    OpDef::new("lhs: T=ints, rhs: T -> low: T, high: T", "$lhs `,` $rhs attr-dict `:` type($lhs)");

/// The family of ops on one float.
pub(crate) const FLOAT_UNARY: OpDef =
    OpDef::new("operand: T=floats -> result: T", "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
        .props(&[FASTMATH_PROP]);
/// The family of ops on two floats of one type.
pub(crate) const FLOAT_BINARY: OpDef = OpDef::new(
    "lhs: T=floats, rhs: T -> result: T",
    "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
)
.props(&[FASTMATH_PROP]);

const fn cast(signature: &'static str) -> OpDef {
    OpDef::new(signature, "$in attr-dict `:` type($in) `to` type($out)").verify(same_shape)
}

const EXTENSION: OpDef = cast("in: ints -> out: ints").verify(widens);
const INDEX_CONVERSION: OpDef = cast("in: ints|memref -> out: ints|memref").verify(converts_index);
const SCALING: OpDef = OpDef::new(
    "in: floats, scale: floats -> out: floats",
    "$in `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)",
)
.props(&[ROUNDING_PROP, CAST_FASTMATH])
.pure();

ops! {
    OPS;
    CONSTANT = "arith.constant" OpDef::new("-> result: any", "attr-dict $value")
        .props(&[Prop::any("value")]).pure().with(Traits::CONSTANT).verify(verify_constant);

    ADDI = "arith.addi" WRAPPING.computes(Scalar::AddI);
    SUBI = "arith.subi" WRAPPING.computes(Scalar::SubI);
    MULI = "arith.muli" WRAPPING.computes(Scalar::MulI);
    SHLI = "arith.shli" WRAPPING.computes(Scalar::Shl);
    DIVSI = "arith.divsi" MAY_BE_EXACT.computes(Scalar::DivS);
    DIVUI = "arith.divui" MAY_BE_EXACT.computes(Scalar::DivU);
    SHRSI = "arith.shrsi" MAY_BE_EXACT.computes(Scalar::ShrS);
    SHRUI = "arith.shrui" MAY_BE_EXACT.computes(Scalar::ShrU);
    REMSI = "arith.remsi" INT_BINARY.computes(Scalar::RemS);
    REMUI = "arith.remui" INT_BINARY.computes(Scalar::RemU);
    CEILDIVSI = "arith.ceildivsi" INT_BINARY.computes(Scalar::CeilDivS);
    CEILDIVUI = "arith.ceildivui" INT_BINARY.computes(Scalar::CeilDivU);
    FLOORDIVSI = "arith.floordivsi" INT_BINARY.computes(Scalar::FloorDivS);
    ANDI = "arith.andi" INT_BINARY.computes(Scalar::And);
    ORI = "arith.ori" INT_BINARY.computes(Scalar::Or);
    XORI = "arith.xori" INT_BINARY.computes(Scalar::Xor);
    MAXSI = "arith.maxsi" INT_BINARY.computes(Scalar::MaxS);
    MAXUI = "arith.maxui" INT_BINARY.computes(Scalar::MaxU);
    MINSI = "arith.minsi" INT_BINARY.computes(Scalar::MinS);
    MINUI = "arith.minui" INT_BINARY.computes(Scalar::MinU);
    MULSI_EXTENDED = "arith.mulsi_extended" WIDE_PRODUCT.computes(Scalar::MulWideS);
    MULUI_EXTENDED = "arith.mului_extended" WIDE_PRODUCT.computes(Scalar::MulWideU);
    ADDUI_EXTENDED = "arith.addui_extended"
        OpDef::new("lhs: T=ints, rhs: T -> sum: T, overflow: bool(T)", "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)")
        .computes(Scalar::AddCarry);

    NEGF = "arith.negf" FLOAT_UNARY.computes(Scalar::NegF);
    ADDF = "arith.addf" FLOAT_BINARY.computes(Scalar::AddF);
    SUBF = "arith.subf" FLOAT_BINARY.computes(Scalar::SubF);
    MULF = "arith.mulf" FLOAT_BINARY.computes(Scalar::MulF);
    DIVF = "arith.divf" FLOAT_BINARY.computes(Scalar::DivF);
    REMF = "arith.remf" FLOAT_BINARY.computes(Scalar::RemF);
    MAXIMUMF = "arith.maximumf" FLOAT_BINARY.computes(Scalar::Maximum);
    MINIMUMF = "arith.minimumf" FLOAT_BINARY.computes(Scalar::Minimum);
    MAXNUMF = "arith.maxnumf" FLOAT_BINARY.computes(Scalar::MaxNum);
    MINNUMF = "arith.minnumf" FLOAT_BINARY.computes(Scalar::MinNum);

    CMPI = "arith.cmpi" OpDef::new("lhs: T=ints, rhs: T -> result: bool(T)", "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)")
        .props(&[Prop::case("predicate", &INT_PREDICATE)]).computes(Scalar::CmpI);
    CMPF = "arith.cmpf" OpDef::new(
            "lhs: T=floats, rhs: T -> result: bool(T)",
            "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
        )
        .props(&[Prop::case("predicate", &FLOAT_PREDICATE), FASTMATH_PROP]).computes(Scalar::CmpF);
    SELECT = "arith.select" OpDef::new(
            "condition: bools, true_value: T, false_value: T -> result: T",
            "$condition `,` $true_value `,` $false_value attr-dict `:` custom<Types>(type($condition), type($result))",
        )
        .directives(&[Directive { name: "Types", parse: parse_select_types, print: print_select_types }])
        .computes(Scalar::Select).verify(verify_select);

    EXTSI = "arith.extsi" EXTENSION.computes(Scalar::CastS);
    EXTUI = "arith.extui" EXTENSION.computes(Scalar::CastU);
    TRUNCI = "arith.trunci" cast("in: ints -> out: ints")
        .syntax("$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)")
        .props(&[OVERFLOW_PROP]).computes(Scalar::CastS).verify(narrows);
    INDEX_CAST = "arith.index_cast" INDEX_CONVERSION.computes(Scalar::CastS);
    INDEX_CASTUI = "arith.index_castui" INDEX_CONVERSION.computes(Scalar::CastU);
    EXTF = "arith.extf" cast("in: floats -> out: floats")
        .syntax("$in (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
        .props(&[CAST_FASTMATH]).computes(Scalar::CastF).verify(widens);
    TRUNCF = "arith.truncf" cast("in: floats -> out: floats")
        .syntax("$in ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
        .props(&[ROUNDING_PROP, CAST_FASTMATH]).computes(Scalar::CastF).verify(narrows);
    SITOFP = "arith.sitofp" cast("in: ints -> out: floats").computes(Scalar::SignedToFloat);
    UITOFP = "arith.uitofp" cast("in: ints -> out: floats").computes(Scalar::UnsignedToFloat);
    FPTOSI = "arith.fptosi" cast("in: floats -> out: ints").computes(Scalar::FloatToSigned);
    FPTOUI = "arith.fptoui" cast("in: floats -> out: ints").computes(Scalar::FloatToUnsigned);
    BITCAST = "arith.bitcast" cast("in: ints|floats|memref -> out: ints|floats|memref").computes(Scalar::Bitcast).verify(keeps_width);
    SCALING_EXTF = "arith.scaling_extf" SCALING.props(&[CAST_FASTMATH])
        .syntax("$in `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)")
        .verify(|op| has_scale(op).and_then(|()| widens(op)));
    SCALING_TRUNCF = "arith.scaling_truncf" SCALING.verify(|op| has_scale(op).and_then(|()| narrows(op)));
}

pub(super) static DIALECT: Dialect = Dialect::new("arith", &[OPS]).enums(&[&FASTMATH, &OVERFLOW]);

fn has_scale(op: OpRef<'_>) -> Result<()> {
    let (input, scale) = (op.operand_type(0), op.operand_type(1));
    op.ensure(op.cx.with_element(input, op.cx.element(scale)) == scale, "needs a scale of its operand's shape")
}

fn verify_constant(op: OpRef<'_>) -> Result<()> {
    let has_sign = matches!(op.cx[op.result_type()], TypeKind::Int(_, Signedness::Signed | Signedness::Unsigned));
    op.ensure(!has_sign, "gives no `si` or `ui` integer")?;
    op.ensure(
        op.prop("value").and_then(|value| op.cx.attr_type(value)) == Some(op.result_type()),
        "needs a value of its result's type",
    )
}

fn same_shape(op: OpRef<'_>) -> Result<()> {
    let (from, to) = (op.operand_type(0), op.result_type());
    op.ensure(!matches!(op.cx[from], TypeKind::Tensor { shape: None, .. }), "needs a tensor of known rank")?;
    op.ensure(op.cx.with_element(from, op.cx.element(to)) == to, "must keep its operand's shape")
}

fn changes_width(op: OpRef<'_>, wanted: Ordering, rule: &str) -> Result<()> {
    let width = |ty: Type| match op.cx.element(ty) {
        Type::INDEX => None,
        Type::TF32 if wanted != Ordering::Equal => Some(19),
        element => op.cx.bit_width(element),
    };
    same_shape(op)?;
    op.ensure(
        width(op.result_type()).zip(width(op.operand_type(0))).is_some_and(|(to, from)| to.cmp(&from) == wanted),
        rule,
    )
}

pub(super) fn widens(op: OpRef<'_>) -> Result<()> {
    changes_width(op, Ordering::Greater, "needs a result wider than its operand, and neither an index")
}

pub(super) fn narrows(op: OpRef<'_>) -> Result<()> {
    changes_width(op, Ordering::Less, "needs a result narrower than its operand, and neither an index")
}

fn keeps_width(op: OpRef<'_>) -> Result<()> {
    changes_width(op, Ordering::Equal, "needs a result as wide as its operand, and neither an index")
}

fn converts_index(op: OpRef<'_>) -> Result<()> {
    let is_index = |ty| op.cx.element(ty) == Type::INDEX;
    same_shape(op)?;
    op.ensure(is_index(op.operand_type(0)) != is_index(op.result_type()), "converts between `index` and an integer")
}

pub(super) fn verify_select(op: OpRef<'_>) -> Result<()> {
    let condition = op.operand_type(0);
    let fits = condition == Type::I1 || condition == op.cx.with_element(op.result_type(), Type::I1);
    op.ensure(fits, "needs a condition that is an i1 or has the result's shape")
}

fn parse_select_types(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    let first = p.ty()?;
    let (condition, result) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    draft.types("condition").push(condition);
    draft.types("result").push(result);
    Ok(())
}

fn print_select_types(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    if op.operand_type(0) != Type::I1 {
        p.text(" ").ty(op.operand_type(0)).text(",");
    }
    p.text(" ").ty(op.result_type());
}
