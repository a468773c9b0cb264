//! Indented MLIR text, with fresh names and a count of its ops.

use std::fmt::{self, Display, Write};

use fastrand::Rng;

/// A value's name.
#[derive(Clone, Copy)]
pub enum Value {
    Parameter(&'static str),
    Numbered(usize),
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(name) => write!(f, "%{name}"),
            Self::Numbered(number) => write!(f, "%v{number}"),
        }
    }
}

pub struct Writer {
    pub rng: Rng,
    pub ops: usize,
    text: String,
    depth: usize,
    names: usize,
}

impl Writer {
    pub fn new() -> Self {
        Self { rng: Rng::with_seed(1), ops: 0, text: String::new(), depth: 0, names: 0 }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A number that no name in this function has yet.
    pub fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    pub fn fresh(&mut self) -> Value {
        Value::Numbered(self.number())
    }

    /// Writes a line that is no op.
    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.text, "{:1$}{text}", "", 2 * self.depth);
    }

    pub fn op(&mut self, text: impl Display) {
        self.ops += 1;
        self.line(text);
    }

    /// Writes an op with one result.
    pub fn value(&mut self, text: impl Display) -> Value {
        let result = self.fresh();
        self.op(format_args!("{result} = {text}"));
        result
    }

    pub fn constant(&mut self, number: impl Display, ty: &str) -> Value {
        self.value(format_args!("arith.constant {number} : {ty}"))
    }

    /// Writes an op up to the start of its region.
    pub fn open(&mut self, header: impl Display) {
        self.op(format_args!("{header} {{"));
        self.depth += 1;
    }

    pub fn open_function(&mut self, header: impl Display) {
        self.names = 0;
        self.open(header);
    }

    /// Writes a block's label, or what stands between two regions.
    pub fn divide(&mut self, text: impl Display) {
        self.depth -= 1;
        self.line(text);
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.close_with("");
    }

    pub fn close_with(&mut self, trailer: impl Display) {
        self.depth -= 1;
        self.line(format_args!("}}{trailer}"));
    }
}
