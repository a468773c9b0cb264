//! The arithmetic that the functions are written in. One machine builds IR from it; the tests' machine computes it.

/// The format that a function computes in. Its integers have the same width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Single,
    Double,
}

impl Format {
    pub fn pick<T>(self, single: T, double: T) -> T {
        if self == Self::Single { single } else { double }
    }

    pub fn width(self) -> i64 {
        self.pick(32, 64)
    }

    /// How many bits of the significand are stored.
    pub fn fraction_bits(self) -> i64 {
        self.pick(23, 52)
    }

    pub fn max_exponent(self) -> i64 {
        self.pick(127, 1023)
    }

    /// The bits of the nearest float.
    pub fn encode(self, number: f64) -> u64 {
        self.pick((number as f32).to_bits().into(), number.to_bits())
    }
}

/// Constants for each format, as bits.
pub struct Table {
    pub single: &'static [u32],
    pub double: &'static [u64],
}

impl Table {
    pub fn entries(&self, format: Format) -> Vec<u64> {
        format.pick(self.single.iter().map(|&bits| bits.into()).collect(), self.double.to_vec())
    }
}

/// A float, an integer or a truth value, in whatever way its machine names it.
#[derive(Clone, Copy)]
pub struct Handle(pub u64);

/// An operation that every chip does exactly, or rounded to nearest.
#[derive(Clone, Copy)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Neg,
    Abs,
    Sqrt,
    RoundEven,
    CopySign,
    Less,
    LessOrEqual,
    Equal,
    Select,
    ToBits,
    FromBits,
    FromSigned,
    IntAdd,
    IntSub,
    IntMul,
    /// The upper word of an unsigned product.
    MulHigh,
    And,
    Or,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    IntEqual,
    IntDiffers,
    /// Unsigned less-than.
    Below,
}

/// The body of a loop: the next state, from the present one.
pub type Step<'a> = &'a dyn Fn(&[Handle]) -> Vec<Handle>;

/// Something that does arithmetic on scalars.
pub trait Machine {
    fn format(&self) -> Format;

    fn float(&self, bits: u64) -> Handle;

    fn int(&self, value: i64) -> Handle;

    fn apply(&self, primitive: Primitive, operands: &[Handle]) -> Handle;

    /// What `rare` gives if `condition` holds, and otherwise `usual`, without running `rare`.
    fn branch(&self, condition: Handle, rare: &dyn Fn() -> Vec<Handle>, usual: &[Handle]) -> Vec<Handle>;

    /// Steps the state for as long as `goes_on` holds of it.
    fn repeat(&self, start: &[Handle], goes_on: &dyn Fn(&[Handle]) -> Handle, step: Step<'_>) -> Vec<Handle>;
}
