//! `laneflow completions`

use std::path::Path;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command};
use clap_complete::Shell;
use laneflow::Chip;

use super::common::Failure;
use super::files::{Output, STANDARD_STREAM};

const EXAMPLES: &str = "Examples:
  source <(laneflow completions bash)
  laneflow completions fish > ~/.config/fish/completions/laneflow.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, whole: Command) -> Result<(), Failure> {
        let mut command = whole.mut_subcommands(|command: Command| command.mut_args(offer_chips));
        // The generator panics if a write fails.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "laneflow", &mut script);
        Output::open(Path::new(STANDARD_STREAM))?.write(|out| out.write_all(&script))?.finish()
    }
}

/// The chips are too many for `--help` to list, so only completions know them as values.
fn offer_chips(argument: Arg) -> Arg {
    if argument.get_id() != "target" {
        return argument;
    }
    argument.value_parser(PossibleValuesParser::new(Chip::all().map(Chip::name)))
}
