//! How LLVM IR spells types, names and constants.

use std::fmt::{self, Display, Write};

use laneflow_ir::dialects::llvm::{self, ArrayType, FuncType, StructType};
use laneflow_ir::{Attr, AttrKind, Block, Context, FloatFormat, OpRef, Result, Type, TypeKind, Value, with_stack};
use rustc_hash::FxHashMap;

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
            TypeKind::Float(FloatFormat::F16) => f.write_str("half"),
            TypeKind::Float(FloatFormat::BF16) => f.write_str("bfloat"),
            TypeKind::Float(FloatFormat::F32) => f.write_str("float"),
            TypeKind::Float(FloatFormat::F64) => f.write_str("double"),
            TypeKind::Float(FloatFormat::F80) => f.write_str("x86_fp80"),
            TypeKind::Float(FloatFormat::F128) => f.write_str("fp128"),
            TypeKind::Vector { shape, scalable, element } if shape.len() == 1 => {
                write!(f, "<{}{} x {}>", if *scalable == 0 { "" } else { "vscale x " }, shape[0], Ty(cx, *element))
            }
            TypeKind::Custom(_) => with_stack(|| self.write_custom(f)),
            _ => f.write_str(cx.type_text(ty).trim_start_matches("!llvm.")),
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
        } else if let Some(StructType { is_packed, fields: Some(fields), .. }) = cx.type_as(ty) {
            // Pointers are opaque, so the name of a struct means nothing to LLVM.
            let (open, close) = if *is_packed { ("<{", "}>") } else { ("{", "}") };
            write!(f, "{open} {} {close}", list(fields.iter().map(|&field| Ty(cx, field))))
        } else if let Some(function) = cx.type_as::<FuncType>(ty) {
            let parameters = function.parameters.iter().map(|&parameter| Ty(cx, parameter).to_string());
            let parameters = list(parameters.chain(function.is_variadic.then(|| "...".into())));
            write!(f, "{} ({parameters})", Ty(cx, function.result.unwrap_or_else(|| llvm::void_type(cx))))
        } else {
            f.write_str(cx.type_text(ty).trim_start_matches("!llvm."))
        }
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
    let text = elements(op.cx, value, ty, &mut 0);
    text.ok_or_else(|| op.error(format_args!("has a value that LLVM cannot hold in a {}", op.cx.type_text(ty))))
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
    let (open, count, close) = match (cx.vector_shape(ty), cx.type_as::<ArrayType>(ty), cx.type_as::<StructType>(ty)) {
        (Some(&[length]), ..) => ("<", length, ">"),
        (_, Some(array), _) => ("[", array.length.try_into().ok()?, "]"),
        (.., Some(StructType { is_packed, fields: Some(fields), .. })) => {
            (if *is_packed { "<{" } else { "{" }, fields.len() as i64, if *is_packed { "}>" } else { "}" })
        }
        _ => {
            *next += 1;
            return Some(scalar(cx, llvm::constant_bits(cx, value, *next - 1, ty)?, ty));
        }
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
pub(super) fn literal(op: OpRef<'_>) -> Result<Option<String>> {
    Ok(Some(match op.name() {
        "llvm.mlir.constant" => constant(op, op.prop("value").unwrap_or(Attr::UNIT), op.result_type())?,
        "llvm.mlir.undef" => "undef".into(),
        "llvm.mlir.poison" => "poison".into(),
        "llvm.mlir.zero" => "zeroinitializer".into(),
        "llvm.mlir.none" => "none".into(),
        "llvm.mlir.addressof" => Symbol(op.str("global_name").unwrap_or_default()).to_string(),
        _ => return Ok(None),
    }))
}

/// What the region of a global returns, as a constant expression.
pub(super) fn initializer(global: OpRef<'_>, block: Block) -> Result<String> {
    let (cx, body) = (global.cx, global.body);
    let mut texts = FxHashMap::<Value, String>::default();
    for op in body.ops(block).map(|id| body.op(cx, id)) {
        let typed = |value: Value| format!("{} {}", Ty(cx, body.ty(value)), texts[&value]);
        let text = match op.name().strip_prefix("llvm.").unwrap_or_default() {
            "return" => return Ok(texts[&op.operand(0)].clone()),
            cast @ ("bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr" | "trunc") => {
                format!("{cast} ({} to {})", typed(op.operand(0)), Ty(cx, op.result_type()))
            }
            "getelementptr" => format!("getelementptr ({})", super::instruction::address(op, typed)),
            _ => literal(op)?.ok_or_else(|| {
                op.error("cannot be part of a global's initializer").help("give the global its value as an attribute")
            })?,
        };
        texts.insert(op.result(), text);
    }
    Err(global.error("needs an initializer that ends in `llvm.return`"))
}
