//! Floats of every format, computed as `f64` and rounded once.
//!
//! An `f64` has more than twice the digits of any narrower format, so a sum, product, quotient or square root that is
//! rounded to it first still rounds to the nearest number of that format.

use laneflow_ir::FloatFormat;

const FRACTION: u32 = 52;
const BIAS: i64 = 1023;

/// How a format's bits stand for numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Float(FloatFormat);

impl Float {
    pub fn new(format: FloatFormat) -> Self {
        Self(format)
    }

    pub fn is_double(self) -> bool {
        self.0 == FloatFormat::F64
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.0.storage_bits() - 1)
    }

    /// The difference between the bits of neighbouring numbers.
    pub fn unit(self) -> u64 {
        if self.0 == FloatFormat::TF32 { 1 << 13 } else { 1 }
    }

    /// `None` for the formats of eight bits or fewer.
    pub fn least_normal(self) -> Option<f64> {
        // Two is one step of the exponent from one, and the least normal number is one step from zero.
        (self.0.storage_bits() > 8).then(|| self.decode(self.encode(2.0) - self.encode(1.0)))
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        if self.is_double() { f64::from_bits(bits) } else { self.decode_narrow(bits).into() }
    }

    /// For any format but `f64`, all of whose numbers an `f32` holds.
    #[inline]
    pub fn decode_narrow(self, bits: u64) -> f32 {
        let bits = bits as u32;
        match self.0 {
            FloatFormat::F32 | FloatFormat::TF32 => f32::from_bits(bits),
            FloatFormat::BF16 => f32::from_bits(bits << 16),
            FloatFormat::F16 => {
                let magnitude = match bits & 0x7FFF {
                    subnormal @ ..0x400 => (subnormal as f32 / 16_777_216.0).to_bits(),
                    special @ 0x7C00.. => special << 13 | 0x7F80_0000,
                    normal => (normal << 13) + ((127 - 15) << 23),
                };
                f32::from_bits(magnitude | (bits & 0x8000) << 16)
            }
            format => format.decode(bits.into()).unwrap_or(f64::NAN) as f32,
        }
    }

    /// The nearest number, ties to even.
    #[inline]
    pub fn encode(self, number: f64) -> u64 {
        match self.0 {
            FloatFormat::F64 => number.to_bits(),
            FloatFormat::F32 => (number as f32).to_bits().into(),
            FloatFormat::TF32 => round::<8, 10>(number) << 13,
            FloatFormat::BF16 => round::<8, 7>(number),
            FloatFormat::F16 => round::<5, 10>(number),
            format => format.encode(number).unwrap_or(0) as u64,
        }
    }

    /// The number nearest to an integer.
    pub fn encode_int(self, int: i128) -> u64 {
        let near = int as f64;
        self.encode(if self.is_double() { near } else { to_odd(near, (int - near as i128) as f64) })
    }

    /// `a * b + c`, rounded once.
    pub fn fused(self, a: f64, b: f64, c: f64) -> u64 {
        if self.is_double() {
            return a.mul_add(b, c).to_bits();
        }
        let product = a * b;
        let sum = product + c;
        let added = sum - product;
        self.encode(to_odd(sum, (product - (sum - added)) + (c - added)))
    }
}

/// Moves an inexact result to its odd neighbour, which is never a tie of a narrower format.
fn to_odd(near: f64, error: f64) -> f64 {
    match near.to_bits() & 1 {
        0 if near.is_finite() && error > 0.0 => near.next_up(),
        0 if near.is_finite() && error < 0.0 => near.next_down(),
        _ => near,
    }
}

/// Rounds to the IEEE format with these bits of exponent and fraction.
#[inline]
fn round<const EXPONENT: u32, const KEPT: u32>(number: f64) -> u64 {
    let bits = number.to_bits();
    let infinity = ((1 << EXPONENT) - 1) << KEPT;
    let sign = bits >> 63 << (EXPONENT + KEPT);
    if number.is_nan() {
        return sign | infinity | 1 << (KEPT - 1);
    }
    let exponent = (bits << 1 >> (FRACTION + 1)) as i64 - BIAS + (1 << (EXPONENT - 1)) - 1;
    let significand = bits & ((1 << FRACTION) - 1) | 1 << FRACTION;
    let dropped = (i64::from(FRACTION - KEPT) + (1 - exponent).max(0)).min(63);
    let rounded = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    // The leading one adds to the exponent, and so does a carry out of the fraction.
    sign | ((((exponent - 1).max(0) as u64) << KEPT) + rounded).min(infinity)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every number of each format, each tie between two, and the neighbours of each tie.
    #[test]
    fn rounds_as_the_software_floats_do() {
        for (format, count, step) in
            [(FloatFormat::F16, 1 << 16, 1), (FloatFormat::BF16, 1 << 16, 1), (FloatFormat::TF32, 1 << 19, 7)]
        {
            let float = Float::new(format);
            for code in (0..count - 1).step_by(step) {
                let [number, next] = [code, code + 1].map(|code| format.decode(code).unwrap());
                let decoded = float.decode(code as u64 * float.unit());
                assert!(decoded.to_bits() == number.to_bits() || decoded.is_nan() && number.is_nan());
                let tie = number.midpoint(next);
                for number in
                    [number, tie, tie.next_up(), tie.next_down(), number * 3.0].into_iter().filter(|x| !x.is_nan())
                {
                    assert_eq!(float.encode(number), format.encode(number).unwrap() as u64 * float.unit(), "{number}");
                }
            }
        }
    }

    #[test]
    fn knows_the_least_normal_numbers() {
        let least = |format| Float::new(format).least_normal();
        assert_eq!([FloatFormat::F64, FloatFormat::F16].map(least), [f64::MIN_POSITIVE, 2f64.powi(-14)].map(Some));
        assert_eq!([FloatFormat::F32, FloatFormat::TF32, FloatFormat::BF16].map(least), [Some(2f64.powi(-126)); 3]);
    }

    #[test]
    fn never_rounds_twice() {
        let [half, single] = [FloatFormat::F16, FloatFormat::F32].map(Float::new);
        assert_eq!(half.encode(1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 0x3C01);
        assert_eq!(single.decode(single.encode_int((1 << 60) + (1 << 36) + 1)), ((1u64 << 60) + (1 << 37)) as f64);
        let factor = 1.0 + 2f32.powi(-12);
        let tiny = 2f32.powi(-100);
        let fused = single.fused(factor.into(), factor.into(), tiny.into());
        assert_eq!(fused, u64::from(factor.mul_add(factor, tiny).to_bits()));
    }
}
