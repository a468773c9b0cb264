//! Floating-point formats, and exact conversion between their bits and numbers.

use rustc_apfloat::ieee::{self, IeeeFloat, Semantics};
use rustc_apfloat::{Float, FloatConvert};

macro_rules! formats {
    ($($variant:ident $name:literal $bits:literal;)*) => {
        /// A floating-point format of MLIR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatFormat {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl FloatFormat {
            /// The name of the type.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The bits that a value takes in memory.
            pub fn storage_bits(self) -> u32 {
                match self { $(Self::$variant => $bits,)* }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

formats! {
    F16 "f16" 16; BF16 "bf16" 16; TF32 "tf32" 32; F32 "f32" 32; F64 "f64" 64; F80 "f80" 80; F128 "f128" 128;
    F8E5M2 "f8E5M2" 8; F8E4M3FN "f8E4M3FN" 8; F8E4M3 "f8E4M3" 8; F8E3M4 "f8E3M4" 8;
    F8E5M2Fnuz "f8E5M2FNUZ" 8; F8E4M3Fnuz "f8E4M3FNUZ" 8; F8E4M3B11Fnuz "f8E4M3B11FNUZ" 8; F8E8M0Fnu "f8E8M0FNU" 8;
    F6E2M3FN "f6E2M3FN" 6; F6E3M2FN "f6E3M2FN" 6; F4E2M1FN "f4E2M1FN" 4;
}

struct Ieee<const BITS: usize, const EXPONENT: usize>;

impl<const BITS: usize, const EXPONENT: usize> Semantics for Ieee<BITS, EXPONENT> {
    const BITS: usize = BITS;
    const EXP_BITS: usize = EXPONENT;
}

/// Evaluates `$body` with `$F` as the format's software float, or to `None` for a format that has none.
macro_rules! with_float {
    ($format:expr, $F:ident => $body:expr) => {
        with_float!(@arms $format, $F, $body, F16 ieee::Half, BF16 ieee::BFloat, TF32 IeeeFloat<Ieee<19, 8>>,
            F32 ieee::Single, F64 ieee::Double, F80 ieee::X87DoubleExtended, F128 ieee::Quad, F8E5M2 ieee::Float8E5M2,
            F8E4M3FN ieee::Float8E4M3FN, F8E4M3 IeeeFloat<Ieee<8, 4>>, F8E3M4 IeeeFloat<Ieee<8, 3>>)
    };
    (@arms $format:expr, $F:ident, $body:expr, $($variant:ident $float:ty),*) => {
        match $format {
            $(FloatFormat::$variant => { type $F = $float; $body })*
            _ => None,
        }
    };
}

/// A format of at most 8 bits with no infinity, which `rustc_apfloat` lacks.
#[derive(Clone, Copy)]
struct Tiny {
    /// The bits below the sign.
    magnitude_bits: u32,
    fraction_bits: u32,
    bias: i32,
    nan: Option<u128>,
}

impl Tiny {
    fn of(format: FloatFormat) -> Option<Self> {
        let (magnitude_bits, fraction_bits, bias, nan) = match format {
            FloatFormat::F8E5M2Fnuz => (7, 2, 16, Some(0x80)),
            FloatFormat::F8E4M3Fnuz => (7, 3, 8, Some(0x80)),
            FloatFormat::F8E4M3B11Fnuz => (7, 3, 11, Some(0x80)),
            FloatFormat::F8E8M0Fnu => (8, 0, 127, Some(0xFF)),
            FloatFormat::F6E2M3FN => (5, 3, 1, None),
            FloatFormat::F6E3M2FN => (5, 2, 3, None),
            FloatFormat::F4E2M1FN => (3, 1, 1, None),
            _ => return None,
        };
        Some(Self { magnitude_bits, fraction_bits, bias, nan })
    }

    /// A format with no fraction has no sign and no zero either.
    fn is_power_of_two(self) -> bool {
        self.fraction_bits == 0
    }

    fn magnitude(self, code: u128) -> f64 {
        let one = 1 << self.fraction_bits;
        let (exponent, significand) = match code / one {
            0 if !self.is_power_of_two() => (1, code),
            exponent => (exponent as i32, one + code % one),
        };
        significand as f64 * 2f64.powi(exponent - self.bias - self.fraction_bits as i32)
    }

    fn decode(self, bits: u128) -> f64 {
        let sign = 1 << self.magnitude_bits;
        let magnitude = if Some(bits) == self.nan { f64::NAN } else { self.magnitude(bits % sign) };
        if bits & sign == 0 { magnitude } else { -magnitude }
    }

    /// The code of NaN follows the greatest number, so what is too large becomes NaN, or else the greatest number.
    fn encode(self, number: f64) -> Option<u128> {
        let sign = 1 << self.magnitude_bits;
        if number.is_nan() || number < 0.0 && self.is_power_of_two() {
            return self.nan;
        }
        let rounds_to = |&code: &u128| {
            let midpoint = self.magnitude(code).midpoint(self.magnitude(code + 1));
            number.abs() < midpoint || number.abs() == midpoint && code % 2 == 0 && !self.is_power_of_two()
        };
        let last = self.nan.unwrap_or(sign - 1);
        let code = (0..last).find(rounds_to).unwrap_or(last);
        let has_sign = number.is_sign_negative() && !self.is_power_of_two() && (code > 0 || self.nan.is_none());
        Some(if has_sign { code | sign } else { code })
    }
}

impl FloatFormat {
    /// The bits of a decimal literal, or `None` if it is none. As in MLIR, it is first rounded to an `f64`.
    pub fn parse(self, decimal: &str) -> Option<u128> {
        let number: f64 = decimal.parse().ok()?;
        match self {
            Self::F32 => Some((number as f32).to_bits().into()),
            Self::F64 => Some(number.to_bits().into()),
            _ => self.encode(number),
        }
    }

    /// The bits nearest to `number`. Those of `tf32` are its own 19, not an `f32`'s.
    /// `None` for a NaN in a format that has none.
    pub fn encode(self, number: f64) -> Option<u128> {
        if let Some(tiny) = Tiny::of(self) {
            return tiny.encode(number);
        }
        let wide = ieee::Double::from_bits(number.to_bits().into());
        with_float!(self, F => Some(FloatConvert::<F>::convert(wide, &mut false).value.to_bits()))
    }

    /// The number that `bits` stand for, rounded if the format is wider than `f64`.
    pub fn decode(self, bits: u128) -> Option<f64> {
        if let Some(tiny) = Tiny::of(self) {
            return Some(tiny.decode(bits));
        }
        let wide: Option<ieee::Double> = with_float!(self, F => Some(F::from_bits(bits).convert(&mut false).value));
        wide.map(|wide| f64::from_bits(wide.to_bits() as u64))
    }
}
