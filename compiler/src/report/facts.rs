//! Filling a listing with the facts of the engine's analyses, on any host.

use rustc_hash::FxHashSet;

use super::chain::{self, Cause, Link};
use super::findings::Findings;
use super::listing::{Listed, Listing, Place};
use super::{Analysis, Range, Sink};
use crate::analysis::int::{Constants, IntFact, IntHost, IntRange, Ranges};
use crate::analysis::{
    self as engine, EffectHost, Facts, Flat, Forward, Func, Host, Lattice, Liveness, Point, Reason, Solution, Solver,
};

const NEVER: &str = "never computed";
const UNTRACKED: &str = "not tracked";

/// How the facts of one analysis read.
pub(super) struct Wording<F> {
    pub analysis: Analysis,
    pub words: fn(&F) -> String,
    pub range: fn(&F) -> Option<IntRange>,
}

pub(super) fn ranges(host: &impl IntHost, listing: Listing) -> Findings {
    let words = |fact: &IntFact| match fact {
        IntFact::Never => NEVER.to_owned(),
        IntFact::Within(range) if *range == IntRange::full(range.width()) => "any".to_owned(),
        IntFact::Within(range) => range.to_string(),
        IntFact::Wide(range) => range.to_string(),
        _ => UNTRACKED.to_owned(),
    };
    let wording = Wording { analysis: Analysis::Ranges, words, range: |fact| fact.range().copied() };
    fill(listing, engine::forward(host, &Ranges), wording, |func, value| host.int_width(func, value).is_some())
}

pub(super) fn constants(host: &impl IntHost, listing: Listing) -> Findings {
    let words = |fact: &Flat<IntRange>| match fact {
        Flat::Never => NEVER.to_owned(),
        Flat::Exactly(constant) => constant.to_string(),
        Flat::Varies => "not known to be constant".to_owned(),
    };
    let range = |fact: &Flat<IntRange>| if let Flat::Exactly(constant) = fact { Some(*constant) } else { None };
    let wording = Wording { analysis: Analysis::Constants, words, range };
    fill(listing, engine::forward(host, &Constants), wording, |func, value| host.int_width(func, value).is_some())
}

pub(super) fn liveness(host: &impl EffectHost, listing: Listing) -> Findings {
    let words = |&is_live: &bool| if is_live { "live" } else { "dead" }.to_owned();
    let solver = Solver::new(host).with_provenance();
    let wording = Wording { analysis: Analysis::Liveness, words, range: |_| None };
    fill(listing, solver.backward(&Liveness), wording, |_, _| true)
}

fn fill<F: Lattice + 'static>(
    mut listing: Listing,
    solution: Solution<F>,
    wording: Wording<F>,
    has_fact: impl Fn(Func, engine::Value) -> bool,
) -> Findings {
    for Listed { id: func, shown, ids, ops, .. } in &mut listing.functions {
        for (value, &id) in shown.values.iter_mut().zip(&*ids).filter(|(_, id)| has_fact(*func, **id)) {
            let fact = solution.fact(*func, id);
            (value.fact, value.range) = (Some((wording.words)(fact)), (wording.range)(fact).map(numbers));
        }
        // A terminator that the text leaves out stands where its parent does.
        let running: FxHashSet<_> =
            ops.iter().filter(|(op, _)| solution.reaches(*func, *op)).map(|(_, site)| site.position).collect();
        let unreached = ops.iter().filter(|(_, site)| !running.contains(&site.position));
        shown.unreached = unreached.map(|(_, site)| site.clone()).collect();
    }
    let analysis = wording.analysis;
    let tracer = move |listing: &Listing, place: Place| {
        let listed = &listing.functions[place.function];
        let start = (place, solution.point(listed.id, listed.ids[place.value]));
        chain::follow(listing, start, |node| link(listing, &solution, &wording, node))
    };
    Findings { analysis, listing, tracer: Box::new(tracer) }
}

fn numbers(range: IntRange) -> Range {
    Range {
        width: range.width(),
        signed: [range.signed_min(), range.signed_max()],
        unsigned: [range.unsigned_min(), range.unsigned_max()],
        stride: range.stride(),
        ones: range.known_ones(),
        zeros: range.known_zeros(),
    }
}

/// A value, and its point unless the solve never met it.
type Node = (Place, Option<Point>);

fn link<F: Lattice>(listing: &Listing, solution: &Solution<F>, wording: &Wording<F>, node: Node) -> Link<Node> {
    let ((place, point), bottom) = (node, F::bottom());
    let value = listing.value(place);
    let is_backward = wording.analysis == Analysis::Liveness;
    let here = Some((place.function, &value.site));
    let alone = |fact: String, reason: &str| Link {
        place,
        fact,
        causes: vec![(Cause::new(reason.to_owned(), listing, here), Vec::new())],
    };
    let fact = point.map_or(&bottom, |point| solution.fact_of(point));
    let point = match point.filter(|_| !fact.is_bottom()) {
        _ if value.fact.is_none() => return alone(UNTRACKED.to_owned(), "it is not an integer"),
        None if is_backward => return alone((wording.words)(fact), "no effect, branch or caller depends on it"),
        None => return alone((wording.words)(fact), "no path that can run leads here"),
        Some(point) => point,
    };
    let describe = |cause: engine::Cause| {
        let (reason, at) = phrase(&cause, point, is_backward);
        let at = at.and_then(|(func, op)| listing.site_of(func, op));
        let reason = at.map_or_else(|| reason.to_owned(), |(_, site)| format!("{reason} `{}`", site.op));
        let sources = cause.from.into_iter().filter(|&source| !solution.fact_of(source).is_bottom());
        let sources = sources.filter_map(|source| Some((listing.place_of(source.func, source.value)?, Some(source))));
        let sources = sources.filter(|&(place, _)| listing.value(place).fact.is_some());
        (Cause::new(reason, listing, at.or(here.filter(|_| cause.reason == Reason::Unknown))), sources.collect())
    };
    Link { place, fact: (wording.words)(fact), causes: causes(solution, point).into_iter().map(describe).collect() }
}

/// The causes of a fact. A loop hands its counter on to itself, which tells nothing, so that step is passed over.
fn causes<F: Lattice>(solution: &Solution<F>, point: Point) -> Vec<engine::Cause> {
    let is_same = |other: Point| other.value == point.value && solution.fact_of(other) == solution.fact_of(point);
    let causes = solution.causes(point);
    match causes.as_slice() {
        [engine::Cause { reason: Reason::Jump(_), from, .. }] if from.len() == 1 && is_same(from[0]) => {
            solution.causes(from[0])
        }
        _ => causes,
    }
}

/// The words for a reason, and the op whose name ends them.
fn phrase(cause: &engine::Cause, point: Point, is_backward: bool) -> (&'static str, Option<(Func, engine::Op)>) {
    let either = |forward, backward| if is_backward { backward } else { forward };
    let func = point.func;
    let reads_itself = cause.from.iter().any(|source| source.value == point.value);
    match cause.reason {
        Reason::Unknown => (either("comes from outside", "goes to a caller outside"), None),
        Reason::Transfer(op) if reads_itself => ("summed over a loop's trips by", Some((func, op))),
        Reason::Transfer(op) => (either("computed by", "used by"), Some((func, op))),
        Reason::Jump(op) => ("passed on by", Some((func, op))),
        Reason::Condition(op) => (either("decided by", "steers"), Some((func, op))),
        Reason::Test(op) => ("narrowed by the outcome of", Some((func, op))),
        Reason::Boundary(func, op) => ("passed on by", Some((func, op))),
        Reason::Widened => ("widened, because it kept growing round a loop", None),
        _ => ("found by the solver", None),
    }
}

/// Learns nothing, so its solution shows every jump.
struct Flow;

impl<H: Host> Forward<H> for Flow {
    type Fact = bool;

    fn unknown(&self, _: &H, _: Func, _: engine::Value) -> bool {
        true
    }

    fn transfer(&self, _: &H, _: Func, _: engine::Op, _: &mut Facts<'_, bool>) {}
}

/// Adds the def-use graph of a function.
pub(super) fn connect(host: &impl Host, functions: &mut [Listed]) {
    let flow = engine::forward(host, &Flow);
    for listed in functions {
        let func = listed.id;
        let mut inputs = vec![Vec::new(); listed.ids.len()];
        let positions = |values: &mut dyn Iterator<Item = engine::Value>| -> Vec<usize> {
            values.filter_map(|value| listed.position_of(value)).collect()
        };
        let mut jumps = FxHashSet::default();
        let mut sinks = Vec::new();
        let parameters = host.entry(func).map_or(0, |entry| host.parameters(func, entry).count());
        for (position, &id) in listed.ids.iter().enumerate().skip(parameters) {
            for cause in flow.point(func, id).map_or_else(Vec::new, |point| flow.causes(point)) {
                if let Reason::Jump(op) | Reason::Condition(op) = cause.reason {
                    jumps.insert(op);
                    inputs[position].extend(positions(&mut cause.from.iter().map(|point| point.value)));
                }
            }
        }
        for (op, site) in &listed.ops {
            let operands = positions(&mut host.operands(func, *op));
            let results = positions(&mut host.results(func, *op));
            if results.is_empty() && !operands.is_empty() && !jumps.contains(op) {
                sinks.push(Sink { site: site.clone(), inputs: operands.clone() });
            }
            for result in results {
                if inputs[result].is_empty() {
                    inputs[result].clone_from(&operands);
                }
            }
        }
        listed.shown.sinks = sinks;
        for (value, mut inputs) in listed.shown.values.iter_mut().zip(inputs) {
            inputs.sort_unstable();
            inputs.dedup();
            value.inputs = inputs;
        }
    }
}
