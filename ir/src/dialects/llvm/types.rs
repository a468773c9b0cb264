//! Pointers, structs, arrays, functions and `void`.

use std::fmt::Write;

use crate::text::{Parser, write_list, write_string};
use crate::{Context, Custom, FloatFormat, Name, Result, Signedness, Syntax, Type, TypeKind};

/// `!llvm.ptr<space>`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerType {
    /// The address space.
    pub space: u32,
}

/// `!llvm.array<length x element>`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    /// How many elements there are.
    pub length: u64,
    /// The type of each.
    pub element: Type,
}

/// `!llvm.struct<"name", packed (fields)>`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// `None` for a literal struct.
    pub name: Option<Name>,
    /// Whether there is no padding between fields.
    pub is_packed: bool,
    /// The fields; `None` for an opaque struct.
    pub fields: Option<Box<[Type]>>,
}

/// `!llvm.func<result (parameters, ...)>`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FuncType {
    /// `None` for `void`.
    pub result: Option<Type>,
    /// The fixed parameters.
    pub parameters: Box<[Type]>,
    /// Whether more arguments may follow.
    pub is_variadic: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct VoidType;

/// A pointer into an address space.
pub fn ptr_type(cx: &Context, space: u32) -> Type {
    cx.custom_type(PointerType { space })
}

/// An array.
pub fn array_type(cx: &Context, length: u64, element: Type) -> Type {
    cx.custom_type(ArrayType { length, element })
}

/// A literal struct that is not packed.
pub fn struct_type(cx: &Context, fields: &[Type]) -> Type {
    cx.custom_type(StructType { name: None, is_packed: false, fields: Some(fields.into()) })
}

/// The type of a function that is not variadic.
pub fn func_type(cx: &Context, parameters: &[Type], result: Option<Type>) -> Type {
    cx.custom_type(FuncType { result, parameters: parameters.into(), is_variadic: false })
}

/// `!llvm.void`
pub fn void_type(cx: &Context) -> Type {
    cx.custom_type(VoidType)
}

/// The address space of a pointer.
pub fn address_space(cx: &Context, ty: Type) -> Option<u32> {
    cx.type_as::<PointerType>(ty).map(|pointer| pointer.space)
}

/// The fields of a struct that has a body.
pub fn struct_fields(cx: &Context, ty: Type) -> Option<&[Type]> {
    cx.type_as::<StructType>(ty)?.fields.as_deref()
}

/// The type of one field of a struct, or one element of an array.
pub fn member_type(cx: &Context, aggregate: Type, position: i64) -> Option<Type> {
    let position = u64::try_from(position).ok()?;
    match cx.type_as::<ArrayType>(aggregate) {
        Some(array) => (position < array.length).then_some(array.element),
        None => struct_fields(cx, aggregate)?.get(position as usize).copied(),
    }
}

/// The type that a path of positions leads to within nested structs and arrays.
pub(crate) fn nested_member_type(cx: &Context, aggregate: Type, path: &[i64]) -> Option<Type> {
    path.iter().try_fold(aggregate, |ty, &position| member_type(cx, ty, position))
}

/// Whether LLVM IR has the type, given that the types within an `llvm` type were checked when it was read.
pub fn is_compatible(cx: &Context, ty: Type) -> bool {
    use FloatFormat::*;
    match &cx[ty] {
        TypeKind::Int(_, sign) => *sign == Signedness::Signless,
        TypeKind::Float(format) => matches!(format, F16 | BF16 | F32 | F64 | F80 | F128),
        TypeKind::Vector { shape, element, .. } => shape.len() == 1 && is_compatible(cx, *element),
        TypeKind::Custom(value) => value.name().starts_with("!llvm."),
        TypeKind::Opaque(_) => true,
        _ => false,
    }
}

/// Within an `llvm` type, others go without their prefix.
fn write_inner(cx: &Context, out: &mut String, ty: Type) {
    let text = cx.type_text(ty);
    out.push_str(text.strip_prefix("!llvm.").unwrap_or(text));
}

impl Custom for PointerType {
    fn name(&self) -> &'static str {
        "!llvm.ptr"
    }

    fn print(&self, _: &Context, out: &mut String) {
        if self.space != 0 {
            _ = write!(out, "<{}>", self.space);
        }
    }
}

impl Custom for ArrayType {
    fn name(&self) -> &'static str {
        "!llvm.array"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        _ = write!(out, "<{} x ", self.length);
        write_inner(cx, out, self.element);
        out.push('>');
    }
}

impl Custom for StructType {
    fn name(&self) -> &'static str {
        "!llvm.struct"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        out.push('<');
        if let Some(name) = self.name {
            write_string(out, cx[name].as_bytes());
            out.push_str(", ");
        }
        let Some(fields) = &self.fields else { return out.push_str("opaque>") };
        out.push_str(if self.is_packed { "packed (" } else { "(" });
        write_list(out, fields, |out, &field| write_inner(cx, out, field));
        out.push_str(")>");
    }
}

impl Custom for FuncType {
    fn name(&self) -> &'static str {
        "!llvm.func"
    }

    fn print(&self, cx: &Context, out: &mut String) {
        out.push('<');
        write_inner(cx, out, self.result.unwrap_or_else(|| void_type(cx)));
        out.push_str(" (");
        write_list(out, &self.parameters, |out, &parameter| write_inner(cx, out, parameter));
        if self.is_variadic {
            out.push_str(if self.parameters.is_empty() { "..." } else { ", ..." });
        }
        out.push_str(")>");
    }
}

impl Custom for VoidType {
    fn name(&self) -> &'static str {
        "!llvm.void"
    }

    fn print(&self, _: &Context, _: &mut String) {}
}

pub(super) const TYPES: &[Syntax<Type>] = &[
    Syntax { mnemonic: "ptr", parse: parse_pointer },
    Syntax { mnemonic: "array", parse: parse_array },
    Syntax { mnemonic: "struct", parse: parse_struct },
    Syntax { mnemonic: "func", parse: parse_func },
    Syntax { mnemonic: "void", parse: |p| Ok(void_type(p.cx)) },
];

const KEPT_AS_TEXT: [&str; 6] = ["token", "label", "metadata", "ppc_fp128", "x86_amx", "target"];

/// Reads `struct<"name">`, by which a struct names itself within its own fields, if that is next. It is kept as text.
fn parse_back_reference(p: &mut Parser<'_>) -> Option<Type> {
    let start = p.offset();
    let name = (p.eat("struct") && p.eat("<") && p.peek() == b'"').then(|| p.bytes().ok()).flatten();
    let Some(name) = name.filter(|_| p.eat(">")) else {
        p.seek(start);
        return None;
    };
    let mut text = String::from("!llvm.struct<");
    write_string(&mut text, &name);
    Some(p.cx.ty(TypeKind::Opaque((text + ">").into())))
}

fn parse_inner(p: &mut Parser<'_>) -> Result<Type> {
    if let Some(reference) = parse_back_reference(p) {
        return Ok(reference);
    }
    let word = p.peek_word();
    if let Some(syntax) = TYPES.iter().find(|syntax| syntax.mnemonic == word) {
        p.word()?;
        return p.nested(syntax.parse);
    }
    if !KEPT_AS_TEXT.contains(&word) {
        return p.ty();
    }
    let mut text = format!("!llvm.{}", p.word()?);
    if p.peek() == b'<' {
        p.balanced_text(&mut text)?;
    }
    Ok(p.cx.ty(TypeKind::Opaque(text.into())))
}

/// Reads a type that a value can have.
fn parse_member(p: &mut Parser<'_>) -> Result<Type> {
    let start = p.offset();
    let ty = parse_inner(p)?;
    if p.cx.type_as::<VoidType>(ty).is_some() || p.cx.type_as::<FuncType>(ty).is_some() {
        return Err(p.error_at(start, format!("no value has the type {}", p.cx.type_text(ty))));
    }
    Ok(ty)
}

fn parse_pointer(p: &mut Parser<'_>) -> Result<Type> {
    if !p.eat("<") {
        return Ok(ptr_type(p.cx, 0));
    }
    let space = p.integer()?;
    p.expect(">").map(|()| ptr_type(p.cx, space))
}

fn parse_array(p: &mut Parser<'_>) -> Result<Type> {
    p.expect("<")?;
    let start = p.offset();
    let &[length @ 0..=i64::MAX] = p.shape()?.as_slice() else {
        return Err(p.error_at(start, "an array has one fixed length, as in `array<4 x i32>`"));
    };
    let element = parse_member(p)?;
    p.expect(">").map(|()| array_type(p.cx, length as u64, element))
}

fn parse_struct(p: &mut Parser<'_>) -> Result<Type> {
    p.expect("<")?;
    let name = (p.peek() == b'"').then(|| p.string()).transpose()?;
    if name.is_some() && !p.eat(",") {
        return Err(p.error("a named struct needs its fields or `opaque`"));
    }
    let is_packed = p.eat("packed");
    let fields = if name.is_some() && p.eat("opaque") { None } else { Some(p.list("(", ")", parse_member)?.into()) };
    p.expect(">").map(|()| p.cx.custom_type(StructType { name, is_packed, fields }))
}

fn parse_func(p: &mut Parser<'_>) -> Result<Type> {
    p.expect("<")?;
    let result = Some(parse_inner(p)?).filter(|&ty| ty != void_type(p.cx));
    let mut is_variadic = false;
    let parameters = p.list("(", ")", |p| {
        if is_variadic {
            return Err(p.error("no parameter follows `...`"));
        }
        is_variadic = p.eat("...");
        (!is_variadic).then(|| parse_member(p)).transpose()
    })?;
    let parameters = parameters.into_iter().flatten().collect();
    p.expect(">").map(|()| p.cx.custom_type(FuncType { result, parameters, is_variadic }))
}
