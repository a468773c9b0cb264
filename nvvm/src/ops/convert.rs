//! Conversions to and from the narrow floats.

use laneflow_ir::row::Prop;
use laneflow_ir::{FloatFormat, OpDef, OpRef, Result, Type};

use super::common::switch;
use crate::attrs::*;
use crate::query::{Query, part};
use crate::{Argument, Instruction, Needs};

const RND: Prop = Prop::case("rnd", &ROUNDING).or("#nvvm.fp_rnd_mode<none>");
const SAT: Prop = Prop::case("sat", &SATURATION).or("#nvvm.sat_mode<none>");
const RELU: Prop = switch("relu");
const TO: Prop = Prop::ty("dstTy");
const FROM: Prop = Prop::ty("srcType");

const TO_HALVES: OpDef = OpDef::new(
    "src_hi: f32, src_lo: f32, random_bits: i32? -> dst: vector",
    "$src_hi `,` $src_lo (`,` $random_bits^)? attr-dict `:` type($dst)",
)
.props(&[RND, SAT, RELU])
.pure();
const FROM_TWO: OpDef =
    OpDef::new("a: f32, b: f32 -> dst: i16|vector", "$a `,` $b attr-dict `:` type($dst) ` ` `(` $dstTy `)`")
        .props(&[RELU, TO])
        .pure();
const FROM_HALVES: OpDef =
    OpDef::new("a: vector -> dst: i16|vector", "$a attr-dict `:` type($a) `->` type($dst) ` ` `(` $dstTy `)`").pure();
const FROM_FOUR: OpDef = OpDef::new(
    "src: vector, rbits: i32 -> dst: i16|vector",
    "$src `,` $rbits attr-dict `:` type($src) `->` type($dst) ` ` `(` $dstTy `)`",
)
.props(&[RELU, TO])
.pure();
const WIDEN: OpDef =
    OpDef::new("src: i8|vector -> dst: vector", "$src attr-dict `:` type($src) ` ` `(` $srcType `)` `->` type($dst)")
        .props(&[RELU, FROM])
        .pure();

/// The floats of one width.
type Formats = &'static [FloatFormat];
const F4: Formats = &[FloatFormat::F4E2M1FN];
const F6: Formats = &[FloatFormat::F6E2M3FN, FloatFormat::F6E3M2FN];
const ALL_F8: Formats = &[FloatFormat::F8E4M3FN, FloatFormat::F8E5M2, FloatFormat::F8E8M0Fnu];
const F8: Formats = ALL_F8.split_at(2).0;
const SCALE: Formats = ALL_F8.split_at(2).1;

const STOCHASTIC: Needs = Needs::only(&[100, 103], 87);

instructions! {
    CONVERT_FLOAT_TO_TF32 = "nvvm.convert.float.to.tf32"
        OpDef::new("src: f32 -> res: i32", "$src attr-dict").props(&[RND, SAT, RELU]).pure() => to_tf32;
    CONVERT_F32X2_TO_F16X2 = "nvvm.convert.f32x2.to.f16x2" TO_HALVES => |op| to_halves(op, Type::F16);
    CONVERT_F32X2_TO_BF16X2 = "nvvm.convert.f32x2.to.bf16x2" TO_HALVES => |op| to_halves(op, Type::BF16);
    CONVERT_F32X2_TO_F8X2 = "nvvm.convert.f32x2.to.f8x2" FROM_TWO.props(&[RND, SAT, RELU, TO]) => |op| narrow(op, "ff", ALL_F8);
    CONVERT_F32X2_TO_F6X2 = "nvvm.convert.f32x2.to.f6x2" FROM_TWO => |op| narrow(op, "ff", F6);
    CONVERT_F32X2_TO_F4X2 = "nvvm.convert.f32x2.to.f4x2" FROM_TWO.typed("a: f32, b: f32 -> dst: i8") => |op| narrow(op, "ff", F4);
    CONVERT_F16X2_TO_F8X2 = "nvvm.convert.f16x2.to.f8x2" FROM_HALVES.props(&[RELU, TO])
        => |op| op.expect_vector("a", 2, Type::F16).and_then(|()| narrow(op, "f16x2", F8));
    CONVERT_BF16X2_TO_F8X2 = "nvvm.convert.bf16x2.to.f8x2" FROM_HALVES.props(&[RND, SAT, TO])
        => |op| op.expect_vector("a", 2, Type::BF16).and_then(|()| narrow(op, "bf16x2", SCALE));
    CONVERT_F32X4_TO_F8X4 = "nvvm.convert.f32x4.to.f8x4" FROM_FOUR => |op| narrow_four(op, F8);
    CONVERT_F32X4_TO_F6X4 = "nvvm.convert.f32x4.to.f6x4" FROM_FOUR => |op| narrow_four(op, F6);
    CONVERT_F32X4_TO_F4X4 = "nvvm.convert.f32x4.to.f4x4" FROM_FOUR => |op| narrow_four(op, F4);
    CONVERT_F8X2_TO_F16X2 = "nvvm.convert.f8x2.to.f16x2" WIDEN => |op| widen(op, F8);
    CONVERT_F8X2_TO_BF16X2 = "nvvm.convert.f8x2.to.bf16x2" WIDEN.props(&[FROM]) => |op| widen(op, SCALE);
    CONVERT_F6X2_TO_F16X2 = "nvvm.convert.f6x2.to.f16x2" WIDEN => |op| widen(op, F6);
    CONVERT_F4X2_TO_F16X2 = "nvvm.convert.f4x2.to.f16x2" WIDEN.typed("src: i8 -> dst: vector") => |op| widen(op, F4);
}

/// PTX's name for the float that a property names, and what converting it needs.
fn format(op: OpRef<'_>, prop: &str, formats: Formats) -> Result<(&'static str, Needs)> {
    let stated = op.type_prop(prop).and_then(|ty| op.cx.float_format(ty));
    let format = stated.filter(|format| formats.contains(format)).ok_or_else(|| {
        let names: Vec<_> = formats.iter().map(|format| format.name()).collect();
        op.error(format_args!("converts only {}", names.join(" and ")))
    })?;
    Ok((ptx_name(format), if F8.contains(&format) { Needs::since(89, 81) } else { Needs::NARROW }))
}

fn saturates(op: OpRef<'_>) -> bool {
    op.case("sat") == Some("satfinite")
}

fn relu(op: OpRef<'_>) -> &'static str {
    part(op.is_on("relu"), ".relu")
}

/// The rounding, which must be one of these, with the `relu` and the saturation.
fn modifiers(op: OpRef<'_>, roundings: &[&str]) -> Result<String> {
    let rounding = op.word("rnd");
    op.ensure(roundings.contains(&rounding), format_args!("needs the rounding mode {}", roundings.join(" or ")))?;
    Ok(format!("{rounding}{}{}", relu(op), part(saturates(op), ".satfinite")))
}

fn to_tf32(op: OpRef<'_>) -> Result<Instruction> {
    let needs = match (op.word("rnd") == "rna", saturates(op)) {
        (true, false) => Needs::NOTHING,
        (true, true) => Needs::since(80, 81),
        (false, false) => Needs::since(90, 78),
        (false, true) => Needs::since(100, 86),
    };
    let roundings: &[_] = if op.is_on("relu") { &["rn", "rz"] } else { &["rn", "rz", "rna"] };
    Ok(Instruction::direct(op, format!("f2tf32.{}", modifiers(op, roundings)?)).needing(needs))
}

fn to_halves(op: OpRef<'_>, half: Type) -> Result<Instruction> {
    op.expect_result(op.cx.vector_type(&[2], half))?;
    let name = format!("ff2{}x2.{}", op.cx.type_text(half), modifiers(op, &["rn", "rz", "rs"])?);
    op.ensure(op.has("random_bits") == (op.word("rnd") == "rs"), "has random bits exactly if its rounding mode is rs")?;
    let call = Instruction::direct(op, name).needing_if(saturates(op), Needs::since(80, 81));
    Ok(call.needing_if(op.has("random_bits"), STOCHASTIC))
}

fn narrow(op: OpRef<'_>, source: &str, formats: Formats) -> Result<Instruction> {
    if op.cx.vector_shape(op.result_type()).is_some() {
        op.expect_result(op.cx.vector_type(&[2], Type::I8))?;
    }
    let (format, needs) = format(op, "dstTy", formats)?;
    let modifiers = if format == "ue8m0" {
        op.ensure(!op.is_on("relu"), "takes no `relu` for f8E8M0FNU")?;
        modifiers(op, &["rz", "rp"])?
    } else {
        let is_nearest = formats != ALL_F8 || op.word("rnd") == "rn" && saturates(op);
        op.ensure(is_nearest, "needs the rounding mode rn and the saturation satfinite for this type")?;
        // The 8-bit floats also saturate, but their intrinsics do not say so.
        format!("rn{}{}", relu(op), part(formats == F4 || formats == F6, ".satfinite"))
    };
    Ok(Instruction::direct(op, format!("{source}.to.{format}x2.{modifiers}")).returning(Type::I16).needing(needs))
}

fn narrow_four(op: OpRef<'_>, formats: Formats) -> Result<Instruction> {
    op.expect_vector("src", 4, Type::F32)?;
    op.expect_result(if formats == F4 { Type::I16 } else { op.cx.vector_type(&[4], Type::I8) })?;
    let (format, _) = format(op, "dstTy", formats)?;
    Ok(Instruction::direct(op, format!("f32x4.to.{format}x4.rs{}.satfinite", relu(op))).needing(STOCHASTIC))
}

fn widen(op: OpRef<'_>, formats: Formats) -> Result<Instruction> {
    if formats != F4 {
        op.expect_vector("src", 2, Type::I8)?;
    }
    op.expect_result(op.cx.vector_type(&[2], if formats == SCALE { Type::BF16 } else { Type::F16 }))?;
    let (format, needs) = format(op, "srcType", formats)?;
    let to = if formats == SCALE { "bf16x2".into() } else { format!("f16x2.rn{}", relu(op)) };
    Ok(Instruction::call(format!("{format}x2.to.{to}")).with([Argument::Cast(op.operand(0), Type::I16)]).needing(needs))
}
