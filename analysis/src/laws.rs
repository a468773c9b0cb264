//! A test of a lattice, for the authors of domains.

use std::fmt::{self, Debug};

use crate::Lattice;

/// A law that a lattice does not keep, with the facts that show it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokenLaw<F> {
    /// The law, in words.
    pub law: &'static str,
    /// The facts that it calls `a`, `b` and `c`.
    pub facts: Vec<F>,
}

impl<F: Debug> fmt::Display for BrokenLaw<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` fails for {:?}", self.law, self.facts)
    }
}

impl<F: Debug> std::error::Error for BrokenLaw<F> {}

/// Tries what the solver relies on with every triple of `samples`. It cannot tell whether widening ends.
///
/// ```
/// use laneflow_analysis::{Lattice, check_laws};
///
/// #[derive(Clone, Debug, PartialEq)]
/// struct Latest(u8);
///
/// impl Lattice for Latest {
///     fn bottom() -> Self {
///         Latest(0)
///     }
///
///     fn join(&mut self, other: &Self) -> bool {
///         other.0 != 0 && std::mem::replace(self, other.clone()) != *other
///     }
/// }
///
/// assert_eq!(check_laws(&[false, true]), Ok(()));
/// assert_eq!(check_laws(&[Latest(1), Latest(2)]).unwrap_err().law, "a joined with b is b joined with a");
/// ```
pub fn check_laws<F: Lattice>(samples: &[F]) -> Result<(), BrokenLaw<F>> {
    let join = |a: &F, b: &F| {
        let mut joined = a.clone();
        joined.join(b);
        joined
    };
    let require = |holds: bool, law, facts: &[&F]| {
        if holds { Ok(()) } else { Err(BrokenLaw { law, facts: facts.iter().copied().cloned().collect() }) }
    };
    let bottom = &F::bottom();
    let facts = || samples.iter().chain([bottom]);
    for a in facts() {
        require(join(a, a) == *a, "a joined with a is a", &[a])?;
        require(join(a, bottom) == *a, "a joined with bottom is a", &[a])?;
        require(a.is_bottom() == (a == bottom), "only bottom is bottom", &[a])?;
        for b in facts() {
            let both = join(a, b);
            require(both == join(b, a), "a joined with b is b joined with a", &[a, b])?;
            require(a.clone().join(b) == (both != *a), "joining b into a says whether a changed", &[a, b])?;
            require(a.covers(b) == (both == *a), "a covers b if joining b leaves it alone", &[a, b])?;
            for c in facts() {
                require(join(&both, c) == join(a, &join(b, c)), "a, b and c join alike in any grouping", &[a, b, c])?;
                for thresholds in [&[][..], &[c]].into_iter().filter(|_| both != *a) {
                    let mut wide = both.clone();
                    wide.widen(a, thresholds);
                    require(
                        wide.covers(&both),
                        "widening from a covers b, with or without the threshold c",
                        &[a, b, c],
                    )?;
                }
            }
        }
    }
    Ok(())
}
