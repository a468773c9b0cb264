//! `laneflow intrinsics`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use laneflow::lowering::intrinsics::{Findings, Registry};

use super::common::{Failure, tell};
use super::files::{self, Output, STANDARD_STREAM};

const EXAMPLES: &str = "Examples:
  laneflow intrinsics list shfl
  laneflow intrinsics show llvm.ctpop.i32";

#[derive(Subcommand)]
#[command(after_help = EXAMPLES)]
pub enum Intrinsics {
    /// Print the name of each intrinsic
    List {
        /// Only the names that hold this text
        #[arg(default_value = "", hide_default_value = true)]
        filter: String,
    },
    /// Print the signature, the immediates and the effects of one
    Show {
        /// Its name, with or without the mangling of an overload
        name: String,
    },
    /// Look for names that cannot be told apart
    Check {
        /// Tables of your own, to check as they would be when registered
        files: Vec<PathBuf>,
    },
}

impl Intrinsics {
    pub fn run(self) -> Result<(), Failure> {
        let mut registry = Registry::of(&laneflow::context()).clone();
        match self {
            Self::List { filter } => print(|out| {
                let names = registry.all().into_iter().map(|intrinsic| intrinsic.name());
                names.filter(|name| name.contains(&filter)).try_for_each(|name| writeln!(out, "{name}"))
            }),
            Self::Show { name } => {
                let intrinsic = registry.find(&name).ok_or_else(|| unknown(&registry, &name))?;
                print(|out| writeln!(out, "{intrinsic}"))
            }
            Self::Check { files } => {
                report("<standard>", &registry.check_standard())?;
                for file in files {
                    let (name, table) = files::read(&file)?;
                    report(&name, &registry.register(&table).unwrap_or_else(|findings| findings))?;
                }
                print(|out| writeln!(out, "{} intrinsics, no errors", registry.all().len()))
            }
        }
    }
}

fn print(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    Output::open(Path::new(STANDARD_STREAM))?.write(content)?.finish()
}

fn unknown(registry: &Registry, name: &str) -> Failure {
    let names = registry.all().into_iter().map(|intrinsic| intrinsic.name());
    let nearest = names.min_by_key(|known| strsim::levenshtein(name, known)).unwrap_or_default();
    Failure::input(format_args!("there is no intrinsic `{name}`\nhelp: the nearest name is `{nearest}`"))
}

fn report(table: &str, findings: &Findings) -> Result<(), Failure> {
    let text: String = findings.iter().map(|finding| format!("{table}:{finding}\n")).collect();
    if findings.has_errors() {
        return Err(Failure::Input(text));
    }
    tell(text);
    Ok(())
}
