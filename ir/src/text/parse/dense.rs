//! Reading `dense<...>` and `array<...>`.

use super::Parser;
use crate::{Attr, AttrKind, Result, Type, TypeKind};

impl Parser<'_> {
    /// Reads what follows `array`.
    pub(super) fn dense_array(&mut self) -> Result<Attr> {
        let open = self.at;
        self.expect("<")?;
        let start = self.at;
        let element = self.ty()?;
        let mut values = Vec::new();
        let width = self.cx.bit_width(element);
        if width.ok_or_else(|| self.error_at(start, "a dense array holds integers or floats"))? > 64 {
            self.at = open;
            return self.opaque_attr("array");
        }
        if self.eat(":") {
            self.separated(|parser| {
                parser.scalar_bits(element).map(|bits| values.push(parser.cx.wrap(bits as i128, element) as i64))
            })?;
        }
        self.expect(">")?;
        Ok(self.cx.attr(AttrKind::DenseArray(values.into(), element)))
    }

    /// Reads what follows `dense`. The type comes last, so the elements are read in a second pass.
    pub(super) fn dense_elements(&mut self, start: usize) -> Result<Attr> {
        let literal = self.at;
        let mut text = String::from("dense");
        self.balanced_text(&mut text)?;
        let ty = self.colon_type()?;
        let end = self.at;
        self.at = literal;
        let attr = self.elements_of(ty, start)?;
        self.at = end;
        Ok(attr.unwrap_or_else(|| self.cx.attr(AttrKind::Typed(self.cx.attr(AttrKind::Opaque(text.into())), ty))))
    }

    /// Reads `dense<...>`, `dense_resource<...>`, `sparse<...>` or an alias, where the type is known and not written.
    pub fn elements_attr(&mut self, ty: Type) -> Result<Attr> {
        let start = self.at;
        let keyword = self.peek_word();
        if self.peek() == b'#' {
            return self.attr();
        }
        if !["dense", "dense_resource", "sparse"].contains(&keyword) {
            return Err(self.expected("elements such as `dense<...>`"));
        }
        self.word()?;
        match if keyword == "dense" { self.elements_of(ty, start)? } else { None } {
            Some(attr) => Ok(attr),
            None => self.opaque_attr(keyword).map(|text| self.cx.attr(AttrKind::Typed(text, ty))),
        }
    }

    /// Reads `<...>` as the elements of `ty`. Reads nothing if they are not numbers of at most 128 bits in a
    /// vector or tensor.
    pub fn elements_of(&mut self, ty: Type, start: usize) -> Result<Option<Attr>> {
        let cx = self.cx;
        let element = self.cx.element(ty);
        let is_value = matches!(cx[ty], TypeKind::Vector { .. } | TypeKind::Tensor { .. });
        let (Some(shape), Some(count)) = (cx.shape(ty), cx.element_count(ty)) else {
            return Err(self.error_at(start, "dense elements need a type of static shape"));
        };
        let Some(width) = cx.bit_width(element).filter(|width| is_value && (1..=128).contains(width)) else {
            return Ok(None);
        };
        self.expect("<")?;
        let mut elements = Vec::new();
        match self.peek() {
            b'"' => elements = self.hex_elements(width, count as usize)?,
            b'[' => self.nested_elements(shape, element, &mut elements)?,
            b'>' if count == 0 => {}
            _ => elements.push(self.scalar_bits(element)?),
        }
        self.expect(">")?;
        Ok(Some(cx.dense_attr(ty, elements)))
    }

    fn nested_elements(&mut self, shape: &[i64], element: Type, out: &mut Vec<u128>) -> Result<()> {
        let Some((&size, inner)) = shape.split_first() else {
            return self.scalar_bits(element).map(|bits| out.push(bits));
        };
        let start = self.at;
        let found = self.list("[", "]", |parser| parser.nested_elements(inner, element, out))?.len();
        if found as i64 == size {
            Ok(())
        } else {
            Err(self.error_at(start, format!("this list has {found} items, but the type has {size}")))
        }
    }

    fn hex_elements(&mut self, width: u32, count: usize) -> Result<Vec<u128>> {
        let start = self.at;
        let text = self.bytes()?;
        let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok().filter(|pair| pair.len() == 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = text.strip_prefix(b"0x").and_then(|hex| hex.chunks(2).map(byte).collect());
        let bytes = bytes.ok_or_else(|| self.error_at(start, "expected `0x` and pairs of hexadecimal digits"))?;
        let size = width.div_ceil(8) as usize;
        if width == 1 && bytes.len() == count.div_ceil(8) {
            Ok((0..count).map(|bit| (bytes[bit / 8] >> (bit % 8) & 1).into()).collect())
        } else if bytes.len() == size || Some(bytes.len()) == size.checked_mul(count) {
            Ok(bytes
                .chunks(size)
                .map(|element| element.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)))
                .collect())
        } else {
            Err(self.error_at(start, format!("{} bytes are not {count} elements of {width} bits", bytes.len())))
        }
    }
}
