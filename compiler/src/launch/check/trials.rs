//! The launches that a check tries after its first: those that a kernel must be right for, and that tests seldom make.

use crate::launch::arguments::Style;
use crate::launch::options::Argument;
use crate::sim::{Array, Element, Parameter, Passing, Position};

/// The widest access of either vendor is aligned to this many bytes.
const WIDEST_ACCESS: usize = 64;

/// One way to make and place the arguments.
#[derive(Clone)]
pub(super) struct Trial {
    /// What sets it apart from the first launch, in words that follow "with".
    pub description: String,
    pub style: Style,
    pub positions: Vec<Position>,
}

/// The first launch, which the others are variants of.
pub(super) struct Base<'a> {
    pub parameters: &'a [Parameter],
    pub given: &'a [Argument],
    pub arrays: &'a [Array],
    pub positions: &'a [Position],
    pub style: Style,
    /// Which arguments the source writes.
    pub written: &'a [bool],
    /// Whether arrays of different element types may overlap. Read as another type, a rounding error is no small one.
    pub mixes_types: bool,
    /// Whether any arguments may overlap.
    pub may_overlap: bool,
}

impl Base<'_> {
    /// Up to `most` trials. The kinds take turns, so that a few show some of each.
    pub fn trials(&self, most: usize) -> Vec<Trial> {
        let mut kinds: [Box<dyn Iterator<Item = Trial>>; 4] =
            [Box::new(self.skews()), Box::new(self.sizes()), Box::new(self.overlaps()), Box::new(self.strides())];
        let rounds = std::iter::repeat_with(|| kinds.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        rounds.take_while(|round| !round.is_empty()).flatten().take(most).collect()
    }

    fn trial(&self, description: String, change: impl FnOnce(&mut Trial)) -> Trial {
        let mut trial = Trial { description, style: self.style, positions: self.positions.to_vec() };
        change(&mut trial);
        trial
    }

    fn name(&self, number: usize) -> String {
        format!("`%{}`", self.parameters[number].name)
    }

    fn element_bytes(&self, number: usize) -> usize {
        self.arrays[number].element().bytes()
    }

    fn in_memory(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.arrays.len()).filter(|&number| self.parameters[number].is_in_memory(&self.arrays[number]))
    }

    /// All buffers at once, and then each alone, which finds a test of alignment that leaves one out.
    fn skews(&self) -> impl Iterator<Item = Trial> {
        let narrowest = self.in_memory().map(|number| self.element_bytes(number)).min();
        let together =
            [1, 16, 4].into_iter().filter(move |&bytes| narrowest.is_some_and(|it| bytes == 1 || it < bytes));
        let together = together.map(|bytes| {
            let alignment = if bytes == 1 { "its elements".into() } else { format!("{bytes} bytes") };
            self.trial(format!("each buffer aligned only to {alignment}"), |trial| {
                self.in_memory()
                    .for_each(|number| trial.positions[number].skew += bytes.max(self.element_bytes(number)));
            })
        });
        let has_several = self.in_memory().nth(1).is_some();
        let alone = self.in_memory().filter(move |_| has_several).map(|number| {
            self.trial(format!("{} aligned only to its elements", self.name(number)), |trial| {
                trial.positions[number].skew += self.element_bytes(number);
            })
        });
        together.chain(alone)
    }

    /// Other values for what a check chooses itself: dynamic sizes, and integers, which often are sizes.
    fn sizes(&self) -> impl Iterator<Item = Trial> {
        /// The outer dynamic sizes, the last one, and the integers.
        const SIZES: [[usize; 3]; 11] = [
            [33, 33, 33],
            [0, 0, 0],
            [100, 100, 100],
            [64, 37, 37],
            [64, 64, 33],
            [1, 1, 1],
            [37, 64, 37],
            [64, 64, 0],
            [37, 35, 3],
            [0, 64, 0],
            [64, 0, 0],
        ];
        let mut is_open = [false; 3];
        for (parameter, argument) in self.parameters.iter().zip(self.given) {
            match (&parameter.passing, argument) {
                (Passing::Memref(_, shape), Argument::Random(None) | Argument::Zeros(None)) => {
                    if let Some((last, outer)) = shape.split_last() {
                        is_open[0] |= outer.contains(&None);
                        is_open[1] |= last.is_none();
                    }
                }
                (Passing::Scalar(Element::Int(2..)), Argument::Random(None)) => is_open[2] = true,
                _ => {}
            }
        }
        let describe = move |sizes: [usize; 3]| {
            let parts = ["outer dynamic sizes", "last dynamic sizes", "integers"].into_iter().zip(sizes).zip(is_open);
            let parts = parts.filter(|&(_, is_open)| is_open).map(|((what, size), _)| format!("{what} of {size}"));
            parts.collect::<Vec<_>>().join(" and ")
        };
        let mut seen = vec![String::new()];
        SIZES.into_iter().filter_map(move |sizes @ [outer, last, integers]| {
            let description = Some(describe(sizes)).filter(|description| !seen.contains(description))?;
            seen.push(description.clone());
            Some(self.trial(description, |trial| trial.style = self.style.with_sizes([outer, last], integers as i64)))
        })
    }

    /// Each argument that is written, with each other: in place, and then a little after and a little before it.
    fn overlaps(&self) -> impl Iterator<Item = Trial> {
        let is_alone = |&number: &usize| {
            self.may_overlap
                && self.positions[number].host.is_none()
                && self.positions.iter().all(|position| position.host != Some(number))
        };
        let alone: Vec<_> = self.in_memory().filter(is_alone).collect();
        let suit = |written: usize, other: usize| match self.written[other] {
            _ if self.arrays[written].element() == self.arrays[other].element() => {
                !self.written[other] || other < written
            }
            is_written => self.mixes_types && !is_written,
        };
        let written = alone.iter().filter(|&&number| self.written[number]);
        let pairs = written.flat_map(|&written| alone.iter().map(move |&other| (written, other)));
        let pairs: Vec<_> = pairs.filter(|&(written, other)| suit(written, other)).collect();
        let shifts = (0..3).flat_map(move |way| pairs.clone().into_iter().map(move |pair| (way, pair)));
        shifts.map(|(way, (written, other))| {
            let [own, others] = [written, other].map(|number| self.name(number));
            // A row and a block further on is where another subgroup reads, and as aligned as before.
            let row = self.arrays[other].shape().iter().skip(1).next_back().unwrap_or(&0) * self.element_bytes(other);
            let after = row.next_multiple_of(WIDEST_ACCESS) + WIDEST_ACCESS;
            let before = self.element_bytes(other);
            let (description, skews) = match way {
                0 => (format!("{own} at the address of {others}"), [0, 0]),
                1 => (format!("{own} {after} bytes into {others}"), [after, 0]),
                _ => (format!("{others} {before} bytes into {own}"), [0, before]),
            };
            self.trial(description, |trial| {
                trial.positions[written].host = Some(other);
                [trial.positions[written].skew, trial.positions[other].skew] = skews;
            })
        })
    }

    /// Other values for the offsets and strides that a memref's type leaves open.
    fn strides(&self) -> impl Iterator<Item = Trial> {
        type Change = fn(&mut Position);
        let ways: [(&str, Change); 5] = [
            ("dynamic offsets of 3", |position| position.offset = 3),
            ("1 element after each row of a dynamic stride", |position| position.padding = 1),
            ("64 elements after each row of a dynamic stride", |position| position.padding = 64),
            ("dynamic last strides of 2", |position| position.spacing = 1),
            ("dynamic offsets of 64", |position| position.offset = 64),
        ];
        let placed = |positions: &[Position], number: usize| {
            crate::sim::Placement::new(&self.parameters[number], &self.arrays[number], &positions[number])
        };
        let trials = ways.into_iter().map(|(description, change)| {
            self.trial(description.into(), |trial| trial.positions.iter_mut().for_each(change))
        });
        trials.filter(move |trial| {
            self.in_memory().any(|number| placed(&trial.positions, number) != placed(self.positions, number))
        })
    }
}
