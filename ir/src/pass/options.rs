//! The options of a pass.

use std::str::FromStr;

use super::PassError;

/// A pass's options, written `name=value other-name` as `mlir-opt` takes them.
///
/// A value that holds spaces goes in quotes or braces.
pub struct Options<'a> {
    unread: Vec<(&'a str, &'a str)>,
    asked: Vec<&'static str>,
}

impl<'a> Options<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let words = split(unwrap(text), char::is_whitespace);
        Self { unread: words.map(|word| word.split_once('=').unwrap_or((word, "true"))).collect(), asked: Vec::new() }
    }

    /// Fails if an option was given that the pass did not ask for.
    pub(super) fn finish(self, pass: &str) -> Result<(), PassError> {
        let Some((unknown, _)) = self.unread.first() else { return Ok(()) };
        let known = if self.asked.is_empty() { String::new() } else { format!(", only {}", self.asked.join(", ")) };
        Err(PassError(format!("`{pass}` has no option `{unknown}`{known}")))
    }

    fn values(&mut self, name: &'static str) -> impl Iterator<Item = &'a str> {
        self.asked.push(name);
        self.unread.extract_if(.., move |option| option.0 == name).map(|(_, value)| unwrap(value))
    }

    /// The value of an option, if it was given.
    pub fn take<T: FromStr>(&mut self, name: &'static str) -> Result<Option<T>, PassError> {
        self.values(name).last().map(|value| parse(name, value)).transpose()
    }

    /// The items of a list, which has commas between them or is given several times.
    pub fn list<T: FromStr>(&mut self, name: &'static str) -> Result<Vec<T>, PassError> {
        self.values(name).flat_map(|value| split(value, |c| c == ',')).map(|item| parse(name, unwrap(item))).collect()
    }

    /// Whether a switch is on.
    pub fn flag(&mut self, name: &'static str, default: bool) -> Result<bool, PassError> {
        match self.values(name).last() {
            None => Ok(default),
            Some("true" | "True" | "TRUE" | "1" | "") => Ok(true),
            Some("false" | "False" | "FALSE" | "0") => Ok(false),
            Some(other) => Err(PassError(format!("`{name}` is true or false, not `{other}`"))),
        }
    }
}

fn parse<T: FromStr>(name: &str, value: &str) -> Result<T, PassError> {
    value.parse().map_err(|_| PassError(format!("`{value}` is not a valid value of `{name}`")))
}

/// A test that is given each character in turn, and tells whether every quote and bracket is closed after it.
pub(super) fn is_balanced() -> impl FnMut(char) -> bool {
    let mut depth = 0_i64;
    let mut quote = None;
    move |c| {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (None, '{' | '(') => depth += 1,
            (None, '}' | ')') => depth -= 1,
            _ => quote = quote.filter(|&open| open != c),
        }
        depth == 0 && quote.is_none()
    }
}

/// The pieces between the separators that stand outside quotes and brackets.
fn split(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_outside = is_balanced();
    text.split(move |c| is_outside(c) && is_separator(c)).filter(|piece| !piece.is_empty())
}

/// The text within the quotes or braces that enclose all of it.
fn unwrap(text: &str) -> &str {
    let text = text.trim();
    let is_one_group = text.find(is_balanced()).is_some_and(|end| end + 1 == text.len());
    let within = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('{', '}'), ('"', '"'), ('\'', '\'')].into_iter().find_map(within).filter(|_| is_one_group).unwrap_or(text)
}
