//! Looking into an attribute that the dialect keeps as text, such as `#llvm.tbaa_root<id = "c">`.

/// The text of an attribute, or of a part of one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fields<'a>(pub &'a str);

/// The parts of `text` between the separators that no bracket or quote encloses.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let mut is_quoted = false;
    let mut is_escaped = false;
    let separates = move |letter| {
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '<' | '[' | '{' | '(' => depth += 1,
            '>' | ']' | '}' | ')' => depth = depth.saturating_sub(1),
            _ => return depth == 0 && letter == separator,
        }
        false
    };
    text.split(separates).map(str::trim).filter(|part| !part.is_empty())
}

impl<'a> Fields<'a> {
    /// What the outermost brackets hold, cut at its commas.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let inner = self.0.find(['<', '[', '{']).and_then(|open| self.0.get(open + 1..self.0.rfind(['>', ']', '}'])?));
        split(inner.unwrap_or_default(), ',').map(Self)
    }

    /// Each `key = value`. An item with no key goes on with the list of the key before it.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.items().scan("", |key, item| {
            let mut sides = split(item.0, '=');
            let first = sides.next()?;
            let second = sides.next();
            *key = second.map_or(*key, |_| first);
            Some((*key, Self(second.unwrap_or(first))))
        })
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.entries().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// The parts between colons: a value and its type.
    pub fn colon_parts(self) -> impl Iterator<Item = Self> {
        split(self.0, ':').map(Self)
    }

    /// An integer, with or without its type. `true` is 1.
    pub fn number(self) -> Option<i64> {
        match self.colon_parts().next()?.0 {
            "true" => Some(1),
            "false" => Some(0),
            digits => digits.parse().ok(),
        }
    }

    /// A string in quotes, as LLVM escapes it.
    pub fn string(self) -> Option<String> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        let unescape = |part: &str| part.replace("\\\"", "\\22").replace("\\n", "\\0A").replace("\\t", "\\09");
        Some(format!("\"{}\"", inner.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\5C")))
    }

    /// The name of a symbol, after its `@`.
    pub fn symbol(self) -> Option<&'a str> {
        Some(self.0.strip_prefix('@')?.trim_matches('"'))
    }
}
