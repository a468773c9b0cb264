//! What ranges say of a counted loop, against the trips of every 4-bit loop.

use std::sync::LazyLock;

use laneflow_analysis::int::{IntFact, IntRange, Ranges};
use laneflow_analysis::{Bounds, Forward, Trip};
use rayon::prelude::*;

use crate::programs::signed;
use crate::toy::Program;

type Sample = (IntFact, Vec<u64>);

/// Every set of one or two patterns. Each rule reads only the ends and the stride of a range.
static PAIRS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let fact = |a, b| IntFact::Within(IntRange::constant(a, 4).union(&IntRange::constant(b, 4)));
    (0..16).flat_map(|a| (a..16).map(move |b| (fact(a, b), vec![a, b]))).collect()
});

fn has(fact: &IntFact, pattern: u64) -> bool {
    fact.range().is_some_and(|range| range.contains(pattern))
}

/// The counters of each loop with a positive step that the three samples allow.
fn runs([lowers, uppers, steps]: [&[u64]; 3], is_signed: bool) -> impl Iterator<Item = Vec<i64>> {
    let number = move |&pattern: &u64| if is_signed { signed(pattern, 4) } else { pattern as i64 };
    let spans = lowers.iter().flat_map(move |lower| uppers.iter().map(move |upper| number(lower)..number(upper)));
    spans.flat_map(move |span| {
        let positive = steps.iter().map(number).filter(|&step| step > 0);
        positive.map(move |step| span.clone().step_by(step as usize).collect())
    })
}

fn each_loop(steps: &[Sample], check: impl Fn(Bounds<&IntFact>, &[Vec<i64>]) + Sync) {
    PAIRS.par_iter().for_each(|(lower, lowers)| {
        for ((upper, uppers), (step, steps)) in PAIRS.iter().flat_map(|upper| steps.iter().map(move |s| (upper, s))) {
            for signed in [false, true] {
                check(
                    Bounds { lower, upper, step, signed },
                    &runs([lowers, uppers, steps], signed).collect::<Vec<_>>(),
                );
            }
        }
    });
}

fn steps(pairs: &[[u64; 2]]) -> Vec<Sample> {
    PAIRS.iter().filter(|(_, members)| pairs.iter().any(|pair| members == pair)).cloned().collect()
}

#[test]
fn counters_and_trips_are_covered() {
    let steps = (1..16).map(|step| [step, step]).chain([[0, 2], [1, 4], [2, 6], [3, 6], [3, 9], [3, 15], [6, 12]]);
    each_loop(&self::steps(&steps.collect::<Vec<_>>()), |bounds, runs| {
        let may_take = |trip| Forward::<Program>::may_take(&Ranges, trip, bounds);
        let counter = Forward::<Program>::counter(&Ranges, bounds).unwrap();
        for run in runs {
            let taken = [(Trip::Skip, run.is_empty()), (Trip::First, !run.is_empty()), (Trip::Next, run.len() > 1)];
            assert!(taken.into_iter().all(|(trip, is_taken)| !is_taken || may_take(trip)), "{run:?} of {bounds:?}");
            assert!(run.iter().all(|&number| has(&counter, number as u64)), "{run:?} of {bounds:?} is not {counter}");
        }
    });
}

#[test]
fn partial_sums_are_covered() {
    let initial = &PAIRS[1];
    let addends = steps(&[[1, 1], [0, 1], [1, 15], [2, 4], [13, 13]]);
    each_loop(&steps(&[[1, 1], [2, 3], [5, 5]]), |bounds, runs| {
        let repeats = runs.iter().map(|run| run.len().saturating_sub(1) as u64).max().unwrap_or(0);
        for (addend, members) in &addends {
            let Some(sums) = Forward::<Program>::partial_sums(&Ranges, bounds, &initial.0, addend) else { continue };
            for (count, firsts) in (1..=repeats).flat_map(|count| (0..=count).map(move |firsts| (count, firsts))) {
                let total = firsts * members[0] + (count - firsts) * members[1];
                assert!(
                    initial.1.iter().all(|start| has(&sums, start + total)),
                    "{addend} in {bounds:?} is not {sums}"
                );
            }
        }
    });
}
