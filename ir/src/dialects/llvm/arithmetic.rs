//! Constants, arithmetic, comparisons and casts.

use super::{ArrayType, FASTMATH_PROP, FLOAT_PREDICATE, OVERFLOW, StructType, address_space, is_compatible};
use crate::dialects::arith::{self, FastMath, INT_PREDICATE};
use crate::flow::IntRange;
use crate::row::{Directive, EnumDef, Flags, FloatPredicate, IntPredicate, Key, Lanes, Prop, Scalar, Slot, Traits};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, AttrKind, Context, OpDef, OpRef, Result, Type, TypeKind, Value, families, ops};

const OVERFLOW_PROP: Prop = Prop::case("overflowFlags", &OVERFLOW).optional().native();

/// Marks an `llvm.or` that is poison if its operands share a bit.
pub const IS_DISJOINT: Key<()> = Key::new(Prop::unit("isDisjoint"));
/// Marks an `llvm.zext` or `llvm.uitofp` that is poison if its operand is negative.
pub const IS_NON_NEGATIVE: Key<()> = Key::new(Prop::unit("nonNeg"));
/// What a floating-point op of this dialect may assume.
pub const FASTMATH_FLAGS: Key<Flags<FastMath>> = Key::new(FASTMATH_PROP);

impl OpRef<'_> {
    /// What a floating-point op of any dialect may assume or approximate.
    #[inline]
    pub fn fastmath(self) -> Flags<FastMath> {
        self.get(arith::FASTMATH_FLAGS).or_else(|| self.get(FASTMATH_FLAGS)).unwrap_or(Flags::NONE)
    }
}

families! {
    struct Constant() -> "res: any" for CONSTANT;
        required { value: Attr = Prop::any("value") }
    struct Freeze(val: Value = "T") -> "res: T" for FREEZE;
    struct ICmp(lhs: Value = "T", rhs: Value = "T") -> "res: bool(T)" for ICMP;
        required { predicate: IntPredicate = Prop::case("predicate", &INT_PREDICATE) }
    struct FCmp(lhs: Value = "T=floats", rhs: Value = "T") -> "res: bool(T)" for FCMP;
        required { predicate: FloatPredicate = Prop::case("predicate", &FLOAT_PREDICATE) }
        optional { fastmath: Flags<FastMath> = FASTMATH_PROP }
    struct Select(condition: Value = "bools", true_value: Value = "T", false_value: Value = "T") -> "res: T" for SELECT;
        optional { fastmath: Flags<FastMath> = FASTMATH_PROP }
}

const INT_BINARY: OpDef = arith::INT_BINARY.verify(has_llvm_types);
const WRAPPING: OpDef = INT_BINARY
    .syntax("$lhs `,` $rhs (`overflow` `<` $overflowFlags^ `>`)? attr-dict `:` type($result)")
    .props(&[OVERFLOW_PROP]);
const MAY_BE_EXACT: OpDef = INT_BINARY
    .syntax("(`exact` $isExact^)? $lhs `,` $rhs attr-dict `:` type($result)")
    .props(&[arith::IS_EXACT.prop()]);
const FLOAT_BINARY: OpDef = INT_BINARY.typed("lhs: T=floats, rhs: T -> result: T").props(&[FASTMATH_PROP]);
const ANY_VALUE: OpDef = OpDef::new("-> res: any", "attr-dict `:` type($res)").pure();
const COMPARISON: &str = "custom<Predicate>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)";
const NON_NEGATIVE: &str = "(`nneg` $nonNeg^)? $input attr-dict `:` type($input) `to` type($res)";

const fn cast(signature: &'static str) -> OpDef {
    arith::Cast::row("$input attr-dict `:` type($input) `to` type($res)").typed(signature).pure().verify(same_shape)
}

ops! {
    pub(super) ARITHMETIC_OPS;
    /// Its `value` may be of another type than its result, such as `index`.
    CONSTANT = "llvm.mlir.constant" Constant::row("`(` $value `)` attr-dict `:` type($res)")
        .pure().with(Traits::CONSTANT).verify(verify_constant);
    UNDEF = "llvm.mlir.undef" ANY_VALUE.lanes(Lanes::Follows);
    POISON = "llvm.mlir.poison" ANY_VALUE.lanes(Lanes::Follows);
    ZERO = "llvm.mlir.zero" ANY_VALUE.lanes(Lanes::Follows).range(zero_range);
    NONE = "llvm.mlir.none" ANY_VALUE.lanes(Lanes::Follows);
    FREEZE = "llvm.freeze" Freeze::row("$val attr-dict `:` type($val)").pure();

    ADD = "llvm.add" WRAPPING.computes(Scalar::AddI);
    SUB = "llvm.sub" WRAPPING.computes(Scalar::SubI);
    MUL = "llvm.mul" WRAPPING.computes(Scalar::MulI);
    SHL = "llvm.shl" WRAPPING.computes(Scalar::Shl);
    SDIV = "llvm.sdiv" MAY_BE_EXACT.computes(Scalar::DivS);
    UDIV = "llvm.udiv" MAY_BE_EXACT.computes(Scalar::DivU);
    ASHR = "llvm.ashr" MAY_BE_EXACT.computes(Scalar::ShrS);
    LSHR = "llvm.lshr" MAY_BE_EXACT.computes(Scalar::ShrU);
    SREM = "llvm.srem" INT_BINARY.computes(Scalar::RemS);
    UREM = "llvm.urem" INT_BINARY.computes(Scalar::RemU);
    AND = "llvm.and" INT_BINARY.computes(Scalar::And);
    XOR = "llvm.xor" INT_BINARY.computes(Scalar::Xor);
    OR = "llvm.or" INT_BINARY.syntax("(`disjoint` $isDisjoint^)? $lhs `,` $rhs attr-dict `:` type($result)")
        .props(&[IS_DISJOINT.prop()]).computes(Scalar::Or);

    FNEG = "llvm.fneg" arith::Unary::row("$operand attr-dict `:` type($result)")
        .props(&[FASTMATH_PROP]).verify(has_llvm_types).computes(Scalar::NegF);
    FADD = "llvm.fadd" FLOAT_BINARY.computes(Scalar::AddF);
    FSUB = "llvm.fsub" FLOAT_BINARY.computes(Scalar::SubF);
    FMUL = "llvm.fmul" FLOAT_BINARY.computes(Scalar::MulF);
    FDIV = "llvm.fdiv" FLOAT_BINARY.computes(Scalar::DivF);
    FREM = "llvm.frem" FLOAT_BINARY.computes(Scalar::RemF);

    /// Compares integers or pointers.
    ICMP = "llvm.icmp" ICmp::row(COMPARISON)
        .directives(&[Directive { name: "Predicate", parse: |p, draft, _| parse_predicate(p, draft, &INT_PREDICATE), print: print_predicate }])
        .computes(Scalar::CmpI).verify(verify_icmp);
    FCMP = "llvm.fcmp" FCmp::row(COMPARISON)
        .directives(&[Directive { name: "Predicate", parse: |p, draft, _| parse_predicate(p, draft, &FLOAT_PREDICATE), print: print_predicate }])
        .computes(Scalar::CmpF).verify(has_llvm_types);
    SELECT = "llvm.select" Select::row("operands attr-dict `:` type($condition) `,` type($res)")
        .computes(Scalar::Select).verify(arith::verify_select);

    SEXT = "llvm.sext" cast("input: ints -> res: ints").computes(Scalar::CastS).verify(arith::widens);
    ZEXT = "llvm.zext" cast("input: ints -> res: ints").syntax(NON_NEGATIVE).props(&[IS_NON_NEGATIVE.prop()])
        .computes(Scalar::CastU).verify(arith::widens);
    TRUNC = "llvm.trunc" cast("input: ints -> res: ints")
        .syntax("$input (`overflow` `<` $overflowFlags^ `>`)? attr-dict `:` type($input) `to` type($res)")
        .props(&[OVERFLOW_PROP]).computes(Scalar::CastS).verify(arith::narrows);
    FPEXT = "llvm.fpext" cast("input: floats -> res: floats").computes(Scalar::CastF);
    FPTRUNC = "llvm.fptrunc" cast("input: floats -> res: floats").computes(Scalar::CastF);
    SITOFP = "llvm.sitofp" cast("input: ints -> res: floats").computes(Scalar::SignedToFloat);
    UITOFP = "llvm.uitofp" cast("input: ints -> res: floats").syntax(NON_NEGATIVE).props(&[IS_NON_NEGATIVE.prop()])
        .computes(Scalar::UnsignedToFloat);
    FPTOSI = "llvm.fptosi" cast("input: floats -> res: ints").computes(Scalar::FloatToSigned);
    FPTOUI = "llvm.fptoui" cast("input: floats -> res: ints").computes(Scalar::FloatToUnsigned);
    /// Keeps the bits. Unlike `arith.bitcast`, it may change the number of elements.
    BITCAST = "llvm.bitcast" cast("input: ints|floats|vector|!llvm.ptr -> res: ints|floats|vector|!llvm.ptr").verify(verify_bitcast);
    PTRTOINT = "llvm.ptrtoint" cast("input: !llvm.ptr|vector -> res: ints");
    INTTOPTR = "llvm.inttoptr" cast("input: ints -> res: !llvm.ptr|vector")
        .syntax("$input (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($input) `to` type($res)")
        .props(&[super::DEREFERENCEABLE]);
    ADDRSPACECAST = "llvm.addrspacecast" cast("input: !llvm.ptr|vector -> res: !llvm.ptr|vector");
}

/// Checks that LLVM IR has the type of each operand and result.
pub(super) fn has_llvm_types(op: OpRef<'_>) -> Result<()> {
    let mut types = op.operands().iter().copied().chain(op.results()).map(|value| op.body.ty(value));
    match types.find(|&ty| !is_compatible(op.cx, ty)) {
        Some(ty) => Err(op.error(format_args!("cannot work on {}, which LLVM IR does not have", op.cx.type_text(ty)))),
        None => Ok(()),
    }
}

fn same_shape(op: OpRef<'_>) -> Result<()> {
    has_llvm_types(op)?;
    let keeps_shape = op.cx.vector_shape(op.operand_type(0)) == op.cx.vector_shape(op.result_type());
    op.ensure(keeps_shape, "must keep its operand's shape")
}

fn verify_icmp(op: OpRef<'_>) -> Result<()> {
    let element = op.cx.element(op.operand_type(0));
    has_llvm_types(op)?;
    op.ensure(op.cx.int_width(element).or(address_space(op.cx, element)).is_some(), "compares integers or pointers")
}

fn verify_bitcast(op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    let from = op.operand_type(0);
    let to = op.result_type();
    let space = |ty| address_space(cx, cx.element(ty));
    let bits =
        |ty| i64::from(cx.bit_width(cx.element(ty)).unwrap_or(64)).checked_mul(cx.element_count(ty).unwrap_or(1));
    has_llvm_types(op)?;
    op.ensure(space(from) == space(to), "casts a pointer only to a pointer of the same address space")?;
    op.ensure(bits(from) == bits(to), "needs a result of as many bits as its operand")
}

fn verify_constant(op: OpRef<'_>) -> Result<()> {
    let cx = op.cx;
    let ty = op.result_type();
    let array = cx.type_as::<ArrayType>(ty);
    let is_bytes = |length: usize| array == Some(&ArrayType { length: length as u64, element: Type::I8 });
    let fits = match op.prop("value").map(|value| &cx[value]) {
        Some(AttrKind::Int(..)) => cx.int_width(ty).is_some(),
        Some(AttrKind::Float(_, own)) => *own == ty || cx.int_width(ty) == cx.bit_width(*own),
        Some(AttrKind::Str(text)) => is_bytes(cx[*text].len()),
        Some(AttrKind::Bytes(bytes)) => is_bytes(bytes.len()),
        Some(AttrKind::Dense(dense)) if cx.vector_shape(ty).is_some() => {
            let is_scalable = matches!(cx[ty], TypeKind::Vector { scalable: 1.., .. });
            cx.element_count(dense.ty()) == cx.element_count(ty) || is_scalable && dense.splat().is_some()
        }
        Some(AttrKind::Dense(_)) => array.is_some(),
        Some(AttrKind::Array(_)) => array.is_some() || cx.type_as::<StructType>(ty).is_some(),
        _ => true,
    };
    op.ensure(fits, format_args!("has a value that is not a {}", cx.type_text(ty)))
}

fn parse_predicate(p: &mut Parser<'_>, draft: &mut Draft, def: &'static EnumDef) -> Result<()> {
    let start = p.offset();
    let name = p.string()?;
    let unknown =
        || p.error_at(start, format!("the predicate is one of {}", def.cases().collect::<Vec<_>>().join(", ")));
    draft.set_prop("predicate", def.attr(p.cx, def.value(&p.cx[name]).ok_or_else(unknown)?));
    Ok(())
}

fn print_predicate(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" \"").text(op.case("predicate").unwrap_or_default()).text("\"");
}

/// One element of a constant's `value`, as the bits of a scalar of type `ty`. A number is each of its own elements.
pub fn constant_bits(cx: &Context, value: Attr, position: usize, ty: Type) -> Option<u128> {
    let (bits, own) = match &cx[value] {
        AttrKind::Int(number, own) => (*number as u128, *own),
        AttrKind::Float(bits, own) => (*bits, *own),
        AttrKind::Dense(dense) if dense.splat().is_some() || position < dense.stored().len() => {
            (dense.bits(position), cx.element(dense.ty()))
        }
        AttrKind::Str(text) => ((*cx[*text].as_bytes().get(position)?).into(), Type::I8),
        AttrKind::Bytes(bytes) => ((*bytes.get(position)?).into(), Type::I8),
        _ => return None,
    };
    let bits = match (cx.int_width(own), cx.int_width(ty)) {
        (Some(1), Some(_)) => bits & 1,
        (Some(_), Some(_)) => cx.wrap(bits as i128, own) as u128,
        (None, Some(width)) if cx.bit_width(own) == Some(width) => bits,
        _ => (own == ty).then_some(bits)?,
    };
    Some(bits & u128::MAX >> (128 - cx.bit_width(ty)?.clamp(1, 128)))
}

fn zero_range(op: OpRef<'_>, _: Value) -> Option<IntRange> {
    Some(IntRange::constant(0, op.cx.int_width(op.cx.element(op.result_type()))?))
}
