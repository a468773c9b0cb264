//! How LLVM IR spells constants.

use laneflow_ir::dialects::llvm::{self, ArrayType, StructType};
use laneflow_ir::{Attr, AttrKind, Context, FloatFormat, OpRef, Result, Type, with_stack};

use super::fields::Fields;
use super::sizes;
use super::spelling::{Symbol, Ty};
use super::unit::Unit;
use crate::cfg::Label;

fn scalar(cx: &Context, bits: u128, ty: Type) -> String {
    match cx.float_format(ty) {
        None => cx.wrap(bits as i128, ty).to_string(),
        Some(FloatFormat::F16) => format!("0xH{bits:04X}"),
        Some(FloatFormat::BF16) => format!("0xR{bits:04X}"),
        Some(FloatFormat::F80) => format!("0xK{bits:020X}"),
        Some(FloatFormat::F128) => format!("0xL{:032X}", bits.rotate_left(64)),
        // A float is written as the double of the same value. Hardware would change a signalling NaN on the way.
        Some(FloatFormat::F32) => match f32::from_bits(bits as u32) {
            nan if nan.is_nan() => format!("0x{:016X}", bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29),
            number => format!("0x{:016X}", f64::from(number).to_bits()),
        },
        Some(_) => format!("0x{bits:016X}"),
    }
}

/// The attribute `value` of `op` as a constant of type `ty`.
pub(super) fn constant(op: OpRef<'_>, value: Attr, ty: Type) -> Result<String> {
    sizes::check_splats(op, value, ty)?;
    let text = elements(op.cx, value, ty, &mut 0);
    text.ok_or_else(|| op.error(format_args!("has a value that LLVM cannot hold in a {}", op.cx.type_text(ty))))
}

/// The brackets of a constant vector, array or struct, with the number of its members between them.
pub(super) fn aggregate_shape(cx: &Context, ty: Type) -> Option<(&'static str, i64, &'static str)> {
    Some(match (cx.vector_shape(ty), cx.type_as::<ArrayType>(ty), cx.type_as::<StructType>(ty)) {
        (Some(&[length]), ..) => ("<", length, ">"),
        (_, Some(array), _) => ("[", array.length.try_into().ok()?, "]"),
        (.., Some(StructType { is_packed: true, fields: Some(fields), .. })) => ("<{", fields.len() as i64, "}>"),
        (.., Some(StructType { fields: Some(fields), .. })) => ("{", fields.len() as i64, "}"),
        _ => return None,
    })
}

/// Takes the elements of `value` from position `next` on.
fn elements(cx: &Context, value: Attr, ty: Type, next: &mut usize) -> Option<String> {
    match &cx[value] {
        AttrKind::Opaque(text) if **text == *"#llvm.zero" => return Some("zeroinitializer".into()),
        AttrKind::Opaque(text) if **text == *"#llvm.undef" => return Some("undef".into()),
        AttrKind::Opaque(text) if **text == *"#llvm.poison" => return Some("poison".into()),
        AttrKind::SymbolRef(_) => return Some(Symbol(cx.as_str(value)?).to_string()),
        AttrKind::Dense(dense) if dense.splat() == Some(0) => return Some("zeroinitializer".into()),
        AttrKind::Dense(dense) if dense.splat().is_some() && cx.vector_shape(ty).is_some() => {
            return Some(format!("splat ({} {})", Ty(cx, cx.element(ty)), elements(cx, value, cx.element(ty), next)?));
        }
        _ => {}
    }
    let Some((open, count, close)) = aggregate_shape(cx, ty) else {
        *next += 1;
        return Some(scalar(cx, llvm::constant_bits(cx, value, *next - 1, ty)?, ty));
    };
    let members = (0..count).map(|position| {
        let member = llvm::member_type(cx, ty, position).unwrap_or(cx.element(ty));
        let text = with_stack(|| match &cx[value] {
            AttrKind::Array(items) => elements(cx, *items.get(position as usize)?, member, &mut 0),
            _ => elements(cx, value, member, next),
        });
        Some(format!("{} {}", Ty(cx, member), text?))
    });
    Some(format!("{open}{}{close}", members.collect::<Option<Vec<_>>>()?.join(", ")))
}

/// The constant that an op with no operands stands for, which LLVM writes where it is used.
pub(super) fn literal(unit: &Unit<'_>, op: OpRef<'_>) -> Result<Option<String>> {
    Ok(Some(match () {
        () if let Some(llvm::Constant { value }) = llvm::Constant::of(op) => constant(op, value, op.result_type())?,
        () if op.is(&llvm::UNDEF) => "undef".into(),
        () if op.is(&llvm::POISON) => "poison".into(),
        () if op.is(&llvm::ZERO) => "zeroinitializer".into(),
        () if op.is(&llvm::NONE) => "none".into(),
        () if let Some(global) = op.text(llvm::AddressOf::global_name) => Symbol(global).to_string(),
        () if let Some(function) = op.text(llvm::DsoLocalEquivalent::function_name) => {
            format!("dso_local_equivalent {}", Symbol(function))
        }
        () if let Some(llvm::BlockAddress { block_addr }) = llvm::BlockAddress::of(op) => {
            let address = block_address(unit, Fields(op.cx.attr_text(block_addr)));
            address.ok_or_else(|| op.error("names a tag that its function does not have"))?
        }
        () => return Ok(None),
    }))
}

fn block_address(unit: &Unit<'_>, address: Fields<'_>) -> Option<String> {
    let name = address.get("function")?.symbol()?;
    let id = |tag: Fields<'_>| tag.get("id")?.number();
    let OpRef { cx, body, .. } = *unit.functions.get(name)?;
    let wanted = id(address.get("tag")?)?;
    let id_of = |op| id(Fields(cx.attr_text(llvm::BlockTag::of(body.op(cx, op))?.tag)));
    let tag = body.walk().find(|&op| id_of(op) == Some(wanted))?;
    Some(format!("blockaddress({}, %{})", Symbol(name), Label::Block(body.block_of(tag)?)))
}
