//! The `tcgen05.mma` family: products that one thread starts, whose sums are in tensor memory.

use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{OpDef, OpRef, Result, Type};

use super::tensor_memory::tcgen05;
use crate::attrs::*;
use crate::query::{Query, TENSOR, part};
use crate::{Argument, Form, Instruction, Needs};

const KIND: Prop = Prop::case("kind", &TCGEN05_MMA_KIND);
const GROUP: Prop = Prop::case("ctaGroup", &CTA_GROUP);
const COLLECTOR: Prop = Prop::case("collectorOp", &TCGEN05_COLLECTOR_OP).or("#nvvm.tcgen05_mma_collectorop<discard>");

const PLAIN: &[Prop] = &[KIND, GROUP, COLLECTOR, Prop::unit("aShift")];
const BLOCK_SCALED: &[Prop] = &[
    Prop::case("kind", &BLOCK_SCALE_KIND),
    GROUP,
    Prop::case("blockScale", &TCGEN05_BLOCK_SIZE).or("#nvvm.tcgen05_mma_block_scale<default>"),
    COLLECTOR,
];
const STATIONARY: &[Prop] = &[
    KIND,
    Prop::case("collectorBBuffer", &TCGEN05_COLLECTOR_BUFFER).or("#nvvm.tcgen05_mma_collectorb<b0>"),
    COLLECTOR,
];

/// A member of the family, by what follows the operands that they all have.
macro_rules! product {
    ($props:expr, $operands:literal, $syntax:literal) => {
        OpDef::new(
            concat!(
                "matrixD: !llvm.ptr<6>, matrixA: !llvm.ptr|i64, matrixB: i64, idesc: i32, enableInputD: i1, ",
                $operands,
                " ->"
            ),
            concat!(
                "$matrixD `,` $matrixA `,` $matrixB `,` $idesc `,` $enableInputD ",
                $syntax,
                " attr-dict `:` `(` type(operands) `)`"
            ),
        )
        .props($props)
        .with(Traits::CONVERGENT)
    };
}

instructions! {
    /// Starts `D = A * B + D`. B is a descriptor of shared memory, and A is one too or lies in tensor memory.
    TCGEN05_MMA = "nvvm.tcgen05.mma" product!(
            PLAIN,
            "scaleInputD: i64?, disableOutputLane: vector?",
            "(`scale` `=` $scaleInputD^)? (`mask` `=` $disableOutputLane^)?"
        ) => plain;
    /// [`TCGEN05_MMA`] with a sparse A.
    TCGEN05_MMA_SP = "nvvm.tcgen05.mma.sp" product!(
            PLAIN,
            "sparseMetadata: !llvm.ptr<6>, scaleInputD: i64?, disableOutputLane: vector?",
            "`,` $sparseMetadata (`scale` `=` $scaleInputD^)? (`mask` `=` $disableOutputLane^)?"
        ) => plain;
    /// [`TCGEN05_MMA`] with a scale for each block of A and of B.
    TCGEN05_MMA_BLOCK_SCALE = "nvvm.tcgen05.mma.block_scale"
        product!(BLOCK_SCALED, "scaleA: !llvm.ptr<6>, scaleB: !llvm.ptr<6>", "`,` $scaleA `,` $scaleB") => block_scaled;
    /// [`TCGEN05_MMA_BLOCK_SCALE`] with a sparse A.
    TCGEN05_MMA_SP_BLOCK_SCALE = "nvvm.tcgen05.mma.sp.block_scale" product!(
            BLOCK_SCALED,
            "sparseMetadata: !llvm.ptr<6>, scaleA: !llvm.ptr<6>, scaleB: !llvm.ptr<6>",
            "`,` $sparseMetadata `,` $scaleA `,` $scaleB"
        ) => block_scaled;
    /// [`TCGEN05_MMA`] that can keep B in a buffer for the next.
    TCGEN05_MMA_WS = "nvvm.tcgen05.mma.ws" product!(STATIONARY, "zeroColMask: i64?", "(`,` $zeroColMask^)?") => stationary;
    /// [`TCGEN05_MMA_WS`] with a sparse A.
    TCGEN05_MMA_WS_SP = "nvvm.tcgen05.mma.ws.sp"
        product!(STATIONARY, "sparseMetadata: !llvm.ptr<6>, zeroColMask: i64?", "`,` $sparseMetadata (`,` $zeroColMask^)?")
        => stationary;
    /// Packs the descriptor of a matrix in shared memory.
    TCGEN05_MMA_SMEM_DESC = "nvvm.tcgen05.mma_smem_desc" OpDef::new(
            "startAddr: i32, leadingDimOffset: i32, strideDimOffset: i32, baseOffset: i8, leadingDimMode: i1, swizzleMode: i8 \
             -> res: i64",
            "`(` operands `)` attr-dict `:` `(` type(operands) `)` `->` type($res)",
        )
        .pure() => |op| Ok(Instruction::new(DESCRIPTOR).values(op.operands()));
}

const DESCRIPTOR: Form =
    Form::Fields { fixed: 1 << 46, fields: &[(0, 14), (16, 14), (32, 14), (49, 3), (52, 1), (61, 3)] };

/// The call of `tcgen05.{family}[.sp].{where A is}{suffix}`, on the operands up to the sparse metadata.
fn start(op: OpRef<'_>, family: &str, suffix: &str) -> Result<Instruction> {
    let place =
        if op.operand_type(1) == Type::I64 { "shared" } else { op.space("matrixA", &[TENSOR]).map(|_| "tensor")? };
    let name = format!("{family}{}.{place}{suffix}", part(op.has("sparseMetadata"), ".sp"));
    let call = tcgen05(&name).values(&op.operands()[..5]).values(op.group("sparseMetadata"));
    Ok(call.needing_if(op.word("kind") == "i8", Needs::only(&[100, 110], 86)))
}

fn flags(numbers: impl IntoIterator<Item = i64>) -> impl Iterator<Item = Argument> {
    numbers.into_iter().map(|number| Argument::Int(number, Type::I32))
}

fn plain(op: OpRef<'_>) -> Result<Instruction> {
    let blocks = op.index("ctaGroup") + 1;
    let is_scaled = op.has("scaleInputD");
    let is_shifted = op.is_on("aShift");
    op.ensure(!is_shifted || op.operand_type(1) != Type::I64, "can shift A only in tensor memory")?;
    let collects = matches!(op.word("collectorOp"), "fill" | "use");
    op.ensure(!is_shifted || !collects, "cannot shift A with the collector operations `fill` and `use`")?;
    op.ensure(!is_scaled || matches!(op.word("kind"), "f16" | "tf32"), "scales D only for the kinds f16 and tf32")?;
    let mask = op.group("disableOutputLane");
    let wanted = op.cx.vector_type(&[4 * blocks], Type::I32);
    op.ensure(
        mask.iter().all(|&mask| op.body.ty(mask) == wanted),
        format_args!("needs an output lane mask of type {} for cta_{blocks}", op.cx.type_text(wanted)),
    )?;
    let masked = if mask.is_empty() { String::new() } else { format!(".disable_output_lane.cg{blocks}") };
    let suffix = format!("{}{masked}{}", part(is_scaled, ".scale_d"), part(is_shifted, ".ashift"));
    let scale = |&value| Argument::Immediate { value, name: "scale", bounds: (0, 15) };
    // A masked form has its group in its name.
    let numbers = [Some(op.index("kind")), mask.is_empty().then_some(blocks), Some(op.index("collectorOp"))];
    Ok(start(op, "mma", &suffix)?
        .with(op.group("scaleInputD").iter().map(scale))
        .values(mask)
        .with(flags(numbers.into_iter().flatten()))
        .needing_if(is_scaled, Needs::family(&[100, 103], 86)))
}

fn block_scaled(op: OpRef<'_>) -> Result<Instruction> {
    let kind = op.word("kind");
    let size = op.word("blockScale");
    op.ensure(
        kind != "mxf4nvf4" || size != "default",
        "needs a `blockScale` of block16 or block32 for the kind mxf4nvf4",
    )?;
    op.ensure(kind == "mxf4nvf4" || size != "block16", format_args!("has no block16 for the kind {kind}"))?;
    let sized = if size == "default" { String::new() } else { format!(".{size}") };
    Ok(start(op, "mma", &format!(".{kind}.block_scale{sized}"))?
        .values(&[op.one("scaleA"), op.one("scaleB")])
        .with(flags([op.index("ctaGroup") + 1, op.index("collectorOp")]))
        .needing_if(size != "default", Needs::since(100, 88))
        .needing_if(op.has("sparseMetadata") && kind != "mxf8f6f4", Needs::only(&[100, 103, 110], 86)))
}

fn stationary(op: OpRef<'_>) -> Result<Instruction> {
    let call = start(op, "mma.ws", part(op.has("zeroColMask"), ".zero_col_mask"))?.values(op.group("zeroColMask"));
    Ok(call.with(flags(["kind", "collectorBBuffer", "collectorOp"].map(|prop| op.index(prop)))))
}
