//! Edits of MLIR text that often leave it valid. Few edits of its bytes get past the parser.

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 4 5 7 8 16 17 24 32 33 63 64 65 128 129 256 1024 65536 2147483647 2147483648 4294967296 \
    1000000000000 4611686018427387904 9223372036854775807";
const ELEMENTS: &str = "i0 i1 i2 i4 i8 i16 i17 i32 i64 i65 i128 i129 i65536 si32 ui8 index f16 bf16 tf32 f32 f64 f80 f128 \
    f8E4M3FN f8E5M2 f4E2M1FN";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Element,
    Value,
    Block,
    Symbol,
    Word,
    Other,
}

/// Edits the first `size` bytes, and gives their new count. `None` leaves the edit to libFuzzer.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    let text = str::from_utf8(&data[..size]).ok()?;
    let mut rng = Rng::with_seed(seed.into());
    let edited = match rng.u8(..8) {
        0 => return None,
        1 => edit_lines(text, &mut rng)?,
        _ => edit_tokens(text, &mut rng)?,
    };
    data[..most].get_mut(..edited.len())?.copy_from_slice(edited.as_bytes());
    Some(edited.len())
}

fn edit_lines(text: &str, rng: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let [from, to] = [rng.choice(0..lines.len())?, rng.choice(0..lines.len())?];
    match rng.u8(..3) {
        0 => drop(lines.remove(from)),
        1 => lines.swap(from, to),
        _ => lines.insert(to, lines[from]),
    }
    Some(lines.concat())
}

/// Replaces a token by another of its kind: once, throughout its line, or everywhere, which keeps types in agreement.
fn edit_tokens(text: &str, rng: &mut Rng) -> Option<String> {
    let mut tokens = tokens(text);
    let kind = rng.choice([Kind::Number, Kind::Element, Kind::Value, Kind::Block, Kind::Symbol, Kind::Word])?;
    let peers: Vec<_> = (0..tokens.len()).filter(|&at| tokens[at].0 == kind).collect();
    let (&at, &peer) = rng.choice(&peers).zip(rng.choice(&peers))?;
    let mut one_of = |words: &'static str| rng.choice(words.split(' ').collect::<Vec<_>>());
    let new = match kind {
        Kind::Number => one_of(NUMBERS)?,
        Kind::Element => one_of(ELEMENTS)?,
        _ => tokens[peer].1,
    };
    let new = match rng.u8(..12) {
        0 if kind == Kind::Number => "?".into(),
        1 if kind == Kind::Number => format!("-{new}"),
        _ => new.to_owned(),
    };
    let ends_line = |at: &usize| tokens[*at].1 == "\n";
    let reach = match rng.u8(..3) {
        0 if matches!(kind, Kind::Number | Kind::Element) => 0..tokens.len(),
        1 => (0..at).rfind(ends_line).unwrap_or(0)..(at..tokens.len()).find(ends_line).unwrap_or(tokens.len()),
        _ => at..at + 1,
    };
    let old = tokens[at];
    tokens[reach].iter_mut().filter(|token| **token == old).for_each(|token| token.1 = &new);
    Some(tokens.into_iter().map(|(_, token)| token).collect())
}

fn tokens(mut rest: &str) -> Vec<(Kind, &str)> {
    let mut tokens: Vec<(Kind, &str)> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let end = |is_part: fn(char) -> bool| rest[1..].find(|next| !is_part(next)).map_or(rest.len(), |at| at + 1);
        let name_end = || end(|next| next.is_ascii_alphanumeric() || "_.".contains(next));
        let in_shape = tokens.last().is_some_and(|&(kind, token)| kind == Kind::Number || token == "?");
        let (kind, length) = match first {
            'x' if in_shape => (Kind::Other, 1),
            '0'..='9' => (Kind::Number, end(|next| next.is_ascii_digit())),
            '%' => (Kind::Value, name_end()),
            '^' => (Kind::Block, name_end()),
            '@' => (Kind::Symbol, name_end()),
            'a'..='z' if ELEMENTS.split(' ').any(|element| element == &rest[..name_end()]) => {
                (Kind::Element, name_end())
            }
            'a'..='z' | 'A'..='Z' => (Kind::Word, name_end()),
            _ => (Kind::Other, first.len_utf8()),
        };
        tokens.push((kind, &rest[..length]));
        rest = &rest[length..];
    }
    tokens
}
