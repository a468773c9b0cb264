//! Which bits of a value differ between lanes.

use crate::Lattice;
use crate::int::{Binary, IntOp, IntRange, Predicate};

/// What the lanes of a subgroup have in common in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    /// The bits that may differ. For anything but a tracked integer, all or none.
    varying: u64,
    /// How many low bits are zero in every lane.
    zeros: u32,
}

impl Spread {
    /// The same in all lanes.
    pub const UNIFORM: Self = Self { varying: 0, zeros: 0 };
    /// Nothing in common.
    pub const DIVERGENT: Self = Self { varying: u64::MAX, zeros: 0 };

    /// Whether all lanes agree.
    pub fn is_uniform(self) -> bool {
        self.varying == 0
    }

    pub(super) fn lane_index(lanes: u32) -> Self {
        if lanes.is_power_of_two() { Self { varying: u64::from(lanes) - 1, zeros: 0 } } else { Self::DIVERGENT }
    }

    pub(super) fn multiple_of(lanes: u32) -> Self {
        Self { varying: 0, zeros: lanes.trailing_zeros() }
    }

    /// Takes in the bits that are known in every lane.
    pub(super) fn within(self, range: &IntRange) -> Self {
        let unknown = !(range.known_ones() | range.known_zeros()) & (u64::MAX >> (64 - range.width()));
        Self { varying: self.varying & unknown, zeros: self.zeros.max(range.known_zeros().trailing_ones()) }
    }

    /// The lanes all lie in one aligned block of two to this power.
    fn block_bits(self) -> u32 {
        64 - self.varying.leading_zeros()
    }

    /// Whether this is uniform, and falls on the edge of the blocks in which `other` varies.
    fn is_aligned_for(self, other: Self) -> bool {
        self.is_uniform() && self.zeros >= other.block_bits()
    }
}

impl Lattice for Spread {
    fn bottom() -> Self {
        Self { varying: 0, zeros: 64 }
    }

    fn join(&mut self, other: &Self) -> bool {
        let joined = Self { varying: self.varying | other.varying, zeros: self.zeros.min(other.zeros) };
        std::mem::replace(self, joined) != joined
    }
}

/// What is known of an operand.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Operand {
    /// How it differs between lanes.
    pub spread: Spread,
    /// Its range in every lane, if it is a tracked integer.
    pub range: Option<IntRange>,
}

impl Operand {
    /// A number that all lanes have.
    pub fn constant(pattern: u64, width: u32) -> Self {
        let range = IntRange::constant(pattern, width);
        Self { spread: Spread::UNIFORM.within(&range), range: Some(range) }
    }

    /// The result of an integer op.
    pub fn binary(&self, op: Binary, other: &Self) -> Self {
        let range = self.range.zip(other.range).map(|(a, b)| a.binary(op, &b));
        let spread = binary(op, self, other).unwrap_or_else(|| coarse(&[*self, *other]));
        Self { spread: range.map_or(spread, |range| spread.within(&range)), range }
    }

    fn as_constant(&self) -> Option<u64> {
        self.range?.as_constant()
    }

    fn is_natural(&self) -> bool {
        self.range.is_some_and(|range| range.signed_min() >= 0)
    }

    /// The differing bits once the sign has been copied upwards.
    fn sign_extended(&self) -> Option<i64> {
        let spare = 64 - self.range?.width();
        Some((self.spread.varying << spare) as i64 >> spare)
    }
}

/// Any operand's divergence reaches every bit.
pub(super) fn coarse(operands: &[Operand]) -> Spread {
    if operands.iter().all(|operand| operand.spread.is_uniform()) { Spread::UNIFORM } else { Spread::DIVERGENT }
}

/// The spread of an integer op's result, where it is finer than [`coarse`].
pub(super) fn transfer(op: IntOp, operands: &[Operand]) -> Option<Spread> {
    match (op, operands) {
        (IntOp::Binary(op), [a, b]) => binary(op, a, b),
        (IntOp::Compare(predicate), [a, b]) => compares_alike(predicate, a, b).then_some(Spread::UNIFORM),
        (IntOp::ResizeUnsigned, [a]) => a.range.map(|_| a.spread),
        (IntOp::ResizeSigned, [a]) => Some(Spread { varying: a.sign_extended()? as u64, ..a.spread }),
        (IntOp::Select, [condition, a, b]) if condition.spread.is_uniform() => {
            let mut either = a.spread;
            either.join(&b.spread);
            Some(either)
        }
        _ => None,
    }
}

fn binary(op: Binary, left: &Operand, right: &Operand) -> Option<Spread> {
    let a = left.spread;
    let b = right.spread;
    let width = left.range?.width();
    let either = Spread { varying: a.varying | b.varying, zeros: a.zeros.min(b.zeros) };
    let shift = right.as_constant().filter(|&shift| shift < width.into()).map(|shift| shift as u32);
    let raised = |by: u32, of: Spread| Spread { varying: of.varying << by, zeros: (of.zeros + by).min(64) };
    let exponent = |of: &Operand| of.as_constant().filter(|number| number.is_power_of_two()).map(u64::trailing_zeros);
    let lowered = |varying| Spread { varying, zeros: 0 };
    let natural = left.is_natural() && right.is_natural();
    let (divides, reduces) = match op {
        Binary::DivS | Binary::FloorDivS => (natural || (op == Binary::FloorDivS && right.is_natural()), false),
        _ => (op == Binary::DivU, op == Binary::RemU || (op == Binary::RemS && natural)),
    };
    match op {
        Binary::And | Binary::Or | Binary::Xor => Some(either),
        Binary::Add(_) if a.is_aligned_for(b) => Some(either),
        Binary::Add(_) | Binary::Sub(_) => b.is_aligned_for(a).then_some(either),
        Binary::Mul(_) if either.is_uniform() => Some(Spread { varying: 0, zeros: (a.zeros + b.zeros).min(64) }),
        Binary::Mul(_) => exponent(right).map(|by| raised(by, a)).or_else(|| Some(raised(exponent(left)?, b))),
        Binary::Shl(_) => Some(raised(shift?, a)),
        Binary::ShrU => Some(lowered(a.varying >> shift?)),
        Binary::ShrS => Some(lowered((left.sign_extended()? >> shift?) as u64)),
        _ if divides && b.is_aligned_for(a) => Some(Spread::UNIFORM),
        _ if divides => Some(lowered((left.sign_extended().filter(|&bits| bits >= 0)? >> exponent(right)?) as u64)),
        _ if reduces && (b.is_aligned_for(a) || exponent(right).is_some()) => Some(either),
        _ => None,
    }
}

/// Whether the boundary that a comparison draws passes between the blocks in which lanes differ.
fn compares_alike(predicate: Predicate, a: &Operand, b: &Operand) -> bool {
    use Predicate::*;
    let starts_block = |bound: &Operand, value: &Operand| bound.spread.is_aligned_for(value.spread);
    let ends_block = |bound: &Operand, value: &Operand| {
        let ones = bound.range.map_or(0, |range| range.known_ones().trailing_ones());
        bound.spread.is_uniform() && ones >= value.spread.block_bits()
    };
    let signs_agree = [a, b].iter().all(|operand| operand.sign_extended().is_some_and(|bits| bits >= 0));
    signs_agree
        && match predicate {
            Slt | Ult | Sge | Uge => starts_block(b, a) || ends_block(a, b),
            Sle | Ule | Sgt | Ugt => ends_block(b, a) || starts_block(a, b),
            Eq | Ne => false,
        }
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn spreads_are_a_lattice() {
        let spreads = [0, 1, 15, 48, u64::MAX].map(|varying| [0, 4, 64].map(|zeros| Spread { varying, zeros }));
        assert_eq!(crate::check_laws(spreads.as_flattened()), Ok(()));
    }
}
