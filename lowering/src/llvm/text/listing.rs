//! LLVM IR text that knows which op each line came from.

use laneflow_ir::{Diagnostic, Loc};

/// What LLVM calls the text, in its messages and as the module's name.
pub(crate) const NAME: &str = "laneflow";

pub(crate) struct Listing {
    text: String,
    /// By line. The first line is empty, and stands for the whole.
    origins: Vec<Loc>,
}

impl Listing {
    pub fn new(whole: Loc) -> Self {
        Self { text: String::new(), origins: vec![whole] }
    }

    /// Starts a line, and returns the text to write it to.
    pub fn line(&mut self, origin: Loc) -> &mut String {
        self.origins.push(origin);
        self.text.push('\n');
        &mut self.text
    }

    /// The text, to go on with its last line.
    pub fn last_line(&mut self) -> &mut String {
        &mut self.text
    }

    pub fn line_count(&self) -> usize {
        self.origins.len()
    }

    pub fn append(&mut self, other: Self) {
        self.line(other.origins[0]).push_str(&other.text);
        self.origins.extend(&other.origins[1..]);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A complaint of LLVM's, at the op that it is most likely about.
    pub fn diagnose(&self, message: &str) -> Diagnostic {
        let first = message.lines().next().unwrap_or_default();
        let parse_error = first.strip_prefix(NAME).and_then(|rest| {
            let (place, complaint) = rest.split_once(" error: ")?;
            Some((place.split(':').nth(1)?.parse::<usize>().ok()?.checked_sub(1)?, complaint))
        });
        let (line, complaint) = parse_error.unwrap_or_else(|| (self.line_named_by(message).unwrap_or(0), first));
        let origin = self.origins.get(line).copied().unwrap_or_default();
        let error = Diagnostic::error(origin, format!("LLVM cannot compile this: {complaint}"));
        if complaint.contains("Cannot select") || complaint.contains("no libcall") {
            return error.help("the chip, at this PTX version, has no instruction for it");
        }
        error
    }

    /// The first call of an intrinsic that the message names, or else the kind of metadata or the function.
    fn line_named_by(&self, message: &str) -> Option<usize> {
        let line_with = |needle: &str| self.text.lines().position(|line| line.contains(needle));
        let words = || message.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c));
        // LLVM appends the types of an overloaded intrinsic to its name.
        let call_of = |name: &str| {
            let mut stems = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
            stems.find_map(|stem| line_with(&format!("@{stem}(")))
        };
        let after = |marker: &str| words().skip_while(|word| *word != marker).skip(1).find(|word| !word.is_empty());
        // An operation of the back end, such as `fexp`, is named after its intrinsic.
        let operation = |word: &str| line_with(&format!("@llvm.{}(", word.strip_prefix('f')?));
        let intrinsic = words().filter(|word| word.starts_with("llvm.")).find_map(call_of);
        let node = || line_with(&format!("!{}(", words().find(|word| word.starts_with("DI"))?));
        intrinsic.or_else(|| words().take(16).find_map(operation)).or_else(node).or_else(|| call_of(after("function")?))
    }
}
