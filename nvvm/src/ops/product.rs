//! The products of matrices that are spread over the lanes of a warp.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::{Effects, Prop, Traits, Values};
use laneflow_ir::{Context, NewOp, OpDef, OpRef, Result, Type, Value, families};

use super::common::MMA_SHAPE;
use super::product_syntax::{self as syntax, INPUT_TYPES, MATRICES, implied_type};
use crate::attrs::MmaType::*;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Argument, Instruction, Mma, Needs};

/// The products of 4- and 6-bit floats.
const CONSUMER_BLACKWELL: Needs = Needs::family(&[120, 121], 87);

const SIZES: Prop = MMA_SHAPE.prop();
const OVERFLOW: Prop = Prop::case("intOverflowBehavior", &MMA_OVERFLOW).optional();
const A: Prop = INPUT_TYPES[0].prop();
const B: Prop = INPUT_TYPES[1].prop();
const ORDERED: Prop = Prop::unit("orderedMetadata");
const SPARSE_SCALED: &[Prop] = &[
    ORDERED,
    SIZES,
    A,
    B,
    Prop::case("scaleVecSize", &SCALE_COUNT),
    Prop::case("blockScaleFormat", &BLOCK_SCALE_FORMAT),
    Prop::case("kind", &BLOCK_SCALE_KIND),
];

/// A relative of [`MMA_SYNC`], by the operands that follow the matrices.
macro_rules! product {
    ($operands:literal) => {
        OpDef::custom(
            concat!("a: any*, b: any*, c: any*, ", $operands, " -> res: !llvm.struct"),
            syntax::parse,
            syntax::print,
        )
        .effects(Effects::empty())
        .with(Traits::CONVERGENT)
    };
}

families! {
    /// A dense product, on the registers of each matrix.
    struct MmaSync(a: Values = "any*", b: Values = "any*", c: Values = "any*") -> "res: !llvm.struct" for MMA_SYNC;
        required {
            shape: MmaShape = SIZES,
            layout_a: MmaLayout = Prop::case("layoutA", &MMA_LAYOUT),
            layout_b: MmaLayout = Prop::case("layoutB", &MMA_LAYOUT),
        }
        optional {
            bit_op: MmaBitOp = Prop::case("b1Op", &MMA_BIT_OP),
            overflow: MmaOverflow = OVERFLOW,
            type_a: MmaType = A,
            type_b: MmaType = B,
        }
}

instructions! {
    /// `A * B + C`; see [`Mma`].
    MMA_SYNC = "nvvm.mma.sync" MmaSync::custom(syntax::parse, syntax::print)
        .effects(Effects::empty())
        .with(Traits::CONVERGENT) => dense;
    /// [`MMA_SYNC`] with an A of which half is zeros. The metadata says where the rest stands.
    MMA_SP_SYNC = "nvvm.mma.sp.sync" product!("sparseMetadata: i32, sparsitySelector: i32")
        .props(&[SIZES, OVERFLOW, A, B, ORDERED, Prop::case("kind", &MMA_KIND).optional()]) => sparse;
    /// [`MMA_SYNC`] with a scale for each block of A and of B.
    MMA_BLOCK_SCALE = "nvvm.mma.block_scale"
        product!("scaleAData: i32, byteIdA: i16, threadIdA: i16, scaleBData: i32, byteIdB: i16, threadIdB: i16")
        .props(SPARSE_SCALED.split_at(1).1) => block_scaled;
    /// [`MMA_BLOCK_SCALE`] with a sparse A.
    MMA_SP_BLOCK_SCALE = "nvvm.mma.sp.block_scale" product!(
            "sparseMetadata: i32, sparsitySelector: i32, \
             scaleAData: i32, byteIdA: i16, threadIdA: i16, scaleBData: i32, byteIdB: i16, threadIdB: i16"
        )
        .props(SPARSE_SCALED) => block_scaled;
}

impl Mma {
    /// The instruction that an `nvvm.mma.sync` stands for. Fails if there is none, or the op's types are not its own.
    pub fn of(op: OpRef<'_>) -> Result<Self> {
        check(op).map(|(mma, _)| mma)
    }

    /// The op, on the [registers](Self::registers) of A, B and C. Integer sums wrap.
    pub fn op(self, cx: &Context, registers: [&[Value]; 3]) -> NewOp {
        let [a, b, c] = registers.map(Values::from_slice);
        let product = MmaSync {
            overflow: (self.accumulator == Type::I32).then_some(MmaOverflow::Wrapped),
            type_a: Some(self.inputs[0]),
            type_b: Some(self.inputs[1]),
            ..MmaSync::new(a, b, c, self.shape, MmaLayout::Row, MmaLayout::Col)
        };
        product.op(cx).result(self.result_type(cx))
    }
}

/// The product that the op names, whether or not there is one.
fn named_by(op: OpRef<'_>) -> Result<Mma> {
    let register = |matrix: usize| op.group(MATRICES[matrix].1).first().map(|&value| op.body.ty(value));
    let input = |matrix: usize| {
        let key = INPUT_TYPES[matrix];
        let element = op.get(key).or_else(|| implied_type(op.cx, register(matrix)?));
        element.ok_or_else(|| op.error(format_args!("needs a `{}`, which its registers do not imply", key.name())))
    };
    Ok(Mma {
        shape: op.required(MMA_SHAPE)?,
        inputs: [input(0)?, input(1)?],
        accumulator: register(2).map_or(Type::F32, |ty| op.cx.element(ty)),
        is_sparse: op.has("sparseMetadata"),
        kind: op.case("kind"),
    })
}

/// Those of A and B. Only a dense product states them.
fn layouts(op: OpRef<'_>) -> [MmaLayout; 2] {
    [op.get(MmaSync::layout_a).unwrap_or(MmaLayout::Row), op.get(MmaSync::layout_b).unwrap_or(MmaLayout::Col)]
}

/// Checks that there is such a product, and that the op has its registers. Gives the element of the result too.
fn check(op: OpRef<'_>) -> Result<(Mma, Type)> {
    let cx = op.cx;
    let mma = named_by(op)?;
    let MmaShape { m, n, k } = mma.shape;
    let [a, b] = mma.inputs;
    let sum = cx.type_text(mma.accumulator);
    let kind = mma.kind.map(|kind| format!(" and the kind {kind}")).unwrap_or_default();
    op.ensure(mma.exists(), format_args!("has no instruction for {sum} += {a} * {b} in the shape m{m}n{n}k{k}{kind}"))?;
    for ((letter, group), (count, ty)) in MATRICES.into_iter().zip(mma.registers(cx)) {
        let fits = op.group(group).len() == count && op.group(group).iter().all(|&value| op.body.ty(value) == ty);
        op.ensure(fits, format_args!("needs {count} of `{}` for {letter}", cx.type_text(ty)))?;
    }
    let is_wide = llvm::member_type(cx, op.result_type(), 0) == Some(Type::F32);
    let result = if mma.is_quad_pair() && is_wide { Type::F32 } else { mma.accumulator };
    op.expect_result(Mma { accumulator: result, ..mma }.result_type(cx))?;
    let is_row_by_column = layouts(op) == [MmaLayout::Row, MmaLayout::Col];
    op.ensure(mma.is_quad_pair() || is_row_by_column, "needs the layout `row` for A and `col` for B")?;
    let can_overflow = mma.accumulator == Type::I32 && a != B1;
    op.ensure(!can_overflow || op.is_set(MmaSync::overflow), "needs an `intOverflowBehavior` for integers")?;
    Ok((mma, result))
}

/// `m16n8k16.row.col`
fn geometry(op: OpRef<'_>, mma: Mma) -> String {
    let MmaShape { m, n, k } = mma.shape;
    let [a, b] = layouts(op);
    format!("m{m}n{n}k{k}.{a}.{b}")
}

/// The part of an intrinsic's name that follows its geometry.
fn types(op: OpRef<'_>, mma: Mma, result: Type) -> String {
    let [a, b] = mma.inputs;
    let c = op.cx.type_text(mma.accumulator);
    let d = op.cx.type_text(result);
    let saturates = op.get(MmaSync::overflow) == Some(MmaOverflow::SatFinite);
    let saturation = part(saturates && matches!(a, S8 | U8 | S4 | U4), "satfinite.");
    match a {
        F16 => format!("{d}.{c}"),
        _ if a.is_narrow_float() => format!("{d}.{a}.{b}.{c}"),
        _ if a == b => format!("{saturation}{a}"),
        _ => format!("{saturation}{a}.{b}"),
    }
}

/// A call on the op's operands, of which the sparsity selector is an immediate.
fn call(op: OpRef<'_>, mma: Mma, name: String) -> Instruction {
    let mut call = Instruction::direct(op, name);
    if let &[value] = op.group("sparsitySelector") {
        // It picks the lanes of each four that give the metadata.
        let [_, (registers, _), _] = mma.registers(op.cx);
        let choices = if mma.bits() >= 16 { 8 } else { 4 } / registers as i64;
        call.arguments[op.body.group_positions(op.id, "sparsitySelector").start] =
            Argument::Immediate { value, name: "selector", bounds: (0, choices - 1) };
    }
    call
}

fn dense(op: OpRef<'_>) -> Result<Instruction> {
    let (mma, result) = check(op)?;
    let bit_op = match (mma.inputs[0], op.get(MmaSync::bit_op).unwrap_or(MmaBitOp::None)) {
        (B1, MmaBitOp::None) => return Err(op.error("needs a `b1Op` for single bits")),
        (B1, bit_op) => format!("{}.", bit_op.keyword().replace('_', ".")),
        _ => String::new(),
    };
    let name = format!("mma.{bit_op}{}.{}", geometry(op, mma), types(op, mma, result));
    Ok(call(op, mma, name).needing_if(bit_op == "and.popc.", Needs::since(80, 71)))
}

fn sparse(op: OpRef<'_>) -> Result<Instruction> {
    let (mma, result) = check(op)?;
    let is_ordered = op.is_on("orderedMetadata");
    op.ensure(is_ordered || mma.kind.is_none(), "needs `orderedMetadata` with a `kind`")?;
    let order = part(is_ordered, "ordered.metadata.");
    let kind = part(mma.kind.is_some(), "kind.f8f6f4.");
    Ok(call(op, mma, format!("mma.sp.{order}{}.{kind}{}", geometry(op, mma), types(op, mma, result)))
        .needing(Needs::since(80, if is_ordered { 85 } else { 71 }))
        .needing_if(mma.inputs[0].is_narrow_float(), Needs::since(89, 84))
        .needing_if(mma.kind.is_some(), CONSUMER_BLACKWELL))
}

fn block_scaled(op: OpRef<'_>) -> Result<Instruction> {
    let (mma, result) = check(op)?;
    let kind = op.word("kind");
    let count = &op.word("scaleVecSize")[1..];
    let format = op.word("blockScaleFormat");
    op.ensure(
        matches!(
            (kind, count, format),
            ("mxf8f6f4", "1", "ue8m0") | ("mxf4" | "mxf4nvf4", "2", "ue8m0") | ("mxf4nvf4", "4", "ue4m3")
        ),
        format_args!("cannot scale the kind {kind} with x{count} of {format}"),
    )?;
    op.ensure(!mma.is_sparse || op.is_on("orderedMetadata"), "needs `orderedMetadata`")?;
    let sparsity = part(mma.is_sparse, "sp.ordered.metadata.");
    let geometry = geometry(op, mma);
    let types = types(op, mma, result);
    Ok(call(op, mma, format!("mma.{sparsity}block.scale.{geometry}.{kind}.scale.{count}x.{types}.{format}"))
        .needing(CONSUMER_BLACKWELL)
        .needing_if(mma.is_sparse && kind != "mxf8f6f4", Needs::only(&[120, 121], 87)))
}
