//! Running analyses.

mod backward;
mod calls;
mod check;
mod forward;
mod schedule;
mod state;

pub(crate) use calls::{Functions, map_in_order};
pub use check::Violation;
pub(crate) use state::{Reach, Solved};

use self::backward::Backwards;
use self::forward::Forwards;
use self::state::{Direction, Mail};
use crate::{Backward, Forward, Func, Host, Options, Reachability, Solution};

/// Runs a forward analysis on every function.
pub fn forward<H: Host, A: Forward<H>>(host: &H, analysis: &A) -> Solution<A::Fact> {
    Solver::new(host).forward(analysis)
}

/// Runs a backward analysis on every function, taking every branch as possible.
pub fn backward<H: Host, A: Backward<H>>(host: &H, analysis: &A) -> Solution<A::Fact> {
    Solver::new(host).backward(analysis)
}

/// Runs analyses with chosen settings, brings their solutions up to date, and checks them.
#[must_use]
pub struct Solver<'a, H> {
    pub(crate) host: &'a H,
    options: Options,
    pub(crate) parallel: bool,
    provenance: bool,
    chosen: Option<&'a [Func]>,
    reachability: Option<&'a Reachability>,
}

impl<'a, H: Host> Solver<'a, H> {
    /// A solver for all functions, with the default options.
    pub fn new(host: &'a H) -> Self {
        Self { host, options: Options::default(), parallel: true, provenance: false, chosen: None, reachability: None }
    }

    /// Sets the iteration policy.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Keeps to the calling thread, and off rayon's. The results are the same.
    pub fn serial(self) -> Self {
        Self { parallel: false, ..self }
    }

    /// Makes backward analyses record what [`Solution::causes`] needs. Forward facts explain themselves.
    pub fn with_provenance(self) -> Self {
        Self { provenance: true, ..self }
    }

    /// Solves only these functions. The others count as declarations, and since they may hold calls, these as open.
    pub fn only(self, functions: &'a [Func]) -> Self {
        Self { chosen: Some(functions), ..self }
    }

    /// Makes backward and dense analyses ignore the code that a forward analysis of the same program found dead.
    pub fn assuming(self, reachability: &'a Reachability) -> Self {
        Self { reachability: Some(reachability), ..self }
    }

    /// Runs a forward analysis. A function that is not open runs only if a call of it can.
    pub fn forward<A: Forward<H>>(&self, analysis: &A) -> Solution<A::Fact> {
        self.solve(&self.forwards(analysis))
    }

    /// Runs a backward analysis.
    pub fn backward<A: Backward<H>>(&self, analysis: &A) -> Solution<A::Fact> {
        self.solve(&self.backwards(analysis))
    }

    /// Makes `solution` what [`Self::forward`] would now give, after the `edited` functions have changed.
    ///
    /// It solves the edited functions, and those to which calls then bring other facts than before. A function counts
    /// as edited if the host describes any of its ops differently. If a function has gained or lost its body, it solves
    /// everything. The analysis and the settings must be those of the first solve.
    pub fn update_forward<A: Forward<H>>(&self, analysis: &A, solution: &mut Solution<A::Fact>, edited: &[Func]) {
        self.update(&self.forwards(analysis), solution, edited);
    }

    /// Like [`Self::update_forward`], for a backward analysis.
    pub fn update_backward<A: Backward<H>>(&self, analysis: &A, solution: &mut Solution<A::Fact>, edited: &[Func]) {
        let direction = self.backwards(analysis);
        let mut edited = edited.to_vec();
        if self.reachability.is_some() {
            let outdated = |solved: &&Solved<A::Fact>| {
                direction.given_reach(solved.state.func, &solved.graph).as_ref() != Some(&solved.state.reach)
            };
            edited.extend(solution.solved().filter(outdated).map(|solved| solved.state.func));
        }
        self.update(&direction, solution, &edited);
    }

    /// Confirms that a forward solution satisfies every equation.
    pub fn check_forward<A: Forward<H>>(&self, analysis: &A, solution: &Solution<A::Fact>) -> Result<(), Violation> {
        check::check(&self.forwards(analysis), &solution.functions)
    }

    /// Confirms that a backward solution satisfies every equation.
    pub fn check_backward<A: Backward<H>>(&self, analysis: &A, solution: &Solution<A::Fact>) -> Result<(), Violation> {
        check::check(&self.backwards(analysis), &solution.functions)
    }

    fn forwards<'s, A>(&'s self, analysis: &'s A) -> Forwards<'s, H, A> {
        Forwards { host: self.host, analysis, options: &self.options, reachability: None, joins_callers: false }
    }

    /// The same settings, for another host with the same functions, blocks and jumps.
    pub(crate) fn on<'s, Other>(&'s self, host: &'s Other) -> Solver<'s, Other> {
        let Self { ref options, parallel, chosen, reachability, .. } = *self;
        Solver { host, options: options.clone(), parallel, provenance: false, chosen, reachability }
    }

    /// [`Self::forward`] as a dense analysis needs it.
    pub(crate) fn forward_states<A: Forward<H>>(&self, analysis: &A) -> Solution<A::Fact> {
        self.solve(&Forwards { reachability: self.reachability, joins_callers: true, ..self.forwards(analysis) })
    }

    fn backwards<'s, A>(&'s self, analysis: &'s A) -> Backwards<'s, H, A> {
        let Self { host, ref options, provenance, reachability, .. } = *self;
        Backwards { host, analysis, options, provenance, reachability }
    }

    /// Which functions are to be solved.
    pub(crate) fn scope(&self) -> Vec<bool> {
        let mut scope = vec![self.chosen.is_none(); self.host.function_count()];
        self.chosen.into_iter().flatten().for_each(|func| scope[func.0 as usize] = true);
        scope.iter_mut().zip(0..).for_each(|(wanted, func)| *wanted &= self.host.entry(Func(func)).is_some());
        scope
    }

    fn snapshot<D: Direction>(&self, direction: &D, func: Func, scope: &[bool]) -> Option<Box<Solved<D::Fact>>> {
        let entry = self.host.entry(func).filter(|_| scope[func.0 as usize])?;
        let open = self.chosen.is_some() || self.host.is_open(func);
        let mut solved = Box::new(Solved::new(direction, func, open, direction.snapshot(func, entry, scope)));
        // The first round brings no news, and now the function is still in the cache.
        solved.visit(direction, Mail::new());
        Some(solved)
    }

    fn solve<D: Direction>(&self, direction: &D) -> Solution<D::Fact> {
        let scope = self.scope();
        let all = (0..scope.len() as u32).map(Func).collect();
        let mut functions = map_in_order(self.parallel, all, |func| self.snapshot(direction, func, &scope));
        let callers = functions.iter().flatten().filter(|solved| !solved.graph.callees.is_empty());
        let callers: Vec<Func> = callers.map(|solved| solved.state.func).collect();
        callers.iter().for_each(|&caller| calls::link(&mut functions, caller, true));
        calls::solve(direction, &self.options, self.parallel, &mut functions, &callers);
        Solution::new(functions, D::BACKWARD)
    }

    fn update<D: Direction>(&self, direction: &D, solution: &mut Solution<D::Fact>, edited: &[Func]) {
        let scope = self.scope();
        if !scope.iter().copied().eq(solution.functions.iter().map(Option::is_some)) {
            *solution = self.solve(direction);
            return;
        }
        // An edit elsewhere may have taken a function's address.
        let reopened = |solved: &&Solved<D::Fact>| solved.state.open != self.host.is_open(solved.state.func);
        let reopened = solution.solved().filter(|_| self.chosen.is_none()).filter(reopened);
        let mut edited: Vec<Func> = reopened.map(|solved| solved.state.func).chain(edited.iter().copied()).collect();
        edited.sort_unstable();
        edited.dedup();
        let redo = |func: Func| {
            let (old, mut new) = (solution.function(func)?, self.snapshot(direction, func, &scope)?);
            Some((answers_alike(direction, old, &mut new), new))
        };
        let (redone, mut stale) = (map_in_order(self.parallel, edited, redo), Vec::new());
        for (alike, mut new) in redone.into_iter().flatten() {
            let (func, functions) = (new.state.func, &mut solution.functions);
            calls::link(functions, func, false);
            if let Some(old) = functions[func.0 as usize].take() {
                stale.extend(old.graph.callees.iter().chain([&func]).filter(|_| !alike));
                new.callers = old.callers;
            }
            functions[func.0 as usize] = Some(new);
            calls::link(functions, func, true);
        }
        calls::solve(direction, &self.options, self.parallel, &mut solution.functions, &stale);
    }
}

/// Tells the edited function what the old one was told. If it gives the same answers, then a fresh solve would go
/// exactly as the last one did for all other functions.
fn answers_alike<D: Direction>(direction: &D, old: &Solved<D::Fact>, new: &mut Solved<D::Fact>) -> bool {
    old.graph.callees == new.graph.callees
        && old.history[0].outbox == new.history[0].outbox
        && old.history[1..].iter().all(|visit| *new.visit(direction, visit.inbox.clone()) == visit.outbox)
}
