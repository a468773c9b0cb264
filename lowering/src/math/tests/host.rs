//! A machine that computes at once, on the host's floats.

use crate::math::machine::{Format, Handle, Machine, Primitive, Step};

pub struct Host(pub Format);

/// Defines what a primitive does to the bits of its operands, for one format.
macro_rules! evaluator {
    ($name:ident, $float:ty, $word:ty, $signed:ty) => {
        fn $name(primitive: Primitive, operands: &[Handle]) -> $word {
            let [i, j, k] = [0, 1, 2].map(|index| operands.get(index).map_or(0, |operand| operand.0 as $word));
            let [x, y, z] = [i, j, k].map(<$float>::from_bits);
            match primitive {
                Primitive::Add => (x + y).to_bits(),
                Primitive::Sub => (x - y).to_bits(),
                Primitive::Mul => (x * y).to_bits(),
                Primitive::Div => (x / y).to_bits(),
                Primitive::Fma => x.mul_add(y, z).to_bits(),
                Primitive::Neg => (-x).to_bits(),
                Primitive::Abs => x.abs().to_bits(),
                Primitive::Sqrt => x.sqrt().to_bits(),
                Primitive::RoundEven => x.round_ties_even().to_bits(),
                Primitive::CopySign => x.copysign(y).to_bits(),
                Primitive::Less => (x < y).into(),
                Primitive::LessOrEqual => (x <= y).into(),
                Primitive::Equal => (x == y).into(),
                Primitive::Select => [k, j][i as usize],
                Primitive::ToBits | Primitive::FromBits => i,
                Primitive::FromSigned => (i as $signed as $float).to_bits(),
                Primitive::IntAdd => i.wrapping_add(j),
                Primitive::IntSub => i.wrapping_sub(j),
                Primitive::IntMul => i.wrapping_mul(j),
                Primitive::MulHigh => ((u128::from(i) * u128::from(j)) >> <$word>::BITS) as $word,
                Primitive::And => i & j,
                Primitive::Or => i | j,
                Primitive::ShiftLeft => i.strict_shl(j as u32),
                Primitive::ShiftRight => i.strict_shr(j as u32),
                Primitive::ShiftRightSigned => (i as $signed).strict_shr(j as u32) as $word,
                Primitive::IntEqual => (i == j).into(),
                Primitive::IntDiffers => (i != j).into(),
                Primitive::Below => (i < j).into(),
            }
        }
    };
}

evaluator!(single, f32, u32, i32);
evaluator!(double, f64, u64, i64);

impl Machine for Host {
    fn format(&self) -> Format {
        self.0
    }

    fn float(&self, bits: u64) -> Handle {
        Handle(bits)
    }

    fn int(&self, value: i64) -> Handle {
        Handle(value as u64)
    }

    fn apply(&self, primitive: Primitive, operands: &[Handle]) -> Handle {
        match self.0 {
            Format::Single => Handle(single(primitive, operands).into()),
            Format::Double => Handle(double(primitive, operands)),
        }
    }

    fn branch(&self, condition: Handle, rare: &dyn Fn() -> Vec<Handle>, usual: &[Handle]) -> Vec<Handle> {
        if condition.0 == 1 { rare() } else { usual.to_vec() }
    }

    fn repeat(&self, start: &[Handle], goes_on: &dyn Fn(&[Handle]) -> Handle, step: Step<'_>) -> Vec<Handle> {
        let mut state = start.to_vec();
        while goes_on(&state).0 == 1 {
            state = step(&state);
        }
        state
    }
}
