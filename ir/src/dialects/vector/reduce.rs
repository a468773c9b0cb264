//! Ops that compute with the elements of vectors.

use super::dims::{Dims, dims_of, vector_of, vector_or_scalar};
use crate::dialects::arith::{FASTMATH_PROP, FastMath};
use crate::dialects::rules::{dims, has_type, integers};
use crate::row::{EnumDef, EnumSpelling, Flags, Key, Prop, Scalar};
use crate::types::are_distinct_dims;
use crate::{OpRef, Result, Shape, Type, Value, families, keywords, ops};

keywords! {
    /// How a reduction combines two elements.
    pub enum CombiningKind {
        Add("add"), Mul("mul"), MinUI("minui"), MinSI("minsi"), MinNumF("minnumf"), MaxUI("maxui"), MaxSI("maxsi"),
        MaxNumF("maxnumf"), And("and"), Or("or"), Xor("xor"), MinimumF("minimumf"), MaximumF("maximumf"),
    }
}
/// How the text writes a [`CombiningKind`].
pub static COMBINING_KIND: EnumDef = EnumDef::new(EnumSpelling::Angled("vector", "kind"), CombiningKind::KEYWORDS);

pub(super) const KIND: Prop = Prop::case("kind", &COMBINING_KIND);

families! {
    struct Fma(lhs: Value = "T=vector", rhs: Value = "T=floats", acc: Value = "T") -> "result: T" for FMA;
    struct Reduction(vector: Value = "T=vector", acc: Option<Value> = "elem(T)?") -> "dest: elem(T)" for REDUCTION;
        required { kind: CombiningKind = KIND }
        optional { fastmath: Flags<FastMath> = FASTMATH_PROP }
    struct MultiReduction(source: Value = "vector", acc: Value = "T") -> "dest: T" for MULTI_REDUCTION;
        required { kind: CombiningKind = KIND, reduction_dims: Shape = Prop::ints("reduction_dims", Type::I64) }
    struct Scan(
        source: Value = "S=vector",
        initial_value: Value = "T=vector",
    ) -> "dest: S, accumulated_value: T" for SCAN;
        required {
            kind: CombiningKind = KIND,
            reduction_dim: i64 = Prop::int("reduction_dim", Type::I64),
            inclusive: bool = Prop::int("inclusive", Type::I1),
        }
}

ops! {
    pub(super) OPS;
    FMA = "vector.fma" Fma::row("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)")
        .computes(Scalar::Fma);
    REDUCTION = "vector.reduction" Reduction::row(
            "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($vector) `into` type($dest)",
        )
        .pure().verify(verify_reduction);
    MULTI_REDUCTION = "vector.multi_reduction"
        MultiReduction::row("$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)")
        .pure().verify(verify_multi_reduction);
    SCAN = "vector.scan"
        Scan::row("$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)")
        .pure().verify(verify_scan);
}

impl CombiningKind {
    /// The function that it names on floats or on integers. `None` if it does not apply to them.
    pub fn function(self, on_floats: bool) -> Option<Scalar> {
        Some(match (self, on_floats) {
            (Self::Add, true) => Scalar::AddF,
            (Self::Mul, true) => Scalar::MulF,
            (Self::MinNumF, true) => Scalar::MinNum,
            (Self::MaxNumF, true) => Scalar::MaxNum,
            (Self::MinimumF, true) => Scalar::Minimum,
            (Self::MaximumF, true) => Scalar::Maximum,
            (Self::Add, false) => Scalar::AddI,
            (Self::Mul, false) => Scalar::MulI,
            (Self::MinUI, false) => Scalar::MinU,
            (Self::MinSI, false) => Scalar::MinS,
            (Self::MaxUI, false) => Scalar::MaxU,
            (Self::MaxSI, false) => Scalar::MaxS,
            (Self::And, false) => Scalar::And,
            (Self::Or, false) => Scalar::Or,
            (Self::Xor, false) => Scalar::Xor,
            _ => return None,
        })
    }

    /// How a reduction or a product of `vector` or `gpu` combines. One that does not say adds.
    pub fn of(op: OpRef<'_>) -> Self {
        op.get(Reduction::kind).or_else(|| op.get(Key::new(Prop::any("op")))).unwrap_or(Self::Add)
    }
}

/// Checks that an op's [`CombiningKind`] applies to the elements of `ty`.
pub(crate) fn verify_combiner(op: OpRef<'_>, ty: Type) -> Result<()> {
    let kind = CombiningKind::of(op);
    let element = op.cx.element(ty);
    let applies = op.cx.bit_width(element).is_some() && kind.function(op.cx.float_format(element).is_some()).is_some();
    op.ensure(applies, format_args!("cannot combine elements of type {} by `{kind}`", op.cx.type_text(element)))
}

fn verify_reduction(op: OpRef<'_>) -> Result<()> {
    op.ensure(dims(op, op.operand_type(0)).len() <= 1, "takes a vector of rank 0 or 1; use `vector.multi_reduction`")?;
    verify_combiner(op, op.result_type())
}

/// The dimensions of the first operand that are not `reduced`.
fn kept_dims(op: OpRef<'_>, reduced: &[i64]) -> Result<Dims> {
    let shape = dims_of(op, op.operand_type(0));
    verify_combiner(op, op.operand_type(0))?;
    let is_valid = !shape.is_empty() && are_distinct_dims(reduced, shape.len());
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
