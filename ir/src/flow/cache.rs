//! Asking a program for an analysis, which is solved only as far as its module's store cannot answer.

use std::any::type_name;
use std::sync::Arc;

use laneflow_analysis::int::{Constants, Ranges};
use laneflow_analysis::{Backward, Forward, Func, Lattice, Liveness, Solution};

use super::program::{Program, View};
use super::store::{Edits, Kept};
use crate::row::Control;

/// Any question about a program whose answer is worth keeping. See [`Program::analysis`].
///
/// The value is the question: two that are equal must give the same result, so it holds every option and seed.
pub trait Analysis: Clone + PartialEq + Send + Sync + 'static {
    /// The answer.
    type Result: Send + Sync + 'static;

    /// Finds the answer. It may read anything in the module, and ask the program for other analyses.
    fn solve(&self, program: &Program<'_>) -> Self::Result;
}

/// A [`Forward`] or [`Backward`] analysis whose facts are kept function by function. See [`Program::forward`].
///
/// To implement it is to promise that, for one function, the analysis reads no more than that function, the root ops of
/// those that it calls, and the bodies of the modules. One that looks inside other functions, or at another solution, is
/// an [`Analysis`] instead. Here too the value holds every option and seed.
pub trait Incremental: Clone + PartialEq + Send + Sync + 'static {}

impl Incremental for Ranges {}
impl Incremental for Constants {}
impl Incremental for Liveness {}

struct KeptResult<A: Analysis> {
    analysis: A,
    view: View,
    result: Arc<A::Result>,
}

impl<A: Analysis> Kept for KeptResult<A> {
    fn drop_outdated(&mut self, _: &Edits) -> bool {
        false
    }
}

struct KeptSolution<A, F> {
    analysis: A,
    /// One type may be an analysis in both directions.
    is_backward: bool,
    view: View,
    solution: Arc<Solution<F>>,
}

impl<A: Incremental, F: Lattice + 'static> Kept for KeptSolution<A, F> {
    fn drop_outdated(&mut self, edits: &Edits) -> bool {
        // The pass that made the edits may still be reading it.
        if let Some(solution) = Arc::get_mut(&mut self.solution) {
            solution.forget(&edits.functions().collect::<Vec<_>>());
        }
        true
    }

    fn discard(self: Box<Self>) {
        Arc::into_inner(self.solution).into_iter().for_each(Solution::discard);
    }
}

/// The cache of analyses. Each method gives exactly what a fresh solve would, whatever was asked or edited before.
///
/// A result stays as it is while its holder edits the module. Drop it before asking again, since one that is still
/// held cannot be updated in place, and is solved afresh.
impl Program<'_> {
    /// The result of an analysis. It is kept until anything in the module changes.
    pub fn analysis<A: Analysis>(&self, analysis: &A) -> Arc<A::Result> {
        let view = self.view();
        let functions = view.solved_count();
        let earlier = self.take(|kept: &KeptResult<A>| kept.analysis == *analysis && kept.view == view);
        let result = match earlier.filter(|(_, edits)| edits.is_empty()) {
            Some((kept, _)) => {
                self.module.analyses.count(type_name::<A>(), 0, functions);
                kept.result
            }
            None => {
                self.module.analyses.count(type_name::<A>(), functions, 0);
                Arc::new(analysis.solve(self))
            }
        };
        self.module.analyses.put(Box::new(KeptResult { analysis: analysis.clone(), view, result: result.clone() }));
        result
    }

    /// The solution of a forward analysis. The functions that have not changed since it was last asked for, of this
    /// module in any view, keep their flow graphs, and their facts unless calls bring them others.
    pub fn forward<A>(&self, analysis: &A) -> Arc<Solution<A::Fact>>
    where
        A: Incremental + Forward<Self, Fact: 'static>,
    {
        let solver = self.solver();
        let update = |solution: &mut _| solver.update_forward(analysis, solution, &[]);
        self.solution(analysis, false, || solver.forward(analysis), update)
    }

    /// Like [`Self::forward`], for a backward analysis.
    pub fn backward<A>(&self, analysis: &A) -> Arc<Solution<A::Fact>>
    where
        A: Incremental + Backward<Self, Fact: 'static>,
    {
        let solver = self.solver();
        let update = |solution: &mut _| solver.update_backward(analysis, solution, &[]);
        self.solution(analysis, true, || solver.backward(analysis), update)
    }

    fn solution<A: Incremental, F: Lattice + 'static>(
        &self,
        analysis: &A,
        is_backward: bool,
        solve: impl FnOnce() -> Solution<F>,
        update: impl FnOnce(&mut Solution<F>),
    ) -> Arc<Solution<F>> {
        let view = self.view();
        let earlier =
            self.take(|kept: &KeptSolution<A, F>| kept.analysis == *analysis && kept.is_backward == is_backward);
        let (solution, solved) = match earlier {
            Some((kept, edits)) if edits.is_empty() && kept.view == view => (kept.solution, 0),
            earlier => {
                let solution = match earlier.and_then(|(kept, edits)| self.still_valid(*kept, &edits, &view)) {
                    Some(mut solution) => {
                        update(&mut solution);
                        solution
                    }
                    None => solve(),
                };
                let solved = solution.functions_read();
                (Arc::new(solution), solved)
            }
        };
        self.module.analyses.count(type_name::<A>(), solved, solution.functions_solved() - solved);
        let kept = KeptSolution { analysis: analysis.clone(), is_backward, view, solution: solution.clone() };
        self.module.analyses.put(Box::new(kept));
        solution
    }

    /// A solution less the functions that now look different to the engine. `None` if somebody still reads it.
    fn still_valid<A, F: Lattice>(&self, kept: KeptSolution<A, F>, edits: &Edits, view: &View) -> Option<Solution<F>> {
        let mut solution = Arc::into_inner(kept.solution)?;
        solution.forget(&edits.functions().collect::<Vec<_>>());
        if edits.has_root || !kept.view.follows_same_calls(view) {
            let has_call = |&func: &Func| {
                let body = self.body(func);
                body.walk().any(|op| body.def(op).control == Control::Call)
            };
            solution.forget(&solution.remembered().filter(has_call).collect::<Vec<_>>());
        }
        Some(solution)
    }

    fn take<K: Kept>(&self, is_wanted: impl Fn(&K) -> bool) -> Option<(Box<K>, Edits)> {
        // A solve takes memory, which the useless facts of other analyses can give.
        self.module.drop_outdated_analyses();
        self.module.analyses.take(self.module.revisions(), is_wanted)
    }
}
