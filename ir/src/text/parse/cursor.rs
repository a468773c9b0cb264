//! Tokens. There is no token stream: the grammar asks for what it expects, which also splits shapes like `8x16xf32`.

use std::borrow::Cow;

use super::{MAX_NESTING, Parser};
use crate::{Diagnostic, Loc, Name, Result};

const WORD_START: u8 = 1;
const WORD: u8 = 2;
const SUFFIX: u8 = 4;
const SPACE: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD_START | WORD | SUFFIX,
            b'0'..=b'9' | b'$' | b'.' => WORD | SUFFIX,
            b'-' => SUFFIX,
            b' ' | b'\n' | b'\t' | b'\r' => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether a byte may be part of the name after `%`, `^`, `#` or `!`.
pub(crate) fn is_suffix_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & SUFFIX != 0
}

/// A number as it was written.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    pub start: usize,
    /// With its sign.
    pub text: &'a str,
    pub is_float: bool,
}

impl Number<'_> {
    pub fn is_negative(&self) -> bool {
        self.text.starts_with('-')
    }

    pub fn is_hex(&self) -> bool {
        self.digits().starts_with("0x")
    }

    /// `None` for a float, or past 128 bits.
    pub fn magnitude(&self) -> Option<u128> {
        let digits = self.digits();
        // Most numbers are short, and this is several times as fast as 128-bit arithmetic.
        if let Ok(short) = digits.parse::<u64>() {
            return Some(short.into());
        }
        digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), |hex| u128::from_str_radix(hex, 16).ok())
    }

    fn digits(&self) -> &str {
        self.text.strip_prefix('-').unwrap_or(self.text)
    }
}

impl<'a> Parser<'a> {
    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The text that is still to be read.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The offset of the next token, for [`Self::seek`] and [`Self::error_at`].
    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Goes to the first token at or after an offset.
    #[inline]
    pub fn seek(&mut self, at: usize) {
        self.at = self.run(at, SPACE);
        if self.peek() == b'/' {
            self.skip_comments();
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        while self.peek() == b'/' && self.byte(self.at + 1) == b'/' {
            self.at = self.run(self.line_end(self.at), SPACE);
        }
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    #[inline]
    fn run(&self, mut at: usize, class: u8) -> usize {
        while self.text.as_bytes().get(at).is_some_and(|&byte| CLASSES[byte as usize] & class != 0) {
            at += 1;
        }
        at
    }

    /// The place of the next token.
    pub fn loc(&self) -> Loc {
        self.source.pos(self.at).into()
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.at, message)
    }

    /// An error at an [offset](Self::offset).
    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.source.pos(offset.min(self.text.trim_end().len())), message)
    }

    /// An error that says what should have come next, and what came.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let end = self.text.ceil_char_boundary(self.run(self.at + 1, WORD).min(self.at + 40));
        match &self.text[self.at..end] {
            "" => self.error(format!("expected {what}, but the text ends")),
            found => self.error(format!("expected {what}, found `{}`", found.escape_debug())),
        }
    }

    /// Runs one level of a nested construct, within [`MAX_NESTING`].
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("this is nested more than {MAX_NESTING} levels deep")));
        }
        self.depth += 1;
        let outcome = crate::with_stack(|| read(self));
        self.depth -= 1;
        outcome
    }

    /// Whether this punctuation or whole keyword is next.
    #[inline(always)]
    pub fn sees(&self, token: &str) -> bool {
        let token = token.as_bytes();
        let is_word = |byte: u8| CLASSES[byte as usize] & WORD != 0;
        self.peek() == token[0]
            && (token.len() == 1 || self.text.as_bytes()[self.at..].starts_with(token))
            && !(is_word(token[0]) && is_word(self.byte(self.at + token.len())))
    }

    /// Reads this punctuation or keyword if it is next.
    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.sees(token);
        if found {
            self.seek(self.at + token.len());
        }
        found
    }

    /// Reads this punctuation or keyword.
    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Diagnostic {
        self.expected(&format!("`{token}`"))
    }

    /// The identifier that is next, or an empty string.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        if CLASSES[self.peek() as usize] & WORD_START == 0 { "" } else { &self.text[self.at..self.run(self.at, WORD)] }
    }

    #[inline]
    pub(super) fn suffix_end(&self, from: usize) -> usize {
        self.run(from, SUFFIX)
    }

    /// The offset after the identifier, or the name with a `!`, that is next.
    #[inline]
    pub(super) fn name_end(&self) -> usize {
        if self.peek() == b'!' { self.run(self.at + 1, SUFFIX) } else { self.run(self.at, WORD) }
    }

    /// Reads an identifier.
    #[inline]
    pub fn word(&mut self) -> Result<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected("a keyword"));
        }
        self.seek(self.at + word.len());
        Ok(word)
    }

    /// Reads a name with its leading `%`, `^`, `#` or `!`.
    #[inline]
    pub(super) fn sigil_name(&mut self) -> Result<&'a str> {
        let start = self.at;
        let end = self.run(self.at + 1, SUFFIX);
        // The dash of a following arrow is not part of the name.
        let end = end - usize::from(self.byte(end) == b'>' && self.byte(end - 1) == b'-');
        if end == start + 1 {
            return Err(self.lone_sigil());
        }
        self.seek(end);
        Ok(&self.text[start..end])
    }

    #[cold]
    fn lone_sigil(&self) -> Diagnostic {
        self.error(format!("expected a name after `{}`", self.peek() as char))
    }

    /// Reads one or more items with commas between them.
    #[inline]
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        Ok(())
    }

    /// Reads `open`, any number of items with commas between them, and `close`.
    pub fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.expect(open)?;
        if !self.sees(close) {
            self.separated(|parser| item(parser).map(|item| items.push(item)))?;
        }
        if self.eat(close) { Ok(items) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    /// Whether a number is next.
    pub fn sees_number(&self) -> bool {
        self.peek().is_ascii_digit() || self.peek() == b'-' && self.byte(self.at + 1).is_ascii_digit()
    }

    pub(super) fn digits_end(&self, mut at: usize, is_digit: impl Fn(&u8) -> bool) -> usize {
        while is_digit(&self.byte(at)) {
            at += 1;
        }
        at
    }

    pub(super) fn number(&mut self) -> Result<Number<'a>> {
        if !self.sees_number() {
            return Err(self.expected("a number"));
        }
        let start = self.at;
        let first = self.at + usize::from(self.peek() == b'-');
        let is_hex = self.text[first..].starts_with("0x") && self.byte(first + 2).is_ascii_hexdigit();
        let mut end = if is_hex {
            self.digits_end(first + 2, u8::is_ascii_hexdigit)
        } else {
            self.digits_end(first, u8::is_ascii_digit)
        };
        let is_float = !is_hex && self.byte(end) == b'.';
        if is_float {
            end = self.digits_end(end + 1, u8::is_ascii_digit);
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = self.digits_end(exponent, u8::is_ascii_digit);
            }
        }
        self.seek(end);
        Ok(Number { start, text: &self.text[start..end], is_float })
    }

    /// Reads an integer that fits a `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let number = self.number()?;
        let magnitude = number.magnitude().and_then(|magnitude| i128::try_from(magnitude).ok());
        let value = magnitude.and_then(|value| T::try_from(if number.is_negative() { -value } else { value }).ok());
        let problem = if number.is_float { "is not an integer" } else { "is out of range here" };
        value.ok_or_else(|| self.error_at(number.start, format!("{} {problem}", number.text)))
    }

    /// The offset after the string that starts at `start`.
    fn string_end(&self, start: usize) -> Option<usize> {
        let mut at = start + 1;
        loop {
            at += memchr::memchr3(b'"', b'\\', b'\n', self.text.as_bytes().get(at..)?)?;
            match self.byte(at) {
                b'"' => return Some(at + 1),
                b'\\' => at += 2,
                _ => return None,
            }
        }
    }

    /// Reads a string as the bytes that it stands for.
    pub fn bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.at;
        let end = self.string_end(start).ok_or_else(|| self.error("this string has no closing `\"` on its line"))?;
        let mut rest = &self.text.as_bytes()[start + 1..end - 1];
        self.seek(end);
        if !rest.contains(&b'\\') {
            return Ok(rest.into());
        }
        let hex = |digit: u8| (digit as char).to_digit(16).map(|value| value as u8);
        let mut bytes = Vec::new();
        while let [first, tail @ ..] = rest {
            let (byte, tail) = match (first, tail) {
                (b'\\', [escaped @ (b'"' | b'\\'), tail @ ..]) => (Some(*escaped), tail),
                (b'\\', [b'n', tail @ ..]) => (Some(b'\n'), tail),
                (b'\\', [b't', tail @ ..]) => (Some(b'\t'), tail),
                (b'\\', [high, low, tail @ ..]) => (hex(*high).zip(hex(*low)).map(|(high, low)| high << 4 | low), tail),
                (b'\\', _) => (None, tail),
                _ => (Some(*first), tail),
            };
            bytes.push(byte.ok_or_else(|| self.error_at(end - 1 - rest.len(), "unknown escape in a string"))?);
            rest = tail;
        }
        Ok(bytes.into())
    }

    /// Reads a string that must be UTF-8.
    pub fn string(&mut self) -> Result<Name> {
        let start = self.at;
        if let Some((text, name)) = self.last_string.filter(|(text, _)| self.rest().starts_with(text)) {
            self.seek(start + text.len());
            return Ok(name);
        }
        let bytes = self.bytes()?;
        let name = self.cx.name(str::from_utf8(&bytes).map_err(|_| self.error_at(start, "this name is not UTF-8"))?);
        if let Cow::Borrowed(bytes) = bytes {
            self.last_string = Some((&self.text[start..start + bytes.len() + 2], name));
        }
        Ok(name)
    }

    /// Reads an identifier or a string.
    pub fn word_or_string(&mut self) -> Result<Name> {
        if self.peek() == b'"' { self.string() } else { self.word().map(|word| self.cx.name(word)) }
    }

    /// Reads `@name`.
    pub fn symbol(&mut self) -> Result<Name> {
        if !self.eat("@") {
            return Err(self.expected("a symbol such as `@name`"));
        }
        self.word_or_string()
    }

    /// The offset after the `}` that closes the `{` that is next.
    pub(super) fn closing_brace(&self) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        let mut open = 0usize;
        loop {
            let next = at + memchr::memchr3(b'{', b'}', b'"', &bytes[at..])?;
            if let Some(slash) = memchr::memchr(b'/', &bytes[at..next]).map(|length| at + length) {
                at = if self.byte(slash + 1) == b'/' { self.line_end(slash) } else { slash + 1 };
                continue;
            }
            at = next + 1;
            match bytes[next] {
                b'{' => open += 1,
                b'}' if open == 1 => return Some(at),
                b'}' => open -= 1,
                _ => at = self.string_end(next)?,
            }
        }
    }

    /// Reads `<...>` without looking into it, and appends it to `out` with every alias replaced by what it stands for.
    pub fn balanced_text(&mut self, out: &mut String) -> Result<()> {
        let mut at = self.at;
        let mut copied = self.at;
        let mut open = Vec::new();
        if self.peek() != b'<' {
            return Err(self.expected("`<`"));
        }
        loop {
            let byte = self.byte(at);
            let mut end = at + 1;
            let mut replacement = None;
            match byte {
                b'-' if self.byte(end) == b'>' => end += 1,
                b'<' | b'>' if self.byte(end) == b'=' && open.last() == Some(&b')') => {}
                b'<' | b'[' | b'{' => open.push(byte + 2),
                b'(' => open.push(b')'),
                b'>' | b']' | b'}' | b')' if open.pop() != Some(byte) => {
                    return Err(self.error_at(at, format!("this `{}` closes no bracket of its kind", byte as char)));
                }
                b'"' => {
                    end = self.string_end(at).ok_or_else(|| self.error_at(at, "this string has no closing `\"`"))?
                }
                b'\r' => replacement = Some(""),
                b'/' if self.byte(end) == b'/' => (end, replacement) = (self.line_end(at), Some("")),
                b'#' | b'!' => {
                    end = self.run(end, SUFFIX);
                    let name = &self.text[at..end];
                    replacement = match (self.aliases.attrs.get(name), self.aliases.types.get(name)) {
                        _ if self.byte(end) == b'<' => None,
                        (Some(&alias), _) => Some(self.cx.attr_text(self.expand(alias, at)?)),
                        (_, Some(&alias)) => Some(self.cx.type_text(self.expand(alias, at)?)),
                        _ => None,
                    };
                }
                _ if at >= self.text.len() => return Err(self.error("this `<` has no closing `>`")),
                _ => {}
            }
            if let Some(replacement) = replacement {
                out.extend([&self.text[copied..at], replacement]);
                copied = end;
            }
            at = end;
            if open.is_empty() {
                out.push_str(&self.text[copied..at]);
                self.seek(at);
                return Ok(());
            }
        }
    }
}
