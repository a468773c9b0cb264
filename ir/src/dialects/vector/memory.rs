//! Ops that load and store vectors.

use super::dims::dims_of;
use crate::dialects::rules::{self, ALIGNMENT, NONTEMPORAL, dims, group_type, has_type, same_element};
use crate::row::{Effects, EnumDef, EnumSpelling, Memory, Prop, Values};
use crate::{Attr, OpDef, OpRef, Result, Type, TypeKind, Value, families, keywords, ops};

keywords! {
    /// What `vector.print` writes after its value.
    pub enum Punctuation { None("no_punctuation"), Newline("newline"), Comma("comma"), Open("open"), Close("close") }
}
/// How the text writes a [`Punctuation`].
pub static PUNCTUATION: EnumDef = EnumDef::new(EnumSpelling::Angled("vector", "punctuation"), Punctuation::KEYWORDS);

families! {
    /// `vector.maskedload` and `vector.expandload`.
    struct MaskedLoad(
        base: Value = "memref",
        indices: Values = "index*",
        mask: Value = "vector",
        pass_thru: Value = "T=vector",
    ) -> "result: T";
        optional { alignment: i64 = ALIGNMENT }
    /// `vector.maskedstore` and `vector.compressstore`.
    struct MaskedStore(
        base: Value = "memref",
        indices: Values = "index*",
        mask: Value = "vector",
        value: Value = "vector",
    ) -> "";
        optional { alignment: i64 = ALIGNMENT }
    struct Load(base: Value = "memref", indices: Values = "index*") -> "result: vector" for LOAD;
        optional { nontemporal: bool = NONTEMPORAL, alignment: i64 = ALIGNMENT }
    struct Store(value: Value = "vector", base: Value = "memref", indices: Values = "index*") -> "" for STORE;
        optional { nontemporal: bool = NONTEMPORAL, alignment: i64 = ALIGNMENT }
    struct Gather(
        base: Value = "memref|tensor",
        offsets: Values = "index*",
        indices: Value = "vector",
        mask: Value = "vector",
        pass_thru: Value = "T=vector",
    ) -> "result: T" for GATHER;
        optional { alignment: i64 = ALIGNMENT }
    struct Scatter(
        base: Value = "T=memref|tensor",
        offsets: Values = "index*",
        indices: Value = "vector",
        mask: Value = "vector",
        value: Value = "vector",
    ) -> "result: T=tensor?" for SCATTER;
        optional { alignment: i64 = ALIGNMENT }
    struct TypeCast(memref: Value = "memref") -> "result: memref" for TYPE_CAST;
    struct Print(source: Option<Value> = "any?") -> "" for PRINT;
        optional {
            punctuation: Punctuation = Prop::case("punctuation", &PUNCTUATION).or("#vector.punctuation<newline>"),
            string_literal: Attr = Prop::string("stringLiteral"),
        }
}

const MASKED_LOAD: OpDef = MaskedLoad::row("$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)")
.effects(Effects::READ)
.verify(|op| verify_masked(op, "indices", op.result_type())).accesses(Memory::Through("base"));
const MASKED_STORE: OpDef = MaskedStore::row(
    "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)",
)
.effects(Effects::WRITE)
.verify(|op| verify_masked(op, "indices", group_type(op, "value")))
.accesses(Memory::Through("base"));

ops! {
    pub(super) OPS;
    LOAD = "vector.load" Load::row("$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)")
        .effects(Effects::READ).verify(|op| verify_contiguous(op, op.result_type())).accesses(Memory::Through("base"));
    STORE = "vector.store"
        Store::row("$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)")
        .effects(Effects::WRITE).verify(|op| verify_contiguous(op, op.operand_type(0)))
        .accesses(Memory::Through("base"));
    MASKEDLOAD = "vector.maskedload" MASKED_LOAD;
    MASKEDSTORE = "vector.maskedstore" MASKED_STORE;
    EXPANDLOAD = "vector.expandload" MASKED_LOAD;
    COMPRESSSTORE = "vector.compressstore" MASKED_STORE;
    GATHER = "vector.gather" Gather::row(
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict
             `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        )
        .effects(Effects::READ).verify(|op| verify_scattered(op, op.result_type())).accesses(Memory::Through("base"));
    SCATTER = "vector.scatter" Scatter::row(
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $value attr-dict
             `:` type($base) `,` type($indices) `,` type($mask) `,` type($value) (`->` type($result)^)?",
        )
        .effects(Effects::WRITE).verify(|op| verify_scattered(op, group_type(op, "value")))
        .accesses(Memory::Through("base"));
    TYPE_CAST = "vector.type_cast" TypeCast::row("$memref attr-dict `:` type($memref) `to` type($result)")
        .pure().verify(verify_type_cast);
    PRINT = "vector.print"
        Print::row("($source^ `:` type($source))? oilist(`str` $stringLiteral | `punctuation` $punctuation) attr-dict")
        .effects(Effects::WRITE).accesses(Memory::Nothing);
}

fn verify_contiguous(op: OpRef<'_>, vector: Type) -> Result<()> {
    let cx = op.cx;
    let base = group_type(op, "base");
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
    let from = flatten(op.operand_type(0));
    let to = flatten(op.result_type());
    op.ensure(from.is_some() && from == to, "must keep the static sizes, the scalars and the memory space")
}
