//! Reading types.

use smallvec::SmallVec;

use super::Parser;
use crate::affine_map::AffineMap;
use crate::{Attr, AttrKind, DYNAMIC, FloatFormat, Result, Shape, Signedness, Type, TypeKind};

const MAX_INT_WIDTH: u32 = (1 << 24) - 1;
/// The parameters of a longer type are read anew each time.
const MAX_SPELLING: usize = 256;
const MAX_RANK: usize = 32;
const SHAPED_KEYWORDS: [&str; 5] = ["vector", "memref", "tensor", "tuple", "complex"];

fn scalar_kind(word: &str) -> Option<TypeKind> {
    let (sign, width) = match word.as_bytes() {
        [b'i', ..] => (Signedness::Signless, &word[1..]),
        [b's', b'i', ..] => (Signedness::Signed, &word[2..]),
        [b'u', b'i', ..] => (Signedness::Unsigned, &word[2..]),
        _ => return FloatFormat::named(word).map(TypeKind::Float),
    };
    Some(TypeKind::Int(width.parse().ok()?, sign))
}

impl<'a> Parser<'a> {
    /// Whether a type is next.
    pub fn sees_type(&self) -> bool {
        let word = self.peek_word();
        matches!(self.peek(), b'!' | b'(')
            || Type::constant_named(word).is_some()
            || SHAPED_KEYWORDS.contains(&word)
            || scalar_kind(word).is_some()
    }

    /// Reads a type.
    pub fn ty(&mut self) -> Result<Type> {
        let word = self.peek_word();
        if let Some(ty) = Type::constant_named(word) {
            self.seek(self.at + word.len());
            return Ok(ty);
        }
        let start = self.at;
        let spelling = self.spelling();
        if let Some(&ty) = self.type_cache.get(spelling) {
            self.seek(start + spelling.len());
            return Ok(ty);
        }
        let before = self.expansion;
        let ty = self.nested(Self::uncached_type)?;
        if self.expansion != before {
            self.unshare(before)?;
        } else if !spelling.is_empty() && self.text[start..self.at].trim_end() == spelling {
            self.type_cache.insert(spelling, ty);
        }
        Ok(ty)
    }

    /// The text of the next type if it is a short `name<...>` or a `!name` with no parameters, else an empty string.
    fn spelling(&self) -> &'a str {
        let rest = self.rest();
        let name = self.name_end() - self.at;
        let Some(parameters) = rest.as_bytes().get(name..).and_then(|after| after.strip_prefix(b"<")) else {
            let is_whole = rest.starts_with('!') && !rest[name..].trim_ascii_start().starts_with(['<', '/']);
            return if is_whole { &rest[..name] } else { "" };
        };
        let mut open = 1;
        let closes = |&at: &usize| {
            open += if parameters[at] == b'<' { 1 } else { -1 };
            open == 0
        };
        let close = memchr::memchr2_iter(b'<', b'>', &parameters[..parameters.len().min(MAX_SPELLING)]).find(closes);
        close.map_or("", |close| &rest[..name + close + 2])
    }

    /// Reads `: type`.
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// Reads one or more types with commas between them.
    pub fn types(&mut self) -> Result<SmallVec<[Type; 4]>> {
        let mut types = SmallVec::new();
        self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// Reads `(types)`, or one type that is not a function's.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.peek() == b'(' { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// Reads `-> results` if an arrow is next.
    pub fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    /// Reads `(inputs) -> results`.
    pub fn function_type(&mut self) -> Result<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn uncached_type(&mut self) -> Result<Type> {
        let start = self.at;
        let word = self.peek_word();
        let kind = match self.peek() {
            b'!' => return self.dialect_type(),
            b'(' => self.function_type().map(|(inputs, results)| TypeKind::Function(inputs.into(), results.into()))?,
            _ if SHAPED_KEYWORDS.contains(&word) => self.word().and_then(|keyword| self.bracketed_type(keyword))?,
            _ => {
                let kind = scalar_kind(word).ok_or_else(|| self.expected("a type"))?;
                self.word()?;
                kind
            }
        };
        if matches!(kind, TypeKind::Int(width, _) if width > MAX_INT_WIDTH) {
            return Err(self.error_at(start, format!("an integer has at most {MAX_INT_WIDTH} bits")));
        }
        Ok(self.cx.ty(kind))
    }

    fn bracketed_type(&mut self, keyword: &str) -> Result<TypeKind> {
        if keyword == "tuple" {
            return Ok(TypeKind::Tuple(self.list("<", ">", Self::ty)?.into()));
        }
        self.expect("<")?;
        let kind = match keyword {
            "complex" => TypeKind::Complex(self.ty()?),
            "vector" => self.vector()?,
            "tensor" => {
                let shape = self.rank_or_shape()?;
                let element = self.ty()?;
                TypeKind::Tensor { shape, element, encoding: self.comma_attr()? }
            }
            _ => self.memref()?,
        };
        self.expect(">")?;
        Ok(kind)
    }

    fn comma_attr(&mut self) -> Result<Option<Attr>> {
        self.eat(",").then(|| self.attr()).transpose()
    }

    fn size(&mut self) -> Result<i64> {
        let start = self.at;
        let end = self.digits_end(self.at, u8::is_ascii_digit);
        let size = self.text[start..end].parse().map_err(|_| self.expected("a size below 2^63"))?;
        self.seek(end);
        Ok(size)
    }

    fn times(&mut self, rank: usize) -> Result<()> {
        if self.peek() != b'x' {
            return Err(self.expected("`x` after a size"));
        }
        if rank > MAX_RANK {
            return Err(self.error(format!("a shape has at most {MAX_RANK} dimensions")));
        }
        self.seek(self.at + 1);
        Ok(())
    }

    /// Reads sizes that each end in `x`, such as `8x?x`.
    pub fn shape(&mut self) -> Result<Shape> {
        let mut shape = Shape::new();
        while self.peek().is_ascii_digit() || self.peek() == b'?' {
            shape.push(if self.eat("?") { DYNAMIC } else { self.size()? });
            self.times(shape.len())?;
        }
        Ok(shape)
    }

    fn rank_or_shape(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") { self.times(0).map(|()| None) } else { self.shape().map(Some) }
    }

    fn vector(&mut self) -> Result<TypeKind> {
        let start = self.at;
        let mut shape = Shape::new();
        let mut scalable = 0u32;
        while self.peek().is_ascii_digit() || self.peek() == b'[' {
            let is_scalable = self.eat("[");
            shape.push(self.size()?);
            if is_scalable {
                self.expect("]")?;
            }
            self.times(shape.len())?;
            scalable |= u32::from(is_scalable) << (shape.len() - 1);
        }
        if shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size)).is_none_or(|count| count <= 0) {
            return Err(self.error_at(start, "a vector needs sizes above 0, and fewer than 2^63 elements"));
        }
        let start = self.at;
        let element = self.ty()?;
        match self.cx[element] {
            TypeKind::Int(..) | TypeKind::Index | TypeKind::Float(_) | TypeKind::Custom(_) | TypeKind::Opaque(_) => {
                Ok(TypeKind::Vector { shape, scalable, element })
            }
            _ => Err(self.error_at(start, "a vector's elements are integers, floats or pointers")),
        }
    }

    fn memref(&mut self) -> Result<TypeKind> {
        let shape = self.rank_or_shape()?;
        let element = self.ty()?;
        let start = self.at;
        let first = self.comma_attr()?;
        let is_layout = first.is_some_and(|attr| {
            matches!(self.cx[attr], AttrKind::Strided { .. }) || self.cx.attr_as::<AffineMap>(attr).is_some()
        });
        let (layout, space) = if is_layout { (first, self.comma_attr()?) } else { (None, first) };
        if let Some(AttrKind::Strided { strides, .. }) = layout.map(|layout| &self.cx[layout])
            && shape.as_ref().map(Shape::len) != Some(strides.len())
        {
            return Err(self.error_at(start, "a memref needs one stride for each dimension"));
        }
        let map = layout.and_then(|layout| self.cx.attr_as::<AffineMap>(layout));
        if map.is_some_and(|map| shape.as_ref().map(Shape::len) != Some(map.dims())) {
            return Err(self.error_at(start, "a memref needs a map that takes each of its dimensions"));
        }
        let layout = layout.filter(|_| !map.is_some_and(AffineMap::is_identity));
        Ok(TypeKind::MemRef { shape, element, layout, space: space.filter(|&space| self.cx.as_int(space) != Some(0)) })
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let start = self.at;
        let name = self.sigil_name()?;
        let has_body = self.byte(start + name.len()) == b'<';
        if let Some(&alias) = self.aliases.types.get(name).filter(|_| !has_body) {
            return self.expand(alias, start);
        }
        match name[1..].split_once('.') {
            None if !has_body => return Err(self.error_at(start, format!("the type alias `{name}` is not defined"))),
            None => {
                let body = self.at;
                self.expect("<")?;
                if let Some(syntax) = self.type_syntax(&name[1..], self.peek_word()) {
                    let ty = self.word().and_then(|_| (syntax.parse)(self))?;
                    return self.expect(">").map(|()| ty);
                }
                self.at = body;
            }
            Some((dialect, mnemonic)) => {
                if let Some(syntax) = self.type_syntax(dialect, mnemonic) {
                    return (syntax.parse)(self);
                }
            }
        }
        let mut text = name.to_owned();
        if has_body {
            self.balanced_text(&mut text)?;
        }
        Ok(self.cx.ty(TypeKind::Opaque(text.into())))
    }

    pub(super) fn type_syntax(&self, dialect: &str, mnemonic: &str) -> Option<&'static crate::Syntax<Type>> {
        let known = self.cx.dialects().iter().filter(|known| known.name == dialect);
        known.flat_map(|known| known.types).find(|syntax| syntax.mnemonic == mnemonic)
    }

    /// The dialect type with no parameters that is written `name`.
    pub(crate) fn type_named(&self, name: &'static str) -> Result<Type> {
        Parser::new(self.cx, self.source, name, Default::default()).ty()
    }
}
