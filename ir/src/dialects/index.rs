//! The `index` dialect.

use super::arith;
use crate::row::{EnumDef, EnumSpelling, IntPredicate, Lanes, Prop, Scalar, Traits};
use crate::{Dialect, OpDef, OpRef, Result, Type, Value, families, ops};

/// See [`IntPredicate`].
pub static PREDICATE: EnumDef = EnumDef::new(EnumSpelling::Bare("index", "cmp_predicate"), IntPredicate::NAMES);

families! {
    struct Cmp(lhs: Value = "index", rhs: Value = "index") -> "result: i1" for CMP;
        required { predicate: IntPredicate = Prop::case("pred", &PREDICATE) }
}

const BINARY: OpDef = arith::Binary::row("$lhs `,` $rhs attr-dict").typed("lhs: index, rhs: index -> result: index");
const CAST: OpDef = arith::Cast::row("$input attr-dict `:` type($input) `to` type($output)")
    .typed("input: int -> output: int")
    .verify(verify_cast);

ops! {
    OPS;
    CONSTANT = "index.constant" OpDef::new("-> result: index", "attr-dict $value")
        .props(&[Prop::int("value", Type::INDEX)]).pure().with(Traits::CONSTANT);
    BOOL_CONSTANT = "index.bool.constant" OpDef::new("-> result: i1", "attr-dict $value")
        .props(&[Prop::int("value", Type::I1)]).pure().with(Traits::CONSTANT);
    SIZEOF = "index.sizeof" OpDef::new("-> result: index", "attr-dict").pure().lanes(Lanes::Follows);
    CMP = "index.cmp" Cmp::row("$pred `(` $lhs `,` $rhs `)` attr-dict")
        .computes(Scalar::CmpI);
    CASTS = "index.casts" CAST.computes(Scalar::CastS);
    CASTU = "index.castu" CAST.computes(Scalar::CastU);
    ADD = "index.add" BINARY.computes(Scalar::AddI);
    SUB = "index.sub" BINARY.computes(Scalar::SubI);
    MUL = "index.mul" BINARY.computes(Scalar::MulI);
    DIVS = "index.divs" BINARY.computes(Scalar::DivS);
    DIVU = "index.divu" BINARY.computes(Scalar::DivU);
    CEILDIVS = "index.ceildivs" BINARY.computes(Scalar::CeilDivS);
    CEILDIVU = "index.ceildivu" BINARY.computes(Scalar::CeilDivU);
    FLOORDIVS = "index.floordivs" BINARY.computes(Scalar::FloorDivS);
    REMS = "index.rems" BINARY.computes(Scalar::RemS);
    REMU = "index.remu" BINARY.computes(Scalar::RemU);
    MAXS = "index.maxs" BINARY.computes(Scalar::MaxS);
    MAXU = "index.maxu" BINARY.computes(Scalar::MaxU);
    MINS = "index.mins" BINARY.computes(Scalar::MinS);
    MINU = "index.minu" BINARY.computes(Scalar::MinU);
    SHL = "index.shl" BINARY.computes(Scalar::Shl);
    SHRS = "index.shrs" BINARY.computes(Scalar::ShrS);
    SHRU = "index.shru" BINARY.computes(Scalar::ShrU);
    AND = "index.and" BINARY.computes(Scalar::And);
    OR = "index.or" BINARY.computes(Scalar::Or);
    XOR = "index.xor" BINARY.computes(Scalar::Xor);
}

pub(super) static DIALECT: Dialect = Dialect::new("index", &[OPS]).enums(&[&PREDICATE]);

fn verify_cast(op: OpRef<'_>) -> Result<()> {
    let converts = (op.operand_type(0) == Type::INDEX) != (op.result_type() == Type::INDEX);
    op.ensure(converts, "converts between `index` and an integer")
}
