//! The flags that ask for passes.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use laneflow::ir::pass::{PassError, PassManager, parse_pass_pipeline};

const PIPELINE_FLAG: &str = "pass-pipeline";

/// A flag for each registered pass, and `--pass-pipeline`. Holds those given, in order, each with its value.
pub struct PassFlags(Vec<(&'static str, String)>);

impl PassFlags {
    pub fn manager(&self) -> Result<PassManager, PassError> {
        let registry = laneflow::passes();
        let mut manager = PassManager::default();
        for (flag, value) in &self.0 {
            if *flag == PIPELINE_FLAG {
                parse_pass_pipeline(&registry, value)?.into_iter().for_each(|step| manager.push(step));
            } else {
                manager.push(registry.create(flag, value)?);
            }
        }
        Ok(manager)
    }
}

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append).help_heading("Passes, run in order");
        let pipeline = flag(PIPELINE_FLAG).short('p').value_name("PIPELINE");
        let command =
            command.arg(pipeline.help("Passes nested in the ops they run on: builtin.module(func.func(PASS))"));
        command.args(laneflow::passes().passes().iter().map(|pass| {
            let options = flag(pass.name).value_name("OPTIONS").num_args(0..=1).require_equals(true);
            options.default_missing_value("").help(pass.summary)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in laneflow::passes().passes().iter().map(|pass| pass.name).chain([PIPELINE_FLAG]) {
            let places = matches.indices_of(flag);
            let values = matches.get_many::<String>(flag);
            given.extend(places.into_iter().flatten().zip(values.into_iter().flatten()).map(|(at, v)| (at, flag, v)));
        }
        given.sort_unstable();
        Ok(Self(given.into_iter().map(|(_, flag, value)| (flag, value.clone())).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
