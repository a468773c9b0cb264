//! How LLVM IR spells types and names.

use std::fmt::{self, Display, Write};

use laneflow_ir::dialects::llvm::{self, ArrayType, FuncType, StructType};
use laneflow_ir::{Context, Type, TypeKind, with_stack};

use super::fields::Fields;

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
