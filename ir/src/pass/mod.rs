//! Passes, their registry by name, and pipelines of them.

mod error;
mod options;
mod pipeline;

use std::time::{Duration, Instant};

pub use self::error::PassError;
pub use self::options::Options;
pub use self::pipeline::parse_pass_pipeline;
use crate::{Body, BodyId, Context, Module, Result};

/// A transformation of a module.
pub trait Pass: Send + Sync {
    /// Transforms each of `scopes`, which are functions or modules and do not overlap.
    ///
    /// A pass prints nothing: what it has to show, it adds to `report`.
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], report: &mut String) -> Result<()>;

    /// Whether it may reason about calls, branches and regions. Such a pass is not run where one of those has an unknown
    /// property, which might change where control goes.
    fn follows_control_flow(&self) -> bool {
        true
    }
}

/// A pass that transforms each function with a body on its own, in parallel.
pub struct EachFunction<F>(pub F);

impl<F: Fn(&Context, &mut Body) -> Result<()> + Send + Sync> Pass for EachFunction<F> {
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], _: &mut String) -> Result<()> {
        module.edit_each(&defined_functions(module, scopes), |_, body| self.0(cx, body)).map(drop)
    }
}

/// A pass that sees the whole module and reports nothing.
pub struct WholeModule<F>(pub F);

impl<F: Fn(&Context, &mut Module, &[BodyId]) -> Result<()> + Send + Sync> Pass for WholeModule<F> {
    fn run(&self, cx: &Context, module: &mut Module, scopes: &[BodyId], _: &mut String) -> Result<()> {
        self.0(cx, module, scopes)
    }
}

/// The functions within `scopes` that have a body.
pub fn defined_functions(module: &Module, scopes: &[BodyId]) -> Vec<BodyId> {
    scopes.iter().flat_map(|&scope| module.functions(scope)).filter(|&id| module[id].entry().is_some()).collect()
}

/// How to make a pass from its options.
pub type CreatePass = fn(&mut Options<'_>) -> Result<Box<dyn Pass>, PassError>;

/// A pass as the command line knows it.
#[derive(Clone, Copy)]
pub struct PassInfo {
    /// The flag, without dashes.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// Makes the pass.
    pub create: CreatePass,
}

/// The passes that can be asked for by name.
#[derive(Clone, Default)]
pub struct PassRegistry {
    passes: Vec<PassInfo>,
}

impl PassRegistry {
    /// Adds passes.
    pub fn register(&mut self, passes: &[PassInfo]) {
        self.passes.extend_from_slice(passes);
    }

    /// Every pass, in the order of registration.
    pub fn passes(&self) -> &[PassInfo] {
        &self.passes
    }

    /// Makes the pass of this name with these options.
    pub fn create(&self, name: &str, options: &str) -> Result<Step, PassError> {
        let Some(info) = self.passes.iter().rfind(|info| info.name == name) else {
            let nearest = self.passes.iter().min_by_key(|info| strsim::levenshtein(info.name, name));
            let hint = nearest.map(|info| format!("; the nearest is `{}`", info.name)).unwrap_or_default();
            return Err(PassError(format!("there is no pass `{name}`{hint}")));
        };
        Step::with_options(info.name, options, info.create)
    }
}

/// A pass, and the ops that it is run on.
pub struct Step {
    name: &'static str,
    /// As they were written.
    options: String,
    pass: Box<dyn Pass>,
    path: Vec<String>,
    /// Whether the module is verified after it, whatever the manager does after the others.
    is_verified: bool,
}

impl Step {
    /// A pass that runs on the outermost module.
    pub fn new(name: &'static str, pass: Box<dyn Pass>) -> Self {
        Self { name, options: String::new(), pass, path: Vec::new(), is_verified: false }
    }

    /// The pass that `create` makes of some options. Fails if it leaves one unread.
    pub fn with_options(
        name: &'static str,
        options: &str,
        create: impl FnOnce(&mut Options<'_>) -> Result<Box<dyn Pass>, PassError>,
    ) -> Result<Self, PassError> {
        let mut unread = Options::new(options);
        let pass = create(&mut unread)?;
        unread.finish(name)?;
        Ok(Self { options: options.to_owned(), ..Self::new(name, pass) })
    }

    /// Runs it instead on each op reached by these names, such as `gpu.module` then `gpu.func`. `any` is any op.
    pub fn within(self, path: Vec<String>) -> Self {
        Self { path, ..self }
    }

    /// The pass.
    pub fn pass(&self) -> &dyn Pass {
        &*self.pass
    }

    /// What it runs on, if its pipeline starts at each of `anchors`.
    pub fn scopes(&self, module: &Module, anchors: &[BodyId]) -> Vec<BodyId> {
        self.path.iter().fold(anchors.to_vec(), |outer, name| {
            let children = outer.iter().flat_map(|&id| module.children(id));
            children.filter(|&id| name == "any" || module[id].def(module[id].root()).name == name).collect()
        })
    }
}

/// What [`PassManager::run_observed`] tells of each pass.
#[non_exhaustive]
pub struct Finished<'a> {
    /// The pass's name.
    pub name: &'static str,
    /// The module as the pass left it.
    pub module: &'a Module,
    /// How long it took.
    pub time: Duration,
}

/// Passes to run one after another.
#[derive(Default)]
pub struct PassManager {
    steps: Vec<Step>,
    verify_each: bool,
    is_trusted: bool,
    verifies_additions: bool,
}

impl PassManager {
    /// Adds a pass at the end.
    pub fn push(&mut self, step: Step) {
        self.insert(self.steps.len(), step);
    }

    /// The place of the first pass of this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.name == name)
    }

    /// Adds a pass before the one at `place`, or at the end if there is none.
    pub fn insert(&mut self, place: usize, step: Step) {
        self.is_trusted = false;
        self.steps.insert(place.min(self.steps.len()), Step { is_verified: self.verifies_additions, ..step });
    }

    /// Takes out the pass at `place`, if there is one.
    pub fn remove(&mut self, place: usize) -> Option<Step> {
        self.is_trusted = false;
        (place < self.steps.len()).then(|| self.steps.remove(place))
    }

    /// The name of each pass, in order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.steps.iter().map(|step| step.name)
    }

    /// Verifies the module after every pass, not only after the last.
    pub fn verify_each(&mut self, on: bool) {
        self.verify_each = on;
    }

    /// Verifies the module after each pass that is added from now on.
    pub fn verify_additions(&mut self) {
        self.verifies_additions = true;
    }

    /// Leaves out the verification after the last pass, for as long as the list stays as it is.
    pub fn trust_until_edited(&mut self) {
        self.is_trusted = true;
    }

    /// Runs the passes on a verified module, and returns what they reported.
    pub fn run(&self, cx: &Context, module: &mut Module) -> Result<String> {
        self.run_observed(cx, module, |_| {})
    }

    /// Like [`Self::run`], and calls `observe` after each pass.
    pub fn run_observed(
        &self,
        cx: &Context,
        module: &mut Module,
        mut observe: impl FnMut(Finished<'_>),
    ) -> Result<String> {
        let first_to_follow = self.steps.iter().position(|step| step.pass.follows_control_flow());
        let mut report = String::new();
        // They may rest on settings that the context no longer has. While the passes run it cannot change.
        module.drop_analyses();
        for (index, step) in self.steps.iter().enumerate() {
            if first_to_follow == Some(index) {
                crate::unknown::refuse_in_control_flow(cx, module)?;
            }
            let start = Instant::now();
            crate::dialects::llvm::share_declarations(cx, module);
            step.pass.run(cx, module, &step.scopes(module, &[module.top()]), &mut report)?;
            let is_last = index + 1 == self.steps.len();
            if is_last {
                module.drop_analyses();
            } else {
                module.drop_outdated_analyses();
            }
            observe(Finished { name: step.name, module, time: start.elapsed() });
            if self.verify_each || step.is_verified || is_last && !self.is_trusted {
                let blame = || format!("the IR is invalid after `{}`; this is a bug in a pass", step.name);
                crate::verify(cx, module).map_err(|error| error.with_kind(crate::ErrorKind::Internal).help(blame()))?;
            }
        }
        Ok(report)
    }
}
