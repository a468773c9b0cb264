//! Ops on a matrix that a subgroup holds in a layout of the hardware's choosing.

use crate::dialects::rules::{self, group_type};
use crate::row::{Effects, EnumDef, EnumSpelling, Lanes, Prop, Traits};
use crate::text::{Parser, write_shape};
use crate::{Context, Custom, OpDef, OpRef, Result, Type, ops};

/// What `gpu.subgroup_mma_elementwise` computes.
pub static MMA_ELEMENTWISE: EnumDef = EnumDef::new(
    EnumSpelling::Bare("gpu", "mma_element_wise"),
    &[
        "addf", "mulf", "subf", "maxf", "minf", "divf", "addi", "muli", "subi", "divs", "divu", "negatef", "negates",
        "extf", "truncf",
    ],
);

const ACCESS_PROPS: &[Prop] = &[Prop::int("leadDimension", Type::INDEX), Prop::unit("transpose")];

ops! {
    pub(super) OPS;
    SUBGROUP_MMA_LOAD_MATRIX = "gpu.subgroup_mma_load_matrix" OpDef::new(
            "srcMemref: memref, indices: index* -> res: !gpu.mma_matrix",
            "$srcMemref `[` $indices `]` attr-dict `:` type($srcMemref) `->` type($res)",
        )
        .props(ACCESS_PROPS).effects(Effects::READ).with(Traits::CONVERGENT)
        .verify(|op| verify_memory(op, op.operand_type(0))).lanes(Lanes::Exchange);
    SUBGROUP_MMA_STORE_MATRIX = "gpu.subgroup_mma_store_matrix" OpDef::new(
            "src: !gpu.mma_matrix, dstMemref: memref, indices: index* ->",
            "$src `,` $dstMemref `[` $indices `]` attr-dict `:` type($src) `,` type($dstMemref)",
        )
        .props(ACCESS_PROPS).effects(Effects::WRITE).with(Traits::CONVERGENT).verify(verify_store);
    SUBGROUP_MMA_COMPUTE = "gpu.subgroup_mma_compute" OpDef::new(
            "opA: !gpu.mma_matrix, opB: !gpu.mma_matrix, opC: T -> res: T=!gpu.mma_matrix",
            "$opA `,` $opB `,` $opC attr-dict `:` type($opA) `,` type($opB) `->` type($res)",
        )
        .props(&[Prop::unit("a_transpose"), Prop::unit("b_transpose")]).effects(Effects::empty()).with(Traits::CONVERGENT)
        .verify(verify_compute).lanes(Lanes::Exchange);
    SUBGROUP_MMA_CONSTANT_MATRIX = "gpu.subgroup_mma_constant_matrix"
        OpDef::new("value: elem(T) -> res: T=!gpu.mma_matrix", "$value attr-dict `:` type($res)").pure()
        .verify(|op| has_elements(op, "value", &["si8", "ui8", "i32", "f16", "f32"]));
    SUBGROUP_MMA_ELEMENTWISE = "gpu.subgroup_mma_elementwise"
        OpDef::new("args: T=!gpu.mma_matrix* -> res: !gpu.mma_matrix", "$opType $args attr-dict `:` functional-type($args, $res)")
        .props(&[Prop::case("opType", &MMA_ELEMENTWISE)]).effects(Effects::empty());
    SUBGROUP_MMA_EXTRACT_THREAD_LOCAL = "gpu.subgroup_mma_extract_thread_local" OpDef::new(
            "matrix: T=!gpu.mma_matrix, indices: index* -> res: elem(T)",
            "$matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($res)",
        )
        .pure().verify(verify_element);
    SUBGROUP_MMA_INSERT_THREAD_LOCAL = "gpu.subgroup_mma_insert_thread_local" OpDef::new(
            "value: elem(T), matrix: T=!gpu.mma_matrix, indices: index* -> res: !gpu.mma_matrix",
            "$value `,` $matrix `[` $indices `]` attr-dict `:` type($value) `,` type($matrix) `->` type($res)",
        )
        .pure().verify(verify_element);
}

/// The left factor, the right factor and the sum.
const ROLES: [&str; 3] = ["AOp", "BOp", "COp"];
const ELEMENTS: [&str; 6] = ["si8", "ui8", "i32", "f16", "f32", "f64"];
const FACTORS: [&str; 5] = ["si8", "ui8", "f16", "f32", "f64"];

/// `!gpu.mma_matrix<16x16xf16, "AOp">`
#[derive(Debug, PartialEq, Eq, Hash)]
struct Matrix {
    shape: [i64; 2],
    element: Type,
    role: &'static str,
}

impl Custom for Matrix {
    fn name(&self) -> &'static str {
        "!gpu.mma_matrix"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        out.push('<');
        write_shape(cx, out, &self.shape, self.element);
        out.extend([", \"", self.role, "\">"]);
    }

    fn shaped(&self) -> Option<(&[i64], Type)> {
        Some((&self.shape, self.element))
    }
}

pub(super) fn parse_matrix(p: &mut Parser<'_>) -> Result<Type> {
    p.expect("<")?;
    let start = p.offset();
    let shape = p.shape()?;
    let element = p.ty()?;
    let (&[rows @ 0..=i64::MAX, columns @ 0..=i64::MAX], true) =
        (&shape[..], ELEMENTS.contains(&p.cx.type_text(element)))
    else {
        return Err(p.error_at(start, format!("a matrix has two static sizes, and one of {}", ELEMENTS.join(", "))));
    };
    p.expect(",")?;
    let start = p.offset();
    let written = p.string()?;
    let role = ROLES.into_iter().find(|&role| role == &p.cx[written]);
    let role = role.ok_or_else(|| p.error_at(start, format!("expected one of {ROLES:?}")))?;
    p.expect(">").map(|()| p.cx.custom_type(Matrix { shape: [rows, columns], element, role }))
}

/// The sizes of the operand `group`, which must have this role.
fn sizes(op: OpRef<'_>, group: &str, role: &str) -> Result<[i64; 2]> {
    let matrix = op.cx.type_as::<Matrix>(group_type(op, group)).filter(|matrix| matrix.role == role);
    matrix.map(|matrix| matrix.shape).ok_or_else(|| op.error(format_args!("needs `{group}` to be a {role:?} matrix")))
}

/// Checks the elements of the operand `group`.
fn has_elements(op: OpRef<'_>, group: &str, allowed: &[&str]) -> Result<()> {
    let element = op.cx.type_text(op.cx.element(group_type(op, group)));
    op.ensure(allowed.contains(&element), format_args!("needs `{group}` to hold one of {}", allowed.join(", ")))
}

fn verify_element(op: OpRef<'_>) -> Result<()> {
    let element = op.cx.element(group_type(op, "matrix"));
    op.ensure(super::lanes::is_number(op, element), "needs a matrix of signless integers or floats")
}

fn verify_memory(op: OpRef<'_>, memref: Type) -> Result<()> {
    const NUMBERS: [&str; 5] = ["i8", "i32", "f16", "f32", "f64"];
    let element = op.cx.element(memref);
    let number = if let Some([_]) = op.cx.vector_shape(element) { op.cx.element(element) } else { element };
    op.ensure(
        NUMBERS.contains(&op.cx.type_text(number)),
        format_args!("needs a memref of {}, or of vectors of them of rank 1", NUMBERS.join(", ")),
    )?;
    rules::has_dense_rows(op, memref)
}

fn verify_store(op: OpRef<'_>) -> Result<()> {
    sizes(op, "src", "COp").and_then(|_| verify_memory(op, op.operand_type(1)))
}

fn verify_compute(op: OpRef<'_>) -> Result<()> {
    let ([rows, depth], [other_depth, columns]) = (sizes(op, "opA", "AOp")?, sizes(op, "opB", "BOp")?);
    has_elements(op, "opA", &FACTORS)?;
    has_elements(op, "opB", &FACTORS)?;
    has_elements(op, "opC", &["i32", "f16", "f32", "f64"])?;
    let agree = depth == other_depth && sizes(op, "opC", "COp")? == [rows, columns];
    op.ensure(agree, "needs an MxK, a KxN and an MxN matrix")
}
