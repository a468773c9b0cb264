//! How LLVM IR spells types, names and constants.

use std::fmt::{self, Display, Write};

use laneflow_ir::dialects::llvm::{self, ArrayType, FuncType, StructType};
use laneflow_ir::{Attr, AttrKind, Context, FloatFormat, OpRef, Result, Type, TypeKind, with_stack};

use super::fields::Fields;
use super::{Unit, sizes};
use crate::cfg::Label;

/// A string in quotes.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            let is_plain = (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte);
            if is_plain { f.write_char(byte.into())? } else { write!(f, "\\{byte:02X}")? }
        }
        f.write_char('"')
    }
}

/// The name of a function or global.
pub(super) struct Symbol<'a>(pub &'a str);

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = self.0.starts_with(|first: char| !first.is_ascii_digit())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
        if is_word { write!(f, "@{}", self.0) } else { write!(f, "@{}", Quoted(self.0.as_bytes())) }
    }
}

/// Items with commas between them.
pub(super) fn list<I: IntoIterator<Item: Display> + Clone>(items: I) -> impl Display {
    fmt::from_fn(move |f| {
        let mut numbered = items.clone().into_iter().enumerate();
        numbered.try_for_each(|(position, item)| write!(f, "{}{item}", if position > 0 { ", " } else { "" }))
    })
}

/// A type. One that LLVM does not have is written as MLIR has it, and LLVM's parser refuses the line.
#[derive(Clone, Copy)]
pub(super) struct Ty<'a>(pub &'a Context, pub Type);

impl Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(cx, ty) = *self;
        match &cx[ty] {
            TypeKind::Vector { shape, scalable, element } if shape.len() == 1 => {
                write!(f, "<{}{} x {}>", if *scalable == 0 { "" } else { "vscale x " }, shape[0], Ty(cx, *element))
            }
            TypeKind::Custom(_) => with_stack(|| self.write_custom(f)),
            TypeKind::Opaque(text) if text.starts_with("!llvm.target<") => {
                let parameters: Vec<_> = Fields(text).items().map(|item| scalar_named(item.0)).collect();
                write!(f, "target({})", list(&parameters))
            }
            _ => f.write_str(scalar_named(cx.type_text(ty))),
        }
    }
}

impl Ty<'_> {
    fn write_custom(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(cx, ty) = self;
        if let Some(space @ 1..) = llvm::address_space(cx, ty) {
            write!(f, "ptr addrspace({space})")
        } else if let Some(array) = cx.type_as::<ArrayType>(ty) {
            write!(f, "[{} x {}]", array.length, Ty(cx, array.element))
        } else if let Some(StructType { is_packed, fields, .. }) = cx.type_as(ty) {
            // Pointers are opaque, so the name of a struct means nothing to LLVM.
            let (open, close) = if *is_packed { ("<{", "}>") } else { ("{", "}") };
            write!(f, "{open} {} {close}", list(fields.iter().flatten().map(|&field| Ty(cx, field))))
        } else if let Some(function) = cx.type_as::<FuncType>(ty) {
            let parameters = function.parameters.iter().map(|&parameter| Ty(cx, parameter).to_string());
            let parameters = list(parameters.chain(function.is_variadic.then(|| "...".into())));
            write!(f, "{} ({parameters})", Ty(cx, function.result.unwrap_or_else(|| llvm::void_type(cx))))
        } else {
            f.write_str(cx.type_text(ty).trim_start_matches("!llvm."))
        }
    }
}

/// LLVM's name for the scalar type that MLIR gives this one.
pub(super) fn scalar_named(name: &str) -> &str {
    match name.trim_start_matches("!llvm.") {
        "f16" => "half",
        "bf16" => "bfloat",
        "f32" => "float",
        "f64" => "double",
        "f80" => "x86_fp80",
        "f128" => "fp128",
        other => other,
    }
}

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
    Ok(Some(match op.name() {
        "llvm.mlir.constant" => constant(op, op.prop("value").unwrap_or(Attr::UNIT), op.result_type())?,
        "llvm.mlir.undef" => "undef".into(),
        "llvm.mlir.poison" => "poison".into(),
        "llvm.mlir.zero" => "zeroinitializer".into(),
        "llvm.mlir.none" => "none".into(),
        "llvm.mlir.addressof" => Symbol(op.str("global_name").unwrap_or_default()).to_string(),
        "llvm.dso_local_equivalent" => {
            format!("dso_local_equivalent {}", Symbol(op.str("function_name").unwrap_or_default()))
        }
        "llvm.blockaddress" => {
            let address = op.prop("block_addr").and_then(|attr| block_address(unit, Fields(op.cx.attr_text(attr))));
            address.ok_or_else(|| op.error("names a tag that its function does not have"))?
        }
        _ => return Ok(None),
    }))
}

fn block_address(unit: &Unit<'_>, address: Fields<'_>) -> Option<String> {
    let (name, id) = (address.get("function")?.symbol()?, |tag: Fields<'_>| tag.get("id")?.number());
    let (OpRef { cx, body, .. }, wanted) = (*unit.functions.get(name)?, id(address.get("tag")?)?);
    let mut tags = body.walk().filter(|&op| body.is(op, &llvm::BLOCKTAG));
    let tag = tags.find(|&op| body.prop(op, "tag").and_then(|tag| id(Fields(cx.attr_text(tag)))) == Some(wanted))?;
    Some(format!("blockaddress({}, %{})", Symbol(name), Label::Block(body.block_of(tag)?)))
}
