//! Deciding comparisons, and learning from their outcome.

use super::bits::Bits;
use super::numbers::{mask, signed};
use super::reduce::Draft;
use super::{Binary, IntRange, Predicate};

impl IntRange {
    /// The outcome of comparing two ranges of the same width, if it is the same for all their members.
    pub fn compare(&self, predicate: Predicate, other: &Self) -> Option<bool> {
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        let a = self;
        let b = other;
        match predicate {
            Predicate::Eq => match (a.as_constant(), b.as_constant()) {
                (Some(a), Some(b)) => Some(a == b),
                (Some(a), None) => decide(false, !b.contains(a)),
                (None, Some(b)) => decide(false, !a.contains(b)),
                (None, None) => decide(false, a.intersection(b).is_none()),
            },
            Predicate::Slt => decide(a.smax < b.smin, a.smin >= b.smax),
            Predicate::Sgt => decide(a.smin > b.smax, a.smax <= b.smin),
            Predicate::Ult => decide(a.umax < b.umin, a.umin >= b.umax),
            Predicate::Ugt => decide(a.umin > b.umax, a.umax <= b.umin),
            _ => a.compare(predicate.negated(), b).map(|outcome| !outcome),
        }
    }

    /// What remains of two ranges of the same width where the predicate holds, or `None` if it never does.
    pub fn assuming(&self, predicate: Predicate, other: &Self) -> Option<(Self, Self)> {
        let a = self;
        let b = other;
        let strict = u8::from(matches!(predicate, Predicate::Slt | Predicate::Sgt | Predicate::Ult | Predicate::Ugt));
        let below_signed = |a: &Self, b: &Self| {
            let lesser = Draft::of(a).signed(i64::MIN, b.smax.checked_sub(strict.into())?).finish()?;
            Some((lesser, Draft::of(b).signed(a.smin.checked_add(strict.into())?, i64::MAX).finish()?))
        };
        let below_unsigned = |a: &Self, b: &Self| {
            let lesser = Draft::of(a).unsigned(0, b.umax.checked_sub(strict.into())?).finish()?;
            Some((lesser, Draft::of(b).unsigned(a.umin.checked_add(strict.into())?, u64::MAX).finish()?))
        };
        let unlike = |x: &Self, y: &Self| y.as_constant().map_or(Some(*x), |pattern| x.without(&[pattern]));
        match predicate {
            Predicate::Eq => a.intersection(b).map(|both| (both, both)),
            Predicate::Ne => unlike(a, b).zip(unlike(b, a)),
            Predicate::Slt | Predicate::Sle => below_signed(a, b),
            Predicate::Ult | Predicate::Ule => below_unsigned(a, b),
            Predicate::Sgt | Predicate::Sge => below_signed(b, a).map(|(b, a)| (a, b)),
            Predicate::Ugt | Predicate::Uge => below_unsigned(b, a).map(|(b, a)| (a, b)),
        }
    }

    /// The range less those of `patterns` that lie at its ends, or `None` if nothing is left.
    pub fn without(&self, patterns: &[u64]) -> Option<Self> {
        if let [pattern] = *patterns {
            return self.without_end(pattern);
        }
        let mut sorted: Vec<u64> = patterns.iter().map(|pattern| pattern & mask(self.width)).collect();
        sorted.sort_unstable();
        sorted.iter().chain(sorted.iter().rev()).try_fold(*self, |range, &pattern| range.without_end(pattern))
    }

    fn without_end(&self, pattern: u64) -> Option<Self> {
        let number = signed(pattern, self.width);
        let pattern = pattern & mask(self.width);
        let first = pattern == self.umin;
        let last = pattern == self.umax;
        let least = number == self.smin;
        let greatest = number == self.smax;
        if !(first || last || least || greatest) {
            return Some(*self);
        }
        if first && last {
            return None;
        }
        Draft::of(self)
            .unsigned(self.umin + u64::from(first), self.umax - u64::from(last))
            .signed(self.smin + i64::from(least), self.smax - i64::from(greatest))
            .finish()
    }

    /// What remains of an operand of a bitwise op, given the other operand and the result.
    pub(super) fn given_bitwise(&self, op: Binary, other: &Self, result: &Self) -> Option<Self> {
        let other = other.bits;
        let result = result.bits;
        let through_and = |other: Bits, result: Bits| {
            let zeros = other.ones & !result.possible();
            Bits::new(result.ones, !(result.ones | zeros))
        };
        let bits = match op {
            Binary::And => through_and(other, result),
            Binary::Or => through_and(other.not(), result.not()).not(),
            Binary::Xor => result.xor(other),
            _ => Bits::UNKNOWN,
        };
        Draft::of(self).bits(bits).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The 4-bit ranges of known bits that hold a pattern.
    fn around(pattern: u64) -> [IntRange; 16] {
        std::array::from_fn(|unknown| Draft::full(4).bits(Bits::new(pattern, unknown as u64)).or_full())
    }

    #[test]
    fn the_result_of_a_bitwise_op_keeps_every_operand_that_gives_it() {
        for op in [Binary::And, Binary::Or, Binary::Xor] {
            for (x, y) in (0..16).flat_map(|x| (0..16).map(move |y| (x, y))) {
                let others = around(y);
                let results = around(op.evaluate(x, y, 4).unwrap());
                for (own, other) in around(x).iter().flat_map(|own| others.iter().map(move |other| (own, other))) {
                    let keeps = |result| own.given_bitwise(op, other, result).is_some_and(|rest| rest.contains(x));
                    assert!(results.iter().all(keeps), "{op:?} of {x} in {own:?} and {y} in {other:?}");
                }
            }
        }
    }
}
