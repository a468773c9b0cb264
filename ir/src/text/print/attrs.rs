//! Writing types and attributes. Each is written once; the context keeps the text.

use std::fmt::Write;

use crate::row::EnumSpelling;
use crate::{Attr, AttrKind, Context, DYNAMIC, Dense, FloatFormat, Location, Signedness, Type, TypeKind};

/// Writes items with `, ` between them.
pub fn write_list<T>(out: &mut String, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut String, T)) {
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
}

fn write_size(out: &mut String, size: i64) {
    if size == DYNAMIC { out.push('?') } else { out.push_str(itoa::Buffer::new().format(size)) }
}

/// Writes `8x?xf32`.
pub fn write_shape(cx: &Context, out: &mut String, shape: &[i64], element: Type) {
    for &size in shape {
        write_size(out, size);
        out.push('x');
    }
    out.push_str(cx.type_text(element));
}

/// Writes a quoted string. Text stays text; only quotes, control characters and stray bytes are escaped.
pub fn write_string(out: &mut String, bytes: &[u8]) {
    let escape = |out: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(out, "\\{byte:02X}"));
    out.push('"');
    if let Ok(text) = str::from_utf8(bytes)
        && bytes.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
    {
        return out.extend([text, "\""]);
    }
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\\' => out.push_str("\\\\"),
                _ if character == '"' || character.is_control() => {
                    escape(out, character.encode_utf8(&mut [0; 4]).as_bytes())
                }
                _ => out.push(character),
            }
        }
        escape(out, chunk.invalid());
    }
    out.push('"');
}

pub(super) fn write_key(out: &mut String, name: &str) {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    if is_word { out.push_str(name) } else { write_string(out, name.as_bytes()) }
}

/// Writes `@name`.
pub fn write_symbol(out: &mut String, name: &str) {
    out.push('@');
    write_key(out, name);
}

fn write_types(cx: &Context, out: &mut String, open: &str, types: &[Type], close: &str) {
    out.push_str(open);
    write_list(out, types, |out, &ty| out.push_str(cx.type_text(ty)));
    out.push_str(close);
}

pub(super) fn write_results(cx: &Context, out: &mut String, results: &[Type]) {
    match results {
        [only] if cx.signature(*only).is_none() => out.push_str(cx.type_text(*only)),
        _ => write_types(cx, out, "(", results, ")"),
    }
}

pub(super) fn write_function_type(cx: &Context, out: &mut String, inputs: &[Type], results: &[Type]) {
    write_types(cx, out, "(", inputs, ") -> ");
    write_results(cx, out, results);
}

fn write_array_type(
    cx: &Context,
    out: &mut String,
    open: &str,
    shape: Option<&[i64]>,
    element: Type,
    extras: &[Option<Attr>],
) {
    out.extend([open, if shape.is_none() { "*x" } else { "" }]);
    write_shape(cx, out, shape.unwrap_or_default(), element);
    out.extend(extras.iter().flatten().flat_map(|&attr| [", ", short_text(cx, attr)]));
    out.push('>');
}

pub(crate) fn write_type(cx: &Context, kind: &TypeKind, out: &mut String) {
    match kind {
        TypeKind::Int(width, sign) => {
            let prefix = match sign {
                Signedness::Signless => "i",
                Signedness::Signed => "si",
                Signedness::Unsigned => "ui",
            };
            out.extend([prefix, itoa::Buffer::new().format(*width)]);
        }
        TypeKind::Index => out.push_str("index"),
        TypeKind::Float(format) => out.push_str(format.name()),
        TypeKind::None => out.push_str("none"),
        TypeKind::Complex(part) => write_types(cx, out, "complex<", &[*part], ">"),
        TypeKind::Tuple(types) => write_types(cx, out, "tuple<", types, ">"),
        TypeKind::Function(inputs, results) => write_function_type(cx, out, inputs, results),
        TypeKind::Vector { shape, scalable, element } => {
            out.push_str("vector<");
            for (dim, size) in shape.iter().enumerate() {
                let _ = if scalable >> dim & 1 == 1 { write!(out, "[{size}]x") } else { write!(out, "{size}x") };
            }
            out.extend([cx.type_text(*element), ">"]);
        }
        TypeKind::Tensor { shape, element, encoding } => {
            write_array_type(cx, out, "tensor<", shape.as_deref(), *element, &[*encoding])
        }
        TypeKind::MemRef { shape, element, layout, space } => {
            write_array_type(cx, out, "memref<", shape.as_deref(), *element, &[*layout, *space]);
        }
        TypeKind::Custom(value) => {
            out.push_str(value.name());
            value.print(cx, out);
        }
        TypeKind::Opaque(text) => out.push_str(text),
    }
}

/// The attribute without the type that a bare integer has anyway.
fn short_text(cx: &Context, attr: Attr) -> &str {
    let text = cx.attr_text(attr);
    if matches!(cx[attr], AttrKind::Int(..)) { text.strip_suffix(" : i64").unwrap_or(text) } else { text }
}

/// Writes the shortest of MLIR's usual spellings that reads back as the same bits.
fn write_float(out: &mut String, format: FloatFormat, bits: u128) {
    let spell = |text: String| {
        let (digits, exponent) = text.split_once('e')?;
        let text =
            format!("{digits}{}e{:+03}", if digits.contains('.') { "" } else { ".0" }, exponent.parse::<i32>().ok()?);
        (format.parse(&text) == Some(bits)).then_some(text)
    };
    let decimal = format.decode(bits).filter(|number| number.is_finite()).and_then(|number| {
        let single = || spell(format!("{:e}", number as f32)).filter(|_| format != FloatFormat::F64);
        spell(format!("{number:.6e}")).or_else(single).or_else(|| spell(format!("{number:e}")))
    });
    let digits = format.storage_bits().div_ceil(4) as usize;
    out.push_str(&decimal.unwrap_or_else(|| format!("0x{bits:0digits$X}")));
}

/// Writes a number without its type.
pub(super) fn write_scalar(cx: &Context, out: &mut String, bits: u128, ty: Type) {
    match cx[ty] {
        TypeKind::Float(format) => write_float(out, format, bits & (u128::MAX >> (128 - format.storage_bits()))),
        _ if ty == Type::I1 => out.push_str(if bits & 1 == 0 { "false" } else { "true" }),
        TypeKind::Int(128, Signedness::Unsigned) => out.push_str(itoa::Buffer::new().format(bits)),
        _ => out.push_str(itoa::Buffer::new().format(cx.wrap(bits as i128, ty))),
    }
}

fn write_dense(cx: &Context, out: &mut String, dense: &Dense) {
    let shape = if dense.splat().is_some() { &[] } else { cx.shape(dense.ty()).unwrap_or_default() };
    let runs: Vec<usize> = (0..shape.len()).map(|dim| shape[dim..].iter().product::<i64>() as usize).collect();
    let brackets = |position: usize| runs.iter().filter(|&&run| position.is_multiple_of(run)).count();
    out.push_str("dense<");
    write_list(out, dense.stored().enumerate(), |out, (position, bits)| {
        out.extend(std::iter::repeat_n('[', brackets(position)));
        write_scalar(cx, out, bits, cx.element(dense.ty()));
        out.extend(std::iter::repeat_n(']', brackets(position + 1)));
    });
    out.extend(["> : ", cx.type_text(dense.ty())]);
}

/// Writes an item of an array.
pub(super) fn write_item(cx: &Context, out: &mut String, item: Attr) {
    out.push_str(short_text(cx, item));
}

pub(super) fn write_entries<'a>(
    out: &mut String,
    entries: impl IntoIterator<Item = (&'a str, Attr)>,
    write_value: impl Fn(&mut String, Attr),
) {
    out.push('{');
    write_list(out, entries, |out, (name, attr)| {
        write_key(out, name);
        if attr != Attr::UNIT {
            out.push_str(" = ");
            write_value(out, attr);
        }
    });
    out.push('}');
}

/// Writes `loc(...)`, given how to write the locations within it and its metadata.
pub(super) fn write_location(
    cx: &Context,
    out: &mut String,
    location: &Location,
    write_inner: impl Fn(&mut String, Attr),
    write_metadata: impl Fn(&mut String, Attr),
) {
    let inner = |out: &mut String, open: &str, attr: Attr, close: &str| {
        out.push_str(open);
        write_inner(out, attr);
        out.push_str(close);
    };
    let position = |out: &mut String, open: &str, line: u32, column: u32| {
        out.extend([open, itoa::Buffer::new().format(line), ":", itoa::Buffer::new().format(column)]);
    };
    out.push_str("loc(");
    match location {
        Location::Unknown => out.push_str("unknown"),
        Location::File { file, line, column, end } => {
            write_string(out, cx[*file].as_bytes());
            position(out, ":", *line, *column);
            end.inspect(|&(line, column)| position(out, " to ", line, column));
        }
        Location::Named(label, child) => {
            write_string(out, cx[*label].as_bytes());
            child.inspect(|&child| inner(out, "(", child, ")"));
        }
        Location::CallSite { callee, caller } => {
            inner(out, "callsite(", *callee, "");
            inner(out, " at ", *caller, ")");
        }
        Location::Fused { parts, metadata } => {
            out.push_str("fused");
            if let Some(metadata) = *metadata {
                out.push('<');
                write_metadata(out, metadata);
                out.push('>');
            }
            out.push('[');
            write_list(out, parts, |out, &part| write_inner(out, part));
            out.push(']');
        }
    }
    out.push(')');
}

pub(crate) fn write_attr(cx: &Context, kind: &AttrKind, out: &mut String) {
    let typed = |out: &mut String, bits: u128, ty: Type| {
        write_scalar(cx, out, bits, ty);
        if ty != Type::I1 {
            out.extend([" : ", cx.type_text(ty)]);
        }
    };
    let in_place = |out: &mut String, attr: Attr| out.push_str(cx.attr_text(attr));
    match kind {
        AttrKind::Unit => out.push_str("unit"),
        AttrKind::Int(value, ty) => typed(out, *value as u128, *ty),
        AttrKind::Float(bits, ty) => typed(out, *bits, *ty),
        AttrKind::Str(name) => write_string(out, cx[*name].as_bytes()),
        AttrKind::Bytes(bytes) => write_string(out, bytes),
        AttrKind::Type(ty) => out.push_str(cx.type_text(*ty)),
        AttrKind::Array(items) => {
            out.push('[');
            write_list(out, items, |out, &item| write_item(cx, out, item));
            out.push(']');
        }
        AttrKind::Dict(entries) => write_entries(out, entries.iter().map(|&(name, attr)| (&cx[name], attr)), in_place),
        AttrKind::SymbolRef(path) => {
            for (position, &name) in path.iter().enumerate() {
                out.push_str(if position > 0 { "::" } else { "" });
                write_symbol(out, &cx[name]);
            }
        }
        AttrKind::DenseArray(values, element) => {
            out.extend(["array<", cx.type_text(*element), if values.is_empty() { "" } else { ": " }]);
            write_list(out, values, |out, &value| write_scalar(cx, out, value as u128, *element));
            out.push('>');
        }
        AttrKind::Dense(dense) => write_dense(cx, out, dense),
        AttrKind::Strided { strides, offset } => {
            out.push_str("strided<[");
            write_list(out, strides, |out, &stride| write_size(out, stride));
            out.push(']');
            if *offset != 0 {
                out.push_str(", offset: ");
                write_size(out, *offset);
            }
            out.push('>');
        }
        AttrKind::Enum(def, value) => {
            match def.spelling {
                EnumSpelling::Angled(dialect, mnemonic) => out.extend(["#", dialect, ".", mnemonic, "<"]),
                EnumSpelling::Bare(dialect, mnemonic) => out.extend(["#", dialect, "<", mnemonic, " "]),
                EnumSpelling::Integer(ty) => return typed(out, (*value).into(), ty),
            }
            def.write(*value, out);
            out.push('>');
        }
        AttrKind::Location(location) => {
            let inner = |out: &mut String, attr: Attr| {
                let text = cx.attr_text(attr).strip_prefix("loc(").and_then(|text| text.strip_suffix(')'));
                out.push_str(text.unwrap_or("unknown"));
            };
            write_location(cx, out, location, inner, in_place);
        }
        AttrKind::Distinct(number, inner) => {
            let _ = write!(out, "distinct[{number}]<{}>", if *inner == Attr::UNIT { "" } else { cx.attr_text(*inner) });
        }
        AttrKind::Typed(attr, ty) => out.extend([cx.attr_text(*attr), " : ", cx.type_text(*ty)]),
        AttrKind::Custom(value) => {
            out.push_str(value.name());
            value.print(cx, out);
        }
        AttrKind::Opaque(text) => out.push_str(text),
    }
}
