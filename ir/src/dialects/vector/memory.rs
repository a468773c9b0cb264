//! Ops that load and store vectors.

use super::dims_of;
use crate::dialects::rules::{self, ALIGNMENT, NONTEMPORAL, dims, group_type, has_type, same_element};
use crate::row::{Effects, EnumDef, EnumSpelling, Prop};
use crate::{OpDef, OpRef, Result, Type, TypeKind, ops};

/// What `vector.print` writes after its value.
pub static PUNCTUATION: EnumDef = EnumDef::new(
    EnumSpelling::Angled("vector", "punctuation"),
    &["no_punctuation", "newline", "comma", "open", "close"],
);

const MASKED_LOAD: OpDef = OpDef::new(
    "base: memref, indices: index*, mask: vector, pass_thru: T=vector -> result: T",
    "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
)
.props(&[ALIGNMENT])
.effects(Effects::READ)
.verify(|op| verify_masked(op, "indices", op.result_type()));
const MASKED_STORE: OpDef = OpDef::new(
    "base: memref, indices: index*, mask: vector, valueToStore: vector ->",
    "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` type($mask) `,` type($valueToStore)",
)
.props(&[ALIGNMENT])
.effects(Effects::WRITE)
.verify(|op| verify_masked(op, "indices", group_type(op, "valueToStore")));

ops! {
    pub(super) OPS;
    LOAD = "vector.load"
        OpDef::new("base: memref, indices: index* -> result: vector", "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)")
        .props(&[NONTEMPORAL, ALIGNMENT]).effects(Effects::READ).verify(|op| verify_contiguous(op, op.result_type()));
    STORE = "vector.store" OpDef::new(
            "valueToStore: vector, base: memref, indices: index* ->",
            "$valueToStore `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($valueToStore)",
        )
        .props(&[NONTEMPORAL, ALIGNMENT]).effects(Effects::WRITE).verify(|op| verify_contiguous(op, op.operand_type(0)));
    MASKEDLOAD = "vector.maskedload" MASKED_LOAD;
    MASKEDSTORE = "vector.maskedstore" MASKED_STORE;
    EXPANDLOAD = "vector.expandload" MASKED_LOAD;
    COMPRESSSTORE = "vector.compressstore" MASKED_STORE;
    GATHER = "vector.gather" OpDef::new(
            "base: memref|tensor, offsets: index*, indices: vector, mask: vector, pass_thru: T=vector -> result: T",
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict
             `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        )
        .props(&[ALIGNMENT]).effects(Effects::READ).verify(|op| verify_scattered(op, op.result_type()));
    SCATTER = "vector.scatter" OpDef::new(
            "base: T=memref|tensor, offsets: index*, indices: vector, mask: vector, valueToStore: vector -> result: T=tensor?",
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $valueToStore attr-dict
             `:` type($base) `,` type($indices) `,` type($mask) `,` type($valueToStore) (`->` type($result)^)?",
        )
        .props(&[ALIGNMENT]).effects(Effects::WRITE).verify(|op| verify_scattered(op, group_type(op, "valueToStore")));
    TYPE_CAST = "vector.type_cast"
        OpDef::new("memref: memref -> result: memref", "$memref attr-dict `:` type($memref) `to` type($result)")
        .pure().verify(verify_type_cast);
    PRINT = "vector.print" OpDef::new(
            "source: any? ->",
            "($source^ `:` type($source))? oilist(`str` $stringLiteral | `punctuation` $punctuation) attr-dict",
        )
        .props(&[Prop::case("punctuation", &PUNCTUATION).or("#vector.punctuation<newline>"), Prop::string("stringLiteral").optional()])
        .effects(Effects::WRITE);
}

fn verify_contiguous(op: OpRef<'_>, vector: Type) -> Result<()> {
    let (cx, base) = (op.cx, group_type(op, "base"));
    rules::indexes(op, "base", "indices")?;
    if dims_of(op, vector).iter().any(|&dim| dim != (1, false)) {
        rules::has_dense_rows(op, base)?;
    }
    if cx.vector_shape(cx.element(base)).is_some() {
        return has_type(op, "the vector", vector, cx.element(base));
    }
    op.ensure(dims(op, vector).len() <= dims(op, base).len(), "needs a memref of at least the vector's rank")?;
    same_element(op, base, vector)
}

fn verify_masked(op: OpRef<'_>, indices: &str, vector: Type) -> Result<()> {
    rules::indexes(op, "base", indices)?;
    same_element(op, op.operand_type(0), vector)?;
    op.ensure(!dims(op, vector).is_empty(), "needs a vector with dimensions")?;
    has_type(op, "the mask", group_type(op, "mask"), op.cx.with_element(vector, Type::I1))
}

fn verify_scattered(op: OpRef<'_>, vector: Type) -> Result<()> {
    verify_masked(op, "offsets", vector)?;
    let indices = group_type(op, "indices");
    let fits = op.cx.int_width(op.cx.element(indices)).is_some() && dims_of(op, indices) == dims_of(op, vector);
    op.ensure(fits, "needs one integer index for each element")
}

fn verify_type_cast(op: OpRef<'_>) -> Result<()> {
    let flatten = |ty: Type| {
        let TypeKind::MemRef { shape: Some(shape), element, space, .. } = &op.cx[ty] else { return None };
        op.cx.element_count(ty)?;
        Some(([shape, dims(op, *element)].concat(), op.cx.element(*element), *space))
    };
    let (from, to) = (flatten(op.operand_type(0)), flatten(op.result_type()));
    op.ensure(from.is_some() && from == to, "must keep the static sizes, the scalars and the memory space")
}
