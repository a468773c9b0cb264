//! Ops that compute with the elements of vectors.

use super::{Dims, dims_of, vector_of, vector_or_scalar};
use crate::dialects::arith::FASTMATH_PROP;
use crate::dialects::rules::{self, dims, has_type, integers};
use crate::row::{EnumDef, EnumSpelling, Prop, Scalar};
use crate::{OpDef, OpRef, Result, Type, ops};

/// How a reduction combines two elements; see [`combiner`].
pub static COMBINING_KIND: EnumDef = EnumDef::new(
    EnumSpelling::Angled("vector", "kind"),
    &[
        "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor", "minimumf",
        "maximumf",
    ],
);

pub(super) const KIND: Prop = Prop::case("kind", &COMBINING_KIND);

ops! {
    pub(super) OPS;
    FMA = "vector.fma" OpDef::new("lhs: T=vector, rhs: T=floats, acc: T -> result: T", "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)")
        .computes(Scalar::Fma);
    REDUCTION = "vector.reduction" OpDef::new(
            "vector: T=vector, acc: elem(T)? -> dest: elem(T)",
            "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($vector) `into` type($dest)",
        )
        .props(&[KIND, FASTMATH_PROP]).pure().verify(verify_reduction);
    MULTI_REDUCTION = "vector.multi_reduction" OpDef::new(
            "source: vector, acc: T -> dest: T",
            "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)",
        )
        .props(&[KIND, Prop::ints("reduction_dims", Type::I64)]).pure().verify(verify_multi_reduction);
    SCAN = "vector.scan" OpDef::new(
            "source: S=vector, initial_value: T=vector -> dest: S, accumulated_value: T",
            "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)",
        )
        .props(&[KIND, Prop::int("reduction_dim", Type::I64), Prop::int("inclusive", Type::I1)]).pure().verify(verify_scan);
}

/// The function that a keyword of [`COMBINING_KIND`] or of [`gpu::ALL_REDUCE_OP`](crate::dialects::gpu::ALL_REDUCE_OP)
/// names on floats or on integers. `None` if it does not apply to them.
pub fn combiner(kind: &str, on_floats: bool) -> Option<Scalar> {
    Some(match (kind, on_floats) {
        ("add", true) => Scalar::AddF,
        ("mul", true) => Scalar::MulF,
        ("minnumf", true) => Scalar::MinNum,
        ("maxnumf", true) => Scalar::MaxNum,
        ("minimumf", true) => Scalar::Minimum,
        ("maximumf", true) => Scalar::Maximum,
        ("add", false) => Scalar::AddI,
        ("mul", false) => Scalar::MulI,
        ("minui", false) => Scalar::MinU,
        ("minsi", false) => Scalar::MinS,
        ("maxui", false) => Scalar::MaxU,
        ("maxsi", false) => Scalar::MaxS,
        ("and", false) => Scalar::And,
        ("or", false) => Scalar::Or,
        ("xor", false) => Scalar::Xor,
        _ => return None,
    })
}

/// Checks that the enumeration in `prop`, `add` if it is absent, applies to the elements of `ty`.
pub(crate) fn verify_combiner(op: OpRef<'_>, prop: &str, ty: Type) -> Result<()> {
    let (kind, element) = (op.case(prop).unwrap_or("add"), op.cx.element(ty));
    let applies = op.cx.bit_width(element).is_some() && combiner(kind, op.cx.float_format(element).is_some()).is_some();
    op.ensure(applies, format_args!("cannot combine elements of type {} by `{kind}`", op.cx.type_text(element)))
}

fn verify_reduction(op: OpRef<'_>) -> Result<()> {
    op.ensure(dims(op, op.operand_type(0)).len() <= 1, "takes a vector of rank 0 or 1; use `vector.multi_reduction`")?;
    verify_combiner(op, "kind", op.result_type())
}

/// The dimensions of the first operand that are not `reduced`.
fn kept_dims(op: OpRef<'_>, reduced: &[i64]) -> Result<Dims> {
    let shape = dims_of(op, op.operand_type(0));
    verify_combiner(op, "kind", op.operand_type(0))?;
    let is_valid = !shape.is_empty() && rules::are_distinct_dims(reduced, shape.len());
    op.ensure(is_valid, format_args!("needs distinct dimensions to reduce, each below its rank of {}", shape.len()))?;
    Ok((0..).zip(shape).filter(|(dim, _)| !reduced.contains(dim)).map(|(_, size)| size).collect())
}

fn verify_multi_reduction(op: OpRef<'_>) -> Result<()> {
    let kept = kept_dims(op, &integers(op, "reduction_dims")?)?;
    has_type(op, "its result", op.result_type(), vector_or_scalar(op.cx, &kept, op.operand_type(0)))
}

fn verify_scan(op: OpRef<'_>) -> Result<()> {
    let kept = kept_dims(op, op.int("reduction_dim").as_slice())?;
    has_type(op, "its initial value", op.operand_type(1), vector_of(op.cx, &kept, op.operand_type(0)))
}
