//! `laneflow run`

use std::path::{Path, PathBuf};

use clap::Args;
use laneflow::Chip;

use super::common::Failure;
use super::files::{Output, STANDARD_STREAM};
use super::launch::{LaunchArgs, Prepared};
use super::npy;

const EXAMPLES: &str = "Examples:
  laneflow run gemm.mlir --grid 32,16 a.npy b.npy zeros
  laneflow run axpy.mlir --target sm_80 --grid 3 --subgroups 2 0.5 x.npy y.npy -o results
  laneflow run gemm.ptx --manifest gemm.json --device cuda --grid 32,16 a.npy b.npy zeros";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    launch: LaunchArgs,
    /// Compile for this chip first, and run the lane code [default: none; on a GPU, its own]
    #[arg(long, value_name = "CHIP")]
    target: Option<Chip>,
    /// The folder that gets NAME.out.npy for each parameter %NAME that the kernel writes [default: the current one]
    #[arg(short, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl Run {
    pub fn run(self) -> Result<(), Failure> {
        self.launch.admit(&self.launch.file, self.target)?;
        let Prepared { source, options, types } = self.launch.prepare(self.target)?;
        let mut printed = String::new();
        let outputs = laneflow::run_printing(source, &options, &mut printed);
        drop(options);
        if !printed.is_empty() {
            // The paths that follow start on a line of their own.
            let ending = if printed.ends_with('\n') { "" } else { "\n" };
            Output::open(Path::new(STANDARD_STREAM))?.write(|out| write!(out, "{printed}{ending}"))?.finish()?;
        }
        let outputs = outputs.map_err(|error| Failure::Input(format!("{error}\n")))?;

        let folder = self.output.unwrap_or_default();
        std::fs::create_dir_all(&folder)
            .map_err(|error| Failure::input(format_args!("cannot make the folder `{}`: {error}", folder.display())))?;
        let written: Vec<_> = outputs.iter().zip(&types).filter(|(output, _)| output.is_written).collect();
        let paths: Vec<_> = written.iter().map(|(output, _)| folder.join(format!("{}.out.npy", output.name))).collect();
        // All are written in full before any replaces a file.
        let drafts = (written.iter().zip(&paths))
            .map(|((output, ty), path)| Output::open(path)?.write(|out| npy::write(out, &output.array, ty.as_ref())));
        drafts.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Output::finish)?;
        if paths.is_empty() {
            super::common::tell("note: the kernel wrote none of its arguments\n");
        }
        let list = |out: &mut dyn std::io::Write| paths.iter().try_for_each(|path| writeln!(out, "{}", path.display()));
        Output::open(Path::new(STANDARD_STREAM))?.write(list)?.finish()
    }
}
