//! Attributes that are a list of named fields, such as `#nvvm.shape<m = 16, n = 8, k = 16>`.

use crate::text::{Parser, write_list};
use crate::{Attr, Context, Custom, Name, Result};

/// The value of one field of a [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// An integer, written without a type.
    Int(i64),
    /// A keyword.
    Word(Name),
    /// A string, an array, a dictionary or a dialect's attribute.
    Attr(Attr),
}

/// A dialect's attribute of the form `#dialect.name<field = value, ...>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    name: &'static str,
    fields: Vec<(&'static str, Field)>,
}

impl Record {
    /// Interns the record `name`, with its sigil, whose fields are written in the order given.
    pub fn attr(cx: &Context, name: &'static str, fields: impl IntoIterator<Item = (&'static str, Field)>) -> Attr {
        cx.custom_attr(Self { name, fields: fields.into_iter().collect() })
    }

    /// Reads `<field = value, ...>`, in any order. The first `required` of `known` must be there.
    pub fn parse(p: &mut Parser<'_>, name: &'static str, known: &[&'static str], required: usize) -> Result<Attr> {
        let mut values = vec![None; known.len()];
        let start = p.offset();
        if p.peek() == b'<' {
            p.list("<", ">", |p| {
                let position =
                    known.iter().zip(&values).position(|(&key, value)| key == p.peek_word() && value.is_none());
                let position = position.ok_or_else(|| p.expected(&format!("one each of {}", known.join(", "))))?;
                p.word().and_then(|_| p.expect("="))?;
                values[position] = Some(match p.peek() {
                    _ if p.sees_number() => Field::Int(p.integer()?),
                    b'"' | b'[' | b'{' | b'#' => Field::Attr(p.attr()?),
                    _ => Field::Word(p.cx.name(p.word()?)),
                });
                Ok(())
            })?;
        }
        if let Some(missing) = values[..required].iter().position(Option::is_none) {
            return Err(p.error_at(start, format!("`{name}` needs `{}`", known[missing])));
        }
        Ok(Self::attr(p.cx, name, known.iter().zip(values).filter_map(|(&key, value)| Some((key, value?)))))
    }

    /// A field, if it is there.
    pub fn get(&self, key: &str) -> Option<Field> {
        self.fields.iter().find(|field| field.0 == key).map(|field| field.1)
    }

    /// A field that is an integer.
    pub fn int(&self, key: &str) -> Option<i64> {
        if let Field::Int(number) = self.get(key)? { Some(number) } else { None }
    }

    /// A field that is a keyword or a string.
    pub fn text<'a>(&self, cx: &'a Context, key: &str) -> Option<&'a str> {
        match self.get(key)? {
            Field::Int(_) => None,
            Field::Word(word) => Some(&cx[word]),
            Field::Attr(attr) => cx.as_str(attr),
        }
    }
}

impl Custom for Record {
    fn name(&self) -> &'static str {
        self.name
    }

    fn print(&self, cx: &Context, out: &mut String) {
        if self.fields.is_empty() {
            return;
        }
        out.push('<');
        write_list(out, &self.fields, |out, (key, value)| {
            out.push_str(key);
            out.push_str(" = ");
            match *value {
                Field::Int(number) => out.push_str(itoa::Buffer::new().format(number)),
                Field::Word(word) => out.push_str(&cx[word]),
                Field::Attr(attr) => out.push_str(cx.attr_text(attr)),
            }
        });
        out.push('>');
    }
}
